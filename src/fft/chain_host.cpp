/// @file
/// A chain on the host: each thread takes a few rows at a time through every stage, in tiles that stay in its cache.
#include <algorithm>
#include <memory>

#include "core/context.hpp"
#include "fft/chain_rows.hpp"
#include "fft/host_tiles.hpp"
#include "host/parallel.hpp"
#include "host/tile_reader.hpp"

namespace weft::detail {
namespace {

/// Values that a program takes at a time, so that what it stages stays small however long the rows are.
constexpr index_t most_columns = 4096;

/// Rows in a thread's own memory.
struct Tile {
  char* data;
  index_t pitch;  ///< In values.
  index_t value_size;

  char* row(index_t number) const { return data + number * pitch * value_size; }
};

/// Some rows that are evenly spaced in every operand.
struct Batch {
  const index_t* offsets;
  index_t rows;
};

/// The number of the source through which a program reads the transform before it, or else the number of sources.
std::size_t result_source(const HostProgram& program) {
  return std::ranges::find(program.sources, nullptr, &HostSource::object) - program.sources.begin();
}

/// The program with `result` as the memory of that source.
HostProgram reading(HostProgram program, char* result, Scratch& scratch) {
  const std::span sources(scratch.take<HostSource>(std::ssize(program.sources)), program.sources.size());
  std::ranges::uninitialized_copy(program.sources, sources);
  if (const std::size_t k = result_source(program); k < sources.size()) sources[k].object = result;
  program.sources = sources;
  return program;
}

/// Whether the program gives real values to a transform of complex ones.
bool widens(const FftSpec& spec, const HostProgram& program) {
  return spec.kind != FftKind::real_forward && program.element_size == static_cast<index_t>(spec.real_size);
}

/// One of the chain's programs, for one thread.
class Stage {
 public:
  /// The program's operands start at number `first`.
  Stage(const HostProgram& program, const ChainRows& rows, std::size_t first, Tile result, BlockSize most,
        Scratch& scratch)
      : first_(first),
        count_(program.sources.size()),
        result_(result_source(program)),
        most_{std::min(most.columns, most_columns), most.rows},
        reader_(reading(program, result.data, scratch), most_.columns * most_.rows, scratch),
        joined_(scratch.take<char>(std::min(most.columns, short_row) * most.rows * program.element_size)) {
    for (std::size_t k = 0; k < count_; ++k) {
      const BlockSteps own{rows.strides[first + k], rows.batch.operands[first + k].strides[0]};
      reader_.steps(k) = k == result_ ? BlockSteps{1, result.pitch} : own;
    }
  }

  /// Writes `count` values of each row.
  void run(Tile to, Batch batch, index_t count) {
    if (result_ < count_) reader_.forget(result_);
    for (index_t column = 0; column < count; column += most_.columns) {
      const index_t columns = std::min(most_.columns, count - column);
      for (std::size_t k = 0; k < count_; ++k)
        reader_.offset(k) = (k == result_ ? 0 : batch.offsets[first_ + k]) + column * reader_.steps(k).column;
      char* const start = to.data + column * to.value_size;
      const BlockSize size{columns, batch.rows};
      if (columns < short_row && to.pitch != columns) {
        // The reader joins short rows, and leaves no room between them.
        reader_.read_into(joined_, columns, size);
        copy_block(start, {1, to.pitch}, joined_, {1, columns}, size, to.value_size);
      } else {
        reader_.read_into(start, to.pitch, size);
      }
    }
  }

 private:
  std::size_t first_;
  std::size_t count_;
  std::size_t result_;
  BlockSize most_;
  TileReader reader_;
  char* joined_;
};

class HostChain {
 public:
  HostChain(const Evaluation& evaluation, const FftChain& chain, const ChainRows& rows,
            const HostChainPrograms& programs)
      : chain_(chain),
        rows_(rows),
        programs_(programs),
        first_(cached_row_fft(evaluation, {chain.first.kind, chain.last.real_size, chain.length(), 1})),
        last_(cached_row_fft(evaluation, {chain.last.kind, chain.last.real_size, chain.length(), 1})) {
    bool across = false;
    for (std::size_t k = 0; k < rows.strides.size(); ++k) across = across || rows.across(k);
    const auto complex_size = static_cast<index_t>(2 * chain.last.real_size);
    // Short rows have no gaps, if FFTW's alignment allows, so that a program runs over all of them in one loop.
    const bool joins = chain.length() < short_row && chain.length() * complex_size % FftwPlan::alignment == 0;
    pitch_ = joins ? chain.length() * complex_size : odd_pitch<char>(chain.length() * complex_size);
    tile_rows_ = std::min(rows_in_tile(pitch_, complex_size, across), rows.batch.extents[0]);
  }

  /// Takes the rows `[first, last)`.
  void run(index_t first, index_t last) const {
    Scratch scratch;
    char* const in = scratch.take<char>(tile_rows_ * pitch_);
    char* const out = scratch.take<char>(tile_rows_ * pitch_);
    const bool has_reals = widens(chain_.first, programs_.producer) || widens(chain_.last, programs_.middle);
    char* const reals = has_reals ? scratch.take<char>(tile_rows_ * pitch_ / 2) : nullptr;
    const std::size_t middle_at = 1 + programs_.consumer.sources.size();
    const std::size_t producer_at = middle_at + programs_.middle.sources.size();
    const BlockSize most{chain_.length(), tile_rows_};
    Tile kept = result_tile(chain_.last, out);
    kept.data += chain_.first_output * kept.value_size;
    Stage producer(programs_.producer, rows_, producer_at, {}, most, scratch);
    Stage middle(programs_.middle, rows_, middle_at, result_tile(chain_.first, out), most, scratch);
    Stage consumer(programs_.consumer, rows_, 1, kept, most, scratch);
    const index_t size = programs_.destination.element_size;
    const BlockSteps steps{rows_.strides[0], rows_.batch.operands[0].strides[0]};
    char* const staged = steps.column == 1 ? nullptr : scratch.take<char>(tile_rows_ * chain_.outputs() * size);
    index_t* const offsets = scratch.take<index_t>(std::ssize(rows_.strides));

    while (first < last) {
      const index_t run_length = rows_.batch.extents[0];
      const Batch batch{offsets, std::min({tile_rows_, last - first, run_length - first % run_length})};
      locate(first, offsets);
      const index_t inputs = std::min(chain_.inputs, chain_.first.input_length(0));
      transform(*first_, chain_.first, {out, in, reals}, producer, programs_.producer, batch, inputs);
      if (chain_.round_trip()) {
        transform(*last_, chain_.last, {out, in, reals}, middle, programs_.middle, batch, chain_.last.input_length(0));
      }
      char* const to = static_cast<char*>(programs_.destination.object) + offsets[0] * size;
      if (staged == nullptr) {
        consumer.run({to, steps.row, size}, batch, chain_.outputs());
      } else {
        consumer.run({staged, chain_.outputs(), size}, batch, chain_.outputs());
        copy_block(to, steps, staged, {1, chain_.outputs()}, {chain_.outputs(), batch.rows}, size);
      }
      first += batch.rows;
    }
  }

 private:
  struct Buffers {
    char* out;
    char* in;
    char* reals;  ///< For those that a complex transform takes, or null if there are none.
  };

  Tile tile_of(char* data, index_t value_size) const { return {data, pitch_ / value_size, value_size}; }

  Tile result_tile(const FftSpec& spec, char* data) const {
    return tile_of(data, static_cast<index_t>(spec.real_size) * (spec.kind == FftKind::real_inverse ? 1 : 2));
  }

  void locate(index_t row, index_t* offsets) const {
    const Plan& batch = rows_.batch;
    for (std::size_t k = 0; k < batch.operands.size(); ++k) offsets[k] = batch.operands[k].offset;
    for (int axis = 0; axis < batch.rank; row /= batch.extents[axis++]) {
      const index_t index = row % batch.extents[axis];
      for (std::size_t k = 0; k < batch.operands.size(); ++k) offsets[k] += index * batch.operands[k].strides[axis];
    }
  }

  /// Runs a program into `in`, and transforms that into `out`.
  void transform(const RowFft& plan, const FftSpec& spec, Buffers buffers, Stage& stage, const HostProgram& program,
                 Batch batch, index_t count) const {
    const Tile in = tile_of(buffers.in, program.element_size);
    const Tile out = result_tile(spec, buffers.out);
    if (widens(spec, program)) {
      const Tile reals{buffers.reals, count, in.value_size};
      stage.run(reals, batch, count);
      const index_t together = count * 2 == in.pitch ? batch.rows : 1;
      for (index_t row = 0; row < batch.rows; row += together)
        widen(in.row(row), reals.row(row), together * count, spec.real_size);
    } else {
      stage.run(in, batch, count);
    }
    const bool pads = count < spec.input_length(0) || spec.kind == FftKind::real_inverse;
    for (index_t row = 0; row < batch.rows; ++row) {
      if (pads) pad_input(in.row(row), count, spec);
      plan.run(out.row(row), in.row(row));
    }
    if (spec.scale != 1) scale_outputs(out.data, pitch_, batch.rows, spec);
  }

  const FftChain& chain_;
  const ChainRows& rows_;
  const HostChainPrograms& programs_;
  std::shared_ptr<const RowFft> first_;
  std::shared_ptr<const RowFft> last_;
  index_t pitch_ = 0;  ///< In bytes.
  index_t tile_rows_ = 0;
};

}  // namespace

bool run_chain_on_host(const Evaluation& evaluation, const FftChain& chain, const HostChainPrograms& programs) {
  const ChainRows rows(chain);
  const int threads = evaluation.context().threads();
  if (shares_one_row(rows.batch.size(), chain.length(), threads)) return false;
  const int team = team_for(rows.batch.size(), chain.length(), threads);
  if (evaluation.dry()) {
    evaluation.note({"kernel: fused tiles, ", describe(chain, rows), ", ", team, team == 1 ? " thread" : " threads"});
  } else {
    const HostChain host(evaluation, chain, rows, programs);
    parallel_ranges(team, rows.batch.size(), [&](index_t first, index_t last) { host.run(first, last); });
  }
  return true;
}

}  // namespace weft::detail
