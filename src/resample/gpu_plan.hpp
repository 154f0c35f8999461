/// @file
/// How the banded product is shared among a GPU's blocks and threads.
#pragma once

#include <optional>

#include "kernels/gpu/launch.hpp"
#include "resample/polyphase.hpp"

namespace weft::detail::resampling {

/// Shared memory is read in packs of this many bytes.
inline constexpr int pack_bytes = 16;

/// A team of neighbouring threads has one group and neighbouring frames. Its packs then fill the banks once.
inline constexpr int team_threads = 8;

inline constexpr int frames_per_thread = 4;
inline constexpr int team_frames = team_threads * frames_per_thread;

/// The taps of one column of a group.
inline constexpr int column_bytes = 32;

inline constexpr int most_tile_threads = 128;

/// Registers are limited so that this many threads fit on a multiprocessor.
inline constexpr int resident_threads = 4 * most_tile_threads;

/// A tile is some groups of some frames. Frames are numbered through the whole batch, so a tile may span rows.
///
/// Each frame has one line of samples in shared memory. If frames overlap, a window runs on into the following
/// lines, and each row ends with `halo` frames that have no outputs.
struct Tiling {
  Bands bands;
  int frames;  ///< In a tile.
  int groups;  ///< In a tile.
  int slices;  ///< The teams that share each window.
  int run;     ///< The packs in a slice.
  int passes;  ///< A window is `passes` times `slices` runs long.
  int halo;
  int line_packs;
  index_t group_tiles;
  index_t frame_tiles;
  int line_pitch;   ///< In packs. The pitches are odd.
  int tap_pitch;    ///< From slice to slice, in packs.
  int sum_pitch;    ///< From frame to frame, in packs.
  int taps_at;      ///< In packs. The samples start shared memory, and the sums replace them.
  int tables_at;    ///< Likewise.
  int load_shift;   ///< Two to this power of threads load each line of samples.
  int store_shift;  ///< Likewise for outputs.
  bool stores_packs;
  Grid grid;
};

/// The cheapest tiling, unless separate sums are cheaper still.
std::optional<Tiling> plan_tiles(const Evaluation& evaluation, const Geometry& geometry, int sample_size, int tap_size,
                                 int products);

}  // namespace weft::detail::resampling
