// Backprojection with terrain, scattered pixels and two antennas, and each precision's error bound.
#include <map>

#include "gpu/double_ratio.hpp"
#include "support/sar_images.hpp"

namespace weft::test {
namespace {

using testing::HasSubstr;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double light = 299792458;

double hills(index_t row, index_t column) {
  return 3 * std::sin(0.05 * static_cast<double>(row)) * std::cos(0.03 * static_cast<double>(column));
}

class Dice {
 public:
  double uniform(double low, double high) { return low + (high - low) * 0x1p-64 * static_cast<double>(random_()); }
  double logarithmic(double low, double high) { return low * std::pow(high / low, uniform(0, 1)); }
  index_t count(double low, double high) { return static_cast<index_t>(uniform(low, high + 1)); }
  Vec3 vector(double size) { return {uniform(-size, size), uniform(-size, size), uniform(-size, size)}; }
  Arc arc() { return {logarithmic(1, 4e7), uniform(0, 90), uniform(0, 360), logarithmic(0.1, 360)}; }

 private:
  std::mt19937_64 random_{2};
};

WEFT_TEST_SUITE(SarGeometry);

TYPED_TEST(SarGeometry, EachDistanceWorksWithTerrainAndTwoAntennas) {
  for (const double range : {5.0, 150.0, 2e4, 1e6}) {
    SCOPED_TRACE(range);
    Collection data = airborne(40, 35, 3);
    data.fly({.range = range, .span = 30});
    data.raise(hills);
    expect_always_accurate(this->exec(), data);
    data.fly({.range = 7e5});
    data.receive_from({.range = range, .elevation = 20, .heading = 100, .span = 30});
    expect_always_accurate(this->exec(), data);
    data.points.clear();
    expect_always_accurate(this->exec(), data);
  }
}

TYPED_TEST(SarGeometry, HeightsAndPositionsMayBeExpressionsWithAnyStrides) {
  auto& exec = this->exec();
  for (const auto& [rows, columns] : {std::pair<index_t, index_t>{2, 3}, {70, 45}}) {
    Collection data = airborne(rows, columns, 40);
    std::vector<float> heights(rows * columns);
    for (index_t at = 0; at < rows * columns; ++at) heights[at] = static_cast<float>(hills(at % rows, at / rows));
    const Vec3 up{0.6, 0, -0.8};
    data.raise([&](index_t row, index_t column) { return heights[column * rows + row]; }, up);
    const Loaded loaded(exec, data);
    const auto image_of = [&](const auto& pixels) {
      return sar_bp(loaded.profiles, loaded.positions, 1e4, pixels, data.params);
    };
    const auto stored = exec.copy(view(heights.data(), {columns, rows}));
    const auto image = exec.eval(image_of(terrain(data.grid, transpose(stored), up)));
    EXPECT_GE(ser(elements(image), data), 97);

    const auto planes = exec.copy(flip(transpose(loaded.points)));
    EXPECT_THAT(exec.explain(image_of(loaded.points)), HasSubstr(rows == 2 ? "direct" : "tiles"));
    exec.assign(image, image + image_of(transpose(flip(planes))));
    EXPECT_GE(ser(elements(image), data, 2), 97);
  }
}

TYPED_TEST(SarGeometry, CliffsAndWildHeightsSpoilNoOtherPixel) {
  for (const double wild : {40.0, 900.0, -32768.0, 1e7, -3.4e38, 1e308, nan, infinity}) {
    SCOPED_TRACE(wild);
    Collection data = airborne(70, 66, 2, 600);
    // One such pixel, an edge through some tiles, and whole tiles.
    data.raise([&](index_t row, index_t column) {
      return (row == 66 && column == 5) || (column > 27 && row < 64) ? wild : 0;
    });
    expect_always_accurate(this->exec(), data);
  }
}

TYPED_TEST(SarGeometry, ASmallPatchFillsEnoughOfALongSwath) {
  // Seen end on, a line of pixels reaches as many intervals as its box allows.
  for (const double zero_bin : {-20.0, 30.0, 2000.0, 3990.0}) {
    Collection data({40, 40, {-10, 0, 0}, {0.5, 0, 0}, {0.01, 0, 0}}, {9.6e9, 0.1, zero_bin}, 3, 4000,
                    {.range = 1e4, .elevation = 0, .heading = 0});
    data.raise([](index_t row, index_t /*column*/) { return row == 7 ? nan : 0; });
    EXPECT_THAT(expect_accurate(this->exec(), data), HasSubstr("bounds of the pixels, in"));
  }
}

TYPED_TEST(SarGeometry, PixelsMayBeScattered) {
  Dice dice;
  for (const double spread : {0.0, 1.0, 100.0, 5e3, 1e6}) {
    SCOPED_TRACE(spread);
    Collection data(level_grid(50, 47, 1), {9.6e9, 0.05 + spread / 400}, 3, 1000, {.range = 3e3});
    data.points.resize(3 * data.grid.rows * data.grid.columns);
    for (double& coordinate : data.points) coordinate = dice.uniform(-spread, spread);
    expect_always_accurate(this->exec(), data);
  }
}

TYPED_TEST(SarGeometry, ABadSampleReachesOnlyItsOwnPixelsOverTerrain) {
  Collection data = airborne(50, 70, 2, 100);
  data.raise(hills);
  for (const index_t sample : {0, 51, 199}) data.profiles[sample] = {static_cast<float>(nan), 0};
  for (const SarPrecision precision : precisions) {
    data.params.precision = precision;
    const auto image = form(this->exec(), data).image;
    for (index_t at = 0; at < 50L * 70; ++at) {
      ASSERT_EQ(std::isnan(image[at].re), std::isnan(data.pixel(at / 70, at % 70).real())) << at;
    }
  }
}

TYPED_TEST(SarGeometry, RandomGeometriesKeepEachPrecisionsBounds) {
  Dice dice;
  std::map<std::string, int> seen;
  for (int trial = 0; trial < 240; ++trial) {
    SCOPED_TRACE(trial);
    const SarPrecision precision = precisions[trial % 3];
    const double spacing = dice.logarithmic(0.003, 10);
    const PixelGrid grid{dice.count(20, 80), dice.count(20, 80), dice.vector(30 * spacing), dice.vector(spacing),
                         dice.vector(spacing)};
    const index_t bins = 2 + static_cast<index_t>(dice.logarithmic(30, 3000));
    const SarParams params{dice.logarithmic(1e8, 1e11), spacing * dice.logarithmic(0.03, 10),
                           dice.uniform(0.2, 0.8) * static_cast<double>(bins), dice.count(0, 1) == 0 ? 1 : -1,
                           precision};
    Collection data(grid, params, dice.count(1, 4), bins, dice.arc());
    if (trial % 5 < 2) data.receive_from(dice.arc());
    if (trial % 2 == 0) {
      const double roughness = dice.logarithmic(0.01, 30);
      const auto height = [&](index_t row, index_t column) { return hills(row, column) + dice.uniform(0, roughness); };
      data.raise(height, dice.vector(spacing));
    }
    const double longest = 2 * (data.ranges[0] + 200 * spacing);
    for (double& range : data.ranges) range += dice.uniform(-10, 10) * spacing;

    // Double's rounding of a range changes a term by this much, in the formula as well.
    const double rounding =
        0x1p-53 * longest * (4 * std::numbers::pi * params.center_frequency / light + 2 / params.bin_step);
    const double term_bound[] = {4e-5, 2e-4, 2e-7};
    const Formed formed = form(this->exec(), data);
    const ErrorRatio found = errors(formed.image, data);
    const double promised = std::pow(10, -promised_db(precision) / 20);
    EXPECT_GE(found.decibels(), -20 * std::log10(std::hypot(promised, rounding))) << formed.plan;
    EXPECT_LE(found.worst(),
              (term_bound[trial % 3] + 4 * rounding) * static_cast<double>(data.pulses) * std::numbers::sqrt2)
        << formed.plan;

    // The small images' direct method would pass these cases with ease, so it does not count.
    if (formed.plan.find("tiles of") == std::string::npos) continue;
    const auto untouched = std::ranges::count(formed.image, cf32(0));
    seen["pixels on both sides of the swath's end"] +=
        static_cast<int>(untouched > 0 && untouched < std::ssize(formed.image));
    seen["an antenna in the scene"] += static_cast<int>(data.ranges[0] < 10 * spacing);
    seen["under 3 m"] += static_cast<int>(longest < 6 + 400 * spacing);
    seen["over 10,000 km"] += static_cast<int>(data.ranges[0] > 1e7);
    seen["under 200 MHz"] += static_cast<int>(params.center_frequency < 2e8);
    seen["over 50 GHz"] += static_cast<int>(params.center_frequency > 5e10);
  }
  EXPECT_FALSE(seen.empty()) << "no case ran in tiles";
  for (const auto& [what, count] : seen) EXPECT_GE(count, 5) << what;
}

/// A transform that only asks its GPU how slow double is.
struct AskDoubleRatio {
  using value_type = int;
  static constexpr int rank = 1;
  int* ratio;
  Shape<1> shape{1};

  void run(const detail::Evaluation& evaluation, const Tensor<int, 1>& /*out*/) const {
    if (evaluation.on_gpu()) *ratio = detail::device_properties(evaluation).double_ratio;
  }
};

TYPED_TEST(SarGeometry, TheDefaultPrecisionAvoidsDoubleOnlyWhereItIsSlow) {
  int ratio = 1;
  const AskDoubleRatio question{&ratio};
  this->exec().eval(detail::transform(question));
  ASSERT_GE(ratio, 1);
  Collection data = airborne();
  data.params.precision = SarParams{}.precision;
  EXPECT_THAT(expect_accurate(this->exec(), data), HasSubstr(ratio > 4 ? "no double" : "float phase"));
}

#ifdef WEFT_HAS_GPU
// CUDA reports the ratio, which checks the measurement that other runtimes rely on.
TEST(SarDoubleRatio, IsMeasuredAsTheRuntimeReportsIt) {
  if (Gpu::count() == 0) GTEST_SKIP() << "there is no GPU";
  const auto stream = detail::open_stream(0, nullptr);
  const int measured = detail::measure_double_ratio(*stream);
  RecordProperty("measured", measured);
  EXPECT_EQ(measured > 4, stream->properties().double_ratio > 4) << measured;
}
#endif

/// A peak's place and its width at half power, in pixels.
struct Lobe {
  double centre, width;
};

/// `power(k)` is a cut through the peak, whose brightest pixel is at 0.
template <class Power>
Lobe measure_lobe(const Power& power) {
  const double lean = (power(1) - power(-1)) / 2;
  const double centre = lean / (2 * power(0) - power(1) - power(-1));
  const double half = (power(0) + lean * centre / 2) / 2;
  double width = 0;
  for (const int side : {-1, 1}) {
    int k = 0;
    while (k < 12 && power(side * (k + 1)) > half) ++k;
    width += k + (power(side * k) - half) / (power(side * k) - power(side * (k + 1)));
  }
  return {centre, width};
}

TYPED_TEST(SarGeometry, PointTargetsFocusWhereTheyAreAndAsSharplyAsTheoryAllows) {
  constexpr double bandwidth = 300e6;
  constexpr double spacing = 0.125;
  constexpr double degree = std::numbers::pi / 180;
  const Arc arc{.range = 2e4, .elevation = 40, .heading = 0, .span = 2};
  for (const bool complicated : {false, true}) {
    Collection data(level_grid(40, 40, spacing), {9.6e9, light / (2 * bandwidth) / 8}, 32, 200, arc);
    const Vec3 target{0.29, -0.17, complicated ? 2.5 : 0};
    const double back_elevation = complicated ? 60 : arc.elevation;
    if (complicated) {
      data.receive_from({.range = 5e3, .elevation = back_elevation, .heading = 0, .span = arc.span});
      data.raise([&](index_t /*row*/, index_t /*column*/) { return target.z; });
    }
    const double wavelength = light / data.params.center_frequency;
    for (index_t at = 0; at < data.pulses * data.bins; ++at) {
      const double range = data.range_to(at / data.bins, target);
      const double lag =
          std::numbers::pi * (static_cast<double>(at % data.bins - 100) - range / data.params.bin_step) / 8;
      data.profiles[at] = cf32(cf64(std::sin(lag) / lag * std::polar(1.0, -4 * std::numbers::pi * range / wavelength)));
    }
    // An unweighted band resolves 0.886 of its reciprocal. Range runs along x, and both are projected on the ground.
    const double projection = std::cos(arc.elevation * degree) + std::cos(back_elevation * degree);
    const double range_width = 0.886 * light / (bandwidth * projection) / spacing;
    const double azimuth_width = 0.886 * wavelength / (arc.span * degree * projection) / spacing;

    for (const SarPrecision precision : precisions) {
      data.params.precision = precision;
      const auto image = form(this->exec(), data).image;
      const auto power = [&](index_t at) { return std::norm(std::complex<double>(image.at(at))); };
      index_t peak = 0;
      for (index_t at = 0; at < 40L * 40; ++at) peak = power(at) > power(peak) ? at : peak;
      const Lobe across = measure_lobe([&](index_t k) { return power(peak + k); });
      const Lobe down = measure_lobe([&](index_t k) { return power(peak + 40 * k); });
      const Vec3 brightest = data.on_grid(peak / 40, peak % 40);
      EXPECT_NEAR(across.centre, (target.x - brightest.x) / spacing, 0.1);
      EXPECT_NEAR(down.centre, (target.y - brightest.y) / spacing, 0.1);
      EXPECT_NEAR(across.width / range_width, 1, 0.05);
      EXPECT_NEAR(down.width / azimuth_width, 1, 0.05);
    }
  }
}

}  // namespace
}  // namespace weft::test
