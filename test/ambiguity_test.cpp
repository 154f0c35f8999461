// ambgfun against its formula in double.
#include "dsl/ambiguity.hpp"

#include <complex>
#include <numbers>
#include <random>

#include "dsl/views.hpp"
#include "support/executors.hpp"

namespace weft::test {
namespace {

using Samples = std::vector<cf64>;
using Number = std::complex<double>;
constexpr double pi = std::numbers::pi;

/// Numbers that a float holds exactly, so that both precisions have one answer.
Samples noise(index_t length, unsigned seed, float size = 1) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> uniform(-size, size);
  Samples samples(length);
  for (cf64& sample : samples) sample = {uniform(random), uniform(random)};
  return samples;
}

/// `delay` is in samples, and `doppler` in cycles a sample.
double formula(const Samples& x, const Samples& y, double doppler, double delay) {
  const auto energy = [](const Samples& samples) {
    double total = 0;
    for (const Number sample : samples) total += std::norm(sample);
    return total;
  };
  const auto y_at = [&](double time) {
    if (time == std::round(time))
      return time >= 0 && time < static_cast<double>(y.size()) ? Number(y[static_cast<std::size_t>(time)]) : 0.0;
    Number value = 0;
    for (const Number sample : y) {
      value += sample * std::sin(pi * time) / (pi * time);
      time -= 1;
    }
    return value;
  };
  Number sum = 0;
  double n = 0;
  for (const Number sample : x) {
    sum += sample * std::conj(y_at(n - delay)) * std::polar(1.0, 2 * pi * doppler * n);
    n += 1;
  }
  return std::abs(sum) / std::sqrt(energy(x) * energy(y));
}

template <class Exec>
Tensor<cf32, 1> in_float(const Exec& exec, const Samples& samples) {
  return vector_on(exec, std::vector<cf32>(samples.begin(), samples.end()));
}

WEFT_TEST_SUITE(Ambiguity);

TEST(AmbiguityAxes, AreAsStated) {
  EXPECT_EQ(values(Host(1), ambgfun_delays(2, 4, 4)), (std::vector{-0.75, -0.5, -0.25, 0.0, 0.25}));
  EXPECT_EQ(values(Host(1), ambgfun_dopplers(2, 2, 8)), (std::vector{-4.0, -2.0, 0.0, 2.0}));
  EXPECT_EQ(values(Host(1), ambgfun_dopplers(1, 1, 8)), std::vector{0.0});
}

TYPED_TEST(Ambiguity, TheSurfaceMatchesTheFormula) {
  auto& exec = this->exec();
  for (const auto& [nx, ny] :
       {std::pair<index_t, index_t>{1, 1}, {2, 1}, {1, 5}, {9, 8}, {9, 9}, {40, 150}, {700, 31}}) {
    SCOPED_TRACE(nx);
    // The first's energy would overflow a float, and the second's would vanish.
    const Samples x = noise(nx, 1, 1e30F);
    const Samples y = noise(ny, 2, 1e-30F);
    const auto wide = values(exec, ambgfun(vector_on(exec, x), vector_on(exec, y)));
    const std::vector<float> narrow = values(exec, ambgfun(in_float(exec, x), in_float(exec, y)));
    const auto dopplers = values(Host(1), ambgfun_dopplers(nx, ny, 1));
    const auto delays = values(Host(1), ambgfun_delays(nx, ny, 1));
    ASSERT_EQ(wide.size(), dopplers.size() * delays.size());
    for (std::size_t at = 0; at < wide.size(); at += 1 + wide.size() / 997) {
      const double expected = formula(x, y, dopplers[at / delays.size()], delays[at % delays.size()]);
      ASSERT_NEAR(wide[at], expected, 1e-13) << at;
      ASSERT_NEAR(narrow[at], expected, 3e-7) << at;
    }
  }
}

TYPED_TEST(Ambiguity, CutsMatchTheFormulaOnTheGridAndOffIt) {
  auto& exec = this->exec();
  constexpr double fs = 1024;
  for (const auto& [nx, ny] : {std::pair<index_t, index_t>{1, 1}, {9, 8}, {20, 33}}) {
    const Samples x = noise(nx, 3);
    const Samples y = noise(ny, 4);
    const auto dopplers = values(Host(1), ambgfun_dopplers(nx, ny, 1));
    const auto delays = values(Host(1), ambgfun_delays(nx, ny, 1));
    for (const double at : {0.0, 0.3, -2.0, 7.0, -5.61, 6.5, 64.0, 1000.25}) {
      SCOPED_TRACE(at);
      const auto one_delay = values(exec, ambgfun(vector_on(exec, x), vector_on(exec, y), DelayCut{at / fs, fs}));
      ASSERT_EQ(one_delay.size(), dopplers.size());
      for (std::size_t k = 0; k < dopplers.size(); ++k)
        ASSERT_NEAR(one_delay[k], formula(x, y, dopplers[k], at), 1e-13);
      const auto one_shift = values(exec, ambgfun(in_float(exec, x), in_float(exec, y), DopplerCut{at * fs / 9, fs}));
      ASSERT_EQ(one_shift.size(), delays.size());
      for (std::size_t i = 0; i < delays.size(); ++i) ASSERT_NEAR(one_shift[i], formula(x, y, at / 9, delays[i]), 3e-7);
    }
  }
}

TYPED_TEST(Ambiguity, LongCutsOfFloatsAgreeWithThoseOfDoubles) {
  auto& exec = this->exec();
  const auto narrow = in_float(exec, noise(20'000, 5));
  const auto wide = exec.eval(astype<cf64>(narrow));
  const auto check = [&](const auto& cut) {
    const auto found = values(exec, ambgfun(narrow, cut));
    const auto expected = values(exec, ambgfun(wide, cut));
    ASSERT_GE(std::ssize(found), 2 * narrow.size() - 1);
    ASSERT_EQ(found.size(), expected.size());
    for (std::size_t i = 0; i < found.size(); ++i) ASSERT_NEAR(found[i], expected[i], 3e-7) << i;
  };
  check(DopplerCut{1e-5});
  check(DelayCut{0.25});
  check(DelayCut{0});
}

TYPED_TEST(Ambiguity, ABarkerCodeHasSidelobesOfOneThirteenth) {
  auto& exec = this->exec();
  const auto code = vector_on(exec, std::vector<float>{1, 1, 1, 1, 1, -1, -1, 1, 1, -1, 1, -1, 1});
  const auto cut = values(exec, ambgfun(code, DopplerCut{}));
  const auto surface = values(exec, ambgfun(code));
  for (int i = 0; i < 25; ++i) {
    EXPECT_NEAR(13 * cut[i], i == 12 ? 13 : 1 - i % 2, 1e-6);
    EXPECT_NEAR(surface[16 * 25 + i], cut[i], 3e-7);
  }
}

TYPED_TEST(Ambiguity, ReadsAndWritesAnyStrides) {
  auto& exec = this->exec();
  const Samples x = noise(100, 5);
  const auto forwards = vector_on(exec, x);
  const auto backwards = flip(vector_on(exec, Samples(x.rbegin(), x.rend())), 0);
  const auto turned = transpose(exec.template empty<double>({199, 256}));
  exec.assign(turned, ambgfun(backwards));
  EXPECT_THAT(elements(turned), testing::Pointwise(testing::DoubleNear(1e-14), values(exec, ambgfun(forwards))));
  exec.assign(slice(turned, 0), ambgfun(backwards, DopplerCut{0.1}));
  EXPECT_EQ(elements(slice(turned, 0)), values(exec, ambgfun(forwards, DopplerCut{0.1})));
}

TYPED_TEST(Ambiguity, ALargeSurfaceGoesInBatches) {
  if (!this->on_gpu) GTEST_SKIP() << "2^28 points take a sanitized host too long";
  auto& exec = this->exec();
  const Samples x = noise(8190, 6);
  const Samples y = noise(5, 7);
  const auto surface = exec.eval(ambgfun(in_float(exec, x), in_float(exec, y)));
  for (index_t row = 1; row < 16384; row += 1489) {
    const index_t column = row / 2;
    const double expected = formula(x, y, static_cast<double>(row) / 16384 - 0.5, static_cast<double>(column - 4));
    EXPECT_NEAR(exec.item(slice(surface, row, column)), expected, 3e-7);
  }
}

TYPED_TEST(Ambiguity, AWaveformWithNoFiniteEnergyGivesNaN) {
  for (const double sample : {0.0, std::nan(""), HUGE_VAL}) {
    const auto x = vector_on(this->exec(), Samples{0, sample, 0});
    EXPECT_THAT(values(this->exec(), ambgfun(x)), testing::Each(testing::IsNan()));
    EXPECT_THAT(values(this->exec(), ambgfun(x, DopplerCut{})), testing::Each(testing::IsNan()));
    const auto ordinary = vector_on(this->exec(), Samples{1, 2, 3});
    EXPECT_THAT(values(this->exec(), ambgfun(ordinary, x, DelayCut{2})), testing::Each(testing::IsNan()));
  }
}

TEST(AmbiguityArguments, AreChecked) {
  const auto x = ones<float>({4});
  EXPECT_ERROR("ambgfun: a waveform needs from 1", ambgfun(x, ones<float>({0})));
  EXPECT_ERROR("ambgfun: a waveform needs from 1", ambgfun(ones<float>({index_t{1} << 40}), DelayCut{}));
  EXPECT_ERROR("ambgfun: fs must be", ambgfun(x, DelayCut{.fs = 0}));
  EXPECT_ERROR("ambgfun: the delay must be", ambgfun(x, DelayCut{HUGE_VAL}));
  EXPECT_ERROR("ambgfun: the Doppler shift must be", ambgfun(x, DopplerCut{std::nan("")}));
  EXPECT_ERROR("ambgfun_delays: fs must be", ambgfun_delays(4, 4, -1));
}

}  // namespace
}  // namespace weft::test
