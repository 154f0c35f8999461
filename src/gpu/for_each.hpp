/// @file
/// Light work that is written once for both executors. Only files that `weft_sources` adds may include this.
#pragma once

#include "core/sharing.hpp"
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
  await_earlier_kernels();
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
  launch(evaluation, each_index_kernel<Functor>, grid.early(), arguments);
}

#endif

/// Returns false if the host is to do the work. `explain` shows `purpose`.
template <class Functor>
bool run_unless_on_host(const Evaluation& evaluation, const char* purpose, index_t count,
                        [[maybe_unused]] const Functor& functor) {
  evaluation.note({"kernel: ", purpose});
  if (evaluation.dry()) return true;
#if WEFT_GPU_COMPILER
  if (evaluation.on_gpu()) launch_each_index(evaluation, count, functor);
#endif
  return evaluation.on_gpu() || count == 0;
}

template <class Functor>
inline void run_range(const Functor* shared, index_t first, index_t last) {
  const Functor functor = *shared;  // which no store can alias
  for (index_t index = first; index < last; ++index) functor(index);
}

/// Calls `functor(index)` for independent indices below `count`, in a kernel or on the host's threads.
template <class Functor>
void for_each_index(const Evaluation& evaluation, const char* purpose, index_t count, const Functor& functor) {
  if (run_unless_on_host(evaluation, purpose, count, functor)) return;
  share_among_threads(evaluation, count, 4, [&](index_t first, index_t last) { run_range(&functor, first, last); });
}

/// The same for a step that has a `name`.
template <class Step>
void for_each_index(const Evaluation& evaluation, index_t count, const Step& step) {
  for_each_index(evaluation, Step::name, count, step);
}

}  // namespace weft::detail
