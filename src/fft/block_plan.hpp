/// @file
/// Planning a block FFT, without a device.
#pragma once

#include <vector>

#include "kernels/fft/chirp_plan.hpp"

namespace weft::detail {

/// Factors of a length. Every transform asks for them, so they stay off the heap.
class Factors {
 public:
  explicit Factors(std::size_t count = 0, index_t value = 1) : count_(count) { values_.fill(value); }

  void push_back(index_t value) { values_[count_++] = value; }
  std::size_t size() const { return count_; }
  bool empty() const { return count_ == 0; }
  index_t operator[](std::size_t place) const { return values_[place]; }
  index_t* begin() { return values_.data(); }
  index_t* end() { return begin() + count_; }

 private:
  std::array<index_t, 64> values_;
  std::size_t count_;
};

/// The prime factors up to 7, largest first, or nothing if there is another.
Factors small_factors(index_t length);

/// The plan for a request that fits. Its twiddles are still to be set.
BlockFft plan_block_fft(const BlockFftRequest& request);

/// The same for a power of two. It takes the twiddles of a request for `sixteens`.
PowerOfTwoFft power_of_two_plan(index_t length);

/// The time of the general kernel, as a multiple of one pass over complex rows in memory. It was fitted on an H100.
double block_fft_cost(const BlockFft& plan, std::size_t shared_bytes);

/// The twiddles that `plan.twiddles` must point at, each rounded once.
template <class Real>
std::vector<AlignedComplex<Real>> twiddle_table(const BlockFft& plan);

/// The plan for a length that suits it. Its tables are still to be set.
ChirpFft plan_chirp_fft(index_t length);

/// Its spectrum and then its chirp, computed in double.
template <class Real>
std::vector<AlignedComplex<Real>> chirp_table(const ChirpFft& plan, bool inverse, const char* function);

/// The shared-memory accesses of the plan's first threads, as a multiple of what they would be without bank conflicts.
double bank_conflict_factor(const BlockFft& plan, std::size_t real_size);

/// The rows that fill one memory transaction of 32 bytes when they are read or written across.
constexpr int least_rows_across(std::size_t real_size) { return static_cast<int>(16 / real_size); }

}  // namespace weft::detail
