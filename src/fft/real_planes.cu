/// @file
/// The 2-D transform of reals, columns first.
///
/// A row of the result usually has an odd number of bins, so its columns straddle sectors, and are slow to write.
/// Here only whole rows are written. With x of N rows and M columns:
///
/// 1. Neighbouring columns pair up as complex numbers, and Z is the transform of these M / 2 columns.
/// 2. Rows k and N - k of Z part again into row k of the transform of x's own columns, for k up to N / 2.
/// 3. The transform of that row has M bins. Half belong to row k of the result, and the others are the conjugates of
///    row N - k.
#include "fft/back_ends.hpp"
#include "fft/block_plan.hpp"
#include "fft/dispatch.hpp"
#include "fft/quickest_kernel.hpp"
#include "fft/rows.hpp"

namespace weft::detail {
namespace {

/// A stack of matrices. Strides are in bytes.
struct Planes {
  char* data;
  index_t plane_stride;
  index_t row_stride;
  index_t column_stride;

  WEFT_INLINE char* at(index_t plane, index_t row, index_t column) const {
    return data + (plane * plane_stride + row * row_stride + column * column_stride);
  }
};

/// The planes of one side of a problem whose batch axes merge.
Planes planes_of(const FftProblem& problem, const RawTensor& tensor, const FftSignal& signal) {
  return {signal.data, signal.row_strides[0],
          tensor.layout.strides[static_cast<int>(problem.axes[0])] * tensor.element_size, signal.stride};
}

/// One column of pairs.
template <class Real>
struct PairColumn {
  char* data;
  index_t stride;
  index_t to_imaginary;

  WEFT_INLINE Complex<Real> operator()(unsigned n) const {
    const char* const real = data + n * stride;
    return {*reinterpret_cast<const Real*>(real), *reinterpret_cast<const Real*>(real + to_imaginary)};
  }

  WEFT_INLINE void operator()(unsigned k, Complex<Real> value) const {
    *reinterpret_cast<AlignedComplex<Real>*>(data + k * stride) = {value};
  }
};

/// Step 1's reader, for reals that cannot be viewed as complex numbers, and its writer, for Z.
template <class Real>
struct PairColumns {
  Planes reals;
  Divider<std::uint64_t> pairs;

  WEFT_INLINE PairColumn<Real> row(index_t number) const {
    const auto plane = static_cast<index_t>(pairs.quotient(number));
    const index_t pair = number - plane * static_cast<index_t>(pairs.divisor);
    return {reals.at(plane, 0, 2 * pair), reals.row_stride, reals.column_stride};
  }
};

/// Rows k and N - k of a plane, which may be the same.
template <class Real>
struct TwinRows {
  AlignedComplex<Real>* upper;
  AlignedComplex<Real>* lower;
  unsigned length;
  Real scale;

  /// Step 2.
  WEFT_INLINE Complex<Real> operator()(unsigned n) const {
    const AlignedComplex<Real> above = upper[n / 2];
    const AlignedComplex<Real> below = lower[n / 2];
    const Complex<Real> a = above.value * Real{0.5};
    const Complex<Real> b = below.value * Real{0.5};
    return n % 2 == 0 ? Complex<Real>(a.re + b.re, a.im - b.im) : Complex<Real>(a.im + b.im, b.re - a.re);
  }

  /// Step 3.
  WEFT_INLINE void operator()(unsigned k, Complex<Real> value) const {
    value = value * scale;
    if (2 * k <= length) upper[k] = {value};
    if (lower != upper && (k == 0 || 2 * k >= length)) lower[k == 0 ? 0 : length - k] = {{value.re, -value.im}};
  }
};

template <class Real>
struct TwinPlanes {
  Planes bins;
  index_t rows;
  Divider<std::uint64_t> twins;
  unsigned length;
  Real scale;

  WEFT_INLINE TwinRows<Real> row(index_t number) const {
    const auto plane = static_cast<index_t>(twins.quotient(number));
    const index_t k = number - plane * static_cast<index_t>(twins.divisor);
    return {reinterpret_cast<AlignedComplex<Real>*>(bins.at(plane, k, 0)),
            reinterpret_cast<AlignedComplex<Real>*>(bins.at(plane, k == 0 ? 0 : rows - k, 0)), length, scale};
  }
};

bool lies_in_pairs(const Planes& reals, index_t complex_size) {
  const index_t places = reinterpret_cast<std::intptr_t>(reals.data) | reals.plane_stride | reals.row_stride;
  return 2 * reals.column_stride == complex_size && places % complex_size == 0;
}

template <class Real>
void add_as(FftSteps& steps, const FftProblem& problem, std::size_t shared_bytes) {
  constexpr index_t size = sizeof(AlignedComplex<Real>);
  const Evaluation& evaluation = steps.evaluation();
  const FftRows sides = rows_of(problem);
  const index_t count = sides.batch.rows;
  const index_t rows = problem.lengths[0];
  const index_t pairs = problem.length() / 2;
  const Planes in = planes_of(problem, problem.in, sides.in);
  const RawTensor z = steps.temporary(Shape<3>{count, rows, pairs}, size, "the transformed columns");
  const Planes between{z.first(), rows * pairs * size, pairs * size, sizeof(Real)};

  if (lies_in_pairs(in, size)) {
    const Layout layout{z.layout.shape, Shape<3>{in.plane_stride / size, in.row_stride / size, 1}};
    const FftSpec columns{FftKind::forward, sizeof(Real), Shape<1>{1}, Shape<1>{rows}, 1};
    add_large_gpu_fft(steps, {columns, z, {in.data, size, layout, problem.in.buffer}});
  } else {
    const PreparedBlockFft block = prepare_block_fft(evaluation, {.length = static_cast<int>(rows),
                                                                  .real_size = sizeof(Real),
                                                                  .shared_bytes = shared_bytes,
                                                                  .reads_across = true,
                                                                  .writes_across = true});
    const PairColumns<Real> reader{in, Divider<std::uint64_t>(pairs)};
    const PairColumns<Real> writer{between, reader.pairs};
    steps.add([=, &evaluation] {
      evaluation.note({"kernel: block FFT of length ", rows, " on ", count * pairs, " pairs of columns"});
      launch_block_fft<Real>(evaluation, block.plan, count * pairs, reader, writer);
    });
  }

  const index_t twins = rows / 2 + 1;
  const PreparedBlockFft block = prepare_block_fft(
      evaluation, {.length = static_cast<int>(2 * pairs), .real_size = sizeof(Real), .shared_bytes = shared_bytes});
  const TwinPlanes<Real> reader{between, rows, Divider<std::uint64_t>(twins), static_cast<unsigned>(2 * pairs), 1};
  TwinPlanes<Real> writer = reader;
  writer.bins = planes_of(problem, problem.out, sides.out);
  writer.scale = static_cast<Real>(problem.scale);
  steps.add([=, &evaluation] {
    evaluation.note({"kernel: block FFT of length ", 2 * pairs, " on ", count * twins, " pairs of rows"});
    launch_quickest_fft<Real>(evaluation, block.plan, count * twins, reader, writer);
  });
}

}  // namespace

bool suits_real_planes(const FftProblem& problem, std::size_t shared_bytes) {
  if (problem.kind != FftKind::real_forward || problem.axes.rank() != 2) return false;
  const index_t rows = problem.lengths[0];
  const FftRows sides = rows_of(problem);
  const bool is_padded =
      problem.in.layout.shape[static_cast<int>(problem.axes[0])] < rows || sides.in.count < problem.length();
  if (is_padded || problem.length() % 2 != 0 || sides.batch.rank > 1 || sides.out.stride != problem.complex_size() ||
      !fits_block_fft(problem.length(), problem.real_size, shared_bytes)) {
    return false;
  }
  const Planes in = planes_of(problem, problem.in, sides.in);
  return lies_in_pairs(in, problem.complex_size()) ||
         (std::abs(in.column_stride) < std::abs(in.row_stride) &&
          fits_block_fft(rows, problem.real_size, shared_bytes, least_rows_across(problem.real_size)));
}

void add_real_planes(FftSteps& steps, const FftProblem& problem, std::size_t shared_bytes) {
  (problem.real_size == sizeof(float) ? add_as<float> : add_as<double>)(steps, problem, shared_bytes);
}

}  // namespace weft::detail
