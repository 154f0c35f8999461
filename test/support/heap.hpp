/// @file
/// How much of the heap is in use.
#pragma once

#include <malloc.h>

#include "kernels/core/config.hpp"

namespace weft::test {

/// Each GPU buffer has a record on the heap, so one that leaks shows here too. A sanitizer's heap does not count.
inline index_t heap_bytes() {
  const auto heap = mallinfo2();
  return static_cast<index_t>(heap.uordblks + heap.hblkhd);
}

}  // namespace weft::test
