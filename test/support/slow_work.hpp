/// @file
/// Work that keeps a GPU's stream busy, so that a missing wait shows as a wrong result.
#pragma once

#include "dsl/executors.hpp"

namespace weft::test {

/// Queues some milliseconds of copies. On the host it does nothing.
template <class Exec>
void queue_slow_work(const Exec& exec) {
  if constexpr (std::is_same_v<Exec, Gpu>) {
    // The host's memory is slow to reach. It is never freed, since that would wait for the stream.
    static const auto* const far = new Tensor<float, 1>(exec.template pinned<float>({1 << 22}));
    const auto near = exec.template empty<float>(far->shape());
    for (int pass = 0; pass < 8; ++pass) exec.assign(near, *far);
  }
}

}  // namespace weft::test
