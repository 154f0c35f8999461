// The signal processing. It is written once, and `weft_sources` compiles it for the CPU and for the GPU.
//
// Each tile of the image takes one pass over the pulses. On a GPU these stages run at once, each on its own stream:
//
//     blocks n + 2 ...   a thread each: read into pinned memory, and copy to the device as stored
//     block n + 1        range compression
//     block n            backprojection
#include "sarbp/imaging.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <future>

#include "common/progress.hpp"
#include "dsl/profile.hpp"
#include "sarbp/compression.hpp"
#include "sarbp/division.hpp"

namespace app {
namespace {

constexpr index_t pixels_collected_at_once = 1 << 22;

SarParams backprojection_params(const Sampling& sampling, index_t bins, SarPrecision precision) {
  const auto count = static_cast<double>(sampling.count);
  return {.center_frequency = sampling.center_frequency,
          .bin_step = sampling.range_step * count / static_cast<double>(bins),
          .zero_bin = sampling.domain == Domain::range ? (count - 1) / 2 : std::floor(static_cast<double>(bins) / 2),
          .phase_sign = -sampling.sign,
          .precision = precision};
}

template <class T>
Tensor<T, 2> rows_of(const Tensor<T, 2>& x, index_t first, index_t end) {
  return slice(x, range(first, end), range());
}

/// Adds blocks of pulses to tiles of the image.
template <class Exec>
class Pipeline {
 public:
  Pipeline(const Exec& exec, const Sampling& sampling, const PixelGrid& grid, const ImagingOptions& options,
           const Division& division)
      : exec_(exec),
        compressor_(another_like(exec)),
        grid_(grid),
        precision_(options.precision),
        bins_(division.bins),
        weights_(weights_on(compressor_, sampling.count, options.hamming_window)) {
    const index_t bytes = division.limits.block_pulses * sampling.count * index_t{sizeof(cf32)};
    for (index_t reader = 0; reader < division.readers; ++reader) ferries_.emplace_back(compressor_, bytes);
  }

  double seconds_waited() const { return seconds_waited_; }

  /// `tile` starts at row `top` of the image. `report` is told of each pulse before which all are done.
  template <class Report>
  void add(Schedule schedule, const Tensor<cf32, 2>& tile, index_t top, const Report& report) {
    std::deque<Reading> readings;
    const auto start_reading = [&](const BlockFerry& ferry) {
      std::optional<Task> task = schedule.next();
      if (!task) return;
      auto block = std::async(std::launch::async, [&ferry, run = task->run] {
        PulseBlock pulses = run.read(ferry.here());
        ferry.send(pulses.sample_bytes());
        return pulses;
      });
      readings.push_back({std::move(*task), &ferry, std::move(block)});
    };
    for (const BlockFerry& ferry : ferries_) start_reading(ferry);

    // Freeing profiles that are in use would hold the compressor's stream back.
    Tensor<cf32, 2> in_use;
    for (; !readings.empty(); readings.pop_front()) {
      Reading& reading = readings.front();
      const Stopwatch waiting;
      const PulseBlock block = reading.block.get();
      seconds_waited_ += waiting.seconds();

      const Tensor<cf32, 2> profiles = profiles_of(compressor_, block, reading.ferry->there(), weights_, bins_);
      exec_.sync();
      report(reading.task.position);
      in_use = profiles;
      backproject(reading.task, block, profiles, tile, top);
      start_reading(*reading.ferry);
    }
    exec_.sync();
  }

 private:
  using BlockFerry = Ferry<Exec, std::uint8_t>;

  struct Reading {
    Task task;
    const BlockFerry* ferry;
    std::future<PulseBlock> block;
  };

  void backproject(const Task& task, const PulseBlock& block, const Tensor<cf32, 2>& profiles,
                   const Tensor<cf32, 2>& tile, index_t tile_top) const {
    const SarParams params = backprojection_params(block.sampling, bins_, precision_);
    const auto positions = exec_.copy(block.positions);
    const auto receivers = block.receivers ? exec_.copy(*block.receivers) : positions;
    const auto ranges = exec_.copy(block.reference_ranges);
    const auto nodes = task.map ? exec_.copy(task.map->nodes()) : Tensor<float, 3>();

    for (const Piece& piece : task.pieces) {
      const Patch& patch = piece.patch;
      const PixelGrid grid{patch.rows, patch.columns, position_of(grid_, patch.top, patch.left), grid_.row_step,
                           grid_.column_step};
      const index_t top = patch.top - tile_top;
      const Tensor<cf32, 2> pixels =
          slice(tile, range(top, top + patch.rows), range(patch.left, patch.left + patch.columns));
      const Tensor<cf32, 2> sums = piece.group ? exec_.template empty<cf32>(pixels.shape()) : pixels;

      const auto chosen = [&](const auto& x) { return rows_of(x, piece.first, piece.end); };
      const auto form = [&](const auto& antennas) {
        const auto terms =
            sar_bp(chosen(profiles), antennas, slice(ranges, range(piece.first, piece.end)), grid, params);
        piece.group ? exec_.assign(sums, terms) : exec_.assign(sums, sums + terms);
      };
      block.receivers ? form(bistatic(chosen(positions), chosen(receivers))) : form(chosen(positions));
      if (!piece.group) continue;

      const auto rows = reshape(arange(patch.top, patch.top + patch.rows), {patch.rows, 1});
      const auto columns = arange(patch.left, patch.left + patch.columns);
      exec_.assign(pixels, pixels + map(task.map->exposure(nodes, *piece.group), rows, columns) * sums);
    }
  }

  Exec exec_;
  Exec compressor_;
  PixelGrid grid_;
  SarPrecision precision_;
  index_t bins_;
  Tensor<float, 1> weights_;
  std::vector<BlockFerry> ferries_;
  double seconds_waited_ = 0;
};

/// The image on rank 0's host, and the tile of it that each rank works on.
template <class Exec>
class Mosaic {
 public:
  Mosaic(const Exec& exec, const Communicator& ranks, const PixelGrid& grid, index_t tile_rows)
      : exec_(exec),
        ranks_(&ranks),
        strip_rows_(std::clamp<index_t>(pixels_collected_at_once / grid.columns, 1, tile_rows)),
        image_(cpu_.empty<cf32>({ranks.rank() == 0 ? grid.rows : 0, grid.columns})) {
    if (!in_place()) tile_ = exec.template empty<cf32>({tile_rows, grid.columns});
    if constexpr (on_gpu) {
      strip_ = exec.template pinned<cf32>({strip_rows_, grid.columns});
      // The system maps the image's pages while the GPU works.
      mapping_ = std::async(std::launch::async, [image = image_] { std::fill_n(image.data(), image.size(), cf32{}); });
    }
  }

  const Tensor<cf32, 2>& image() const { return image_; }

  Tensor<cf32, 2> blank_tile(index_t top, index_t rows) const {
    const Tensor<cf32, 2> tile = in_place() ? rows_of(image_, top, top + rows) : rows_of(tile_, 0, rows);
    exec_.assign(tile, cf32{});
    return tile;
  }

  /// Puts the sum of the ranks' tiles in the image, a strip at a time.
  void collect(const Tensor<cf32, 2>& tile, index_t top) const {
    if (mapping_.valid()) mapping_.wait();
    for (index_t first = 0; first < tile.shape()[0]; first += strip_rows_) {
      const index_t end = std::min(first + strip_rows_, tile.shape()[0]);
      const Tensor<cf32, 2> strip = on_gpu ? rows_of(strip_, 0, end - first) : rows_of(tile, first, end);
      if (on_gpu) exec_.copy(strip, rows_of(tile, first, end));
      ranks_->reduce(strip);
      if (on_gpu && ranks_->rank() == 0) cpu_.copy(rows_of(image_, top + first, top + end), strip);
    }
  }

 private:
  static constexpr bool on_gpu = std::is_same_v<Exec, Gpu>;

  bool in_place() const { return !on_gpu && ranks_->rank() == 0; }

  Exec exec_;
  const Communicator* ranks_;
  Host cpu_ = cpu_of(*ranks_);
  index_t strip_rows_;
  Tensor<cf32, 2> image_;
  Tensor<cf32, 2> tile_;
  Tensor<cf32, 2> strip_;
  std::future<void> mapping_;
};

template <class Exec>
FormedImage form_on(const Exec& exec, const Division& division, Collection& collection, const PixelGrid& grid,
                    const ImagingOptions& options, const Communicator& ranks, Stopwatch& clock) {
  Pipeline<Exec> pipeline(exec, collection.sampling(), grid, options, division);
  const Mosaic<Exec> mosaic(exec, ranks, grid, division.tile_rows);
  FormedImage formed{mosaic.image(), std::is_same_v<Exec, Gpu> ? "GPU" : "CPU", 0, {}};
  ImagingTimes& times = formed.times;
  std::optional<Profile> backprojection;
  times.starting = clock.lap();

  Progress progress("imaging");
  const auto pulses = static_cast<double>(division.end_pulse - division.first_pulse);
  for (index_t top = 0; top < grid.rows; top += division.tile_rows, ++formed.tiles) {
    const Patch patch{top, 0, std::min(division.tile_rows, grid.rows - top), grid.columns};
    const Tensor<cf32, 2> tile = mosaic.blank_tile(top, patch.rows);
    if (options.profile) backprojection.emplace(exec);
    const Schedule schedule(collection, division.first_pulse, division.end_pulse, grid, patch, division.limits);
    pipeline.add(schedule, tile, top, [&](index_t pulse) {
      const double part = static_cast<double>(pulse - division.first_pulse) / pulses;
      progress.update(static_cast<double>(top) + part * static_cast<double>(patch.rows),
                      static_cast<double>(grid.rows));
    });
    times.forming += clock.lap();
    if (backprojection) times.backprojection += backprojection->report().kernels.seconds;
    mosaic.collect(tile, top);
    times.collecting += clock.lap();
  }
  times.waiting = pipeline.seconds_waited();
  return formed;
}

}  // namespace

FormedImage form_image(Collection& collection, const PixelGrid& grid, const ImagingOptions& options,
                       const Communicator& ranks) {
  Stopwatch clock;
  if (wants_gpu(options.device)) {
    const Gpu gpu = gpu_of(ranks);
    return form_on(gpu, divide(collection, grid, options, ranks, &gpu), collection, grid, options, ranks, clock);
  }
  const Division division = divide(collection, grid, options, ranks, nullptr);
  return form_on(cpu_of(ranks), division, collection, grid, options, ranks, clock);
}

}  // namespace app
