/// @file
/// What reductions, scans and softmax share on the GPU: a team of threads for each line of elements.
#pragma once

#include "kernels/gpu/launch.hpp"
#include "kernels/gpu/packs.hpp"
#include "kernels/math/reducers.hpp"

namespace weft::detail {

inline constexpr int team_threads = 256;

/// The bytes of the largest state that threads exchange without shared memory.
inline constexpr int largest_shuffled = 32;

/// Loops that count in 32 bits where they can. Offsets always have 64.
struct Walk {
  index_t items;
  Loops<int> narrow;  ///< Of rank 0 when there are too many items.
  Loops<index_t> wide;

  void set(const Plan& plan);
};

/// How a launch deals out lines, each of which has one index along the kept axes.
///
/// A block's threads follow the order of memory: first `inner` lines, then a team's members, then more lines.
/// The grid has a block for each group of lines, and repeats them for each share of a line's length.
struct Teams {
  Walk lines;
  Divider<std::uint32_t> inner;
  Divider<std::uint32_t> members;
  Divider<std::uint32_t> groups;
  index_t first_group;  ///< Of this launch.
  int lines_per_block;
  bool shuffles;  ///< Whether each team is a power of two of neighbouring threads.
};

/// How a team holds a tile of its line. Member m's pack p starts at `p * members * width + m * lead`, and has its
/// elements `gap` apart: neighbours if memory allows wide accesses, and otherwise interleaved with the other members'.
struct LineShape {
  Teams teams;
  index_t length;
  int lead;
  Divider<std::uint32_t> gap;
};

/// The elements of a line that one thread holds.
template <class T>
inline constexpr int held_elements = lesser(16, 64 / int{sizeof(T)});

/// Reads states that an earlier pass left in memory.
template <class T>
using PlainReader = Program<Argument<T>, Tuple<MemorySource<T>>>;

#if WEFT_GPU_COMPILER

template <int N>
WEFT_DEVICE Array<index_t, N> offsets_at(const Walk& walk, const Steps<index_t>* steps, index_t number) {
  if (walk.narrow.rank == 0) return offsets_at<N>(walk.wide, steps, number);
  auto rest = static_cast<std::uint32_t>(number);
  Array<index_t, N> offsets;
  WEFT_UNROLL
  for (int k = 0; k < N; ++k) offsets[k] = steps[k].origin;
  const auto move_along = [&](int axis) {
    const std::uint32_t outer = walk.narrow.extents[axis].quotient(rest);
    advance(offsets, steps, axis, index_t{rest - outer * walk.narrow.extents[axis].divisor});
    rest = outer;
  };
  move_along(0);
  WEFT_NO_UNROLL
  for (int axis = 1; axis < walk.narrow.rank; ++axis) move_along(axis);
  return offsets;
}

/// One thread's place.
struct Seat {
  int member;
  int team;  ///< Within the block.
  index_t line;
  index_t share;
  bool live;  ///< False past the last line, where `line` is 0.

  WEFT_DEVICE explicit Seat(const Teams& teams) {
    const std::uint32_t row = teams.inner.quotient(threadIdx.x);
    const std::uint32_t outer = teams.members.quotient(row);
    const std::uint32_t round = teams.groups.quotient(blockIdx.x);
    member = static_cast<int>(row - outer * teams.members.divisor);
    team = static_cast<int>(threadIdx.x - (row - outer) * teams.inner.divisor);
    share = round;
    line = (teams.first_group + (blockIdx.x - round * teams.groups.divisor)) * teams.lines_per_block + team;
    live = line < teams.lines.items;
    if (!live) line = 0;
  }
};

/// How many of `N` elements that lie `gap` apart are among the next `remaining`.
template <int N, class Index>
WEFT_DEVICE int count_within(Index remaining, const Divider<std::uint32_t>& gap) {
  if (remaining > static_cast<int>((N - 1) * gap.divisor)) return N;
  return remaining > 0 ? static_cast<int>(gap.quotient(static_cast<std::uint32_t>(remaining) + gap.divisor - 1)) : 0;
}

template <int W, class Source>
WEFT_DEVICE auto load_spaced(const Source& source, index_t offset, index_t step, int count) {
  return load_pack<W>(source, offset, step, count);
}

/// Spaced and ragged packs are common here, so their addresses are worked out in 32 bits where those suffice.
template <int W, class T>
WEFT_DEVICE Pack<T, W> load_spaced(const MemorySource<T>& source, index_t offset, index_t step, int count) {
  constexpr index_t reach = (index_t{1} << 32) / W;
  if (W == 1 || (step == 1 && count == W) || step <= -reach || step >= reach) {
    return load_pack<W>(source, offset, step, count);
  }
  // Distances count from the lowest element, since an unsigned one is cheaper to add to a pointer.
  const auto stride = static_cast<std::uint32_t>(step);
  const std::uint32_t first = step < 0 ? static_cast<std::uint32_t>(1 - count) * stride : 0;
  const MemorySource<T> lowest{source.data + (offset - first)};
  Pack<T, W> pack;
  WEFT_UNROLL
  for (int i = 0; i < W; ++i) {
    pack.values[i] = lowest.load(first + static_cast<std::uint32_t>(lesser(i, count - 1)) * stride);
  }
  return pack;
}

/// A pack of each source, from `offsets[k] + place * strides[k]` on in steps of `gap * strides[k]`.
template <int W, std::size_t... I, class... Sources>
WEFT_DEVICE Tuple<Pack<typename Sources::value_type, W>...> load_along(
    [[maybe_unused]] const Slots<Indices<I...>, Sources...>& sources, [[maybe_unused]] const index_t* offsets,
    [[maybe_unused]] const index_t* strides, [[maybe_unused]] index_t place, [[maybe_unused]] index_t gap,
    [[maybe_unused]] int count) {
  return {{load_spaced<W>(get<I>(sources), offsets[I] + place * strides[I], gap * strides[I], count)}...};
}

/// A thread's packs within one tile of a line.
template <int W, int Packs>
struct HeldPacks {
  const LineShape& shape;
  int member;
  int length;  ///< Of the tile.

  WEFT_DEVICE int gap() const { return static_cast<int>(shape.gap.divisor); }
  WEFT_DEVICE int place(int pack) const {
    return pack * W * static_cast<int>(shape.teams.members.divisor) + member * shape.lead;
  }
  WEFT_DEVICE int count(int pack) const { return count_within<W>(length - place(pack), shape.gap); }

  /// Calls `take(pack, values)` for each pack that has elements, after starting all the loads.
  template <class Reader, class Take>
  WEFT_DEVICE void read(const Reader& reader, const index_t* offsets, const index_t* strides, const Take& take) const {
    decltype(load_along<W>(reader.sources, offsets, strides, 0, 0, 0)) in[Packs];
    WEFT_UNROLL
    for (int pack = 0; pack < Packs; ++pack) {
      if (place(pack) < length)
        in[pack] = load_along<W>(reader.sources, offsets, strides, place(pack), gap(), count(pack));
    }
    WEFT_UNROLL
    for (int pack = 0; pack < Packs; ++pack) {
      if (place(pack) < length) take(pack, compute_pack<W>(reader.formula, in[pack]));
    }
  }
};

template <class Reducer, class T>
WEFT_DEVICE T fold_by_shuffles(const Reducer& reducer, T total, int threads) {
  WEFT_NO_UNROLL
  for (int half = threads / 2; half > 0; half /= 2) total = reducer.combine(total, shuffle_down(total, half));
  return total;
}

/// Gives each team's member 0 the team's total. It may use a `T` of shared memory for each thread.
template <class Reducer, class T>
WEFT_DEVICE T fold_team(const Reducer& reducer, T total, const Teams& teams, int member) {
  const auto members = static_cast<int>(teams.members.divisor);
  T* const shared = shared_memory<T>();
  if constexpr (sizeof(T) <= largest_shuffled) {
    if (teams.shuffles) {
      total = fold_by_shuffles(reducer, total, lesser(members, shuffle_threads));
      if (members <= shuffle_threads) return total;
      const int parts = members / shuffle_threads;
      if (member % shuffle_threads == 0) shared[threadIdx.x / shuffle_threads] = total;
      __syncthreads();
      if (member >= shuffle_threads) return total;
      return fold_by_shuffles(reducer, shared[(threadIdx.x - member) / shuffle_threads + (member & (parts - 1))],
                              parts);
    }
  }
  for (int left = members; left > 1;) {
    const int half = (left + 1) / 2;
    if (member >= half && member < left) shared[threadIdx.x] = total;
    __syncthreads();
    if (member + half < left) total = reducer.combine(total, shared[threadIdx.x + half * teams.inner.divisor]);
    left = half;
  }
  return total;
}

#endif

}  // namespace weft::detail
