#include "dsl/resample.hpp"

#include <cmath>
#include <limits>

#include "support/allocations.hpp"
#include "support/executors.hpp"
#include "support/scipy.hpp"
#include "support/streams.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

WEFT_TEST_SUITE(Resample);
WEFT_TEST_SUITE(ResamplerStream);

template <class T>
constexpr double tolerance = sizeof(detail::real_t<T>) == 4 ? 1e-5 : 1e-13;

struct Case {
  index_t rows;
  index_t samples;
  index_t taps;
  index_t up;
  index_t down;

  friend std::ostream& operator<<(std::ostream& out, const Case& c) {
    return out << c.rows << " x " << c.samples << ", " << c.taps << " taps, " << c.up << "/" << c.down;
  }
};

/// Random ones, of which the larger reach a GPU's tiles.
std::vector<Case> random_cases(int count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto up_to = [&](double most) {
    return static_cast<index_t>(std::pow(most, static_cast<double>(random() % 1001) / 1000));
  };
  std::vector<Case> cases;
  for (int i = 0; i < count; ++i) {
    Case c{up_to(40), up_to(3000), 0, up_to(200), up_to(200)};
    c.taps = up_to(30.0 * static_cast<double>(std::max(c.up, c.down)));
    if (i % 3 == 0)
      c = {c.rows, 250000 / c.rows * c.down / std::max(c.up, c.down), 20 * std::max(c.up, c.down) + i % 2, c.up,
           c.down};
    c.rows = std::clamp<index_t>(300000 / (c.samples * c.up / c.down + 1), 1, c.rows);
    cases.push_back(c);
  }
  return cases;
}

template <class Sample, class Tap, class Exec>
void expect_as_scipy(const Exec& exec, const std::vector<Case>& cases) {
  using Out = detail::promote_t<Sample, Tap>;
  bool poly = false;
  for (const Case& c : cases) {
    const auto x = random_tensor<Sample>(exec, {c.rows, c.samples}, c.samples);
    const auto h = random_tensor<Tap>(exec, {c.taps}, c.taps + 1);
    poly = !poly;
    const auto y = exec.eval(poly ? resample_poly(x, h, c.up, c.down) : upfirdn(h, x, c.up, c.down));
    const char* const call =
        poly ? "signal.resample_poly(a, int(c), int(d), axis=-1, window=b)" : "signal.upfirdn(b, a, int(c), int(d))";
    EXPECT_TRUE(agrees(y, scipy<Out, 2>(call, x, h, c.up, c.down), tolerance<Out>)) << c << ": " << call;
  }
}

TYPED_TEST(Resample, GivesTheWorkedExamples) {
  const auto& exec = this->exec();
  const auto x = vector_on<float>(exec, {1, 2, 3});
  const auto h = vector_on<float>(exec, {0.25, 0.5, 0.25});
  EXPECT_THAT(values(exec, resample_poly(x, h, 4, 2)), ElementsAre(1, 1.5, 2, 2.5, 3, 1.5));
  EXPECT_THAT(values(exec, upfirdn(h, x, 1, 2)), ElementsAre(0.25, 2, 0.75));
  EXPECT_THAT(values(exec, resample_poly(x, h, 7, 7)), ElementsAre(1, 2, 3));
  EXPECT_THAT(values(exec, resample_poly(x, 7, 7)), ElementsAre(1, 2, 3));
}

TYPED_TEST(Resample, AgreesWithScipy) {
  const auto& exec = this->exec();
  // Each case appears twice, once for each function.
  std::vector<Case> edges;
  for (const Case& c : {Case{1, 1, 1, 1, 1},
                        {1, 1, 8, 3, 2},
                        {2, 5, 200, 2, 3},
                        {2, 6, 201, 7, 2},
                        {3, 50, 2, 9, 4},
                        {2, 999, 3, 2, 50},
                        {66000, 7, 31, 3, 2},
                        {2, 120001, 8001, 1, 400},
                        {1, 30000, 1500, 3, 2},
                        {3, 150001, 501, 1, 25},
                        {2, 130000, 2500, 3, 130}}) {
    edges.insert(edges.end(), 2, c);
  }
  expect_as_scipy<float, float>(exec, edges);
  expect_as_scipy<float, float>(exec, random_cases(24, 1));
  expect_as_scipy<cf32, float>(exec, random_cases(24, 2));
  expect_as_scipy<cf32, cf32>(exec, random_cases(6, 3));
  expect_as_scipy<float, cf32>(exec, random_cases(6, 4));
  expect_as_scipy<double, double>(exec, random_cases(6, 5));
  expect_as_scipy<cf64, double>(exec, random_cases(6, 6));
  expect_as_scipy<cf64, cf64>(exec, random_cases(6, 7));
  expect_as_scipy<std::int16_t, float>(exec, random_cases(6, 8));
}

TYPED_TEST(Resample, DesignsScipysDefaultFilterAndTakesAnyAxis) {
  const auto& exec = this->exec();
  for (const Shape<3>& shape : {Shape<3>{41, 6, 50}, Shape<3>{1, 90001, 2}}) {
    const auto x = flip(random_tensor<double>(exec, shape, 1), 1);
    for (const auto [axis, up, down] : {Shape<3>{0, 3, 2}, Shape<3>{1, 44100, 48000}, Shape<3>{-1, 1, 8}}) {
      const auto expected = scipy<double, 3>("signal.resample_poly(a, int(b), int(c), int(d))", x, up, down, axis);
      EXPECT_TRUE(agrees(exec.eval(resample_poly(x, up, down, axis)), expected, 1e-13)) << axis;
    }
  }
}

TYPED_TEST(Resample, DecimatesHeavilyInEveryType) {
  const auto& exec = this->exec();
  const std::vector<Case> cases{{2, 120001, 8001, 1, 400}, {2, 130000, 7501, 3, 130}};
  expect_as_scipy<cf32, cf32>(exec, cases);
  expect_as_scipy<float, cf32>(exec, cases);
  expect_as_scipy<double, double>(exec, cases);
  expect_as_scipy<cf64, cf64>(exec, cases);
  expect_as_scipy<std::int16_t, float>(exec, cases);
}

template <class Exec, class Sample, class Tap>
void expect_by_fft(const Exec& exec, const Tensor<Sample, 2>& x, const Tensor<Tap, 1>& h, index_t up, index_t down) {
  const Case sizes{x.shape()[0], x.shape()[1], h.size(), up, down};
  SCOPED_TRACE(sizes);
  using Out = typename decltype(upfirdn(h, x))::value_type;
  // By the definition, since SciPy's own sums would take long.
  const char* const call = "signal.fftconvolve(np.kron(a, np.eye(1, int(c))), b[None])[:, : int(e * d) : int(d)]";
  const auto y = exec.eval(upfirdn(h, x, up, down));
  EXPECT_THAT(exec.explain(y, upfirdn(h, x, up, down)), HasSubstr("overlap-save"));
  EXPECT_TRUE(agrees(y, scipy<Out, 2>(call, x, h, up, down, y.shape()[1]), std::max(tolerance<Out> / 10, 1e-13)));
}

TYPED_TEST(Resample, TakesLongTapsThroughAnFft) {
  const auto& exec = this->exec();
  for (const Case& c :
       {Case{2, 50000, 30001, 1, 1}, {2, 200000, 9002, 3, 2}, {1, 60000, 60001, 4, 6}, {1, 9000, 200000, 5, 1}}) {
    expect_by_fft(exec, flip(random_tensor<cf32>(exec, {c.rows, c.samples}, 1), 1),
                  flip(random_tensor<float>(exec, {c.taps}, 2), 0), c.up, c.down);
  }
  const auto x = random_tensor<double>(exec, {1, 100000}, 1);
  const index_t taps = 90001;
  expect_by_fft(exec, x, random_tensor<cf64>(exec, {taps}, 2), 3, 2);
  // Every phase starts at the same address, and the first has one tap more.
  expect_by_fft(exec, x, broadcast_to(vector_on<double>(exec, {1}), {taps}), 3, 2);
}

TYPED_TEST(Resample, DesignsOnlyTheTapsThatAShortSignalMeets) {
  const auto& exec = this->exec();
  const auto x = random_tensor<double>(exec, {1, 2, 70}, 1);
  for (const auto [up, down] : {Shape<2>{52501, 52511}, Shape<2>{1, 52511}}) {
    EXPECT_THAT(exec.explain(resample_poly(x, up, down)), HasSubstr("taps in use"));
    const auto expected = scipy<double, 3>("signal.resample_poly(a, int(b), int(c), -1)", x, up, down);
    EXPECT_TRUE(agrees(exec.eval(resample_poly(x, up, down)), expected, 1e-13)) << up;
  }
}

TYPED_TEST(Resample, KeepsLongBatchedRowsApart) {
  const auto& exec = this->exec();
  const auto x = random_tensor<float>(exec, {2, 1 << 17}, 1);
  const auto y = exec.eval(resample_poly(x, 8, 1));
  for (const int row : {0, 1}) {
    const auto alone = exec.eval(resample_poly(slice(x, range(row, row + 1)), 8, 1));
    EXPECT_TRUE(agrees(slice(y, range(row, row + 1)), alone, 1e-6));
  }
}

TYPED_TEST(Resample, CountsAndIndexesPast32Bits) {
  const auto& exec = this->exec();
  const auto zeros = [&](index_t count) { return broadcast_to(vector_on<float>(exec, {0}), {count}); };
  EXPECT_EQ(upfirdn(zeros(25228933), zeros(1195968), 1196411, 1195968).shape()[0], 1196432);
  // m * down passes 2^32: with few frames, and with enough for the banded product.
  expect_as_scipy<float, float>(exec, {{1, 70000, 300001, 70003, 70001}, {1, 700000, 140001, 7001, 7003}});
}

TYPED_TEST(Resample, ConfinesWhatIsNotFinite) {
  const auto& exec = this->exec();
  for (const Case& c : {Case{2, 40, 8, 3, 2},
                        {2, 90000, 62, 3, 2},
                        {2, 150000, 161, 1, 8},
                        {2, 130000, 2001, 1, 100},
                        {2, 30000, 9002, 3, 2}}) {
    const auto x = random_tensor<float>(Host{}, {c.rows, c.samples}, 1);
    const auto h = random_tensor<float>(exec, {c.taps}, 2);
    const auto expected = Host{}.copy(exec.eval(resample_poly(exec.copy(x), h, c.up, c.down)));
    for (const index_t n : {index_t{0}, c.samples / 3, c.samples - 1}) {
      x(1, n) = std::numeric_limits<float>::quiet_NaN();
      for (index_t m = 0; m < expected.shape()[1]; ++m) {
        const index_t k = m * c.down + (c.taps - 1) / 2 - n * c.up;
        if (k >= 0 && k < c.taps) expected(1, m) = x(1, n);
      }
    }
    EXPECT_TRUE(agrees(exec.eval(resample_poly(exec.copy(x), h, c.up, c.down)), expected, 1e-6)) << c;
  }
}

TYPED_TEST(Resample, TakesEmptyAxesAndRefusesBadArguments) {
  const auto& exec = this->exec();
  const auto x = random_tensor<float>(exec, {2, 10}, 1);
  const auto h = random_tensor<float>(exec, {5}, 2);
  EXPECT_THAT(exec.eval(upfirdn(h, slice(x, range(), range(0, 0)), 3, 2)).shape(), ElementsAre(2, 0));
  EXPECT_THAT(exec.eval(resample_poly(slice(x, range(0, 0)), 3, 2)).shape(), ElementsAre(0, 15));
  EXPECT_THAT(exec.explain(x, resample_poly(x, 21, 22)), HasSubstr("kernel: resampling"));
  EXPECT_ERROR("resample_poly: up and down must be at least 1", resample_poly(x, 0, 2));
  EXPECT_ERROR("upfirdn: up and down must be at most", upfirdn(h, x, 1, INT64_MAX));
  EXPECT_ERROR("resample_poly: the default filter", resample_poly(x, 1, 1 << 23));
  EXPECT_ERROR("upfirdn: the filter needs", upfirdn(slice(h, range(0, 0)), x));
  EXPECT_ERROR("resample_poly: axis", resample_poly(x, h, 3, 2, 2));
  EXPECT_ERROR("are too many", upfirdn(h, broadcast_to(slice(h, range(0, 1)), {index_t{1} << 50}), 1 << 20));
}

TYPED_TEST(ResamplerStream, GivesTheOneShotResultForAnyChunking) {
  const auto& exec = this->exec();
  for (const Case& c : {Case{1, 1000, 4021, 201, 100},
                        {3, 300, 2, 7, 3},
                        {2, 500, 3, 2, 41},
                        {2, 30, 400, 2, 3},
                        {2, 50, 9, 4, 4},
                        {2, 200000, 61, 3, 2},
                        {2, 130000, 1001, 1, 50},
                        {2, 20000, 4001, 3, 2}}) {
    const auto x = random_tensor<cf32>(exec, {c.rows, c.samples}, 1);
    const auto h = random_tensor<float>(exec, {c.taps}, 2);
    const auto whole = exec.eval(resample_poly(x, h, c.up, c.down));
    Resampler<TypeParam, cf32, 2> stream(exec, h, c.up, c.down);
    for (const index_t longest : {c.samples / 200 + 1, c.samples / 9, c.samples}) {
      EXPECT_TRUE(agrees(in_chunks(exec, stream, x, whole.shape()[1], longest), whole, 2e-6)) << c;
      stream.process(x);
      stream.reset();
    }
  }
}

TYPED_TEST(ResamplerStream, AllocatesNothingInSteadyState) {
  const auto& exec = this->exec();
  for (const index_t samples : {10, 1000, 250000}) {
    const auto chunk = random_tensor<cf32>(exec, {1, samples}, 1);
    const auto room = exec.template empty<cf32>({1, samples});
    Resampler<TypeParam, cf32, 2> streams[] = {{exec, 147, 160}, {exec, random_tensor<float>(exec, {4001}, 2), 2, 3}};
    for (auto& stream : streams) {
      for (int i = 0; i < 3; ++i) stream.process(room, chunk);
      const auto steady = [&] {
        for (int i = 0; i < 4; ++i) stream.process(room, chunk);
      };
      EXPECT_EQ(allocations_in(steady), 0) << samples;
    }
  }
}

TEST(ResamplerCounts, StayExactInAnEndlessStream) {
  const auto rates = detail::resampling::poly_rates("test", 41, 1000003, 1000033);
  const index_t periods = index_t{1} << 40;
  EXPECT_EQ(rates.ready(periods * 1000033 + 5), periods * 1000003 + 5);
}

}  // namespace
}  // namespace weft::test
