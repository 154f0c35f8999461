#include <bit>

#include "support/sar_images.hpp"

namespace weft::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr double mixed_db = 97;
constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

WEFT_TEST_SUITE(SarBp);

TYPED_TEST(SarBp, MatchesATermWorkedByHand) {
  // R = 5 - 4.75, so b = 1.5. Half a wavelength is 1 m, so the phase is a quarter turn.
  Collection data({1, 1, {3, 4, 0}, {}, {}}, {299792458.0 / 2, 0.5}, 1, 3, {});
  data.profiles = {{9, 9}, {1, 2}, {3, 6}};
  data.ranges = {4.75};
  for (const int sign : {1, -1}) {
    data.params.phase_sign = sign;
    const cf32 pixel = values(this->exec(), Loaded(this->exec(), data).image())[0];
    EXPECT_NEAR(pixel.re, -4 * sign, 1e-6);
    EXPECT_NEAR(pixel.im, 2 * sign, 1e-6);
  }
}

TYPED_TEST(SarBp, EachRangeMethodHoldsAtItsLimit) {
  for (const SarPrecision precision : precisions) {
    Collection data(level_grid(64, 64, 0.03), {9.6e9, 0.02, nan, 1, precision}, 4, 400, {.range = 1});
    const std::string plan = this->exec().explain(Loaded(this->exec(), data).image());
    double previous = infinity;
    for (const std::string method : {"quadratic beyond ", "cubic beyond ", "series beyond "}) {
      ASSERT_THAT(plan, HasSubstr(method));
      const double limit = std::stod(plan.substr(plan.find(method) + method.size()));
      EXPECT_LT(limit, previous);
      previous = limit;
      for (const double range : {limit * 1.001 + 0.5, limit * 0.999 - 0.5}) {
        data.fly({.range = range, .elevation = 25, .span = 180});
        expect_accurate(this->exec(), data);
      }
    }
  }
}

TYPED_TEST(SarBp, EachPhaseMethodAndWindowIsAccurate) {
  struct Case {
    double frequency, bin_step;
    SarPrecision precision;
    const char* method;
  };
  for (const Case& test :
       {Case{9.6e9, 0.499, SarPrecision::mixed, "float phase"}, Case{9.6e9, 0.501, SarPrecision::mixed, "double phase"},
        Case{94e9, 15, SarPrecision::mixed, "double phase"}, Case{0, 0.4, SarPrecision::mixed, "double phase"},
        Case{9.6e9, 0.3, SarPrecision::no_double, "no double"},
        Case{94e9, 2, SarPrecision::no_double, "no double, careful"},
        Case{0, 0.4, SarPrecision::no_double, "no double, careful"},
        Case{9.6e9, 0.4, SarPrecision::all_double, "all double"}}) {
    for (const double bins_per_pixel : {1.3, 5.9, 19.0}) {
      const SarParams params{test.frequency, test.bin_step, nan, -1, test.precision};
      const Collection data(level_grid(100, 90, bins_per_pixel * test.bin_step), params, 3, 3000, {.range = 5e5});
      const bool staged = this->on_gpu && bins_per_pixel < 8;
      EXPECT_THAT(expect_accurate(this->exec(), data),
                  HasSubstr(test.method + std::string(staged ? ", st" : ", unst")));
    }
  }
}

TYPED_TEST(SarBp, AnySizeWorks) {
  for (const auto& [rows, columns] : {std::pair{1, 1}, {3, 2}, {1, 300}, {300, 1}}) {
    EXPECT_THAT(expect_accurate(this->exec(), airborne(rows, columns)), HasSubstr("direct"));
  }
  for (const auto& [rows, columns] : {std::pair{64, 64}, {65, 63}, {31, 1100}}) {
    EXPECT_THAT(expect_accurate(this->exec(), airborne(rows, columns, 2, 4000)), HasSubstr("tiles"));
  }
  for (const index_t bins : {2, 3}) {
    Collection data = airborne(40, 40, 3, bins);
    data.params.bin_step = 2;
    data.params.zero_bin = 0.4;
    EXPECT_THAT(expect_accurate(this->exec(), data), HasSubstr("tiles"));
  }
  EXPECT_EQ(this->exec().eval(Loaded(this->exec(), airborne(0, 5)).image()).size(), 0);
}

TYPED_TEST(SarBp, NoPulsesOrIntervalsGiveZeros) {
  auto& exec = this->exec();
  for (const auto& [pulses, bins] : {std::pair{0, 100}, {4, 1}, {4, 0}}) {
    const Collection data = airborne(2, 3, pulses, bins);
    const auto image = exec.template empty<cf32>({2, 3});
    exec.assign(image, 7);
    exec.assign(image, image + Loaded(exec, data).image());
    EXPECT_EQ(elements(image), std::vector<cf32>(6, 7));
    exec.assign(image, Loaded(exec, data).image());
    EXPECT_EQ(elements(image), std::vector<cf32>(6, 0));
  }
}

TYPED_TEST(SarBp, SmallImagesShareOutTheirPulses) {
  EXPECT_THAT(expect_accurate(this->exec(), airborne(33, 30, 333, 200)), HasSubstr("merge of 20 slices"));
  EXPECT_THAT(expect_accurate(this->exec(), airborne(1, 2, 20001, 16)), HasSubstr("slices"));
}

TYPED_TEST(SarBp, ManyPulsesGoInBatchesOfBoundedSize) {
  auto& exec = this->exec();
  // One pulse, repeated. Its terms are all alike, which is also the hardest sum for float.
  const Collection data(level_grid(128, 128, 2), {9.6e9, 0.03, nan, 1, SarPrecision::mixed}, 1, 12000, {.range = 1e5});
  const Loaded loaded(exec, data);
  const auto repeated = [&](index_t pulses) {
    return sar_bp(broadcast_to(loaded.profiles, {pulses, data.bins}), broadcast_to(loaded.positions, {pulses, 3}),
                  loaded.ranges, data.grid, data.params);
  };
  const index_t pulses = this->on_gpu ? 1501 : 401;
  EXPECT_THAT(exec.explain(repeated(pulses)), HasSubstr("batches: 3"));
  EXPECT_GE(ser(values(exec, repeated(pulses)), data, static_cast<double>(pulses)), mixed_db);

  const std::string plan = exec.explain(repeated(10'000'000));
  const std::size_t size_at = plan.rfind(' ', plan.find(" bytes, for their intervals") - 1);
  EXPECT_LE(std::stoll(plan.substr(size_at)), 128 << 20) << plan;
}

TYPED_TEST(SarBp, TheSwathEndsExactly) {
  // Column j is at b = j - 20, with no rounding: b = 0 counts and b = B - 1 does not.
  for (const SarPrecision precision : precisions) {
    for (const index_t rows : {1, 64}) {
      Collection data({rows, 64, {92.5, 0, 0}, {}, {0.375, 0, 0}}, {1e9, 0.375, 0, 1, precision}, 1, 9, {});
      data.ranges = {100};
      EXPECT_THAT(expect_accurate(this->exec(), data), HasSubstr(rows == 1 ? "direct" : "tiles"));
      const auto image = form(this->exec(), data).image;
      for (int j = 0; j < 64; ++j) EXPECT_EQ(image[j] != cf32(0), j >= 20 && j < 28) << j;
    }
  }
}

TYPED_TEST(SarBp, TheAntennaMaySitOnAPixel) {
  Collection data(level_grid(64, 64, 0.25), {9.6e9, 0.1, 0}, 3, 200, {});
  data.positions = {0, 0, 0, -0.125, -0.125, 0, -4.125, -0.125, 0};  // a pixel, and each executor's tile centre
  expect_always_accurate(this->exec(), data);
  data.raise([](index_t /*row*/, index_t /*column*/) { return 0; });
  expect_always_accurate(this->exec(), data);
}

TYPED_TEST(SarBp, PulsesWithWildGeometryAddNothing) {
  for (const index_t size : {2, 70}) {
    Collection data = airborne(size, size, 12);
    index_t pulse = 0;
    for (const double wild : {nan, infinity, -infinity, 1e300, -1e18}) {
      data.positions[3 * pulse++] = wild;
      data.ranges[pulse++] = wild;
    }
    expect_always_accurate(this->exec(), data);
    data.receivers = airborne(size, size, 12).positions;
    std::swap(data.receivers, data.positions);
    data.raise([](index_t row, index_t /*column*/) { return static_cast<double>(row % 3); });
    expect_always_accurate(this->exec(), data);
  }
}

TYPED_TEST(SarBp, ABadSampleReachesOnlyItsOwnPixels) {
  Collection data = airborne(70, 130, 3, 150);
  data.profiles[0] = {static_cast<float>(nan), 0};
  data.profiles[150 + 77] = {0, static_cast<float>(infinity)};
  data.profiles[449] = {static_cast<float>(nan), 0};
  const auto image = values(this->exec(), Loaded(this->exec(), data).image());
  int spoilt = 0;
  for (index_t at = 0; at < 70L * 130; ++at) {
    const bool finite = std::isfinite(std::norm(data.pixel(at / 130, at % 130)));
    ASSERT_EQ(std::isfinite(image[at].re + image[at].im), finite) << at;
    spoilt += finite ? 0 : 1;
  }
  EXPECT_GT(spoilt, 0);
}

TYPED_TEST(SarBp, ReadsAndWritesAnyStrides) {
  auto& exec = this->exec();
  for (const index_t size : {3, 50}) {
    const Collection data = airborne(size, size + 1);
    const Loaded loaded(exec, data);
    EXPECT_THAT(exec.explain(loaded.image()), HasSubstr("unit-stride accessor"));

    const auto scattered = [&](const auto& x) { return transpose(flip(exec.copy(flip(transpose(x))))); };
    const auto strided =
        sar_bp(scattered(loaded.profiles), scattered(loaded.positions), flip(loaded.ranges), data.grid, data.params);
    const auto out = transpose(flip(exec.template empty<cf32>({size + 1, size})));
    EXPECT_THAT(exec.explain(out, strided), HasSubstr("general accessor"));
    EXPECT_THAT(exec.explain(out, strided), Not(HasSubstr("range profiles")));
    exec.assign(out, strided);
    EXPECT_GE(ser(elements(out), data), mixed_db);
  }
}

TYPED_TEST(SarBp, TakesExpressionsAndEachKindOfReferenceRange) {
  auto& exec = this->exec();
  const Collection data = airborne();
  const Loaded loaded(exec, data);
  const auto with_range = [&](const auto& range) {
    return values(exec, sar_bp(loaded.profiles, loaded.positions, range, data.grid, data.params));
  };
  EXPECT_GE(ser(with_range(10000), data), mixed_db);
  EXPECT_GE(ser(with_range(slice(loaded.ranges, 0)), data), mixed_db);
  EXPECT_GE(ser(values(exec, sar_bp(-loaded.profiles, loaded.positions, loaded.ranges + 0, data.grid, data.params)),
                data, -1),
            mixed_db);
}

TYPED_TEST(SarBp, DoubleProfilesGiveADoubleImage) {
  auto& exec = this->exec();
  for (const index_t size : {3, 50}) {
    const Collection data = airborne(size, size);
    const Loaded loaded(exec, data);
    const std::vector<cf64> image =
        values(exec, sar_bp(astype<cf64>(loaded.profiles), loaded.positions, loaded.ranges, data.grid, data.params));
    EXPECT_GE(ser(image, data), 170);
  }
}

TYPED_TEST(SarBp, AccumulatesWithoutATemporaryImage) {
  auto& exec = this->exec();
  for (const Collection& data : {airborne(), airborne(2, 2), airborne(40, 40, 40)}) {
    const Loaded loaded(exec, data);
    const auto image = exec.eval(loaded.image());
    const std::string plan = exec.explain(image, image + loaded.image());
    EXPECT_THAT(plan, HasSubstr("accumulating"));
    EXPECT_EQ(count_lines(plan, "temporary"), count_lines(exec.explain(loaded.image()), "temporary"));
    exec.assign(image, image + loaded.image());
    EXPECT_GE(ser(elements(image), data, 2), mixed_db);
  }
}

TYPED_TEST(SarBp, GivesTheSameBitsEachTime) {
  const Collection data = airborne(70, 70, 150);
  const auto first = values(this->exec(), Loaded(this->exec(), data).image());
  EXPECT_EQ(values(this->exec(), Loaded(this->exec(), data).image()), first);
  if (!this->on_gpu) {
    for (const Host& host : {Host{1}, Host{3}}) EXPECT_EQ(values(host, Loaded(host, data).image()), first);
  }
}

TYPED_TEST(SarBp, ReachesPastTwoBillionSamples) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer's shadow of 16 GiB is too large";
#endif
  auto& exec = this->exec();
  constexpr index_t far = index_t{1} << 31;
  Tensor<cf32, 1> memory;  // Only its end is touched.
  try {
    memory = exec.template empty<cf32>({far + 400});
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  for (const index_t size : {2, 64}) {
    const Collection data = airborne(size, size, 1);
    const Loaded loaded(exec, data);
    exec.copy(slice(memory, range(far, far + 400)), slice(loaded.profiles, 0));
    SarParams params = data.params;
    params.zero_bin = far + 200;
    const auto long_pulse = view(memory.data(), {1, far + 400});
    EXPECT_GE(ser(values(exec, sar_bp(long_pulse, loaded.positions, 1e4, data.grid, params)), data), mixed_db);

    exec.copy(slice(memory, range(0, 400)), slice(loaded.profiles, 0));
    const auto two_pulses = view(memory.data(), {2, 400}, {far, 1});
    const auto twice = sar_bp(two_pulses, broadcast_to(loaded.positions, {2, 3}), 1e4, data.grid, data.params);
    EXPECT_GE(ser(values(exec, twice), data, 2), mixed_db);
  }
}

TEST(SarBpArguments, AreChecked) {
  const Host host;
  const Collection data = airborne();
  const Loaded loaded(host, data);
  const auto with = [&](const SarParams& params, const PixelGrid& grid = level_grid(2, 2, 1)) {
    return sar_bp(loaded.profiles, loaded.positions, 0, grid, params);
  };
  EXPECT_ERROR("sar_bp: profiles of shape (5, 400) need positions of shape (5, 3), not (3, 5)",
               sar_bp(loaded.profiles, transpose(loaded.positions), 0, data.grid, data.params));
  EXPECT_ERROR("need 1 or 5 reference ranges, not (3,)",
               sar_bp(loaded.profiles, loaded.positions, slice(loaded.positions, 0), data.grid, data.params));
  EXPECT_ERROR(
      "need receivers of shape (5, 3), not (3, 5)",
      sar_bp(loaded.profiles, bistatic(loaded.positions, transpose(loaded.positions)), 0, data.grid, data.params));
  const auto onto = [&](const auto& pixels) {
    return sar_bp(loaded.profiles, loaded.positions, 0, pixels, data.params);
  };
  EXPECT_ERROR("the grid needs heights of shape (70, 67), not (5, 3)", onto(terrain(data.grid, loaded.positions)));
  EXPECT_ERROR("up direction must be finite", onto(terrain(level_grid(5, 3, 1), loaded.positions, {0, nan, 1})));
  EXPECT_ERROR("must have shape (rows, columns, 3), not (3, 4, 2)", onto(host.empty<double>({3, 4, 2})));
  EXPECT_ERROR("no precision number 9", with({1e9, 1, 0, 1, std::bit_cast<SarPrecision>(std::uint8_t{9})}));
  for (const double step : {0.0, -1.0, nan, infinity}) EXPECT_ERROR("bin_step", with({1e9, step}));
  EXPECT_ERROR("center_frequency", with({nan, 1}));
  EXPECT_ERROR("zero_bin", with({1e9, 1, infinity}));
  EXPECT_ERROR("phase_sign", with({1e9, 1, 0, 0}));
  EXPECT_ERROR("no valid digits", with({1e30, 1}));
  EXPECT_ERROR("sar_bp: ", with(data.params, level_grid(-1, 2, 1)));
  EXPECT_ERROR("must be finite", with(data.params, level_grid(2, 2, nan)));
}

}  // namespace
}  // namespace weft::test
