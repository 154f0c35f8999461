/// @file
/// Power over time and frequency, in memory that does not depend on the recording's length.
#pragma once

#include <vector>

#include "channelize/bank.hpp"

namespace app {

/// Mean powers, in lines of equal duration. Frequency rises along a line.
struct Waterfall {
  std::vector<float> power;
  index_t lines = 0;
  index_t columns = 0;
  index_t rows_per_line = 1;
  index_t channels_per_column = 1;
};

/// Powers of the shown channels, from the lowest frequency up.
struct Spectrum {
  std::vector<double> mean;
  std::vector<double> peak;  ///< The mean over whichever slice of time gives the most, in which bursts stand out.
  double averaged = 1;       ///< About how many independent values a slice has.
};

class Survey {
 public:
  explicit Survey(const Bank& bank);

  /// Prepares for this many more rows, and returns the most that one `add` may then cover: a power of two.
  /// Fewer rows may follow, and then another call.
  index_t prepare(index_t rows);

  /// Takes each channel's power, summed over the next `rows` rows. They must lie within one group of the size that
  /// `prepare` gave.
  void add(const float* sums, index_t rows);

  index_t rows() const { return rows_; }

  /// The rows that the spectrum leaves out, because they or their neighbours are not finite.
  index_t spoilt_rows() const { return spoilt_rows_; }

  /// For a signal of this many samples. The rows before and after it then do not lower the mean.
  Spectrum spectrum(index_t samples) const;

  Waterfall waterfall() const;

 private:
  Bank bank_;
  index_t slice_rows_;
  index_t rows_ = 0;
  index_t spoilt_rows_ = 0;
  // Sums of power, from the lowest frequency up.
  std::vector<float> ordered_;
  std::vector<double> total_;
  std::vector<double> slice_;
  std::vector<double> loudest_slice_;
  std::vector<double> lines_;
  Waterfall shape_;
};

}  // namespace app
