/// @file
/// Working memory for one call on one thread.
#pragma once

#include <memory_resource>

#include "kernels/core/config.hpp"

namespace weft::detail {

/// Keeps a few blocks of up to 1 MiB, so that repeated calls stay off the heap. Within `parallel_ranges` they belong to
/// the range, not to the thread that happens to run it, so a call that is repeated finds all that it took before.
std::pmr::memory_resource* overflow_pool();

/// Room for `count` values in an odd number of cache lines, which keeps neighbouring rows in different cache sets.
template <class T>
constexpr index_t odd_pitch(index_t count) {
  constexpr index_t line = 64 / sizeof(T);
  return (ceil_div(count, line) | 1) * line;
}

/// Hands out uninitialised arrays from the stack, and from the heap once that is used up. Each starts on a cache
/// line, which suits vectors and FFTW. Only the thread that made it may call it.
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
