#include "dsl/iir.hpp"

#include <limits>
#include <string>

#include "support/allocations.hpp"
#include "support/executors.hpp"
#include "support/far_rows.hpp"
#include "support/scipy.hpp"
#include "support/streams.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

WEFT_TEST_SUITE(Iir);
WEFT_TEST_SUITE(IirStream);

template <class T>
constexpr double tolerance = sizeof(detail::real_t<T>) == 4 ? 2e-5 : 1e-12;

/// Whole rows, chunks that warm up, ragged last chunks, and more rows than a grid's second axis holds.
const std::vector<Shape<2>> shapes = {{1, 1},    {3, 2},     {2, 37},     {70, 300},
                                      {1, 4096}, {3, 20001}, {1, 100000}, {66000, 3}};

template <class T>
struct Fraction {
  Tensor<T, 1> b;
  Tensor<T, 1> a;

  /// `pair` is Python for both.
  explicit Fraction(const std::string& pair)
      : b(scipy<T, 1>("(" + pair + ")[0]")), a(scipy<T, 1>("(" + pair + ")[1]")) {}

  index_t order() const { return std::max(b.size(), a.size()) - 1; }
};

template <class Sample, class Coefficient, class Exec>
void expect_lfilter_as_scipy(const Exec& exec, const std::string& pair, const std::vector<Shape<2>>& all) {
  const Fraction<Coefficient> f(pair);
  for (const Shape<2>& shape : all) {
    const auto x = random_tensor<Sample>(exec, shape, 1);
    const auto zi = random_tensor<Sample>(exec, {shape[0], f.order()}, 2);
    const auto expected = scipy<Sample, 2>("signal.lfilter(a, b, c, zi=d)[0]", f.b, f.a, x, zi);
    EXPECT_TRUE(agrees(exec.eval(lfilter(f.b, f.a, x, -1, zi)), expected, tolerance<Sample>))
        << pair << " on " << shape[0] << " x " << shape[1];
  }
}

template <class Sample, class Coefficient, class Exec>
void expect_sosfilt_as_scipy(const Exec& exec, const std::string& design, const std::vector<Shape<2>>& all) {
  const auto sos = scipy<Coefficient, 2>(design);
  for (const Shape<2>& shape : all) {
    const auto x = random_tensor<Sample>(exec, shape, 1);
    const auto zi = random_tensor<Sample>(exec, {sos.shape()[0], shape[0], 2}, 2);
    const auto expected = scipy<Sample, 2>("signal.sosfilt(a, b, zi=c)[0]", sos, x, zi);
    EXPECT_TRUE(agrees(exec.eval(sosfilt(sos, x, -1, zi)), expected, tolerance<Sample>))
        << design << " on " << shape[0] << " x " << shape[1];
  }
}

TYPED_TEST(Iir, GivesTheWorkedExamples) {
  const auto& exec = this->exec();
  const auto x = vector_on<double>(exec, {8, 0, 0, 8});
  EXPECT_THAT(values(exec, lfilter({2}, {2, -1}, x)), ElementsAre(8, 4, 2, 9));
  EXPECT_THAT(values(exec, lfilter({3}, {2}, x)), ElementsAre(12, 0, 0, 12));
  EXPECT_THAT(values(exec, lfilter(x / 8, vector_on<float>(exec, {1, -1}), x)), ElementsAre(8, 8, 8, 24));
  EXPECT_THAT(values(exec, sosfilt({{1, 0, 0, 1, -0.5, 0}, {2, -2, 0, 2, 0, 0}}, x)), ElementsAre(8, -4, -2, 7));
}

TYPED_TEST(Iir, LfilterAgreesWithScipy) {
  const auto& exec = this->exec();
  const std::vector<Shape<2>> few = {{2, 5}, {2, 30001}};
  for (const char* pair : {"[0.5], [2, -1.9]", "signal.butter(2, 0.2)", "signal.butter(5, 0.4)"}) {
    expect_lfilter_as_scipy<float, float>(exec, pair, shapes);
  }
  for (const char* pair : {"signal.butter(8, 0.3)", "signal.butter(9, 0.5)", "signal.cheby2(12, 40, 0.5)",
                           "[1, 2, 3], [4]", "signal.firwin(300, 0.2), [2]", "signal.firwin(300, 0.2), [2, -1.9, 0.1]",
                           "[1], np.r_[1, np.zeros(69), -0.9]", "[1], np.r_[1, np.zeros(299), -0.9]"}) {
    expect_lfilter_as_scipy<double, double>(exec, pair, few);
  }
  for (const char* pair : {"[1, 1j], [1j, 0.6 - 0.79j]", "[1, 2, 3j], np.poly([0.99j, 0.5, -0.3 + 0.4j])"}) {
    expect_lfilter_as_scipy<cf32, cf32>(exec, pair, few);
    expect_lfilter_as_scipy<cf64, cf64>(exec, pair, few);
  }
}

TYPED_TEST(Iir, SosfiltAgreesWithScipy) {
  const auto& exec = this->exec();
  const std::vector<Shape<2>> few = {{2, 5}, {2, 30001}};
  expect_sosfilt_as_scipy<float, float>(exec, "signal.butter(7, 0.2, output='sos')", shapes);
  expect_sosfilt_as_scipy<cf32, float>(exec, "signal.butter(4, 0.3, output='sos')", shapes);
  expect_sosfilt_as_scipy<double, double>(exec, "signal.ellip(8, 1, 80, [0.2, 0.3], 'bandpass', output='sos')", few);
  expect_sosfilt_as_scipy<cf64, double>(exec, "signal.butter(28, 0.5, output='sos')", few);
}

TYPED_TEST(Iir, TakesAnyAxisAndNarrowIntegers) {
  const auto& exec = this->exec();
  const auto sos = scipy<float, 2>("signal.butter(4, 0.3, output='sos')");
  for (const Shape<3>& shape : {Shape<3>{300, 3, 20}, Shape<3>{2, 9001, 2}}) {
    const auto x = flip(random_tensor<float>(exec, shape, 1), 1);
    const auto integers = random_tensor<std::int16_t>(exec, shape, 2);
    for (const index_t axis : {0, 1, 2}) {
      Shape<4> state{2, 1, 1, 1};
      state[(axis + 1) % 3 + 1] = shape[(axis + 1) % 3];
      state[axis + 1] = 2;
      const auto zi = random_tensor<float>(exec, state, 3);
      const char* const started = "signal.sosfilt(a, b, int(c), d + np.zeros_like(b.take([0, 1], int(c))))[0]";
      EXPECT_TRUE(agrees(exec.eval(sosfilt(sos, x, axis, zi)), scipy<float, 3>(started, sos, x, axis, zi), 1e-5));
      const auto expected = scipy<float, 3>("signal.sosfilt(a, b, int(c))", sos, integers, axis);
      EXPECT_TRUE(agrees(exec.eval(sosfilt(sos, integers, axis)), expected, 1e-5));
    }
  }
}

/// Against a wider type, the error must be about that of SciPy's sequential recurrence in `T`.
template <class T, class Exec>
void expect_sequential_accuracy(const Exec& exec, const std::string& pair) {
  const Fraction<T> f(pair);
  const auto x = random_tensor<T>(exec, {1, 150000}, 1);
  const auto in = [&](const std::string& type) {
    return scipy<double, 2>("signal.lfilter(*(v.astype(np." + type + ") for v in (a, b, c)))", f.b, f.a, x);
  };
  const auto exact = in("longdouble");
  const double sequential = relative_error(in(sizeof(T) == 4 ? "float32" : "float64"), exact);
  const auto y = lfilter(f.b, f.a, x);
  EXPECT_LT(sequential, 0.1) << pair;
  EXPECT_LE(relative_error(exec.eval(y), exact), 4 * sequential + std::numeric_limits<T>::epsilon()) << pair;
  EXPECT_THAT(exec.explain(x, y), HasSubstr("in chunks"));
}

TYPED_TEST(Iir, ReachesOffsetsPast32Bits) {
  const auto& exec = this->exec();
  const Fraction<float> f("signal.butter(2, 0.3)");
  const auto sos = scipy<float, 2>("signal.butter(4, 0.2, output='sos')");
  with_far_rows<float>(exec, 20001, [&](const Tensor<float, 2>& x) {
    for (const index_t axis : {0, 1}) {
      const auto dense = exec.copy(x);
      const auto expected = scipy<float, 2>("signal.lfilter(a, b, c, int(d))", f.b, f.a, x, axis);
      EXPECT_TRUE(agrees(exec.eval(lfilter(f.b, f.a, x, axis)), expected, tolerance<float>)) << axis;
      exec.assign(x, sosfilt(sos, dense, axis));
      EXPECT_TRUE(agrees(x, scipy<float, 2>("signal.sosfilt(a, b, int(c))", sos, dense, axis), tolerance<float>))
          << axis;
    }
  });
}

TYPED_TEST(Iir, IsAsAccurateAsTheSequentialRecurrence) {
  for (const char* pair :
       {"[1], [1, -1]", "[1], [1, -2 * np.cos(0.1), 1]", "[1, -1], [1, -0.99999]", "[1], [1, -1.0003]",
        "signal.butter(2, 0.001)", "signal.butter(4, 0.03)", "signal.iirpeak(0.1, 2000)"}) {
    expect_sequential_accuracy<float>(this->exec(), pair);
    expect_sequential_accuracy<double>(this->exec(), pair);
  }
  for (const char* pair : {"signal.butter(8, 0.012)", "signal.butter(4, 0.0003)", "signal.cheby1(10, 1, 0.05)",
                           "signal.butter(6, 0.004, 'high')", "[1], [1, -2, 1]", "[1], [1, -2.002, 1.003]"}) {
    expect_sequential_accuracy<double>(this->exec(), pair);
  }
}

TYPED_TEST(Iir, KeepsSilenceSilentInAnUnstableFilter) {
  const auto& exec = this->exec();
  std::vector<double> x(100000);
  std::vector<double> expected(x.size());
  const std::size_t start = x.size() - 1900;
  x[start] = 0x1p-1000;
  for (std::size_t n = start; n < x.size(); ++n) expected[n] = n > start ? 2 * expected[n - 1] : x[n];
  EXPECT_TRUE(values(exec, lfilter({1}, {1, -2}, vector_on(exec, x))) == expected);
}

TYPED_TEST(Iir, RemembersASpikeForAsLongAsTheRecurrenceDoes) {
  const auto& exec = this->exec();
  const Fraction<float> f("[1], [1, -0.8]");
  const auto x = random_tensor<float>(Host{}, {1, 70000}, 1);
  for (index_t n = 0; n < x.size(); ++n) x(0, n) *= n % 1111 == 0 ? 1e30F : 1e-9F;
  const auto y = Host{}.copy(exec.eval(lfilter(f.b, f.a, exec.copy(x))));
  const auto expected = scipy<float, 2>("signal.lfilter(a, b, c)", f.b, f.a, x);
  for (index_t n = 0; n < x.size(); ++n)
    ASSERT_NEAR(y(0, n), expected(0, n), 1e-4 * std::abs(expected(0, n)) + 1e-13) << n;
}

TYPED_TEST(Iir, CarriesANanToLaterOutputsOnly) {
  const auto& exec = this->exec();
  for (const char* pair : {"signal.butter(2, 0.3)", "signal.butter(5, 0.4)", "[1], [1, -1]"}) {
    const Fraction<double> f(pair);
    const auto x = random_tensor<double>(Host{}, {5, 20000}, 1);
    x(0, 0) = x(1, 4095) = x(2, 7777) = x(3, 19999) = std::numeric_limits<double>::quiet_NaN();
    const auto expected = scipy<double, 2>("signal.lfilter(a, b, c)", f.b, f.a, x);
    EXPECT_TRUE(agrees(exec.eval(lfilter(f.b, f.a, exec.copy(x))), expected, 1e-12)) << pair;
  }
}

TYPED_TEST(Iir, WorksInPlaceAndRefusesBadArguments) {
  const auto& exec = this->exec();
  const auto x = vector_on<double>(exec, {1, 2, 3});
  exec.assign(x, lfilter({1}, {1, -1}, x));
  EXPECT_EQ(exec.eval(lfilter({1}, {1, -1}, slice(x, range(0, 0)))).size(), 0);
  EXPECT_ERROR("lfilter: the first feedback coefficient", exec.assign(x, lfilter({1}, {0, 1}, x)));
  EXPECT_ERROR("lfilter: b and a need", lfilter({}, {1}, x));
  EXPECT_ERROR("lfilter: zi must have shape (1,)", lfilter({1}, {1, 1}, x, 0, x));
  EXPECT_ERROR("lfilter: axis", lfilter({1}, {1, 1}, x, 1));
  EXPECT_ERROR("sosfilt: a section needs 6", sosfilt({{1, 2, 3}}, x));
  EXPECT_ERROR("sosfilt: there must be", sosfilt(exec.template empty<double>({2, 5}), x));
  EXPECT_THAT(elements(x), ElementsAre(1, 3, 6));
}

TYPED_TEST(IirStream, GivesTheOneShotResultForAnyChunking) {
  const auto& exec = this->exec();
  const auto x = random_tensor<double>(exec, {2, 30000}, 1);
  const auto check = [&](IirFilter<TypeParam, double, 2> stream, const Tensor<double, 2>& whole) {
    for (const index_t longest : {150, 5000, 30000}) {
      EXPECT_TRUE(agrees(in_chunks(exec, stream, x, 30000, longest), whole, 1e-12)) << longest;
      stream.process(slice(x, range(1, 2), range(0, 9)));
      stream.reset();
    }
  };
  for (const char* pair :
       {"[1], [1, -1]", "signal.butter(5, 0.4)", "[1, 2], [4]", "signal.firwin(99, 0.2), [1, -0.9]"}) {
    SCOPED_TRACE(pair);
    const Fraction<double> f(pair);
    check({exec, f.b, f.a}, exec.eval(lfilter(f.b, f.a, x)));
  }
  const auto sos = exec.copy(scipy<double, 2>("signal.butter(6, 0.2, output='sos')"));
  check({exec, sos}, exec.eval(sosfilt(sos, x)));
}

TYPED_TEST(IirStream, AllocatesNothingInSteadyState) {
  const auto& exec = this->exec();
  for (const index_t samples : {10, 100000}) {
    const auto chunk = random_tensor<double>(exec, {2, samples}, 1);
    const auto room = exec.template empty<double>({2, samples});
    IirFilter<TypeParam, double, 2> stream(exec, {1, 1}, {1, -0.9});
    stream.process(room, chunk);
    const auto steady = [&] {
      for (int i = 0; i < 4; ++i) stream.process(room, chunk);
    };
    EXPECT_EQ(allocations_in(steady), 0) << samples;
  }
}

}  // namespace
}  // namespace weft::test
