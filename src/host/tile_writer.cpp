#include "host/tile_writer.hpp"

#include <algorithm>
#include <memory>

namespace weft::detail {

TileWriter::TileWriter(const RawTensor& out, int own_axes, const HostConsumer* consumer, Scratch& scratch)
    : out_(out), own_axes_(own_axes), consumer_(consumer) {
  if (consumer == nullptr) return;
  HostProgram program = consumer->program;
  auto* const sources = scratch.take<HostSource>(std::ssize(program.sources));
  std::uninitialized_copy(program.sources.begin(), program.sources.end(), sources);
  program.sources = {sources, program.sources.size()};
  while (sources[result_number_].object != nullptr) ++result_number_;
  result_ = sources + result_number_;
  capacity_ = staged_tile_elements(program);
  stage_ = scratch.take<char>(capacity_ * out.element_size);
  reader_.emplace(program, capacity_, scratch);
}

BlockSteps TileWriter::steps_of(const index_t* strides) const {
  const int last = out_.layout.rank() - 1;
  return {strides[last], own_axes_ > 1 ? strides[last - 1] : 0};
}

index_t TileWriter::offset_of(const index_t* strides, const index_t* index) const {
  index_t offset = 0;
  for (int axis = 0; axis < out_.layout.rank(); ++axis) offset += index[axis] * strides[axis];
  return offset;
}

char* TileWriter::address_of(const index_t* index) const {
  return out_.first() + offset_of(out_.layout.strides.begin(), index) * out_.element_size;
}

void TileWriter::locate(index_t* index, index_t member, index_t row, index_t column) const {
  const int rank = out_.layout.rank();
  for (int axis = rank - own_axes_ - 1; axis >= 0; --axis) {
    index[axis] = member % out_.layout.shape[axis];
    member /= out_.layout.shape[axis];
  }
  if (own_axes_ > 1) index[rank - 2] = row;
  index[rank - 1] = column;
}

void* TileWriter::place(index_t member, index_t row, index_t column, BlockSize size) const {
  const BlockSteps steps = steps_of(out_.layout.strides.begin());
  const bool dense = (steps.column == 1 || size.columns == 1) && (steps.row == size.columns || size.rows == 1);
  if (consumer_ != nullptr || !dense) return nullptr;
  index_t index[max_rank] = {};
  locate(index, member, row, column);
  return address_of(index);
}

void TileWriter::write(index_t member, index_t row, index_t column, const void* results, BlockSize size) {
  index_t index[max_rank] = {};
  if (consumer_ == nullptr) {
    locate(index, member, row, column);
    char* const to = address_of(index);
    if (to == results) return;
    return copy_block(to, steps_of(out_.layout.strides.begin()), static_cast<const char*>(results), {1, size.columns},
                      size, out_.element_size);
  }

  result_->object = const_cast<void*>(results);
  const index_t columns = std::min(size.columns, capacity_);
  const index_t rows = capacity_ / columns;
  for (index_t down = 0; down < size.rows; down += rows) {
    for (index_t across = 0; across < size.columns; across += columns) {
      locate(index, member, row + down, column + across);
      consume(index, down * size.columns + across, size.columns,
              {std::min(columns, size.columns - across), std::min(rows, size.rows - down)});
    }
  }
}

void TileWriter::consume(const index_t* index, index_t first_result, index_t pitch, BlockSize size) {
  TileReader& reader = *reader_;  // NOLINT(bugprone-unchecked-optional-access): there is a consumer
  for (std::size_t k = 0; k < consumer_->operands.size(); ++k) {
    const Operand& operand = consumer_->operands[k];
    reader.steps(k) = steps_of(operand.strides);
    reader.offset(k) = operand.offset + offset_of(operand.strides, index);
  }
  reader.steps(result_number_) = {1, pitch};
  reader.offset(result_number_) = first_result;

  const BlockSteps steps = steps_of(out_.layout.strides.begin());
  char* const to = address_of(index);
  if (is_in_place({out_.element_size, to}, steps, size)) return reader.read_into(to, steps.row, size);
  reader.read_into(stage_, size.columns, size);
  copy_block(to, steps, stage_, {1, size.columns}, size, out_.element_size);
}

}  // namespace weft::detail
