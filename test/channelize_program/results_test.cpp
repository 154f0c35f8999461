// What the program computes, lists and draws.
#include <cmath>
#include <limits>
#include <numbers>

#include "channelize_program/fixture.hpp"
#include "support/data.hpp"

namespace weft::test {
namespace {

// In the picture, where it is 1024 x 512 pixels.
constexpr int waterfall_left = 96;
constexpr int waterfall_top = 356;

using ChannelizeOnDevice = OnDevice<ChannelizeProgram>;
WEFT_ON_EACH_DEVICE(ChannelizeOnDevice);

/// `wave` with a tone that sounds from `first` up to `end`.
Wave with_tone(Wave wave, double frequency, double amplitude, int first, int end) {
  for (int n = first; n < end; ++n) wave[n] += std::polar(amplitude, 2 * std::numbers::pi * frequency * n);
  return wave;
}

TEST_P(ChannelizeOnDevice, TheArrayIsTheFormulasForAnyChannelsAndDecimation) {
  const Wave iq = noise(1001);
  const Wave real = noise(777, false);
  write("a.cf32", bytes_of<float>(iq));
  write("a.raw", bytes_of<std::int16_t>(real, false, 32768));
  for (const auto& [channels, decimation] : {std::pair{1, 1}, {7, 3}, {16, 16}, {6, 50}, {2048, 2048}}) {
    expect_channels(iq, "a.cf32", "true", channels, decimation);
  }
  expect_channels(real, "a.raw --format ri16_le", "true", 10, 5);
}

TEST_P(ChannelizeOnDevice, BlocksJoinWithoutASeamFromAFileOrAPipe) {
  const Wave wave = noise(300'001);
  write("a.cs8", bytes_of<std::int8_t>(wave, true, 128));
  const std::string from_file = expect_channels(wave, "a.cs8", "export OMP_NUM_THREADS=1", 64, 8).out;
  const std::string from_pipe =
      expect_channels(wave, "- --format cs8", "export OMP_NUM_THREADS=2 && cat a.cs8 |", 64, 8).out;
  EXPECT_EQ(from_file.substr(0, from_file.find("300001")), from_pipe.substr(0, from_pipe.find("300001")));
}

TEST_P(ChannelizeOnDevice, ListsAndDrawsTonesWhereAndWhenTheySound) {
  constexpr int length = 1 << 17;
  const Wave wave = with_tone(with_tone(noise(length), 0.25, 8, 0, length / 4), -0.125, 4, length / 2, length);
  write("a.cf32", bytes_of<float>(wave));
  const Outcome outcome = run("a.cf32 --channels 64 --rate 8k --center 1M --png a.png --device " + device());
  const auto listed = listed_in(outcome.out);
  ASSERT_EQ(listed.size(), 2) << outcome.out << outcome.err;
  EXPECT_EQ(listed[0].frequency, 2000);
  EXPECT_EQ(listed[1].frequency, -1000);
  EXPECT_TRUE(has(outcome.out, " 12.0 ") && has(outcome.out, " 1002000\n")) << outcome.out;  // 8^2 / 4 is 12 dB

  const GreyLevels picture = read_png(path("a.png"));
  for (int eighth = 0; eighth < 8; ++eighth) {
    for (int place = 0; place < 64; ++place) {
      const bool sounds = (place == 48 && eighth < 2) || (place == 24 && eighth >= 4);
      ASSERT_EQ(picture.at(waterfall_top + 64 * eighth + 32, waterfall_left + 16 * place + 8) > 150, sounds)
          << eighth << ", " << place;
    }
  }
}

TEST_F(ChannelizeProgram, FindsABurstAtTheVeryEndAndASignalAcrossTheBandsEdge) {
  write("end.cf32", bytes_of<float>(with_tone(noise(8192), 0.25, 20, 8000, 8192)));
  EXPECT_NEAR(listed_in(run("end.cf32 --channels 64").out).at(0).frequency, 0.25, 0.005);
  write("edge.cf32", bytes_of<float>(with_tone(noise(8192), 31.5 / 64, 4, 0, 8192)));
  const auto listed = listed_in(run("edge.cf32 --channels 64").out);
  ASSERT_EQ(listed.size(), 1);
  EXPECT_NEAR(listed[0].frequency, 31.5 / 64, 0.002);
}

TEST_F(ChannelizeProgram, AKeyedBurstIsOneSignalAndSteadyNeighboursAreTwo) {
  Wave wave = with_tone(with_tone(noise(100'000), -0.25, 1, 0, 100'000), -0.23, 1, 0, 100'000);
  const Wave bits = noise(1000);
  double phase = 0;
  for (int n = 0; n < 20'000; ++n) {
    phase += 2 * std::numbers::pi * (bits[n / 25].real() < 0 ? 0.18 : 0.22);  // two tones, with a spectral line each
    wave[40'000 + n] += std::polar(5.0, phase);
  }
  const auto listed = listed_in(run(write("a.cf32", bytes_of<float>(wave))).out);
  ASSERT_EQ(listed.size(), 3);
  EXPECT_NEAR(listed[0].frequency, 0.2, 0.003);
  EXPECT_NEAR(listed[0].width, 0.05, 0.015);
}

TEST_F(ChannelizeProgram, NoiseListsOnlyItsBusiestChannelAndSilenceNone) {
  write("a.cf32", bytes_of<float>(noise(50'000)));
  for (const char* channels : {"2", "64", "1024", "8192"}) {
    EXPECT_EQ(listed_in(run(std::string("a.cf32 --channels ") + channels).out).size(), 1) << channels;
  }
  write("zero.cf32", std::string(8000, '\0'));
  const Outcome outcome = run("zero.cf32 --png a.png");
  EXPECT_TRUE(outcome.status == 0 && listed_in(outcome.out).empty() && has(outcome.err, "silent")) << outcome.err;
}

TEST_F(ChannelizeProgram, ANanSpoilsOnlyItsOwnTime) {
  Wave wave = with_tone(noise(20'000), 0.25, 4, 0, 20'000);
  wave[5000] = std::numeric_limits<double>::quiet_NaN();
  write("a.cf32", bytes_of<float>(wave));
  const Outcome outcome = run("a.cf32 --channels 16 --png a.png");
  EXPECT_EQ(listed_in(outcome.out).at(0).frequency, 0.25);
  EXPECT_TRUE(has(outcome.err, "NaN")) << outcome.err;
  write("b.cf32", std::string(8000, '\xff'));
  expect_refusal("b.cf32 --channels 4 -o out.npy", "are they really cf32");
}

TEST_F(ChannelizeProgram, AnArrayOnStandardOutputHasItToItself) {
  write("a.cf32", bytes_of<float>(noise(99)));
  expect_channels(noise(99), "a.cf32");
  EXPECT_TRUE(run("a.cf32 --channels 4 -o /dev/stdout").out == read("out.npy"));
  EXPECT_TRUE(run("- --format cf32 --channels 4 -o /dev/stdout", "cat a.cf32 |").out == read("out.npy"));
}

TEST_F(ChannelizeProgram, MistakesChangeNoFile) {
  write("a.cf32", bytes_of<float>(noise(9999)));
  write("old.npy", "old");
  expect_refusal("", "INPUT is required");
  expect_refusal("a.cf32 --channels 0", "--channels: expected a whole number from 1");
  expect_refusal("a.cf32 --decimation 1.5", "--decimation");
  expect_refusal("a.cf32 --rate 2,4M", "--rate");
  expect_refusal("a.cf32 --format cs12", "--format");
  expect_refusal("a.cf32 -o ./a.cf32", "would overwrite the input");
  expect_refusal("- --format cf32 --png a.cf32 <a.cf32", "would overwrite the input");
  expect_refusal("a.cf32 -o old.npy --png missing/a.png", "missing/a.png");
  expect_refusal("a.cf32 -o old.npy", "old.npy: cannot be written", "ulimit -f 8");
}

TEST_P(ChannelizeOnDevice, FindsTheSignalsInRealRecordings) {
  if (data_directory().empty()) GTEST_SKIP() << "WEFT_TEST_DATA is not set";
  const std::string folder = data_directory() + "/iq/";
  for (const char* channels : {"", " --channels 32", " --channels 2048"}) {
    const Outcome outcome = run(folder + "rtlsdr_868.625M_2M4_issue48.cu8 --device " + device() + channels);
    const auto bursts = listed_in(outcome.out);
    ASSERT_EQ(bursts.size(), 2) << outcome.out << outcome.err;
    EXPECT_NEAR(bursts[0].frequency, 275e3, 15e3);
    EXPECT_NEAR(bursts[1].frequency, 870e3, 15e3);
  }
}

TEST_P(ChannelizeOnDevice, TheWaterfallShowsEveryDecodedFt8Signal) {
  if (data_directory().empty()) GTEST_SKIP() << "WEFT_TEST_DATA is not set";
  const std::string name = data_directory() + "/iq/ft8_20m_busy_test_01";
  ASSERT_EQ(run(name + ".wav --png a.png --device " + device()).status, 0);
  const GreyLevels picture = read_png(path("a.png"));
  // Over 50 Hz, and from the 4th second to the 12th of 15.
  const auto brightness = [&](double lowest) {
    const int first = waterfall_left + static_cast<int>((lowest * 1024 / 12000 + 0.5) * 1024 / 513);
    double sum = 0;
    for (int i = 0; i < 8 * 256; ++i) sum += picture.at(waterfall_top + 140 + i / 8, first + i % 8);
    return sum / (8 * 256);
  };
  const double noise = brightness(1700);  // a gap in the band
  std::ifstream decoded(name + ".hz.txt");
  int signals = 0;
  for (double lowest = 0; decoded >> lowest; ++signals) EXPECT_GT(brightness(lowest), 1.1 * noise) << lowest << " Hz";
  EXPECT_EQ(signals, 24);
}

}  // namespace
}  // namespace weft::test
