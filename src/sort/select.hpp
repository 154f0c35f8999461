/// @file
/// Listing the marked ones among many elements on the GPU, in order.
///
/// Each group of 32 threads has a stretch of its own. One kernel notes and counts the marks, which tells the host how
/// much room the list needs, and a second fills it.
#pragma once

#include "kernels/gpu/portability.hpp"
#include "sort/steps.hpp"

namespace weft::detail::sorting {

inline constexpr int select_threads = 256;
inline constexpr int select_groups = select_threads / shuffle_threads;
/// The elements for which a group has a word of marks in each thread.
inline constexpr int select_piece = shuffle_threads * shuffle_threads;
inline constexpr std::size_t select_shared_bytes = sizeof(std::uint16_t) * select_piece * select_groups;

template <class Step>
struct Selecting {
  Step step;
  index_t size;
  index_t stretch;       ///< A whole number of pieces.
  std::uint32_t* marks;  ///< A bit for each element of every stretch.
  index_t* counts;       ///< For each block, and then for each group.

  WEFT_DEVICE index_t group() const { return index_t{blockIdx.x} * select_groups + threadIdx.x / shuffle_threads; }
};

WEFT_DEVICE int lane_in_group() { return static_cast<int>(threadIdx.x % shuffle_threads); }

/// A bit for each thread of this one's group whose `vote` is true.
WEFT_DEVICE std::uint32_t votes_in_group(bool vote) {
  return static_cast<std::uint32_t>(ballot(vote) >> (threadIdx.x % lane_count() - lane_in_group()));
}

template <class Marks>
WEFT_KERNEL(select_threads)
note_marks(const Selecting<Marks> job) {
  constexpr int together = 8;
  const index_t first = job.group() * job.stretch;
  index_t count = 0;
  for (index_t next = first; next < first + job.stretch; next += index_t{together} * shuffle_threads) {
    Array<index_t, together> places;
    WEFT_UNROLL
    for (int k = 0; k < together; ++k)
      places[k] = lesser(next + index_t{k} * shuffle_threads + lane_in_group(), job.size - 1);
    const auto marked = job.step(places);
    const auto left =
        static_cast<int>(lesser<index_t>(greater<index_t>(job.size - next, 0), together * shuffle_threads));
    std::uint32_t own = 0;
    WEFT_UNROLL
    for (int k = 0; k < together; ++k) {
      const std::uint32_t votes = votes_in_group(marked[k] && k * shuffle_threads + lane_in_group() < left);
      own = k == lane_in_group() ? votes : own;
      count += __popc(votes);
    }
    if (lane_in_group() < together) job.marks[next / shuffle_threads + lane_in_group()] = own;
  }
  auto* const shared = shared_memory<index_t>();
  if (lane_in_group() == 0) shared[threadIdx.x / shuffle_threads] = job.counts[gridDim.x + job.group()] = count;
  __syncthreads();
  if (threadIdx.x > 0) return;
  for (int group = 1; group < select_groups; ++group) count += shared[group];
  job.counts[blockIdx.x] = count;
}

template <class List>
WEFT_KERNEL(select_threads)
list_marks(const Selecting<List> job) {
  const int lane = lane_in_group();
  index_t rank = 0;
  for (unsigned block = lane; block < blockIdx.x; block += shuffle_threads) rank += job.counts[block];
  if (lane < static_cast<int>(threadIdx.x / shuffle_threads)) rank += job.counts[gridDim.x + job.group() - 1 - lane];
  for (int half = shuffle_threads / 2; half > 0; half /= 2) rank += shuffle_down(rank, half);
  rank = shuffle_from(rank, 0);

  // Each thread spreads a word of marks into a list, from which neighbouring threads then take neighbouring results.
  auto* const places = shared_memory<std::uint16_t>() + std::size_t{threadIdx.x / shuffle_threads} * select_piece;
  const index_t first = job.group() * job.stretch;
  for (index_t next = first; next < first + job.stretch; next += select_piece) {
    std::uint32_t own = job.marks[next / shuffle_threads + lane];
    const auto found = static_cast<int>(__popc(own));
    int end = found;
    for (int distance = 1; distance < shuffle_threads; distance *= 2) {
      const int earlier = shuffle_from(end, greater(lane - distance, 0));
      end += lane >= distance ? earlier : 0;
    }
    const int count = shuffle_from(end, shuffle_threads - 1);
    for (int k = end - found; own != 0; own &= own - 1) {
      places[k++] = static_cast<std::uint16_t>(lane * shuffle_threads + __ffs(static_cast<int>(own)) - 1);
    }
    __syncthreads();
    WEFT_NO_UNROLL
    for (int k = lane; k < count; k += shuffle_threads) job.step(rank + k, next + places[k]);
    rank += count;
    __syncthreads();
  }
}

}  // namespace weft::detail::sorting
