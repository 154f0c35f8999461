// Every 16-bit value, and every boundary between two of them, against the formats' definitions.
#include "kernels/math/half.hpp"

#include "support/scalar_targets.hpp"

namespace weft::test {
namespace {

template <class H>
constexpr int fraction_bits = std::is_same_v<H, f16> ? 10 : 7;
template <class H>
constexpr int infinity_bits = 0x7FFF >> fraction_bits<H> << fraction_bits<H>;

/// The value of a pattern with no sign, where infinity's counts as the next power of two.
template <class H>
double decode(int bits) {
  constexpr int bias = (infinity_bits<H> >> fraction_bits<H>) / 2;
  const int exponent = std::max(bits >> fraction_bits<H>, 1);
  return std::ldexp(bits - ((exponent - 1) << fraction_bits<H>), exponent - bias - fraction_bits<H>);
}

template <class To>
struct Convert {
  template <class From>
  WEFT_INLINE To operator()(From value, From /*unused*/) const {
    return static_cast<To>(value);
  }
};

template <class To, class From>
std::vector<To> convert(Target target, const std::vector<From>& values) {
  return apply_on<Convert<To>>(target, values, values);
}

template <class H>
void expect_exact_round_trips(Target target) {
  std::vector<H> all(0x10000);
  for (int bits = 0; bits < 0x10000; ++bits) all[bits].bits = static_cast<std::uint16_t>(bits);
  const std::vector<float> wide = convert<float>(target, all);
  const std::vector<H> back = convert<H>(target, wide);
  for (int bits = 0; bits < 0x10000; ++bits) {
    const int magnitude = bits & 0x7FFF;
    if (magnitude > infinity_bits<H>) {
      ASSERT_TRUE(std::isnan(wide[bits])) << bits;
      ASSERT_GT(back[bits].bits & 0x7FFF, infinity_bits<H>) << bits;
    } else {
      const double size = magnitude == infinity_bits<H> ? HUGE_VAL : decode<H>(magnitude);
      ASSERT_EQ(static_cast<double>(wide[bits]), bits == magnitude ? size : -size) << bits;
      ASSERT_EQ(back[bits].bits, bits);
    }
  }
}

template <class H, class From>
void expect_nearest_even(Target target) {
  using Limits = std::numeric_limits<From>;
  std::vector<From> values;
  std::vector<int> expected;
  const auto add = [&](From value, int bits) {
    values.insert(values.end(), {value, -value});
    expected.insert(expected.end(), {bits, bits | 0x8000});
  };
  for (int below = 0; below < infinity_bits<H>; ++below) {
    const auto tie = static_cast<From>((decode<H>(below) + decode<H>(below + 1)) / 2);
    add(std::nextafter(tie, From{0}), below);
    add(tie, below + below % 2);
    add(std::nextafter(tie, Limits::infinity()), below + 1);
  }
  add(Limits::denorm_min(), 0);
  add(Limits::max(), infinity_bits<H>);
  add(Limits::infinity(), infinity_bits<H>);
  // The NaN whose payload is only its lowest bit must not become infinity.
  values.push_back(detail::bit_cast<From>(detail::bit_cast<detail::WordOf<From>>(Limits::infinity()) + 1));
  const std::vector<H> rounded = convert<H>(target, values);
  for (std::size_t i = 0; i < expected.size(); ++i) ASSERT_EQ(rounded[i].bits, expected[i]) << values[i];
  EXPECT_GT(rounded.back().bits & 0x7FFF, infinity_bits<H>);
}

WEFT_TARGET_SUITE(Halves);

TEST_P(Halves, WidenExactlyAndReturn) {
  expect_exact_round_trips<f16>(GetParam());
  expect_exact_round_trips<bf16>(GetParam());
}

TEST_P(Halves, RoundFloatsToNearestEven) {
  expect_nearest_even<f16, float>(GetParam());
  expect_nearest_even<bf16, float>(GetParam());
}

TEST_P(Halves, RoundDoublesOnlyOnce) {
  expect_nearest_even<f16, double>(GetParam());
  expect_nearest_even<bf16, double>(GetParam());
}

TEST(HalvesFromIntegers, RoundOnlyOnce) {
  constexpr std::int64_t tie = (std::int64_t{1} << 60) + (std::int64_t{1} << 52);
  EXPECT_EQ(float{bf16(tie)}, 0x1p60F);
  EXPECT_EQ(float{bf16(tie + 1)}, 0x1.02p60F);
  EXPECT_EQ(float{bf16(-tie - 1)}, -0x1.02p60F);
  EXPECT_EQ(float{bf16(-tie + 1)}, -0x1p60F);
  EXPECT_EQ(float{bf16(~std::uint64_t{0})}, 0x1p64F);
  EXPECT_EQ(float{bf16((1 << 30) + (1 << 22) + 1)}, 0x1.02p30F);
  EXPECT_EQ(float{f16(std::int64_t{-3})}, -3.0F);
  EXPECT_EQ(float{f16(2049)}, 2048.0F);
}

}  // namespace
}  // namespace weft::test
