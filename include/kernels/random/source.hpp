/// @file
/// The source of random values: an imagined array in which each block of bits gives a few neighbouring elements.
#pragma once

#include "kernels/gpu/packs.hpp"
#include "kernels/random/distributions.hpp"

namespace weft::detail {

/// A block's number has this many bits. Those above them count the attempts after a rejection.
inline constexpr unsigned random_index_bits = 52;
inline constexpr std::uint64_t next_attempt = std::uint64_t{1} << random_index_bits;

/// It is both the base of a leaf and its source.
template <class Distribution>
struct RandomSource {
  using value_type = typename Distribution::value_type;
  static constexpr int transforms = 0;
  static constexpr int per_block = Distribution::per_block;
  using Values = Array<value_type, per_block>;
  Philox philox;
  Distribution distribution;

  static WEFT_INLINE std::uint64_t block_of(index_t offset) { return static_cast<std::uint64_t>(offset) / per_block; }
  static WEFT_INLINE int place_of(index_t offset) { return static_cast<int>(offset) & (per_block - 1); }

  /// The elements from `number * per_block` on.
  WEFT_INLINE Values values_of(std::uint64_t number) const {
    Values values{};
    unsigned missing = (1U << per_block) - 1;
    WEFT_NO_UNROLL
    for (; missing != 0; number += next_attempt) {
      const RandomBlock block = philox(number);
      unsigned rejected = 0;
      WEFT_UNROLL
      for (int i = 0; i < per_block; ++i) {
        if ((missing >> i & 1U) != 0) values[i] = distribution(block, i);
        if constexpr (variates::may_reject<Distribution>) rejected |= distribution.rejects(block, i) ? 1U << i : 0;
      }
      if constexpr (!variates::may_reject<Distribution>) return values;
      missing &= rejected;
    }
    return values;
  }

  /// Without an index that would move `values` out of a GPU's registers.
  static WEFT_INLINE value_type pick(const Values& values, index_t offset) {
    const auto either = [offset](int bit, value_type even, value_type odd) { return (offset & bit) == 0 ? even : odd; };
    if constexpr (per_block == 1) {
      return values[0];
    } else if constexpr (per_block == 2) {
      return either(1, values[0], values[1]);
    } else {
      return either(2, either(1, values[0], values[1]), either(1, values[2], values[3]));
    }
  }

  WEFT_INLINE value_type load(index_t offset) const { return pick(values_of(block_of(offset)), offset); }
};

/// The host's vectorised loops, in `src/random/host.cpp`.
template <class Distribution>
void read_run(const RandomSource<Distribution>& source, index_t offset, index_t step, index_t count,
              typename Distribution::value_type* to);

#if WEFT_GPU_COMPILER

/// A pack that starts and ends with a block.
template <int W, class Source>
WEFT_DEVICE Pack<typename Source::value_type, W> whole_pack(const Source& source, index_t offset) {
  Pack<typename Source::value_type, W> pack;
  WEFT_UNROLL
  for (int block = 0; block < W / Source::per_block; ++block) {
    const typename Source::Values values = source.values_of(Source::block_of(offset) + block);
    WEFT_UNROLL
    for (int i = 0; i < Source::per_block; ++i) pack.values[block * Source::per_block + i] = values[i];
  }
  return pack;
}

template <int W, class Distribution>
WEFT_DEVICE Pack<typename Distribution::value_type, W> load_pack(const RandomSource<Distribution>& source,
                                                                 index_t offset, index_t step, int count) {
  using Source = RandomSource<Distribution>;
  if constexpr (W % Source::per_block == 0) {
    if (step == 1 && count == W && Source::place_of(offset) == 0) return whole_pack<W>(source, offset);
  }
  Pack<typename Source::value_type, W> pack{};
  // A misaligned, reversed or ragged pack still makes each of its blocks once.
  WEFT_NO_UNROLL
  for (int done = 0; done < count;) {
    const std::uint64_t number = Source::block_of(offset + done * step);
    const typename Source::Values values = source.values_of(number);
    WEFT_UNROLL
    for (int i = 0; i < W; ++i) {
      const index_t element = offset + lesser(i, count - 1) * step;
      if (Source::block_of(element) == number) {
        pack.values[i] = Source::pick(values, element);
        done = i + 1;
      }
    }
  }
  return pack;
}

#endif

}  // namespace weft::detail
