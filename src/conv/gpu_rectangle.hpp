/// @file
/// Copying a rectangle of any strides between global and shared memory.
#pragma once

#include "kernels/core/sources.hpp"
#include "kernels/gpu/portability.hpp"
#include "kernels/math/promotion.hpp"

namespace weft::detail::convolution {

inline constexpr int tile_thread_bits = 7;
inline constexpr int tile_threads = 1 << tile_thread_bits;
inline constexpr int narrow_lane_bits = 4;

/// How a block's threads share the copying of a rectangle: in teams, each with a row at a time.
struct CopyTeams {
  int lane_bits;
  bool down;  ///< Whether neighbouring threads belong to different teams, because memory runs down the columns.
};

template <class T>
WEFT_DEVICE T load_aligned(const T* from) {
  return MemorySource<T>{const_cast<T*>(from)}.load(0);
}

/// A rectangle in global memory, and its place in shared memory.
template <class Global, class Staged>
struct Rectangle {
  Global* global;
  index_t row_step;
  index_t step;
  Staged* staged;
  int pitch;
  int rows;
  int columns;

  /// Calls `body(global, staged, left, lanes)` for this thread's batches of `Batch` elements, `lanes` apart in a row.
  /// Element k exists if `left > k * lanes`.
  template <int Batch, class Body>
  WEFT_DEVICE void for_each_batch(CopyTeams teams, index_t stride, const Body& body) const {
    const auto thread = static_cast<int>(threadIdx.x);
    const int lanes = 1 << teams.lane_bits;
    const int team_count = tile_threads >> teams.lane_bits;
    const int lane = teams.down ? thread >> (tile_thread_bits - teams.lane_bits) : thread & (lanes - 1);
    WEFT_NO_UNROLL
    for (int row = teams.down ? thread & (team_count - 1) : thread >> teams.lane_bits; row < rows; row += team_count) {
      Global* far = global + (row * row_step + lane * stride);
      Staged* near = staged + (row * pitch + lane);
      WEFT_NO_UNROLL
      for (int left = columns - lane; left > 0;
           left -= Batch * lanes, far += stride * lanes * Batch, near += Batch * lanes) {
        body(far, near, left, lanes);
      }
    }
  }

  /// Calls `move(global, staged)` for each element.
  template <int Batch, class Move>
  WEFT_DEVICE void walk(CopyTeams teams, index_t stride, const Move& move) const {
    for_each_batch<Batch>(teams, stride, [&](Global* far, Staged* near, int left, int lanes) {
      WEFT_UNROLL
      for (int k = 0; k < Batch; ++k, far += lanes * stride, near += lanes) {
        if (left > k * lanes) move(far, near);
      }
    });
  }

  /// The same, with constant offsets for contiguous rows. Otherwise addresses cost as much as ten taps.
  template <class Move>
  WEFT_DEVICE void walk_quickly(CopyTeams teams, const Move& move) const {
    const CopyTeams narrow{narrow_lane_bits, false};
    const CopyTeams whole{tile_thread_bits, false};
    if (step != 1 || teams.down) return walk<4>(teams, step, move);
    if (teams.lane_bits == narrow_lane_bits) return walk<8>(narrow, 1, move);
    walk<8>(whole, 1, move);
  }

  /// Narrow samples pass through registers, so a batch is loaded before any of it is used.
  WEFT_DEVICE void convert_to_shared(CopyTeams teams) const {
    constexpr int batch = 10;
    for_each_batch<batch>(teams, step, [&](Global* far, Staged* near, int left, int lanes) {
      using Bits = Either<sizeof(Global) == 4, std::uint32_t, Either<sizeof(Global) == 2, std::uint16_t, std::uint8_t>>;
      Bits loaded[batch] = {};
      WEFT_UNROLL
      for (int k = 0; k < batch; ++k, far += lanes * step) {
        if (left > k * lanes) loaded[k] = *reinterpret_cast<const Bits*>(far);
      }
      WEFT_UNROLL
      for (int k = 0; k < batch; ++k, near += lanes) {
        if (left > k * lanes)
          MemorySource<Staged>{near}.store(0, convert<Staged>(bit_cast<std::remove_const_t<Global>>(loaded[k])));
      }
    });
  }
};

}  // namespace weft::detail::convolution
