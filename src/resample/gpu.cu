/// @file
/// Resampling on a GPU: tiles of the banded product, or separate sums where taps and samples are hardly reused.
#include "resample/gpu_tiles.hpp"

namespace weft::detail::resampling {
namespace {

constexpr int sum_threads = 256;

/// Too few to fill a GPU with one thread each.
constexpr index_t few_outputs = 1 << 14;

template <class Sample, class Tap>
struct SeparateSums {
  Polyphase<Sample, Tap> problem;
  Divider<std::uint64_t> row_outputs;
  int team;  ///< The threads that share a sum: a power of two.
};

template <class Sample, class Tap>
WEFT_KERNEL(sum_threads) resample_sums(const SeparateSums<Sample, Tap> job) {
  const Polyphase<Sample, Tap>& problem = job.problem;
  const index_t count = problem.rows * problem.outputs;
  const int teams = sum_threads / job.team;
  const auto member = static_cast<int>(threadIdx.x % job.team);
  for (index_t first = index_t{blockIdx.x} * teams; first < count; first += index_t{gridDim.x} * teams) {
    const index_t mine = first + threadIdx.x / job.team;
    const index_t number = lesser(mine, count - 1);
    const auto row_number = static_cast<index_t>(job.row_outputs.quotient(number));
    const index_t m = number - row_number * problem.outputs;
    const auto row = problem.signals[row_number];
    Sample sum = problem.sum(row.samples, m, member, job.team);
    for (int distance = job.team / 2; distance > 0; distance /= 2) sum += shuffle_down(sum, distance);
    if (member == 0 && mine < count) problem.out[row.out + m * problem.out_stride] = sum;
  }
}

template <class Sample, class Tap>
WEFT_KERNEL_RESIDENT(most_tile_threads, resident_threads / most_tile_threads) resample_tiles(const TiledResampling<Sample, Tap> job) {
  TileWorker<Sample, Tap>(job).run();
}

}  // namespace

template <class Sample, class Tap>
void resample_on_gpu(const Evaluation& evaluation, const Polyphase<Sample, Tap>& problem) {
  constexpr int products = (is_complex<Sample> ? 2 : 1) * (is_complex<Tap> ? 2 : 1);
  if (const auto tiling = plan_tiles(evaluation, problem, sizeof(Sample), sizeof(Tap), products)) {
    const Divider<std::uint64_t> row_frames(tiling->bands.frames + tiling->halo);
    const TiledResampling<Sample, Tap> job{problem, *tiling, row_frames};
    return launch(evaluation, resample_tiles<Sample, Tap>, tiling->grid, job);
  }
  int team = 1;
  const int terms_each = problem.rows * problem.outputs < few_outputs ? 2 : 16;
  while (team < shuffle_threads && team * terms_each < problem.terms()) team *= 2;
  const index_t blocks = ceil_div<index_t>(problem.rows * problem.outputs, sum_threads / team);
  const SeparateSums<Sample, Tap> job{problem, Divider<std::uint64_t>(problem.outputs), team};
  launch(evaluation, resample_sums<Sample, Tap>, {lesser(blocks, max_launch_threads / sum_threads), sum_threads}, job);
}

#define WEFT_INSTANTIATE(Sample, Tap) template void resample_on_gpu(const Evaluation&, const Polyphase<Sample, Tap>&);
WEFT_FOR_EACH_RESAMPLING(WEFT_INSTANTIATE)

}  // namespace weft::detail::resampling
