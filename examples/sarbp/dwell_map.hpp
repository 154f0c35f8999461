/// @file
/// Which pulses go into which pixels.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "sarbp/pulses.hpp"

namespace app {

/// A rectangle of the image.
struct Patch {
  index_t top = 0;
  index_t left = 0;
  index_t rows = 0;
  index_t columns = 0;

  index_t pixels() const { return rows * columns; }
};

/// Consecutive pulses of a block, and the pixels that they add to.
struct Piece {
  Patch patch;
  index_t first = 0;
  index_t end = 0;
  std::optional<TimeSpan<float>> group = std::nullopt;  ///< Their time, if they lit only some of the pixels.
};

/// The part of a group of pulses that lies in the dwell of pixel (i, j).
struct Exposure {
  const float* nodes;
  index_t row_length;
  int shift;
  TimeSpan<float> group;

  WEFT_FN float operator()(index_t i, index_t j) const {
    const float* const node = nodes + (i >> shift) * row_length + 2 * (j >> shift);
    const int pitch = 1 << shift;
    const float down = static_cast<float>(static_cast<int>(i) & (pitch - 1)) / static_cast<float>(pitch);
    const float across = static_cast<float>(static_cast<int>(j) & (pitch - 1)) / static_cast<float>(pitch);
    const auto between = [&](const float* corner) {
      const float near = corner[0] + across * (corner[2] - corner[0]);
      const float far = corner[row_length] + across * (corner[row_length + 2] - corner[row_length]);
      return near + down * (far - near);
    };
    const float shared = detail::lesser(between(node + 1), group.end) - detail::greater(between(node), group.start);
    if (shared < 0) return 0;
    return group.end > group.start ? shared / (group.end - group.start) : 1;
  }
};

/// The dwell of every pixel of a grid, interpolated between about 256 nodes a side.
class DwellMap {
 public:
  DwellMap(std::shared_ptr<const Dwell> dwell, const PixelGrid& grid);

  const std::shared_ptr<const Dwell>& dwell() const { return dwell_; }

  /// Rows x columns x 2: where each node's dwell starts and ends.
  const Tensor<float, 3>& nodes() const { return nodes_; }

  /// `nodes` are this map's, or a dense copy of them.
  Exposure exposure(const Tensor<float, 3>& nodes, const TimeSpan<float>& group) const {
    return {nodes.data(), nodes.strides()[0], shift_, group};
  }

  /// What the source's `count` pulses from `first` on add to the patch. It leaves out what they did not light, and a
  /// piece with a `group` has `most_pixels` at most, which must be 2^16 or more.
  std::vector<Piece> pieces(const Patch& patch, index_t first, index_t count, index_t most_pixels) const;

 private:
  using Groups = std::span<const TimeSpan<float>>;

  struct Light {
    TimeSpan<float> somewhere;
    TimeSpan<float> everywhere;
  };

  Light light_on(const Patch& patch) const;
  std::pair<Patch, Patch> halves_of(const Patch& patch) const;
  void divide(Piece piece, Groups groups, index_t most_pixels, std::vector<Piece>& found) const;

  std::shared_ptr<const Dwell> dwell_;
  int shift_;  // nodes lie 2^shift pixels apart
  Tensor<float, 3> nodes_;
};

}  // namespace app
