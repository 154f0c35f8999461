// Reaches each choice that the GPU channelizer's dispatch makes, and checks it against the formula.
#include <limits>

#include "dsl/functions.hpp"
#include "dsl/views.hpp"
#include "support/channel_banks.hpp"

namespace weft::test {
namespace {

using testing::HasSubstr;

struct Branch {
  BankCase bank;
  const char* explanation;
};

const Branch branches[] = {
    {{1, 1, 21, 5000}, "fused channelizer, staged samples"},
    {{4, 4, 68, 20000, 2}, "staged samples, unit-stride accessor, taps in shared memory, long sliding runs"},
    {{10, 4, 173, 9000}, "staged samples, unit-stride accessor, taps in shared memory, long sliding runs"},
    {{12, 11, 100, 9000}, "long turning runs"},
    {{6, 18, 100, 9000}, "long sliding runs"},
    {{30, 30, 7, 9000}, "long sliding runs"},
    {{13, 13, 70, 60}, "staged samples"},
    {{16, 8, 200, 150, 37}, "direct samples, general accessor, taps in global memory, long sliding runs"},
    {{5, 5, 23, 9, 70000}, "direct samples, general accessor, taps in global memory, short sliding runs"},
    {{8, 64, 30000, 40000}, "direct samples"},
    {{320, 80, 2500, 12000, 2}, "direct samples, general accessor, taps in global memory, long sliding runs"},
    {{300, 299, 1000, 12000}, "direct samples, general accessor, taps in global memory, long turning runs"},
    {{1800, 1800, 9000, 40000}, "fused channelizer, direct samples"},
    {{6000, 6000, 20000, 100000}, "direct samples"},
    {{96, 96, 500, 150, 600}, "short sliding runs"},
    {{26, 13, 100, 3000}, "fused channelizer, staged samples"},
    {{17, 17, 100, 5000}, "with a matrix pass"},
    {{74, 50, 500, 6000}, "with a matrix pass"},
    {{1140, 570, 5000, 20000, 2}, "with a matrix pass"},
    {{127, 100, 500, 6000}, "DFT by convolution"},
    {{251, 251, 600, 700, 30}, "DFT by convolution"},
    {{509, 509, 4000, 20000, 2}, "DFT by convolution"},
    {{1009, 1009, 9000, 40000, 2}, "by convolution"},
    {{262, 131, 1500, 12000},
     "channelizer branches, direct samples, general accessor, taps in global memory, long sliding"},
    {{262, 150, 1500, 12000},
     "channelizer branches, direct samples, general accessor, taps in global memory, long turning"},
    {{65536, 65536, 100000, 200000}, "channelizer branches"},
};

class ChannelizeDispatch : public OnExecutor<Gpu> {
 protected:
  /// Checks one case, whose samples are `stride` apart and start `stride` into their buffer, and returns its
  /// explanation.
  template <class Sample, class Tap>
  std::string check(const BankCase& c, index_t stride = 1, Channels which = Channels::all) {
    const auto x = noise<Sample>(random_, c.batch * c.samples);
    const auto h = noise<Tap>(random_, c.taps);
    const auto room = exec().empty<Sample>({c.batch, (c.samples + 1) * stride});
    const auto signal = slice(room, range(), range(stride, (c.samples + 1) * stride, stride));
    exec().assign(signal, exec().copy(view(x.data(), {c.batch, c.samples})));
    const auto y = channelize_poly(signal, vector_on(exec(), h), c.channels, c.decimation, which);
    const auto out = exec().eval(y);
    EXPECT_LT(analysis_error(c, widened(x), widened(h), widened(elements(out)), out.shape()[2]), bank_tolerance<Tap>)
        << c;
    return exec().explain(out, y);
  }

  Random random_{1};
};

TEST_F(ChannelizeDispatch, TakesEachBranch) {
  for (const Branch& branch : branches) {
    const char* const expected = chooses_as_an_h100(exec()) ? branch.explanation : "channelizer";
    EXPECT_THAT((check<cf32, float>(branch.bank)), HasSubstr(expected)) << branch.bank;
  }
}

TEST_F(ChannelizeDispatch, ReadsStridedAndNarrowSamplesOnEachBranch) {
  for (const Branch& branch : branches) {
    EXPECT_THAT((check<cf32, float>(branch.bank, 3)), HasSubstr("general accessor")) << branch.bank;
    EXPECT_THAT((check<ci16, float>(branch.bank)), HasSubstr("general accessor")) << branch.bank;
    check<ci8, cf32>(branch.bank);
    check<std::int8_t, float>(branch.bank, 2);
  }
}

TEST_F(ChannelizeDispatch, ComputesInEachTypeOnEachBranch) {
  for (const Branch& branch : branches) {
    check<float, float>(branch.bank, 1, Channels::non_negative);
    check<cf64, double>(branch.bank);
    check<double, cf64>(branch.bank);
  }
}

TEST_F(ChannelizeDispatch, LeavesTapsInGlobalMemoryWhenTheyWouldCrowdABlockOut) {
  int crowded = 0;
  for (index_t taps = 256; taps <= 8192; taps += taps / 4) {
    const std::string explanation = check<cf32, cf32>({16, 16, taps, 5000});
    crowded += explanation.find("unit-stride accessor, taps in global") != std::string::npos ? 1 : 0;
  }
  EXPECT_TRUE(crowded > 0 || !chooses_as_an_h100(exec()));
}

TEST_F(ChannelizeDispatch, CarriesItsPlaceFromTileToTile) {
  // Blocks take several tiles only when there are more than the device runs at once.
  for (const BankCase& c : {BankCase{2, 1, 5, 5000001}, {3, 2, 4, 5000001}}) check<float, float>(c);
}

TEST_F(ChannelizeDispatch, FusesAConsumerUnlessTheDftIsApart) {
  for (const Branch& branch : branches) {
    const BankCase& c = branch.bank;
    const auto x = noise<cf32>(random_, c.batch * c.samples);
    const auto y = channelize_poly(exec().copy(view(x.data(), {c.batch, c.samples})),
                                   vector_on(exec(), noise<float>(random_, c.taps)), c.channels, c.decimation);
    const auto power = exec().eval(abs2(y));
    const auto actual = elements(power);
    const auto channels = widened(values(exec(), y));
    WorstError error;
    for (std::size_t i = 0; i < actual.size(); ++i) error.add(actual[i], std::norm(channels[i]));
    EXPECT_LT(error.relative(), 1e-5) << c;
    const std::string explanation = exec().explain(power, abs2(y));
    EXPECT_EQ(count_lines(explanation, "") == 1, explanation.find("fused") != std::string::npos) << explanation;
  }
}

TEST_F(ChannelizeDispatch, KeepsANanToTheRowsThatReadIt) {
  for (const Branch& branch : branches) {
    const BankCase& c = branch.bank;
    auto x = noise<cf32>(random_, c.batch * c.samples);
    const index_t bad = c.samples / 3;
    x[bad] = std::numeric_limits<float>::quiet_NaN();
    const auto y =
        values(exec(), channelize_poly(exec().copy(view(x.data(), {c.batch, c.samples})),
                                       vector_on(exec(), noise<float>(random_, c.taps)), c.channels, c.decimation));
    for (index_t row = 0; row < c.batch * c.rows(); ++row) {
      const index_t tap = (row + 1) * c.decimation - 1 - bad;
      ASSERT_EQ(std::isnan(y[row * c.channels].re), row < c.rows() && tap >= 0 && tap < c.taps) << c << ", row " << row;
    }
  }
}

}  // namespace
}  // namespace weft::test
