// The image is the same however the work is cut up: by dwell, into blocks and tiles, and among ranks.
#include <algorithm>

#include "sarbp/cphd_writer.hpp"
#include "sarbp/program.hpp"
#include "sarbp/writers.hpp"

namespace weft::test {
namespace {

constexpr double rounding = 95;  // decibels

/// A dwell makes many short loops, in which threads would wait for each other on a busy machine.
constexpr const char* one_thread = "export OMP_NUM_THREADS=1";

/// The beam sweeps along the image area at 300 m/s, and is 90 m long. Targets repeat at 160 m.
Pass strip() { return {.dwell_middle = {{0, 0, 100}, {0, 1, 1 / 300.0}}, .dwell_duration = {{0, 0, 0.3}}}; }

/// These grids lie within one resolution cell, so a pixel is the sum of the gains of the vectors that it takes. The
/// finer one is large enough to be cut into patches.
constexpr const char* fine_speck = " --size 300x224 --spacing 1.5e-6 --center 0,0,0 --window none";
constexpr const char* speck = " --size 90x60 --spacing 5e-6 --center 0,0,0";

Pass speck_pass(int vectors) {
  Pass pass{.vectors = vectors, .samples = 4, .gains = true, .targets = {{{0, 0, 0}, 1}}, .floodlit = true};
  pass.dwell_middle = {{0, 0, 100.02}, {0, 1, 2500}, {1, 1, 2e6}};
  pass.dwell_duration = {{0, 0, 0.45}, {1, 0, -300}, {2, 0, -1e6}};
  pass.edit = [vectors](int vector, Parameters& parameters) { parameters["AmpSF"][0] *= 1 + 1.0 * vector / vectors; };
  return pass;
}

std::string on_ranks(int count) { return WEFT_MPIRUN " " + std::to_string(count) + " "; }

class SarbpRanks : public Sarbp {
 protected:
  void SetUp() override {
    if (std::string(WEFT_MPIRUN).empty()) GTEST_SKIP() << "this build has no MPI";
    Sarbp::SetUp();
  }
};

using SarbpRanksOnDevice = OnDevice<SarbpRanks>;
WEFT_ON_EACH_DEVICE(SarbpRanksOnDevice);

TEST_P(SarbpOnDevice, AStripHasNoAzimuthAmbiguities) {
  Pass pass = strip();
  pass.targets = {{{-48, -64, 0}, 1}};
  write("in.cphd", pass.bytes());
  const auto brightest_near = [&](const std::string& center, const std::string& options) {
    const Image image = image_from("in.cphd --size 24 --spacing 0.5 --window none --center " + center + options);
    return image.magnitude(image.brightest());
  };
  const double lit_vectors = 0.3 * pass.vectors;
  EXPECT_NEAR(brightest_near("-48,-64,0", ""), lit_vectors, 1);
  EXPECT_GT(brightest_near("48,64,0", " --dwell none"), 0.7 * lit_vectors);
  EXPECT_EQ(brightest_near("48,64,0", ""), 0);
}

TEST_P(SarbpOnDevice, EachPixelTakesTheVectorsOfItsDwell) {
  // Few vectors are a group each, which is exact but at the dwell's very edge. Longer groups may miss by one vector at
  // each end, and a gain is 2 at most.
  for (const auto& [vectors, tolerance] : {std::pair{20, 0.1}, {200, 4.0}}) {
    const Pass pass = speck_pass(vectors);
    write("in.cphd", pass.bytes());
    const Image image = image_from(std::string("in.cphd") + fine_speck, one_thread);
    std::vector<double> gains_before{0};
    for (int vector = 0; vector < vectors; ++vector)
      gains_before.push_back(gains_before.back() + 1 + 1.0 * vector / vectors);
    const auto before = [&](double time) {
      return gains_before[static_cast<std::size_t>(
          std::clamp(std::round((time - 99.5) * vectors), 0.0, 1.0 * vectors))];
    };
    int wrong = 0;
    for (int i = 0; i < image.rows; ++i) {
      for (int j = 0; j < image.columns; ++j) {
        const auto [start, end] = pass.dwell_at({1.5e-6 * (j - 150), 1.5e-6 * (i - 112), 0});
        wrong += std::abs(image.magnitude({i, j}) - (before(end) - before(start))) <= tolerance ? 0 : 1;
      }
    }
    EXPECT_LE(wrong, vectors == 20 ? 100 : 0) << vectors;
  }
}

TEST_F(Sarbp, AFixedDwellSelectsVectors) {
  Pass pass{.targets = {{{0, 0, 0}, 1}}, .dwell_middle = {{0, 0, 100.125}}, .floodlit = true};
  const std::string pixel = "in.cphd --size 1 --center 0,0,0 --window none";
  pass.dwell_duration = {{0, 0, 47.0 / 96}};  // from one vector's time to another's
  write("in.cphd", pass.bytes());
  EXPECT_NEAR(image_from(pixel).magnitude({0, 0}), 48, 0.01);
  EXPECT_EQ(image_from(pixel).pixels, image_from(pixel + " --dwell none --vectors 36:84").pixels);
  expect_refusal(pixel + " --vectors :30", "within its dwell time; --dwell none takes them all");
}

TEST_F(Sarbp, TheDefaultSpacingOfAStripComesFromOneDwell) {
  write("in.cphd", strip().bytes());
  EXPECT_EQ(image_from("in.cphd", one_thread).shape(), image_from("in.cphd --dwell none --vectors 35:64").shape());
}

TEST_P(SarbpOnDevice, TilesAndBlocksGiveTheSameImage) {
  write("strip.cphd", speck_pass(300).bytes());
  const std::string whole = std::string("strip.cphd") + speck;
  EXPECT_GT(ser(image_from(whole + " --tile-memory 0.016", one_thread), image_from(whole, one_thread)), rounding);

  // Each file is a block, so there are more of them than readers.
  const Radar radar;
  std::string files;
  for (int first = 0; first < radar.pulses; first += 4) {
    write(std::to_string(first), sarbp_bytes(radar, {.first_pulse = first, .pulses = 4}));
    files += std::to_string(first) + " ";
  }
  EXPECT_GT(ser(image_from(files + "--tile-memory 0.0012"), radar.image()), 90);
  const Outcome outcome = run(files + "--tile-memory 0.0012 --profile --device " + device());
  EXPECT_TRUE(has(outcome.out, " in 4 tiles ")) << outcome.out;
  EXPECT_TRUE(has(outcome.err, "backprojection kernels")) << outcome.err;
}

TEST_F(Sarbp, APictureOfManyStripsHasEveryPixel) {
  write("a.sarbp", sarbp_bytes({.pulses = 2}));
  const Image image = image_from("a.sarbp --size 1001x2200 --spacing 0.01 --png a.png --dynamic-range 60");
  const Image levels = picture("a.png");
  ASSERT_EQ(levels.shape(), image.shape());
  const double peak = image.magnitude(image.brightest());
  for (int i = 0; i < image.rows; ++i) {
    const int j = 7 * i % 1001;
    const double level = 255 * std::max(1 + 20 * std::log10(image.magnitude({i, j}) / peak) / 60, 0.0);
    ASSERT_NEAR(levels.magnitude({image.rows - 1 - i, j}), level, 0.51) << i;
  }
}

TEST_P(SarbpRanksOnDevice, GiveTheImageOfOneProcess) {
  write("a.cphd", Pass{.vectors = 50, .start_wander = 1}.bytes());
  write("strip.cphd", speck_pass(300).bytes());
  write("two.sarbp", sarbp_bytes({.pulses = 2}));
  for (const auto& [ranks, arguments] : {std::pair<int, std::string>{1, "a.cphd"},
                                         {2, "a.cphd a.cphd a.cphd"},
                                         {3, std::string("strip.cphd --tile-memory 0.016") + speck},
                                         {3, "two.sarbp"}}) {
    EXPECT_GT(ser(image_from(arguments, on_ranks(ranks)), image_from(arguments, one_thread)), rounding) << arguments;
  }
}

TEST_F(SarbpRanks, OneThatFailsEndsTheJobWithItsMessageAndNoFile) {
  const std::string good = Pass{}.bytes();
  write("bad.cphd", patched(good, good.size() - 4, 0xffffffffU));
  write("old.npy", "the old image");
  expect_refusal("bad.cphd --device cpu -o old.npy --png new.png",
                 "sarbp: rank 2: bad.cphd: vector 95 has a sample that is not finite", on_ranks(3));
  write("good.cphd", good);
  expect_refusal("good.cphd --device cpu -o old.npy --png /dev/full", "/dev/full", on_ranks(2));
}

TEST_F(SarbpRanks, KeepTheSummaryOutOfAnImageOnStandardOutput) {
  write("a.sarbp", sarbp_bytes({}));
  const Outcome outcome = run("a.sarbp --size 2 --device cpu -o /dev/stdout", on_ranks(2));
  EXPECT_TRUE(has(outcome.out, "NUMPY"));
  EXPECT_FALSE(has(outcome.out, "Gbp/s"));
  EXPECT_TRUE(has(outcome.err, "Gbp/s")) << outcome.err;
}

TEST_F(SarbpRanks, ReportAMistakeOnce) {
  const Outcome outcome = run("missing.cphd", on_ranks(3));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(has(outcome.err, "missing.cphd: cannot be opened")) << outcome.err;
  EXPECT_EQ(outcome.err.find("sarbp: "), outcome.err.rfind("sarbp: ")) << outcome.err;
}

TEST_F(SarbpRanks, RefuseToMixDifferentJobs) {
  write("a.sarbp", sarbp_bytes({}));
  write("b.sarbp", sarbp_bytes({.targets = {}}));
  write("by_rank", "[ \"${OMPI_COMM_WORLD_RANK:-$PMI_RANK}\" = 0 ] && exec \"$@\" a.sarbp || exec \"$@\" b.sarbp");
  expect_refusal("--device cpu", "rank 1: its arguments or inputs differ", on_ranks(2) + "sh by_rank ");
}

TEST_F(SarbpRanks, APlainRunDoesNotStartMpi) {
  write("a.sarbp", sarbp_bytes({}));
  // Open MPI could not start with this setting.
  EXPECT_EQ(run("a.sarbp --device cpu", "export OMPI_MCA_pml=absent").status, 0);
}

}  // namespace
}  // namespace weft::test
