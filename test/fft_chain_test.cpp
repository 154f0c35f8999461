/// @file
/// Chains of transforms and maps against NumPy, and that each is one kernel.
#include "dsl/axes.hpp"
#include "dsl/fft.hpp"
#include "dsl/functions.hpp"
#include "dsl/views.hpp"
#include "support/executors.hpp"
#include "support/far_rows.hpp"
#include "support/scipy.hpp"

namespace weft::test {
namespace {

/// One pass, every last radix of a power of two, mixed radices, matrix passes, and two lengths that no GPU fuses.
constexpr index_t lengths[] = {1, 2, 7, 12, 16, 45, 61, 176, 256, 512, 1000, 1024, 2048, 8192, 16384, 1009, 40000};

template <class T, class Exec>
Tensor<T, 2> noise(const Exec& exec, index_t rows, index_t columns) {
  return random_tensor<T>(exec, {rows, columns}, rows + columns);
}

/// Compares a result with a Python expression.
template <class T, class... Arguments>
void expect_equal(const Tensor<T, 2>& result, const std::string& python, const Arguments&... arguments) {
  const double tolerance = sizeof(detail::real_t<T>) == sizeof(float) ? 2e-6 : 1e-14;
  EXPECT_TRUE(agrees(result, scipy<cf64, 2>(python, arguments...), tolerance))
      << python << " of shape " << detail::join({detail::Dims(result.shape())});
}

template <class Exec, class Out, class E>
bool is_one_kernel(const Exec& exec, const Out& out, const E& x) {
  const std::string steps = exec.explain(out, x);
  return count_lines(steps, "kernel: fused") == 1 && count_lines(steps, "") == 1;
}

index_t rows_for(index_t length) { return length > 4096 ? 2 : 2 + 9000 / (length + 20); }

WEFT_TEST_SUITE(FftChain);

// Each test keeps to a few types of expression, since each is compiled to kernels of its own.

TYPED_TEST(FftChain, WindowedPower) {
  auto& exec = this->exec();
  for (const index_t n : lengths) {
    const auto x = noise<cf32>(exec, rows_for(n), n);
    const auto w = noise<float>(exec, 1, n);
    expect_equal(exec.eval(abs2(fft(x * w))), "abs(fft.fft(a * b)) ** 2", x, w);
  }
  const auto many = noise<cf32>(exec, 66'000, 5);
  const auto weights = noise<float>(exec, 1, 5);
  expect_equal(exec.eval(abs2(fft(many * weights))), "abs(fft.fft(a * b)) ** 2", many, weights);

  const auto x = noise<cf32>(exec, 40, 300);
  const auto w = noise<float>(exec, 40, 1);
  for (const index_t n : {100, 256, 512, 600}) {
    expect_equal(exec.eval(abs2(fft(x * w, n, Norm::ortho))), "abs(fft.fft(a * b, int(c), norm='ortho')) ** 2", x, w,
                 n);
    expect_equal(exec.eval(abs2(fft(x * w, n, 0))), "abs(fft.fft(a * b, int(c), 0)) ** 2", x, w, n);
  }
  const auto power = exec.template empty<float>({300, 40});
  exec.assign(transpose(power), abs2(fft(flip(x, 1) * w)));
  expect_equal(power, "abs(fft.fft(a[:, ::-1] * b)).T ** 2", x, w);
  EXPECT_TRUE(is_one_kernel(exec, transpose(power), abs2(fft(x * w))));

  const auto signal = noise<cf32>(exec, 1, 3000);
  const auto taper = noise<float>(exec, 1, 256);
  const auto short_time = abs2(fft(sliding_window(slice(signal, 0), 256, -1, 100) * taper));
  const auto frames = exec.eval(short_time);
  expect_equal(frames, "abs(fft.fft(np.lib.stride_tricks.sliding_window_view(a[0], 256)[::100] * b)) ** 2", signal,
               taper);
  EXPECT_TRUE(is_one_kernel(exec, frames, short_time));
}

TYPED_TEST(FftChain, Filter) {
  auto& exec = this->exec();
  for (const index_t n : lengths) {
    const auto x = noise<cf32>(exec, rows_for(n), n);
    const auto h = noise<cf32>(exec, 1, n);
    const auto y = exec.copy(x);
    exec.assign(y, ifft(fft(y) * h));
    expect_equal(y, "fft.ifft(fft.fft(a) * b)", x, h);
    if (n <= 2048 && n != 1009) {
      EXPECT_TRUE(is_one_kernel(exec, y, ifft(fft(y) * h))) << n;
    }
  }
  const auto x = noise<cf32>(exec, 60, 200);
  const auto h = noise<cf32>(exec, 60, 256);
  const auto column = noise<cf32>(exec, 60, 1);
  expect_equal(exec.eval(ifft(fft(x, {}, 0) * column, {}, 0)), "fft.ifft(fft.fft(a, axis=0) * b, axis=0)", x, column);
  const auto one_row = slice(x, range(0, 1));
  expect_equal(exec.eval(ifft(fft(one_row, 256) * h)), "fft.ifft(fft.fft(a, 256) * b)", one_row, h);

  const auto cropped = slice(ifft(fft(x, 256) * h), range(), range(28, 228));
  expect_equal(exec.eval(cropped), "fft.ifft(fft.fft(a, 256) * b)[:, 28:228]", x, h);
  EXPECT_TRUE(is_one_kernel(exec, x, cropped));
}

TYPED_TEST(FftChain, ReachesOffsetsPast32Bits) {
  auto& exec = this->exec();
  with_far_rows<cf32>(exec, 1024, [&](const Tensor<cf32, 2>& rows) {
    for (const auto [n, axis] : {Shape<2>{1024, 1}, Shape<2>{1000, 1}, Shape<2>{50, 0}}) {
      const auto x = slice(rows, range(), range(0, n));
      const auto dense = exec.copy(x);
      const auto w = noise<float>(exec, 1, n);
      expect_equal(exec.eval(abs2(fft(x * w, {}, axis))), "abs(fft.fft(a * b, axis=int(c))) ** 2", dense, w, axis);
      const auto h = noise<cf32>(exec, 3, n);
      exec.assign(x, ifft(fft(x, {}, axis) * h, {}, axis));
      expect_equal(x, "fft.ifft(fft.fft(a, axis=int(c)) * b, axis=int(c))", dense, h, axis);
    }
  });
}

TYPED_TEST(FftChain, WhatIsNoChainRunsSeparately) {
  auto& exec = this->exec();
  const auto x = noise<cf32>(exec, 64, 64);
  const auto h = noise<cf32>(exec, 1, 64);
  expect_equal(exec.eval(ifft(fft(x) * h, 128)), "fft.ifft(fft.fft(a) * b, 128)", x, h);
  expect_equal(exec.eval(ifft(fft(x, {}, 0) * h)), "fft.ifft(fft.fft(a, axis=0) * b)", x, h);
  expect_equal(exec.eval(ifft(transpose(fft(x)) * h)), "fft.ifft(fft.fft(a).T * b)", x, h);
  expect_equal(exec.eval(ifft(fft(x, 1) * h)), "fft.ifft(fft.fft(a, 1) * b)", x, h);
  expect_equal(exec.eval(flip(ifft(fft(x) * h), 1)), "fft.ifft(fft.fft(a) * b)[:, ::-1]", x, h);
  expect_equal(exec.eval(slice(ifft(fft(x) * h), range(3, 9))), "fft.ifft(fft.fft(a) * b)[3:9]", x, h);
  expect_equal(exec.eval(ifft(fft(slice(x, range(), range(0, 0)), 64) * h)), "0 * a", x);

  const auto y = exec.copy(x);
  exec.assign(y, ifft(fft(flip(y, 0)) * slice(y, range(5, 6))));
  expect_equal(y, "fft.ifft(fft.fft(a[::-1]) * a[5])", x);
}

TYPED_TEST(FftChain, OtherTransformsRunFirstAndOnce) {
  auto& exec = this->exec();
  const auto x = noise<cf32>(exec, 5, 256);
  const auto h = noise<cf32>(exec, 1, 30);
  const auto filtered = ifft(fft(x) * fft(h, 256));
  expect_equal(exec.eval(filtered), "fft.ifft(fft.fft(a) * fft.fft(b, 256))", x, h);
  EXPECT_EQ(count_lines(exec.explain(x, filtered), "kernel"), 2);

  const auto spectrum = fft(x);
  const auto squared = ifft(spectrum * spectrum);
  expect_equal(exec.eval(squared), "fft.ifft(fft.fft(a) ** 2)", x);
  EXPECT_EQ(count_lines(exec.explain(x, squared), "kernel: fused"), 0);
}

TYPED_TEST(FftChain, RealFormsAndConsumersThatReadMemory) {
  auto& exec = this->exec();
  for (const index_t n : {1, 2, 9, 30, 256, 315, 2048, 1009}) {
    const auto x = noise<double>(exec, 7, n);
    const auto h = noise<cf64>(exec, 1, n / 2 + 1);
    const auto y = exec.copy(x);
    exec.assign(y, y + irfft(rfft(x) * h, n));
    expect_equal(y, "a + fft.irfft(fft.rfft(a) * b, a.shape[1])", x, h);

    const auto samples = noise<float>(exec, 7, n);
    expect_equal(exec.eval(rfft(samples + 1)), "fft.rfft(a + 1)", samples);
    const auto bins = noise<float>(exec, 7, n / 3 + 1);
    expect_equal(exec.eval(irfft(bins + 1, n)), "fft.irfft(a + 1, int(b))", bins, n);
  }
}

}  // namespace
}  // namespace weft::test
