/// @file
/// Resampling on a GPU: tiles of the banded product, strands, or separate sums where taps and samples are hardly
/// reused.
#include "resample/gpu_strands.hpp"
#include "resample/gpu_tile.hpp"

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
WEFT_KERNEL(sum_threads)
resample_sums(const SeparateSums<Sample, Tap> job) {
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

/// Adds one slice of a window to a thread's sums. Its first frame's samples start at pack `place` of `line`.
template <class Tile>
WEFT_DEVICE void multiply(const Tile& shared, const Tiling& tiling, typename Tile::Sums (&sums)[frames_per_thread],
                          int line, int place, int slice) {
  constexpr int pack = Tile::pack;
  const auto* samples = shared.packs() + line * tiling.line_pitch + place;
  const int frame_step = team_threads * tiling.line_pitch;
  const auto* taps = shared.columns(slice);
  WEFT_NO_UNROLL
  for (int step = 0; step < tiling.run; ++step, taps += pack) {
    typename Tile::Pack x[frames_per_thread];
    WEFT_UNROLL
    for (int f = 0; f < frames_per_thread; ++f) x[f] = samples[index_t{f} * frame_step];
    WEFT_UNROLL
    for (int c = 0; c < pack; ++c) {
      const auto h = taps[c];
      WEFT_UNROLL
      for (int f = 0; f < frames_per_thread; ++f) {
        WEFT_UNROLL
        for (int r = 0; r < Tile::group_outputs; ++r) add_product(sums[f].values[r], h.values[r], x[f].values[c]);
      }
    }
    ++samples;
    if (++place == tiling.line_packs) {
      place = 0;
      samples += tiling.line_pitch - tiling.line_packs;
    }
  }
}

template <class Sample, class Tap>
WEFT_KERNEL_RESIDENT(most_tile_threads, resident_threads / most_tile_threads)
resample_tiles(const TiledResampling<Sample, Tap> job) {
  using Sums = typename Tile<Sample, Tap>::Sums;
  constexpr int pack = Tile<Sample, Tap>::pack;
  const Tile<Sample, Tap> shared(job);
  const Tiling& tiling = job.tiling;
  for (int group = shared.thread(); group < tiling.groups; group += shared.threads()) shared.describe_group(group);
  const auto group_tiles = static_cast<unsigned>(tiling.group_tiles);
  const index_t first_tile = blockIdx.x / group_tiles;
  const index_t tile_step = gridDim.x / group_tiles;
  int table = 0;
  shared.describe_samples(first_tile, 0, table);
  __syncthreads();
  const int team = shared.thread() / team_threads;
  const int group = team % tiling.groups;
  const int slice = team / tiling.groups % tiling.slices;
  const int frame = team / (tiling.groups * tiling.slices) * team_frames + shared.thread() % team_threads;
  const bool busy = frame < tiling.frames;
  const int start = shared.windows()[group].pack + slice * tiling.run;
  const int line = frame + start / tiling.line_packs;
  const int place = start % tiling.line_packs;
  const int pass_columns = tiling.slices * tiling.run * pack;

  for (index_t tile = first_tile; tile < tiling.frame_tiles; tile += tile_step) {
    Sums sums[frames_per_thread] = {};
    for (int pass = 0; pass < tiling.passes; ++pass) {
      const index_t column = index_t{pass} * pass_columns;
      shared.stage_samples(tile, column, table);
      if (tiling.passes > 1 || tile == first_tile) shared.stage_taps(column);
      table ^= 1;
      const bool last = pass == tiling.passes - 1;
      shared.describe_samples(last ? tile + tile_step : tile, last ? 0 : column + pass_columns, table);
      if (last) shared.describe_outputs(tile);
      finish_copies_to_shared();
      if (tiling.prefetches) shared.prefetch_samples(tile + tile_step);
      __syncthreads();
      if (busy) multiply(shared, tiling, sums, line, place, group * tiling.slices + slice);
      __syncthreads();
    }
    WEFT_UNROLL
    for (int f = 0; f < frames_per_thread; ++f) {
      if (busy)
        reinterpret_cast<Sums*>(shared.sums_of(slice * tiling.frames + frame + f * team_threads))[group] = sums[f];
    }
    __syncthreads();
    shared.store_outputs(tile);
    __syncthreads();
  }
}

}  // namespace

template <class Sample, class Tap>
void resample_on_gpu(const Evaluation& evaluation, const Polyphase<Sample, Tap>& problem) {
  constexpr int products = (is_complex<Sample> ? 2 : 1) * (is_complex<Tap> ? 2 : 1);
  const GpuPlan plan = plan_on_gpu(evaluation, problem, sizeof(Sample), sizeof(Tap), products);
  if (const auto& strands = plan.strands) {
    evaluation.note(Message{"kernel: resampling by strands, in teams of ", strands->team});
    const StrandedResampling<Sample, Tap> job{problem, *strands};
    return launch(evaluation, resample_strands<Sample, Tap>, strands->grid(), job);
  }
  if (const auto& tiling = plan.tiling) {
    evaluation.note(Message{"kernel: resampling by a banded product, in tiles of ", tiling->frames, " frames of ",
                            tiling->groups * tiling->bands.group_outputs, " outputs"});
    const Divider<std::uint64_t> row_frames(tiling->bands.frames + tiling->halo);
    const TiledResampling<Sample, Tap> job{problem, *tiling, row_frames};
    return launch(evaluation, resample_tiles<Sample, Tap>, tiling->grid, job);
  }
  evaluation.note(Message{"kernel: resampling by separate sums"});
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
