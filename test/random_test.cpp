#include "dsl/random.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <set>
#include <thread>

#include "dsl/reductions.hpp"
#include "dsl/views.hpp"
#include "support/executors.hpp"
#include "support/scipy.hpp"

namespace weft::test {
namespace {

using testing::Each;
using testing::ElementsAre;

WEFT_TEST_SUITE(RandomNumbers);

/// The raw words of a draw.
auto words(const Random& random, index_t count) { return random.integers<std::uint32_t>({count}, 0, UINT32_MAX, true); }

/// FNV-1a of a vector's bytes.
template <class T>
std::uint64_t checksum(const std::vector<T>& list) {
  const auto* const bytes = reinterpret_cast<const unsigned char*>(list.data());
  std::uint64_t sum = 0xCBF29CE484222325U;
  for (std::size_t i = 0; i < list.size() * sizeof(T); ++i) sum = (sum ^ bytes[i]) * 0x100000001B3U;
  return sum;
}

// The three that Philox's authors publish with their library, Random123.
TEST(Philox, GivesThePublishedAnswers) {
  EXPECT_THAT(detail::Philox(0, 0)(0).values, ElementsAre(0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8));
  EXPECT_THAT(detail::Philox(UINT64_MAX, UINT64_MAX)(UINT64_MAX).values,
              ElementsAre(0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD));
  EXPECT_THAT(detail::Philox(0x299F31D0A4093822, 0x0370734413198A2E)(0x85A308D3243F6A88).values,
              ElementsAre(0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1));
}

TYPED_TEST(RandomNumbers, WordsArePhiloxAtAnyIndex) {
  const detail::Philox philox(0x299F31D0A4093822, 0x0370734413198A2E);
  const auto all = words(Random(0x299F31D0A4093822, 0x0370734413198A2E), index_t{1} << 52);
  for (const index_t first : {index_t{0}, (index_t{1} << 34) - 301, (index_t{1} << 52) - 1000}) {
    const auto found = values(this->exec(), slice(all, range(first, first + 1000)));
    for (index_t i = 0; i < 1000; ++i)
      ASSERT_EQ(found[i], philox((first + i) / 4).values[(first + i) % 4]) << first + i;
  }
}

// The other tests show that the values are right. These sums keep them the same on every executor and instruction set,
// and from one release to the next.
TYPED_TEST(RandomNumbers, SeedGivesTheSameBitsEverywhere) {
  const Random random(2024);
  const auto sum_of = [&](const auto& draw) { return checksum(values(this->exec(), draw)); };
  const Shape<1> shape{100003};
  EXPECT_EQ(sum_of(random.uniform<float>(shape, -3, 0.7)), 0x22A7533C5040A412U);
  EXPECT_EQ(sum_of(random.uniform<double>(shape, -3, 0.7)), 0x7EDE2B81DEDE9BAFU);
  EXPECT_EQ(sum_of(random.normal<float>(shape, 0.1, 3)), 0xBCC1DF3737DFB53CU);
  EXPECT_EQ(sum_of(random.normal<double>(shape, 0.1, 3)), 0xC0BCF218CE1BABD3U);
  EXPECT_EQ(sum_of(random.normal<cf32>(shape, 0.1, 3)), 0xAE30C3331EB8A9F2U);
  EXPECT_EQ(sum_of(random.normal<cf64>(shape, 0.1, 3)), 0x2CDB5BDC17ED83C0U);
  EXPECT_EQ(sum_of(random.integers<std::uint32_t>(shape, 5, 3000000000)), 0x182B217C22D9138AU);
  EXPECT_EQ(sum_of(random.integers(shape, INT64_MIN, INT64_MAX / 2)), 0x1D75F3F049AA9156U);
}

// Threads share these on the host, and a GPU has a kernel for them.
TYPED_TEST(RandomNumbers, LongDrawsEqualThoseOfOneThread) {
  constexpr index_t count = TestFixture::on_gpu ? 4200003 : 100003;
  const auto noise = Random(1).normal<float>({count + 8});
  const auto expected = values(Host{1}, noise);
  const auto out = this->exec().eval(noise);
  ASSERT_TRUE(elements(out) == expected);
  for (const auto& [to, from] : {std::pair{4, 8}, {0, 1}, {1, 0}}) {
    this->exec().assign(out, noise);
    this->exec().assign(slice(out, range(to, to + count)), slice(noise, range(from, from + count)));
    auto moved = expected;
    std::copy_n(expected.begin() + from, count, moved.begin() + to);
    ASSERT_TRUE(elements(out) == moved) << from << " to " << to;
  }
}

TYPED_TEST(RandomNumbers, LongDrawsFillAnyLayout) {
  const auto& exec = this->exec();
  constexpr index_t side = TestFixture::on_gpu ? 2051 : 203;
  const auto noise = slice(Random(1).normal<float>({side, side + 5}), range(), range(1, side + 1));
  const auto expected = values(Host{1}, noise);
  const auto whole = exec.template empty<float>({side + 2, 2 * side + 2});
  const auto left = slice(whole, range(1, -1), range(1, side + 1));
  for (const auto& part : {left, transpose(left), flip(left, 0), slice(whole, range(1, -1), range(2, none, 2))}) {
    exec.assign(whole, 0);
    exec.assign(part, noise);
    ASSERT_TRUE(elements(part) == expected);
    exec.assign(part, 0);
    ASSERT_THAT(elements(whole), Each(0));
  }
}

template <class Exec, class Draw>
void expect_views_to_read_one_array(const Exec& exec, const Draw& draw) {
  const auto stored = Host{1}.eval(draw);
  for (const index_t step : {1, -1, 2, -3, 4, 5, -64}) {
    for (const index_t first : {0, 1, 3, 1030}) {
      const auto view_of = [&](const auto& x) { return slice(x, range(), range(first, none, step)); };
      ASSERT_EQ(values(exec, view_of(draw)), elements(view_of(stored))) << first << "::" << step;
    }
  }
  EXPECT_EQ(values(exec, transpose(draw)), elements(transpose(stored)));
  const auto repeated = [](const auto& x) { return broadcast_to(slice(x, range(), range(2, 3)), {7, 40}); };
  EXPECT_EQ(values(exec, repeated(draw)), elements(repeated(stored)));
}

TYPED_TEST(RandomNumbers, ViewsReadOneArray) {
  const Random random(3);
  expect_views_to_read_one_array(this->exec(), random.normal<float>({7, 1201}));
  expect_views_to_read_one_array(this->exec(), random.integers({7, 1201}, INT64_MIN, 77777777777));
  EXPECT_EQ(this->exec().eval(random.normal<float>({0, 3})).size(), 0);
  const auto one = random.normal<float>({});
  EXPECT_EQ(this->exec().item(one), Host{}.item(one));
}

TYPED_TEST(RandomNumbers, FuseWithoutTemporaries) {
  auto& exec = this->exec();
  const auto noise = Random(4).normal<float>({5001, 3});
  const auto gains = vector_on<float>(exec, {1, 2, 4});
  const auto drawn = values(exec, noise);
  const auto scaled = values(exec, noise * gains);
  double total = 0;
  for (std::size_t i = 0; i < drawn.size(); ++i) {
    ASSERT_EQ(scaled[i], drawn[i] * static_cast<float>(1 << i % 3));
    total += drawn[i];
  }
  EXPECT_NEAR(exec.item(sum(noise)), total, 1e-3);
  EXPECT_EQ(count_lines(exec.explain(noise * gains), ""), 1);
}

/// Box and Muller's formula in long double, from a fraction and a signed one with the two bits that place its quarter.
std::complex<long double> box_muller(long double fraction, long double signed_fraction, std::uint32_t bits) {
  const auto z = std::polar(std::sqrt(-2 * std::log(fraction)), signed_fraction * std::numbers::pi_v<long double> / 4);
  return ((bits & 1U) != 0 ? -1.0L : 1.0L) * ((bits & 2U) != 0 ? std::complex(z.imag(), z.real()) : z);
}

TEST(RandomNumbersOnHost, NormalsFollowTheFormula) {
  const Host cpu;
  const auto bits = values(cpu, words(Random(5), 40000));
  const auto narrow = values(cpu, Random(5).normal<float>({40000}));
  const auto wide = values(cpu, Random(5).normal<double>({20000}));
  const auto centred = [](std::uint32_t word) { return (word & ~3U) | 2U; };
  for (std::size_t i = 0; i < bits.size(); i += 2) {
    const auto fraction = static_cast<float>((static_cast<float>(bits[i]) + 0.5L) * 0x1p-32L);
    const auto z = box_muller(fraction, static_cast<int>(centred(bits[i + 1])) * 0x1p-31L, bits[i + 1]);
    ASSERT_LE(std::abs(z - std::complex<long double>(narrow[i], narrow[i + 1])), 3e-7 * std::abs(z)) << i;
  }
  for (std::size_t i = 0; i < bits.size(); i += 4) {
    const auto fraction = static_cast<double>((bits[i + 1] + (bits[i] + 0.5L) * 0x1p-32L) * 0x1p-32L);
    const long double angle = (static_cast<int>(bits[i + 3]) + centred(bits[i + 2]) * 0x1p-32L) * 0x1p-31L;
    const auto z = box_muller(fraction, angle, bits[i + 2]);
    ASSERT_LE(std::abs(z - std::complex<long double>(wide[i / 2], wide[i / 2 + 1])), 6e-16 * std::abs(z)) << i;
  }
}

TEST(RandomNumbersOnHost, ExtremeBitsStayInRange) {
  const detail::RandomBlock zeros{};
  const detail::RandomBlock ones{{UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX}};
  EXPECT_NEAR(detail::normal_around<float>(0, 1)(zeros, 0), std::sqrt(66 * std::numbers::ln2), 1e-6);
  EXPECT_NEAR(detail::normal_around<double>(0, 1)(zeros, 0), std::sqrt(130 * std::numbers::ln2), 1e-14);
  EXPECT_EQ(detail::normal_around<float>(0, 1)(ones, 1), 0);
  EXPECT_EQ(detail::normal_around<double>(0, 1)(ones, 1), 0);
  EXPECT_EQ(detail::uniform_between<float>(1, 2)(zeros, 0), 1);
  EXPECT_EQ(detail::uniform_between<float>(1, 2)(ones, 0), std::nextafter(2.0F, 0.0F));
  EXPECT_EQ(detail::uniform_between<double>(0, 1)(ones, 0), std::nextafter(1.0, 0.0));
  EXPECT_EQ(detail::uniform_between<double>(3, 3)(ones, 0), 3);
}

TEST(RandomNumbersOnHost, PassStatisticalTests) {
  const Host cpu;
  const Random random(6);
  const Shape<1> shape{200000};
  const auto p_value = [&](const std::string& test, const auto& draw) {
    return scipy<double, 0>("(lambda stats: stats." + test + ".pvalue)(__import__('scipy.stats').stats)",
                            cpu.eval(draw))();
  };
  constexpr double unlikely = 1e-3;
  EXPECT_GT(p_value("kstest(a, 'uniform', (-1, 4))", random.uniform<float>(shape, -1, 3)), unlikely);
  EXPECT_GT(p_value("kstest(a * 2**40 % 1, 'uniform')", random.uniform<double>(shape)), unlikely);
  EXPECT_GT(p_value("kstest((a - 5) / 2, 'norm')", random.normal<float>(shape, 5, 2)), unlikely);
  EXPECT_GT(p_value("normaltest(a)", random.normal<double>(shape)), unlikely);
  EXPECT_GT(p_value("kstest(abs(a)**2, 'expon', (0, 9))", random.normal<cf32>(shape, 0, 3)), unlikely);
  EXPECT_GT(p_value("kstest(np.angle(a - 1) / np.pi, 'uniform', (-1, 2))", random.normal<cf64>(shape, 1)), unlikely);
  EXPECT_GT(p_value("chisquare(np.bincount(a + 3, minlength=10))", random.integers<std::int8_t>(shape, -3, 7)),
            unlikely);
  // Without rejection, a multiple of 3 would be twice as likely as its neighbours in these.
  EXPECT_GT(p_value("chisquare(np.bincount(a % 3))", random.integers<std::uint32_t>(shape, 0, 3U << 30U)), unlikely);
  EXPECT_GT(p_value("chisquare(np.bincount((a % 3).astype(int)))",
                    random.integers<std::uint64_t>(shape, 0, std::uint64_t{3} << 62U)),
            unlikely);
}

TEST(RandomNumbersOnHost, DrawsAndSeedsAreUncorrelatedAtEveryLag) {
  const Host cpu;
  const Random random(7);
  const auto draw = [&](const Random& from) { return cpu.eval(from.normal<float>({1 << 16})); };
  const auto first = draw(random);
  // In standard deviations. The largest of 65,536 normal values is near 4.3.
  const std::string peak = "abs(fft.irfft(fft.rfft(a) * fft.rfft(b).conj()))[c:].max() / 256";
  EXPECT_LT((scipy<double, 0>(peak, first, first, 1)()), 5.5);
  EXPECT_LT((scipy<double, 0>(peak, first, draw(random), 0)()), 5.5);
  EXPECT_LT((scipy<double, 0>(peak, first, draw(Random(8)), 0)()), 5.5);
}

TEST(RandomNumbersOnHost, NoDrawRepeatsByAccident) {
  const Host cpu{1};
  const auto next = [&](const Random& from) { return cpu.item(from.uniform({1})); };
  const Random random;
  EXPECT_NE(random.seed(), Random().seed());

  std::vector<double> drawn(400);
  const auto fill_half = [&, random](int first) { std::generate_n(&drawn[first], 200, [&] { return next(random); }); };
  std::thread other(fill_half, 0);
  fill_half(200);
  other.join();
  EXPECT_EQ(std::set(drawn.begin(), drawn.end()).size(), 400U);

  const Random resumed(random.seed(), random.draws());
  EXPECT_EQ(next(resumed), next(random));
}

TEST(RandomNumbersOnHost, ChecksItsArguments) {
  const Random random(9);
  EXPECT_ERROR("uniform: the upper bound, 1, is below the lower one, 2", random.uniform({3}, 2, 1));
  EXPECT_ERROR("is not finite", random.uniform<float>({3}, -3e38, 3e38));
  EXPECT_ERROR("is not finite", random.uniform({3}, 0, NAN));
  EXPECT_ERROR("normal: the standard deviation must be finite and at least 0, not -1", random.normal({3}, 0, -1));
  EXPECT_ERROR("normal: the mean must be finite", random.normal({3}, INFINITY));
  EXPECT_ERROR("integers: the range from 4 to 4 is empty", random.integers({3}, 4, 4));
  EXPECT_ERROR("does not fit the type, which holds -128 to 127", random.integers<std::int8_t>({3}, 0, 129));
  EXPECT_ERROR("which holds 0 to 4294967295", random.integers<std::uint32_t>({3}, -1, 5));
  EXPECT_ERROR("which holds 0 to 1", random.integers<bool>({3}, 0, 3));
  EXPECT_ERROR("more than 2^52 elements", random.normal({1 << 30, 1 << 30}));
  EXPECT_ERROR("uniform: ", random.uniform({-1}));
  EXPECT_EQ(random.draws(), 0U);
  EXPECT_THAT(values(Host{}, random.integers({9}, -4, -4, true)), Each(-4));
}

}  // namespace
}  // namespace weft::test
