// The only file that includes CUB or rocPRIM. Each algorithm and key type costs seconds to compile, so there are few.
#include "sort/primitives.hpp"

#ifdef __HIP__
#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_segmented_radix_sort.hpp>
#include <rocprim/device/device_select.hpp>
#include <rocprim/iterator/counting_iterator.hpp>
#else
#define CCCL_DISABLE_NVTX
#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/device/device_select.cuh>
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

hipError_t call(void* work, std::size_t& bytes, const DeviceSelect& job, NativeStream stream) {
  return rocprim::select(work, bytes, rocprim::counting_iterator<index_t>(job.first), job.marks, job.positions,
                         job.count, job.size, stream);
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

cudaError_t call(void* work, std::size_t& bytes, const DeviceSelect& job, NativeStream stream) {
  return cub::DeviceSelect::Flagged(work, bytes, thrust::counting_iterator<index_t>(job.first), job.marks,
                                    job.positions, job.count, static_cast<int>(job.size), stream);
}

#endif

}  // namespace

template <class Job>
void run_primitive(const Evaluation& evaluation, const Job& job) {
  const Stream& stream = evaluation.context().stream();
  const DeviceGuard guard(stream.device());
  std::size_t bytes = 0;
  const auto checked_call = [&](void* work) {
    check_status(static_cast<int>(call(work, bytes, job, stream.native())), evaluation.function(),
                 {"sort or select ", job.size, " elements"});
  };
  checked_call(nullptr);
  const Handle<Buffer> work = evaluation.temporary(Shape<1>{static_cast<index_t>(bytes)}, 1, "a work area");
  if (evaluation.dry()) return;
  const PhaseTimer timer(evaluation.context(), Phase::kernels);
  checked_call(work->data());
}

template void run_primitive(const Evaluation&, const DeviceSort<std::uint32_t>&);
template void run_primitive(const Evaluation&, const DeviceSort<std::uint64_t>&);
template void run_primitive(const Evaluation&, const DeviceSelect&);

}  // namespace weft::detail::sorting
