/// @file
/// Forms a `Collection`'s image on an executor, and compares it with the formula.
#pragma once

#include "dsl/sar.hpp"
#include "dsl/views.hpp"
#include "support/executors.hpp"
#include "support/sar_collection.hpp"

namespace weft::test {

inline constexpr SarPrecision precisions[] = {SarPrecision::mixed, SarPrecision::no_double, SarPrecision::all_double};

/// The signal-to-error ratio that the documentation promises.
inline double promised_db(SarPrecision precision) {
  if (precision == SarPrecision::all_double) return 130;
  return precision == SarPrecision::mixed ? 97 : 95;
}

/// A collection in an executor's memory.
struct Loaded {
  const Collection& data;
  Tensor<cf32, 2> profiles;
  Tensor<double, 2> positions;
  Tensor<double, 1> ranges;
  Tensor<double, 2> receivers;
  Tensor<double, 3> points;

  template <class Exec>
  Loaded(const Exec& exec, const Collection& collection) : data(collection) {
    profiles = exec.copy(view(data.profiles.data(), {data.pulses, data.bins}));
    positions = exec.copy(view(data.positions.data(), {data.pulses, 3}));
    ranges = exec.copy(view(data.ranges.data(), {data.pulses}));
    if (!data.receivers.empty()) receivers = exec.copy(view(data.receivers.data(), {data.pulses, 3}));
    if (!data.points.empty()) points = exec.copy(view(data.points.data(), {data.grid.rows, data.grid.columns, 3}));
  }

  /// With one antenna, on the flat grid.
  auto image() const { return sar_bp(profiles, positions, ranges, data.grid, data.params); }

  /// Calls `use` with the image of the collection's own geometry.
  template <class Use>
  void with_image(const Use& use) const {
    const auto onto = [&](const auto& pixels) {
      if (data.receivers.empty()) {
        use(sar_bp(profiles, positions, ranges, pixels, data.params));
      } else {
        use(sar_bp(profiles, bistatic(positions, receivers), ranges, pixels, data.params));
      }
    };
    data.points.empty() ? onto(data.grid) : onto(points);
  }
};

struct Formed {
  std::vector<cf32> image;
  std::string plan;
};

template <class Exec>
Formed form(const Exec& exec, const Collection& data) {
  Formed formed;
  Loaded(exec, data).with_image([&](const auto& image) { formed = {values(exec, image), exec.explain(image)}; });
  return formed;
}

/// The errors of an image that should be `factor` times the formula's.
template <class Pixel>
ErrorRatio errors(const std::vector<Pixel>& image, const Collection& data, double factor = 1) {
  ErrorRatio ratio;
  for (index_t at = 0; at < data.grid.rows * data.grid.columns; ++at) {
    ratio.add(image.at(at), factor * data.pixel(at / data.grid.columns, at % data.grid.columns));
  }
  return ratio;
}

template <class Pixel>
double ser(const std::vector<Pixel>& image, const Collection& data, double factor = 1) {
  return errors(image, data, factor).decibels();
}

/// Checks the image against the formula, and returns the explanation.
template <class Exec>
std::string expect_accurate(const Exec& exec, const Collection& data) {
  const Formed formed = form(exec, data);
  EXPECT_GE(ser(formed.image, data), promised_db(data.params.precision)) << formed.plan;
  return formed.plan;
}

/// The same in each precision.
template <class Exec>
void expect_always_accurate(const Exec& exec, Collection data) {
  for (const SarPrecision precision : precisions) {
    data.params.precision = precision;
    expect_accurate(exec, data);
  }
}

inline Collection airborne(index_t rows = 70, index_t columns = 67, index_t pulses = 5, index_t bins = 400) {
  SarParams params{9.6e9, 0.125};
  params.precision = SarPrecision::mixed;
  return {level_grid(rows, columns, 0.25), params, pulses, bins, {.range = 1e4, .span = 4}};
}

}  // namespace weft::test
