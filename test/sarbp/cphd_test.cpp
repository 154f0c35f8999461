// CPHD files that are imaged. All of them are synthetic.
#include <nlohmann/json.hpp>

#include "sarbp/cphd_writer.hpp"
#include "sarbp/program.hpp"
#include "support/data.hpp"

namespace weft::test {
namespace {

using Json = nlohmann::json;

constexpr const char* at_origin = " --size 1 --center 0,0,0 --window none --upsample 32";

Pass with_one_target(Pass pass = {}) {
  pass.targets = {{{0, 0, 0}, 1}};
  return pass;
}

std::vector<Pass> variants() {
  return {{},
          {.version = "1.0.1", .format = "CI4", .sign = 1, .guard = 9, .latitude = -33, .gains = true},
          {.format = "CI2", .samples = 81, .point_travel = 60, .gains = true, .constant_height = true},
          {.sign = 1, .start_wander = 2.7, .point_travel = 20, .gains = true},
          {.samples = 79, .guard = 3, .step_wander = 0.02, .point_travel = 20},
          {.latitude = 90, .swath_offset = 170},
          {.start_wander = 1.5, .step_wander = 0.01, .point_travel = 10, .bistatic = true}};
}

TEST_P(SarbpOnDevice, CphdTargetsFocusInTheirPlaces) {
  for (int variant = 0; const Pass& pass : variants()) {
    SCOPED_TRACE(variant++);
    write("in.cphd", pass.bytes());
    const Image image = image_from("in.cphd");
    expect_focus(image, Placement(read("image.geo.json")), pass.truth());
  }
}

TEST_P(SarbpOnDevice, CphdVectorsAddUpWithTheTargetsAmplitudeAndPhase) {
  std::vector<Pass> passes = variants();
  passes.push_back({.start_wander = 150, .point_travel = 20});  // bands that hardly overlap
  for (int variant = 0; Pass & pass : passes) {
    SCOPED_TRACE(variant++);
    pass.targets = {{{7, -11, 3}, 1.5}};
    write("in.cphd", pass.bytes());
    const Number sum = image_from("in.cphd --size 1 --center 7,-11,3 --window none --upsample 32").pixels.at(0);
    EXPECT_LT(std::abs(sum / (1.5 * pass.vectors) - 1.0), pass.format == "CI2" ? 2e-3 : 5e-4) << sum;
  }
}

TEST_P(SarbpOnDevice, CphdTargetsDoNotRepeatBeyondAVectorsOwnRange) {
  write("in.cphd", with_one_target({.vectors = 9, .step_wander = -0.6}).bytes());
  const Image line = image_from("in.cphd --size 400x1 --spacing 1 --center 0,0,0 --vectors 0:5");
  for (int column = 0; column < 400; ++column) {
    if (std::abs(column - 200) > 20) {
      EXPECT_LT(line.magnitude({0, column}), 0.02 * line.magnitude({0, 200})) << column;
    }
  }
}

TEST_P(SarbpOnDevice, EveryPrecisionGivesTheSameImage) {
  write("in.cphd", Pass{.vectors = 24}.bytes());
  const Image exact = image_from("in.cphd --size 32 --precision double");
  for (const std::string name : {"auto", "automatic", "mixed", "no-double", "no_double", "all-double", "all_double"}) {
    EXPECT_GT(ser(image_from("in.cphd --size 32 --precision " + name), exact), 90) << name;
  }
}

TEST_F(Sarbp, CphdPictureHasNorthUpAndItsPlaceBesideIt) {
  Pass pass;
  pass.targets = {{{12, 20, 0}, 1}};
  write("in.cphd", pass.bytes());
  const Outcome outcome = run("in.cphd --png out.png --size 61x51 --spacing 1 --center 0,0,0");
  EXPECT_TRUE(has(outcome.out, "wrote out.png and out.geo.json")) << outcome.out << outcome.err;
  EXPECT_EQ(picture("out.png").brightest(), (Pixel{25 - 20, 30 + 12}));

  const Json place = Json::parse(read("out.geo.json"));
  EXPECT_EQ(place["rows"], 51);
  EXPECT_EQ(place["columns"], 61);
  EXPECT_NEAR(place["center"]["latitude"], pass.latitude, 1e-10);
  EXPECT_NEAR(place["center"]["longitude"], pass.longitude, 1e-10);
  EXPECT_NEAR(place["center"]["height"], 120, 1e-5);
  const Json& corner = place["south_east"];
  const Pass there{.latitude = corner["latitude"], .longitude = corner["longitude"]};
  EXPECT_LT(length(there.position({}) - pass.position({30, -25, 0})), 1e-3);
}

TEST_F(Sarbp, CphdGeolocationChangesWithTheImagesOrNotAtAll) {
  write("in.cphd", Pass{.vectors = 8}.bytes());
  EXPECT_EQ(run("in.cphd --size 8 --png /dev/stdout").status, 0);
  EXPECT_EQ(run("in.cphd --size 8 -o /dev/null --png a.png").status, 0);
  EXPECT_EQ(run("in.cphd --size 8 --png b.png --geolocation here.json").status, 0);
  EXPECT_EQ(names(), (std::set<std::string>{"in.cphd", "a.png", "a.geo.json", "b.png", "here.json"}));
  expect_refusal("in.cphd --size 9 --png a.png --geolocation /dev/full", "/dev/full");
  expect_refusal("in.cphd --size 9 --png /dev/full -o a.npy", "/dev/full");
  expect_refusal("in.cphd --geolocation in.cphd", "would overwrite the input");
  expect_refusal("--geolocation x.json", "needs a CPHD file");
}

TEST_F(Sarbp, CphdChannelsAndAperturesAreSelected) {
  Pass pass = with_one_target({.second_channel = true});
  pass.edit = [](int vector, Parameters& parameters) {
    if (vector < 3 || vector == 20) parameters["SIGNAL"] = {0};
    if (vector == 2 || vector == 90) parameters["RcvPos"][1] = NAN;
    if (vector == 30) parameters["FX1"] = parameters["TOA2"] = {NAN};
  };
  write("in.cphd", pass.bytes());
  // From one vector to the next the look turns by 62.5 m in 640 km, which is 0.0056 degrees.
  for (const auto& [options, vectors] : {std::pair{"", 91.0},
                                         {"--channel weak", 45.5},
                                         {"--vectors 10:30", 19},
                                         {"--vectors :10", 7},
                                         {"--vectors 80:", 15},
                                         {"--aperture 0.118", 21},
                                         {"--vectors 60:71 --aperture 0.03", 5},
                                         {"in.cphd", 182}}) {
    EXPECT_NEAR(image_from("in.cphd " + std::string(options) + at_origin).magnitude({0, 0}), vectors, 0.01) << options;
  }
  EXPECT_TRUE(has(run("in.cphd --size 1").err, "vectors left out for parameters that are not finite: 1"));
}

TEST_F(Sarbp, CphdSamplesOutsideAVectorsBandAreIgnored) {
  Pass pass = with_one_target({.vectors = 2});
  pass.edit = [](int vector, Parameters& parameters) {
    parameters[vector == 0 ? "FX1" : "FX2"][0] += (vector == 0 ? 10 : -30) * parameters["SCSS"][0];
  };
  write("in.cphd", pass.bytes());
  EXPECT_NEAR(image_from(std::string("in.cphd") + at_origin).magnitude({0, 0}), (70 + 50) / 80.0, 1e-4);
}

TEST_F(Sarbp, CphdFilesThatSarkitWritesFocus) {
  const std::string folder = data_directory() + "/cphd/";
  const std::string python = WEFT_SOURCE_PATH "/build/sarkit-venv/bin/python";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "WEFT_TEST_DATA has no cphd folder";
  if (!std::filesystem::exists(python)) GTEST_SKIP() << "scripts/install-sarkit has not been run";
  const std::string command = "cd '" + path() + "' && '" + python +
                              "' '" WEFT_SOURCE_PATH "/test/sarbp/write_cphd.py' >truth.json '" + folder + "'";
  for (const char* arguments : {"example-cphd-1.0.1.xml in.cphd --half-side 100",
                                "example-cphd-1.1.0.xml in.cphd --format CI2 --sign 1 --wander",
                                "example-cphd-1.1.0.xml in.cphd --format CI4 --constant-height"}) {
    SCOPED_TRACE(arguments);
    ASSERT_EQ(std::system((command + arguments).c_str()), 0);
    const Json truth = Json::parse(read("truth.json"));
    const Image image = image_from("in.cphd");
    const Placement placement(read("image.geo.json"));
    EXPECT_NEAR(length(placement.row_step), truth["spacing"], 1e-9);
    expect_focus(image, placement,
                 {truth["center_frequency"], truth["bandwidth"], truth["transmitters"], truth["receivers"],
                  truth["targets"], truth["corners"]});
  }
}

}  // namespace
}  // namespace weft::test
