/// @file
/// Copies of runs of intervals to shared memory, which go on while the block computes.
#pragma once

#include "kernels/gpu/portability.hpp"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#define WEFT_BULK_COPIES 1
#else
#define WEFT_BULK_COPIES 0
#endif

namespace weft::detail::sar {

/// Rounds of copies, each of the same number of runs. Where the device has a copy engine, a run takes one instruction.
class RunCopies {
 public:
  /// `state` is a word of shared memory. The whole block makes this, and meets at a barrier before the first round.
  WEFT_DEVICE RunCopies([[maybe_unused]] std::uint64_t* state, [[maybe_unused]] int runs) {
#if WEFT_BULK_COPIES
    barrier_ = static_cast<unsigned>(__cvta_generic_to_shared(state));
    if (threadIdx.x == 0) {
      asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier_), "r"(runs) : "memory");
      asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    }
#endif
  }

  /// Starts one run of the round, which may be empty. A team of threads calls it alike but for `member`.
  template <class T>
  WEFT_DEVICE void start(T* to, const T* from, int count, int member, [[maybe_unused]] int team) const {
#if WEFT_BULK_COPIES
    if (member != 0) return;
    const unsigned bytes = count * unsigned{sizeof(T)};
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier_), "r"(bytes) : "memory");
    if (count == 0) return;
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                     static_cast<unsigned>(__cvta_generic_to_shared(to))),
                 "l"(from), "r"(bytes), "r"(barrier_)
                 : "memory");
#else
    WEFT_NO_UNROLL
    for (int at = member; at < count; at += team) start_copy_to_shared(to + at, from + at);
#endif
  }

  /// The whole block waits for the round, and for each other.
  WEFT_DEVICE void finish() {
#if WEFT_BULK_COPIES
    asm volatile(
        "{ .reg .pred done;\n"
        "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
        "@!done bra again; }" ::"r"(barrier_),
        "r"(parity_)
        : "memory");
    parity_ ^= 1U;
#else
    finish_copies_to_shared();
#endif
    __syncthreads();
  }

 private:
  [[maybe_unused]] unsigned barrier_ = 0;
  [[maybe_unused]] unsigned parity_ = 0;
};

}  // namespace weft::detail::sar
