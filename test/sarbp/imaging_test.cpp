// Every kind of input gives the image that the formulas give, on each device.
#include <cmath>

#include "sarbp/program.hpp"
#include "sarbp/writers.hpp"
#include "support/data.hpp"

namespace weft::test {
namespace {

constexpr double float_accuracy = 90;
constexpr double int16_accuracy = 80;

TEST_P(SarbpOnDevice, FocusesTargetsAtTheirPlacesAndAmplitudes) {
  const Radar radar;
  write("a.sarbp", sarbp_bytes(radar));
  const Image image = image_from("a.sarbp --window none --upsample 16");
  EXPECT_EQ(image.brightest(), (Pixel{14, 6}));
  EXPECT_NEAR(image.magnitude({14, 6}) / radar.pulses, 1, 0.01);
  EXPECT_NEAR(image.magnitude({3, 17}) / radar.pulses, 0.5, 0.01);
}

TEST_P(SarbpOnDevice, FollowsTheFormulaForEachSignLengthAndWindow) {
  struct Case {
    int sign, samples;
    std::string options;
    int bins;
  };
  for (const auto& [sign, samples, options, bins] : {Case{-1, 48, "", 256},
                                                     {+1, 48, "--precision double", 256},
                                                     {-1, 45, "--upsample 1 --window none", 45},
                                                     {+1, 45, "--upsample 1", 45},
                                                     {+1, 50, "--upsample 1 --window none", 50},
                                                     {-1, 45, "--upsample 1.5", 128},
                                                     {-1, 64, "--upsample 8", 512}}) {
    const Radar radar{.samples = samples, .sign = sign, .range_offset = 0.7};
    write("a.sarbp", sarbp_bytes(radar));
    const Image expected = radar.image({}, bins, std::floor(bins / 2.0), !has(options, "none"));
    EXPECT_GT(ser(image_from("a.sarbp " + options), expected), float_accuracy) << sign << " " << samples << options;
  }
}

TEST_P(SarbpOnDevice, TakesRangeProfilesAsTheyAre) {
  for (const Radar& radar : {Radar{.samples = 48, .sign = -1}, Radar{.samples = 45, .sign = +1}}) {
    write("a.sarbp", sarbp_bytes(radar, {.flags = 0}));
    const Image expected = radar.image({}, radar.samples, (radar.samples - 1) / 2.0, false);
    EXPECT_GT(ser(image_from("a.sarbp --upsample 8"), expected), float_accuracy);
  }
}

TEST_P(SarbpOnDevice, ReadsEveryRecordLayout) {
  const Radar radar{.samples = 45};
  Image expected = radar.image();
  const auto accuracy = [&](std::uint32_t flags, std::uint32_t prefix_bytes) {
    write("a.sarbp", sarbp_bytes(radar, {.flags = flags, .prefix_bytes = prefix_bytes}));
    return ser(image_from("a.sarbp"), expected);
  };
  EXPECT_GT(accuracy(1, 0), float_accuracy);
  EXPECT_GT(accuracy(1 | 64, 56), float_accuracy);  // unknown flags and the gain of floats are both ignored
  EXPECT_GT(accuracy(3, 56), int16_accuracy);
  for (Number& pixel : expected.pixels) pixel *= ungained_scale;
  EXPECT_GT(accuracy(3, 48), int16_accuracy);
}

TEST_P(SarbpOnDevice, JoinsFilesOfDifferentKindsWhateverTheirNames) {
  const Radar radar;
  write("first.mat", sarbp_bytes(radar, {.pulses = 1}));
  write("second", sarbp_bytes(radar, {.flags = 3, .prefix_bytes = 56, .first_pulse = 1, .pulses = 35}));
  write_mat(path("third.sarbp"), gotcha_fields(radar));
  Image twice = radar.image();
  for (Number& pixel : twice.pixels) pixel *= 2;
  EXPECT_GT(ser(image_from("first.mat second third.sarbp"), twice), int16_accuracy);
}

TEST_P(SarbpOnDevice, AddsUpManyBlocks) {
  // Profiles of 65,536 bins fill a block with 32 pulses on the CPU and 512 on the GPU.
  const Radar radar{.pulses = device() == "gpu" ? 1100 : 70, .targets = {{{0, 0, 0}, 1}}};
  write("a.sarbp", sarbp_bytes(radar));
  const Image image = image_from("a.sarbp --size 1 --window none --upsample 1024");
  EXPECT_NEAR(std::abs(image.pixels.at(0) - Number(radar.pulses)), 0, 1e-4 * radar.pulses);
}

TEST_P(SarbpOnDevice, SimulatesASceneWithoutInput) {
  // This window holds open sea and the reflectors at the top left of the W.
  const Image image = image_from("--size 40x30 --center -117,-86,0");
  const double reflector = image.magnitude({15, 20});
  EXPECT_GT(reflector, 100);
  for (int row = 0; row < 30; ++row) EXPECT_LT(image.magnitude({row, 5}), reflector / 20);
}

TEST_P(SarbpOnDevice, ImagesTheGotchaCarPark) {
  if (data_directory().empty()) GTEST_SKIP() << "WEFT_TEST_DATA is not set";
  const std::string folder = '\'' + data_directory() + "/gotcha/'";
  const std::string options = " --size 512 --spacing 0.2 --window none --upsample 8 ";
  const Outcome outcome = run(folder + "data_3dsar_pass1_az00[1-4]_HH.mat" + options + "--device " + device() +
                              " --reference " + folder + "reference_512.npy");
  ASSERT_TRUE(has(outcome.out, "469 pulses") && has(outcome.out, "SER ")) << outcome.out << outcome.err;
  EXPECT_GE(std::stod(outcome.out.substr(outcome.out.find("SER ") + 4)), 90) << outcome.out;

  const Image packed = image_from(folder + "derived_pass1_az001-004_HH_i16.sarbp --center 0,0,0" + options);
  EXPECT_EQ(packed.brightest(), (Pixel{364, 178}));
  EXPECT_NEAR(20 * std::log10(packed.magnitude({450, 117}) / packed.magnitude({364, 178})), -5.9, 0.1);
}

TEST_F(Sarbp, ReadsMatFilesHoweverTheyWereSaved) {
  // Single precision holds these frequencies exactly.
  const Radar radar{.center_frequency = 0x1p33, .frequency_step = 0x1.8p22};
  const Image expected = radar.image();
  MatFields transposed;
  for (const auto& [name, array] : gotcha_fields(radar)) transposed[name] = array.transposed();

  int variant = 0;
  for (const MatForm& form : {MatForm{},
                              {.single = true},
                              {.compressed = true},
                              {.hdf5 = true},
                              {.hdf5 = true, .compressed = true, .single = true},
                              {.structs = {}},
                              {.hdf5 = true, .structs = {}},
                              {.structs = {"pass1"}},
                              {.compressed = true, .structs = {"backup", "data", "other"}}}) {
    for (const MatFields& fields : {gotcha_fields(radar), transposed}) {
      write_mat(path("a.mat"), fields, form);
      EXPECT_GT(ser(image_from("a.mat --size 24x20 --spacing 0.5"), expected), float_accuracy) << variant++;
    }
  }
}

TEST_F(Sarbp, UsesTheGridOfASarbpFileAndOverridesEachPart) {
  const Radar radar;
  write("a.sarbp", sarbp_bytes(radar, {.grid = {9, 6, {-5, 1, 0.75}, 0.25, 0.5}}));
  for (const auto& [options, grid] : {std::pair{"", Grid{9, 6, {-5, 1, 0.75}, 0.25, 0.5}},
                                      {"--size 4x3", {4, 3, {-4.5, 2, 0.75}, 0.25, 0.5}},
                                      {"--spacing 1", {9, 6, {-8, -0.5, 0.75}, 1, 1}},
                                      {"--center -3,+2,-1", {9, 6, {-4, 0.5, -1}, 0.25, 0.5}}}) {
    EXPECT_GT(ser(image_from(std::string("a.sarbp ") + options), radar.image(grid)), float_accuracy) << options;
  }
}

TEST_F(Sarbp, PutsTheLowestYFirstEvenIfTheFileCountsDown) {
  const Radar radar;
  write("a.sarbp", sarbp_bytes(radar, {.grid = {24, 20, {5.5, 4.5, 0}, -0.5, -0.5}}));
  EXPECT_GT(ser(image_from("a.sarbp"), radar.image()), float_accuracy);
}

TEST_F(Sarbp, DerivesAGridThatResolvesTheSceneWithoutRepeatingIt) {
  write_mat(path("a.mat"), gotcha_fields({}));
  const Outcome outcome = run("a.mat --device cpu");
  ASSERT_TRUE(has(outcome.out, "pixels of ")) << outcome.err;
  const double spacing = std::stod(outcome.out.substr(outcome.out.find("pixels of ") + 10));
  const Image image = image_from("a.mat");

  // The resolution is about 0.6 m, and the scene repeats after 20 m across range.
  EXPECT_TRUE(spacing > 0.2 && spacing < 0.5) << spacing;
  EXPECT_NEAR(static_cast<double>(image.columns) * spacing, 20, 1);
  const auto [row, column] = image.brightest();
  const std::int64_t middle = image.rows / 2;
  EXPECT_NEAR(static_cast<double>(column - middle) * spacing, -3, spacing);
  EXPECT_NEAR(static_cast<double>(row - middle) * spacing, 2, spacing);
}

}  // namespace
}  // namespace weft::test
