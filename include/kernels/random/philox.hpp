/// @file
/// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3", 2011).
#pragma once

#include "kernels/core/tuple.hpp"

namespace weft::detail {

/// A counter, or the 128 random bits that it gives.
using RandomBlock = Array<std::uint32_t, 4>;

template <class Word>
struct DoubleWord {
  Word low;
  Word high;
};

WEFT_INLINE DoubleWord<std::uint32_t> wide_product(std::uint32_t a, std::uint32_t b) {
  const std::uint64_t product = std::uint64_t{a} * b;
  return {static_cast<std::uint32_t>(product), static_cast<std::uint32_t>(product >> 32U)};
}

WEFT_INLINE DoubleWord<std::uint64_t> wide_product(std::uint64_t a, std::uint64_t b) {
#if WEFT_DEVICE_PASS
  return {a * b, __umul64hi(a, b)};
#else
  return {a * b, static_cast<std::uint64_t>(__uint128_t{a} * b >> 64U)};
#endif
}

/// One draw's bits. The key is the seed, and the counter is the block's number followed by the draw's.
class Philox {
 public:
  Philox() = default;  // for iterators, which must have a default
  Philox(std::uint64_t seed, std::uint64_t draw) : draw_(halves(draw)) {
    for (std::uint32_t round = 0; round < rounds; ++round) {
      keys_[round] = {halves(seed).low + round * 0x9E3779B9U, halves(seed).high + round * 0xBB67AE85U};
    }
  }

  WEFT_INLINE RandomBlock operator()(std::uint64_t number) const { return scramble(halves(number)); }

  /// `Word` may be a vector of words, with its own `wide_product`.
  template <class Word>
  WEFT_INLINE Array<Word, 4> scramble(const DoubleWord<Word>& number) const {
    return from_round<0>(number.low, number.high, Word(draw_.low), Word(draw_.high));
  }

 private:
  static constexpr std::uint32_t rounds = 10;

  /// GCC keeps vectors in memory if this is a loop, or if its products are const.
  template <std::uint32_t Round, class Word>
  WEFT_INLINE Array<Word, 4> from_round(const Word& a, const Word& b, const Word& c, const Word& d) const {
    if constexpr (Round == rounds) {
      return {{a, b, c, d}};
    } else {
      DoubleWord<Word> first = wide_product(a, 0xD2511F53U);
      DoubleWord<Word> second = wide_product(c, 0xCD9E8D57U);
      return from_round<Round + 1>(second.high ^ b ^ Word(keys_[Round].low), second.low,
                                   first.high ^ d ^ Word(keys_[Round].high), first.low);
    }
  }

  static WEFT_INLINE DoubleWord<std::uint32_t> halves(std::uint64_t bits) {
    return {static_cast<std::uint32_t>(bits), static_cast<std::uint32_t>(bits >> 32U)};
  }

  DoubleWord<std::uint32_t> draw_;
  DoubleWord<std::uint32_t> keys_[rounds];  // worked out once, which spares a GPU a third of its instructions
};

}  // namespace weft::detail
