/// @file
/// Deciding whether a chain runs as one GPU kernel, and launching it.
#include <algorithm>
#include <climits>
#include <cstdlib>

#include "fft/block_plan.hpp"
#include "fft/chain_rows.hpp"
#include "kernels/fft/chain_kernel.hpp"

namespace weft::detail {
namespace {

/// A kernel takes at least as long as a pass over this many values, however few it has.
constexpr double values_per_launch = 7e5;

/// Whether offsets within a row fit 32 bits.
bool has_short_rows(const ChainRows& rows, index_t length) {
  return std::ranges::all_of(rows.strides, [&](index_t stride) { return std::abs(stride) <= INT_MAX / length; });
}

/// Whether the general kernel should beat cuFFT and a pass over memory for each map.
bool pays(const FftChain& chain, const ChainRows& rows, const BlockFft& plan, int maps,
          const DeviceProperties& device) {
#ifndef WEFT_GPU_CUDA
  constexpr bool has_cufft = false;
#else
  constexpr bool has_cufft = true;
#endif
  const int transforms = chain.round_trip() ? 2 : 1;
  const auto values = [&](index_t row_count) { return static_cast<double>(row_count * chain.length()); };
  // A few long rows leave multiprocessors idle.
  const double fused = transforms * block_fft_cost(plan, device.shared_per_block) *
                       values(greater<index_t>(rows.batch.size(), device.multiprocessors));
  const int copies = int{chain.inputs < chain.first.input_length(0)} + int{chain.last.kind == FftKind::real_inverse};
  const double pass = values(rows.batch.size()) * (is_real(chain.last.kind) ? 0.5 : 1);
  const int passes_per_transform = rough_factor(chain.length()) > 31 ? 2 : 1;  // cuFFT is slow on larger primes
  return !has_cufft || fused < (transforms * passes_per_transform + maps + copies) * greater(pass, values_per_launch);
}

void fill_in(const ChainKernels& kernels, const FftChain& chain, const ChainRows& rows) {
  ChainShape& shape = *kernels.shape;
  shape.batch.set(rows.batch);
  shape.length = static_cast<unsigned>(chain.length());
  shape.inputs = static_cast<unsigned>(lesser(chain.inputs, chain.length()));
  shape.first_output = static_cast<unsigned>(chain.first_output);
  shape.outputs = static_cast<unsigned>(chain.outputs());
  for (std::size_t k = 0; k < rows.strides.size(); ++k) {
    kernels.batch_steps[k].set(chain.operands[k]);
    kernels.strides[k] = static_cast<int>(rows.strides[k]);
  }
}

}  // namespace

bool run_chain_on_gpu(const Evaluation& evaluation, const FftChain& chain, const ChainKernels& kernels) {
  const ChainRows rows(chain);
  const DeviceProperties& device = device_properties(evaluation);
  const index_t length = chain.length();
  const std::size_t real_size = chain.last.real_size;
  const bool writes_across = rows.across(0);
  bool reads_across = false;
  for (std::size_t k = rows.strides.size() - chain.producer_operands; k < rows.strides.size(); ++k) {
    reads_across = reads_across || rows.across(k);
  }
  if (chain.round_trip() && reads_across != writes_across) return false;
  const bool across = reads_across || writes_across;
  const int least_rows = across ? least_rows_across(real_size) : 1;
  if (!fits_block_fft(length, real_size, device.shared_per_block, least_rows) || !has_short_rows(rows, length))
    return false;

  const auto start = [&](const char* name, const void* kernel, const auto& grid_for) {
    if (evaluation.dry()) evaluation.note({"kernel: fused ", name, " block FFT, ", describe(chain, rows)});
    fill_in(kernels, chain, rows);
    for_each_launch(rows.batch.size(), [&](RowRange range) {
      kernels.shape->rows = range;
      launch_erased(evaluation, kernel, grid_for(range.count()), kernels.arguments);
    });
  };
  if (!across && fits_power_of_two_fft(length, real_size, device.shared_per_block)) {
    const PreparedPowerOfTwoFft prepared = prepare_power_of_two_fft(evaluation, length, real_size);
    kernels.shape->power_of_two = prepared.plan;
    start("power-of-two", kernels.power_of_two, [&](index_t count) { return prepared.plan.grid(count, real_size); });
    return true;
  }
  const PreparedBlockFft prepared =
      prepare_block_fft(evaluation, {static_cast<int>(length), real_size, device.shared_per_block,
                                     chain.first.inverse(), reads_across, writes_across});
  if (!pays(chain, rows, prepared.plan, kernels.maps, device)) return false;
  kernels.shape->plan = prepared.plan;
  start("mixed-radix", kernels.any_length, [&](index_t count) { return prepared.plan.grid(count); });
  return true;
}

}  // namespace weft::detail
