#include "dsl/channelize.hpp"

#include "dsl/functions.hpp"
#include "support/allocations.hpp"
#include "support/channel_banks.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Checks one case on contiguous rows.
template <class Sample, class Tap, class Exec>
void expect_formula(const Exec& exec, const BankCase& c, Channels which = Channels::all) {
  Random random(c.channels + c.taps);
  const auto x = noise<Sample>(random, c.batch * c.samples);
  const auto h = noise<Tap>(random, c.taps);
  const auto signals = exec.copy(view(x.data(), {c.batch, c.samples}));
  const auto y = channelize_poly(signals, vector_on(exec, h), c.channels, c.decimation, which);
  const index_t kept = which == Channels::all ? c.channels : c.channels / 2 + 1;
  ASSERT_THAT(y.shape(), ElementsAre(c.batch, c.rows(), kept));
  EXPECT_LT(analysis_error(c, widened(x), widened(h), widened(values(exec, y)), kept),
            bank_tolerance<typename decltype(y)::value_type>)
      << c << '\n'
      << exec.explain(y);
}

/// Small and large, smooth and prime, critical, oversampled and undersampled, with few rows and with many.
constexpr BankCase varied_cases[] = {{1, 1, 9, 700},       {2, 5, 3, 300, 2},    {4, 4, 68, 2501, 3},
                                     {10, 5, 73, 900},     {13, 9, 40, 800, 2},  {64, 64, 449, 4500},
                                     {48, 36, 100, 300},   {7, 300, 70, 5000},   {300, 150, 901, 2900},
                                     {128, 64, 512, 3000}, {521, 521, 600, 1100}};

WEFT_TEST_SUITE(ChannelizePoly);

TYPED_TEST(ChannelizePoly, GivesTheWorkedExample) {
  const auto x = vector_on<float>(this->exec(), {1, 2, 3, 4, 5, 6});
  const auto h = vector_on<float>(this->exec(), {1, 2, 3, 4});
  const std::vector<Exact> expected{4, {2, 2}, 0, {2, -2}, 20, {2, -2}, 0, {2, 2}, 40, {-6, -2}, -4, {-6, 2}};
  const auto y = widened(values(this->exec(), channelize_poly(x, h, 4, 2)));
  ASSERT_EQ(y.size(), expected.size());
  for (std::size_t i = 0; i < y.size(); ++i) EXPECT_LT(std::abs(y[i] - expected[i]), 1e-5) << i;
  EXPECT_THAT(channelize_poly(x, h, 4).shape(), ElementsAre(2, 4));
  EXPECT_THAT(channelize_poly(x, h, 5, Channels::non_negative).shape(), ElementsAre(2, 3));
}

TYPED_TEST(ChannelizePoly, MatchesTheFormulaForEveryType) {
  for (const BankCase& c : varied_cases) {
    expect_formula<cf32, float>(this->exec(), c);
    expect_formula<cf32, cf32>(this->exec(), c);
    expect_formula<float, float>(this->exec(), c);
    expect_formula<float, float>(this->exec(), c, Channels::non_negative);
    expect_formula<float, cf32>(this->exec(), c);
    expect_formula<cf64, double>(this->exec(), c);
    expect_formula<double, double>(this->exec(), c, Channels::non_negative);
    expect_formula<double, cf64>(this->exec(), c);
    expect_formula<ci16, float>(this->exec(), c);
    expect_formula<ci8, cf64>(this->exec(), c);
    expect_formula<std::int16_t, float>(this->exec(), c);
  }
}

TYPED_TEST(ChannelizePoly, TakesVeryWideBanksAndLargeBatches) {
  expect_formula<cf32, float>(this->exec(), {65536, 65536, 2 * 65536 + 5, 2 * 65536 + 9});
  expect_formula<float, float>(this->exec(), {8191, 4000, 9000, 11000});
  expect_formula<cf32, float>(this->exec(), {1009, 1009, 2000, 18000});
  expect_formula<cf32, float>(this->exec(), {2, 2, 3, 2, 66000});
}

TYPED_TEST(ChannelizePoly, MatchesTheFormulaOnRandomBanksAndViews) {
  Random random(5);
  for (int trial = 0; trial < 120; ++trial) {
    BankCase c = random_bank_case(random);
    const Shape<3> shape{c.batch, between(random, 1, 2), c.samples};
    c.batch *= shape[1];
    const auto x = random_view<cf32>(this->exec(), random, shape).tensor;
    const auto h = random_view<float>(this->exec(), random, Shape<1>{c.taps}).tensor;
    auto out = random_view<cf32>(this->exec(), random, Shape<4>{shape[0], shape[1], c.rows(), c.channels});
    const auto samples = widened(noise<cf32>(random, x.size()));
    const std::vector<cf32> narrow(samples.begin(), samples.end());
    this->exec().copy(x, view(narrow.data(), shape));
    this->exec().assign(out.tensor, channelize_poly(x, h, c.channels, c.decimation));
    const auto y = elements(out.tensor);
    ASSERT_LT(analysis_error(c, samples, widened(elements(h)), widened(y), c.channels), bank_tolerance<cf32>) << c;
    ASSERT_TRUE(only_the_view_changed(out)) << c;
  }
}

TYPED_TEST(ChannelizePoly, StoresThroughAConsumer) {
  Random random(6);
  const auto& exec = this->exec();
  for (int trial = 0; trial < 30; ++trial) {
    const BankCase c = trial == 0 ? BankCase{3000, 3000, 4000, 9000} : random_bank_case(random);
    const auto x = noise<cf32>(random, c.batch * c.samples);
    const auto y = channelize_poly(exec.copy(view(x.data(), {c.batch, c.samples})),
                                   vector_on(exec, noise<float>(random, c.taps)), c.channels, c.decimation);
    const auto gains = random_view<float>(exec, random, broadcastable(random, y.shape())).tensor;
    const auto out = random_view<float>(exec, random, y.shape()).tensor;
    exec.assign(out, gains * abs2(y));
    const auto expected = values(exec, gains * abs2(exec.eval(y)));
    const auto actual = elements(out);
    WorstError error;
    for (std::size_t i = 0; i < actual.size(); ++i) error.add(actual[i], expected[i]);
    ASSERT_LT(error.relative(), 1e-4) << c;
    if (!this->on_gpu) {
      EXPECT_EQ(count_lines(exec.explain(out, gains * abs2(y)), ""), 1) << c;
    }
  }
}

TYPED_TEST(ChannelizePoly, TakesLazyInputsAndAnOverlappingDestination) {
  Random random(7);
  const BankCase c{8, 8, 40, 800};
  auto x = noise<cf32>(random, c.samples);
  const auto h = noise<float>(random, c.taps);
  const auto signal = vector_on(this->exec(), x);
  const auto taps = vector_on(this->exec(), h);
  const auto lazy = values(this->exec(), channelize_poly(-signal, -taps, c.channels));
  EXPECT_LT(analysis_error(c, widened(x), widened(h), widened(lazy), c.channels), bank_tolerance<cf32>);
  const Tensor<cf32, 2> same_memory = reshape(signal, {c.rows(), c.channels});
  this->exec().assign(same_memory, channelize_poly(signal, taps, c.channels));
  EXPECT_LT(analysis_error(c, widened(x), widened(h), widened(elements(signal)), c.channels), bank_tolerance<cf32>);
}

TYPED_TEST(ChannelizePoly, KeepsANanToTheRowsThatReadIt) {
  for (const BankCase& c : varied_cases) {
    std::vector<cf32> x(c.samples, cf32(1, 2));
    const index_t bad = c.rows() / 2 * c.decimation - 1;
    x[bad].re = std::numeric_limits<float>::quiet_NaN();
    const auto h = vector_on(this->exec(), std::vector<float>(c.taps, 1));
    const auto y = values(this->exec(), channelize_poly(vector_on(this->exec(), x), h, c.channels, c.decimation));
    for (index_t i = 0; i < std::ssize(y); ++i) {
      const index_t tap = (i / c.channels + 1) * c.decimation - 1 - bad;
      ASSERT_EQ(std::isnan(y[i].re + y[i].im), tap >= 0 && tap < c.taps) << c << ", row " << i / c.channels;
    }
  }
}

TYPED_TEST(ChannelizePoly, GivesEmptyResultsForEmptyAxes) {
  const auto h = vector_on<float>(this->exec(), {1, 2});
  const auto result_for = [&](index_t batch, index_t samples) {
    return this->exec().eval(channelize_poly(this->exec().template empty<cf32>({batch, samples}), h, 4)).shape();
  };
  EXPECT_THAT(result_for(3, 0), ElementsAre(3, 0, 4));
  EXPECT_THAT(result_for(0, 9), ElementsAre(0, 3, 4));
}

TYPED_TEST(ChannelizePoly, RefusesBadBanks) {
  const auto x = vector_on<cf32>(this->exec(), {1, 2, 3});
  const auto h = vector_on<float>(this->exec(), {1, 2});
  EXPECT_ERROR("channelize_poly: the number of channels must be from 1 to 16777216, not 0", channelize_poly(x, h, 0));
  EXPECT_ERROR("channels must be from 1", channelize_poly(x, h, index_t{1} << 60, 1));
  EXPECT_ERROR("the decimation must be from 1", channelize_poly(x, h, 4, -2));
  EXPECT_ERROR("the number of taps must be from 1", channelize_poly(x, vector_on<float>(this->exec(), {}), 4));
  EXPECT_ERROR("needs a real signal and real taps", channelize_poly(x, h, 4, Channels::non_negative));
  EXPECT_ERROR("needs a real signal and real taps", channelize_poly(h, x, 4, Channels::non_negative));
  EXPECT_ERROR("channelize_poly", channelize_poly(broadcast_to(slice(x, 0), {index_t{1} << 50}), h, 1 << 20, 1));
  EXPECT_ERROR("Channelizer: the decimation", Channelizer<TypeParam, cf32>(this->exec(), h, 4, 0));
}

TEST(ChannelizePolyOnHost, ChoosesItsMethodAndGivesTheSameOnAnyThreads) {
  Random random(8);
  const auto x = vector_on(Host{1}, noise<cf32>(random, 1 << 17));
  const auto h = vector_on(Host{1}, noise<float>(random, 2048));
  for (const auto& [channels, method] : {std::pair{32, "by planes"}, {509, "by planes"}, {2048, "by rows"}}) {
    const auto y = channelize_poly(x, h, channels);
    EXPECT_THAT(Host{3}.explain(y), testing::AllOf(HasSubstr(method), HasSubstr("3 threads")));
    EXPECT_TRUE(values(Host{3}, y) == values(Host{1}, y)) << channels;
  }
}

WEFT_TEST_SUITE(ChannelizerStream);

/// Feeds a batch in random chunks, and returns all the rows.
template <class Stream, class Exec, class Sample>
auto stream_through(Stream& stream, const Exec& exec, Random& random, const BankCase& c, const Tensor<Sample, 2>& x,
                    index_t kept) {
  const auto y = exec.template empty<cf32>({c.batch, c.rows(), kept});
  index_t rows = 0;
  for (index_t done = 0; done < c.samples;) {
    const index_t most = between(random, 0, 2) == 0 ? c.samples : 2 * c.decimation;
    const index_t count = std::min(between(random, 0, most), c.samples - done);
    const index_t announced = stream.outputs_for(count);
    const auto chunk = slice(x, range(), range(done, done + count));
    EXPECT_EQ(stream.process(slice(y, range(), range(rows, c.rows())), chunk).shape()[1], announced);
    done += count;
    rows += announced;
    EXPECT_EQ(rows, done / c.decimation);
  }
  EXPECT_EQ(stream.outputs_on_flush(), c.rows() - rows);
  exec.assign(slice(y, range(), range(rows, c.rows())), stream.flush());
  return widened(elements(y));
}

template <class T, class Sample, class Tap, class Exec>
void expect_any_chunking(const Exec& exec, Random& random, Channels which) {
  const BankCase c = random_bank_case(random);
  const auto x = noise<Sample>(random, c.batch * c.samples);
  const auto h = noise<Tap>(random, c.taps);
  const auto signals = exec.copy(view(x.data(), {c.batch, c.samples}));
  const index_t kept = which == Channels::all ? c.channels : c.channels / 2 + 1;
  Channelizer<Exec, T, 2> stream(exec, vector_on(Host{1}, h), c.channels, c.decimation, which);
  for (const char* const after : {"construction", "flush and reset"}) {
    const auto y = stream_through(stream, exec, random, c, signals, kept);
    EXPECT_LT(analysis_error(c, widened(x), widened(h), y, kept), bank_tolerance<T>) << c << ", after " << after;
    stream.process(signals);
    stream.reset();
  }
}

TYPED_TEST(ChannelizerStream, GivesTheOneShotResultForAnyChunks) {
  Random random(9);
  for (int trial = 0; trial < 15; ++trial) {
    expect_any_chunking<cf32, cf32, float>(this->exec(), random, Channels::all);
    expect_any_chunking<cf32, ci16, cf32>(this->exec(), random, Channels::all);
    expect_any_chunking<float, float, float>(this->exec(), random, Channels::non_negative);
  }
}

TYPED_TEST(ChannelizerStream, KeepsItsPhasePastFourBillionSamples) {
  // A large decimation and a broadcast zero get there quickly.
  const BankCase c{7, 100003, 30, 300009};
  const index_t skipped = 43000;
  Random random(10);
  const auto x = noise<cf32>(random, c.samples);
  const auto h = noise<float>(random, c.taps);
  Channelizer<TypeParam, cf32> stream(this->exec(), vector_on(Host{1}, h), c.channels, c.decimation);
  stream.process(broadcast_to(vector_on<cf32>(this->exec(), {0}), {skipped * c.decimation}));
  ASSERT_GT(stream.position(), index_t{1} << 32);
  const auto y = elements(stream.process(vector_on(this->exec(), x)));
  EXPECT_LT(analysis_error(c, widened(x), widened(h), widened(y), c.channels, skipped), bank_tolerance<cf32>);
}

TYPED_TEST(ChannelizerStream, AllocatesNothingInSteadyState) {
  Random random(11);
  for (const BankCase& c :
       {BankCase{16, 8, 200, 5001}, {17, 17, 200, 5001}, {4096, 4096, 9000, 20001}, {64, 64, 640, 50}}) {
    const auto chunk = vector_on(this->exec(), noise<ci16>(random, c.samples));
    const auto room = this->exec().template empty<cf32>({c.rows(), c.channels});
    Channelizer<TypeParam, cf32> stream(this->exec(), vector_on(this->exec(), noise<float>(random, c.taps)), c.channels,
                                        c.decimation);
    for (int i = 0; i < 2; ++i) stream.process(room, chunk);
    EXPECT_EQ(allocations_in([&] {
                for (int i = 0; i < 12; ++i) stream.process(room, chunk);
              }),
              0)
        << c;
  }
}

TYPED_TEST(ChannelizerStream, IsUnchangedByARefusedChunk) {
  const auto& exec = this->exec();
  const auto ones = [&](index_t batch, index_t samples) {
    return broadcast_to(vector_on<cf32>(exec, {1}), {batch, samples});
  };
  Channelizer<TypeParam, cf32, 2> stream(exec, vector_on<float>(exec, {1, 2, 3, 4}), 1, 4);
  stream.process(ones(2, 3));
  EXPECT_ERROR("Channelizer: a chunk of shape", stream.process(ones(3, 8)));
  EXPECT_ERROR("do not fit", stream.process(exec.template empty<cf32>({2, 1, 1}), ones(2, 8)));
  EXPECT_THAT(elements(stream.process(ones(2, 1))), ElementsAre(cf32(10), cf32(10)));
}

}  // namespace
}  // namespace weft::test
