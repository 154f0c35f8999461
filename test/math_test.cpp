// The real functions against the C library's long double ones.
#include <numbers>

#include "kernels/math/real.hpp"
#include "support/scalar_targets.hpp"

namespace weft::test {
namespace {

using Wide = long double;
constexpr Wide wide_pi = std::numbers::pi_v<Wide>;

Wide exact_sinc(Wide x) {
  if (x == 0) return 1;
  const Wide fraction = std::remainder(x, Wide{1});
  return (std::fmod(x - fraction, Wide{2}) == 0 ? 1 : -1) * std::sin(wide_pi * fraction) / (wide_pi * x);
}

// The argument's rounding error, even in long double, would show in the far tail.
Wide exact_normcdf(Wide x) {
  const Wide t = -x / std::numbers::sqrt2_v<Wide>;
  const Wide excess = x < 0 && x > -40 ? std::fma(x, x / 2, -(t * t)) - std::fma(t, t, -(t * t)) : 0;
  return std::erfc(t) / 2 * (1 - excess);
}

Wide exact_logaddexp(Wide x, Wide y) {
  return x == y ? x + std::numbers::ln2_v<Wide> : std::max(x, y) + std::log1p(std::exp(-std::abs(x - y)));
}

// Each row: a name, the bound in ulp, Weft's expression and the exact one.
#define WEFT_REAL_CASES(CASE)                                                                     \
  CASE(Abs, 0, math::abs(x), std::abs(x))                                                         \
  CASE(Sqrt, 0.501, math::sqrt(x), std::sqrt(x))                                                  \
  CASE(Rsqrt, 2, math::rsqrt(x), 1 / std::sqrt(x))                                                \
  CASE(Cbrt, 4, math::cbrt(x), std::cbrt(x))                                                      \
  CASE(Exp, 4, math::exp(x), std::exp(x))                                                         \
  CASE(Exp2, 4, math::exp2(x), std::exp2(x))                                                      \
  CASE(Expm1, 4, math::expm1(x), std::expm1(x))                                                   \
  CASE(Log, 4, math::log(x), std::log(x))                                                         \
  CASE(Log2, 4, math::log2(x), std::log2(x))                                                      \
  CASE(Log10, 4, math::log10(x), std::log10(x))                                                   \
  CASE(Log1P, 4, math::log1p(x), std::log1p(x))                                                   \
  CASE(Sin, 4, math::sin(x), std::sin(x))                                                         \
  CASE(Cos, 4, math::cos(x), std::cos(x))                                                         \
  CASE(Tan, 4, math::tan(x), std::tan(x))                                                         \
  CASE(Arcsin, 4, math::arcsin(x), std::asin(x))                                                  \
  CASE(Arccos, 4, math::arccos(x), std::acos(x))                                                  \
  CASE(Arctan, 4, math::arctan(x), std::atan(x))                                                  \
  CASE(Sinh, 4, math::sinh(x), std::sinh(x))                                                      \
  CASE(Cosh, 4, math::cosh(x), std::cosh(x))                                                      \
  CASE(Tanh, 4, math::tanh(x), std::tanh(x))                                                      \
  CASE(Arcsinh, 4, math::arcsinh(x), std::asinh(x))                                               \
  CASE(Arccosh, 4, math::arccosh(x), std::acosh(x))                                               \
  CASE(Arctanh, 4, math::arctanh(x), std::atanh(x))                                               \
  CASE(Erf, 4, math::erf(x), std::erf(x))                                                         \
  CASE(Floor, 0, math::floor(x), std::floor(x))                                                   \
  CASE(Ceil, 0, math::ceil(x), std::ceil(x))                                                      \
  CASE(Trunc, 0, math::trunc(x), std::trunc(x))                                                   \
  CASE(NearestWhole, 0, math::nearest_whole(x), std::rint(x))                                     \
  CASE(Rint, 0, math::rint(x), std::rint(x))                                                      \
  CASE(Isnan, 0, math::isnan(x), std::isnan(x))                                                   \
  CASE(Isinf, 0, math::isinf(x), std::isinf(x))                                                   \
  CASE(Isfinite, 0, math::isfinite(x), std::isfinite(x))                                          \
  CASE(Signbit, 0, math::signbit(x), std::signbit(x))                                             \
  CASE(Erfc, 8, math::erfc(x), std::erfc(x))                                                      \
  CASE(Normcdf, 6, math::normcdf(x), exact_normcdf(x))                                            \
  CASE(Sinc, 5, math::sinc(x), exact_sinc(x))                                                     \
  CASE(Deg2rad, 2, math::deg2rad(x), x / 180 * wide_pi)                                           \
  CASE(Rad2deg, 2, math::rad2deg(x), x / wide_pi * 180)                                           \
  CASE(Angle, 0, math::angle(x), std::atan2(Wide{0}, x))                                          \
  CASE(ExpjReal, 4, math::expj(x).re, std::cos(x))                                                \
  CASE(ExpjImag, 4, math::expj(x).im, std::sin(x))                                                \
  CASE(Pow, 4, math::pow(x, y), std::pow(x, y))                                                   \
  CASE(Arctan2, 4, math::arctan2(x, y), std::atan2(x, y))                                         \
  CASE(Hypot, 2, math::hypot(x, y), std::hypot(x, y))                                             \
  CASE(Copysign, 0, math::copysign(x, y), std::copysign(x, y))                                    \
  CASE(Fmod, 0, math::fmod(x, y), std::fmod(x, y))                                                \
  CASE(Nextafter, 0, math::nextafter(x, y), std::nextafter(static_cast<T>(x), static_cast<T>(y))) \
  CASE(Logaddexp, 4, math::logaddexp(x, y), exact_logaddexp(x, y))

#define WEFT_DEFINE(Name, bound, computed, exact)               \
  struct Name {                                                 \
    static constexpr const char* name = #Name;                  \
    static constexpr double ulps = bound;                       \
    template <class T>                                          \
    WEFT_INLINE T operator()(T x, [[maybe_unused]] T y) const { \
      return static_cast<T>(computed);                          \
    }                                                           \
    template <class T>                                          \
    static Wide reference(Wide x, [[maybe_unused]] Wide y) {    \
      return exact;                                             \
    }                                                           \
  };
WEFT_REAL_CASES(WEFT_DEFINE)

template <class T, class Function, class... Family>
void expect_accurate(Target target, const Arguments<T>& in) {
  const std::vector<T> out = apply_on<Function, Family...>(target, in.x, in.y);
  WorstError worst;
  for (std::size_t i = 0; i < out.size(); ++i) {
    const Wide exact = Function::template reference<T>(in.x[i], in.y[i]);
    // logaddexp crosses zero, where its error is that of the terms. The zeros of sinc have no sign to get right.
    const Wide scale = std::is_same_v<Function, Logaddexp> ? std::max(std::abs(exact), Wide{1}) : exact;
    const bool wrong_zero =
        exact == 0 && std::signbit(out[i]) != std::signbit(exact) && !std::is_same_v<Function, Sinc>;
    worst.add(wrong_zero ? HUGE_VAL : ulps_from(out[i], exact, scale), i);
  }
  EXPECT_LE(worst.ulps, Function::ulps) << Function::name << "(" << in.x[worst.index] << ", " << in.y[worst.index]
                                        << ") gave " << out[worst.index];
}

template <class T, class... Functions>
void expect_all_accurate(Target target) {
  const Arguments<T> in = sample_arguments<T>(1000);
  (expect_accurate<T, Functions, Functions...>(target, in), ...);
}

#define WEFT_LIST(Name, ...) , Name

WEFT_TARGET_SUITE(RealFunctions);

TEST_P(RealFunctions, AreAccurateInFloat) { expect_all_accurate<float WEFT_REAL_CASES(WEFT_LIST)>(GetParam()); }

TEST_P(RealFunctions, AreAccurateInDouble) { expect_all_accurate<double WEFT_REAL_CASES(WEFT_LIST)>(GetParam()); }

/// Exponents that span the range of results, which magnify any error of the logarithm, after a run of squares.
template <class T>
void expect_hard_powers(Target target) {
  Arguments<T> in;
  std::mt19937_64 random(2);
  const auto within = [&](double end) { return std::uniform_real_distribution<>(-end, end)(random); };
  for (int i = 0; i < 20000; ++i) {
    in.x.push_back(static_cast<T>(std::exp2(within(i % 2 == 0 ? 1 : 0.1))));
    in.y.push_back(static_cast<T>(within(1.2 * std::numeric_limits<T>::max_exponent) / std::log2(in.x.back())));
  }
  std::fill_n(in.y.begin(), 100, T{2});
  expect_accurate<T, Pow WEFT_REAL_CASES(WEFT_LIST)>(target, in);
}

TEST_P(RealFunctions, PowersAreAccurateOverTheirRange) {
  expect_hard_powers<float>(GetParam());
  expect_hard_powers<double>(GetParam());
}

TEST_P(RealFunctions, RemaindersAreExactBesideMultiplesOfTheDivisor) {
  Arguments<double> in;
  std::mt19937_64 random(3);
  while (in.x.size() < 30000) {
    const auto divisor = detail::bit_cast<double>(random() >> (in.x.size() % 10 == 0 ? 12 + random() % 52 : 0));
    const double multiple = divisor * static_cast<double>(random() >> (34 + random() % 30));
    in.x.insert(in.x.end(), {std::nextafter(multiple, 0), multiple, std::nextafter(multiple, 2 * multiple)});
    in.y.insert(in.y.end(), 3, divisor);
  }
  expect_accurate<double, Fmod WEFT_REAL_CASES(WEFT_LIST)>(GetParam(), in);
}

template <class T>
concept HasFloor = requires(T x) { math::floor(x); };
static_assert(HasFloor<float> && HasFloor<double> && !HasFloor<cf32>);

}  // namespace
}  // namespace weft::test
