#include "fft/composed.hpp"

#include <limits>

#include "fft/back_ends.hpp"

namespace weft::detail {

Factors stage_lengths(index_t length, std::size_t real_size, std::size_t shared_bytes, bool across) {
  const int rows_across = least_rows_across(real_size);
  if (fits_block_fft(length, real_size, shared_bytes, across ? rows_across : 1)) return Factors(1, length);
  Factors factors = small_factors(length);
  const auto fits = [&](index_t stage) { return fits_block_fft(stage, real_size, shared_bytes, rows_across); };
  for (std::size_t count = 2; count <= factors.size(); ++count) {
    Factors lengths(count, 1);
    for (const index_t factor : factors) *std::ranges::min_element(lengths) *= factor;
    if (std::ranges::all_of(lengths, fits)) return lengths;
  }
  return Factors();
}

bool is_one_chirp_fft(const FftProblem& problem, std::size_t shared_bytes) {
  if (!suits_chirp_fft(problem.length(), problem.real_size, shared_bytes)) return false;
  const FftRows rows = rows_of(problem);
  return !rows.in.across() && !rows.out.across();
}

index_t convolution_length(index_t length) {
  index_t best = std::numeric_limits<index_t>::max();
  for (index_t candidate : {1, 3, 5, 7, 9, 15}) {
    while (candidate < 2 * length - 1) candidate *= 2;
    best = std::min(best, candidate);
  }
  return best;
}

bool is_one_block_fft(const FftProblem& problem, std::size_t shared_bytes) {
  const FftRows rows = rows_of(problem);
  return stage_lengths(problem.length(), problem.real_size, shared_bytes, rows.in.across() || rows.out.across())
             .size() == 1;
}

}  // namespace weft::detail
