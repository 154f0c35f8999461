/// @file
/// Which pixels of a tile each GPU thread owns, chosen so that neighbouring lanes seldom meet in a memory bank.
#pragma once

#include "sar/gpu_pulses.hpp"

namespace weft::detail::sar {

// A thread owns every other pixel of one column. Its seat has 7 bits: the parity of its rows, then its column.
inline constexpr int tile_rows = 64;
inline constexpr int tile_columns = tile_threads / 2;
inline constexpr int thread_pixels = tile_rows / 2;

/// Lanes whose 16-byte loads pass through the banks together. They collide on different intervals that are equal
/// modulo this number.
inline constexpr int bank_lanes = 8;

/// The three bits of a seat that differ among those lanes. These make them a patch of 2 rows x 4 columns.
inline constexpr unsigned compact_lanes = 0b111;

/// Puts the thread number's lowest three bits where `lane_bits` says, and the others in the remaining places.
WEFT_DEVICE int seat_of(unsigned thread, unsigned lane_bits) {
  unsigned lane = thread % bank_lanes;
  unsigned rest = thread / bank_lanes;
  unsigned seat = 0;
  WEFT_UNROLL
  for (unsigned bit = 1; bit < tile_threads; bit *= 2) {
    const bool from_lane = (lane_bits & bit) != 0;
    seat |= (from_lane ? lane : rest) % 2 * bit;
    lane /= from_lane ? 2 : 1;
    rest /= from_lane ? 1 : 2;
  }
  return static_cast<int>(seat);
}

/// Whether a compact patch of pixels can reach around the banks. If not, no choice is better.
WEFT_INLINE bool lanes_can_collide(const Scene& scene) {
  const Vec3 across = advance({}, 3, scene.grid.column_step);
  const double diagonal =
      greater(length(advance(across, 1, scene.grid.row_step)), length(advance(across, -1, scene.grid.row_step)));
  return diagonal * scene.swath.bins_per_metre > bank_lanes - 1;
}

/// Tries every choice of lane bits on a sample of the pulses in [first, last), and returns the one that collides least.
/// The whole block calls it. The choice changes the speed alone: a pixel's sum is the same on any thread.
WEFT_DEVICE unsigned best_lane_bits(const Batch& batch, Vec3 centre, int first, int last) {
  constexpr int samples = 16;
  struct Slope {
    float per_row, per_column;
  };
  auto* const slopes = after_state<Slope>();
  auto* const best = reinterpret_cast<unsigned*>(slopes + samples);
  const Scene& scene = batch.plan.scene;
  const unsigned thread = threadIdx.x;
  if (thread < samples) {
    const Pulse& pulse = batch.placed[first + (last - first) * static_cast<int>(thread) / samples];
    const Vec3 sight = Sight(pulse.antennas[0], centre).direction + Sight(pulse.antennas[1], centre).direction;
    const double scale = scene.swath.bins_per_metre / 2;
    const auto bounded = [](double slope) { return math::abs(slope) < 0x1p20 ? static_cast<float>(slope) : 0.0F; };
    slopes[thread] = {bounded(scale * dot(sight, scene.grid.row_step)),
                      bounded(scale * dot(sight, scene.grid.column_step))};
  }
  if (thread == 0) *best = ~0U;
  __syncthreads();

  // A thread whose number has three bits set tries those.
  if (__popc(thread) == 3) {
    int seats[bank_lanes];
    WEFT_UNROLL
    for (int lane = 0; lane < bank_lanes; ++lane) seats[lane] = seat_of(lane, thread);
    unsigned passes = 0;
    WEFT_NO_UNROLL
    for (int sample = 0; sample < samples; ++sample) {
      const Slope slope = slopes[sample];
      unsigned visits = 0;  // four bits for each bank
      unsigned most = 0;
      WEFT_UNROLL
      for (const int seat : seats) {
        const float position = static_cast<float>(sample * 7 % samples) / samples +
                               static_cast<float>(seat & 1) * slope.per_row +
                               static_cast<float>(seat >> 1) * slope.per_column;
        const unsigned shift = 4 * (static_cast<unsigned>(__float2int_rd(position)) % bank_lanes);
        visits += 1U << shift;
        most = greater(most, visits >> shift & 15U);
      }
      passes += most;
    }
    atomicMin(best, passes * tile_threads + thread);
  }
  __syncthreads();
  return *best % tile_threads;
}

}  // namespace weft::detail::sar
