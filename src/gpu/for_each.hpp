/// @file
/// Light work that is written once for both executors. Only files that `weft_sources` adds may include this.
#pragma once

#include "kernels/gpu/launch.hpp"
#include "kernels/gpu/portability.hpp"

namespace weft::detail {

#if WEFT_GPU_COMPILER

inline constexpr int each_index_threads = 256;

template <class Functor>
struct EachIndex {
  index_t count;
  Functor functor;
};

template <class Functor>
WEFT_KERNEL(each_index_threads)
each_index_kernel(const EachIndex<Functor> arguments) {
  const index_t step = index_t{gridDim.x} * each_index_threads;
  for (index_t index = index_t{blockIdx.x} * each_index_threads + threadIdx.x; index < arguments.count; index += step) {
    arguments.functor(index);
  }
}

#endif

/// Calls `functor(index)` for independent indices below `count`: in one kernel, or on one host thread.
/// `explain` shows `purpose`.
template <class Functor>
void for_each_index(const Evaluation& evaluation, const char* purpose, index_t count, const Functor& functor) {
  if (evaluation.dry()) return evaluation.note({"kernel: ", purpose});
#if WEFT_GPU_COMPILER
  if (evaluation.on_gpu()) {
    const Grid grid{ceil_div<index_t>(lesser(count, max_launch_threads / 2), each_index_threads), each_index_threads};
    const EachIndex<Functor> arguments{count, functor};
    return launch(evaluation, each_index_kernel<Functor>, grid, arguments);
  }
#endif
  for (index_t index = 0; index < count; ++index) functor(index);
}

}  // namespace weft::detail
