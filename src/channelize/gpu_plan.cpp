#include "kernels/channelize/gpu_plan.hpp"

#include <algorithm>
#include <climits>
#include <numeric>

#include "channelize/gpu_tiling.hpp"
#include "kernels/core/accessor.hpp"

namespace weft::detail {
namespace {

/// How far ahead blocks prefetch, as a share of the last-level cache.
constexpr int prefetch_percent = 8;

class Planner {
 public:
  Planner(const Evaluation& evaluation, const ChannelizeProblem& problem, int sample_size, int real_size)
      : evaluation_(evaluation),
        device_(device_properties(evaluation)),
        problem_(problem),
        channels_(static_cast<int>(problem.bank.channels)),
        sample_size_(sample_size),
        real_size_(real_size),
        // Later taps meet no sample in any row.
        taps_(std::min(problem.bank.taps, problem.newest(problem.rows() - 1) + 1 + problem.signal.history_length())) {}

  ChannelPlan plan() {
    shape().kept = static_cast<int>(problem_.bank.kept);
    tiling().rows = problem_.rows();
    tiling().signals = problem_.out.layout.size() / (problem_.rows() * problem_.bank.kept);
    describe_filter();
    plan_.fused = fuses_channels(evaluation_, channels_, real_size_);
    if (plan_.fused) prepare_transform();
    choose_channel_tiles(plan_, device_, sample_size_, real_size_);
    if (plan_.fused) lay_out_tile();
    if (plan_.fused && shape().staged_samples == 0) prefetch();
    count_blocks();
    explain();
    return plan_;
  }

 private:
  ChannelShape& shape() { return plan_.shape; }
  ChannelTiling& tiling() { return plan_.shape.tiling; }
  BranchFilter& filter() { return plan_.shape.filter; }

  int turn_of(index_t rows) { return static_cast<int>(rows % channels_ * filter().row_turn % channels_); }

  void describe_filter() {
    const ChannelBank& bank = problem_.bank;
    BranchFilter& f = filter();
    f.channels = channels_;
    f.decimation = bank.decimation;
    f.first_newest = problem_.newest(0);
    f.reach = static_cast<int>(taps_ - 1);
    f.first_rotation = static_cast<int>(problem_.rotation(0));
    f.row_turn = static_cast<int>(bank.decimation % channels_);
    f.by_channels = Divider<std::uint64_t>(channels_);
    f.taps = dense_taps();
    f.tap_parts = problem_.complex_taps ? 2 : 1;
    f.least_taps = static_cast<int>(taps_ / channels_);
    f.longer_branches = static_cast<int>(taps_ % channels_);

    // Runs within classes pay if a strand has several taps, and a class several rows.
    const index_t common = std::gcd(bank.channels, bank.decimation);
    const index_t period = bank.channels / common;
    const index_t strands = bank.decimation / common;
    const bool by_class = period == 1 || (2 * strands <= f.least_taps && 4 * period <= tiling().rows);
    tiling().period = by_class ? static_cast<int>(period) : 1;
    f.step = tiling().period * bank.decimation;
    f.run_turn = turn_of(tiling().period);
    f.strands = by_class ? static_cast<int>(std::min<index_t>(strands, f.least_taps)) : f.least_taps;
    if (f.strands == 0) return;
    f.strand_taps = f.least_taps / f.strands;
    f.longer_strands = f.least_taps % f.strands;
  }

  const void* dense_taps() {
    const RawTensor& taps = problem_.taps;
    if (is_dense(taps.layout)) return taps.first();
    plan_.dense_taps = evaluation_.temporary(taps.layout.shape, taps.element_size, "a filter's taps");
    const Layout layout = dense_layout(evaluation_.function(), taps.layout.shape);
    evaluation_.copy({plan_.dense_taps->data(), taps.element_size, layout, plan_.dense_taps.get()}, taps);
    return plan_.dense_taps->data();
  }

  void prepare_transform() {
    BlockFft& fft = shape().transform.fft;
    const auto real_size = static_cast<std::size_t>(real_size_);
    if (choose_tile_dft(device_, channels_, real_size_) == TileDft::convolution) {
      const PreparedChirpFft prepared = prepare_chirp_fft(evaluation_, channels_, real_size, false);
      plan_.twiddles = prepared.twiddles;
      plan_.chirp = prepared.table;
      shape().transform.chirp = prepared.plan;
      fft.pass_count = fft.passes[0].butterflies = fft.passes[0].stride = 1;
      fft.row_pitch = channels_;
      return;
    }
    const PreparedBlockFft prepared = prepare_tile_fft(evaluation_, channels_, real_size);
    plan_.twiddles = prepared.table;
    fft = prepared.plan;
  }

  /// Memory would idle while blocks compute, so each fetches for one that starts a little later. Much further ahead,
  /// the samples would leave the cache before they are read.
  void prefetch() {
    const RawTensor& block = problem_.signal.block;
    const index_t bytes = tiling().threads.signals * tiling().tile_step *
                          std::min<index_t>(problem_.bank.decimation, channels_) * block.element_size;
    const index_t ahead = static_cast<index_t>(device_.cache_bytes) * prefetch_percent / 100;
    // Every block of a class would ask for the same samples, and a large decimation may skip most of them.
    if (block.layout.size() == 0 || !has_unit_stride(block) || tiling().period > 4 ||
        problem_.bank.decimation > channels_ || ahead < bytes) {
      return;
    }
    index_t last = 0;
    for (int axis = 0; axis < block.layout.rank(); ++axis) {
      last += (block.layout.shape[axis] - 1) * std::max<index_t>(block.layout.strides[axis], 0);
    }
    shape().prefetch = {16 * ceil_div(static_cast<int>(bytes), 16 * (plan_.threads / shuffle_threads)),
                        static_cast<int>(ahead), static_cast<int>(block.element_size),
                        reinterpret_cast<std::uintptr_t>(block.first()) + last * block.element_size};
  }

  void lay_out_tile() {
    TileTransform& transform = shape().transform;
    const int pitch = transform.fft.row_pitch;
    shape().class_pitch = tiling().threads.classes.value * pitch;
    shape().store_pitch = tiling().threads.runs.value * shape().class_pitch;
    share_tile(transform, tiling().tile_rows, plan_.threads);
  }

  void count_blocks() {
    ChannelTiling& t = tiling();
    const index_t slabs = plan_.fused ? 1 : ceil_div(channels_, t.threads.columns.value);
    const index_t classes = ceil_div(t.period, t.threads.classes.value);
    const index_t signals = ceil_div<index_t>(t.signals, t.threads.signals);
    const index_t tiles = ceil_div(t.rows, t.tile_step);
    const index_t spans = ceil_div<index_t>(tiles, t.tiles_per_block);
    if (slabs * classes * spans * signals > INT_MAX) {
      fail(evaluation_.function(),
           {"a channelizer's result of shape ", problem_.out.layout.shape, " is too large for a GPU"});
    }
    t.blocks = {Count(static_cast<int>(slabs)), Count(static_cast<int>(classes)), Count(static_cast<int>(spans)),
                static_cast<int>(signals)};
    filter().tile_turn = turn_of(t.tile_step);
  }

  void explain() {
    if (!evaluation_.dry()) return;
    const Segment& signal = problem_.signal;
    const bool plain = signal.format == SampleFormat::computed && has_unit_stride(signal.block);
    const char* staged = plain ? "staged samples, unit-stride accessor" : "staged samples, general accessor";
    const TileTransform& transform = shape().transform;
    const char* method = transform.chirp.length > 0        ? ", DFT by convolution"
                         : transform.fft.matrix.groups > 0 ? ", DFT with a matrix pass"
                                                           : "";
    const char* runs = filter().run_turn != 0 ? "turning" : "sliding";
    evaluation_.note({"kernel: ", plan_.fused ? "fused channelizer, " : "channelizer branches, ",
                      shape().staged_samples > 0 ? staged : "direct samples, general accessor", ", taps in ",
                      shape().staged_taps > 0 ? "shared" : "global", " memory, ", plan_.short_runs ? "short " : "long ",
                      runs, " runs, tiles of ", tiling().threads.signals, " x ",
                      tiling().tile_rows / tiling().threads.signals, " rows", method});
  }

  const Evaluation& evaluation_;
  const DeviceProperties& device_;
  const ChannelizeProblem& problem_;
  int channels_;
  int sample_size_;
  int real_size_;
  index_t taps_;
  ChannelPlan plan_;
};

}  // namespace

bool fuses_channels(const Evaluation& evaluation, index_t channels, int real_size) {
  return choose_tile_dft(device_properties(evaluation), channels, real_size) != TileDft::none;
}

ChannelPlan plan_channels(const Evaluation& evaluation, const ChannelizeProblem& problem, int sample_size,
                          int real_size) {
  return Planner(evaluation, problem, sample_size, real_size).plan();
}

void launch_channel_blocks(const Evaluation& evaluation, const ChannelPlan& plan, const void* kernel,
                           const void* arguments, ChannelTiling& tiling) {
  const index_t blocks = tiling.blocks.size();
  const index_t most = max_launch_threads / plan.threads;
  for (index_t first = 0; first < blocks; first += most) {
    tiling.first_block = static_cast<int>(first);
    launch_erased(evaluation, kernel, {std::min(most, blocks - first), plan.threads, plan.shared_bytes}, arguments);
  }
}

}  // namespace weft::detail
