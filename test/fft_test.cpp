#include "dsl/fft.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <thread>
#include <vector>

#include "dsl/operators.hpp"
#include "dsl/views.hpp"
#include "fft/back_ends.hpp"
#include "fft/dispatch.hpp"
#include "support/fft_cases.hpp"

namespace weft::test {
namespace {

template <class Executor>
void check_public(Executor& exec, const FftCase& test) {
  const auto transform = [&]<class Out, class In>(const Tensor<Out, 3>& out, const Tensor<In, 3>& in) {
    const FftShape shape{test.outer_length, test.length};
    const auto either = [&](const auto& one_axis, const auto& two_axes) {
      test.outer_length > 0 ? exec.assign(out, two_axes()) : exec.assign(out, one_axis());
    };
#define WEFT_RUN(name) \
  either([&] { return name(in, test.length, test.axis, test.norm); }, [&] { return name##2(in, shape, test.norm); })
    if constexpr (!detail::is_complex<Out>) {
      WEFT_RUN(irfft);
    } else if (test.kind == FftKind::forward) {
      WEFT_RUN(fft);
    } else if (test.kind == FftKind::inverse) {
      WEFT_RUN(ifft);
    } else if constexpr (!detail::is_complex<In>) {
      WEFT_RUN(rfft);
    }
#undef WEFT_RUN
  };
  check_fft_case<float>(exec, test, transform);
  check_fft_case<double>(exec, test, transform);
}

template <class T>
void expect_near(const std::vector<T>& actual, const std::vector<cf64>& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const cf64 error = detail::convert<cf64>(actual[i]) - expected[i];
    EXPECT_LE(std::hypot(error.re, error.im), 1e-5) << "at " << i;
  }
}

const std::vector<cf64> ramp_spectrum{10, {-2, 2}, -2, {-2, -2}};  // of 1, 2, 3, 4

WEFT_TEST_SUITE(Fft);

TYPED_TEST(Fft, DefaultsAndOverloadsFollowNumPy) {
  auto& exec = this->exec();
  const auto x = vector_on<float>(exec, {1, 2, 3, 4});
  expect_near(values(exec, fft(x)), ramp_spectrum);
  expect_near(values(exec, fft(x, 2)), {3, -1});
  expect_near(values(exec, fft(x, 2, Norm::forward)), {1.5, -0.5});
  expect_near(values(exec, rfft(x, Norm::ortho)), {5, {-1, 1}, -1});
  expect_near(values(exec, ifft(fft(x))), {1, 2, 3, 4});
  expect_near(values(exec, irfft(rfft(x))), {1, 2, 3, 4});
  expect_near(values(exec, irfft(rfft(x, 5), 5)), {1, 2, 3, 4, 0});
  const auto square = reshape(x, {2, 2});
  expect_near(values(exec, fft(square, {}, 0)), {4, 6, -2, -2});
  expect_near(values(exec, fft2(square, Norm::ortho)), {5, -1, -2, 0});
  expect_near(values(exec, irfft2(rfft2(square))), {1, 2, 3, 4});
  expect_near(values(exec, ifft2(fft2(square, {2, 3}))), {1, 2, 0, 3, 4, 0});
}

TYPED_TEST(Fft, ConvertsIntegersHalvesAndExpressions) {
  auto& exec = this->exec();
  const std::vector<cf64> of_integers = values(exec, fft(vector_on<std::int16_t>(exec, {1, 2, 3, 4})));
  const std::vector<cf32> of_halves = values(exec, fft(vector_on<f16>(exec, {f16(1), f16(2), f16(3), f16(4)})));
  const std::vector<cf32> of_pairs = values(exec, fft(vector_on<ci16>(exec, {{1}, {2}, {3}, {4}})));
  const std::vector<cf64> of_sum = values(exec, fft(vector_on<double>(exec, {0, 1, 2, 3}) + 1));
  for (const auto& result : {of_integers, of_sum}) expect_near(result, ramp_spectrum);
  for (const auto& result : {of_halves, of_pairs}) expect_near(result, ramp_spectrum);
}

const std::vector<index_t> random_lengths{1, 2, 3, 5, 8, 11, 22, 26, 30, 37, 64, 100, 131, 256};

TYPED_TEST(Fft, RandomCasesMatchTheFormula) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    FftCase test = random_fft_case(seed, random_lengths);
    test.in.shifted = !this->on_gpu && seed % 5 == 0;
    test.out.shifted = !this->on_gpu && seed % 7 == 0;
    check_public(this->exec(), test);
  }
}

#if WEFT_GPU_COMPILER
using FftOnGpu = OnExecutor<Gpu>;

// Cases that are small enough for the formula would otherwise seldom reach cuFFT.
TEST_F(FftOnGpu, TheMethodsForLargeProblemsMatchTheFormula) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    const FftCase test = random_fft_case(seed, random_lengths);
    const auto transform = [&]<class Out>(const Tensor<Out, 3>& out, const auto& in) {
      detail::run_fft_with(detail::add_large_gpu_fft, exec().start("fft"), test.spec(sizeof(detail::real_t<Out>)),
                           detail::raw(out), detail::raw(in));
    };
    check_fft_case<float>(exec(), test, transform);
    check_fft_case<double>(exec(), test, transform);
  }
}

TEST_F(FftOnGpu, RealPlanesMatchTheFormula) {
  int ran = 0;
  const auto back_end = [&](detail::FftSteps& steps, const detail::FftProblem& problem) {
    const std::size_t shared_bytes = detail::device_properties(steps.evaluation()).shared_per_block;
    if (!detail::suits_real_planes(problem, shared_bytes)) return detail::add_large_gpu_fft(steps, problem);
    ++ran;
    detail::add_real_planes(steps, problem, shared_bytes);
  };
  for (unsigned seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    const FftCase drawn = random_fft_case(seed, {2, 6, 8, 22, 30, 64, 256});
    FftCase test = rows_case(FftKind::real_forward, Shape<5>{1, 2, 7, 12, 32}[seed % 5], drawn.length);
    test.shape[0] = drawn.shape[0];
    test.outer_length = test.shape[1];
    test.norm = drawn.norm;
    test.in = drawn.in;
    test.out.gap = drawn.out.gap;
    const auto transform = [&]<class Out>(const Tensor<Out, 3>& out, const auto& in) {
      detail::run_fft_with(back_end, exec().start("rfft2"), test.spec(sizeof(detail::real_t<Out>)), detail::raw(out),
                           detail::raw(in));
    };
    check_fft_case<float>(exec(), test, transform);
    check_fft_case<double>(exec(), test, transform);
  }
  EXPECT_GT(ran, 100);
}
#endif

TYPED_TEST(Fft, LongRowsAndLongBatches) {
  for (const FftKind kind : all_fft_kinds) check_public(this->exec(), rows_case(kind, 1, 1 << 16));
  check_public(this->exec(), rows_case(FftKind::inverse, 2, 1009));
  check_public(this->exec(), rows_case(FftKind::real_forward, 66'001, 3));
  for (const FftKind kind : {FftKind::forward, FftKind::inverse}) {
    FftCase reals = rows_case(kind, 2, kind == FftKind::forward ? 1 << 15 : 3 * 3 * 3 * 3 * 3 * 5 * 5 * 5);
    reals.real_input = true;
    check_public(this->exec(), reals);
    const index_t length = kind == FftKind::forward ? 8192 : 4000;
    check_public(this->exec(), {.kind = kind, .shape = {1, length, 5}, .axis = 1, .length = length, .in_place = true});
  }
}

// On the host, these have enough rows to fill a vector's lanes and leave some over, or are long enough for two stages.
TYPED_TEST(Fft, WideBatchesAndSplitRows) {
  const std::vector<index_t> lengths{1, 2, 6, 15, 16, 17, 34, 56, 262, 640};
  for (unsigned seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(seed);
    FftCase test = random_fft_case(seed, lengths);
    for (int axis = 0; axis < 3; ++axis) {
      if (axis != test.axis) test.shape[axis] = axis == (test.axis + 1) % 3 ? 1 + seed % 2 : 17 + seed % 19;
    }
    test.in.shifted = !this->on_gpu && seed % 5 == 0;
    check_public(this->exec(), test);
  }
  for (const FftKind kind : all_fft_kinds) check_public(this->exec(), rows_case(kind, 2, index_t{2} * 81 * 105));
  check_public(this->exec(), rows_case(FftKind::inverse, 1, index_t{67} * 131));
}

TYPED_TEST(Fft, RealInverseIgnoresImaginaryDcAndNyquist) {
  auto& exec = this->exec();
  for (const index_t length : {4, 22, 1 << 16}) {
    std::vector<cf32> bins(length / 2 + 1, cf32(0));
    bins.front() = {3, NAN};
    bins.back() = {1, 1e30F};
    const auto signal = values(exec, irfft(vector_on(exec, bins), Norm::forward));
    expect_near(std::vector(signal.begin(), signal.begin() + 4), {4, 2, 4, 2});
  }
}

TYPED_TEST(Fft, NanStaysInItsRow) {
  auto& exec = this->exec();
  const auto x = reshape(vector_on<float>(exec, {1, NAN, 3, 4, 1, 2, 3, 4}), {2, 4});
  const auto spectra = values(exec, fft(x));
  EXPECT_TRUE(std::isnan(spectra[0].re));
  expect_near(std::vector(spectra.begin() + 4, spectra.end()), ramp_spectrum);

  std::vector ones(std::size_t{32} * 6, 1.0F);
  ones[7] = NAN;
  const auto bins = values(exec, rfft(reshape(vector_on(exec, ones), {32, 6})));
  for (int row = 0; row < 32; ++row) EXPECT_EQ(std::isnan(bins[4 * row].re), row == 1);
}

TYPED_TEST(Fft, EmptyBatchesAndEmptyRows) {
  auto& exec = this->exec();
  EXPECT_EQ(exec.eval(rfft(exec.template empty<float>({0, 8}))).shape(), (Shape<2>{0, 5}));
  expect_near(values(exec, fft(exec.template empty<float>({2, 0}), 2)), {0, 0, 0, 0});
}

TYPED_TEST(Fft, RefusesBadArguments) {
  auto& exec = this->exec();
  const auto x = exec.template empty<cf32>({3, 1});
  EXPECT_ERROR("fft: the length along axis 1 of shape (3, 1) must be from 1 to 2^32, not 0", fft(x, 0));
  EXPECT_ERROR("not -4", ifft2(x, {2, -4}));
  EXPECT_ERROR("ifft: axis 2", ifft(x, {}, 2));
  EXPECT_ERROR("irfft: the length", irfft(x));
  EXPECT_ERROR("not 0", fft(exec.template empty<float>({2, 0})));
  EXPECT_ERROR("not 8589934592", fft(x, index_t{1} << 33));
  EXPECT_ERROR("fft2: ", fft2(x, {index_t{1} << 32, index_t{1} << 32}));
}

TYPED_TEST(Fft, PlainViewsAndInPlaceNeedNoTemporary) {
  auto& exec = this->exec();
  const auto x = exec.template empty<cf32>({8, 64});
  const auto y = exec.template empty<cf32>({8, 64});
  for (const std::string& steps : {exec.explain(y, fft(x)), exec.explain(x, fft(x)), exec.explain(x, ifft(x))}) {
    EXPECT_EQ(count_lines(steps, "temporary"), 0) << steps;
    EXPECT_EQ(count_lines(steps, "kernel: "), 1) << steps;
  }
}

TYPED_TEST(Fft, OverlapGivesTheOutOfPlaceAnswer) {
  auto& exec = this->exec();
  const auto x = vector_on<cf32>(exec, {1, 2, 3, 4, 1, 2, 3, 4, 0, 0});
  const auto out = reshape(slice(x, range(2, 10)), {2, 4});
  exec.assign(out, fft(reshape(slice(x, range(0, 8)), {2, 4})));
  expect_near(values(exec, slice(x, range(2, 6))), ramp_spectrum);
  expect_near(values(exec, slice(x, range(6, 10))), ramp_spectrum);
}

TYPED_TEST(Fft, StoredExpressionSeesNewInput) {
  auto& exec = this->exec();
  const auto x = vector_on<cf32>(exec, {1, 0});
  const auto doubled = 2 * fft(x);
  expect_near(values(exec, doubled), {2, 2});
  exec.copy(x, vector_on<cf32>(exec, {0, 1}));
  expect_near(values(exec, doubled), {2, -2});
}

TYPED_TEST(Fft, BatchedTwoDimensionalOnes) {
  auto& exec = this->exec();
  std::vector<cf64> expected(30, cf64(0));
  expected[0] = expected[15] = 15;
  const auto complex = vector_on(exec, std::vector(60, cf32(1)));
  const auto real = vector_on(exec, std::vector(30, 1.0F));
  expect_near(values(exec, fft2(reshape(slice(complex, range(0, 30)), {2, 3, 5}))), expected);
  expect_near(values(exec, fft2(reshape(slice(complex, range(0, 60, 2)), {2, 3, 5}))), expected);
  expect_near(values(exec, fft2(reshape(real, {2, 3, 5}))), expected);
}

TYPED_TEST(Fft, RankEightWithUnmergeableBatch) {
  auto& exec = this->exec();
  Storage<float> input({1, 128, 4}, false, {});
  const auto source = exec.copy(input.flat());
  const auto rows = input.within<cf32>(source);
  const auto reversed = [](const auto& x) {
    return permute(reshape(x, {2, 2, 2, 2, 2, 2, 2, 4}), {6, 5, 4, 3, 2, 1, 0, 7});
  };
  const auto expected = values(exec, reversed(exec.eval(fft(rows))));
  expect_near(values(exec, fft(reversed(rows))), {expected.begin(), expected.end()});
}

// The lengths outnumber the cache's plans, so plans are also dropped while other threads use them.
TYPED_TEST(Fft, ThreadsWithSharedAndSeparateExecutors) {
  const auto work = [](TypeParam exec) {
    for (index_t length = 20; length < 40; ++length) check_public(exec, rows_case(FftKind::forward, 3, length));
  };
  const std::jthread threads[] = {std::jthread(work, this->exec()), std::jthread(work, this->exec()),
                                  std::jthread(work, TypeParam{})};
}

TYPED_TEST(Fft, TwoExecutorsAtOnceEqualTheirSerialResults) {
  auto& first = this->exec();
  TypeParam second;
  const index_t length = this->on_gpu ? 1'000'003 : 10'007;  // a prime needs a work area
  const auto a = first.copy(Storage<float>({1, 1, length}, true, {}).flat());
  const auto b = second.copy(Storage<float>({1, 1, length + 1}, true, {}).flat());
  const auto serial_a = values(first, fft(a, length));
  const auto serial_b = values(second, fft(b, length));
  const auto out_a = first.template empty<cf32>({length});
  const auto out_b = second.template empty<cf32>({length});
  for (int round = 0; round < 4; ++round) {
    first.assign(out_a, fft(a, length));
    second.assign(out_b, fft(b, length));
  }
  EXPECT_TRUE(values(first, out_a) == serial_a);
  EXPECT_TRUE(values(second, out_b) == serial_b);
}

TYPED_TEST(Fft, ExitWithStaticExecutorAndTensor) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run_and_exit = [] {
    static TypeParam exec;
    static const auto x = vector_on(exec, std::vector(1009, cf32(1)));
    exec.assign(x, fft(x));
    exec.assign(x, ifft(x));
    exec.eval(ifft(x, 64));
    std::exit(0);
  };
  EXPECT_EXIT(run_and_exit(), testing::ExitedWithCode(0), "");
}

// It takes 17 GB, so it runs only on a GPU that has room to spare.
TEST(GpuFft, MoreThanTwoToThe31Elements) {
  if (Gpu::count() == 0) GTEST_SKIP() << "no GPU";
  Gpu gpu;
  constexpr index_t length = 1024;
  constexpr index_t rows = (index_t{1} << 21) + 3;
  Tensor<cf32, 2> x;
  try {
    gpu.empty<cf32>({rows + rows / 2, length});
    x = gpu.empty<cf32>({rows, length});
  } catch (const Error&) {
    GTEST_SKIP() << "too little memory";
  }
  std::vector impulse(length, cf32(0));
  impulse[length / 2] = 1;
  gpu.assign(x, vector_on(gpu, impulse));
  const auto expect_everywhere = [&](index_t column, double value) {
    for (const index_t row : {index_t{0}, rows / 2, rows - 1}) {
      expect_near(values(gpu, slice(x, row, range(column, column + 1))), {value});
    }
  };
  gpu.assign(x, fft(x));
  expect_everywhere(length - 1, -1);
  gpu.assign(x, ifft(x));
  expect_everywhere(length / 2, 1);
  expect_everywhere(length - 1, 0);
}

}  // namespace
}  // namespace weft::test
