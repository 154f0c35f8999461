/// @file
/// How one call of `sar_bp` is divided and computed. It depends on shapes and parameters alone, never on a tensor's
/// values, so a call need not wait for the GPU.
#pragma once

#include "kernels/traversal/tile_order.hpp"
#include "sar/split_fit.hpp"

namespace weft::detail::sar {

enum class Method : std::uint8_t {
  direct,         ///< `direct_sum`, where a table would cost more than it saves.
  float_phase,    ///< A table, and `FloatPhase`.
  double_phase,   ///< A table, and `DoublePhase<float>`.
  quick_split,    ///< A table, and `SplitPhase<false>`.
  careful_split,  ///< A table, and `SplitPhase<true>`.
  all_double,     ///< A table, and `DoublePhase<double>`.
};

/// What an executor asks of a plan.
struct Machine {
  int tile_rows;
  int tile_columns;
  index_t near_tiles;   ///< Consecutive tiles that should lie together, since they share cached intervals.
  index_t busy_tiles;   ///< Tiles in flight that keep it busy.
  index_t busy_pixels;  ///< The same for the direct method.
  index_t table_bytes;  ///< The table's size, unless one row is larger.
  bool slow_double;     ///< Whether `SarPrecision::no_double` is faster than `mixed`.
};

/// Where sums go: the image, or one plane of partial sums for each slice of the pulses.
struct Sums {
  void* data;
  index_t slice_stride, row_stride, column_stride;
  bool in_double;
  bool add;  ///< To what is there.

  WEFT_INLINE index_t offset(index_t slice, index_t row, index_t column) const {
    return slice * slice_stride + row * row_stride + column * column_stride;
  }

  WEFT_INLINE void deposit(index_t slice, index_t row, index_t column, cf64 sum) const {
    const index_t at = offset(slice, row, column);
    if (in_double) {
      cf64& target = static_cast<cf64*>(data)[at];
      target = add ? target + sum : sum;
    } else {
      cf32& target = static_cast<cf32*>(data)[at];
      target = cf32(add ? cf64(target) + sum : sum);
    }
  }

  /// One pixel's total over the planes of partial sums, in a fixed order.
  WEFT_INLINE cf64 total(index_t slices, index_t pixel) const {
    cf64 sum = 0;
    for (index_t slice = 0; slice < slices; ++slice)
      sum += static_cast<const cf64*>(data)[slice * slice_stride + pixel];
    return sum;
  }
};

struct Plan {
  Scene scene;
  Method method;
  Placement placement;
  TileOrder order;
  index_t pulses;
  index_t batch_pulses;  ///< Pulses in the table at once.
  index_t slices;        ///< Parts of each batch that run side by side, when the image alone is too small.
  bool find_bounds;      ///< Whether to find the box around the pixels first, so that less of the table is filled.

  WEFT_INLINE index_t pixels() const { return scene.grid.rows * scene.grid.columns; }
  WEFT_INLINE index_t tiles() const { return order.size(); }
};

/// One slice of a batch's pulses, for one tile.
struct TileJob {
  index_t slice;
  index_t top, left;
  int first_pulse, last_pulse;
};

struct IntervalSpan {
  int first, end;
};

/// The pulses that one pass over the image adds, and the workspace that it uses.
struct Batch {
  Plan plan;
  Track track;
  Pixels pixels;
  Sums sums;
  index_t first_pulse;
  index_t pulses;
  TabledPulse* placed;  ///< One for each pulse of the batch.
  void* table;          ///< A row of `Interval`s for each.
  const Box* bounds;    ///< Around all the pixels, or null.

  /// The part of a pulse's row that pixels can read. The rest is left unfilled.
  WEFT_INLINE IntervalSpan reached(const TabledPulse& pulse) const {
    const Scene& scene = plan.scene;
    if (bounds == nullptr) return {0, scene.table_width};
    if (bounds->empty()) return {0, 0};
    const Vec3 diagonal = bounds->high - bounds->low;
    const View view{scene, pulse, advance(bounds->low, 0.5, diagonal)};
    const double middle = view.row().position(pulse.range_to(view.centre));
    const double reach = 0.501 * length(diagonal) * scene.swath.bins_per_metre + 2;
    // An overflow's NaN keeps the whole row.
    const auto width = static_cast<double>(scene.table_width);
    return {static_cast<int>(middle - reach > 0 ? lesser(middle - reach, width) : 0.0),
            static_cast<int>(middle + reach < width ? greater(middle + reach, 0.0) : width)};
  }

  /// The first pulse of a slice, counted from the batch's start.
  WEFT_INLINE index_t slice_start(index_t slice) const { return lesser(slice * ceil_div(pulses, plan.slices), pulses); }

  template <class Real>
  WEFT_INLINE Interval<Real>* row(index_t pulse) const {
    return static_cast<Interval<Real>*>(table) + pulse * plan.scene.table_width;
  }

  WEFT_INLINE TileJob job(index_t item) const {
    const index_t slice = item / plan.tiles();
    const auto tile = plan.order(item % plan.tiles());
    return {slice, tile.row * plan.scene.tiling.rows, tile.column * plan.scene.tiling.columns,
            static_cast<int>(slice_start(slice)), static_cast<int>(slice_start(slice + 1))};
  }

  /// The part of a tile that overhangs the image repeats its edge.
  WEFT_INLINE Vec3 nearest_pixel(index_t row, index_t column) const {
    const PixelGrid& grid = plan.scene.grid;
    return pixels.at(grid, lesser(row, grid.rows - 1), lesser(column, grid.columns - 1));
  }

  /// Runs a job for one pixel with no regard to its neighbours, which may be any distance away.
  template <class Arithmetic>
  WEFT_INLINE void add_alone(const Arithmetic& arithmetic, const TileJob& job, index_t i, index_t j) const {
    using Real = typename Arithmetic::Real;
    const Scene& scene = plan.scene;
    if (i >= scene.grid.rows || j >= scene.grid.columns) return;
    const Vec3 pixel = pixels.at(scene.grid, i, j);
    Complex<Real> sum = 0;
    for (int pulse = job.first_pulse; pulse < job.last_pulse; ++pulse) {
      const View view{scene, placed[pulse], pixel};
      const auto position = view.row().encoded<Arithmetic>(placed[pulse].range_to(pixel));
      if (in_swath(position))
        sum = add_term(sum, *interval_at(row<Real>(pulse), Arithmetic::byte(position)), arithmetic.tap(position));
    }
    sums.deposit(job.slice, i, j, cf64(sum));
  }

  /// Runs the direct method for one slice of one pixel.
  template <class Profiles>
  WEFT_INLINE void add_directly(const Profiles& profiles, index_t item) const {
    const PixelGrid& grid = plan.scene.grid;
    const index_t slice = item / plan.pixels();
    const index_t i = item % plan.pixels() / grid.columns;
    const index_t j = item % grid.columns;
    const Vec3 pixel = pixels.at(grid, i, j);
    sums.deposit(slice, i, j,
                 direct_sum(plan.scene.swath, track, profiles, pixel, first_pulse + slice_start(slice),
                            first_pulse + slice_start(slice + 1)));
  }
};

/// Finds the box around each of several parts of the pixels.
struct Bounding {
  Pixels pixels;
  PixelGrid grid;
  Box* boxes;
  index_t parts;

  WEFT_INLINE index_t count() const { return grid.rows * grid.columns; }

  WEFT_INLINE Box around(index_t first, index_t last, index_t step) const {
    Box box;
    for (index_t at = first; at < last; at += step) box.add(pixels.at(grid, at / grid.columns, at % grid.columns));
    return box;
  }
};

/// The last step of a plan with several slices.
struct Merge {
  Sums partial;
  Sums image;
  index_t slices, pixels, columns;

  WEFT_INLINE void operator()(index_t pixel) const {
    image.deposit(0, pixel / columns, pixel % columns, partial.total(slices, pixel));
  }
};

/// The kernels of one kind of executor.
struct Backend {
  Machine (*machine)(const Evaluation&, Placement);
  std::string (*describe_windows)(const Evaluation&, const Plan&);
  void (*bound)(const Evaluation&, const Bounding&);
  void (*run_batch)(const Evaluation&, const Batch&, const RawTensor& profiles);
  void (*merge)(const Evaluation&, const Merge&);
};

Backend host_backend();
Backend gpu_backend();

/// There must be at least one pixel, one pulse and two bins, and the precision is not `automatic`.
Plan make_plan(const Machine& machine, const Request& request, index_t pulses, index_t bins);

inline std::size_t interval_bytes(Method method) {
  return method == Method::all_double ? sizeof(Interval<double>) : sizeof(Interval<float>);
}

/// Calls `body` with an accessor of the profiles' own type.
template <class Body>
void with_profiles(const RawTensor& profiles, const Body& body) {
  if (profiles.element_size == sizeof(cf64)) {
    with_accessor<const cf64, 2>(profiles, body);
  } else {
    with_accessor<const cf32, 2>(profiles, body);
  }
}

/// Calls `body` with the arithmetic of a plan that has a table.
template <class Body>
void with_arithmetic(const Plan& plan, const Body& body) {
  if (plan.method == Method::float_phase) {
    body(FloatPhase(plan.scene.swath));
  } else if (plan.method == Method::double_phase) {
    body(DoublePhase<float>(plan.scene.swath));
  } else if (plan.method == Method::quick_split) {
    body(SplitPhase<false>(plan.scene.swath));
  } else if (plan.method == Method::careful_split) {
    body(SplitPhase<true>(plan.scene.swath));
  } else {
    body(DoublePhase<double>(plan.scene.swath));
  }
}

}  // namespace weft::detail::sar
