/// @file
/// Evaluates a program over one tile at a time, staging the sources that its unit-stride loop cannot read in place.
#pragma once

#include "host/block_copy.hpp"
#include "host/scratch.hpp"
#include "kernels/host/elementwise.hpp"

namespace weft::detail {

/// The elements in a staged tile of this program: its buffers should share the first-level cache.
index_t staged_tile_elements(const HostProgram& program);

/// Rows shorter than this are joined into one loop.
inline constexpr index_t short_row = 32;

/// Whether a loop can run on the source's own memory, over each row of a tile or over all if they are short.
bool is_in_place(const HostSource& source, BlockSteps steps, BlockSize size);

/// For one thread.
class TileReader {
 public:
  /// Takes tiles of up to `capacity` elements. Set each source's `steps` and `offset` before reading.
  TileReader(const HostProgram& program, index_t capacity, Scratch& scratch);

  BlockSteps& steps(std::size_t source) { return sources_[source].steps; }
  index_t& offset(std::size_t source) { return sources_[source].offset; }

  /// Says that a source's memory has changed since it was last read.
  void forget(std::size_t source) { sources_[source].staged_size = {}; }

  /// Writes the tile to rows of `pitch` elements. Short rows must have no gaps.
  void read_into(char* to, index_t pitch, BlockSize size);

  /// One row, in the source's memory if the program only copies it, and otherwise in a buffer of this reader.
  const char* read_row(index_t count);

 private:
  struct Source {
    BlockSteps steps;
    index_t offset = 0;
    const char* data = nullptr;  ///< Where the current tile is.
    index_t pitch = 0;
    char* stage = nullptr;
    index_t staged_offset = 0;  ///< What `stage` holds: a broadcast source is staged once.
    BlockSize staged_size;
  };

  void gather(std::size_t k, char* to, index_t pitch, BlockSize size);
  void prepare(std::size_t k, BlockSize size);

  HostProgram program_;
  index_t capacity_;
  Scratch& scratch_;
  Source* sources_;
  const void** rows_;
  char* result_ = nullptr;
  char* unturned_ = nullptr;  ///< A tile of a computed source, in the source's own order.
};

}  // namespace weft::detail
