/// @file
/// The choice of back end.
#include "fft/dispatch.hpp"

#include <bit>

#include "fft/back_ends.hpp"
#include "fft/block_plan.hpp"
#include "fft/rows.hpp"
#include "kernels/gpu/launch.hpp"

namespace weft::detail {
namespace {

#if defined(WEFT_GPU_CUDA)

/// Lengths with many small factors are slower in a block than cuFFT is with a second pass over memory.
bool beats_cufft(const Evaluation& evaluation, const FftProblem& problem, std::size_t shared_bytes) {
  const FftRows rows = rows_of(problem);
  const index_t length = problem.length();
  if (length <= max_fft_radix || rows.in.across() || rows.out.across()) return true;
  if (fits_power_of_two_fft(length, problem.real_size, shared_bytes)) return true;
  const bool copies =
      problem.kind == FftKind::real_inverse || rows.in.count < length || rows.in.real != is_real(problem.kind);
  const double passes = (copies && problem.scale != 1 ? 3 : 2) * (is_real(problem.kind) ? 0.7 : 1.05);
  const BlockFftRequest request{static_cast<int>(length), problem.real_size, shared_bytes, problem.inverse()};
  return block_fft_cost(prepare_block_fft(evaluation, request).plan, shared_bytes) < passes;
}

/// cuFFT's own convolutions are slower, unless they are much shorter. Past 4,096 points they are slower at any length.
bool convolution_beats_cufft(const FftProblem& problem, std::size_t shared_bytes) {
  if (problem.axes.rank() > 1 || is_real(problem.kind) || !is_one_chirp_fft(problem, shared_bytes)) return false;
  return plan_chirp_fft(problem.length()).is_tight() || problem.length() > 4096 || !cufft_suffices(problem);
}

/// cuFFT is up to four times slower on long columns than on rows, where stages of block FFTs take neighbouring columns
/// together. It keeps up for a little longer on powers of two.
bool has_long_columns(const FftProblem& problem) {
  const index_t length = problem.length();
  if (problem.axes.rank() > 1 || is_real(problem.kind) || rough_factor(length) > 1) return false;
  const FftRows rows = rows_of(problem);
  const index_t most_bytes = std::has_single_bit(static_cast<std::uint64_t>(length)) ? 32 << 10 : 24 << 10;
  return length * problem.complex_size() > most_bytes && rows.out.across() &&
         rows.batch.extents[0] >= least_rows_across(problem.real_size);
}

/// Taking the columns first is up to twice as quick as cuFFT, unless they are long, or it has short powers of two.
bool real_planes_beat_cufft(const FftProblem& problem, std::size_t shared_bytes) {
  if (!suits_real_planes(problem, shared_bytes)) return false;
  const index_t rows = problem.lengths[0];
  const bool has_short_powers = std::has_single_bit(static_cast<std::uint64_t>(problem.lengths.product())) &&
                                rows * problem.complex_size() <= 16 << 10;
  return rows <= 4096 && rough_factor(rows) == 1 && !(has_short_powers && cufft_suffices(problem));
}

/// A complex transform of reals as a real one, which has half the work and needs no widened copy.
void add_mirrored(FftSteps& steps, const FftProblem& problem) {
  FftProblem half = problem;
  half.kind = FftKind::real_forward;
  half.out = part_of(problem.out, problem.axis(), 0, problem.length() / 2 + 1);
  add_large_gpu_fft(steps, half);
  steps.add([&evaluation = steps.evaluation(), problem] { mirror_on_gpu(evaluation, problem); });
}

/// A small problem takes little more than its launch in either library, but cuFFT spends tens or hundreds of
/// milliseconds on the kernel for a new length, where a block FFT is ready in about one. Past these limits, a block
/// takes twice as long as cuFFT.
bool is_quick_in_a_block(const FftProblem& problem, std::size_t shared_bytes) {
  constexpr index_t most_values = index_t{1} << 17;
  constexpr index_t column_bytes = index_t{2} << 10;
  constexpr index_t row_bytes = index_t{12} << 10;
  constexpr index_t power_of_two_row_bytes = index_t{64} << 10;
  if (problem.out.layout.size() > most_values) return false;
  const index_t bytes = problem.length() * problem.complex_size();
  const bool is_short_row =
      bytes <=
      (fits_power_of_two_fft(problem.length(), problem.real_size, shared_bytes) ? power_of_two_row_bytes : row_bytes);
  if (problem.axes.rank() > 1) return is_short_row && problem.lengths[0] * problem.complex_size() <= column_bytes;
  if (is_one_chirp_fft(problem, shared_bytes)) return true;
  const FftRows rows = rows_of(problem);
  return (rows.in.across() || rows.out.across() ? bytes <= column_bytes : is_short_row) &&
         is_one_block_fft(problem, shared_bytes);
}

void add_gpu_fft(FftSteps& steps, const FftProblem& problem) {
  const std::size_t shared_bytes = device_properties(steps.evaluation()).shared_per_block;
  if (!is_quick_in_a_block(problem, shared_bytes)) return add_large_gpu_fft(steps, problem);
  if (problem.axes.rank() > 1) return add_each_axis(steps, problem, add_gpu_fft);
  add_composed_fft(steps, problem, shared_bytes);
}

#elif defined(WEFT_GPU_HIP)

void add_gpu_fft(FftSteps& steps, const FftProblem& problem) { add_large_gpu_fft(steps, problem); }

#endif

void add_host_fft(FftSteps& steps, const FftProblem& problem) {
  (suits_lanes(problem) ? add_host_fft_in_lanes : add_host_fft_by_rows)(steps, problem);
}

void add_fft(FftSteps& steps, const FftProblem& problem) {
#ifdef WEFT_HAS_GPU
  if (steps.evaluation().on_gpu()) return add_gpu_fft(steps, problem);
#endif
  add_each_axis(steps, problem, add_host_fft);
}

}  // namespace

#if defined(WEFT_GPU_CUDA)

// cuFFT cannot scale, pad or widen, and overwrites the input of a real inverse. Each of those costs it another pass
// over memory, where a block FFT does them on the way.
void add_large_gpu_fft(FftSteps& steps, const FftProblem& problem) {
  const std::size_t shared_bytes = device_properties(steps.evaluation()).shared_per_block;
  if (has_long_columns(problem) || convolution_beats_cufft(problem, shared_bytes))
    return add_composed_fft(steps, problem, shared_bytes);
  if (real_planes_beat_cufft(problem, shared_bytes)) return add_real_planes(steps, problem, shared_bytes);
  if (cufft_suffices(problem)) return add_cufft(steps, problem);
  if (problem.axes.rank() > 1) return add_each_axis(steps, problem, add_large_gpu_fft);
  // A block runs a real transform as a complex one, which no longer pays when it has a multiprocessor to itself.
  const std::size_t worthwhile = is_real(problem.kind) ? shared_bytes / 2 : shared_bytes;
  if (is_one_block_fft(problem, worthwhile) && beats_cufft(steps.evaluation(), problem, shared_bytes))
    return add_composed_fft(steps, problem, shared_bytes);
  const FftRows rows = rows_of(problem);
  if (!is_real(problem.kind) && rows.in.real && !rows.out.across()) return add_mirrored(steps, problem);
  add_cufft(steps, problem);
}

#elif defined(WEFT_GPU_HIP)

void add_large_gpu_fft(FftSteps& steps, const FftProblem& problem) {
  const std::size_t shared_bytes = device_properties(steps.evaluation()).shared_per_block;
  if (suits_real_planes(problem, shared_bytes)) return add_real_planes(steps, problem, shared_bytes);
  if (problem.axes.rank() > 1) return add_each_axis(steps, problem, add_large_gpu_fft);
  add_composed_fft(steps, problem, shared_bytes);
}

#endif

void run_fft(const Evaluation& evaluation, const FftSpec& spec, const RawTensor& out, const RawTensor& in) {
  run_fft_with(add_fft, evaluation, spec, out, in);
}

}  // namespace weft::detail
