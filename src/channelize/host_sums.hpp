/// @file
/// The two loops that do a filter bank's multiplications on the host. Both are real: complex numbers come as parts.
#pragma once

#include "kernels/core/config.hpp"

namespace weft::detail {

/// Memory that is needed next. A loop of sums fetches it bit by bit, so that the wait is hidden behind the arithmetic.
struct Upcoming {
  const void* start = nullptr;
  index_t bytes = 0;
};

/// Sums with vectors along a row, for a few rows that share their taps:
///
///     out[r * out_pitch + j] = sum over p of taps[p * count + j] * in[r][j - p * in_step]
///
/// Columns from `longer_first` to before `longer_last` have one more term than `terms`. No other sample is read, so
/// a NaN stays within its window.
template <class Real>
struct RowSums {
  Real* out;
  index_t out_pitch;
  const Real* const* in;
  index_t rows;
  index_t in_step;
  const Real* taps;
  index_t count;
  index_t terms;
  index_t longer_first;
  index_t longer_last;
  Upcoming input;
  Upcoming output;
};

template <class Real>
void sum_rows(const RowSums<Real>& sums);

template <class Real>
struct Term {
  std::int32_t offset;
  Real weight;
};

/// `sum_planes` needs room for whole blocks of this many columns.
template <class Real>
inline constexpr index_t plane_block = 256 / sizeof(Real);

/// Sums with vectors along time, where a plane holds one number from each of many rows:
///
///     out[o * out_pitch + i] = sum of weight * in[offset + i], over terms[starts[o]] to before terms[starts[o + 1]]
template <class Real>
struct PlaneSums {
  Real* out;
  index_t out_pitch;
  index_t planes;
  index_t columns;
  const Real* in;
  const Term<Real>* terms;
  const std::int32_t* starts;
  Upcoming input;
  Upcoming output;
};

template <class Real>
void sum_planes(const PlaneSums<Real>& sums);

}  // namespace weft::detail
