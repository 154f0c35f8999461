// What the program writes and prints.
#include <algorithm>
#include <cmath>

#include "sarbp/program.hpp"
#include "sarbp/writers.hpp"

namespace weft::test {
namespace {

class SarbpOutputs : public Sarbp {
 protected:
  SarbpOutputs() { write("a.sarbp", sarbp_bytes({})); }
};

TEST_F(SarbpOutputs, ThePictureIsInDecibelsWithNorthUp) {
  const Image image = image_from("a.sarbp --png a.png --dynamic-range 40");
  const Image levels = picture("a.png");
  ASSERT_EQ(levels.shape(), image.shape());
  const double peak = image.magnitude(image.brightest());
  for (int row = 0; row < image.rows; ++row) {
    for (int column = 0; column < image.columns; ++column) {
      const double decibels = 20 * std::log10(image.magnitude({row, column}) / peak);
      ASSERT_NEAR(levels.magnitude({image.rows - 1 - row, column}), 255 * std::max(1 + decibels / 40, 0.0), 0.51);
    }
  }
}

TEST_F(SarbpOutputs, ThePictureDoesNotDependOnTheUnitsOfTheSamples) {
  for (const double amplitude : {1e-25, 1.0, 1e25}) {
    write("b.sarbp", sarbp_bytes({.targets = {{{-3, 2, 0}, amplitude}}}));
    image_from("b.sarbp --png a.png");
    EXPECT_EQ(picture("a.png").brightest(), (Pixel{5, 6})) << amplitude;
  }
}

TEST_F(SarbpOutputs, WithNoneNamedItWritesAPictureAndOneLine) {
  const Outcome outcome = run("a.sarbp");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");  // no progress, since this is not a terminal
  EXPECT_EQ(std::ranges::count(outcome.out, '\n'), 1);
  EXPECT_TRUE(has(outcome.out, "36 pulses onto 24 x 20") && has(outcome.out, " Gbp/s; wrote sarbp.png")) << outcome.out;
  EXPECT_EQ(names(), (std::set<std::string>{"a.sarbp", "sarbp.png"}));
}

TEST_F(SarbpOutputs, ReportsTheSignalToErrorRatio) {
  const Image coarse = image_from("a.sarbp --upsample 2");
  const Image fine = image_from("a.sarbp");
  const Outcome outcome = run("a.sarbp --upsample 2 --reference image.npy");
  ASSERT_TRUE(has(outcome.out, "SER ")) << outcome.err;
  EXPECT_NEAR(std::stod(outcome.out.substr(outcome.out.find("SER ") + 4)), ser(coarse, fine), 0.1);
  EXPECT_EQ(names(), (std::set<std::string>{"a.sarbp", "image.npy"}));
}

TEST_F(SarbpOutputs, TheSummaryKeepsOutOfAnImageOnStandardOutput) {
  image_from("a.sarbp");
  const Outcome outcome = run("a.sarbp --device cpu -o /dev/stdout --png /dev/null");
  EXPECT_TRUE(outcome.out == read("image.npy"));
  EXPECT_TRUE(has(outcome.err, "Gbp/s"));
}

TEST_F(SarbpOutputs, WarnsOfAGridThatNoPulseReaches) {
  const Outcome outcome = run("a.sarbp --center 900,0,0 --png a.png");
  EXPECT_TRUE(has(outcome.err, "zero everywhere"));
  const Image levels = picture("a.png");
  EXPECT_EQ(levels.magnitude(levels.brightest()), 0);
}

TEST_F(SarbpOutputs, NeitherChangesIfOneFails) {
  write("old.npy", "old image");
  write("old.png", "old picture");
  expect_refusal("a.sarbp -o old.npy --png missing/a.png", "missing/a.png: cannot be written: No such file");
  expect_refusal("a.sarbp -o . --png old.png", "Is a directory");
  expect_refusal("a.sarbp -o old.npy --png /dev/full", "No space left");
  expect_refusal("a.sarbp -o /dev/full --png old.png", "No space left");
  expect_refusal("a.sarbp --size 200 --device cpu -o old.npy --png old.png", "File too large", "ulimit -f 100");
}

TEST_F(SarbpOutputs, NeverReplaceAnInputOrEachOther) {
  image_from("a.sarbp");
  std::filesystem::create_symlink("a.sarbp", path("link"));
  std::filesystem::create_symlink("new", path("link_to_new"));
  expect_refusal("a.sarbp -o ./a.sarbp", "would overwrite the input");
  expect_refusal("a.sarbp --png link", "would overwrite the input");
  expect_refusal("a.sarbp --reference image.npy -o image.npy", "would overwrite the input");
  expect_refusal("a.sarbp -o new --png ./new", "same file");
  expect_refusal("a.sarbp -o new --png link_to_new", "same file");
}

TEST_F(Sarbp, HelpListsTheOptions) {
  const Outcome outcome = run("--help");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(has(outcome.out, "--size N|WxH"));
  EXPECT_TRUE(names().empty());
}

}  // namespace
}  // namespace weft::test
