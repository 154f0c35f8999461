// The only file that includes CUB or rocPRIM. Each algorithm and key type costs seconds to compile, so there are few.
#include "sort/primitives.hpp"

#ifdef __HIP__
#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_segmented_radix_sort.hpp>
#else
#define CCCL_DISABLE_NVTX

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>
#endif

#include "core/context.hpp"

namespace weft::detail::sorting {
namespace {

// With a null `work`, each call only sets `bytes` to the size that it needs.

#ifdef __HIP__

template <class Key>
hipError_t call(void* work, std::size_t& bytes, const DeviceSort<Key>& job, NativeStream stream) {
  if (job.segments == 1) {
    const auto size = static_cast<std::size_t>(job.size);
    return job.has_values
               ? rocprim::radix_sort_pairs(work, bytes, job.keys, job.sorted_keys, job.values, job.sorted_values, size,
                                           0, job.key_bits, stream)
               : rocprim::radix_sort_keys(work, bytes, job.keys, job.sorted_keys, size, 0, job.key_bits, stream);
  }
  const auto size = static_cast<unsigned>(job.size);
  return job.has_values ? rocprim::segmented_radix_sort_pairs(work, bytes, job.keys, job.sorted_keys, job.values,
                                                              job.sorted_values, size, job.segments, job.bounds,
                                                              job.bounds + 1, 0, job.key_bits, stream)
                        : rocprim::segmented_radix_sort_keys(work, bytes, job.keys, job.sorted_keys, size, job.segments,
                                                             job.bounds, job.bounds + 1, 0, job.key_bits, stream);
}

#else

template <class Key>
cudaError_t call(void* work, std::size_t& bytes, const DeviceSort<Key>& job, NativeStream stream) {
  if (job.segments == 1) {
    using Sort = cub::DeviceRadixSort;
    return job.has_values ? Sort::SortPairs(work, bytes, job.keys, job.sorted_keys, job.values, job.sorted_values,
                                            job.size, 0, job.key_bits, stream)
                          : Sort::SortKeys(work, bytes, job.keys, job.sorted_keys, job.size, 0, job.key_bits, stream);
  }
  using Sort = cub::DeviceSegmentedRadixSort;
  const auto size = static_cast<int>(job.size);
  return job.has_values ? Sort::SortPairs(work, bytes, job.keys, job.sorted_keys, job.values, job.sorted_values, size,
                                          job.segments, job.bounds, job.bounds + 1, 0, job.key_bits, stream)
                        : Sort::SortKeys(work, bytes, job.keys, job.sorted_keys, size, job.segments, job.bounds,
                                         job.bounds + 1, 0, job.key_bits, stream);
}

#endif

}  // namespace

template <class Key>
void run_primitive(const Evaluation& evaluation, const DeviceSort<Key>& job) {
  const Stream& stream = evaluation.context().stream();
  const DeviceGuard guard(stream.device());
  std::size_t bytes = 0;
  const auto checked_call = [&](void* work) {
    check_status(static_cast<int>(call(work, bytes, job, stream.native())), evaluation.function(),
                 {"sort ", job.size, " elements"});
  };
  checked_call(nullptr);
  const Handle<Buffer> work = evaluation.temporary(Shape<1>{static_cast<index_t>(bytes)}, 1, "a work area");
  if (evaluation.dry()) return;
  const PhaseTimer timer(evaluation.context(), Phase::kernels);
  checked_call(work->data());
}

template void run_primitive(const Evaluation&, const DeviceSort<std::uint32_t>&);
template void run_primitive(const Evaluation&, const DeviceSort<std::uint64_t>&);

}  // namespace weft::detail::sorting
