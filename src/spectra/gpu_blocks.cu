/// @file
/// Planning and launching the kernels that take a segment from its samples to its bins on chip.
#include "fft/block_plan.hpp"
#include "spectra/any_length.hpp"
#include "spectra/fixed_length.hpp"

namespace weft::detail::spectra {
namespace {

template <class Real>
struct Kernel {
  void (*function)(BlockJob<Real>) = nullptr;
  std::size_t shared_bytes = 0;
  const char* name = "";
  int thread_multiple = 1;
};

/// The rows that a block should share with the next, so that it writes whole sectors: one less than a sector holds.
/// Only an `stft` with two sides writes enough to repay the transforms that this repeats.
int rows_to_share(const Job<float>& job, int rows) {
  constexpr int sector = 32;
  constexpr int bins_per_sector = sector / sizeof(cf32);
  const bool aligned = (job.bin_stride * sizeof(float) | reinterpret_cast<std::uintptr_t>(job.spectra)) % sector == 0;
  const bool pays = job.function == Function::stft && job.bins == job.points && rows >= 2 * bins_per_sector;
  return pays && !aligned && job.segment_stride == 2 && job.segments >= rows ? bins_per_sector - 1 : 0;
}

template <class Fft>
bool choose_fixed(Kernel<float>& kernel, BlockJob<float>& work, std::size_t available) {
  BlockFft& plan = work.plan;
  if (!Fft::matches(plan)) return false;
  const bool averages = work.job.function == Function::welch;
  const auto bytes = [&](int rows) {
    return rows * (plan.row_pitch + ceil_div(Fft::team, shuffle_threads)) * sizeof(cf32);
  };
  int rows = plan.rows.value;
  // More rows write longer runs of memory. A block that fills a multiprocessor is worth it only for the first 8.
  while (plan.writes_across && rows < 32 && 2 * rows * Fft::team <= storing_threads / (rows < 8 ? 1 : 2) &&
         bytes(2 * rows) <= available) {
    rows *= 2;
  }
  if (rows * Fft::team > (averages ? Fft::averaging_threads : storing_threads)) return false;
  plan.rows = Count(rows);
  plan.threads_per_row = Count(Fft::team);
  work.shared_rows = rows_to_share(work.job, rows);
  kernel = {averages ? fixed_averaging_kernel<Fft> : fixed_storing_kernel<Fft>, bytes(rows), "fixed radices"};
  return true;
}

template <class... Ffts>
bool choose_among(Kernel<float>& kernel, BlockJob<float>& work, std::size_t available) {
  return (choose_fixed<Ffts>(kernel, work, available) || ...);
}

template <Way How, class Real>
Kernel<Real> any_length(const BlockJob<Real>& work, const char* name, int thread_multiple = 1) {
  const bool averages = work.job.function == Function::welch;
  return {averages ? any_length_kernel<Real, How, true> : any_length_kernel<Real, How, false>,
          SharedParts<Real>(work.plan, averages).end, name, thread_multiple};
}

void choose_mixed(Kernel<float>& kernel, BlockJob<float>& work, std::size_t available) {
  BlockJob<float> mixed = work;
  BlockFft& plan = mixed.plan;
  if (plan.pass_count < 2 || plan.passes[0].radix.value < least_first_radix) return;
  if (plan.matrix.groups > 0) return;
  const bool averages = work.job.function == Function::welch;
  const int team = plan.passes[0].butterflies;
  const int most = most_threads(sizeof(float), Way::mixed_radices, averages);
  plan.threads_per_row = Count(team);
  const Kernel<float> candidate = any_length<Way::mixed_radices>(mixed, "mixed radices", shuffle_threads);
  if (plan.threads() > most || candidate.shared_bytes > available) return;
  kernel = candidate;
  work = mixed;
}

/// Also adapts the plan to the kernel.
template <class Real>
Kernel<Real> choose_kernel(BlockJob<Real>& work, [[maybe_unused]] std::size_t available) {
  Kernel<Real> kernel = any_length<Way::general>(work, "any length");
  if constexpr (std::is_same_v<Real, float>) {
    if (work.job.detrend == Detrend::linear) return kernel;
    const bool fixed = choose_among<FixedFft<4, 4>, FixedFft<8, 4>, FixedFft<8, 8>, FixedFft<16, 8>, FixedFft<16, 16>,
                                    FixedFft<8, 8, 8>, FixedFft<16, 8, 8>, FixedFft<16, 16, 8>, FixedFft<16, 16, 16>,
                                    FixedFft<16, 8, 8, 8>, FixedFft<16, 16, 8, 8>>(kernel, work, available);
    if (!fixed) choose_mixed(kernel, work, available);
  }
  return kernel;
}

/// How many tasks share each signal's `units`, if the GPU runs `resident` tasks at once.
index_t groups_for(index_t signals, index_t units, index_t resident) {
  constexpr index_t waves = 8;        // either one wave of tasks is nearly full, or the last of several matters little
  constexpr index_t worthwhile = 16;  // steps, which a task's partial sums must be worth
  const index_t in_one_wave = resident / signals;
  const index_t in_several = lesser(ceil_div(waves * resident, signals), units / worthwhile);
  const index_t groups = in_one_wave >= waves ? in_one_wave : greater(in_one_wave, in_several);
  return ceil_div(units, ceil_div(units, greater<index_t>(groups, 1)));
}

void describe(const Evaluation& evaluation, index_t points, const char* name) {
  evaluation.note({"kernel: block FFT of segments of ", points, " points, ", name});
}

template <class Real>
void launch_tasks(const Evaluation& evaluation, const Kernel<Real>& kernel, BlockJob<Real>& work) {
  describe(evaluation, work.job.points, kernel.name);
  const index_t tasks = work.job.signals() * static_cast<index_t>(work.groups.divisor);
  const index_t blocks = ceil_div<index_t>(tasks, work.own_rows());
  const index_t most_blocks = max_launch_threads / storing_threads;
  for (; work.first_block < blocks; work.first_block += most_blocks) {
    const Grid grid{lesser(most_blocks, blocks - work.first_block),
                    ceil_div(work.plan.threads(), kernel.thread_multiple) * kernel.thread_multiple,
                    kernel.shared_bytes};
    launch(evaluation, kernel.function, grid, work);
  }
}

template <class Real>
void average(const Evaluation& evaluation, const Kernel<Real>& kernel, BlockJob<Real>& work) {
  const Job<Real>& job = work.job;
  const DeviceProperties& device = device_properties(evaluation);
  const int threads = ceil_div(work.plan.threads(), device.lanes) * device.lanes;
  const index_t blocks = lesser<index_t>(greater(max_block_fft_threads(sizeof(Real)) / threads, 1),
                                         static_cast<index_t>(device.shared_per_block / kernel.shared_bytes));
  const index_t units = job.complex ? job.segments : ceil_div<index_t>(job.segments, 2);
  const index_t groups = groups_for(job.signals(), units, device.multiprocessors * blocks * work.plan.rows.value);
  work.groups = Divider<std::uint64_t>(groups);
  work.steps = ceil_div(units, groups);
  if (groups == 1 && work.steps <= steps_per_round) return launch_tasks(evaluation, kernel, work);
  const HeldSums sums(evaluation, {job.signals(), groups, job.bins});
  work.sums = sums;
  launch_tasks(evaluation, kernel, work);
  store_means(evaluation, job, sums);
}

/// The part of a plan that says how a chirp transform's rows share a block.
BlockFft sharing_of(const ChirpFft& chirp) {
  BlockFft plan;
  plan.length = chirp.length;
  plan.rows = Count(1 << chirp.inner.row_bits);
  plan.threads_per_row = Count(chirp.inner.threads_per_row());
  plan.shared_bytes = chirp.inner.grid(1, sizeof(float)).shared_bytes;
  return plan;
}

void analyse_by_chirp(const Evaluation& evaluation, const Job<float>& job) {
  const PreparedChirpFft prepared = prepare_chirp_fft(evaluation, job.points, sizeof(float), false);
  BlockJob<float> work{job,          sharing_of(prepared.plan), Divider<std::uint64_t>(job.segments), 1, {}, 0, 0,
                       prepared.plan};
  const Kernel<float> kernel = any_length<Way::chirp>(work, "by a chirp");
  job.function == Function::welch ? average(evaluation, kernel, work) : launch_tasks(evaluation, kernel, work);
}

}  // namespace

template <class Real>
bool takes_chirp(const Evaluation& evaluation, const Job<Real>& job) {
  const std::size_t available = device_properties(evaluation).shared_per_block;
  if (!std::is_same_v<Real, float> || !suits_chirp_fft(job.points, sizeof(Real), available)) return false;
  const ChirpFft chirp = plan_chirp_fft(job.points);
  const bool averages = job.function == Function::welch;
  if (SharedParts<Real>(sharing_of(chirp), averages).end > available) return false;
  // Two real segments share a transform, which repays any padding.
  return chirp.is_tight() || (averages && !job.complex);
}

template <class Real>
bool analyse_in_blocks(const Evaluation& evaluation, const Job<Real>& job) {
  if constexpr (std::is_same_v<Real, float>) {
    if (takes_chirp(evaluation, job)) {
      analyse_by_chirp(evaluation, job);
      return true;
    }
  }
  const bool averages = job.function == Function::welch;
  const std::size_t available = device_properties(evaluation).shared_per_block;
  // The FFT may have all the shared memory, unless that leaves too little for the rest.
  for (const std::size_t share : {available, available / 2}) {
    if (!fits_block_fft(job.points, sizeof(Real), share)) return false;
    const BlockFftRequest request{.length = static_cast<int>(job.points),
                                  .real_size = sizeof(Real),
                                  .shared_bytes = share,
                                  .writes_across = !averages && job.across()};
    const PreparedBlockFft prepared = prepare_block_fft(evaluation, request);
    BlockJob<Real> work{job, prepared.plan, Divider<std::uint64_t>(job.segments), 1, {}, 0, 0};
    const Kernel<Real> kernel = choose_kernel(work, available);
    if (kernel.shared_bytes > available) continue;
    averages ? average(evaluation, kernel, work) : launch_tasks(evaluation, kernel, work);
    return true;
  }
  return false;
}

template bool takes_chirp(const Evaluation&, const Job<float>&);
template bool takes_chirp(const Evaluation&, const Job<double>&);
template bool analyse_in_blocks(const Evaluation&, const Job<float>&);
template bool analyse_in_blocks(const Evaluation&, const Job<double>&);

}  // namespace weft::detail::spectra
