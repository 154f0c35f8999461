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

/// Calls `functor(index)` for independent indices below `count`, in a kernel whose blocks fill the GPU a few times.
template <class Functor>
void launch_each_index(const Evaluation& evaluation, index_t count, const Functor& functor) {
  const index_t filling = index_t{64} * device_properties(evaluation).multiprocessors;
  const Grid grid{lesser(ceil_div<index_t>(count, each_index_threads), filling), each_index_threads};
  const EachIndex<Functor> arguments{count, functor};
  launch(evaluation, each_index_kernel<Functor>, grid, arguments);
}

#endif

/// The same on either executor, of which the host uses one thread. `explain` shows `purpose`.
template <class Functor>
void for_each_index(const Evaluation& evaluation, const char* purpose, index_t count, const Functor& functor) {
  if (evaluation.dry()) return evaluation.note({"kernel: ", purpose});
#if WEFT_GPU_COMPILER
  if (evaluation.on_gpu()) return launch_each_index(evaluation, count, functor);
#endif
  for (index_t index = 0; index < count; ++index) functor(index);
}

}  // namespace weft::detail
