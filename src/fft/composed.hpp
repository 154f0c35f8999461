/// @file
/// A transform of any length, composed of block FFTs.
#pragma once

#include <algorithm>

#include "fft/back_ends.hpp"
#include "fft/block_plan.hpp"
#include "fft/direct.hpp"
#include "fft/stage.hpp"

namespace weft::detail {

/// The lengths of the stages of a transform, or nothing if it needs several and has a prime factor above 7.
Factors stage_lengths(index_t length, std::size_t real_size, std::size_t shared_bytes, bool across);

/// A quick length of at least `2 * length - 1`, for Bluestein's convolution.
index_t convolution_length(index_t length);

/// Adds the kernels for a problem along one axis.
///
/// `Machine` starts them, on a GPU or, to test this logic, on the host. It has
///
///     static PreparedBlockFft prepare(evaluation, request);
///     static PreparedChirpFft prepare_chirp(evaluation, length, real_size, inverse);
///     static void transform<Real>(evaluation, either_plan, row_count, reader, writer);
///     static void for_each(evaluation, count, functor);
template <class Real, class Machine>
class ComposedFft {
 public:
  ComposedFft(FftSteps& steps, const FftProblem& problem, std::size_t shared_bytes)
      : steps_(steps), problem_(problem), rows_(rows_of(problem)), shared_bytes_(shared_bytes) {}

  void add() {
    const index_t length = problem_.length();
    const StageInput<Real> input{rows_.in, problem_.kind == FftKind::real_inverse ? length : 0};
    const StageOutput<Real> output{rows_.out, static_cast<Real>(problem_.scale)};
    if (is_one_chirp_fft(problem_, shared_bytes_)) {
      const Evaluation& evaluation = steps_.evaluation();
      const PreparedChirpFft chirp = Machine::prepare_chirp(evaluation, length, sizeof(Real), problem_.inverse());
      steps_.add(ChirpStage{evaluation, chirp, {rows_.batch, length}, output, input});
    } else if (!stage_lengths(length, sizeof(Real), shared_bytes_, rows_.in.across() || rows_.out.across()).empty()) {
      add_stages(rows_.batch, length, problem_.inverse(), output, input);
    } else {
      add_bluestein(length, output, input);
    }
  }

 private:
  using Value = AlignedComplex<Real>;

  /// A temporary with rows of `length` values, laid out as rows or as columns.
  FftSignal temporary(const FftBatch& batch, index_t length, bool across, const char* purpose) {
    constexpr index_t size = sizeof(Value);
    const RawTensor tensor = steps_.temporary(Shape<2>{batch.rows, length}, size, purpose);
    FftSignal signal{.data = tensor.first(), .count = length, .stride = across ? batch.rows * size : size};
    index_t stride = across ? size : length * size;
    for (int axis = 0; axis < batch.rank && batch.rows > 1; stride *= batch.extents[axis++]) {
      signal.row_strides[axis] = stride;
    }
    return signal;
  }

  /// The method of `chirp.hpp`, through memory.
  void add_bluestein(index_t length, StageOutput<Real> output, StageInput<Real> input) {
    const index_t padded = convolution_length(length);
    const FftBatch one_row;
    const FftSignal chirp = temporary(one_row, length, false, "Bluestein's chirp");
    const FftSignal filter = temporary(one_row, padded, false, "Bluestein's filter");
    const FftSignal spectra = temporary(rows_.batch, padded, output.signal.across(), "Bluestein's spectra");
    const ChirpTables<Real> tables{reinterpret_cast<Value*>(chirp.data), reinterpret_cast<Value*>(filter.data), length,
                                   padded, problem_.inverse() ? 1.0 : -1.0};
    steps_.add(std::bind_front(fill_tables, std::cref(steps_.evaluation()), tables));
    input.weights = output.weights = tables.chirp;
    add_stages(one_row, padded, false, {filter, static_cast<Real>(1 / static_cast<double>(padded))}, {filter});
    add_stages(rows_.batch, padded, false, {spectra, 1, tables.filter}, input);
    add_stages(rows_.batch, padded, true, output, {spectra});
  }

  void add_stages(const FftBatch& batch, index_t length, bool inverse, const StageOutput<Real>& output,
                  StageInput<Real> input) {
    const bool across = input.signal.across() || output.signal.across();
    const Factors lengths = stage_lengths(length, sizeof(Real), shared_bytes_, across);
    // The parts of a row are a transaction's worth together, which a few interleaved rows are not.
    const bool batch_is_fastest = across && batch.extents[0] >= least_rows_across(sizeof(Real));
    FftSignal between[2];
    index_t done = 1;
    for (std::size_t stage = 0; stage < lengths.size(); done *= lengths[stage++]) {
      StageOutput<Real> target = output;
      if (stage + 1 < lengths.size()) {
        if (stage < 2) between[stage] = temporary(batch, length, batch_is_fastest, "a partial transform");
        target = {between[stage % 2], 1, nullptr,
                  (inverse ? 2.0 : -2.0) / static_cast<double>(length) * static_cast<double>(done)};
      }
      add_stage({batch, lengths[stage], length / lengths[stage], done, batch_is_fastest}, inverse, target, input);
      input = {target.signal};
    }
  }

  void add_stage(const StageShape& shape, bool inverse, const StageOutput<Real>& output,
                 const StageInput<Real>& input) {
    const bool parts_are_fastest = shape.parts > 1 && !shape.batch_is_fastest;
    const BlockFftRequest request{.length = static_cast<int>(shape.length),
                                  .real_size = sizeof(Real),
                                  .shared_bytes = shared_bytes_,
                                  .inverse = inverse,
                                  .reads_across = parts_are_fastest || input.signal.across(),
                                  .writes_across = parts_are_fastest ? shape.done > 1 : output.signal.across()};
    const Evaluation& evaluation = steps_.evaluation();
    steps_.add(Stage{evaluation, Machine::prepare(evaluation, request), shape, output, input});
  }

  static void fill_tables(const Evaluation& evaluation, const ChirpTables<Real>& tables) {
    evaluation.note(Message{"kernel: Bluestein's chirp of length ", tables.length});
    Machine::for_each(evaluation, tables.padded_length, tables);
  }

  struct Stage {
    const Evaluation& evaluation;
    PreparedBlockFft block;
    StageShape shape;
    StageOutput<Real> output;
    StageInput<Real> input;

    void operator()() const {
      if (shape.parts == 1 && shape.batch.rank == 1 && input.weights == nullptr && output.weights == nullptr) {
        if (input.hermitian_length != 0 && !input.signal.real) return run_direct<RowForm::half, RowForm::real>();
        if (input.hermitian_length == 0 && input.signal.real) return run_direct<RowForm::real, RowForm::half>();
        if (input.is_plain()) return run_direct<RowForm::complex, RowForm::complex>();
      }
      if (!input.is_plain()) return run_staged<GeneralRead<Real>, GeneralWrite<Real>>("general accessors");
      if (!output.is_plain()) return run_staged<PlainRead<Real>, GeneralWrite<Real>>("general writer");
      run_staged<PlainRead<Real>, PlainWrite<Real>>("plain accessors");
    }

    template <RowForm From, RowForm To>
    void run_direct() const {
      run("direct accessors", DirectReader<Real, From>{DirectRows(input.signal), static_cast<unsigned>(shape.length)},
          DirectWriter<Real, To>{DirectRows(output.signal), output.scale});
    }

    template <class Read, class Write>
    void run_staged(const char* accessors) const {
      run(accessors, StageReader<Real, Read>{shape, input}, StageWriter<Real, Write>{shape, output});
    }

    template <class Reader, class Writer>
    void run(const char* accessors, const Reader& reader, const Writer& writer) const {
      evaluation.note({"kernel: block FFT of length ", shape.length, " on ", shape.count(), " rows, ", accessors});
      Machine::template transform<Real>(evaluation, block.plan, shape.count(), reader, writer);
    }
  };

  struct ChirpStage {
    const Evaluation& evaluation;
    PreparedChirpFft chirp;
    StageShape shape;
    StageOutput<Real> output;
    StageInput<Real> input;

    void operator()() const {
      evaluation.note({"kernel: block FFT of length ", shape.length, " on ", shape.count(), " rows, by convolution"});
      if (shape.batch.rank == 1 && input.is_plain()) {
        return run(DirectReader<Real, RowForm::complex>{DirectRows(input.signal), static_cast<unsigned>(shape.length)},
                   DirectWriter<Real, RowForm::complex>{DirectRows(output.signal), output.scale});
      }
      run(StageReader<Real, GeneralRead<Real>>{shape, input}, StageWriter<Real, GeneralWrite<Real>>{shape, output});
    }

    template <class Reader, class Writer>
    void run(const Reader& reader, const Writer& writer) const {
      Machine::template transform<Real>(evaluation, chirp.plan, shape.count(), reader, writer);
    }
  };

  FftSteps& steps_;
  const FftProblem& problem_;
  FftRows rows_;
  std::size_t shared_bytes_;
};

template <class Machine>
void add_composed_fft_on(FftSteps& steps, const FftProblem& problem, std::size_t shared_bytes) {
  if (problem.real_size == sizeof(float)) {
    ComposedFft<float, Machine>(steps, problem, shared_bytes).add();
  } else {
    ComposedFft<double, Machine>(steps, problem, shared_bytes).add();
  }
}

}  // namespace weft::detail
