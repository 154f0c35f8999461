/// @file
/// Passing running totals between the blocks of one launch, so that a scan reads a long line only once.
///
/// Tiles come in groups of `team_threads`. Each posts its own total, but a group's last posts the running one:
///
///     t0 t1 ... t254 (t0 + ... + t255) | t256 t257 ...
///
/// So what precedes a tile is the sum of a fixed set of posts, whichever block is quickest.
#pragma once

#include "kernels/gpu/teams.hpp"

namespace weft::detail {

/// A post has a word for each 32 bits of a state, whose upper half says that it has arrived. So it needs no fence.
WEFT_INLINE constexpr index_t post_words(index_t state_size) { return ceil_div<index_t>(state_size, 4); }

/// How many tiles ahead a block prefetches.
inline constexpr int relay_lead = 128;

#if WEFT_GPU_COMPILER

/// One line's words, which start as zeros: the number of tiles taken, and then their posts. All of a block calls it.
template <class State>
struct Relay {
  unsigned long long* words;

  /// Tiles are taken in order, so a block waits only for those that are already running.
  WEFT_DEVICE index_t take_tile() const {
    auto* const tile = shared_memory<index_t>();
    if (threadIdx.x == 0) *tile = static_cast<index_t>(atomicAdd(words, 1ULL));
    __syncthreads();
    return *tile;
  }

  /// Posts this tile's total, and returns that of all the tiles before it.
  template <class Reducer>
  WEFT_DEVICE State exchange(index_t tile, const State& total, const Teams& teams) const {
    constexpr int last = team_threads - 1;
    const auto member = static_cast<int>(threadIdx.x);
    const auto place = static_cast<int>(tile & last);
    if (member == 0 && place != last) post(tile, total);
    const index_t awaited = tile - place + (member == last ? -1 : member);
    State before = awaited >= 0 && awaited < tile ? await(awaited) : Reducer::identity();
    __syncthreads();
    before = fold_team(Reducer{}, before, teams, member);
    if (member == 0 && place == last) post(tile, Reducer::combine(before, total));
    State* const shared = shared_memory<State>() + team_threads;
    if (member == 0) *shared = before;
    __syncthreads();
    return *shared;
  }

 private:
  WEFT_DEVICE volatile unsigned long long* post_of(index_t tile) const {
    return words + 1 + tile * post_words(sizeof(State));
  }

  WEFT_DEVICE void post(index_t tile, const State& state) const {
    auto* next = post_of(tile);
    by_words(state, [&](unsigned word) {
      *next++ = 1ULL << 32U | word;
      return word;
    });
  }

  WEFT_DEVICE State await(index_t tile) const {
    auto* next = post_of(tile);
    return by_words(State{}, [&](unsigned /*word*/) {
      unsigned long long word = 0;
      while (word == 0) word = *next;
      ++next;
      return static_cast<unsigned>(word);
    });
  }
};

#endif

}  // namespace weft::detail
