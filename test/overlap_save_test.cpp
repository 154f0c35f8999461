/// @file
/// Overlap-save against the sum in double: where its blocks and their methods change, and with values that are not
/// finite.
#include <cmath>
#include <limits>

#include "conv/overlap_save.hpp"
#include "dsl/views.hpp"
#include "kernels/conv/problem.hpp"
#include "kernels/host/isa.hpp"
#include "support/arrays.hpp"
#include "support/executors.hpp"

namespace weft::test {
namespace {

using namespace detail;

struct Special {
  index_t index;
  double value;  ///< As a multiple of the largest finite number.
};

struct Case {
  index_t samples;
  index_t taps;
  index_t rows = 1;
  bool own_taps = false;
  index_t history = 0;
  index_t step = 1;  ///< Between samples, and between outputs.
  std::vector<Special> in_signal{};
  std::vector<Special> in_taps{};
  bool in_lanes = false;  ///< Whether a host with AVX2 must give each lane a transform of complex samples.
};

template <class T>
Tensor<T, 2> noise(index_t rows, index_t count, std::uint64_t seed, const std::vector<Special>& specials = {}) {
  const auto values = random_tensor<T>(Host{1}, {rows, count}, seed);
  auto* const parts = reinterpret_cast<real_t<T>*>(values.data());
  constexpr int width = is_complex<T> ? 2 : 1;
  for (const Special& special : specials)
    parts[width * special.index] = static_cast<real_t<T>>(special.value * std::numeric_limits<real_t<T>>::max());
  return values;
}

template <class T>
auto widened(T x) {
  return Either<is_complex<T>, cf64, double>(x);
}

bool is_near(double got, double want, double tolerance) {
  if (!std::isfinite(want)) return std::isnan(want) ? std::isnan(got) : got == want;
  return std::abs(got - want) <= tolerance * (1 + std::abs(want));
}

/// Every output that a block of a stream completes, and those that would follow if the stream then ended.
template <class Sample, class Tap, class Exec>
void check(const Exec& exec, const Case& test) {
  SCOPED_TRACE(join({test.samples, " samples, ", test.taps, " taps, sizes ", sizeof(Sample), " and ", sizeof(Tap)}));
  using Out = convolution::product_t<Sample, Tap>;
  const auto x = noise<Sample>(test.rows, test.samples, 1, test.in_signal);
  const auto past = noise<Sample>(test.rows, test.history, 2);
  const auto h = noise<Tap>(test.own_taps ? test.rows : 1, test.taps, 3, test.in_taps);
  const index_t outputs = test.samples + test.taps - 1;
  const auto spaced = [&]<class T>(index_t count) {
    return slice(exec.template empty<T>({test.rows, count * test.step}), range(),
                 range(0, count * test.step, test.step));
  };
  const auto block = spaced.template operator()<Sample>(test.samples);
  const auto out = spaced.template operator()<Out>(outputs);
  exec.assign(block, exec.copy(x));
  const auto history = exec.copy(past);
  const auto taps = broadcast_to(exec.copy(h), {test.rows, test.taps});
  const convolution::Problem problem{.out = raw(out),
                                     .signal = {.block = raw(block), .history = raw(history)},
                                     .taps = raw(taps),
                                     .types = convolution::types_of<Sample, Tap>};
  convolution::run_overlap_save(exec.start("conv"), problem);
  if (test.in_lanes && is_complex<Sample> && std::is_same_v<Exec, Host> && host_isa() != Isa::baseline) {
    EXPECT_TRUE(convolution::plan_overlap_save(exec.start("conv"), problem).in_lanes);
  }

  const auto y = Host{1}.copy(out);
  const double tolerance = (sizeof(real_t<Out>) == sizeof(float) ? 2e-6 : 2e-14) * std::sqrt(test.taps + 8);
  const index_t skip = (outputs * lesser(test.taps, test.samples + test.history) * test.rows >> 19) | 1;
  for (index_t row = 0; row < test.rows; ++row) {
    for (index_t i = 0; i < outputs; i += skip) {
      cf64 want = 0;
      for (index_t n = greater(i - test.taps + 1, -test.history); n <= lesser(i, test.samples - 1); ++n) {
        const Sample sample = n < 0 ? past.data()[(row + 1) * test.history + n] : x.data()[row * test.samples + n];
        want += widened(h.data()[(test.own_taps ? row * test.taps : 0) + i - n]) * widened(sample);
      }
      const cf64 got = widened(y(row, i));
      ASSERT_TRUE(is_near(got.re, want.re, tolerance) && is_near(got.im, want.im, tolerance))
          << "row " << row << ", output " << i << ": " << got.re << ", " << got.im << " for " << want.re << ", "
          << want.im;
    }
  }
}

template <class Exec>
void check_each_type(const Exec& exec, const Case& test) {
  check<float, float>(exec, test);
  check<cf32, cf32>(exec, test);
  check<cf64, double>(exec, test);
  check<double, cf64>(exec, test);
}

WEFT_TEST_SUITE(OverlapSave);

TYPED_TEST(OverlapSave, TakesAnyNumberOfTaps) {
  for (const index_t taps : {1, 2, 33, 34, 225, 226, 1023, 3000, 6000, 17000}) {
    check_each_type(this->exec(), {.samples = 2 * taps + 3001, .taps = taps});
  }
}

// On a GPU, even a sixteenth of these transforms is too long for the chip.
TYPED_TEST(OverlapSave, TakesVeryLongFilters) {
  check<cf32, float>(this->exec(), {.samples = 3000, .taps = 270'000, .history = 500});
}

TYPED_TEST(OverlapSave, TakesBatchesStridesAndHistory) {
  check_each_type(this->exec(), {.samples = 1, .taps = 1, .rows = 3});
  check_each_type(this->exec(), {.samples = 5, .taps = 300, .rows = 11, .own_taps = true, .history = 299});
  check_each_type(this->exec(), {.samples = 0, .taps = 40, .rows = 2, .history = 17});
  check_each_type(this->exec(), {.samples = 2000, .taps = 70, .rows = 5, .history = 69, .step = 3});
  check_each_type(this->exec(),
                  {.samples = 900, .taps = 16500, .rows = 2, .own_taps = true, .history = 9000, .step = 2});
}

TYPED_TEST(OverlapSave, TakesManyShortTransforms) {
  const std::vector<Special> wild{{3, NAN}, {4100, HUGE_VAL}, {4500, 0.25}, {9001, -HUGE_VAL}};
  for (Case test : {Case{.samples = 101, .taps = 20, .rows = 37, .history = 19},
                    Case{.samples = 9000, .taps = 18, .rows = 3, .own_taps = true, .history = 5},
                    Case{.samples = 9000, .taps = 40, .rows = 2, .step = 2},
                    Case{.samples = 12'000, .taps = 20, .rows = 2, .in_signal = wild},
                    Case{.samples = 9000, .taps = 20, .rows = 2, .own_taps = true, .in_taps = {{25, NAN}}},
                    Case{.samples = 400'000, .taps = 700}}) {
    test.in_lanes = true;
    check_each_type(this->exec(), test);
  }
}

TYPED_TEST(OverlapSave, KeepsWildSamplesToTheirWindows) {
  const std::vector<Special> wild{{0, NAN},         {700, HUGE_VAL}, {710, -HUGE_VAL}, {1500, HUGE_VAL},
                                  {1501, HUGE_VAL}, {2500, 0.25},    {2999, NAN}};
  check_each_type(this->exec(), {.samples = 3000, .taps = 50, .rows = 2, .history = 49, .in_signal = wild});
  check_each_type(this->exec(), {.samples = 40000, .taps = 16500, .in_signal = {{20000, NAN}}});
}

TYPED_TEST(OverlapSave, KeepsWildTapsToTheirTerms) {
  for (const double value : {std::nan(""), HUGE_VAL}) {
    check_each_type(this->exec(), {.samples = 400, .taps = 60, .rows = 2, .own_taps = true, .in_taps = {{25, value}}});
  }
}

}  // namespace
}  // namespace weft::test
