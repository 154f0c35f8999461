/// @file
/// The kernel for heavy decimation, where a frame of the banded product would outgrow shared memory.
///
/// The outputs `r + q up` of one residue r all meet the same taps, each `down` samples after the last. So every
/// `down`-th sample forms a strand, which is filtered at the output's rate, and the outputs are the sum of the strands:
///
///     strand 0:  x x x x x x x x       Neighbouring threads take neighbouring strands, and read memory in order.
///     strand 1:  x x x x x x x x       Each slides a window of its strand through registers, for a run of outputs.
///     strand 2:  x x x x x x x x       A team then adds its sums in shared memory.
#pragma once

#include "resample/gpu_plan.hpp"
#include "signal/gpu_samples.hpp"

namespace weft::detail::resampling {

template <class Sample, class Tap>
struct StrandedResampling {
  static constexpr int run = strand_run(sizeof(Sample));

  Polyphase<Sample, Tap> problem;
  Strands strands;

  /// Outputs `first`, `first + up` and so on.
  struct Task {
    index_t row;
    index_t residue;
    index_t period;

    WEFT_DEVICE index_t output(int k, index_t up) const { return residue + (period + k) * up; }
  };

  WEFT_DEVICE Task task(index_t number) const {
    const auto line = static_cast<index_t>(strands.residues.quotient(number));
    const auto row = static_cast<index_t>(strands.runs.quotient(line));
    return {row, number - line * problem.up, (line - row * static_cast<index_t>(strands.runs.divisor)) * run};
  }

  /// Adds the strands `member`, `member + team` and so on.
  WEFT_DEVICE void add_strands(Sample (&sums)[run], const Task& mine, int member) const {
    const Samples<Sample> x = problem.signals[mine.row].samples;
    const auto down = static_cast<int>(problem.down);
    const index_t time = problem.phase + mine.residue * down;
    const auto ahead = static_cast<index_t>(strands.residues.quotient(time));
    const index_t tap_step = problem.up * down;
    const index_t oldest_term = strands.steps * strand_step - 1;
    WEFT_NO_UNROLL
    for (int strand = member; strand < down; strand += strands.team) {
      index_t n = problem.first + ahead + (mine.period - oldest_term) * down - strand;
      index_t k = time + (strand - ahead) * problem.up + oldest_term * tap_step;
      Sample window[run - 1 + strand_step];
      load_samples<run - 1>(window, x, n, down);
      n += index_t{run - 1} * down;
      WEFT_NO_UNROLL
      for (index_t step = 0; step < strands.steps; ++step, n += index_t{strand_step} * down) {
        load_samples<strand_step>(window + run - 1, x, n, down);
        Tap taps[strand_step];
        const Tap* tap = problem.filter + k * problem.tap_stride;
        WEFT_UNROLL
        for (Tap& h : taps) {
          h = k < problem.taps ? *tap : Tap{};
          k -= tap_step;
          tap -= tap_step * problem.tap_stride;
        }
        WEFT_UNROLL
        for (int j = 0; j < strand_step; ++j) {
          WEFT_UNROLL
          for (int r = 0; r < run; ++r) add_product(sums[r], taps[j], window[j + r]);
        }
        WEFT_UNROLL
        for (int r = 0; r < run - 1; ++r) window[r] = window[r + strand_step];
      }
    }
  }

  WEFT_DEVICE void store(const Task& mine, int k, Sample sum) const {
    const index_t m = mine.output(k, problem.up);
    if (m >= problem.outputs) return;
    sum = sum * problem.gain;
    problem.repair(mine.row, m, sum);
    problem.out[problem.signals[mine.row].out + m * problem.out_stride] = sum;
  }
};

template <class Sample, class Tap>
WEFT_KERNEL_RESIDENT(strand_threads, resident_threads / strand_threads)
resample_strands(const StrandedResampling<Sample, Tap> job) {
  constexpr int run = StrandedResampling<Sample, Tap>::run;
  constexpr int pitch = strand_threads + 1;
  struct alignas(sizeof(Sample)) Slot {
    Sample sum;
  };
  __shared__ Slot slots[run * pitch];
  const Strands& strands = job.strands;
  const auto thread = static_cast<int>(threadIdx.x);
  const int team = thread / strands.team;
  const index_t first = index_t{blockIdx.x} * strands.teams;
  const auto teams = static_cast<int>(lesser<index_t>(strands.teams, strands.tasks - first));
  Sample sums[run] = {};
  if (team < teams) job.add_strands(sums, job.task(first + team), thread - team * strands.team);
  WEFT_UNROLL
  for (int r = 0; r < run; ++r) slots[r * pitch + thread] = {sums[r]};
  __syncthreads();

  const int adders = 1 << strands.adder_shift;
  const int output = thread >> strands.adder_shift;
  const int adder = thread & (adders - 1);
  const bool exists = output < teams * run;
  const Slot* const parts = slots + (output % run * pitch + output / run * strands.team);
  Sample sum{};
  for (int member = adder; exists && member < strands.team; member += adders) sum += Slot(parts[member]).sum;
  for (int distance = adders / 2; distance > 0; distance /= 2) sum += shuffle_down(sum, distance);
  if (exists && adder == 0) job.store(job.task(first + output / run), output % run, sum);
}

}  // namespace weft::detail::resampling
