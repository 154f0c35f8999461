/// @file
/// Backprojection on the host: vectorised loops over the columns of a tile, and threads over the tiles.
#include <cstring>

#include "core/context.hpp"
#include "host/parallel.hpp"
#include "kernels/host/isa.hpp"
#include "sar/plan.hpp"

namespace weft::detail::sar {
namespace {

constexpr int tile_rows = 64;
constexpr int tile_columns = 32;

template <class Real>
struct alignas(64) ColumnSums {
  Real re[tile_rows];
  Real im[tile_rows];
};

/// A column's rows, counted from its middle.
constexpr auto centred_rows = [] {
  std::array<double, tile_rows> rows{};
  for (int row = 0; row < tile_rows; ++row) rows[row] = row - 0.5 * (tile_rows - 1);
  return rows;
}();

using Floats = float __attribute__((vector_size(16)));
using Doubles = double __attribute__((vector_size(16)));

/// The intervals that a column reads, with each of their four parts in an array of its own.
template <class Real>
struct alignas(64) ColumnIntervals {
  Real parts[4][tile_rows];

  Interval<Real> operator[](int i) const { return {{parts[0][i], parts[1][i]}, {parts[2][i], parts[3][i]}}; }

  /// Loads whole vectors of 16 bytes and transposes them, which is several times faster than gathering numbers.
  template <class Find>
  WEFT_INLINE void load(const Find& find) {
    constexpr int lanes = 16 / sizeof(Real);
    using Vector = std::conditional_t<lanes == 4, Floats, Doubles>;
    for (int i = 0; i < tile_rows; i += lanes) {
      const auto word = [&](int lane, int number) {
        Vector values;
        std::memcpy(&values, reinterpret_cast<const char*>(find(i + lane)) + number * sizeof values, sizeof values);
        return values;
      };
      const auto store = [&](int part, Vector values) { std::memcpy(&parts[part][i], &values, sizeof values); };
      if constexpr (lanes == 4) {
        const Vector middles_01 = __builtin_shufflevector(word(0, 0), word(1, 0), 0, 4, 1, 5);
        const Vector middles_23 = __builtin_shufflevector(word(2, 0), word(3, 0), 0, 4, 1, 5);
        const Vector slopes_01 = __builtin_shufflevector(word(0, 0), word(1, 0), 2, 6, 3, 7);
        const Vector slopes_23 = __builtin_shufflevector(word(2, 0), word(3, 0), 2, 6, 3, 7);
        store(0, __builtin_shufflevector(middles_01, middles_23, 0, 1, 4, 5));
        store(1, __builtin_shufflevector(middles_01, middles_23, 2, 3, 6, 7));
        store(2, __builtin_shufflevector(slopes_01, slopes_23, 0, 1, 4, 5));
        store(3, __builtin_shufflevector(slopes_01, slopes_23, 2, 3, 6, 7));
      } else {
        const Vector middles[] = {word(0, 0), word(1, 0)};
        const Vector slopes[] = {word(0, 1), word(1, 1)};
        store(0, __builtin_shufflevector(middles[0], middles[1], 0, 2));
        store(1, __builtin_shufflevector(middles[0], middles[1], 1, 3));
        store(2, __builtin_shufflevector(slopes[0], slopes[1], 0, 2));
        store(3, __builtin_shufflevector(slopes[0], slopes[1], 1, 3));
      }
    }
  }
};

/// Adds one pulse to the rows of a column for which `keep` holds.
template <class Arithmetic, class Real, class Keep>
WEFT_INLINE void add_column(const Arithmetic& arithmetic, const Interval<Real>* row, const double* encoded,
                            ColumnSums<Real>& sums, const Keep& keep) {
  ColumnIntervals<Real> intervals;
  intervals.load([&](int i) { return interval_at(row, Arithmetic::byte(encoded[i])); });
  for (int i = 0; i < tile_rows; ++i) {
    const Complex<Real> sum = add_term<Real>({sums.re[i], sums.im[i]}, intervals[i], arithmetic.tap(encoded[i]));
    sums.re[i] = keep(i) ? sum.re : sums.re[i];
    sums.im[i] = keep(i) ? sum.im : sums.im[i];
  }
}

/// Adds one pulse to a column, whose positions `curve` gives.
template <class Arithmetic, class Real, class Curve>
WEFT_INLINE void add_curve(const Arithmetic& arithmetic, const Curve curve, const Interval<Real>* row,
                           ColumnSums<Real>& sums) {
  alignas(64) double encoded[tile_rows];
  for (int i = 0; i < tile_rows; ++i) encoded[i] = curve(centred_rows[i]);
  if constexpr (Curve::exact) {
    alignas(64) double safe[tile_rows];
    for (int i = 0; i < tile_rows; ++i) safe[i] = in_swath(encoded[i]) ? encoded[i] : Arithmetic::bias;
    add_column(arithmetic, row, safe, sums, [&](int i) { return in_swath(encoded[i]); });
  } else {
    add_column(arithmetic, row, encoded, sums, [](int /*row*/) { return true; });
  }
}

/// Forms one slice of one tile.
template <class Arithmetic>
WEFT_INLINE void form_tile(const Batch& batch, const Arithmetic arithmetic, index_t item) {
  using Real = typename Arithmetic::Real;
  const Plan& plan = batch.plan;
  const Scene& scene = plan.scene;
  const index_t slice = item / plan.tiles();
  const auto tile = plan.order(item % plan.tiles());
  const index_t top = tile.row * tile_rows;
  const index_t left = tile.column * tile_columns;
  const index_t rows = lesser<index_t>(tile_rows, scene.grid.rows - top);
  const index_t columns = lesser<index_t>(tile_columns, scene.grid.columns - left);
  const Vec3 centre = scene.tile_centre(top, left);

  ColumnSums<Real> sums[tile_columns] = {};
  const index_t last = batch.slice_start(slice + 1);
  for (index_t pulse = batch.slice_start(slice); pulse < last; ++pulse) {
    const View view{scene, batch.placed[pulse], centre};
    GridFit<Arithmetic> fit(view);
    fit.start_at(fit.window.first);
    for (int j = 0; j < columns; ++j) {
      fit.visit(view, 0, j - scene.tiling.half_width(),
                [&](const auto& curve) { add_curve(arithmetic, curve, batch.row<Real>(pulse), sums[j]); });
    }
  }
  for (index_t i = 0; i < rows; ++i) {
    for (index_t j = 0; j < columns; ++j) batch.sums.deposit(slice, top + i, left + j, {sums[j].re[i], sums[j].im[i]});
  }
}

template <class Real, class Profiles>
WEFT_INLINE void fill_row(const Batch& batch, const Profiles profiles, double units, index_t row) {
  const Scene scene = batch.plan.scene;
  const index_t pulse = batch.first_pulse + row;
  const TabledPulse placed = scene.place(batch.track[pulse]);
  batch.placed[row] = placed;
  Interval<Real>* const intervals = batch.row<Real>(row);
  for (int index = 0; index < scene.table_width; ++index) {
    intervals[index] = make_interval<Real>(scene.swath, units, profiles, pulse, placed.first_interval, index);
  }
}

template <class Profiles>
WEFT_INLINE void add_directly(const Batch& batch, const Profiles profiles, index_t item) {
  batch.add_directly(profiles, item);
}

/// Calls this processor's version of `Step` with the arguments and each number below `count`, on all threads.
template <auto Step, class... Arguments>
void for_each(const Evaluation& evaluation, index_t count, const Arguments&... arguments) {
  const auto step = Multiversioned<Step>::best();
  parallel_ranges(evaluation.context().threads(), count, [&](index_t first, index_t last) {
    for (index_t item = first; item < last; ++item) step(arguments..., item);
  });
}

// The plan does not depend on the number of threads, so neither do the image's bits.
Machine machine(const Evaluation& /*evaluation*/) {
  return {tile_rows, tile_columns, 16, 128, 128, index_t{32} << 20, false};
}

std::string describe_windows(const Evaluation& /*evaluation*/, const Plan& /*plan*/) {
  return join({"unstaged windows, ", name_of(host_isa())});
}

void run_batch(const Evaluation& evaluation, const Batch& batch, const RawTensor& tensor) {
  const Plan& plan = batch.plan;
  if (plan.method == Method::direct) {
    with_profiles(tensor, [&]<class Profiles>(const Profiles& profiles) {
      for_each<add_directly<Profiles>>(evaluation, plan.slices * plan.pixels(), batch, profiles);
    });
    return;
  }
  with_arithmetic(plan, [&]<class Arithmetic>(const Arithmetic& arithmetic) {
    with_profiles(tensor, [&]<class Profiles>(const Profiles& profiles) {
      for_each<fill_row<typename Arithmetic::Real, Profiles>>(evaluation, batch.pulses, batch, profiles,
                                                              arithmetic.units());
    });
    for_each<form_tile<Arithmetic>>(evaluation, plan.slices * plan.tiles(), batch, arithmetic);
  });
}

void run_merge(const Evaluation& /*evaluation*/, const Merge& merge) {
  for (index_t pixel = 0; pixel < merge.pixels; ++pixel) merge(pixel);
}

}  // namespace

Backend host_backend() { return {machine, describe_windows, run_batch, run_merge}; }

}  // namespace weft::detail::sar
