#include "host/tile_reader.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace weft::detail {
namespace {

bool joins_rows(BlockSize size) { return size.rows > 1 && size.columns < short_row; }

/// Calls the source's `read` for each row, or once if the rows continue each other on both sides.
void read_lines(const HostSource& source, index_t offset, BlockSteps steps, BlockSize size, char* to, index_t pitch) {
  if (pitch == size.columns && steps.row == size.columns * steps.column) size = {size.columns * size.rows, 1};
  for (index_t row = 0; row < size.rows; ++row) {
    source.read(source.object, offset + row * steps.row, steps.column, size.columns,
                to + row * pitch * source.element_size);
  }
}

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

void TileReader::gather(std::size_t k, char* to, index_t pitch, BlockSize size) {
  const HostSource& source = program_.sources[k];
  const auto [column_step, row_step] = sources_[k].steps;
  const index_t offset = sources_[k].offset;
  if (source.is_memory()) {
    const char* const from = static_cast<const char*>(source.object) + offset * source.element_size;
    return copy_block(to, {1, pitch}, from, {column_step, row_step}, size, source.element_size);
  }
  if (source.read_runs != nullptr && pitch == size.columns) {
    return source.read_runs(source.object, offset, column_step, size.columns, row_step, size.rows, to);
  }
  // A computed source is quick only forwards along its own array, and each element should be computed once.
  const bool down =
      std::abs(column_step) > 1 && std::abs(row_step) == 1 && size.rows >= std::min<index_t>(std::abs(column_step), 8);
  const BlockSteps steps = down ? BlockSteps{row_step, column_step} : sources_[k].steps;
  const BlockSize lines = down ? BlockSize{size.rows, size.columns} : size;
  const bool overlap = lines.rows > 1 && std::abs(steps.row) < lines.columns;
  if (std::abs(steps.column) != 1 || (steps.column == 1 && !down && !overlap)) {
    return read_lines(source, offset, sources_[k].steps, size, to, pitch);
  }
  if (unturned_ == nullptr) {
    const auto widest = std::ranges::max(program_.sources, {}, &HostSource::element_size).element_size;
    unturned_ = scratch_.take<char>(capacity_ * widest);
  }
  const index_t back = steps.column < 0 ? lines.columns - 1 : 0;
  const index_t up = overlap && steps.row < 0 ? (lines.rows - 1) * -steps.row : 0;
  const BlockSize read = overlap ? BlockSize{lines.columns + (lines.rows - 1) * std::abs(steps.row)} : lines;
  read_lines(source, offset - back - up, {1, steps.row}, read, unturned_, read.columns);
  const index_t next = overlap ? steps.row : lines.columns;
  copy_block(to, {1, pitch}, unturned_ + (back + up) * source.element_size,
             down ? BlockSteps{next, steps.column} : BlockSteps{steps.column, next}, size, source.element_size);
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

}  // namespace weft::detail
