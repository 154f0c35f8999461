/// @file
/// Runs scalar functors as each instruction set's vectorised loop and as a GPU kernel, and measures their errors.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <string>
#include <type_traits>
#include <vector>

#include "kernels/host/isa.hpp"
#include "kernels/math/floating.hpp"

#if WEFT_GPU_COMPILER
#include "weft.hpp"
#endif

namespace weft::test {

/// The values of `detail::Isa`, then the GPU.
enum class Target : std::uint8_t { baseline, avx2, avx512, gpu };

/// A fixture that skips the targets which this machine lacks.
class OnEveryTarget : public testing::TestWithParam<Target> {
 protected:
  void SetUp() override {
    if (GetParam() == Target::gpu ? !has_gpu() : static_cast<detail::Isa>(GetParam()) > detail::host_isa()) {
      GTEST_SKIP() << "this machine cannot run it";
    }
  }

 private:
  static bool has_gpu() {
#if WEFT_GPU_COMPILER
    return Gpu::count() > 0;
#else
    return false;
#endif
  }
};

inline std::string target_name(const testing::TestParamInfo<Target>& target) {
  return target.param == Target::gpu ? "gpu" : detail::name_of(static_cast<detail::Isa>(target.param));
}

// NOLINTBEGIN(bugprone-macro-parentheses)
/// Declares a suite whose `TEST_P` cases run on every target.
#define WEFT_TARGET_SUITE(Name)                                                                                  \
  class Name : public OnEveryTarget {};                                                                          \
  INSTANTIATE_TEST_SUITE_P(, Name, testing::Values(Target::baseline, Target::avx2, Target::avx512, Target::gpu), \
                           target_name)
// NOLINTEND(bugprone-macro-parentheses)

template <class Function, class T, class Result>
void apply_to_row(Result* out, const T* x, const T* y, index_t count) {
  detail::for_each_paired<Result>(count, [=](index_t i) { out[i] = Function{}(x[i], y[i]); });
}

/// One of several functors, chosen at run time, so that they share a GPU kernel.
template <class... Functions>
struct OneOf {
  int choice;

  template <class T>
  WEFT_FN auto operator()(T x, T y) const {
    std::common_type_t<decltype(Functions{}(x, y))...> result{};
    int index = 0;
    ((index++ == choice ? void(result = Functions{}(x, y)) : void()), ...);
    return result;
  }
};

/// `Function{}(x[i], y[i])` for each i. On the GPU, `Family` lists the functors that share its kernel.
template <class Function, class... Family, class T>
auto apply_on(Target target, const std::vector<T>& x, const std::vector<T>& y) {
  using Result = decltype(Function{}(x[0], y[0]));
  const auto count = static_cast<index_t>(x.size());
  std::vector<Result> out(x.size());
#if WEFT_GPU_COMPILER
  if (target == Target::gpu) {
    int choice = 0;
    static_cast<void>(((std::is_same_v<Function, Family> || (++choice, false)) || ...));
    using Kernel = std::conditional_t<sizeof...(Family) == 0, OneOf<Function>, OneOf<Family...>>;
    Gpu gpu;
    const auto results =
        gpu.eval(map(Kernel{choice}, gpu.copy(view(x.data(), {count})), gpu.copy(view(y.data(), {count}))));
    gpu.copy(view(out.data(), {count}), results);
    gpu.sync();
    return out;
  }
#endif
  detail::Multiversioned<apply_to_row<Function, T, Result>>::copy_for(static_cast<detail::Isa>(target))(
      out.data(), x.data(), y.data(), count);
  return out;
}

/// The distance from `exact` in units of the last place of `scale`. A wrong NaN or infinity is infinitely far.
template <class T>
double ulps_from(T value, long double exact, long double scale) {
  using Limits = std::numeric_limits<T>;
  if (value == static_cast<T>(exact) || (std::isnan(value) && std::isnan(exact))) return 0;
  if (std::isnan(value) || !std::isfinite(exact)) return HUGE_VAL;
  // Infinity counts as the number after the largest.
  const long double limit = std::ldexp(1.0L, Limits::max_exponent);
  const long double distance = std::clamp<long double>(value, -limit, limit) - std::clamp(exact, -limit, limit);
  const int exponent = std::clamp(std::ilogb(scale), Limits::min_exponent - 1, Limits::max_exponent - 1);
  return static_cast<double>(std::ldexp(std::abs(distance), Limits::digits - 1 - exponent));
}

/// Keeps the largest error seen, and where.
struct WorstError {
  double ulps = 0;
  std::size_t index = 0;

  void add(double error, std::size_t at) {
    if (error > ulps) *this = {error, at};
  }
};

/// Zeros, infinities, NaN, the ends of the range and the numbers around 1, with both signs.
template <class T>
std::vector<T> special_values() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values{Limits::quiet_NaN()};
  for (const T size : {T{0}, Limits::denorm_min(), Limits::min(), Limits::epsilon(), T{0.5}, 1 - Limits::epsilon() / 2,
                       T{1}, 1 + Limits::epsilon(), T{1.5}, T{2}, T{2.5}, T{3}, 1 / Limits::epsilon() - T{0.5},
                       1 / Limits::epsilon() + 1, Limits::max(), Limits::infinity()}) {
    values.insert(values.end(), {size, -size});
  }
  return values;
}

/// Pairs of arguments.
template <class T>
struct Arguments {
  std::vector<T> x;
  std::vector<T> y;
};

/// Every pair of special values, then seeded pairs: any bit pattern, and uniform over ranges that end past where
/// the functions saturate, overflow or underflow.
template <class T>
Arguments<T> sample_arguments(int count_per_range) {
  Arguments<T> pairs;
  for (const T x : special_values<T>()) {
    for (const T y : special_values<T>()) {
      pairs.x.push_back(x);
      pairs.y.push_back(y);
    }
  }
  std::mt19937_64 random(1);
  for (std::vector<T>* values : {&pairs.x, &pairs.y}) {
    for (int i = 0; i < count_per_range; ++i) {
      const auto any = detail::bit_cast<T>(static_cast<detail::WordOf<T>>(random()));
      values->push_back(std::isnan(any) ? T{1} : any);
      for (const double end : {0.01, 1.1, 4.0, 16.0, 40.0, 110.0, 760.0, 1e5}) {
        values->push_back(static_cast<T>(std::uniform_real_distribution<>(-end, end)(random)));
      }
    }
  }
  return pairs;
}

}  // namespace weft::test
