// Random values on the host, in batches: first the blocks' bits, and then their values, both in vector registers.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include "host/lanes.hpp"
#include "kernels/random/source.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace weft::detail {
namespace {

constexpr int batch_blocks = 128;

/// Batches are rounded up to this many blocks, so that no loop ends in scalar code.
constexpr int block_group = 16;

struct alignas(64) Batch {
  std::uint64_t numbers[2][batch_blocks / 2];  ///< Of the even blocks, and of the odd ones.
  std::uint32_t words[4][batch_blocks];
  std::uint32_t rejected[batch_blocks];  ///< A bit for each value.

  std::uint64_t& number(index_t block) { return numbers[block & 1][block >> 1]; }
};

template <int Bytes>
using Longs = Lanes<std::uint64_t, Bytes>;

// Compilers do not find these instructions by themselves.
#ifdef __x86_64__
void multiply_low_halves(Longs<16>& a, const Longs<16>& b) {
  a.vector = Longs<16>::Vector(_mm_mul_epu32(__m128i(a.vector), __m128i(b.vector)));
}
__attribute__((target("avx2"))) void multiply_low_halves(Longs<32>& a, const Longs<32>& b) {
  a.vector = Longs<32>::Vector(_mm256_mul_epu32(__m256i(a.vector), __m256i(b.vector)));
}
__attribute__((target("avx512f"))) void multiply_low_halves(Longs<64>& a, const Longs<64>& b) {
  a.vector = Longs<64>::Vector(_mm512_maskz_mul_epu32(0xFF, __m512i(a.vector), __m512i(b.vector)));
}
#else
void multiply_low_halves(Longs<16>& a, const Longs<16>& b) {
  a.vector = (a.vector & UINT32_MAX) * (b.vector & UINT32_MAX);
}
#endif

/// Words in the low halves of 64-bit lanes, where processors multiply them. The high halves hold anything.
/// Philox is one long chain of instructions, so two registers go through it side by side.
template <class Wide>
struct Words {
  using Vector = typename Wide::Vector;
  Wide first;
  Wide second;

  WEFT_INLINE Words(const Vector& one, const Vector& other) : first(one), second(other) {}
  WEFT_INLINE explicit Words(const std::uint32_t& word) {
    using Halves __attribute__((vector_size(sizeof(Vector)))) = std::uint32_t;
    first.vector = second.vector = reinterpret_cast<Vector>(Halves{} + word);
  }

  WEFT_INLINE Words operator^(const Words& other) const {
    return {first.vector ^ other.first.vector, second.vector ^ other.second.vector};
  }

  WEFT_INLINE DoubleWord<Words> halves() const { return {*this, {first.vector >> 32U, second.vector >> 32U}}; }

  friend WEFT_INLINE DoubleWord<Words> wide_product(const Words& a, std::uint32_t b) {
    Words product = a;
    multiply_low_halves(product.first, Words(b).first);
    multiply_low_halves(product.second, Words(b).second);
    return product.halves();
  }

  /// The two registers' words alternate.
  WEFT_INLINE void store(std::uint32_t* to) const {
    const Vector both = (first.vector & UINT32_MAX) | second.vector << 32U;
    std::memcpy(to, &both, sizeof(both));
  }
};

template <class Number, class Wide>
struct Scramble {
  WEFT_FLATTEN static void run(const Philox& philox, Batch& batch, int blocks) {
    for (index_t pair = 0; pair < blocks / 2; pair += Wide::count) {
      Words<Wide> numbers(Wide::load(batch.numbers[0] + pair).vector, Wide::load(batch.numbers[1] + pair).vector);
      auto block = philox.scramble(numbers.halves());
#pragma GCC unroll 4
      for (int word = 0; word < 4; ++word) block[word].store(batch.words[word] + 2 * pair);
    }
  }
};

/// Returns whether any value was rejected.
template <class Distribution>
WEFT_FLATTEN bool make_values(Distribution distribution, Batch& batch, int blocks,
                              typename Distribution::value_type* values) {
  std::uint32_t any_rejected = 0;
  WEFT_SIMD
  for (int b = 0; b < blocks; ++b) {
    const RandomBlock block{{batch.words[0][b], batch.words[1][b], batch.words[2][b], batch.words[3][b]}};
    std::uint32_t rejected = 0;
#pragma GCC unroll 4
    for (int i = 0; i < Distribution::per_block; ++i) {
      values[b * Distribution::per_block + i] = distribution(block, i);
      if constexpr (variates::may_reject<Distribution>) rejected |= distribution.rejects(block, i) ? 1U << i : 0;
    }
    if constexpr (variates::may_reject<Distribution>) batch.rejected[b] = rejected;
    any_rejected |= rejected;
  }
  return any_rejected != 0;
}

/// What `RandomSource::values_of` gives for a batch of blocks.
template <class Distribution>
struct BatchValues {
  static constexpr int per_block = Distribution::per_block;
  alignas(64) typename Distribution::value_type values[batch_blocks * per_block];

  /// `batch` needs only the numbers of its first `blocks` blocks.
  BatchValues(const RandomSource<Distribution>& source, Batch& batch, int blocks) {
    const int rounded = ceil_div(blocks, block_group) * block_group;
    for (int b = blocks; b < rounded; ++b) batch.number(b) = 0;
    with_widest_lanes<Scramble, std::uint64_t>()(source.philox, batch, rounded);
    const bool rejected =
        Multiversioned<make_values<Distribution>>::best()(source.distribution, batch, rounded, values);
    if constexpr (variates::may_reject<Distribution>) {
      if (rejected) redraw(source, batch, blocks);
    }
  }

 private:
  /// Each attempt leaves at most half as many values to draw, on average.
  void redraw(const RandomSource<Distribution>& source, Batch& batch, int blocks) {
    Batch next;
    int origins[batch_blocks];
    int count = 0;
    for (int b = 0; b < blocks; ++b) {
      next.number(count) = batch.number(b) + next_attempt;
      origins[count] = b;
      count += batch.rejected[b] != 0 ? 1 : 0;
    }
    const BatchValues again(source, next, count);
    for (int k = 0; k < count; ++k) {
      for (std::uint32_t places = batch.rejected[origins[k]]; places != 0; places &= places - 1) {
        values[origins[k] * per_block + std::countr_zero(places)] =
            again.values[k * per_block + std::countr_zero(places)];
      }
    }
  }
};

}  // namespace

template <class Distribution>
void read_run(const RandomSource<Distribution>& source, index_t offset, index_t step, index_t count,
              typename Distribution::value_type* to) {
  using Source = RandomSource<Distribution>;
  constexpr int per_block = Source::per_block;
  Batch batch;
  for (index_t length = 0; count > 0; count -= length, offset += length * step, to += length) {
    if (std::abs(step) > per_block) {
      // No two elements share a block.
      length = std::min<index_t>(count, batch_blocks);
      for (index_t i = 0; i < length; ++i) batch.number(i) = Source::block_of(offset + i * step);
      const BatchValues<Distribution> made(source, batch, static_cast<int>(length));
      for (index_t i = 0; i < length; ++i) to[i] = made.values[i * per_block + Source::place_of(offset + i * step)];
      continue;
    }
    const int ahead = step < 0 ? Source::place_of(offset) : per_block - 1 - Source::place_of(offset);
    length = step == 0 ? count : std::min(count, ((batch_blocks - 1) * per_block + ahead) / std::abs(step) + 1);
    const index_t last = offset + (length - 1) * step;
    const std::uint64_t first = Source::block_of(std::min(offset, last));
    const int blocks = static_cast<int>(Source::block_of(std::max(offset, last)) - first) + 1;
    for (std::uint64_t pair = 0; 2 * pair < static_cast<std::uint64_t>(blocks); ++pair) {
      batch.numbers[0][pair] = first + 2 * pair;
      batch.numbers[1][pair] = first + 2 * pair + 1;
    }
    const BatchValues<Distribution> made(source, batch, blocks);
    const auto* const start = made.values + (offset - static_cast<index_t>(first) * per_block);
    if (step == 1) {
      std::copy_n(start, length, to);
    } else {
      for (index_t i = 0; i < length; ++i) to[i] = start[i * step];
    }
  }
}

template void read_run(const RandomSource<variates::Uniform<float>>&, index_t, index_t, index_t, float*);
template void read_run(const RandomSource<variates::Uniform<double>>&, index_t, index_t, index_t, double*);
template void read_run(const RandomSource<variates::Normal<float>>&, index_t, index_t, index_t, float*);
template void read_run(const RandomSource<variates::Normal<double>>&, index_t, index_t, index_t, double*);
template void read_run(const RandomSource<variates::Normal<cf32>>&, index_t, index_t, index_t, cf32*);
template void read_run(const RandomSource<variates::Normal<cf64>>&, index_t, index_t, index_t, cf64*);
template void read_run(const RandomSource<variates::Integers<uint32_t>>&, index_t, index_t, index_t, uint32_t*);
template void read_run(const RandomSource<variates::Integers<uint64_t>>&, index_t, index_t, index_t, uint64_t*);

}  // namespace weft::detail
