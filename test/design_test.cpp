// Windows and filter design, beside SciPy.
#include <cmath>

#include "dsl/filter_design.hpp"
#include "support/executors.hpp"
#include "support/scipy.hpp"

namespace weft::test {
namespace {

WEFT_TEST_SUITE(Design);

TYPED_TEST(Design, WindowsMatchScipy) {
  const auto& exec = this->exec();
  for (const Symmetry symmetry : {Symmetry::symmetric, Symmetry::periodic}) {
    for (const index_t n : {0, 1, 3, 8, 51, 1000}) {
      const auto check = [&]<class E>(const std::string& name, const E& window, const std::string& parameter = "") {
        const std::string call = detail::join({"signal.windows.", name, "(a, ", parameter, "sym=b)"});
        const auto expected = scipy<double, 1>(call, n, symmetry == Symmetry::symmetric);
        EXPECT_TRUE(agrees(exec.eval(window), expected, sizeof(typename E::value_type) == 4 ? 1e-6 : 1e-14))
            << call << n;
      };
      check("boxcar", boxcar<float>(n, symmetry));
      check("bartlett", bartlett<float>(n, symmetry));
      check("hann", hann<float>(n, symmetry));
      check("hamming", hamming<float>(n, symmetry));
      check("blackman", blackman<float>(n, symmetry));
      check("blackmanharris", blackmanharris(n, symmetry));
      check("nuttall", nuttall(n, symmetry));
      check("flattop", flattop<float>(n, symmetry));
      for (const double p : {0.0, 0.25, 1.0, 3.0}) check("tukey", tukey<float>(n, p, symmetry), detail::join({p, ","}));
      for (const double p : {7.5, 200.0}) check("gaussian", gaussian(n, p, symmetry), detail::join({p, ","}));
      for (const double p : {0.0, 5.0, 8.9, 9.5, 19.9, 21.0, 38.0}) {
        check("kaiser", kaiser<float>(n, p, symmetry), detail::join({p, ","}));
        check("kaiser", kaiser(n, p, symmetry), detail::join({p, ","}));
      }
    }
  }
  // SciPy's own window overflows here.
  const auto steep = scipy<double, 1>(
      "(lambda x: special.i0e(x) / special.i0e(900) * np.exp(x - 900))"
      "(900 * np.sqrt(1 - np.linspace(-1, 1, 301) ** 2))");
  EXPECT_TRUE(agrees(exec.eval(kaiser(301, 900)), steep, 1e-12));
  const auto impulse = scipy<double, 1>("signal.unit_impulse(5, 'mid')");
  EXPECT_TRUE(agrees(exec.eval(kaiser(5, 1e300)), impulse, 1e-12));
  EXPECT_TRUE(agrees(exec.eval(kaiser<float>(5, 1e20)), impulse, 1e-6));
  EXPECT_ERROR("hann: the length must be", hann(-1));
  EXPECT_ERROR("kaiser: beta must be finite", kaiser(8, NAN));
  EXPECT_ERROR("gaussian: the standard deviation", gaussian(8, 0));
  EXPECT_ERROR("tukey: alpha", tukey(8, NAN));
}

TYPED_TEST(Design, FirwinMatchesScipy) {
  const auto& exec = this->exec();
  const std::vector<std::vector<double>> bands{{300}, {100, 250}, {50, 120, 400}, {50, 120, 300, 450}};
  for (const std::vector<double>& cutoffs : bands) {
    for (const index_t taps : {1, 2, 31, 64, 1001}) {
      for (const int choice : {0, 1, 2, 3}) {
        const FirOptions options{.pass_zero = choice % 2 == 0, .scale = choice < 2, .fs = 1000};
        if (taps % 2 == 0 && (cutoffs.size() % 2 == 0) == options.pass_zero) {
          EXPECT_ERROR("firwin: a filter that passes the Nyquist frequency", firwin(taps, cutoffs, options));
          continue;
        }
        const auto reference = [&](const std::string& window) {
          return scipy<double, 1>("signal.firwin(a, b, pass_zero=c, scale=d, fs=1000, window=" + window + ")", taps,
                                  vector_on(exec, cutoffs), options.pass_zero, options.scale);
        };
        EXPECT_TRUE(agrees(exec.eval(firwin<float>(taps, cutoffs, options)), reference("'hamming'"), 1e-7));
        EXPECT_TRUE(agrees(exec.eval(firwin(kaiser(taps, 7), cutoffs, options)), reference("('kaiser', 7)"), 1e-13));
      }
    }
  }
  const auto stored = exec.eval(nuttall(40));
  EXPECT_TRUE(agrees(exec.eval(firwin(stored, {0.2, 0.5}, {.pass_zero = false})),
                     scipy<double, 1>("signal.firwin(40, [0.2, 0.5], pass_zero=False, window='nuttall')"), 1e-13));
  EXPECT_ERROR("firwin: there must be from 1 to 2^30 taps", firwin(0, 0.5));
  EXPECT_ERROR("firwin: there must be from 1 to 2^30 taps", firwin(kaiser(index_t{1} << 40, 5), 0.5));
  EXPECT_ERROR("firwin: the cutoff 1 is not between", firwin(11, 1));
  EXPECT_ERROR("firwin: the cutoffs must ascend", firwin(11, {0.5, 0.2}));
  EXPECT_ERROR("firwin: there must be a cutoff", firwin(11, std::vector<double>()));
  EXPECT_ERROR("firwin: the sample rate", firwin(11, 0.5, {.fs = 0}));
  EXPECT_ERROR("firwin: the window gives the passband a gain of 0", firwin(bartlett<float>(2), 0.5));
}

TEST(KaiserOrder, MatchesScipy) {
  for (const double decibels : {8.0, 20.0, 35.5, -60.0, 120.0}) {
    for (const double width : {0.3, 0.01, 1e-5}) {
      const auto expected = scipy<double, 1>("signal.kaiserord(a, b)", decibels, width);
      const auto [taps, beta] = kaiserord(decibels, width);
      EXPECT_EQ(taps, expected(0));
      EXPECT_DOUBLE_EQ(beta, expected(1));
      EXPECT_NEAR(kaiser_atten(taps, width), (scipy<double, 0>("signal.kaiser_atten(a, b)", taps, width)()), 1e-12);
    }
  }
  EXPECT_ERROR("kaiserord: the attenuation must be at least 8 dB", kaiserord(5, 0.1));
  EXPECT_ERROR("kaiserord: the width must be", kaiserord(60, 0));
  EXPECT_ERROR("more than 2^30 taps", kaiserord(60, 1e-12));
}

}  // namespace
}  // namespace weft::test
