#include "host/tile_reader.hpp"

#include <algorithm>
#include <memory>

namespace weft::detail {
namespace {

bool joins_rows(BlockSize size) { return size.rows > 1 && size.columns < short_row; }

}  // namespace

index_t staged_tile_elements(const HostProgram& program) {
  index_t bytes = program.element_size;
  for (const HostSource& source : program.sources) bytes += source.element_size;
  const index_t elements = std::clamp<index_t>((index_t{24} << 10) / bytes, 1, 2048);
  return elements >= 64 ? elements / 64 * 64 : elements;
}

bool is_in_place(const HostSource& source, BlockSteps steps, BlockSize size) {
  return source.is_memory() && steps.column == 1 && (!joins_rows(size) || steps.row == size.columns);
}

TileReader::TileReader(const HostProgram& program, index_t capacity, Scratch& scratch)
    : program_(program),
      capacity_(capacity),
      scratch_(scratch),
      sources_(scratch.take<Source>(std::ssize(program.sources))),
      rows_(scratch.take<const void*>(std::ssize(program.sources))) {
  std::uninitialized_default_construct_n(sources_, program.sources.size());
}

void TileReader::gather(std::size_t k, char* to, index_t pitch, BlockSize size) const {
  const HostSource& source = program_.sources[k];
  const auto [column_step, row_step] = sources_[k].steps;
  const index_t offset = sources_[k].offset;
  if (source.is_memory()) {
    const char* const from = static_cast<const char*>(source.object) + offset * source.element_size;
    return copy_block(to, {1, pitch}, from, {column_step, row_step}, size, source.element_size);
  }
  if (pitch == size.columns && row_step == size.columns * column_step) size = {size.columns * size.rows, 1};
  for (index_t row = 0; row < size.rows; ++row) {
    source.read(source.object, offset + row * row_step, column_step, size.columns,
                to + row * pitch * source.element_size);
  }
}

void TileReader::prepare(std::size_t k, BlockSize size) {
  const HostSource& source = program_.sources[k];
  Source& state = sources_[k];
  if (is_in_place(source, state.steps, size)) {
    state.data = static_cast<const char*>(source.object) + state.offset * source.element_size;
    state.pitch = state.steps.row;
    return;
  }
  if (state.stage == nullptr) state.stage = scratch_.take<char>(capacity_ * source.element_size);
  state.data = state.stage;
  state.pitch = size.columns;
  if (state.staged_offset == state.offset && state.staged_size == size) return;
  gather(k, state.stage, size.columns, size);
  state.staged_offset = state.offset;
  state.staged_size = size;
}

void TileReader::read_into(char* to, index_t pitch, BlockSize size) {
  if (program_.loop == nullptr) return gather(0, to, pitch, size);
  const std::size_t count = program_.sources.size();
  for (std::size_t k = 0; k < count; ++k) prepare(k, size);
  if (joins_rows(size)) size = {size.columns * size.rows, 1};
  for (index_t row = 0; row < size.rows; ++row) {
    for (std::size_t k = 0; k < count; ++k) {
      rows_[k] = sources_[k].data + row * sources_[k].pitch * program_.sources[k].element_size;
    }
    program_.loop(program_.formula, to + row * pitch * program_.element_size, rows_, size.columns);
  }
}

const char* TileReader::read_row(index_t count) {
  if (program_.loop == nullptr) {
    prepare(0, {count});
    return sources_[0].data;
  }
  if (result_ == nullptr) result_ = scratch_.take<char>(capacity_ * program_.element_size);
  read_into(result_, count, {count});
  return result_;
}

void evaluate_run(const HostProgram& program, const index_t* offsets, const Steps<index_t>* steps, index_t count,
                  void* to) {
  const index_t capacity = std::min(count, staged_tile_elements(program));
  Scratch scratch;
  TileReader reader(program, capacity, scratch);
  for (index_t done = 0; done < count; done += capacity) {
    for (std::size_t k = 0; k < program.sources.size(); ++k) {
      reader.steps(k) = {steps[k].strides[0]};
      reader.offset(k) = offsets[k] + done * steps[k].strides[0];
    }
    reader.read_into(static_cast<char*>(to) + done * program.element_size, 0, {std::min(capacity, count - done)});
  }
}

}  // namespace weft::detail
