/// @file
/// How resampling is shared among a GPU's blocks and threads.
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
  bool prefetches;  ///< Whether a tile has whole frames, so that its samples lie together.
  Grid grid;
};

inline constexpr int strand_threads = 128;

/// The taps that a thread takes at a time. The default filter gives a strand three times as many.
inline constexpr int strand_step = 7;

/// The outputs whose sums a thread holds.
WEFT_FN constexpr int strand_run(std::size_t sample_size) { return sample_size > 8 ? 8 : 16; }

/// The plan of `gpu_strands.hpp`. A team's task is one run of one residue's outputs.
struct Strands {
  int team;         ///< Threads, which take the strands in turn.
  int teams;        ///< In a block.
  int adder_shift;  ///< Two to this power of threads add up each output.
  index_t steps;    ///< Through a strand's taps.
  index_t tasks;
  Divider<std::uint64_t> residues;
  Divider<std::uint64_t> runs;  ///< Of one residue in one row.

  Grid grid() const { return {ceil_div<index_t>(tasks, teams), strand_threads}; }
};

/// The cheapest plan, or neither if separate sums are cheaper still.
struct GpuPlan {
  std::optional<Tiling> tiling;
  std::optional<Strands> strands;
};

GpuPlan plan_on_gpu(const Evaluation& evaluation, const Geometry& geometry, int sample_size, int tap_size,
                    int products);

}  // namespace weft::detail::resampling
