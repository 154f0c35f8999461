/// @file
/// The kernels for the usual segments: powers of two in float, with at most the mean taken out.
///
/// They run the block FFT's own passes, with radices that the compiler knows. A thread then keeps the same few samples
/// and bins from one segment to the next, so the mean comes out, and the powers add up, in its registers.
#pragma once

#include "spectra/block_job.hpp"

// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result): offsets within a block fit in 32 bits
namespace weft::detail::spectra {

/// A block FFT in which a thread has one butterfly of the first pass, whose radix is the largest.
template <int First, int... Later>
struct FixedFft {
  static constexpr int length = (First * ... * Later);
  static constexpr int team = length / First;  ///< The threads of one row.
  static constexpr int passes = 1 + sizeof...(Later);
  static constexpr int values_per_thread = First;
  static constexpr int averaging_threads = greater(team, 256);

  static WEFT_INLINE constexpr int radix(int pass) {
    constexpr int radices[] = {First, Later...};
    return radices[pass];
  }

  static bool matches(const BlockFft& plan) {
    bool same = plan.length == length && plan.rows.value * team % shuffle_threads == 0;
    for (int pass = 0; pass < passes; ++pass) same = same && plan.passes[pass].radix.value == radix(pass);
    return same;
  }

  /// The bin that `transform` gives a thread as its `slot`.
  static WEFT_DEVICE int bin_of(int member, int slot) {
    constexpr int last = radix(passes - 1);
    return member + slot / last * team + slot % last * (length / last);
  }

  /// Transforms each row's frame, and calls `take(slot, bin)` for the bins of the thread's `last` place.
  template <class Take>
  static WEFT_DEVICE void transform(const BlockJob<float>& work, const Frame<float>& frame, ThreadPlace last,
                                    const Take& take) {
    const ThreadPlace mine = place();
    cf32 samples[First];
    load_frame(samples, work.job.complex, frame, mine.butterfly, team);
    const cf32 mean = mean_of(work, samples);
    const float* const window = work.job.window + mine.butterfly;
    ButterflyRegisters<float> registers;
    registers.read([&](unsigned k) { return (samples[k] - mean) * window[k * team]; }, 0, 1, First, 1);
    run_from<0, team>(work.plan, registers, last, take);
  }

  static WEFT_DEVICE ThreadPlace place() {
    return {static_cast<int>(threadIdx.x / team), static_cast<int>(threadIdx.x % team)};
  }

 private:
  /// Its barrier also keeps the first pass from overwriting what the last segment's last pass is reading.
  static WEFT_DEVICE cf32 mean_of(const BlockJob<float>& work, const cf32 (&samples)[First]) {
    constexpr int lanes = lesser(team, shuffle_threads);
    auto* const sums = shared_memory<AlignedComplex<float>>() + work.plan.rows.value * work.plan.row_pitch;
    const bool detrends = work.job.detrend != Detrend::none;
    if (detrends) {
      cf32 sum = sum_of(samples);
      WEFT_UNROLL
      for (int distance = lanes / 2; distance > 0; distance /= 2) sum += shuffle_down(sum, distance);
      if (threadIdx.x % lanes == 0) sums[threadIdx.x / lanes] = {sum};
    }
    __syncthreads();
    if (!detrends) return {};
    cf32 total = sums[place().row * (team / lanes)].value;
    WEFT_UNROLL
    for (int k = 1; k < team / lanes; ++k) total += sums[place().row * (team / lanes) + k].value;
    return total * work.job.per_sample;
  }

  template <int Pass, int Span, class Take>
  static WEFT_DEVICE void run_from(const BlockFft& plan, ButterflyRegisters<float>& registers, ThreadPlace last,
                                   const Take& take) {
    constexpr bool is_last = Pass == passes - 1;
    constexpr int size = radix(Pass);
    BlockFft known = plan;
    known.pass_count = passes;
    set(known.passes[0].radix, First);
    set(known.passes[Pass].radix, size);
    set(known.passes[Pass].span, Span);
    if (Pass > 0) known.passes[Pass].stride = Span;
    const ThreadPlace mine = is_last ? last : place();
    auto* const row = shared_memory<AlignedComplex<float>>() + mine.row * plan.row_pitch;
    const auto* const twiddles =
        static_cast<const AlignedComplex<float>*>(plan.twiddles) + plan.passes[Pass].first_twiddle;
    WEFT_UNROLL
    for (int turn = 0; turn < First / size; ++turn) {
      // The last pass's place loops over the passes, which would put a copy of them in memory.
      const int butterfly = mine.butterfly + turn * team;
      const ButterflyPlace at =
          Pass > 2 ? plan.butterfly_place(Pass, butterfly) : known.butterfly_place(Pass, butterfly);
      registers.transform(known.passes[Pass], Pass == 0, is_last, row + at.position, twiddles + at.twiddle);
      if (is_last) registers.write(take, turn * size, 1, size, 1);
    }
    if constexpr (!is_last) {
      __syncthreads();
      run_from<Pass + 1, Span / radix(Pass + 1)>(plan, registers, last, take);
    }
  }

  /// For a power of two, a divider only shifts.
  static WEFT_DEVICE void set(Count& count, int value) {
    count.value = value;
    count.divider.multiplier = 0;
    count.divider.shift = 31 - __builtin_clz(value);
  }
};

template <class Fft>
WEFT_KERNEL_RESIDENT(Fft::averaging_threads, greater(max_block_fft_threads(sizeof(float)) / Fft::averaging_threads, 1))
fixed_averaging_kernel(const BlockJob<float> work) {
  const ThreadPlace mine = Fft::place();
  const Task task = work.task(lesser(mine.row, work.busy_rows() - 1));
  const float* const signal = work.job.signal_at(task.signal);
  for (index_t round = 0; round < work.steps; round += steps_per_round) {
    float powers[Fft::values_per_thread] = {};
    const auto steps = static_cast<int>(lesser<index_t>(steps_per_round, work.steps - round));
    for (int step = 0; step < steps; ++step) {
      Fft::transform(work, work.averaged_frame(signal, task.group, round + step), mine, [&](unsigned slot, cf32 bin) {
        powers[slot] = bin.re * bin.re + (bin.im * bin.im + powers[slot]);
      });
    }
    __syncthreads();
    float* const row = shared_memory<float>() + mine.row * work.plan.row_pitch;
    WEFT_UNROLL
    for (int slot = 0; slot < Fft::values_per_thread; ++slot) row[Fft::bin_of(mine.butterfly, slot)] = powers[slot];
    __syncthreads();
    if (mine.row < work.busy_rows()) work.end_round(mine.row, row, round, mine.butterfly, Fft::team);
  }
}

template <class Fft>
WEFT_KERNEL(storing_threads)
fixed_storing_kernel(const BlockJob<float> work) {
  const Job<float>& job = work.job;
  const int last_row = work.busy_rows() - 1;
  const Task reading = work.task(lesser(Fft::place().row, last_row));
  const ThreadPlace last = work.plan.thread_place(work.plan.pass_count - 1, static_cast<int>(threadIdx.x));
  cf32 bins[Fft::values_per_thread];
  Fft::transform(work, job.frame(job.signal_at(reading.signal), reading.group), last,
                 [&](unsigned slot, cf32 bin) { bins[slot] = bin; });
  if (last.row > last_row) return;
  const Task writing = work.task(last.row);
  const Column<float> column = job.column(writing.signal, writing.group);
  const auto store_if = [&](const auto& is_ours) {
    WEFT_UNROLL
    for (int slot = 0; slot < Fft::values_per_thread; ++slot) {
      const unsigned k = Fft::bin_of(last.butterfly, slot);
      if (is_ours(k)) job.store(column, k, bins[slot]);
    }
  };
  // Each branch knows the function, and so has no choice left to make for each bin.
  if (job.function != Function::stft) return store_if([](unsigned) { return true; });
  if (work.shared_rows == 0) return store_if([](unsigned) { return true; });
  store_if([&](unsigned k) { return work.stores(&column[k], last.row, writing.group); });
}

}  // namespace weft::detail::spectra
// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)
