#include "channelize/gpu_tiling.hpp"

#include <algorithm>
#include <climits>

#include "fft/block_plan.hpp"

namespace weft::detail {
namespace {

constexpr int usual_threads = 128;

/// If staged samples leave a multiprocessor room for fewer threads than this, reading them directly is faster.
constexpr int least_staging_threads = 300;

constexpr int most_tiles_per_block = 8;

/// A tile of fewer rows reads each sample so many times that two kernels are faster.
constexpr int least_fused_rows = 4;

/// The driver keeps 1 KiB for each block, and has already taken the first's from the limit.
constexpr std::size_t reserved = 1024;

constexpr int round_up(int n, int multiple) { return ceil_div(n, multiple) * multiple; }

/// A longer convolution leaves a multiprocessor one block, and two kernels are then faster.
constexpr int most_convolution_bytes = 16 << 10;

/// A block convolves at least two rows at a time.
ChirpFft in_a_block(ChirpFft chirp) {
  chirp.inner.row_bits = std::max(chirp.inner.row_bits, 1);
  return chirp;
}

/// How many rows fit beside the convolution's workspace.
int rows_beside_workspace(const DeviceProperties& device, const ChirpFft& chirp, int real_size) {
  const std::size_t workspace = chirp.inner.grid(1, real_size).shared_bytes;
  const std::size_t room = device.shared_per_block - std::min(workspace, device.shared_per_block);
  return static_cast<int>(room / (std::size_t{2} * real_size * chirp.length));
}

class Tiler {
 public:
  Tiler(ChannelPlan& plan, const DeviceProperties& device, int sample_size, int real_size)
      : plan_(plan),
        device_(device),
        channels_(plan.shape.filter.channels),
        taps_(plan.shape.filter.reach + 1),
        sample_size_(sample_size),
        real_size_(real_size) {}

  void choose() {
    if (!plan_.fused) return cut_into_slabs();
    if (shape().transform.chirp.length > 0) return make_room_to_convolve();
    if (!stage_samples()) return read_directly();
    stage_taps();
    chain_tiles();
  }

 private:
  ChannelShape& shape() { return plan_.shape; }
  ChannelTiling& tiling() { return plan_.shape.tiling; }
  BranchFilter& filter() { return plan_.shape.filter; }

  int most_run_rows() const { return plan_.short_runs ? short_run_rows(real_size_) : long_run_rows(real_size_); }
  index_t class_rows() { return ceil_div<index_t>(tiling().rows, tiling().period); }
  std::size_t row_bytes() { return std::size_t{2} * real_size_ * shape().transform.fft.row_pitch; }

  int resident_blocks(std::size_t shared_bytes) const {
    const auto fitting = static_cast<int>((device_.shared_per_block + reserved) / (shared_bytes + reserved));
    return std::min(fitting, max_channel_threads / plan_.threads);
  }

  /// Fills a block of about `threads`, with at most `most_rows` rows: along the columns, then with `classes`, then
  /// along time, and then with signals.
  void fill_block(int threads, int lanes, int classes, int most_rows) {
    ChannelTiling& t = tiling();
    // Runs of a few columns would meet in the same banks of shared memory if their length were even.
    const int longest = most_run_rows() - (lanes * classes * real_size_ < 40 ? 1 : 0);
    t.run_rows = static_cast<int>(std::min<index_t>({longest, class_rows(), most_rows / classes}));
    const int room = std::max(std::min(threads / lanes, most_rows / t.run_rows) / classes, 1);
    const auto runs = static_cast<int>(std::min<index_t>(room, ceil_div<index_t>(class_rows(), t.run_rows)));
    const auto signals = static_cast<int>(std::min<index_t>(room / runs, t.signals));
    t.threads = {Count(lanes), Count(classes), Count(runs), signals};
    t.tile_rows = signals * runs * t.run_rows * classes;
    t.tile_step = index_t{runs} * t.run_rows * t.period;
    plan_.threads = round_up(static_cast<int>(t.threads.size()), device_.lanes);
  }

  /// Shapes a tile with every class of one signal, whose samples wait in shared memory. Returns how many threads would
  /// have work on a multiprocessor, or 0 if there is no such tile.
  int try_staging(int threads) {
    ChannelTiling& t = tiling();
    if (index_t{channels_} * t.period > threads) return 0;
    fill_block(threads, channels_, t.period, INT_MAX);
    if (t.threads.signals > 1) return 0;
    // A thread reads a whole run even if it keeps less. Words of 16 bytes may start early and end late.
    const index_t rows = index_t{(t.threads.runs.value - 1) * t.run_rows + most_run_rows()} * t.period;
    const index_t samples = (rows - 1) * filter().decimation + taps_ + 16 / sample_size_;
    if (samples > static_cast<index_t>(device_.shared_per_block)) return 0;
    shape().staged_samples = round_up(static_cast<int>(samples), 16 / sample_size_);
    shape().staged_from = round_up(static_cast<int>(t.tile_rows * row_bytes()), 16);
    plan_.shared_bytes = shape().staged_from + shape().staged_samples * sample_size_;
    return resident_blocks(plan_.shared_bytes) * static_cast<int>(t.threads.size());
  }

  /// Takes the smallest block that keeps a multiprocessor about as busy as any, since it waits least at its barriers.
  bool stage_samples() {
    if (shape().transform.register_passes() > max_kept_passes) return false;
    // Signals that would not fill a run are better off sharing a tile.
    if (class_rows() < most_run_rows() && tiling().signals > 1) return false;
    int best = 0;
    int best_score = 0;
    for (int threads = 64; threads <= max_channel_threads / 2; threads += device_.lanes) {
      int score = try_staging(threads);
      // The samples that a tile shares with the one before weigh on a single run.
      if (tiling().tile_rows <= most_run_rows()) score -= score / 8;
      if (score <= best_score + best_score / 16) continue;
      best = threads;
      best_score = score;
    }
    const bool one_tile = best > 0 && try_staging(best) > 0 && tiling().tile_step >= tiling().rows;
    if (best_score >= least_staging_threads || (one_tile && tiling().signals == 1)) return true;
    shape().staged_samples = 0;
    return false;
  }

  /// One copy serves every rotation, since a thread keeps its branch and the slot turns. It is made if it costs no
  /// block its place.
  void stage_taps() {
    const index_t count = taps_ * filter().tap_parts;
    const int from = round_up(static_cast<int>(plan_.shared_bytes), 16);
    const std::size_t bytes = from + count * real_size_;
    if (bytes > device_.shared_per_block || resident_blocks(bytes) < resident_blocks(plan_.shared_bytes)) return;
    shape().staged_taps = static_cast<int>(count);
    shape().taps_from = from;
    plan_.shared_bytes = bytes;
  }

  /// More tiles spread a block's set-up, until the last wave of blocks leaves too much of the device idle.
  void chain_tiles() {
    ChannelTiling& t = tiling();
    const index_t tiles = ceil_div(t.rows, t.tile_step) * t.signals;
    const index_t wave = index_t{device_.multiprocessors} * resident_blocks(plan_.shared_bytes);
    t.tiles_per_block = static_cast<int>(std::clamp<index_t>(tiles / (4 * wave), 1, most_tiles_per_block));
  }

  /// The smallest block whose tiles, when they fill a multiprocessor's threads, have long runs; or else short ones.
  void read_directly() {
    const auto rows_for = [&](int threads) {
      return static_cast<int>(shared_bytes_for(device_, threads) / row_bytes());
    };
    const int long_rows = long_run_rows(real_size_);
    plan_.short_runs = rows_for(max_channel_threads) < long_rows * 3 / 4 || class_rows() <= short_run_rows(real_size_);
    int threads = usual_threads;
    while (threads < max_channel_threads && rows_for(threads) < most_run_rows()) threads *= 2;
    const int most_rows = std::max(rows_for(threads), 1);
    // Narrow rows are stored with their neighbours.
    const int classes = std::clamp(shuffle_threads / channels_, 1, tiling().period);
    // If signals have few rows, a thread takes more columns for its set-up, and a block more signals.
    const auto columns = static_cast<int>(std::clamp<index_t>(
        std::min(long_rows / class_rows(), tiling().signals / device_.multiprocessors), 1, ceil_div(channels_, 4)));
    const int lanes = std::min(threads, ceil_div(channels_, columns));
    fill_block(threads, even_lanes(channels_, lanes), classes, most_rows);
    plan_.shared_bytes = tiling().tile_rows * row_bytes();
  }

  /// A run has the threads of two convolutions, so that a tile's rows fill the workspace in every round.
  void make_room_to_convolve() {
    ChirpFft& chirp = shape().transform.chirp;
    chirp = in_a_block(chirp);
    plan_.short_runs = true;
    fill_block(chirp.inner.threads(), 2 * chirp.inner.threads_per_row(), 1,
               rows_beside_workspace(device_, chirp, real_size_));
    plan_.threads = chirp.inner.threads();
    plan_.shared_bytes = tiling().tile_rows * row_bytes() + chirp.inner.grid(1, real_size_).shared_bytes;
  }

  /// Without a DFT, a block needs only some columns, and several runs share samples through the cache.
  void cut_into_slabs() { fill_block(2 * usual_threads, even_lanes(channels_, 64), 1, INT_MAX); }

  ChannelPlan& plan_;
  const DeviceProperties& device_;
  int channels_;
  index_t taps_;
  int sample_size_;
  int real_size_;
};

}  // namespace

std::size_t shared_bytes_for(const DeviceProperties& device, int threads) {
  return (device.shared_per_block + reserved) / (max_channel_threads / threads) - reserved;
}

PreparedBlockFft prepare_tile_fft(const Evaluation& evaluation, index_t channels, std::size_t real_size) {
  return prepare_block_fft(evaluation, {.length = static_cast<int>(channels),
                                        .real_size = real_size,
                                        .shared_bytes = device_properties(evaluation).shared_per_block,
                                        .in_tile = true});
}

void share_tile(TileTransform& transform, int rows, int threads) {
  const int pitch = transform.fft.row_pitch;
  transform.rows = rows;
  transform.end = rows * pitch;
  for (int pass = 0; pass < transform.fft.pass_count; ++pass) {
    const int butterflies = transform.fft.passes[pass].butterflies;
    const int lanes = even_lanes(butterflies, threads);
    transform.teams[pass] = {Count(lanes), threads / lanes * pitch};
    transform.last_butterflies = Count(butterflies);
  }
  MatrixPass& matrix = transform.fft.matrix;
  if (matrix.groups > 0) matrix.lanes = Count(even_lanes(rows * matrix.butterflies.value, threads / matrix.groups));
}

TileDft choose_tile_dft(const DeviceProperties& device, index_t channels, int real_size) {
  if (!suits_chirp_fft(channels, real_size, device.shared_per_block, true)) {
    const bool fits = fits_block_fft(channels, real_size, device.shared_per_block, least_fused_rows, true);
    return fits ? TileDft::passes : TileDft::none;
  }
  const ChirpFft chirp = in_a_block(plan_chirp_fft(channels));
  const bool pays = chirp.is_tight() && 2 * real_size * chirp.inner.length() <= most_convolution_bytes;
  return pays && rows_beside_workspace(device, chirp, real_size) >= least_fused_rows ? TileDft::convolution
                                                                                     : TileDft::none;
}

void choose_channel_tiles(ChannelPlan& plan, const DeviceProperties& device, int sample_size, int real_size) {
  Tiler(plan, device, sample_size, real_size).choose();
}

}  // namespace weft::detail
