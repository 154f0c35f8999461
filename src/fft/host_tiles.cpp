#include "fft/host_tiles.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/host/isa.hpp"
#include "kernels/math/complex.hpp"

namespace weft::detail {
namespace {

constexpr index_t cache_line = 64;
constexpr index_t least_values_per_thread = 1 << 14;
constexpr index_t least_threaded_length = 1 << 16;
constexpr index_t tile_bytes = 1 << 14;

template <class Real>
void widen_as(char* to, const char* from, index_t count) {
  WEFT_SIMD
  for (index_t n = 0; n < count; ++n) reinterpret_cast<Complex<Real>*>(to)[n] = reinterpret_cast<const Real*>(from)[n];
}

template <class Real>
void scale_as(char* first, index_t pitch, index_t rows, index_t count, double scale) {
  const auto factor = static_cast<Real>(scale);
  for (index_t row = 0; row < rows; ++row) {
    auto* const parts = reinterpret_cast<Real*>(first + row * pitch);
    WEFT_SIMD
    for (index_t n = 0; n < count; ++n) parts[n] *= factor;
  }
}

}  // namespace

index_t rows_in_tile(index_t pitch, index_t complex_size, bool across) {
  return std::max(tile_bytes / pitch, across ? cache_line / complex_size : 1);
}

bool shares_one_row(index_t rows, index_t length, int threads) {
  return rows < threads && length >= least_threaded_length;
}

int team_for(index_t rows, index_t length, int threads) {
  return static_cast<int>(std::clamp<index_t>(std::min(rows, rows * length / least_values_per_thread), 1, threads));
}

void pad_input(char* row, index_t count, const FftSpec& spec) {
  const index_t length = spec.lengths[0];
  const std::size_t size = spec.kind == FftKind::real_forward ? spec.real_size : 2 * spec.real_size;
  if (count < spec.input_length(0)) std::memset(row + count * size, 0, (spec.input_length(0) - count) * size);
  if (spec.kind != FftKind::real_inverse) return;
  std::memset(row + spec.real_size, 0, spec.real_size);
  if (length % 2 == 0) std::memset(row + length / 2 * size + spec.real_size, 0, spec.real_size);
}

void widen(char* to, const char* from, index_t count, std::size_t real_size) {
  (real_size == sizeof(float) ? Multiversioned<widen_as<float>>::best() : Multiversioned<widen_as<double>>::best())(
      to, from, count);
}

void scale_outputs(char* first, index_t pitch, index_t rows, const FftSpec& spec) {
  const index_t length = spec.lengths[0];
  const index_t parts =
      spec.kind == FftKind::real_inverse ? length : 2 * (is_real(spec.kind) ? length / 2 + 1 : length);
  const index_t together = parts * static_cast<index_t>(spec.real_size) == pitch ? rows : 1;
  (spec.real_size == sizeof(float)
       ? Multiversioned<scale_as<float>>::best()
       : Multiversioned<scale_as<double>>::best())(first, pitch, rows / together, parts * together, spec.scale);
}

}  // namespace weft::detail
