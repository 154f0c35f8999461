/// @file
/// Stores a transform's results, a tile at a time and while they are in the cache, through the `Map` that consumes
/// them.
#pragma once

#include <optional>

#include "host/tile_reader.hpp"
#include "kernels/host/consumer.hpp"

namespace weft::detail {

/// For one thread.
class TileWriter {
 public:
  /// The last `own_axes` of `out`, 1 or 2, are those of a tile. Without a consumer, results are stored as they are.
  TileWriter(const RawTensor& out, int own_axes, const HostConsumer* consumer, Scratch& scratch);

  /// Stores dense `results` from `row` and `column` on, in the batch's member of this row-major number.
  void write(index_t member, index_t row, index_t column, const void* results, BlockSize size);

  /// Where such a tile is stored, if its results go there unchanged and without gaps, and otherwise null. Results that
  /// were computed there need no `write`, which then does nothing.
  void* place(index_t member, index_t row, index_t column, BlockSize size) const;

 private:
  void locate(index_t* index, index_t member, index_t row, index_t column) const;
  BlockSteps steps_of(const index_t* strides) const;
  index_t offset_of(const index_t* strides, const index_t* index) const;
  char* address_of(const index_t* index) const;
  void consume(const index_t* index, index_t first_result, index_t pitch, BlockSize size);

  const RawTensor& out_;
  int own_axes_;
  const HostConsumer* consumer_;
  index_t capacity_ = 0;
  HostSource* result_ = nullptr;  ///< Among the reader's sources.
  std::size_t result_number_ = 0;
  char* stage_ = nullptr;
  std::optional<TileReader> reader_;
};

}  // namespace weft::detail
