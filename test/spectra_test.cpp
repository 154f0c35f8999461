/// @file
/// `welch`, `spectrogram`, `stft` and `istft` against SciPy.
#include "dsl/spectra.hpp"

#include <cmath>
#include <span>
#include <sstream>

#include "dsl/views.hpp"
#include "support/layouts.hpp"
#include "support/scipy.hpp"

namespace weft::test {
namespace {

WEFT_TEST_SUITE(Spectra);

/// `random_tensor` on the host, with each part moved by `mean`.
template <class T, std::size_t Rank>
Tensor<T, Rank> noise(const Extent (&shape)[Rank], double mean = 0.5) {
  using Real = detail::real_t<T>;
  const auto x = random_tensor<T>(Host{1}, shape, detail::Dims(detail::to_shape(shape)).product());
  for (Real& part : std::span(reinterpret_cast<Real*>(x.data()), x.size() * (detail::is_complex<T> ? 2 : 1))) {
    part += static_cast<Real>(mean);
  }
  return x;
}

template <class T>
constexpr double tolerance = sizeof(detail::real_t<T>) == 4 ? 2e-6 : 1e-13;

template <class T, int Rank>
void expect_close(const Tensor<T, Rank>& actual, const Tensor<T, Rank>& expected) {
  EXPECT_TRUE(agrees(actual, expected, tolerance<T>));
}

template <class Enum>
const char* quoted(Enum value, std::initializer_list<const char*> names) {
  return names.begin()[static_cast<int>(value)];
}

/// The options as SciPy's keywords.
template <class Options>
std::string keywords(const Options& options) {
  constexpr bool is_power = std::is_same_v<Options, SpectrumOptions>;
  std::ostringstream text;
  text << "fs=" << options.fs
       << ", scaling=" << quoted(options.scaling, {is_power ? "'density'" : "'psd'", "'spectrum'"});
  if (options.nperseg.given) text << ", nperseg=" << options.nperseg.value;
  if (options.noverlap.given) text << ", noverlap=" << options.noverlap.value;
  if (options.nfft.given) text << ", nfft=" << options.nfft.value;
  if constexpr (std::is_same_v<Options, IstftOptions>) {
    text << ", boundary=" << int{options.boundary};
  } else {
    text << ", detrend=" << quoted(options.detrend, {"False", "'constant'", "'linear'"})
         << ", return_onesided=" << int{options.sides == Sides::one} << ", axis=" << options.axis;
  }
  if constexpr (std::is_same_v<Options, StftOptions>) {
    text << ", padded=" << int{options.padded}
         << ", boundary=" << quoted(options.boundary, {"None", "'zeros'", "'constant'", "'even'", "'odd'"});
  }
  return text.str();
}

/// Evaluates into memory that holds NaN, so that no value can be left over.
template <class Exec, class E>
void expect_as_in_scipy(const Exec& exec, const E& ours, const std::string& call, const auto&... arguments) {
  using T = typename E::value_type;
  SCOPED_TRACE(call);
  const auto poison = Host{1}.empty<T>(ours.shape());
  std::fill_n(poison.data(), poison.size(), T(NAN));
  const auto out = exec.copy(poison);
  exec.assign(out, ours);
  expect_close(out, scipy<T, E::rank>("signal." + call + "[-1]", arguments...));
}

template <class Exec, class T, int Rank>
void check_analyses(const Exec& exec, const Tensor<T, Rank>& host, const SpectrumOptions& options,
                    Boundary boundary = Boundary::zeros, bool padded = true) {
  SCOPED_TRACE(testing::PrintToString(host.shape()) + " of " + typeid(T).name());
  const auto x = exec.copy(host);
  const StftOptions complex{options.fs,    options.nperseg, options.noverlap, options.nfft,    options.detrend,
                            options.sides, boundary,        padded,           options.scaling, options.axis};
  expect_as_in_scipy(exec, welch(x, options), "welch(a, " + keywords(options) + ")", host);
  expect_as_in_scipy(exec, spectrogram(x, options), "spectrogram(a, " + keywords(options) + ")", host);
  expect_as_in_scipy(exec, stft(x, complex), "stft(a, " + keywords(complex) + ")", host);
}

/// Lengths for each kind of kernel: one pass, several, fixed radices, prime factors above 7, and too long for a block.
constexpr index_t lengths[] = {1, 2, 3, 7, 16, 30, 64, 101, 128, 225, 256, 512, 1000, 1024, 2048, 4096, 8192, 40000};

template <class T, class Exec>
void check_random_analyses(const Exec& exec, unsigned seed) {
  Random random(seed);
  const auto below = [&](index_t limit) { return between(random, 0, limit - 1); };
  for (const index_t points : lengths) {
    const index_t length = below(3) == 0 ? points - below(points) / 2 : points;
    SpectrumOptions options{.fs = 0.5 * static_cast<double>(1 + below(9)), .nperseg = length, .nfft = points};
    if (below(2) == 0) options.noverlap = below(length) * 3 / 4 - (below(4) == 0 ? 2 * length : 0);
    options.detrend = static_cast<Detrend>(length < 4 ? 0 : below(3));
    options.sides = below(3) == 0 ? Sides::two : Sides::one;
    options.scaling = static_cast<Scaling>(below(2));
    const auto x = noise<T>({1 + below(points < 4096 ? 3 : 1), length + below(std::min<index_t>(20 * length, 20000))});
    check_analyses(exec, x, options, static_cast<Boundary>(below(5)), below(2) == 0);
  }
}

TYPED_TEST(Spectra, RandomOptionsMatchSciPy) {
  check_random_analyses<float>(this->exec(), 1);
  check_random_analyses<cf32>(this->exec(), 2);
  check_random_analyses<double>(this->exec(), 3);
  check_random_analyses<cf64>(this->exec(), 4);
}

TYPED_TEST(Spectra, DefaultsAndAwkwardShapesMatchSciPy) {
  const auto& exec = this->exec();
  for (const index_t samples : {1, 4, 5, 255, 256, 257, 3000}) {
    const auto x = exec.copy(noise<float>({samples}));
    expect_as_in_scipy(exec, welch(x), "welch(a)", x);
    expect_as_in_scipy(exec, spectrogram(x), "spectrogram(a)", x);
    expect_as_in_scipy(exec, stft(x), "stft(a)", x);
  }
  for (index_t length = 16; length <= 16384; length *= 2) {
    check_analyses(exec, noise<float>({2, (length < 512 ? 41 : 3) * length + 3}), {.nperseg = length});
    check_analyses(exec, noise<cf32>({2, (length < 4096 ? 21 : 3) * length + 3}), {.nperseg = length});
  }
  for (const index_t length : {18, 100, 143, 251, 1000, 1009, 1200, 3000}) {
    check_analyses(exec, noise<float>({3, 9 * length + 3}), {.nperseg = length});
    check_analyses(exec, noise<cf32>({3, 9 * length + 3}), {.nperseg = length});
  }
  check_analyses(exec, noise<float>({66000, 9}), {.nperseg = 6});
  for (const index_t axis : {0, 1, -2}) check_analyses(exec, noise<cf32>({40, 33, 3}), {.nperseg = 12, .axis = axis});

  // A NaN spoils the segments that hold it, and no other.
  const auto spoilt = noise<float>({2, 1000});
  spoilt(1, 500) = NAN;
  for (const index_t length : {64, 60, 61}) check_analyses(exec, spoilt, {.nperseg = length});
}

// On a GPU: radices 9 and 14, a matrix pass after others, the longest chirps, and parts that take either of those.
TYPED_TEST(Spectra, LengthsWithOddFactorsMatchSciPy) {
  const auto& exec = this->exec();
  for (const index_t length : {63, 196, 7000, 26, 370, 3520, 4093, 8191, 14080, 32512}) {
    check_analyses(exec, noise<float>({2, 3 * length + 1}), {.nperseg = length});
    check_analyses(exec, noise<cf32>({2, 3 * length + 1}),
                   {.nperseg = length - 3, .nfft = length, .detrend = Detrend::linear});
    check_analyses(exec, noise<double>({1, 3 * length + 1}), {.nperseg = length});
  }
}

TYPED_TEST(Spectra, TakesWindowsViewsAndIntegers) {
  const auto& exec = this->exec();
  const auto x = exec.copy(noise<cf32>({3, 700}));
  const auto backwards = flip(x, -1);
  for (const index_t length : {1, 45, 128}) {
    const auto w = flip(exec.copy(noise<float>({length}, 2)), 0);
    expect_as_in_scipy(exec, welch(backwards, w, {.detrend = Detrend::none}), "welch(a, window=b, detrend=False)",
                       backwards, w);
    expect_as_in_scipy(exec, spectrogram(x, w, {.nfft = 128}), "spectrogram(a, window=b, nfft=128)", x, w);
    expect_as_in_scipy(exec, stft(x, w), "stft(a, window=b, nperseg=len(b))", x, w);
  }

  const auto z = exec.eval(stft(x));
  const auto turned = permute(exec.template empty<cf32>({z.shape()[2], 3, z.shape()[1]}), {1, 2, 0});
  exec.assign(turned, stft(x));
  expect_close(turned, z);

  const auto counts = random_tensor<std::int16_t>(exec, {600}, 1);
  static_assert(std::is_same_v<typename decltype(welch(counts))::value_type, float>);
  expect_as_in_scipy(exec, welch(counts), "welch(a * 1.0)", counts);
}

template <class T, class Exec>
void check_inverses(const Exec& exec) {
  using Real = detail::real_t<T>;
  constexpr Sides sides = detail::is_complex<T> ? Sides::two : Sides::one;
  Random random(5);
  const auto below = [&](index_t limit) { return between(random, 0, limit - 1); };
  for (const index_t length : {2, 3, 16, 45, 101, 256, 1000, 4200}) {
    const index_t points = length + below(2) * below(length);
    const IstftOptions options{3,      length,        below(length) - below(4) / 3 * length,
                               points, below(2) == 0, static_cast<Scaling>(below(2))};
    const auto z = exec.copy(
        noise<Complex<Real>>({2, sides == Sides::one ? points / 2 + 1 : points, 2 + below(length < 1000 ? 150 : 20)}));
    const auto w = exec.copy(noise<Real>({length}, 2));
    const std::string onesided = sides == Sides::one ? "input_onesided=1)" : "input_onesided=0)";
    expect_as_in_scipy(exec, istft<sides>(z, w, options), "istft(a, window=b, " + keywords(options) + ", " + onesided,
                       z, w);
    if (points > 2) expect_as_in_scipy(exec, istft<sides>(z), "istft(a, " + onesided, z);
  }
  for (const index_t length : {1, 2, 7, 64, 255}) {
    const auto x = exec.copy(noise<T>({length == 2 ? 66000 : 3, length == 2 ? 3 : 1000}));
    const auto restored = exec.eval(istft<sides>(stft(x, {.nperseg = length}), {.nperseg = length}));
    expect_close(slice(restored, range(), range(0, x.shape()[1])), x);
  }
}

TYPED_TEST(Spectra, InversesMatchSciPyAndRestoreTheSignal) {
  check_inverses<float>(this->exec());
  check_inverses<cf32>(this->exec());
  check_inverses<double>(this->exec());
  check_inverses<cf64>(this->exec());
}

// A signal of period one hop has equal segments, so any drift of the sum shows.
TYPED_TEST(Spectra, MeansOfManySegmentsDoNotDrift) {
  const auto& exec = this->exec();
  for (const index_t length : {8, 64, 11}) {
    const index_t samples = this->on_gpu ? 1 << 25 : (1 << 21) / length;
    const auto x = Host{1}.empty<cf32>(Shape<1>{samples});
    std::fill_n(x.data(), samples, cf32(0.7F, 0.1F));
    const auto signal = exec.copy(x);
    const SpectrumOptions options{.nperseg = length, .noverlap = length - 1, .detrend = Detrend::none};
    const auto all = exec.eval(welch(signal, options));
    expect_close(all, exec.eval(welch(slice(signal, range(0, length)), options)));
    EXPECT_EQ(elements(all), values(exec, welch(signal, options)));
  }
}

// On a GPU, these take several chunks of segments, several chunks of signals, and more than 2^32 points.
TYPED_TEST(Spectra, LargeResultsMatchTheirParts) {
  if (!this->on_gpu) GTEST_SKIP() << "the host has no chunks";
  const auto& exec = this->exec();
  for (const index_t rows : {1, 50}) {
    const auto x = exec.copy(noise<float>({rows, 2000000 / rows}));
    const StftOptions options{.nperseg = 22, .noverlap = 20, .detrend = Detrend::linear, .boundary = Boundary::none};
    const auto tail = exec.eval(stft(slice(x, -1, range(x.shape()[1] - 100, x.shape()[1])), options));
    expect_close(slice(exec.eval(stft(x, options)), -1, range(), range(-40, x.shape()[1])), tail);
  }
  const auto x = exec.copy(noise<float>({(1 << 22) + 2047}));
  const auto sliding = [](const auto& signal) { return welch(signal, {.nperseg = 2048, .noverlap = 2047}); };
  const auto first = elements(exec.eval(sliding(slice(x, range(0, (1 << 21) + 2047)))));
  const auto second = elements(exec.eval(sliding(slice(x, range(1 << 21, x.size())))));
  const auto whole = elements(exec.eval(sliding(x)));
  for (std::size_t k = 0; k < whole.size(); ++k) EXPECT_NEAR(whole[k], (first[k] + second[k]) / 2, 1e-6 * whole[k]);
}

// On a GPU, the second takes several chunks, and the third is split twice.
TYPED_TEST(Spectra, LongSegmentsMatchSciPy) {
  const auto& exec = this->exec();
  const auto check = [&](const auto& host, index_t length) {
    const SpectrumOptions options{.nperseg = length, .noverlap = length / 8 * 7};
    expect_as_in_scipy(exec, welch(exec.copy(host), options), "welch(a, " + keywords(options) + ")", host);
  };
  check(noise<float>({2, 50'000}), 32768);
  if (!this->on_gpu) return;
  check(noise<cf32>({2, 2'200'000}), 100'000);
  check(noise<float>({1, 1'400'000}), 1 << 20);
}

TYPED_TEST(Spectra, ALargeOffsetCostsNoAccuracyAwayFromZeroFrequency) {
  const auto x = this->exec().copy(noise<float>({20000}, 1e4));
  for (const index_t length : {256, 250, 251}) {
    const auto ours = this->exec().eval(welch(x, {.nperseg = length}));
    expect_close(slice(ours, range(2, length / 2)),
                 scipy<float, 1>("signal.welch(a, nperseg=b)[1][2:b // 2]", x, length));
  }
}

TEST(SpectraOnHost, ThreadsChangeNoBit) {
  const auto x = noise<float>({2, 200000});
  const auto z = Host{1}.eval(stft(x));
  EXPECT_EQ(values(Host{3}, welch(x)), values(Host{1}, welch(x)));
  EXPECT_EQ(values(Host{3}, stft(x)), elements(z));
  for (const index_t overlap : {200, 128, -1000}) {
    EXPECT_EQ(values(Host{3}, istft(z, {.noverlap = overlap})), values(Host{1}, istft(z, {.noverlap = overlap})));
  }
}

TYPED_TEST(Spectra, MemoryDoesNotGrowWithTheOverlap) {
  const auto& exec = this->exec();
  const auto x = exec.template empty<cf32>({1 << 25});
  for (const index_t length : {1024, 1009}) {
    const auto out = exec.template empty<float>({length});
    const auto plan = [&](index_t overlap) {
      return exec.explain(out, welch(x, {.nperseg = length, .noverlap = overlap}));
    };
    std::istringstream lines(plan(length - 1));
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("temporary")) {
        EXPECT_LE(std::stoll(line.substr(line.find("), ") + 3)), 1 << 27) << line;
      }
    }
    if (this->on_gpu && length == 1024) {
      EXPECT_THAT(plan(512), testing::HasSubstr("fixed radices"));
    }
  }
}

TYPED_TEST(Spectra, EmptyAxesGiveEmptyResults) {
  const auto& exec = this->exec();
  EXPECT_EQ(exec.eval(welch(exec.template empty<float>({0, 300}))).shape(), (Shape<2>{0, 129}));
  EXPECT_EQ(exec.eval(welch(exec.template empty<float>({2, 0}))).shape(), (Shape<2>{2, 0}));
  EXPECT_EQ(exec.eval(istft(stft(exec.template empty<float>({2, 0})))).shape(), (Shape<2>{2, 0}));
}

TEST(SpectraOptions, BadOnesAreRefused) {
  const auto x = noise<float>({100});
  const auto z = noise<cf32>({9, 4});
  EXPECT_ERROR("welch: a segment needs at least 1 sample, not 0", welch(x, {.nperseg = 0}));
  EXPECT_ERROR("welch: noverlap is 128, but must be less than a segment of 100", welch(x, {.noverlap = 128}));
  EXPECT_ERROR("stft: nfft is 8, which is less than a segment of 9", stft(x, {.nperseg = 9, .nfft = 8}));
  EXPECT_ERROR("stft: a segment may have at most 2^30 points", stft(x, {.nfft = index_t{1} << 31}));
  EXPECT_ERROR("spectrogram: fs must be positive", spectrogram(x, {.fs = 0}));
  EXPECT_ERROR("spectrogram: nperseg is 5, but the window has 100", spectrogram(x, x, {.nperseg = 5}));
  EXPECT_ERROR("welch: a window of 101 samples is longer than a signal of 100", welch(x, noise<float>({101})));
  EXPECT_ERROR("welch: axis 1", welch(x, {.axis = 1}));
  EXPECT_ERROR("istft: nfft is 16, which is less than a segment of 18", istft(z, {.nperseg = 18}));
  EXPECT_ERROR("istft: there must be 1 to 2^30 bins", istft(noise<cf32>({0, 4})));
}

}  // namespace
}  // namespace weft::test
