#include "channelize/survey.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace app {
namespace {

constexpr index_t most_lines = 512;
constexpr index_t most_columns = 4096;
constexpr index_t values_per_slice = 256;  // noise then varies by a quarter of a decibel

}  // namespace

Survey::Survey(const Bank& bank)
    : bank_(bank),
      slice_rows_(values_per_slice *
                  static_cast<index_t>(std::bit_ceil<std::uint64_t>(ceil_div(bank.channels, bank.decimation)))),
      total_(bank.shown()),
      slice_(bank.shown()),
      loudest_slice_(bank.shown()) {
  shape_.channels_per_column = ceil_div(bank.shown(), most_columns);
  shape_.columns = ceil_div(bank.shown(), shape_.channels_per_column);
}

index_t Survey::prepare(index_t rows) {
  const index_t columns = shape_.columns;
  // Whenever the picture fills, neighbouring lines merge.
  for (; rows_ + rows > most_lines * shape_.rows_per_line; shape_.rows_per_line *= 2) {
    for (index_t line = 1; line < shape_.lines; ++line) {
      for (index_t j = 0; j < columns; ++j)
        lines_[line / 2 * columns + j] += std::exchange(lines_[line * columns + j], 0);
    }
    shape_.lines = (shape_.lines + 1) / 2;
  }
  shape_.lines = ceil_div(rows_ + rows, shape_.rows_per_line);
  lines_.resize(shape_.lines * columns);
  return std::min(shape_.rows_per_line, slice_rows_);
}

void Survey::add(const float* sums, index_t rows) {
  const index_t shown = bank_.shown();
  const float* const lowest = sums + bank_.channel_at(0);
  ordered_.resize(shown);
  std::rotate_copy(sums, lowest, sums + shown, ordered_.begin());

  double* const line = &lines_[rows_ / shape_.rows_per_line * shape_.columns];
  for (index_t column = 0, j = 0; j < shown; ++column) {
    for (const index_t end = std::min(j + shape_.channels_per_column, shown); j < end; ++j) line[column] += ordered_[j];
  }
  if (std::ranges::all_of(ordered_, [](float sum) { return std::isfinite(sum); })) {
    for (index_t j = 0; j < shown; ++j) slice_[j] += ordered_[j];
  } else {
    spoilt_rows_ += rows;
  }
  rows_ += rows;
  if (rows_ % slice_rows_ != 0) return;
  for (index_t j = 0; j < shown; ++j) {
    loudest_slice_[j] = std::max(loudest_slice_[j], slice_[j]);
    total_[j] += std::exchange(slice_[j], 0);
  }
}

Spectrum Survey::spectrum(index_t samples) const {
  const double signal_rows = std::max(static_cast<double>(samples) / static_cast<double>(bank_.decimation), 1.0);
  const double rows = signal_rows * static_cast<double>(rows_ - spoilt_rows_) / static_cast<double>(rows_);
  const double slice_rows = std::min(rows, static_cast<double>(slice_rows_));
  Spectrum spectrum;
  spectrum.averaged = bank_.independent(slice_rows);
  for (index_t j = 0; j < bank_.shown(); ++j) {
    spectrum.mean.push_back((total_[j] + slice_[j]) / rows);
    // The filter fills during the first slice and the last is short, so both can be below the mean.
    spectrum.peak.push_back(std::max(std::max(loudest_slice_[j], slice_[j]) / slice_rows, spectrum.mean.back()));
  }
  return spectrum;
}

Waterfall Survey::waterfall() const {
  Waterfall waterfall = shape_;
  for (index_t line = 0; line < shape_.lines; ++line) {
    const index_t rows = std::min(shape_.rows_per_line, rows_ - line * shape_.rows_per_line);
    for (index_t j = 0; j < shape_.columns; ++j) {
      const index_t channels = std::min(shape_.channels_per_column, bank_.shown() - j * shape_.channels_per_column);
      waterfall.power.push_back(
          static_cast<float>(lines_[line * shape_.columns + j] / static_cast<double>(rows * channels)));
    }
  }
  return waterfall;
}

}  // namespace app
