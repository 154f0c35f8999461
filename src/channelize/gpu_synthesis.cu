// `synthesize_poly` on a GPU: the rows' inverse DFTs u, and then one kernel that filters them.
//
// Samples a period of lcm(M, D) apart read the same column of u with the same taps, in rows K = period / D apart. So a
// thread takes several such samples, and slides a window of registers down each of the K interleaved sets of rows.
#include <numeric>

#include "kernels/channelize/synthesis.hpp"
#include "kernels/fft/plan.hpp"
#include "kernels/fft/problem.hpp"
#include "kernels/gpu/launch.hpp"
#include "kernels/gpu/portability.hpp"

namespace weft::detail {
namespace {

constexpr int threads = 256;
constexpr int run_length = 8;

template <class Real, class Tap>
struct Interpolation {
  const AlignedComplex<Real>* u;  ///< Dense.
  const Tap* taps;
  index_t tap_stride;
  Complex<Real>* out;
  index_t out_stride;
  Loops<index_t> batch;
  Steps<index_t> out_steps;
  int tap_count;
  Divider<std::uint64_t> channels;
  Divider<std::uint64_t> decimation;
  index_t rotation;
  index_t rows;
  index_t period;
  Count per_period;  ///< K.
  index_t runs;      ///< In all, each of `run_length` periods.
  Divider<std::uint64_t> runs_per_member;
  Count strip;  ///< A block takes this many neighbouring samples of a period, in a few runs.
  int runs_per_block;
  Divider<std::uint64_t> strips;
  index_t first_block;
};

/// Adds `tap[n tap_step] * column[(i - n) step]` to `sums[i]`, for n below `count`. Only the multiples of the step from
/// `lowest` to `highest` exist, and the others are zero.
template <class Real, class Tap>
WEFT_DEVICE void slide(Complex<Real> (&sums)[run_length], const Tap* tap, index_t tap_step, int count,
                       const AlignedComplex<Real>* column, index_t step, int lowest, int highest) {
  const auto value = [=](int i, const AlignedComplex<Real>* place) {
    return i >= lowest && i <= highest ? AlignedComplex<Real>(*place).value : Complex<Real>{};
  };
  Complex<Real> window[run_length];
  WEFT_UNROLL
  for (int i = 1; i < run_length; ++i) window[i] = value(i, column + i * step);
  if (count == 1) {  // as for every set when the period is long
    const Tap weight = *tap;
    window[0] = value(0, column);
    WEFT_UNROLL
    for (int i = 0; i < run_length; ++i) sums[i] += window[i] * weight;
    return;
  }
  WEFT_NO_UNROLL
  for (int first = 0; first < count; first += run_length) {
    Tap weights[run_length];
    Complex<Real> arriving[run_length];
    WEFT_UNROLL
    for (int k = 0; k < run_length; ++k, tap += tap_step, column -= step) {
      const int n = first + k;
      weights[k] = n < count ? *tap : Tap{};
      arriving[k] = n < count ? value(-n, column) : Complex<Real>{};
    }
    WEFT_UNROLL
    for (int k = 0; k < run_length; ++k) {
      window[(run_length - k) % run_length] = arriving[k];
      if (first + k < count) {
        WEFT_UNROLL
        for (int i = 0; i < run_length; ++i) sums[i] += window[(i + run_length - k) % run_length] * weights[k];
      }
    }
  }
}

template <class Real, class Tap>
WEFT_KERNEL(threads)
interpolation_kernel(const Interpolation<Real, Tap> a) {
  const auto channels = static_cast<index_t>(a.channels.divisor);
  const auto decimation = static_cast<index_t>(a.decimation.divisor);
  const index_t block = a.first_block + blockIdx.x;
  const auto block_row = static_cast<index_t>(a.strips.quotient(block));
  const int run_in_block = a.strip.quotient(static_cast<int>(threadIdx.x));
  const index_t place =
      (block - block_row * static_cast<index_t>(a.strips.divisor) - run_in_block) * a.strip.value + threadIdx.x;
  const index_t run = block_row * a.runs_per_block + run_in_block;
  if (run_in_block >= a.runs_per_block || run >= a.runs || place >= a.period) return;

  const auto member = static_cast<index_t>(a.runs_per_member.quotient(run));
  const index_t first =
      (run - member * static_cast<index_t>(a.runs_per_member.divisor)) * run_length * a.period + place;
  const auto row = static_cast<index_t>(a.decimation.quotient(first));
  if (row >= a.rows) return;
  const index_t turned = a.rotation + place;
  const index_t column = turned - static_cast<index_t>(a.channels.quotient(turned)) * channels;
  const auto phase = static_cast<int>(first - row * decimation);

  Complex<Real> sums[run_length] = {};
  const int tap_rows = phase < a.tap_count ? static_cast<int>(a.decimation.quotient(a.tap_count - 1 - phase)) + 1 : 0;
  WEFT_NO_UNROLL
  for (int back = 0; back < lesser(a.per_period.value, tap_rows); ++back) {
    // Rows row - back + i K exist for these i. Few matter, so the bounds are clipped to 32 bits.
    const auto before =
        static_cast<int>(lesser<index_t>(row - back + a.per_period.value, max_bank_taps + a.per_period.value));
    const auto after = static_cast<int>(lesser<index_t>(a.rows - 1 - row + back, run_length * a.per_period.value));
    slide(sums, a.taps + (phase + back * decimation) * a.tap_stride, a.period * a.tap_stride,
          a.per_period.quotient(tap_rows - 1 - back) + 1, a.u + ((member * a.rows + row - back) * channels + column),
          a.per_period.value * channels, 1 - a.per_period.quotient(before), a.per_period.quotient(after));
  }

  Complex<Real>* const out = a.out + offsets_at<1>(a.batch, &a.out_steps, member)[0];
  WEFT_UNROLL
  for (int i = 0; i < run_length; ++i) {
    const index_t n = first + i * a.period;
    if (n < a.rows * decimation)
      MemorySource<Complex<Real>>{out}.store(n * a.out_stride, sums[i] * static_cast<Real>(decimation));
  }
}

template <class Real, class Tap>
void interpolate(const Evaluation& evaluation, const SynthesisProblem& problem, const RawTensor& u) {
  constexpr index_t least_strip = 32;
  const ChannelBank& bank = problem.bank;
  const Layout& out = problem.out.layout;
  const BatchLoops batch({problem.out}, {&out}, {});
  const index_t period = std::lcm(bank.channels, bank.decimation);
  const index_t places = lesser(period, problem.rows() * bank.decimation);
  const index_t runs_per_member = ceil_div(problem.rows() * bank.decimation, run_length * period);

  Interpolation<Real, Tap> a;
  a.u = reinterpret_cast<const AlignedComplex<Real>*>(u.first());
  a.taps = reinterpret_cast<const Tap*>(problem.taps.first());
  a.tap_stride = problem.taps.layout.strides[0];
  a.out = reinterpret_cast<Complex<Real>*>(problem.out.first());
  a.out_stride = out.strides[out.rank() - 1];
  a.batch = batch.loops;
  a.out_steps = batch.steps[0];
  a.tap_count = static_cast<int>(bank.taps);
  a.channels = Divider<std::uint64_t>(bank.channels);
  a.decimation = Divider<std::uint64_t>(bank.decimation);
  a.rotation = problem.rotation(0);
  a.rows = problem.rows();
  a.period = period;
  a.per_period = Count(static_cast<int>(period / bank.decimation));
  a.runs = batch.count * runs_per_member;
  a.runs_per_member = Divider<std::uint64_t>(runs_per_member);
  // Neighbouring runs share rows if the period is short. If it is long, only samples of one period do.
  const index_t runs_together = a.per_period.value <= run_length ? lesser<index_t>(a.runs, threads / least_strip) : 1;
  const index_t wanted =
      places <= 2 * least_strip ? places : lesser(places, threads / runs_together / least_strip * least_strip);
  a.strip = Count(static_cast<int>(wanted));
  a.runs_per_block = threads / a.strip.value;
  a.strips = Divider<std::uint64_t>(ceil_div(places, wanted));

  evaluation.note({"kernel: synthesis filter, ", bank.channels, " channels, period ", period});
  const index_t blocks = ceil_div<index_t>(a.runs, a.runs_per_block) * ceil_div(places, wanted);
  constexpr index_t most_blocks = max_launch_threads / threads;
  for (a.first_block = 0; a.first_block < blocks; a.first_block += most_blocks) {
    launch(evaluation, interpolation_kernel<Real, Tap>, {lesser(blocks - a.first_block, most_blocks), threads}, a);
  }
}

}  // namespace

template <class Real>
void synthesize(const GpuEvaluation& evaluation, const SynthesisProblem& problem) {
  const Dims& shape = problem.in.layout.shape;
  const char* const function = evaluation.function();
  const Handle<Buffer> memory = evaluation.temporary(shape, sizeof(Complex<Real>), "the rows' inverse DFTs");
  const RawTensor u{memory->data(), sizeof(Complex<Real>), dense_layout(function, shape), memory.get()};
  evaluation.use(u, Access::write);
  const FftAxis last_axis{-1, {}};
  run_fft(evaluation, specify_fft(function, FftKind::inverse, sizeof(Real), shape, {last_axis}, Norm::forward), u,
          problem.in);
  if (problem.complex_taps) return interpolate<Real, Complex<Real>>(evaluation, problem, u);
  interpolate<Real, Real>(evaluation, problem, u);
}

template void synthesize<float>(const GpuEvaluation&, const SynthesisProblem&);
template void synthesize<double>(const GpuEvaluation&, const SynthesisProblem&);

}  // namespace weft::detail
