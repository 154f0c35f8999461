/// @file
/// Working memory for one call on one thread.
#pragma once

#include <memory_resource>

#include "kernels/core/config.hpp"

namespace weft::detail {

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
  std::pmr::monotonic_buffer_resource arena_{stack_, sizeof(stack_), std::pmr::new_delete_resource()};
};

}  // namespace weft::detail
