// Cosine and Hilbert transforms, waveforms, polynomials and peaks, beside SciPy.
#include <cmath>

#include "dsl/analytic.hpp"
#include "dsl/dct.hpp"
#include "dsl/frequencies.hpp"
#include "dsl/peaks.hpp"
#include "dsl/polynomials.hpp"
#include "dsl/waveforms.hpp"
#include "support/executors.hpp"
#include "support/far_rows.hpp"
#include "support/scipy.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;

WEFT_TEST_SUITE(Signals);

template <class T>
constexpr double tolerance = sizeof(detail::real_t<T>) == 4 ? 2e-6 : 1e-13;

/// Whether `x` has the value of a Python expression.
template <class Exec, class E, class... Arguments>
testing::AssertionResult matches(const Exec& exec, const E& x, const std::string& python,
                                 const Arguments&... arguments) {
  return agrees(exec.eval(x), scipy<cf64, E::rank>(python, arguments...), tolerance<typename E::value_type>)
         << " for " << python;
}

template <class Exec, class T>
void check_dct(const Exec& exec, const Tensor<T, 2>& x, const DctOptions& options) {
  const char* const norms[] = {"backward", "ortho", "forward"};
  const std::string call =
      detail::join({"dct(a, ", options.type, ", ", options.n.given ? std::to_string(options.n.value) : "None", ", ",
                    options.axis, ", '", norms[static_cast<int>(options.norm)], "')"});
  EXPECT_TRUE(matches(exec, dct(x, options), "fft." + call, x));
  EXPECT_TRUE(matches(exec, idct(x, options), "fft.i" + call, x));
}

TYPED_TEST(Signals, CosineTransformsMatchScipy) {
  const auto& exec = this->exec();
  for (const int type : {1, 2, 3, 4}) {
    for (const index_t n : {1, 2, 3, 8, 16, 17, 18, 19, 20, 127, 1024, 1025, 1030}) {
      if (type == 1 && n == 1) continue;
      for (const Norm norm : {Norm::backward, Norm::ortho, Norm::forward})
        check_dct(exec, random_tensor<float>(exec, {5, n}, n), {.type = type, .norm = norm});
      check_dct(exec, random_tensor<double>(exec, {2, n}, n), {.type = type, .norm = Norm::ortho});
    }
    // On a GPU, the FFT has a prime factor above 7: alone, after other passes, and too large for a block.
    for (const index_t half : {11, 127, 26, 242, 3520, 131})
      check_dct(exec, random_tensor<float>(exec, {half < 1000 ? 19 : 2, type == 1 ? half + 1 : 2 * half}, 5),
                {.type = type});
    const auto z = random_tensor<cf32>(exec, {12, 9}, 1);
    for (const index_t n : {7, 12, 20}) check_dct(exec, flip(z, 0), {.type = type, .n = n, .axis = 0});
    check_dct(exec, random_tensor<float>(exec, {66'000, type == 2 ? 18 : 3}, 2), {.type = type});
    check_dct(exec, random_tensor<float>(exec, {1, 72'000 + int{type == 1}}, 3), {.type = type});
  }
  const auto x = random_tensor<float>(exec, {3, 40}, 4);
  const auto y = exec.copy(x);
  exec.assign(y, idct(dct(y)));
  EXPECT_TRUE(agrees(y, x, 1e-6));
  exec.assign(y, dct(y));
  EXPECT_TRUE(agrees(y, exec.eval(dct(x)), 1e-6));
  EXPECT_EQ(exec.eval(dct(slice(x, range(0, 0)))).shape(), (Shape<2>{0, 40}));
  EXPECT_THAT(values(exec, dct(slice(x, range(0, 1), range(0, 0)), {.n = 2})), ElementsAre(0, 0));
  EXPECT_THAT(exec.explain(dct(x)), testing::HasSubstr(this->on_gpu ? "in one kernel" : "bins to cosine coefficients"));
  EXPECT_ERROR("dct: the type must be from 1 to 4", dct(x, {.type = 5}));
  EXPECT_ERROR("idct: for type 1, the length along axis 1", idct(x, {.type = 1, .n = 1}));
  EXPECT_ERROR("must be from 1 to 2^31, not 0", dct(x, {.n = 0}));
}

TYPED_TEST(Signals, CosineTransformsReachOffsetsPast32Bits) {
  const auto& exec = this->exec();
  with_far_rows<float>(exec, 100, [&](const Tensor<float, 2>& x) {
    for (const index_t axis : {0, 1}) {
      const auto expected = scipy<float, 2>("fft.dct(a, axis=int(b))", x, axis);
      exec.assign(x, dct(x, {.axis = axis}));
      EXPECT_TRUE(agrees(x, expected, 2e-6)) << axis;
    }
  });
}

TYPED_TEST(Signals, HilbertMatchesScipy) {
  const auto& exec = this->exec();
  for (const Shape<2>& shape : {Shape<2>{3, 1}, {2, 2}, {5, 3}, {4, 256}, {3, 1001}, {1, 50'000}, {66'000, 4}}) {
    const auto x = random_tensor<float>(exec, shape, 1);
    EXPECT_TRUE(matches(exec, hilbert(x), "signal.hilbert(a)", x));
  }
  const auto x = random_tensor<double>(exec, {30, 7}, 2);
  for (const index_t n : {21, 30, 64}) EXPECT_TRUE(matches(exec, hilbert(x, n, 0), "signal.hilbert(a, b, 0)", x, n));
  EXPECT_EQ(exec.eval(hilbert(slice(x, range(0, 0)))).shape(), (Shape<2>{0, 7}));
  EXPECT_ERROR("hilbert: the length along axis 1", hilbert(x, 0));
}

TYPED_TEST(Signals, UnwrapMatchesNumpy) {
  const auto& exec = this->exec();
  for (const Shape<2>& shape : {Shape<2>{0, 4}, {3, 1}, {2, 2}, {7, 1001}, {1, 200'000}, {66'000, 3}}) {
    const auto x = random_tensor<float>(exec, shape, 1);
    EXPECT_TRUE(matches(exec, unwrap(x, {.period = 0.5}), "np.unwrap(a, period=0.5)", x));
    EXPECT_TRUE(
        matches(exec, unwrap(x, {.axis = 0, .period = 2, .discont = 1.5}), "np.unwrap(a, 1.5, 0, period=2)", x));
  }
  // Steps of exactly half a period stay as they are, and those of one and a half keep their sign.
  for (const double last : {7.0, double{NAN}, double{INFINITY}}) {
    const auto x = vector_on<double>(exec, {0, 180, 0, 540, 0, 350, last, 10});
    EXPECT_TRUE(matches(exec, unwrap(x, {.period = 360}), "np.unwrap(a, period=360.0)", x));
  }
  const auto wrapped = exec.copy(scipy<double, 1>("np.angle(np.exp(3j * np.arange(100000)))"));
  EXPECT_TRUE(matches(exec, unwrap(wrapped), "3.0 * np.arange(100000)"));
  EXPECT_ERROR("unwrap: the period must be", unwrap(wrapped, {.period = 0}));
  EXPECT_ERROR("unwrap: ", unwrap(wrapped, {.axis = 1}));
}

TYPED_TEST(Signals, FrequenciesAndChirpsMatchScipy) {
  const auto& exec = this->exec();
  for (const index_t n : {1, 2, 7, 1000}) {
    EXPECT_TRUE(matches(exec, fftfreq(n, 0.01), "fft.fftfreq(a, 0.01)", n));
    EXPECT_TRUE(matches(exec, rfftfreq(n), "fft.rfftfreq(a)", n));
  }
  EXPECT_ERROR("fftfreq: the length must be at least 1", fftfreq(0));
  EXPECT_ERROR("rfftfreq: the spacing", rfftfreq(4, 0));

  // Millions of cycles, of which a phase in float would keep nothing.
  const auto t = exec.eval(linspace(0, 12, 5001));
  for (const double f1 : {3e5, 1e6, 2e6}) {
    const auto check = [&](auto method, const std::string& name) {
      const std::string real = "signal.chirp(a, 1e6, 10, b, method=" + name + ", phi=";
      EXPECT_TRUE(matches(exec, chirp<cf32>(t, 1e6, 10, f1, method, 30),
                          detail::join({real, "30) + 1j * ", real, "-60)"}), t, f1));
    };
    check(Sweep::linear, "'linear'");
    check(Sweep::quadratic, "'quadratic'");
    check(Sweep::quadratic_to_vertex, "'quadratic', vertex_zero=False");
    check(Sweep::logarithmic, "'logarithmic'");
    check(Sweep::hyperbolic, "'hyperbolic'");
  }
  EXPECT_TRUE(matches(exec, chirp(t, -1, 10, 2), "signal.chirp(a, -1, 10, 2)", t));
  EXPECT_ERROR("chirp: t1 must not be 0", chirp(t, 1, 0, 2));
  EXPECT_ERROR("chirp: a logarithmic sweep needs frequencies of one sign", chirp(t, -1, 1, 2, Sweep::logarithmic));
  EXPECT_ERROR("cannot start or end at frequency 0", chirp(t, 0, 1, 2, Sweep::hyperbolic));
}

TYPED_TEST(Signals, OscillatorDoesNotDrift) {
  const auto& exec = this->exec();
  EXPECT_THAT(values(exec, oscillator(1, 1, 1e8, 1'000'000'000)), ElementsAre(cf64(1, 0)));
  const index_t billion = 1'000'000'000;
  EXPECT_THAT(values(exec, slice(oscillator<cf32>(2 * billion, 1, 1e8), range(billion, none, billion / 2))),
              ElementsAre(cf32(1, 0), cf32(1, 0)));
  // Python's fractions are exact.
  const std::string exact =
      "(lambda F: np.exp(0.5j + 2j * np.pi * np.array([float(F(a) / F(b) * (c + n) % 1) for n in range(100)])))"
      "(__import__('fractions').Fraction)";
  constexpr index_t far = (index_t{1} << 51) + 0xFFFFFFC0;
  for (const double frequency : {0.0, 1e-3, -1234.567, 7e9}) {
    for (const index_t first : {index_t{0}, index_t{-50}, index_t{1} << 62}) {
      EXPECT_TRUE(matches(exec, oscillator(100, frequency, 48e3, first, 0.5), exact, frequency, 48e3, first));
      EXPECT_TRUE(
          matches(exec, oscillator<float>(100, frequency, 48e3, first, 0.5), exact + ".real", frequency, 48e3, first));
    }
    const auto end = range(far, none);
    EXPECT_TRUE(matches(exec, slice(oscillator(far + 100, frequency, 3, 0, 0.5), end), exact, frequency, 3, far));
    EXPECT_TRUE(matches(exec, slice(oscillator<cf32>(far + 100, frequency, 3, 0, 0.5), end), exact, frequency, 3, far));
  }
  EXPECT_ERROR("oscillator: the rate must be", oscillator(4, 1, 0));
  EXPECT_ERROR("oscillator: the frequency and the phase must be finite", oscillator(4, NAN));
}

TYPED_TEST(Signals, PolyvalMatchesNumpy) {
  const auto& exec = this->exec();
  const auto check = [&]<class T>(T /*type*/) {
    for (const index_t terms : {0, 1, 2, 30}) {
      for (const index_t n : {0, 1, 777}) {
        const auto p = flip(random_tensor<T>(exec, {terms}, 1));
        const auto x = transpose(random_tensor<T>(exec, {n, 3}, 2));
        EXPECT_TRUE(matches(exec, polyval(p, x), "np.polyval(a, b)", p, x));
      }
    }
  };
  check(float{});
  check(double{});
  check(cf32{});
  check(cf64{});
  const auto x = random_tensor<float>(exec, {70'001}, 3);
  EXPECT_TRUE(matches(exec, polyval(arange(5), x), "np.polyval(np.arange(5), a)", x));
  EXPECT_TRUE(matches(exec, polyval({3, 0, -1}, x), "np.polyval([3, 0, -1], a)", x));
  const auto spaced = slice(x, range(none, none, -3));
  EXPECT_TRUE(matches(exec, polyval({3, 0, -1}, spaced), "np.polyval([3, 0, -1], a)", spaced));
  EXPECT_TRUE(matches(exec, polyval({cf64(0, 1), cf64(2, 0)}, x), "np.polyval([1j, 2], a)", x));
  const auto wild = vector_on<float>(exec, {NAN, INFINITY, 2});
  EXPECT_TRUE(matches(exec, polyval({3}, wild), "np.polyval([3], a)", wild));
  for (const int terms : {1, 3}) {
    EXPECT_TRUE(matches(exec, polyval(arange(terms), wild), "np.polyval(np.arange(b), a)", wild, terms));
  }
  const auto complex_wild = vector_on<cf32>(exec, {{1, NAN}, {2, 3}});
  EXPECT_TRUE(
      matches(exec, polyval(vector_on<cf32>(exec, {{4, 5}}), complex_wild), "np.polyval([4 + 5j], a)", complex_wild));
  EXPECT_EQ(count_lines(exec.explain(2 * polyval({3, 0, -1}, x + 1)), "kernel"), 1);
}

TYPED_TEST(Signals, LegendreMatchesScipy) {
  const auto& exec = this->exec();
  const auto x = exec.eval(linspace(-1, 1, 301));
  const auto narrow = random_tensor<float>(exec, {3, 50}, 1);
  for (const index_t n : {0, 1, 2, 13, 60}) {
    EXPECT_TRUE(matches(exec, legendre(n, narrow), "special.eval_legendre(a, b)", n, narrow));
    for (const index_t m : {index_t{0}, index_t{1}, n / 2, n, n + 1})
      EXPECT_TRUE(matches(exec, legendre(n, m, x), "special.lpmv(b, a, c) if b <= a else 0 * c", n, m, x));
    const std::string each =
        "[(-1)**m * special.lpmv(m, a, b) * (special.gamma(a - m + 1) / special.gamma(a + m + 1) * ";
    EXPECT_TRUE(matches(exec, legendre_orders(n, x, LegendreNorm::unit),
                        each + "(a + 0.5))**0.5 for m in range(a + 1)]", n, x));
    EXPECT_TRUE(matches(exec, legendre_orders(n, x, LegendreNorm::schmidt),
                        each + "min(m + 1, 2))**0.5 for m in range(a + 1)]", n, x));
  }
  const auto outside = vector_on<double>(exec, {-30, 1.5, NAN});
  EXPECT_TRUE(matches(exec, legendre(100, outside), "special.eval_legendre(100, a)", outside));
  EXPECT_TRUE(matches(exec, legendre(4, 2, outside), "np.full(3, np.nan)"));
  const auto huge = vector_on<double>(exec, {1e200, -1e200, -double{INFINITY}, NAN});
  EXPECT_TRUE(matches(exec, legendre(4, huge), "np.abs(a) * np.inf", huge));
  EXPECT_TRUE(matches(exec, legendre(41, huge), "a * np.inf", huge));

  // The squares of Schmidt's functions add up to 1, even where plain recurrences underflow.
  const auto high =
      Host{}.copy(exec.eval(legendre_orders(2500, vector_on<double>(exec, {0.93}), LegendreNorm::schmidt)));
  EXPECT_NEAR((scipy<double, 0>("np.sum(a**2)", high)()), 1, 1e-11);
  EXPECT_ERROR("legendre: the degree must be", legendre(-1, x));
  EXPECT_ERROR("legendre: the order must be", legendre(2, -1, x));
}

template <class Exec, class T>
void check_peaks(const Exec& exec, const Tensor<T, 1>& x, const PeakOptions& options, const std::string& python) {
  SCOPED_TRACE(python + " of " + std::to_string(x.size()));
  const Peaks found = find_peaks(exec, x, options);
  const auto expected = scipy<double, 2>(
      "(lambda peaks, more: [peaks] + [more[name] for name in ('prominences', 'left_bases', 'right_bases', 'widths') "
      "if name in more])(*signal.find_peaks(a, " +
          python + "))",
      x);
  EXPECT_TRUE(agrees(found.indices, slice(expected, 0), 0));
  if (expected.shape()[0] == 1) return;
  EXPECT_TRUE(agrees(found.prominences, slice(expected, 1), 0));
  EXPECT_TRUE(agrees(found.left_bases, slice(expected, 2), 0));
  EXPECT_TRUE(agrees(found.right_bases, slice(expected, 3), 0));
  if (expected.shape()[0] == 4) return;
  EXPECT_TRUE(agrees(found.widths, slice(expected, 4), 1e-10));
}

TYPED_TEST(Signals, FindPeaksMatchesScipy) {
  const auto& exec = this->exec();
  for (const index_t n : {0, 1, 2, 3, 50, 4096, 70'001}) {
    const auto noise = random_tensor<double>(exec, {n}, n);
    // SciPy leaves open which of two equal peaks `distance` keeps, so the first four signals have none.
    const char* const signals[] = {"a",
                                   "np.cumsum(a)",
                                   "np.repeat(a, (np.abs(a) * 4).astype(int))",
                                   "np.arange(min(a.size, 9000)) % 3 // 2 * np.linspace(1, 5, min(a.size, 9000))",
                                   "np.round(np.cumsum(a) / 9)",
                                   "np.where(np.abs(a) < 0.001, np.nan, np.cumsum(a))"};
    for (int kind = 0; kind < 6; ++kind) {
      SCOPED_TRACE(signals[kind]);
      const auto x = exec.copy(scipy<double, 1>(signals[kind], noise));
      const auto narrow = flip(exec.copy(scipy<float, 1>("a", x)));
      check_peaks(exec, narrow, {}, "");
      check_peaks(exec, narrow, {.height = {-0.3, 0.9}, .threshold = 0.1}, "height=(-0.3, 0.9), threshold=0.1");
      check_peaks(exec, x, {.threshold = {0, 0.5}, .plateau_size = {2, 30}},
                  "threshold=(0, 0.5), plateau_size=(2, 30)");
      check_peaks(exec, narrow, {.prominence = 0.5, .width = 1.25}, "prominence=0.5, width=1.25");
      check_peaks(exec, x, {.width = {0, 99.5}, .wlen = 601, .rel_height = 1},
                  "width=(0, 99.5), wlen=601, rel_height=1");
      if (kind >= 4) continue;
      check_peaks(exec, x, {.distance = 6.5}, "distance=6.5");
      check_peaks(exec, x, {.height = 0, .distance = 300, .prominence = 1}, "height=0, distance=300, prominence=1");
    }
  }
  const auto x = vector_on<float>(exec, {0, 1, 0, 1, 0, 1, 1, 1, 1, 0, 2, 2});
  EXPECT_THAT(elements(find_peaks(exec, x, {.distance = 3}).indices), ElementsAre(3, 6));
  EXPECT_ERROR("find_peaks: the distance must be at least 1", find_peaks(exec, x, {.distance = 0}));
  EXPECT_ERROR("find_peaks: the bounds 2 and 1", find_peaks(exec, x, {.height = {2, 1}}));
  EXPECT_ERROR("find_peaks: wlen", find_peaks(exec, x, {.wlen = 1}));
}

}  // namespace
}  // namespace weft::test
