// The figures that the example programs draw.
#include "common/figure.hpp"

#include <cmath>
#include <limits>

#include "common/font.hpp"
#include "support/program.hpp"

namespace weft::test {
namespace {

using app::heat_map_height;
using app::left_margin;
using app::line_plot_height;
using app::panel_width;
using app::top_margin;

constexpr float nan = std::numeric_limits<float>::quiet_NaN();

std::string written(const app::Axis& axis, int most) {
  const app::Scale scale = scale_of(axis, most);
  std::string result = scale.label + ":";
  for (const app::Tick& tick : scale.ticks) result += " " + tick.text;
  return result;
}

GreyLevels drawn(const app::Panel& panel) {
  const ScratchDirectory directory;
  OutputFile file(directory.path("figure.png"));
  app::write_figure(file, {panel});
  file.commit();
  return read_png(file.path());
}

TEST(Figure, TicksAreRoundNumbersInASuitableUnit) {
  EXPECT_EQ(written({"f", "Hz", -1.2e6, 1.2e6}, 5), "f (kHz): -1000 -500 0 500 1000");
  EXPECT_EQ(written({"f", "Hz", 868.61e6, 868.64e6}, 3), "f (MHz): 868.61 868.62 868.63 868.64");
  EXPECT_EQ(written({"t", "s", 0.043, 0}, 3), "t (ms): 0 20 40");
  EXPECT_EQ(written({"t", "s", 0, 9000}, 2), "t (s): 0 5000");
  EXPECT_EQ(written({"P", "dB", -0.3, 0}, 3), "P (dB): -0.3 -0.2 -0.1 0.0");
  EXPECT_EQ(written({"e", "", 1e-9, 2e-9}, 2), "e: 1.0e-09 1.5e-09 2.0e-09");
  EXPECT_EQ(app::scale_of({"", "", 8, 0}, 4).ticks.at(1).fraction, 0.75);
}

TEST(Figure, OtherCharactersThanAsciiBecomeOneQuestionMark) {
  EXPECT_EQ(app::letter("aéb").width, app::letter("a?b").width);
}

TEST(Figure, AHeatMapHasRowZeroAtTheBottomAndKeepsNarrowPeaks) {
  constexpr index_t columns = index_t{5} * panel_width;
  std::vector<float> values(2 * columns);
  values[5 * 700 + 4] = 1;
  std::fill_n(values.begin() + columns, 5, nan);
  const GreyLevels grey = drawn(app::HeatMap{"", {}, {}, {}, view(values.data(), {2, columns})});
  for (int x = 0; x < panel_width; ++x) {
    ASSERT_EQ(grey.at(top_margin + heat_map_height - 1, left_margin + x) > 100, x == 700) << x;
    ASSERT_EQ(grey.at(top_margin, left_margin + x) > 100, x == 0) << x;
  }
}

TEST(Figure, ALinePassesThroughItsPointsAndBreaksAtNan) {
  const app::Curve curve{"", {0, 1, 2, 3, 4}, {0, 1, nan, 3, 4}};
  const GreyLevels grey = drawn(app::LinePlot{"", {}, {"", "", 0, 4}, {curve}});
  for (const int eighths : {1, 3, 5, 7}) {
    const int level =
        grey.at(top_margin + line_plot_height * (8 - eighths) / 8, left_margin + panel_width * eighths / 8);
    EXPECT_EQ(level < 200, eighths == 1 || eighths == 7) << eighths;
  }
}

TEST(Figure, EmptyAndConstantDataStillGetAFrame) {
  const std::vector<app::Panel> panels{app::LinePlot{}, app::HeatMap{}, app::LinePlot{"", {}, {}, {{"", {1}, {1}}}}};
  for (const app::Panel& panel : panels) EXPECT_LT(drawn(panel).at(top_margin - 1, left_margin), 100);
  EXPECT_THROW(drawn(app::LinePlot{"", {}, {}, {{"", {1}, {}}}}), Error);
}

}  // namespace
}  // namespace weft::test
