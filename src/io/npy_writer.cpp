#include "dsl/file_streams.hpp"
#include "io/npy_header.hpp"

namespace weft::detail {

RawNpyWriter::RawNpyWriter(OutputFile& file, NpyType type, const Dims& row_shape, std::optional<index_t> rows)
    : file_(&file), type_(type), promised_rows_(rows) {
  shape_.push_back(rows.value_or(0));
  for (int axis = 0; axis < row_shape.rank(); ++axis) shape_.push_back(row_shape[axis]);
  checked_bytes("NpyWriter", shape_, type.size);
  if (!rows && !file.can_rewrite()) {
    file.fail({"cannot take a .npy array of unknown length, since the header comes first; write to a regular file"});
  }
  const std::string start = header(shape_[0]);
  file.write(start.data(), std::ssize(start));
  shape_[0] = 0;
}

void RawNpyWriter::append(const RawTensor& dense) {
  Dims shape = dense.layout.shape;
  const index_t rows = std::exchange(shape[0], shape_[0]);
  if (shape != shape_) fail("NpyWriter", {"cannot append shape ", dense.layout.shape, " to shape ", shape_});
  file_->write(dense.first(), dense.layout.size() * type_.size);
  shape_[0] += rows;
}

void RawNpyWriter::finish() {
  if (!promised_rows_) {
    const std::string start = header(shape_[0]);
    file_->rewrite_start(start.data(), std::ssize(start));
  } else if (shape_[0] != *promised_rows_) {
    fail("NpyWriter", {"the header promised ", *promised_rows_, " rows, but ", shape_[0], " were appended"});
  }
}

/// Its length is the same for any number of rows.
std::string RawNpyWriter::header(index_t rows) const {
  Dims shape = shape_;
  shape[0] = INT64_MAX;
  const std::size_t length = format_npy_header(type_, shape).size();
  shape[0] = rows;
  return format_npy_header(type_, shape, length);
}

}  // namespace weft::detail
