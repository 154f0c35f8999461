// The complex functions against std::complex<long double>, whose cuts and special values are C's, as NumPy's are.
#include <complex>
#include <numbers>

#include "kernels/math/complex_functions.hpp"
#include "support/scalar_targets.hpp"

namespace weft::test {
namespace {

using Wide = std::complex<long double>;
constexpr long double wide_ln2 = std::numbers::ln2_v<long double>;

Wide exact_expm1(Wide z) {
  return std::abs(z) < 1 ? 2.0L * std::exp(z / 2.0L) * std::sinh(z / 2.0L) : std::exp(z) - 1.0L;
}

Wide exact_log1p(Wide z) { return std::abs(z) < 0.5L ? 2.0L * std::atanh(z / (z + 2.0L)) : std::log(z + 1.0L); }

/// The arguments on which a function is compared, and how.
enum Domain : std::uint8_t {
  everywhere,  ///< Special values and signs too.
  moderate,    ///< Parts from 2^-20 to 16 in size.
  small,       ///< Parts from 2^-20 to 1.1 in size, for functions that amplify the rounding of an intermediate value.
};

// Each row: a name, the domain, the bound in ulp of the result's larger part, Weft's expression and the exact one.
#define WEFT_COMPLEX_CASES(CASE)                                                                       \
  CASE(Abs, everywhere, 2, math::abs(z), std::hypot(z.real(), z.imag()))                               \
  CASE(Angle, everywhere, 4, math::angle(z), std::arg(z))                                              \
  CASE(Sqrt, everywhere, 3, math::sqrt(z), std::sqrt(z))                                               \
  CASE(Exp, everywhere, 6, math::exp(z), std::exp(z))                                                  \
  CASE(Log, everywhere, 6, math::log(z), std::log(z))                                                  \
  CASE(Sin, everywhere, 6, math::sin(z), std::sin(z))                                                  \
  CASE(Cos, everywhere, 6, math::cos(z), std::cos(z))                                                  \
  CASE(Tan, everywhere, 10, math::tan(z), std::tan(z))                                                 \
  CASE(Sinh, everywhere, 6, math::sinh(z), std::sinh(z))                                               \
  CASE(Cosh, everywhere, 6, math::cosh(z), std::cosh(z))                                               \
  CASE(Tanh, everywhere, 10, math::tanh(z), std::tanh(z))                                              \
  CASE(Arcsin, everywhere, 6, math::arcsin(z), std::asin(z))                                           \
  CASE(Arccos, everywhere, 6, math::arccos(z), std::acos(z))                                           \
  CASE(Arctan, everywhere, 6, math::arctan(z), std::atan(z))                                           \
  CASE(Arcsinh, everywhere, 6, math::arcsinh(z), std::asinh(z))                                        \
  CASE(Arccosh, everywhere, 6, math::arccosh(z), std::acosh(z))                                        \
  CASE(Arctanh, everywhere, 6, math::arctanh(z), std::atanh(z))                                        \
  CASE(Expj, everywhere, 6, math::expj(z), std::exp(Wide(-z.imag(), z.real())))                        \
  CASE(Log2, everywhere, 6, math::log2(z), std::log(z) / wide_ln2)                                     \
  CASE(Log10, everywhere, 6, math::log10(z), std::log(z) / std::numbers::ln10_v<long double>)          \
  CASE(Rint, everywhere, 0, math::rint(z), Wide(std::rint(z.real()), std::rint(z.imag())))             \
  CASE(Isnan, everywhere, 0, math::isnan(z), std::isnan(z.real()) || std::isnan(z.imag()))             \
  CASE(Isinf, everywhere, 0, math::isinf(z), std::isinf(z.real()) || std::isinf(z.imag()))             \
  CASE(Isfinite, everywhere, 0, math::isfinite(z), std::isfinite(z.real()) && std::isfinite(z.imag())) \
  CASE(Rsqrt, moderate, 6, math::rsqrt(z), 1.0L / std::sqrt(z))                                        \
  CASE(Log1p, moderate, 6, math::log1p(z), exact_log1p(z))                                             \
  CASE(Product, moderate, 3, z* w, z* w)                                                               \
  CASE(Quotient, moderate, 4, z / w, z / w)                                                            \
  CASE(Expm1, small, 6, math::expm1(z), exact_expm1(z))                                                \
  CASE(Exp2, small, 6, math::exp2(z), std::exp(z* wide_ln2))                                           \
  CASE(Pow, small, 40, math::pow(z, w), std::pow(z, w))

#define WEFT_DEFINE(Name, where, bound, computed, exact)                                   \
  struct Name {                                                                            \
    static constexpr const char* name = #Name;                                             \
    static constexpr Domain domain = where;                                                \
    static constexpr double ulps = bound;                                                  \
    template <class T>                                                                     \
    WEFT_INLINE Complex<T> operator()(Complex<T> z, [[maybe_unused]] Complex<T> w) const { \
      return computed;                                                                     \
    }                                                                                      \
    static Wide reference(Wide z, [[maybe_unused]] Wide w) { return exact; }               \
  };
WEFT_COMPLEX_CASES(WEFT_DEFINE)

bool is_within(Domain domain, Wide z) {
  const auto [least, most] = std::minmax({std::abs(z.real()), std::abs(z.imag())});
  return domain == everywhere ||
         (!std::isnan(std::norm(z)) && least > 0x1p-20L && most < (domain == small ? 1.1L : 16.0L));
}

template <class T>
double error_of(Complex<T> value, Wide exact, Wide z) {
  // C leaves some signs open when an argument has no phase.
  const bool has_signs = !std::isnan(z.real() + z.imag()) && !(std::isinf(z.real()) && std::isinf(z.imag())) &&
                         !std::isnan(exact.real()) && !std::isnan(exact.imag());
  const auto part_error = [&](T part, long double wanted, long double other) {
    const long double scale =
        std::isfinite(static_cast<T>(other)) ? std::max(std::abs(wanted), std::abs(other)) : wanted;
    if (!has_signs) return ulps_from(std::abs(part), std::abs(wanted), scale);
    return wanted == 0 && std::signbit(part) != std::signbit(wanted) ? HUGE_VAL : ulps_from(part, wanted, scale);
  };
  return std::max(part_error(value.re, exact.real(), exact.imag()), part_error(value.im, exact.imag(), exact.real()));
}

template <class T, class Function, class... Family>
void expect_accurate(Target target, const Arguments<Complex<T>>& in) {
  const std::vector<Complex<T>> out = apply_on<Function, Family...>(target, in.x, in.y);
  WorstError worst;
  for (std::size_t i = 0; i < out.size(); ++i) {
    const Wide z = in.x[i];
    const Wide w = in.y[i];
    if (!is_within(Function::domain, z) || !is_within(Function::domain, w)) continue;
    worst.add(error_of(out[i], Function::reference(z, w), z), i);
  }
  const Wide z = in.x[worst.index];
  const Wide value = out[worst.index];
  EXPECT_LE(worst.ulps, Function::ulps) << Function::name << z << " gave " << value << ", not "
                                        << Function::reference(z, in.y[worst.index]);
}

template <class T, class... Functions>
void expect_all_accurate(Target target) {
  const Arguments<T> parts = sample_arguments<T>(300);
  Arguments<Complex<T>> in;
  for (std::size_t i = 0; i < parts.x.size(); ++i) {
    in.x.emplace_back(parts.x[i], parts.y[i]);
    in.y.emplace_back(parts.y[(i + 9) % parts.y.size()], parts.x[(i + 18) % parts.x.size()]);
  }
  (expect_accurate<T, Functions, Functions...>(target, in), ...);
}

#define WEFT_LIST(Name, ...) , Name

WEFT_TARGET_SUITE(ComplexFunctions);

TEST_P(ComplexFunctions, AreAccurateInFloat) { expect_all_accurate<float WEFT_COMPLEX_CASES(WEFT_LIST)>(GetParam()); }

TEST_P(ComplexFunctions, AreAccurateInDouble) { expect_all_accurate<double WEFT_COMPLEX_CASES(WEFT_LIST)>(GetParam()); }

TEST(ComplexPower, FollowsNumPyAtZeroAndAtIntegers) {
  EXPECT_EQ(math::pow(cf32{0}, cf32{0}), cf32{1});
  EXPECT_EQ(math::pow(cf32{0}, cf32{2, 1}), cf32{0});
  EXPECT_TRUE(math::isnan(math::pow(cf32{0}, cf32{-1})));
  EXPECT_EQ(math::pow(cf32{0, 1}, cf32{2}), cf32{-1});
  EXPECT_EQ(math::pow(cf64{1, 2}, cf64{6}), (cf64{117, 44}));
  EXPECT_EQ(math::pow(cf64{1, 1}, cf64{-3}), (cf64{-0.25, -0.25}));
}

TEST(ComplexDivision, DoesNotOverflowEarly) {
  EXPECT_EQ((cf32{0x1p100F, 0x1p100F} / cf32{0x1p100F, -0x1p100F}), (cf32{0, 1}));
  EXPECT_EQ((cf32{0x1p-100F} / cf32{0, 0x1p-100F}), (cf32{0, -1}));
  EXPECT_EQ((cf32{1, -1} / cf32{0}), (cf32{HUGE_VALF, -HUGE_VALF}));
}

}  // namespace
}  // namespace weft::test
