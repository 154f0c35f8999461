#include "dsl/synthesize.hpp"

#include "dsl/filter_design.hpp"
#include "dsl/windows.hpp"
#include "support/channel_banks.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;

/// Compares about 400 samples of each signal, or all if there are fewer, with the formula.
double synthesis_error(const BankCase& c, const std::vector<Exact>& y, const std::vector<Exact>& g,
                       const std::vector<Exact>& z) {
  const index_t length = c.rows() * c.decimation;
  EXPECT_EQ(std::ssize(z), c.batch * length);
  const Roots root(c.channels);
  WorstError error;
  Random random(1);
  for (index_t at = c.batch * length - 1; at >= 0; at -= between(random, 1, length / 200 + 1)) {
    const index_t n = at % length;
    Exact sum = 0;
    for (index_t k = 0; k < c.channels; ++k) {
      Exact filtered = 0;
      for (index_t t = n / c.decimation; t >= 0 && n - t * c.decimation < c.taps; --t) {
        filtered += g[n - t * c.decimation] * y[(at / length * c.rows() + t) * c.channels + k];
      }
      sum += filtered * root(k * (n - c.taps + 1));
    }
    error.add(z.at(at), sum * static_cast<double>(c.decimation));
  }
  return error.relative();
}

template <class Value, class Tap, class Exec>
void expect_formula(const Exec& exec, const BankCase& c) {
  Random random(c.channels + c.taps);
  const auto y = noise<Value>(random, c.batch * c.rows() * c.channels);
  const auto g = noise<Tap>(random, c.taps);
  const auto channels = exec.copy(view(y.data(), {c.batch, c.rows(), c.channels}));
  const auto z = synthesize_poly(channels, vector_on(exec, g), c.channels, c.decimation);
  EXPECT_LT(synthesis_error(c, widened(y), widened(g), widened(values(exec, z))), bank_tolerance<Value>)
      << c << '\n'
      << exec.explain(z);
}

WEFT_TEST_SUITE(SynthesizePoly);

TYPED_TEST(SynthesizePoly, MatchesTheFormulaForEveryType) {
  const BankCase cases[] = {
      {1, 1, 9, 5000},     {4, 2, 51, 40001, 2},  {13, 9, 40, 2000},      {64, 32, 500, 30000}, {48, 36, 20, 300},
      {6, 1, 300, 70},     {5, 5, 700, 2000},     {300, 150, 1501, 9000}, {97, 96, 200, 9000},  {1031, 500, 1200, 1500},
      {74, 37, 300, 5000}, {127, 127, 300, 9000}, {660, 660, 1500, 20000}};
  for (const BankCase& c : cases) {
    expect_formula<cf32, float>(this->exec(), c);
    expect_formula<cf32, cf32>(this->exec(), c);
    expect_formula<cf64, double>(this->exec(), c);
    expect_formula<cf64, cf64>(this->exec(), c);
  }
  expect_formula<cf32, float>(this->exec(), {2, 1, 3, 1, 66000});
}

class SynthesizePolyOnGpu : public OnExecutor<Gpu> {};

TEST_F(SynthesizePolyOnGpu, FusesWhenATileOutweighsItsHalo) {
  const std::pair<BankCase, const char*> branches[] = {
      {{1, 1, 12, 9000}, "fused synthesis"},        {{48, 36, 400, 20000, 2}, "fused synthesis"},
      {{34, 17, 200, 9000}, "fused synthesis"},     {{200, 200, 150, 9000}, "fused synthesis"},
      {{16, 16, 40, 48, 300}, "synthesis filter"},  {{128, 127, 1000, 300000}, "synthesis filter"},
      {{64, 32, 20000, 40000}, "synthesis filter"}, {{131, 131, 500, 5000}, "synthesis filter"}};
  for (const auto& [c, method] : branches) {
    expect_formula<cf32, float>(exec(), c);
    if (!chooses_as_an_h100(exec())) continue;
    const auto y = exec().empty<cf32>({c.batch, c.rows(), c.channels});
    EXPECT_THAT(exec().explain(synthesize_poly(y, exec().empty<float>({c.taps}), c.channels, c.decimation)),
                testing::HasSubstr(method))
        << c;
  }
}

TYPED_TEST(SynthesizePoly, MatchesTheFormulaOnRandomBanksAndViews) {
  Random random(12);
  for (int trial = 0; trial < 60; ++trial) {
    BankCase c = random_bank_case(random);
    c.samples = c.rows() * std::min(c.decimation, c.channels);
    c.decimation = std::min(c.decimation, c.channels);
    c.taps = std::min(c.taps, 20 * c.decimation);
    const Shape<3> shape{c.batch, c.rows(), c.channels};
    const auto y = random_view<cf32>(this->exec(), random, shape).tensor;
    const auto g = random_view<float>(this->exec(), random, Shape<1>{c.taps}).tensor;
    auto out = random_view<cf32>(this->exec(), random, Shape<2>{c.batch, c.samples});
    const auto inputs = noise<cf32>(random, y.size());
    this->exec().copy(y, view(inputs.data(), shape));
    this->exec().assign(out.tensor, synthesize_poly(y, g, c.channels, c.decimation));
    const auto z = elements(out.tensor);
    ASSERT_LT(synthesis_error(c, widened(inputs), widened(elements(g)), widened(z)), bank_tolerance<cf32>) << c;
    ASSERT_TRUE(only_the_view_changed(out)) << c;
  }
}

TYPED_TEST(SynthesizePoly, UndoesATwiceOversampledChannelizer) {
  Random random(13);
  for (const index_t channels : {3, 4, 10, 15, 64, 512}) {
    const index_t decimation = channels / 2;
    const double spacing = 1 / static_cast<double>(channels);
    const auto [taps, beta] = kaiserord(100, spacing);
    const auto h = firwin<float>(kaiser(taps, beta), spacing);
    const auto g = firwin<float>(kaiser(taps, beta), 2 * spacing);
    const auto x = noise<cf32>(random, 3 * taps + 1000);
    const auto y = channelize_poly(vector_on(this->exec(), x), h, channels, decimation);
    const auto z = widened(values(this->exec(), synthesize_poly(y, g, channels, decimation)));
    const index_t delay = taps - decimation;
    double power = 0;
    double error = 0;
    for (index_t n = 0; n < std::ssize(z); ++n) {
      const Exact expected = n < delay ? cf32() : x[n - delay];
      power += std::norm(expected);
      error += std::norm(z[n] - expected);
    }
    EXPECT_GT(10 * std::log10(power / error), 90) << channels << " channels, " << taps << " taps";
  }
}

TYPED_TEST(SynthesizePoly, KeepsANanToTheSamplesThatReadIt) {
  for (const BankCase& c : {BankCase{8, 3, 22, 300}, {300, 200, 450, 2400}}) {
    std::vector<cf32> y(c.rows() * c.channels, cf32(1, 2));
    const index_t bad = c.rows() / 2;
    y[bad * c.channels + 1].im = std::numeric_limits<float>::quiet_NaN();
    const auto channels = this->exec().copy(view(y.data(), {c.rows(), c.channels}));
    const auto g = vector_on(this->exec(), std::vector<float>(c.taps, 1));
    const auto z = values(this->exec(), synthesize_poly(channels, g, c.channels, c.decimation));
    for (index_t n = 0; n < std::ssize(z); ++n) {
      const index_t tap = n - bad * c.decimation;
      ASSERT_EQ(std::isnan(z[n].re + z[n].im), tap >= 0 && tap < c.taps) << c << ", sample " << n;
    }
  }
}

TYPED_TEST(SynthesizePoly, ChecksItsSizes) {
  const auto g = vector_on<float>(this->exec(), {1, 2});
  const auto y = this->exec().template empty<cf32>({3, 0, 8});
  EXPECT_THAT(this->exec().eval(synthesize_poly(y, g, 8)).shape(), ElementsAre(3, 0));
  EXPECT_ERROR("does not end in 4 channels", synthesize_poly(y, g, 4));
  EXPECT_ERROR("synthesize_poly: the decimation 9 exceeds the 8 channels", synthesize_poly(y, g, 8, 9));
  EXPECT_ERROR("the decimation must be from 1", synthesize_poly(y, g, 8, 0));
  EXPECT_ERROR("the number of taps must be from 1", synthesize_poly(y, vector_on<float>(this->exec(), {}), 8));
}

TEST(SynthesizePolyOnHost, GivesTheSameOnAnyThreads) {
  Random random(14);
  const auto y = noise<cf32>(random, 1 << 17);
  const auto g = vector_on(Host{1}, noise<float>(random, 3000));
  for (const auto& [channels, method] : {std::pair{32, "by planes"}, {1024, "by rows"}}) {
    const auto z = synthesize_poly(view(y.data(), {std::ssize(y) / channels, channels}), g, channels, channels / 2);
    EXPECT_THAT(Host{3}.explain(z), testing::AllOf(testing::HasSubstr(method), testing::HasSubstr("3 threads")));
    EXPECT_TRUE(values(Host{3}, z) == values(Host{1}, z)) << channels;
  }
}

}  // namespace
}  // namespace weft::test
