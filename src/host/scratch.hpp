/// @file
/// Working memory for one call on one thread.
#pragma once

#include <memory_resource>

#include "kernels/core/config.hpp"

namespace weft::detail {

/// Keeps a few blocks of up to 1 MiB for each thread, so that repeated calls stay off the heap. It is never destroyed,
/// since a static object's destructor may run an expression.
inline std::pmr::memory_resource* overflow_pool() {
  constexpr std::pmr::pool_options options{.max_blocks_per_chunk = 1, .largest_required_pool_block = 1U << 20U};
  static auto* const pool = new std::pmr::synchronized_pool_resource(options, std::pmr::new_delete_resource());
  return pool;
}

/// Room for `count` values in an odd number of cache lines, which keeps neighbouring rows in different cache sets.
template <class T>
constexpr index_t odd_pitch(index_t count) {
  constexpr index_t line = 64 / sizeof(T);
  return (ceil_div(count, line) | 1) * line;
}

/// Hands out uninitialised arrays from the stack, and from the heap once that is used up. Each starts on a cache
/// line, which suits vectors and FFTW.
class Scratch {
 public:
  Scratch() {}  // NOLINT(modernize-use-equals-default): value-initialisation would clear the buffer

  template <class T>
  T* take(index_t count) {
    return static_cast<T*>(arena_.allocate(count * sizeof(T) + 1, greater(alignof(T), cache_line)));
  }

 private:
  static constexpr std::size_t cache_line = 64;
  alignas(cache_line) char stack_[std::size_t{40} << 10U];
  std::pmr::monotonic_buffer_resource arena_{stack_, sizeof(stack_), overflow_pool()};
};

}  // namespace weft::detail
