/// @file
/// Backprojection on the host: vectorised loops over the columns of a tile, and threads over the tiles.
#include "core/context.hpp"
#include "host/parallel.hpp"
#include "kernels/host/isa.hpp"
#include "sar/host_column.hpp"
#include "sar/plan.hpp"

namespace weft::detail::sar {
namespace {

constexpr int tile_rows = column_rows;
constexpr int tile_columns = 32;

/// Pulses that a column of points takes in turn, while its offsets are in the nearest cache.
constexpr int fitted_pulses = 8;

/// A column's rows, counted from its middle.
template <class Coordinate>
constexpr auto centred_rows = [] {
  std::array<Coordinate, tile_rows> rows{};
  for (int row = 0; row < tile_rows; ++row) rows[row] = static_cast<Coordinate>(row - 0.5 * (tile_rows - 1));
  return rows;
}();

/// The sums of the part of a tile that lies in the image.
template <class Real>
struct TileSums {
  ColumnSums<Real> sums[tile_columns] = {};
  int rows, columns;

  TileSums(const PixelGrid& grid, const TileJob& job)
      : rows(static_cast<int>(lesser<index_t>(tile_rows, grid.rows - job.top))),
        columns(static_cast<int>(lesser<index_t>(tile_columns, grid.columns - job.left))) {}

  void deposit(const Batch& batch, const TileJob& job) const {
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < columns; ++j)
        batch.sums.deposit(job.slice, job.top + i, job.left + j, {sums[j].re[i], sums[j].im[i]});
    }
  }
};

template <class Arithmetic>
WEFT_INLINE void form_grid_tile(const Batch& batch, const Arithmetic arithmetic, index_t item) {
  using Real = typename Arithmetic::Real;
  using Coordinate = typename Arithmetic::Coordinate;
  const Scene& scene = batch.plan.scene;
  const TileJob job = batch.job(item);
  const Vec3 centre = scene.tile_centre(job.top, job.left);
  TileSums<Real> tile(scene.grid, job);
  ColumnPositions<Arithmetic> column{};
  for (int pulse = job.first_pulse; pulse < job.last_pulse; ++pulse) {
    const View view{scene, batch.placed[pulse], centre};
    GridFitOf<Arithmetic> fit(view);
    if (fit.window.method == RangeMethod::skip) continue;
    fit.start_at(fit.window.first);
    for (int j = 0; j < tile.columns; ++j) {
      fit.visit(fit.window.method, view, 0, static_cast<Coordinate>(j - scene.tiling.half_width()),
                [&](const auto& curve) { column.find([&](int i) { return curve(centred_rows<Coordinate>[i]); }); });
      column.add(fit.window.method, arithmetic, batch.row<Real>(pulse), tile.sums[j]);
    }
  }
  tile.deposit(batch, job);
}

template <class Arithmetic, class Real>
WEFT_INLINE void add_to_points(const Batch& batch, const Arithmetic& arithmetic, const TileJob& job,
                               const PointTile& bounds, TileSums<Real>& tile) {
  using Fit = PointFitOf<Arithmetic>;
  const Scene& scene = batch.plan.scene;
  ColumnOf<typename Fit::Point, typename Arithmetic::Coordinate> points[tile_columns];
  ColumnOf<typename Fit::ExactPoint, typename Arithmetic::Coordinate> exact_points[tile_columns];
  for (int i = 0; i < tile_rows; ++i) {
    for (int j = 0; j < tile.columns; ++j) {
      const Vec3 offset = bounds.offset_of(batch.nearest_pixel(job.top + i, job.left + j));
      points[j].set(i, Fit::point(scene, bounds, offset));
      exact_points[j].set(i, Fit::exact_point(scene, offset));
    }
  }
  ColumnPositions<Arithmetic> column{};
  for (int first = job.first_pulse; first < job.last_pulse; first += fitted_pulses) {
    const int count = lesser(job.last_pulse - first, fitted_pulses);
    const auto view = [&](int pulse) { return View{scene, batch.placed[first + pulse], bounds.centre}; };
    Fit fits[fitted_pulses];
    for (int pulse = 0; pulse < count; ++pulse) {
      fits[pulse] = Fit(view(pulse), bounds);
      fits[pulse].start_at(fits[pulse].window.first);
    }
    for (int j = 0; j < tile.columns; ++j) {
      for (int pulse = 0; pulse < count; ++pulse) {
        const Fit& fit = fits[pulse];
        if (fit.window.method == RangeMethod::skip) continue;
        const auto find = [&]<class Curve>(const Curve& curve) {
          if constexpr (Curve::exact) {
            column.find([&](int i) { return curve(exact_points[j][i]); });
          } else {
            column.find([&](int i) { return curve(points[j][i]); });
          }
        };
        scene.legs == 1 ? fit.template visit<1>(fit.window.method, view(pulse), find)
                        : fit.template visit<2>(fit.window.method, view(pulse), find);
        column.add(fit.window.method, arithmetic, batch.row<Real>(first + pulse), tile.sums[j]);
      }
    }
  }
}

template <class Arithmetic>
WEFT_INLINE void form_point_tile(const Batch& batch, const Arithmetic arithmetic, index_t item) {
  const Scene& scene = batch.plan.scene;
  const TileJob job = batch.job(item);
  TileSums<typename Arithmetic::Real> tile(scene.grid, job);
  const auto each_pixel = [&](const auto& step) {
    for (int i = 0; i < tile.rows; ++i) {
      for (int j = 0; j < tile.columns; ++j) step(i, j, batch.nearest_pixel(job.top + i, job.left + j));
    }
  };
  Box box;
  each_pixel([&](int /*i*/, int /*j*/, Vec3 place) { box.add(place); });
  if (!box.empty()) {
    const PointTile bounds(scene, box);
    if (!bounds.compact(scene)) {
      each_pixel([&](int i, int j, Vec3 /*place*/) { batch.add_alone(arithmetic, job, job.top + i, job.left + j); });
      return;
    }
    add_to_points(batch, arithmetic, job, bounds, tile);
    each_pixel([&](int i, int j, Vec3 place) {
      if (!is_finite(place)) tile.sums[j].re[i] = tile.sums[j].im[i] = 0;
    });
  }
  tile.deposit(batch, job);
}

template <class Real, class Profiles>
WEFT_INLINE void fill_row(const Batch& batch, const Profiles profiles, double units, index_t row) {
  const Scene scene = batch.plan.scene;
  const index_t pulse = batch.first_pulse + row;
  const TabledPulse placed = scene.place(batch.track[pulse]);
  batch.placed[row] = placed;
  Interval<Real>* const intervals = batch.row<Real>(row);
  const auto [lowest, end] = batch.reached(placed);
  for (int index = lowest; index < end; ++index) {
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
Machine machine(const Evaluation& /*evaluation*/, Placement /*placement*/) {
  return {tile_rows, tile_columns, 16, 32, 128, index_t{32} << 20, false};
}

std::string describe_windows(const Evaluation& /*evaluation*/, const Plan& /*plan*/) {
  return join({"unstaged windows, ", name_of(host_isa())});
}

void run_bounding(const Evaluation& evaluation, const Bounding& bounding) {
  const index_t share = ceil_div(bounding.count(), bounding.parts);
  parallel_ranges(evaluation.context().threads(), bounding.parts, [&](index_t first, index_t last) {
    for (index_t part = first; part < last; ++part)
      bounding.boxes[part] = bounding.around(part * share, lesser((part + 1) * share, bounding.count()), 1);
  });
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
    const index_t jobs = plan.slices * plan.tiles();
    if (plan.placement == Placement::grid) {
      for_each<form_grid_tile<Arithmetic>>(evaluation, jobs, batch, arithmetic);
    } else {
      for_each<form_point_tile<Arithmetic>>(evaluation, jobs, batch, arithmetic);
    }
  });
}

void run_merge(const Evaluation& /*evaluation*/, const Merge& merge) {
  for (index_t pixel = 0; pixel < merge.pixels; ++pixel) merge(pixel);
}

}  // namespace

Backend host_backend() { return {machine, describe_windows, run_bounding, run_batch, run_merge}; }

}  // namespace weft::detail::sar
