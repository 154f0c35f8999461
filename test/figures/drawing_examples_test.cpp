/// @file
/// The small examples: the numbers that they print, and what their pictures show.
#include <cmath>
#include <cstdio>
#include <sstream>

#include "common/figure.hpp"
#include "support/program.hpp"

namespace weft::test {
namespace {

struct Pair {
  double first = 0;
  double second = 0;
};

/// The one or two numbers in each line that fits a format of `scanf`.
std::vector<Pair> numbers(const std::string& text, const char* format) {
  std::vector<Pair> found;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    Pair pair;
    if (std::sscanf(line.c_str(), format, &pair.first, &pair.second) > 0) found.push_back(pair);
  }
  return found;
}

/// Declares a suite that runs one example on each device.
#define WEFT_EXAMPLE_SUITE(Suite, program, variable)                               \
  struct Suite##Program : Program {                                                \
    Suite##Program() : Program(WEFT_EXAMPLES_PATH "/" program, variable) {}        \
  };                                                                               \
  using Suite = OnDevice<Suite##Program>; /* NOLINT(bugprone-macro-parentheses) */ \
  WEFT_ON_EACH_DEVICE(Suite)

WEFT_EXAMPLE_SUITE(SpectrogramExample, "spectrogram", "WEFT_SPECTROGRAM");
WEFT_EXAMPLE_SUITE(MvdrExample, "mvdr", "WEFT_MVDR");
WEFT_EXAMPLE_SUITE(ResampleExample, "fft_resample", "WEFT_FFT_RESAMPLE");
WEFT_EXAMPLE_SUITE(PulseDopplerExample, "pulse_doppler", "WEFT_PULSE_DOPPLER");
WEFT_EXAMPLE_SUITE(BlackScholesExample, "black_scholes", "WEFT_BLACK_SCHOLES");

TEST_P(BlackScholesExample, MonteCarloAgreesWithTheFormula) {
  const Outcome outcome = run("--paths 400000 --device " + device());
  const auto formula = numbers(outcome.out, "strike %lf: formula %lf");
  const auto estimates = numbers(outcome.out, "strike %*f: formula %*f, Monte Carlo %lf +- %lf");
  ASSERT_EQ(estimates.size(), 5U) << outcome.err;
  ASSERT_EQ(formula.size(), 5U) << outcome.out;
  for (std::size_t i = 0; i < estimates.size(); ++i) {
    const auto [strike, price] = formula[i];
    const double d1 = (std::log(100 / strike) + 0.07) / 0.2;
    const auto normal = [](double x) { return std::erfc(-x / std::sqrt(2)) / 2; };
    EXPECT_NEAR(price, 100 * normal(d1) - strike * std::exp(-0.05) * normal(d1 - 0.2), 2e-4);
    EXPECT_NEAR(estimates[i].first, price, 4 * estimates[i].second);
    EXPECT_LT(estimates[i].second, 0.04);
  }
}

TEST_P(SpectrogramExample, FollowsTheChirpAndMeasuresTheTone) {
  const Outcome outcome = run("--device " + device());
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const auto ridge = numbers(outcome.out, "at %lf s the loudest frequency is %lf");
  EXPECT_EQ(ridge.size(), 8);
  for (const auto& point : ridge) EXPECT_NEAR(point.second, 200 + 350 * point.first, 9);
  EXPECT_NEAR(numbers(outcome.out, "the tone's amplitude is %lf").at(0).first, 0.02, 2e-4);

  // Halfway through, the chirp is at 1.6 of the 4 kHz.
  const GreyLevels picture = read_png(path("spectrogram.png"));
  const auto level = [&](int row) {
    return picture.at(app::top_margin + row, app::left_margin + app::panel_width / 2);
  };
  int brightest = 0;
  for (int row = 0; row < app::heat_map_height; ++row) brightest = level(row) > level(brightest) ? row : brightest;
  EXPECT_NEAR(brightest, app::heat_map_height * (1 - 1.6 / 4), 3);
}

TEST_P(MvdrExample, KeepsTheSourceAndNullsTheJammers) {
  const Outcome outcome = run("--device " + device());
  if (outcome.err.find("this needs") != std::string::npos || outcome.err.find("unavailable") != std::string::npos) {
    GTEST_SKIP() << outcome.err;
  }
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const auto sources = numbers(outcome.out, "at %*d degrees: power %lf dB, gain %lf");
  ASSERT_EQ(sources.size(), 3);
  // Each power is the source's own, and a sixteenth of the noise's.
  EXPECT_NEAR(sources[0].first, -5.05, 0.2);
  EXPECT_NEAR(sources[1].first, 40, 0.2);
  EXPECT_NEAR(sources[2].first, 29.54, 0.2);
  EXPECT_NEAR(sources[0].second, 0, 0.01);
  EXPECT_LT(sources[1].second, -60);
  EXPECT_LT(sources[2].second, -55);
  EXPECT_GT(read_png(path("mvdr.png")).rows, 2 * app::line_plot_height);
}

TEST_P(ResampleExample, IsExactBothWays) {
  const Outcome outcome = run("-o both.png --device " + device());
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const auto errors = numbers(outcome.out, "From %*d samples to %*d: the largest error is %lf");
  EXPECT_EQ(errors.size(), 2);
  for (const auto& error : errors) EXPECT_LT(error.first, 2e-6);
  EXPECT_GT(read_png(path("both.png")).rows, 2 * app::line_plot_height);
}

TEST_P(PulseDopplerExample, FindsEachPlantedTargetAndNothingElse) {
  const Outcome outcome = run("--device " + device());
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const std::vector<Pair> planted{{2500, 30}, {6100, -45}, {6100, 18}, {9020, -24}, {13400, 52}};
  const auto found = numbers(outcome.out, "a target at %lf m closes at %lf");
  ASSERT_EQ(found.size(), planted.size()) << outcome.out;
  const GreyLevels picture = read_png(path("pulse_doppler.png"));
  for (std::size_t i = 0; i < planted.size(); ++i) {
    // A gate is 15 m, and a Doppler bin is 0.94 m/s and four rows of the picture.
    EXPECT_NEAR(found[i].first, planted[i].first, 15);
    EXPECT_NEAR(found[i].second, planted[i].second, 0.94);
    const auto row = static_cast<int>(app::top_margin + 4 * (63.5 - found[i].second / 0.9375));
    const auto column = static_cast<int>(std::lround(app::left_margin + found[i].first / 14.99));
    EXPECT_GT(picture.at(row, column), picture.at(row, column + 20) + 50) << i;
  }
}

}  // namespace
}  // namespace weft::test
