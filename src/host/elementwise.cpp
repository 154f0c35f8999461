// Tiles and threads an elementwise program on the host.
#include <cstring>

#include "core/context.hpp"
#include "core/copy.hpp"
#include "host/cursor.hpp"
#include "host/parallel.hpp"
#include "host/streaming.hpp"
#include "host/tile_reader.hpp"

namespace weft::detail {
namespace {

/// Less work than this does not pay for waking a thread.
constexpr index_t elements_per_thread = index_t{1} << 14;

/// A tile that turns a source round reads it in runs of this many bytes.
constexpr index_t turned_run_bytes = 256;

/// Its staged operands share the second-level cache. That allows rows long enough for the processor to prefetch.
constexpr index_t turned_tile_bytes = index_t{256} << 10;

/// Tiles in a strip, which keeps the cache lines that two rows of tiles share.
constexpr index_t strip_tiles = 16;

BlockSteps steps_of(const Operand& operand) { return {operand.strides[0], operand.strides[1]}; }

class Assignment {
 public:
  Assignment(const Evaluation& evaluation, const Plan& plan, const HostSource& destination, const HostProgram& program)
      : plan_(plan),
        destination_(destination),
        program_(program),
        threads_(std::clamp<index_t>(plan.size() / elements_per_thread, 1, evaluation.context().threads())) {
    if (turn_tiles()) return;
    if (plan_.extents[0] * plan_.extents[1] < short_row) {
      plan_.swap_axes(1,
                      static_cast<int>(std::max_element(plan_.extents + 1, plan_.extents + max_rank) - plan_.extents));
    }
    tile_ = tile_of(elements_per_thread);
    streams_ = is_worth_streaming(plan_, destination, program);
    if (streams_) return;
    // A computed source that is only copied writes straight to the destination.
    const bool direct = program.loop == nullptr && !program.sources[0].is_memory() && staged_count() == 1;
    if (staged_count() > 0 && !direct) tile_ = tile_of(staged_tile_elements(program));
  }

  void run(const Evaluation& evaluation) const {
    if (!evaluation.dry()) {
      return parallel_ranges(static_cast<int>(threads_), Cursor(plan_, tile_).count(),
                             [&](index_t first, index_t last) {
                               if (only_turns_tiny_tiles()) return turn_tiny_tiles(first, last);
                               streams_ ? stream_tiles(first, last) : run_tiles(first, last);
                             });
    }
    const int staged = staged_count();
    const std::string access = streams_      ? "streamed"
                               : staged == 0 ? "unit stride"
                                             : join({tile_.rows, " x ", tile_.columns, " tiles, ", staged, " staged"});
    evaluation.note({"kernel: elementwise over ", plan_.text(), ", ", access, ", ", name_of(host_isa()), ", ", threads_,
                     threads_ == 1 ? " thread" : " threads"});
  }

 private:
  /// Shapes the tiles for the first source that lies across the destination, if there is one.
  bool turn_tiles() {
    for (const Operand& source : plan_.operands.subspan(1)) {
      const int axis = source.element_size <= 16 ? transposed_axis(plan_, source) : 0;
      if (axis == 0) continue;
      plan_.swap_axes(1, axis);
      tile_ = {plan_.extents[0], std::min(plan_.extents[1], turned_run_bytes / source.element_size)};
      const index_t widest = std::max(source.element_size, destination_.element_size);
      // With a short side, each operand streams anyway, and the first-level cache will do.
      const index_t elements =
          std::min(tile_.columns, tile_.rows) < 16
              ? staged_tile_elements(program_)
              : std::min(turned_tile_bytes / widest / std::max(staged_count(), 1), plan_.size() / threads_);
      tile_.columns = std::clamp<index_t>(elements / tile_.rows, 1, tile_.columns);
      tile_.rows =
          std::clamp(std::min(elements, staged_tile_elements(program_)) / tile_.columns, tile_.rows, plan_.extents[1]);
      turned_ = true;
      return true;
    }
    return false;
  }

  BlockSize tile_of(index_t elements) const {
    const index_t columns = std::min(plan_.extents[0], elements);
    return {columns, std::min(plan_.extents[1], elements / columns)};
  }

  int staged_count() const {
    int staged = is_in_place(destination_, steps_of(plan_.operands[0]), tile_) ? 0 : 1;
    for (std::size_t k = 0; k < program_.sources.size(); ++k) {
      staged += is_in_place(program_.sources[k], steps_of(plan_.operands[k + 1]), tile_) ? 0 : 1;
    }
    return staged;
  }

  void run_tiles(index_t first, index_t last) const {
    const index_t capacity = tile_.columns * tile_.rows;
    const index_t bytes = destination_.element_size;
    const BlockSteps steps = steps_of(plan_.operands[0]);
    Scratch scratch;
    TileReader reader(program_, capacity, scratch);
    for (std::size_t k = 0; k < program_.sources.size(); ++k) reader.steps(k) = steps_of(plan_.operands[k + 1]);
    char* stage = nullptr;
    Cursor cursor(plan_, tile_);
    cursor.seek(first);
    const TileOrder order = turned_ ? cursor.order(TileOrder::Kind::column_strips, strip_tiles) : TileOrder{};
    for (index_t tile = first; tile < last; ++tile, cursor.next()) {
      if (turned_) cursor.seek(tile, order);
      for (std::size_t k = 0; k < program_.sources.size(); ++k) reader.offset(k) = cursor.offset(k + 1);
      const BlockSize size = cursor.size();
      if (is_in_place(destination_, steps, size)) {
        reader.read_into(static_cast<char*>(destination_.object) + cursor.offset(0) * bytes, steps.row, size);
        continue;
      }
      if (stage == nullptr) stage = scratch.take<char>(capacity * bytes);
      reader.read_into(stage, size.columns, size);
      scatter(stage, cursor.offset(0), size);
    }
  }

  /// Whether this is a copy that transposes a batch of tiny matrices, each of which is a tile.
  bool only_turns_tiny_tiles() const {
    const index_t bytes = destination_.element_size;
    return turned_ && program_.loop == nullptr && destination_.is_memory() && program_.sources[0].is_memory() &&
           plan_.rank > 2 && tile_ == BlockSize{plan_.extents[0], plan_.extents[1]} &&
           tile_.columns * tile_.rows <= max_tiny_block && (bytes & (bytes - 1)) == 0;
  }

  void turn_tiny_tiles(index_t first, index_t last) const {
    const index_t bytes = destination_.element_size;
    const auto run_of = [&](int k) { return BlockRun{steps_of(plan_.operands[k]), plan_.operands[k].strides[2]}; };
    Cursor cursor(plan_, tile_);
    for (index_t count = 0; first < last; first += count) {
      cursor.seek(first);
      count = std::min(last - first, plan_.extents[2] - first % plan_.extents[2]);
      copy_tiny_blocks(static_cast<char*>(destination_.object) + cursor.offset(0) * bytes, run_of(0),
                       static_cast<const char*>(program_.sources[0].object) + cursor.offset(1) * bytes, run_of(1),
                       tile_, count, bytes);
    }
  }

  void stream_tiles(index_t first, index_t last) const {
    Scratch scratch;
    RowStreamer streamer(plan_, program_, scratch);
    Cursor cursor(plan_, tile_);
    cursor.seek(first);
    for (index_t tile = first; tile < last; ++tile, cursor.next()) {
      for (index_t row = 0; row < cursor.size().rows; ++row) {
        const auto start = [&](const HostSource& source, std::size_t k) {
          return static_cast<char*>(source.object) +
                 (cursor.offset(k) + row * plan_.operands[k].strides[1]) * source.element_size;
        };
        for (std::size_t k = 0; k < program_.sources.size(); ++k) streamer.start(k) = start(program_.sources[k], k + 1);
        streamer.write(start(destination_, 0), cursor.size().columns);
      }
    }
  }

  void scatter(const char* stage, index_t offset, BlockSize size) const {
    const index_t bytes = destination_.element_size;
    const BlockSteps steps = steps_of(plan_.operands[0]);
    if (destination_.is_memory()) {
      char* const to = static_cast<char*>(destination_.object) + offset * bytes;
      return copy_block(to, steps, stage, {1, size.columns}, size, bytes);
    }
    for (index_t row = 0; row < size.rows; ++row) {
      destination_.write(destination_.object, offset + row * steps.row, steps.column, size.columns,
                         stage + row * size.columns * bytes);
    }
  }

  Plan plan_;
  HostSource destination_;
  HostProgram program_;
  index_t threads_;
  BlockSize tile_;
  bool turned_ = false;
  bool streams_ = false;
};

Operand operand_of(const RawTensor& tensor) {
  Operand operand;
  operand.set(tensor.layout, tensor.layout.rank(), tensor.element_size, tensor.data);
  return operand;
}

}  // namespace

void assign_on_host(const Evaluation& evaluation, const Dims& shape, std::span<Operand> operands,
                    const HostSource& destination, const HostProgram& program) {
  Assignment(evaluation, plan_assignment(shape, operands), destination, program).run(evaluation);
}

void copy_on_host(const Evaluation& evaluation, const RawTensor& to, const RawTensor& from) {
  Operand operands[] = {operand_of(to), operand_of(from)};
  const HostSource source{from.element_size, from.data};
  assign_on_host(evaluation, to.layout.shape, operands, {to.element_size, to.data},
                 {nullptr, nullptr, to.element_size, {&source, 1}});
}

void clear_on_host(const Evaluation& evaluation, const RawTensor& tensor) {
  Operand operands[] = {operand_of(tensor)};
  const auto clear = [](const void* element_size, void* out, const void* const* /*in*/, index_t count) {
    std::memset(out, 0, count * *static_cast<const index_t*>(element_size));
  };
  assign_on_host(evaluation, tensor.layout.shape, operands, {tensor.element_size, tensor.data},
                 {&tensor.element_size, clear, tensor.element_size, {}});
}

}  // namespace weft::detail
