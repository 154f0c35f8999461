/// @file
/// Planning Bluestein's method within a block, without a device.
#include <bit>

#include "fft/block_plan.hpp"
#include "fft/fftw_plan.hpp"
#include "fft/stage.hpp"

namespace weft::detail {
namespace {

index_t padded_length(index_t length) {
  const auto least = static_cast<std::uint64_t>(greater(2 * length, index_t{1} << PowerOfTwoFft::least_bits));
  return static_cast<index_t>(std::bit_ceil(least));
}

}  // namespace

bool suits_chirp_fft(index_t length, std::size_t real_size, std::size_t shared_bytes, bool in_tile) {
  // The radix of a matrix pass that takes as long as a convolution of the same length, as fitted on an H100.
  const index_t radix_per_convolution = in_tile ? 40 : 16;
  if (length < 1 || length > max_block_fft_length) return false;
  const index_t padded = padded_length(length);
  const index_t rough = rough_factor(length);
  return (rough > max_matrix_radix || rough * length > radix_per_convolution * padded) &&
         fits_power_of_two_fft(padded, real_size, shared_bytes);
}

ChirpFft plan_chirp_fft(index_t length) { return {static_cast<int>(length), power_of_two_plan(padded_length(length))}; }

template <class Real>
std::vector<AlignedComplex<Real>> chirp_table(const ChirpFft& plan, bool inverse, const char* function) {
  const index_t padded = plan.inner.length();
  std::vector<AlignedComplex<double>> filter(padded);
  std::vector<AlignedComplex<double>> exact(padded + plan.length);
  const ChirpTables<double> fill{exact.data() + padded, filter.data(), plan.length, padded, inverse ? 1.0 : -1.0};
  for (index_t index = 0; index < padded; ++index) fill(index);
  FftwPlan({FftKind::forward, sizeof(double), padded, 1}, function).run(exact.data(), filter.data());
  for (index_t k = 0; k < padded; ++k) exact[k].value *= 1 / static_cast<double>(padded);

  std::vector<AlignedComplex<Real>> table;
  table.reserve(exact.size());
  for (const AlignedComplex<double>& entry : exact) table.push_back({Complex<Real>(entry.value)});
  return table;
}

template std::vector<AlignedComplex<float>> chirp_table(const ChirpFft&, bool, const char*);
template std::vector<AlignedComplex<double>> chirp_table(const ChirpFft&, bool, const char*);

}  // namespace weft::detail
