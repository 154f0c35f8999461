/// @file
/// Exact convolution of integers through FFTs in double.
#include <cmath>

#include "conv/digit_steps.hpp"
#include "conv/methods.hpp"
#include "conv/steps.hpp"
#include "core/dense.hpp"

namespace weft::detail::convolution {
namespace {

/// Calls `body(signal's shift, taps' shift)` for each pair of digits whose product reaches the low 64 bits.
template <class Body>
void for_each_product(Types types, int signal_bits, int tap_bits, const Body& body) {
  for (int low = 0; low < types.signal_bits; low += signal_bits) {
    for (int other = 0; other < types.tap_bits && low + other < 64; other += tap_bits) body(low, other);
  }
}

constexpr const char* purpose = "the digits of an exact convolution";

index_t lines_of(const RawTensor& dense) { return ceil_div(dense.layout.size(), digit_line); }

struct Digits {
  Dense integers;
  Temporary digit;
  SampleFormat format;

  Digits(const Evaluation& evaluation, const RawTensor& operand, SampleFormat stored)
      : integers(evaluation, without_repeats(operand), Access::read),
        digit(evaluation, integers.tensor().layout.shape, sizeof(double), purpose),
        format(stored) {}

  void take(const Evaluation& evaluation, int shift, int bits, int all_bits) const {
    const std::int64_t mask = shift + bits < all_bits ? (std::int64_t{1} << bits) - 1 : -1;
    const TakeDigit step{
        {integers.data(), 1, integers.size(), nullptr, 0, format}, static_cast<double*>(digit.data), shift, mask};
    run_step(evaluation, "take a digit", step, lines_of(digit), digit_line);
  }
};

}  // namespace

// An FFT of n points convolves x and h to within 12 log2(n) 2^-53 |x| |h| in the L2 norms (Percival's bound), which is
// at most 2^-44 |x| |h|. That must stay below a half, even if two signals share a transform.
DigitPlan::DigitPlan(const Problem& problem) {
  double terms = 2;
  for (int axis = problem.last_axis(); axis > problem.last_axis() - problem.axes; --axis) {
    terms *= static_cast<double>(problem.signal.block.layout.shape[axis]) *
             static_cast<double>(problem.taps.layout.shape[axis]);
  }
  const int room = greater(43 - static_cast<int>(std::ceil(std::log2(terms) / 2)), 2);
  for (int bits = 1; bits < room; ++bits) {
    int count = 0;
    for_each_product(problem.types, bits, room - bits, [&](int /*low*/, int /*other*/) { ++count; });
    if (products != 0 && count >= products) continue;
    signal_bits = bits;
    tap_bits = room - bits;
    products = count;
  }
}

void run_by_digits(const Evaluation& evaluation, const Problem& problem) {
  const DigitPlan plan(problem);
  const Digits signal(evaluation, problem.signal.block, problem.signal.format);
  const Digits taps(evaluation, problem.taps, SampleFormat::computed);
  const Temporary product(evaluation, problem.out.layout.shape, sizeof(double), purpose);
  const Temporary sums(evaluation, problem.out.layout.shape, sizeof(std::uint64_t), purpose);
  Problem part = problem;
  part.out = product;
  part.signal = {repeated_like(signal.digit, problem.signal.block)};
  part.taps = repeated_like(taps.digit, problem.taps);
  part.types.arithmetic = Arithmetic::float64;
  for_each_product(problem.types, plan.signal_bits, plan.tap_bits, [&](int low, int other) {
    if (other == 0) signal.take(evaluation, low, plan.signal_bits, problem.types.signal_bits);
    taps.take(evaluation, other, plan.tap_bits, problem.types.tap_bits);
    solve(evaluation, part, ConvMethod::fft);
    const AddDigitProduct step{static_cast<double*>(product.data), static_cast<std::uint64_t*>(sums.data),
                               sums.layout.size(), low + other};
    run_step(evaluation, "add a product of digits", step, lines_of(sums), digit_line);
  });
  evaluation.copy(problem.out, sums);
}

}  // namespace weft::detail::convolution
