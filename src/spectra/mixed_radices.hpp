/// @file
/// The passes for other lengths in float, where a thread has one butterfly of the first and at most the mean comes out.
///
/// Each pass chooses its radix first, and then runs code for that radix alone. The samples wait in registers for their
/// mean, and so are loaded only once.
#pragma once

#include "spectra/block_job.hpp"

// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result): offsets within a block fit in 32 bits
namespace weft::detail::spectra {

/// The first radix is the largest, so only the shortest transforms have a smaller one.
inline constexpr int least_first_radix = 5;

WEFT_FN constexpr bool has_butterfly(int radix) { return radix <= max_fft_radix && radix != 11 && radix != 13; }

template <int Radix>
struct KnownRadix {};

/// Calls `body(KnownRadix<radix>)`, for a radix of a block FFT from `Least` on.
template <int Least, class Body>
WEFT_DEVICE void with_radix(int radix, const Body& body) {
  if constexpr (has_butterfly(Least)) {
    if (radix == Least) return body(KnownRadix<Least>{});
  }
  if constexpr (Least < max_fft_radix) with_radix<Least + 1>(radix, body);
}

/// The mean over a row, from each thread's `sum`. Rows start anywhere in a group of shuffling threads, and each piece
/// of a row leaves its total in `pieces`, at its first thread. It has one barrier.
WEFT_DEVICE cf32 mean_of_row(const BlockJob<float>& work, ThreadPlace mine, cf32 sum, AlignedComplex<float>* pieces) {
  const int members = work.plan.threads_per_row.value;
  const auto thread = static_cast<int>(threadIdx.x);
  const bool detrends = work.job.detrend != Detrend::none;
  const bool busy = mine.row < work.plan.rows.value;
  if (detrends) {
    const int followers = lesser(members - mine.butterfly, shuffle_threads - thread % shuffle_threads);
    WEFT_UNROLL
    for (int distance = 1; distance < shuffle_threads; distance *= 2) {
      const cf32 other = shuffle_down(sum, distance);
      if (distance < followers) sum += other;
    }
    if (busy && (mine.butterfly == 0 || thread % shuffle_threads == 0)) pieces[thread] = {sum};
  }
  __syncthreads();
  if (!detrends || !busy) return {};
  const int first = thread - mine.butterfly;
  cf32 total = AlignedComplex<float>(pieces[first]).value;
  WEFT_NO_UNROLL
  for (int next = (first | (shuffle_threads - 1)) + 1; next < first + members; next += shuffle_threads) {
    total += AlignedComplex<float>(pieces[next]).value;
  }
  return total * work.job.per_sample;
}

/// A thread's share of its row. The block is whole groups of shuffling threads, and all of them take every call.
struct MixedRadixFft {
  const BlockJob<float>& work;
  ThreadPlace mine;
  bool busy;

  /// Every pass but the last, and the barrier before that.
  WEFT_DEVICE void descend(const Frame<float>& frame, AlignedComplex<float>* pieces) const {
    const BlockFft& plan = work.plan;
    with_radix<least_first_radix>(plan.passes[0].radix.value, [&]<int Radix>(KnownRadix<Radix>) {
      const unsigned step = plan.passes[0].butterflies;
      cf32 samples[Radix];
      load_frame(samples, work.job.complex, frame, mine.butterfly, step);
      const cf32 mean = mean_of_row(work, mine, sum_of(samples), pieces);
      if (!busy) return;
      const float* const window = hoisted(work.job.window + mine.butterfly);
      ButterflyRegisters<float> registers;
      registers.read([&](unsigned k) { return (samples[k] - mean) * window[k * step]; }, 0, 1, Radix, 1);
      registers.transform<Radix>(exchange(0, mine.butterfly, true, false));
    });
    __syncthreads();
    WEFT_NO_UNROLL
    for (int pass = 1; pass < plan.pass_count - 1; ++pass) {
      for_each_butterfly(pass, [&]<int Radix>(KnownRadix<Radix>, int index) {
        ButterflyRegisters<float> registers;
        registers.transform<Radix>(exchange(pass, index, false, false));
      });
      __syncthreads();
    }
  }

  /// The last pass, whose bins go to the row's `write`.
  template <class Write>
  WEFT_DEVICE void finish(const Write& write) const {
    const int pass = work.plan.pass_count - 1;
    for_each_butterfly(pass, [&]<int Radix>(KnownRadix<Radix>, int index) {
      ButterflyRegisters<float> registers{};
      registers.transform<Radix>(exchange(pass, index, false, true));
      registers.write(write, index, work.plan.passes[pass].butterflies, Radix, 1);
    });
  }

  template <class Body>
  WEFT_DEVICE void for_each_butterfly(int number, const Body& body) const {
    const BlockFftPass& pass = work.plan.passes[number];
    with_radix<2>(pass.radix.value, [&]<int Radix>(KnownRadix<Radix> radix) {
      WEFT_NO_UNROLL
      for (int index = mine.butterfly; busy && index < pass.butterflies; index += work.plan.threads_per_row.value) {
        body(radix, index);
      }
    });
  }

  WEFT_DEVICE ButterflyRegisters<float>::Exchange exchange(int number, int index, bool first, bool last) const {
    const BlockFft& plan = work.plan;
    const BlockFftPass& pass = plan.passes[number];
    const ButterflyPlace place = plan.butterfly_place(number, index);
    return {first,
            last,
            false,
            shared_memory<AlignedComplex<float>>() + (mine.row * plan.row_pitch + place.position),
            pass.stride,
            hoisted(static_cast<const AlignedComplex<float>*>(plan.twiddles) + (pass.first_twiddle + place.twiddle)),
            static_cast<unsigned>(pass.span.value)};
  }
};

}  // namespace weft::detail::spectra
// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)
