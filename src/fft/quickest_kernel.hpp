/// @file
/// The choice between the two block FFT kernels, for accessors that are common enough to have both.
#pragma once

#include "kernels/fft/block_fft.hpp"
#include "kernels/fft/power_of_two.hpp"

namespace weft::detail {

template <class Real, class Reader, class Writer>
void launch_quickest_fft(const Evaluation& evaluation, const BlockFft& plan, index_t rows, const Reader& reader,
                         const Writer& writer) {
  const std::size_t shared_bytes = device_properties(evaluation).shared_per_block;
  if (plan.reads_across || plan.writes_across || !fits_power_of_two_fft(plan.length, sizeof(Real), shared_bytes)) {
    return launch_block_fft<Real>(evaluation, plan, rows, reader, writer);
  }
  const PreparedPowerOfTwoFft prepared = prepare_power_of_two_fft(evaluation, plan.length, sizeof(Real));
  launch_power_of_two_fft<Real>(evaluation, prepared.plan, plan.inverse, rows, reader, writer);
}

}  // namespace weft::detail
