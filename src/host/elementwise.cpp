// Tiles and threads an elementwise program on the host.
#include <cstring>

#include "core/context.hpp"
#include "core/copy.hpp"
#include "host/cursor.hpp"
#include "host/parallel.hpp"
#include "host/tile_reader.hpp"

namespace weft::detail {
namespace {

/// Less work than this does not pay for waking a thread.
constexpr index_t elements_per_thread = index_t{1} << 14;

/// The side of a tile that turns a transposed source round.
constexpr index_t transposed_side = 64;

BlockSteps steps_of(const Operand& operand) { return {operand.strides[0], operand.strides[1]}; }

class Assignment {
 public:
  Assignment(const Plan& plan, const HostSource& destination, const HostProgram& program)
      : plan_(plan), destination_(destination), program_(program) {
    const index_t elements = staged_tile_elements(program);
    if (bring_transposed_axis_in()) {
      tile_.rows = std::min(plan_.extents[1], transposed_side);
      tile_.columns = std::min(plan_.extents[0], std::max(transposed_side, elements / tile_.rows));
      tile_.rows = std::min(plan_.extents[1], std::max(tile_.rows, elements / tile_.columns));
      return;
    }
    if (plan_.extents[0] * plan_.extents[1] < short_row) {
      plan_.swap_axes(1,
                      static_cast<int>(std::max_element(plan_.extents + 1, plan_.extents + max_rank) - plan_.extents));
    }
    tile_ = tile_of(elements_per_thread);
    if (staged_count() > 0) tile_ = tile_of(elements);
  }

  void run(const Evaluation& evaluation) const {
    const index_t threads = std::clamp<index_t>(plan_.size() / elements_per_thread, 1, evaluation.context().threads());
    if (!evaluation.dry()) {
      return parallel_ranges(static_cast<int>(threads), Cursor(plan_, tile_).count(),
                             [&](index_t first, index_t last) { run_tiles(first, last); });
    }
    const int staged = staged_count();
    const std::string access =
        staged == 0 ? "unit stride" : join({tile_.rows, " x ", tile_.columns, " tiles, ", staged, " staged"});
    evaluation.note({"kernel: elementwise over ", plan_.text(), ", ", access, ", ", name_of(host_isa()), ", ", threads,
                     threads == 1 ? " thread" : " threads"});
  }

 private:
  bool bring_transposed_axis_in() {
    for (const Operand& source : plan_.operands.subspan(1)) {
      const int axis = source.element_size <= 16 ? transposed_axis(plan_, source) : 0;
      if (axis == 0) continue;
      plan_.swap_axes(1, axis);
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
    for (index_t tile = first; tile < last; ++tile, cursor.next()) {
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
  BlockSize tile_;
};

Operand operand_of(const RawTensor& tensor) {
  Operand operand;
  operand.set(tensor.layout, tensor.layout.rank(), tensor.element_size, tensor.data);
  return operand;
}

}  // namespace

void assign_on_host(const Evaluation& evaluation, const Dims& shape, std::span<Operand> operands,
                    const HostSource& destination, const HostProgram& program) {
  Assignment(plan_assignment(shape, operands), destination, program).run(evaluation);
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
