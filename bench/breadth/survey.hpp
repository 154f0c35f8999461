/// @file
/// The inputs of the breadth survey, and how it times a case. `breadth_peers.py` makes the same inputs for the peers.
#pragma once

#include <iostream>
#include <regex>

#include "support.hpp"

namespace weft::bench {

struct Setting {
  const char* name;
  index_t rows;
  index_t columns;
  index_t step;  ///< Between the elements of a row.
};

template <class Exec>
class Survey {
 public:
  Survey(const Exec& executor, const Setting& setting, const std::regex& filter)
      : exec(executor), setting_(setting), filter_(filter) {}

  void elementwise() const;
  void views() const;
  void reductions() const;
  void signals() const;
  void linalg() const;
  void radar() const;
  void files() const;

 private:
  template <class T>
  Tensor<T, 2> matrix(int seed, float low, float high) const {
    const auto wide = uniform(exec, {rows, columns * setting_.step}, seed, low, high);
    return downsample(exec.eval(astype<T>(wide)), setting_.step);
  }

  Tensor<cf32, 2> complex_matrix(int seed) const {
    const auto parts = uniform(exec, {rows, 2 * columns * setting_.step}, seed);
    const Tensor<cf32, 2> wide = exec.eval(make_complex(downsample(parts, 2), downsample(parts, 2, -1, 1)));
    return downsample(wide, setting_.step);
  }

  /// Prints the seconds of a warm call, as the best of three batches, with the peers' forms of it.
  template <class Call>
  void time(const char* name, const char* numpy, const char* torch, const Call& call) const {
    if (!std::regex_search(name, filter_)) return;
    double best = seconds_per_call(exec, 1, call);
    for (int batch = 0; batch < 3; ++batch) {
      best = std::min(best, seconds_per_call(exec, static_cast<int>(std::clamp(2e-3 / best, 1.0, 100.0)), call));
      if (best > 0.05) break;
    }
    std::cout << name << '\t' << numpy << '\t' << torch << '\t' << setting_.name << '\t' << rows << '\t' << columns
              << '\t' << setting_.step << '\t' << best << std::endl;  // NOLINT(performance-avoid-endl)
  }

  // The cases name these, so they are short.
  Exec exec;
  Setting setting_;
  const std::regex& filter_;
  index_t rows = setting_.rows;
  index_t columns = setting_.columns;
  index_t n = rows * columns;
  Tensor<float, 2> x = matrix<float>(1, 0.05F, 0.95F);
  Tensor<float, 2> y = matrix<float>(2, 0.05F, 0.95F);
  Tensor<cf32, 2> z = complex_matrix(3);
  Tensor<cf32, 2> w = complex_matrix(4);
  Tensor<int, 2> i = matrix<int>(5, 0, static_cast<float>(columns));
  Tensor<int, 2> j = matrix<int>(6, 1, 16);
  Tensor<bool, 2> b = downsample(exec.eval(uniform(exec, {rows, columns* setting_.step}, 7) > 0), setting_.step);
  Tensor<float, 1> v = flatten(x);
  Tensor<float, 1> row = slice(x, 0);
  Tensor<int, 1> picks = slice(i, 0);
  Tensor<float, 1> h = uniform(exec, {63}, 8);
  Tensor<float, 2> k = uniform(exec, {5, 5}, 9);
  Tensor<float, 1> table = exec.eval(linspace<float>(0, 1, 257));
  Tensor<float, 2> sos = Host{}.eval(tile(stack(full<float>({1}, 0.2), full<float>({1}, 0.4), full<float>({1}, 0.2),
                                                full<float>({1}, 1), full<float>({1}, -0.4), full<float>({1}, 0.2), 1),
                                          {4, 1}));
};

}  // namespace weft::bench

/// Times a call that returns its result, beside its forms in NumPy and in PyTorch. CuPy and JAX take NumPy's.
#define WEFT_CALL_BOTH(numpy, torch, ...) time(#__VA_ARGS__, numpy, torch, [&] { __VA_ARGS__; })

/// The same for `eval` of an expression.
#define WEFT_BOTH(numpy, torch, ...) time(#__VA_ARGS__, numpy, torch, [&] { exec.eval(__VA_ARGS__); })

/// Where one form serves both.
#define WEFT_CASE(numpy, ...) WEFT_BOTH(numpy, numpy, __VA_ARGS__)

/// Where the peers spell it as Weft does.
#define WEFT_SAME(...) WEFT_CASE("np." #__VA_ARGS__, __VA_ARGS__)
#define WEFT_OPERATOR(...) WEFT_CASE(#__VA_ARGS__, __VA_ARGS__)

#if WEFT_GPU_COMPILER
#define WEFT_ON_EACH_EXECUTOR(family)         \
  template void Survey<Host>::family() const; \
  template void Survey<Gpu>::family() const
#else
#define WEFT_ON_EACH_EXECUTOR(family) template void Survey<Host>::family() const
#endif
