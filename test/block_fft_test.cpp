/// @file
/// The block FFT and the transforms composed of it. `Host` runs the kernels' own code, one thread after another.
#include "kernels/fft/block_fft.hpp"

#include <gtest/gtest.h>

#include <vector>

#include "fft/back_ends.hpp"
#include "fft/composed.hpp"
#include "kernels/fft/round_trip.hpp"
#include "support/arrays.hpp"
#include "support/fft_cases.hpp"
#include "support/host_machine.hpp"

namespace weft::test {
namespace {

using namespace detail;

/// A transform that is composed of block FFTs whatever the executor.
template <class Out>
struct Composed : Fourier<Out, Out, 3> {
  std::size_t shared_bytes;

  template <class Run, class Input>
  void run(Run& evaluation, const Tensor<Out, 3>& out, const Input& input) const {
    const auto one_axis = [&](FftSteps& steps, const FftProblem& problem) {
      if constexpr (has_gpu_backend && std::is_same_v<Run, GpuEvaluation>) {
        add_composed_fft(steps, problem, lesser(shared_bytes, device_properties(evaluation).shared_per_block));
      } else {
        add_composed_fft_on<HostMachine>(steps, problem, shared_bytes);
      }
    };
    const auto values = materialize<std::remove_cv_t<typename Input::value_type>>(evaluation, input, "input");
    run_fft_with([&](FftSteps& steps, const FftProblem& problem) { add_each_axis(steps, problem, one_axis); },
                 evaluation, this->spec, raw(out), raw(values));
  }
};

template <class Out, class In>
auto composed(const Tensor<In, 3>& in, const FftCase& test, std::size_t shared_bytes) {
  const FftSpec spec = test.spec(sizeof(real_t<Out>));
  return detail::transform(Composed<Out>{{fft_output_shape(spec, in.shape()).template fixed<3>(), spec}, shared_bytes},
                           in);
}

template <class Executor>
void check_composed(Executor& exec, const FftCase& test, std::size_t shared_bytes) {
  SCOPED_TRACE(join({shared_bytes, " bytes of shared memory"}));
  const auto transform = [&]<class Out>(const Tensor<Out, 3>& out, const auto& in) {
    exec.assign(out, composed<Out>(in, test, shared_bytes));
  };
  check_fft_case<float>(exec, test, transform);
  check_fft_case<double>(exec, test, transform);
}

/// Every slot is used by one thread in each pass, so the barriers between passes rule out races.
void check_plan(const BlockFftRequest& request) {
  const BlockFft plan = plan_block_fft(request);
  ASSERT_LE(plan.shared_bytes, request.shared_bytes);
  ASSERT_LE(plan.threads(), max_block_fft_threads(request.real_size));
  for (int pass = 0; pass <= plan.last_pass() && plan.pass_count > 1; ++pass) {
    const BlockFftPass& step = plan.passes[pass];
    std::vector<int> uses(plan.shared_bytes / (2 * request.real_size));
    for (int thread = 0; thread < plan.threads(); ++thread) {
      const ThreadPlace mine = plan.thread_place(pass, thread);
      for (int index = mine.butterfly; index < step.butterflies; index += plan.threads_per_row.value) {
        const ButterflyPlace place = step.copies ? plan.copy_place(pass, index) : plan.butterfly_place(pass, index);
        const int position = mine.row * plan.row_pitch + place.position;
        for (unsigned k = 0; k < step.values_of(index); ++k) ++uses.at(position + k * step.stride);
      }
    }
    ASSERT_EQ(std::ranges::count(uses, 1), plan.rows.value * plan.length) << request.length << ", pass " << pass;
  }
}

TEST(BlockFftPlan, EverySmoothLengthHasOneWithoutRaces) {
  int variant = 0;
  for (int length = 1; length <= max_block_fft_length; ++length) {
    if (rough_factor(length) > 1) continue;
    ++variant;
    const std::size_t real_size = variant % 3 == 0 ? sizeof(double) : sizeof(float);
    const std::size_t budget = fits_block_fft(length, real_size, 64 * kibibyte) ? 64 * kibibyte : unlimited;
    check_plan({length, real_size, budget, false, variant % 2 == 0, variant % 5 < 2});
  }
  EXPECT_EQ(variant, 498);
}

TEST(BlockFftPlan, EveryMatrixRadixHasOneWithoutRaces) {
  const int smooth_parts[] = {1, 2, 9, 16, 35, 250};
  for (int radix = 11; radix <= max_matrix_radix; ++radix) {
    if (rough_factor(radix) != radix) continue;
    for (const int smooth : smooth_parts) {
      check_plan({radix * smooth, smooth % 3 == 0 ? sizeof(double) : sizeof(float), unlimited, false, radix % 4 == 1,
                  radix % 3 == 1});
    }
  }
  check_plan({11 * 2401, sizeof(float), unlimited});  // the most passes
}

TEST(BlockFftPlan, RefusesWhatDoesNotFit) {
  EXPECT_FALSE(fits_block_fft(0, sizeof(float), unlimited));
  EXPECT_FALSE(fits_block_fft(131, sizeof(float), unlimited));
  EXPECT_FALSE(fits_block_fft(4096, sizeof(double), 64 * kibibyte));
  EXPECT_TRUE(fits_block_fft(4096, sizeof(float), 64 * kibibyte));
  EXPECT_THROW(plan_block_fft({.length = 8192, .shared_bytes = 64 * kibibyte}), Error);
}

TEST(BlockFftPlan, PowersOfTwoHaveFewBankConflicts) {
  for (const std::size_t real_size : {sizeof(float), sizeof(double)}) {
    for (int length = 16; length <= 16384; length *= 2) {
      EXPECT_LE(bank_conflict_factor(plan_block_fft({length, real_size, unlimited}), real_size), 1.25) << length;
    }
  }
}

/// Rows in memory, as a reader, a writer, or a change that multiplies by them.
struct Rows {
  cf64* data;
  index_t length;
  bool writes = false;

  WEFT_FN Rows row(index_t number) const { return {data + number * length, length, writes}; }
  WEFT_FN cf64 operator()(unsigned n) const { return data[n]; }
  WEFT_FN cf64 operator()(unsigned k, cf64 value) const { return writes ? data[k] = value : value * data[k]; }
};

/// Runs `block(shared, rows, x, h, y)` for one block's rows, and compares `y` with FFTW's `fft(x)` or `ifft(fft(x) h)`.
template <class Block>
void check_block(index_t length, index_t rows, std::size_t shared_bytes, bool returns, const Block& block) {
  const Host cpu{1};
  const auto x = cpu.empty<cf64>({rows, length});
  const auto h = cpu.empty<cf64>({rows, length});
  const auto y = cpu.empty<cf64>({rows, length});
  for (index_t i = 0; i < x.size(); ++i) {
    x.data()[i] = {static_cast<double>(i * i % 101 - 50), static_cast<double>(i * i % 37 - 18)};
    h.data()[i] = {static_cast<double>(i % 7 - 3), static_cast<double>(i * i % 11 - 5)};
  }
  std::vector<AlignedComplex<double>> shared(shared_bytes / sizeof(cf64), {double{NAN}});
  block(shared.data(), RowRange{0, rows}, Rows{x.data(), length}, Rows{h.data(), length}, Rows{y.data(), length, true});

  cpu.assign(x, fft(x));
  for (index_t i = 0; returns && i < x.size(); ++i) x.data()[i] *= h.data()[i];
  if (returns) cpu.assign(x, ifft(x, Norm::forward));
  for (index_t i = 0; i < x.size(); ++i) {
    const cf64 error = y.data()[i] - x.data()[i];
    ASSERT_LE(std::hypot(error.re, error.im), 1e-11 * static_cast<double>(length)) << length << " at " << i;
  }
}

TEST(BlockFft, RoundTripsOfAnyLength) {
  for (const int length : {1, 3, 16, 14, 60, 243, 1000, 2401, 6250, 11, 34, 127, 1300}) {
    const PreparedBlockFft prepared =
        HostMachine::with_table<double>(plan_block_fft({length, sizeof(double), unlimited}));
    const BlockFft& plan = prepared.plan;
    check_block(length, plan.rows.value, plan.shared_bytes, true,
                [&](auto* shared, RowRange rows, Rows x, Rows h, Rows y) {
                  for (int step = 0; step < round_trip_steps(plan); ++step) {
                    for (int thread = 0; thread < plan.threads(); ++thread)
                      round_trip_step(plan, step, thread, shared, rows, x, h, y);
                  }
                });
  }
}

TEST(BlockFft, EveryPowerOfTwo) {
  for (int bits = PowerOfTwoFft::least_bits; bits <= PowerOfTwoFft::most_bits; ++bits) {
    const BlockFftRequest request{
        .length = 1 << bits, .real_size = sizeof(double), .shared_bytes = unlimited, .sixteens = true};
    const PreparedBlockFft prepared = HostMachine::with_table<double>(plan_block_fft(request));
    const PowerOfTwoFft plan = PowerOfTwoFft::of(bits, prepared.plan.twiddles);
    const index_t rows = greater((1 << plan.row_bits) - 1, 1);
    for (const bool returns : {false, true}) {
      check_block(plan.length(), rows, plan.grid(rows, sizeof(double)).shared_bytes, returns,
                  [&](auto* shared, RowRange range, Rows x, Rows h, Rows y) {
                    const PowerOfTwoPasses<double, HostBlock> passes(plan, shared, range);
                    returns ? passes.round_trip(1, x, h, y) : passes.transform(1, x, y);
                  });
    }
  }
}

WEFT_TEST_SUITE(ComposedFft);

TYPED_TEST(ComposedFft, EveryShortLength) {
  for (index_t length = 1; length <= 64; ++length) {
    check_composed(this->exec(), rows_case(all_fft_kinds[length / 2 % 4], 5, length), 64 * kibibyte);
  }
}

TYPED_TEST(ComposedFft, LongRowsInOneBlockOrSeveralStages) {
  for (const std::size_t shared_bytes : {unlimited, 64 * kibibyte}) {
    for (const index_t length : {1000, 2401, 3375, 4096, 8192, 15625, 1009, 1430, 2032}) {
      check_composed(this->exec(), rows_case(all_fft_kinds[length % 4], 2, length), shared_bytes);
    }
  }
}

TYPED_TEST(ComposedFft, ManyShortRows) {
  for (const index_t length : {1, 2, 7, 12, 16, 17, 64}) {
    check_composed(this->exec(), rows_case(FftKind::forward, 517, length), 64 * kibibyte);
  }
  check_composed(this->exec(), rows_case(FftKind::inverse, 21, 127), 64 * kibibyte);
}

// With little shared memory, short rows take as many stages as very long ones do on a real device.
TYPED_TEST(ComposedFft, RandomCasesWithAnySharedMemory) {
  const std::vector<index_t> lengths{1,  2,   3,   8,   11,  14,  26,  32,  45,  60,
                                     67, 105, 121, 128, 143, 210, 243, 256, 257, 343};
  const std::size_t budgets[] = {0, 2 * kibibyte, 64 * kibibyte};
  for (unsigned seed = 0; seed < 240; ++seed) {
    SCOPED_TRACE(seed);
    check_composed(this->exec(), random_fft_case(seed, lengths), budgets[seed % 3]);
  }
}

// The executor's own transform is FFTW's or cuFFT's, and at these lengths the formula would take too long.
TYPED_TEST(ComposedFft, AgreesWithTheVendorOnVeryLongRows) {
  auto& exec = this->exec();
  for (const index_t length : {1 << 17, 100'000, 32'771, 4099, 8191}) {
    const auto x = random_tensor<cf32>(exec, {1, 1, length}, length);
    const auto ours = exec.eval(composed<cf32>(x, rows_case(FftKind::forward, 1, length), 64 * kibibyte));
    EXPECT_TRUE(agrees(ours, exec.eval(fft(x)), 1e-6)) << length;
  }
}

}  // namespace
}  // namespace weft::test
