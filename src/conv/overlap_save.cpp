/// @file
/// The block length, and the spectrum of the taps.
#include "conv/overlap_save.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "core/dense.hpp"
#include "host/lanes.hpp"
#include "kernels/fft/plan.hpp"
#include "kernels/fft/problem.hpp"

namespace weft::detail::convolution {
namespace {

/// Whole cache lines of outputs, so that no two blocks store to one.
constexpr index_t overlap_multiple = 32;

std::size_t real_size_of(const Problem& problem) {
  return problem.types.arithmetic == Arithmetic::float32 ? sizeof(float) : sizeof(double);
}

/// What a round trip of `2^bits` points costs, in nanoseconds: for each point, and once.
struct Cost {
  double per_point;
  double once;
};

Cost host_cost(int bits) {
  // From 2^5 points on. The steps are where a transform outgrows a cache.
  constexpr double measured[] = {2.2, 1.5, 1.25, 1.2, 1.25, 1.45, 1.5, 2.1, 2.2, 2.4, 2.7, 3.1, 3.5, 4.4, 5.2};
  const double per_point = measured[std::clamp(bits, 5, 19) - 5];
  return {per_point, 0.5 * per_point * static_cast<double>(index_t{1} << bits)};
}

/// The whole plan's time with a transform in each lane, idle lanes included. It is infinite if lanes do not suit it.
double nanoseconds_in_lanes(const OverlapSavePlan& plan, int bits, std::size_t real_size) {
  // From 2^5 points on, with AVX-512, and the factor for each instruction set.
  constexpr double measured[] = {0.6, 0.55, 0.65, 0.62, 0.7, 0.9, 1.0, 1.15, 1.35, 1.35};
  constexpr double factors[] = {3.1, 1.4, 1};
  const index_t lanes = widest_lanes(real_size);
  const index_t groups = plan.rows * plan.blocks.transforms / plan.sharing_taps * ceil_div(plan.sharing_taps, lanes);
  // A few long groups would leave threads idle. Counting the threads would make the result depend on their number.
  const index_t least_groups = std::min<index_t>(plan.blocks.length / 512, 8);
  if (groups < least_groups || bits - 5 >= std::ssize(measured)) return HUGE_VAL;
  const double per_point = measured[bits - 5] * factors[static_cast<int>(host_isa())];
  // The transforms at the ends of a row are copied on their way in and out.
  const double copies = 35 * static_cast<double>(plan.rows * std::min<index_t>(plan.blocks.transforms, 2));
  return 400 + host_cost(bits).once + copies + per_point * static_cast<double>(groups * lanes * plan.blocks.length);
}

double on_chip_picoseconds(int bits) {
  constexpr double measured[] = {4.6, 5.5, 5.75, 6, 6.1, 7.7, 10.6};
  return measured[bits - PowerOfTwoFft::least_bits];
}

Cost gpu_cost(int bits, bool on_chip, bool parts_on_chip) {
  if (on_chip) return {on_chip_picoseconds(bits) / 1000, 10000.0 + 2 * (1 << bits)};
  constexpr double pass = 5.5;
  return {(2 * pass + (parts_on_chip ? on_chip_picoseconds(bits - part_bits) : 5 * pass)) / 1000, 50000};
}

bool fits_on_chip([[maybe_unused]] const Evaluation& evaluation, [[maybe_unused]] const Problem& problem,
                  [[maybe_unused]] index_t length) {
#ifdef WEFT_HAS_GPU
  return evaluation.on_gpu() &&
         fits_power_of_two_fft(length, real_size_of(problem), device_properties(evaluation).shared_per_block);
#else
  return false;
#endif
}

/// How many consecutive rows have the same taps.
index_t rows_sharing_taps(const Problem& problem) {
  const Layout& taps = problem.taps.layout;
  index_t rows = 1;
  for (int axis = problem.last_axis() - 1; axis >= 0 && (taps.shape[axis] == 1 || taps.strides[axis] == 0); --axis)
    rows *= problem.out.layout.shape[axis];
  return rows;
}

OverlapSavePlan plan_with(const Evaluation& evaluation, const Problem& problem, int bits) {
  OverlapSavePlan plan;
  Blocks& blocks = plan.blocks;
  blocks.length = index_t{1} << bits;
  blocks.overlap = ceil_div(problem.tap_count() - 1, overlap_multiple) * overlap_multiple;
  blocks.first = problem.first;
  blocks.outputs = problem.output_count();
  blocks.per_transform = problem.types.complex_out() ? 1 : 2;
  blocks.transforms = ceil_div(blocks.outputs, blocks.per_transform * blocks.hop());
  plan.rows = problem.out.layout.size() / blocks.outputs;
  plan.sharing_taps = rows_sharing_taps(problem) * blocks.transforms;
  // On chip, offsets within a block have 32 bits.
  const index_t out_stride = std::abs(problem.out.layout.strides[problem.last_axis()]);
  plan.on_chip = fits_on_chip(evaluation, problem, blocks.length) && out_stride <= INT_MAX / blocks.length;
  plan.parts_on_chip = fits_on_chip(evaluation, problem, blocks.length >> part_bits);
  const Cost cost = evaluation.on_gpu() ? gpu_cost(bits, plan.on_chip, plan.parts_on_chip) : host_cost(bits);
  plan.nanoseconds = cost.once + cost.per_point * static_cast<double>(plan.rows) *
                                     static_cast<double>(blocks.transforms * blocks.length);
  const double in_lanes = evaluation.on_gpu() ? HUGE_VAL : nanoseconds_in_lanes(plan, bits, real_size_of(problem));
  plan.in_lanes = in_lanes < plan.nanoseconds;
  plan.nanoseconds = std::min(plan.nanoseconds, in_lanes);
  return plan;
}

/// The spectrum of each row of `taps`, in a tensor of this shape.
Handle<Buffer> transform_taps(const Evaluation& evaluation, const RawTensor& taps, std::size_t real_size,
                              const Dims& shape, bool in_parts) {
  const int last = shape.rank() - 1;
  const index_t length = shape[last];
  const FftSpec spec = specify_fft(evaluation.function(), FftKind::forward, real_size, taps.layout.shape,
                                   {{last, length}}, Norm::forward);
  Temporary spectra(evaluation, shape, static_cast<index_t>(2 * real_size), "the spectrum of the taps");
  run_fft(evaluation, spec, spectra, taps);
  if (!in_parts) return spectra.owner();
  const Shape<3> parts{shape.product() / length, 1 << part_bits, length >> part_bits};
  const Temporary parted(evaluation, parts, spectra.element_size, "the spectrum of the taps, in parts");
  spectra.layout = {parts, Shape<3>{length, 1, 1 << part_bits}};
  evaluation.copy(parted, spectra);
  return parted.owner();
}

/// The same from the list that starts at `kept`, which gains it if need be. Rows that share their taps share that too.
RawTensor spectra_of_taps(const Evaluation& evaluation, const Problem& problem, const OverlapSavePlan& plan,
                          Handle<KeptSpectra>& kept) {
  const int last = problem.last_axis();
  RawTensor taps = without_repeats(problem.taps);
  taps.layout.shape[last] = problem.tap_count();
  Dims shape = taps.layout.shape;
  shape[last] = plan.blocks.length;
  const bool in_parts = evaluation.on_gpu() && !plan.on_chip;
  const std::size_t real_size = real_size_of(problem);
  const KeptSpectra::Key key{taps.first(), problem.tap_count(), shape[last], in_parts};
  const KeptSpectra* found = kept.get();
  while (found != nullptr && found->key != key) found = found->next.get();
  if (found == nullptr) {
    const Handle<KeptSpectra> made(new KeptSpectra);
    made->key = key;
    made->bins = transform_taps(evaluation, taps, real_size, shape, in_parts);
    made->next = std::exchange(kept, made);
    found = kept.get();
  }
  return {found->bins->data(), static_cast<index_t>(2 * real_size), dense_layout(evaluation.function(), shape),
          found->bins.get()};
}

}  // namespace

OverlapSavePlan plan_overlap_save(const Evaluation& evaluation, const Problem& problem) {
  const auto bits_above = [](index_t count) {
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count)));
  };
  const int least_bits = std::max(bits_above(problem.tap_count() + overlap_multiple - 2),
                                  evaluation.on_gpu() ? PowerOfTwoFft::least_bits : 0);
  OverlapSavePlan best = plan_with(evaluation, problem, least_bits);
  // By 32 times the taps, the overlap costs next to nothing.
  for (int bits = least_bits + 1; bits <= least_bits + 5; ++bits) {
    const OverlapSavePlan plan = plan_with(evaluation, problem, bits);
    if (plan.nanoseconds < best.nanoseconds) best = plan;
  }
  return best;
}

void run_overlap_save(const Evaluation& evaluation, const Problem& problem) {
  const OverlapSavePlan plan = plan_overlap_save(evaluation, problem);
  Handle<KeptSpectra> own;
  const RawTensor spectra = spectra_of_taps(evaluation, problem, plan, problem.kept != nullptr ? *problem.kept : own);
#ifdef WEFT_HAS_GPU
  if (evaluation.on_gpu()) return overlap_save_on_gpu(evaluation, problem, plan, spectra);
#endif
  (plan.in_lanes ? overlap_save_in_lanes : overlap_save_on_host)(evaluation, problem, plan, spectra);
}

}  // namespace weft::detail::convolution
