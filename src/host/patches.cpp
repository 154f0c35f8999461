// Evaluates the rectangles into which runs of reshaped and rearranged sources are cut.
#include <algorithm>

#include "host/tile_reader.hpp"
#include "kernels/host/reindexed_runs.hpp"

namespace weft::detail {

void copy_patch(const Patch& patch, const void* from, index_t column_step, index_t row_step, index_t element_size) {
  copy_block(static_cast<char*>(patch.to), {patch.steps[0], patch.steps[1]}, static_cast<const char*>(from),
             {column_step, row_step}, {patch.extents[0], patch.extents[1]}, element_size);
}

void read_flattened(const void* data, index_t element_size, const Loops<index_t>& loops, const Steps<index_t>& steps,
                    index_t offset, index_t count, void* to) {
  const auto row = static_cast<index_t>(loops.extents[0].divisor);
  const auto plane = row * static_cast<index_t>(loops.extents[1].divisor);
  for (index_t done = 0; done < count;) {
    const auto [column, start] = locate<1>(loops, &steps, offset + done);
    const index_t rows = column == 0 ? std::min(count - done, plane - (offset + done) % plane) / row : 0;
    const BlockSize size = rows > 0 ? BlockSize{row, rows} : BlockSize{std::min(count - done, row - column)};
    const char* const from = static_cast<const char*>(data) + (start[0] + column * steps.strides[0]) * element_size;
    copy_block(static_cast<char*>(to) + done * element_size, {1, row}, from, {steps.strides[0], steps.strides[1]}, size,
               element_size);
    done += size.columns * size.rows;
  }
}

void evaluate_patch(const Patch& patch, const HostProgram& program, const index_t* offsets, const index_t* column_steps,
                    const index_t* row_steps) {
  const index_t bytes = program.element_size;
  if (program.loop == nullptr && program.sources[0].is_memory()) {
    const char* const from = static_cast<const char*>(program.sources[0].object) + offsets[0] * bytes;
    return copy_patch(patch, from, column_steps[0], row_steps[0], bytes);
  }
  const int along = patch.extents[0] < short_row && patch.extents[1] > patch.extents[0] ? 1 : 0;
  const index_t* const steps[] = {column_steps, row_steps};
  const index_t capacity = std::min(patch.extents[along], staged_tile_elements(program));
  Scratch scratch;
  TileReader reader(program, capacity, scratch);
  for (index_t line = 0; line < patch.extents[1 - along]; ++line) {
    for (index_t done = 0; done < patch.extents[along]; done += capacity) {
      for (std::size_t k = 0; k < program.sources.size(); ++k) {
        reader.steps(k) = {steps[along][k]};
        reader.offset(k) = offsets[k] + done * steps[along][k] + line * steps[1 - along][k];
      }
      const index_t count = std::min(capacity, patch.extents[along] - done);
      char* const to =
          static_cast<char*>(patch.to) + (done * patch.steps[along] + line * patch.steps[1 - along]) * bytes;
      if (patch.steps[along] == 1) {
        reader.read_into(to, 0, {count});
      } else {
        copy_block(to, {patch.steps[along]}, reader.read_row(count), {}, {count}, bytes);
      }
    }
  }
}

}  // namespace weft::detail
