/// @file
/// Work along long rows that is too large for the cache.
#pragma once

#include "host/scratch.hpp"
#include "kernels/host/elementwise.hpp"

namespace weft::detail {

/// Whether the plan's rows are long and in memory order, and its results would leave the cache before anything reads
/// them.
bool is_worth_streaming(const Plan& plan, const HostSource& destination, const HostProgram& program);

/// Evaluates rows without reading the destination into the cache first, which saves a quarter of the traffic of
/// `a = b + c`. For one thread. Its rows are visible to the others once it is destroyed.
class RowStreamer {
 public:
  RowStreamer(const Plan& plan, const HostProgram& program, Scratch& scratch);
  RowStreamer(const RowStreamer&) = delete;
  RowStreamer& operator=(const RowStreamer&) = delete;
  ~RowStreamer();

  /// Where a source's row starts. Set it for each row.
  const char*& start(std::size_t source) { return sources_[source].next; }

  void write(char* to, index_t count);

 private:
  struct Source {
    const char* next;
    index_t step;
    index_t element_size;
    char* stage;  ///< For a piece, unless the step is 1.
  };

  void compute(char* to, index_t count) const;

  HostProgram program_;
  std::span<Source> sources_;
  const void** in_;
  index_t ahead_bytes_;
};

}  // namespace weft::detail
