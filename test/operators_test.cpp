// Result types and values of the operators, against what NumPy 2 gives.
#include <cmath>
#include <complex>
#include <limits>
#include <random>

#include "dsl/functions.hpp"
#include "support/executors.hpp"

namespace weft::test {
namespace {

using std::int16_t, std::int32_t, std::int64_t, std::int8_t, std::uint32_t, std::uint64_t, std::uint8_t;
using testing::ElementsAre;
using testing::IsNan;

template <class T>
const Tensor<T, 1> of{};

template <class Expected, class E>
constexpr bool has_type(const E& /*expression*/) {
  return std::is_same_v<typename E::value_type, Expected>;
}

TEST(Promotion, TensorsMeetInTheNarrowestTypeThatHoldsBoth) {
  EXPECT_TRUE(has_type<bool>(of<bool> + of<bool>));
  EXPECT_TRUE(has_type<int8_t>(of<int8_t> + of<bool>));
  EXPECT_TRUE(has_type<int16_t>(of<int8_t> + of<uint8_t>));
  EXPECT_TRUE(has_type<int64_t>(of<int32_t> * of<uint32_t>));
  EXPECT_TRUE(has_type<double>(of<int64_t> - of<uint64_t>));
  EXPECT_TRUE(has_type<f16>(of<f16> + of<uint8_t>));
  EXPECT_TRUE(has_type<float>(of<f16> + of<int16_t>));
  EXPECT_TRUE(has_type<float>(of<f16> + of<bf16>));
  EXPECT_TRUE(has_type<double>(of<float> + of<int32_t>));
  EXPECT_TRUE(has_type<cf32>(of<cf32> * of<int16_t>));
  EXPECT_TRUE(has_type<cf64>(of<cf32> * of<double>));
  EXPECT_TRUE(has_type<cf32>(of<ci16> * of<ci16>));
  EXPECT_TRUE(has_type<double>(of<int8_t> / of<int8_t>));
  EXPECT_TRUE(has_type<bool>(of<float> < of<int64_t>));
}

TEST(Promotion, AScalarDoesNotWidenItsOwnKind) {
  EXPECT_TRUE(has_type<float>(2.5 * of<float>));
  EXPECT_TRUE(has_type<bf16>(of<bf16> / 3));
  EXPECT_TRUE(has_type<uint8_t>(of<uint8_t> + 1));
  EXPECT_TRUE(has_type<int64_t>(of<bool> + 1));
  EXPECT_TRUE(has_type<double>(of<int8_t> * 0.5));
  EXPECT_TRUE(has_type<double>(of<uint8_t> / 300));
  EXPECT_TRUE(has_type<cf32>(of<float> * std::complex<double>(0, 1)));
  EXPECT_TRUE(has_type<cf32>(of<cf32> * 0.5));
  EXPECT_TRUE(has_type<cf32>(of<ci16> * 0.5));
  EXPECT_TRUE(has_type<float>(where(of<bool>, of<float>, 0.0)));
  EXPECT_TRUE(has_type<float>(clip(of<float>, 0, 1.5)));
  EXPECT_TRUE(has_type<float>(where(of<bool>, 1.0F, 0)));
  EXPECT_TRUE(has_type<double>(hypot(of<int8_t>, 1e5)));
  EXPECT_TRUE(has_type<bool>(of<uint8_t> && 256));
  EXPECT_THAT(values(Host{}, clip(vector_on<uint8_t>(Host{}, {0, 255}), -1, 300)), ElementsAre(0, 255));
  EXPECT_ERROR("add: 300 is out of range for uint8", of<uint8_t> + 300);
  EXPECT_ERROR("multiply: -1 is out of range for uint32", of<uint32_t> * -1);
}

TEST(Promotion, FunctionsGiveNumPysTypes) {
  EXPECT_TRUE(has_type<f16>(sqrt(of<uint8_t>)));
  EXPECT_TRUE(has_type<float>(sin(of<int16_t>)));
  EXPECT_TRUE(has_type<double>(exp(of<int32_t>)));
  EXPECT_TRUE(has_type<float>(abs(of<cf32>)));
  EXPECT_TRUE(has_type<float>(abs2(of<ci16>)));
  EXPECT_TRUE(has_type<cf64>(expj(of<double>)));
  EXPECT_TRUE(has_type<int32_t>(floor(of<int32_t>)));
  EXPECT_TRUE(has_type<int8_t>(pow(of<bool>, of<bool>)));
}

TEST(Scalars, AreComputedAtOnceWithoutChangingStandardCalls) {
  EXPECT_NEAR(normcdf(1.0), 0.8413447460685429, 1e-15);
  EXPECT_EQ(abs2(cf32(3, 4)), 25);
  EXPECT_EQ(conj(cf64(1, 2)), cf64(1, -2));
  EXPECT_EQ(sign(cf64(3, -HUGE_VAL)), cf64(0, -1));
  EXPECT_TRUE(isnan(sign(cf64(HUGE_VAL, HUGE_VAL))));
  using std::pow, std::round, weft::pow, weft::round;
  EXPECT_EQ(pow(2, -1), 0.5);
  EXPECT_EQ(pow(2.0, 3), 8);
  EXPECT_EQ(round(2.5F), 3);
}

WEFT_TEST_SUITE(Operators);

constexpr int32_t lowest = std::numeric_limits<int32_t>::min();
constexpr int32_t highest = std::numeric_limits<int32_t>::max();
constexpr float nan = std::numeric_limits<float>::quiet_NaN();
constexpr float inf = std::numeric_limits<float>::infinity();

TYPED_TEST(Operators, IntegersWrapFloorAndNeverTrap) {
  const auto& exec = this->exec();
  const auto a = vector_on<int32_t>(exec, {7, -7, 7, 5, lowest, highest});
  const auto b = vector_on<int32_t>(exec, {2, 2, -2, 0, -1, 1});
  EXPECT_THAT(values(exec, a + b), ElementsAre(9, -5, 5, 5, highest, lowest));
  EXPECT_THAT(values(exec, floor_divide(a, b)), ElementsAre(3, -4, -4, 0, lowest, highest));
  EXPECT_THAT(values(exec, a % b), ElementsAre(1, 1, -1, 0, 0, 0));
  EXPECT_THAT(values(exec, a / b), ElementsAre(3.5, -3.5, -3.5, inf, 0x1p31, highest));
  EXPECT_THAT(values(exec, pow(a, b)), ElementsAre(49, 49, 0, 1, 0, highest));
  EXPECT_THAT(values(exec, abs(-a) * sign(b)), ElementsAre(7, 7, -7, 0, lowest, highest));
}

template <class T, class Exec>
void expect_exact_division(const Exec& exec) {
  std::mt19937 random(1);
  std::vector<T> a(5000);
  std::vector<T> b(a.size());
  for (T& value : a) value = static_cast<T>(static_cast<T>(random()) >> random() % 8);
  for (T& value : b) value = static_cast<T>(static_cast<T>(random()) >> random() % (8 * sizeof(T)));
  const auto quotients = values(exec, floor_divide(vector_on(exec, a), vector_on(exec, b)));
  const auto rests = values(exec, vector_on(exec, a) % vector_on(exec, b));
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (b[i] == 0) continue;
    const std::int64_t divisor = b[i];
    ASSERT_EQ(rests[i], (a[i] % divisor + divisor) % divisor) << a[i] << " % " << b[i];
    ASSERT_EQ(quotients[i], static_cast<T>((std::int64_t{a[i]} - rests[i]) / divisor)) << a[i] << " // " << b[i];
  }
}

TYPED_TEST(Operators, IntegersOfEverySizeDivideExactly) {
  expect_exact_division<int32_t>(this->exec());
  expect_exact_division<int16_t>(this->exec());
  expect_exact_division<uint16_t>(this->exec());
}

TYPED_TEST(Operators, WideIntegersFloor) {
  const auto& exec = this->exec();
  constexpr int64_t large = (int64_t{1} << 62) + 1;
  const auto a = vector_on<int64_t>(exec, {large, -large, large, -large, -6, -5});
  const auto b = vector_on<int64_t>(exec, {4, 4, -4, -4, 3, 0});
  constexpr int64_t quarter = large / 4;
  EXPECT_THAT(values(exec, floor_divide(a, b)), ElementsAre(quarter, -quarter - 1, -quarter - 1, quarter, -2, 0));
  EXPECT_THAT(values(exec, a % b), ElementsAre(1, 3, -3, -1, 0, 0));
}

TYPED_TEST(Operators, HalvesLoseOnlyTheirSign) {
  const auto& exec = this->exec();
  const auto x = vector_on<f16>(exec, {-1.5, 2, -0x1p-24, -inf, nan, -0.0});
  EXPECT_TRUE(has_type<f16>(abs(x)));
  EXPECT_THAT(values(exec, astype<float>(abs(x))), ElementsAre(1.5, 2, 0x1p-24, inf, IsNan(), 0));
  EXPECT_THAT(values(exec, signbit(abs(x))), testing::Each(false));
  EXPECT_EQ(static_cast<float>(abs(bf16(-3))), 3);
}

TYPED_TEST(Operators, IntegerPowersWrap) {
  const auto& exec = this->exec();
  const auto bases = vector_on<int32_t>(exec, {2, 3, -3, 0, -1, 7, 2});
  const auto exponents = vector_on<int32_t>(exec, {30, 19, 21, 16, -5, highest, 32});
  EXPECT_THAT(values(exec, pow(bases, exponents)),
              ElementsAre(1 << 30, 1162261467, -1870418611, 0, -1, -1227133513, 0));
}

TYPED_TEST(Operators, BitsAndLogic) {
  const auto& exec = this->exec();
  const auto a = vector_on<int8_t>(exec, {12, -8, 1, 0});
  const auto b = vector_on<int8_t>(exec, {2, 9, -1, 7});
  EXPECT_THAT(values(exec, ((a & b) | 16) ^ ~a), ElementsAre(-29, 31, -17, -17));
  EXPECT_THAT(values(exec, a << b), ElementsAre(48, 0, 0, 0));
  EXPECT_THAT(values(exec, a >> b), ElementsAre(3, -1, 0, 0));
  EXPECT_THAT(values(exec, (a && b > 0) || !(b != 7)), ElementsAre(true, true, false, true));
  EXPECT_THAT(values(exec, logical_xor(~(a <= 0), b >= 7)), ElementsAre(true, true, true, true));
}

TYPED_TEST(Operators, IntegersCompareExactly) {
  const auto& exec = this->exec();
  const auto a = vector_on<int64_t>(exec, {-1, (int64_t{1} << 60) + 1, 3});
  const auto b = vector_on<uint64_t>(exec, {~uint64_t{0}, uint64_t{1} << 60U, 3});
  EXPECT_THAT(values(exec, (a < b) + 2 * (a == b) + 4 * (b < a)), ElementsAre(1, 4, 2));
  const auto bytes = vector_on<uint8_t>(exec, {0, 255});
  EXPECT_THAT(values(exec, bytes < 300 && bytes > -1), ElementsAre(true, true));
}

TYPED_TEST(Operators, RealsFollowNumPy) {
  const auto& exec = this->exec();
  const auto a = vector_on<float>(exec, {5.5F, -5.5F, 1, nan, 2.5F});
  const auto b = vector_on<float>(exec, {-2, 2, 0.1F, 1, nan});
  EXPECT_THAT(values(exec, a % b), ElementsAre(-0.5F, 0.5F, 0.099999987F, IsNan(), IsNan()));
  EXPECT_THAT(values(exec, floor_divide(a, b)), ElementsAre(-3, -3, 9, IsNan(), IsNan()));
  EXPECT_THAT(values(exec, maximum(a, b)), ElementsAre(5.5F, 2, 1, IsNan(), IsNan()));
  EXPECT_THAT(values(exec, fmin(a, b)), ElementsAre(-2, -5.5F, 0.1F, 1, 2.5F));
  EXPECT_THAT(values(exec, round(clip(a, -1, 4))), ElementsAre(4, -1, 1, IsNan(), 2));
  EXPECT_THAT(values(exec, where(b == 0.1 || isnan(a), -1, a)), ElementsAre(5.5F, -5.5F, -1, -1, 2.5F));
}

TYPED_TEST(Operators, ComplexMixesWithReal) {
  const auto& exec = this->exec();
  const auto z = vector_on<cf32>(exec, {{3, 4}, {0, -2}});
  const auto iq = vector_on<ci16>(exec, {{1, -1}, {32767, 0}});
  const auto x = vector_on<float>(exec, {2, -1});
  EXPECT_THAT(values(exec, z * conj(z) / x + iq), ElementsAre(cf32(13.5F, -1), cf32(32763, 0)));
  EXPECT_THAT(values(exec, where(z == cf32(3, 4), make_complex(imag(z), real(z)), sign(z))),
              ElementsAre(cf32(4, 3), cf32(0, -1)));
}

TEST(OperatorsOnHost, SquareOnlyWhereEveryConstantExponentIsTwo) {
  const Host cpu;
  const auto n = vector_on<int32_t>(cpu, {3, -4, 65537});
  EXPECT_THAT(values(cpu, pow(n, 2)), ElementsAre(9, 16, 131073));
  EXPECT_THAT(values(cpu, pow(n, 3)), ElementsAre(27, -64, 196609));
  const auto nested = [&](double inner, double outer) { return values(cpu, n - power(pow(n, inner) - n, outer)); };
  EXPECT_THAT(nested(2, 2), ElementsAre(-33, -404, testing::DoubleEq(65537 - 0x1p32 * 65537 * 65537)));
  EXPECT_THAT(nested(2, 1), ElementsAre(-3, -24, testing::DoubleEq(65537 - 65536.0 * 65537)));
  EXPECT_THAT(nested(0, 2), ElementsAre(-1, -29, 65537 - 0x1p32));
}

TYPED_TEST(Operators, HalvesRoundAfterEachOperation) {
  const auto& exec = this->exec();
  const auto x = vector_on<f16>(exec, {2048, 0.5, 65504});
  EXPECT_THAT(values(exec, astype<float>(x + 1 + 1 + x)), ElementsAre(4096, 3, inf));
  EXPECT_THAT(values(exec, astype<float>(where(x > 3000, -x, x * (x < 1)))), ElementsAre(0, 0.5, -65504));
}

TYPED_TEST(Operators, ConversionToIntegersSaturates) {
  const auto& exec = this->exec();
  const auto x = vector_on<float>(exec, {-2.7F, 2.7F, 3e9F, -inf, nan});
  EXPECT_THAT(values(exec, astype<int32_t>(x)), ElementsAre(-2, 2, highest, lowest, 0));
  const auto bytes = exec.template empty<uint8_t>({5});
  exec.assign(bytes, x);
  EXPECT_THAT(elements(bytes), ElementsAre(0, 2, 255, 0, 0));
}

}  // namespace
}  // namespace weft::test
