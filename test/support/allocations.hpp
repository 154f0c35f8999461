/// @file
/// Counts a program's allocations, by replacing its `operator new`. Every Weft buffer, on a GPU too, is made with one.
/// Only one file of a program may include this.
#pragma once

#include <atomic>
#include <cstdlib>
#include <new>

#include "kernels/core/config.hpp"

namespace weft::test {

inline std::atomic<index_t> allocation_count = 0;

template <class Action>
index_t allocations_in(const Action& action) {
  const index_t before = allocation_count;
  action();
  return allocation_count - before;
}

inline void* counted_allocation(std::size_t bytes, std::size_t alignment) {
  ++allocation_count;
  void* data = nullptr;
  if (posix_memalign(&data, detail::greater(alignment, alignof(std::max_align_t)), bytes) != 0) throw std::bad_alloc();
  return data;
}

}  // namespace weft::test

#if !WEFT_DEVICE_PASS
// NOLINTBEGIN(misc-definitions-in-headers): a replacement may not be inline
#define WEFT_REPLACEMENT __attribute__((noinline))
WEFT_REPLACEMENT void* operator new(std::size_t bytes) { return weft::test::counted_allocation(bytes, 1); }
WEFT_REPLACEMENT void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++weft::test::allocation_count;
  return std::malloc(bytes);
}
WEFT_REPLACEMENT void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return weft::test::counted_allocation(bytes, static_cast<std::size_t>(alignment));
}
WEFT_REPLACEMENT void operator delete(void* data) noexcept { std::free(data); }
WEFT_REPLACEMENT void operator delete(void* data, std::size_t /*bytes*/) noexcept { std::free(data); }
WEFT_REPLACEMENT void operator delete(void* data, std::align_val_t /*alignment*/) noexcept { std::free(data); }
WEFT_REPLACEMENT void operator delete(void* data, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  std::free(data);
}
#undef WEFT_REPLACEMENT
// NOLINTEND(misc-definitions-in-headers)
#endif
