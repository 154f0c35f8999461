/// @file
/// Rows whose offsets pass 2^32 elements, at the cost of a few pages.
#pragma once

#include <sys/mman.h>

#include "dsl/executors.hpp"
#include "support/arrays.hpp"

namespace weft::test {

/// Calls `check(rows)` with three random rows that lie more than 2^31 elements apart. It skips the test if the
/// executor cannot reserve that span.
template <class T, class Exec, class Check>
void with_far_rows(const Exec& exec, index_t length, const Check& check) {
  constexpr index_t far = (index_t{1} << 31) + 6;
  const index_t span = 2 * far + length;
  const auto run = [&](const Tensor<T, 1>& storage) {
    const Tensor<T, 2> rows(storage.data(), {3, length}, {far, 1}, storage.buffer());
    exec.copy(rows, random_tensor<T>(exec, rows.shape(), length));
    check(rows);
  };
  if constexpr (std::is_same_v<Exec, Gpu>) {
    Tensor<T, 1> storage;
    try {
      storage = exec.template empty<T>({span});
    } catch (const Error& error) {
      GTEST_SKIP() << error.what();
    }
    run(storage);
  } else {
    // An allocation would count against the machine's memory, and a sanitizer would mark all of it.
    const std::size_t bytes = span * sizeof(T);
    void* const pages =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) GTEST_SKIP() << "cannot reserve " << bytes << " bytes";
    run(view(static_cast<T*>(pages), {span}));
    munmap(pages, bytes);
  }
}

}  // namespace weft::test
