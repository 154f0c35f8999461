/// @file
/// The rules of a `ReindexedSource`: moving elements along their axes, joining inputs, and looking indices up.
#pragma once

#include "kernels/core/reindexing.hpp"

namespace weft::detail {

// An axis rule's `move(index)` turns an index of the result into one of the input, and returns the streak from there.

/// A roll or a constant pad: index i reads `i + shift`, wrapped or else replaced by the fill value outside the input.
struct AxisShift {
  static constexpr bool long_streaks = true;
  index_t shift = 0;
  index_t input_extent = 0;
  bool wraps = false;

  WEFT_INLINE Streak move(index_t& index) const {
    index += shift;
    if (wraps && index >= input_extent) index -= input_extent;
    const index_t length = index >= input_extent ? Streak::endless : index < 0 ? -index : input_extent - index;
    return {length, 1, index >= 0 && index < input_extent};
  }
};

/// An axis that continues past its ends: by its edge values, or periodically, forwards and then perhaps backwards.
struct AxisFold {
  static constexpr bool long_streaks = false;
  index_t shift = 0;
  index_t input_extent = 0;
  bool clamps = true;
  Divider<std::uint64_t> period{};
  index_t mirror = 0;  ///< Past the input, place p of the period reads `mirror - p`.

  template <class Index>
  WEFT_INLINE Streak move(Index& index) const {
    const auto extent = static_cast<Index>(input_extent);
    Index place = index + static_cast<Index>(shift);
    if (clamps) {
      index = lesser<Index>(greater<Index>(place, 0), extent - 1);
      if (place == index) return {extent - place};
      return {place < 0 ? -place : Streak::endless, 0};
    }
    place -= quotient(period, place) * static_cast<Index>(period.divisor);
    index = place < extent ? place : static_cast<Index>(mirror) - place;
    if (place < extent) return {extent - place};
    return {static_cast<Index>(period.divisor) - place, -1};
  }
};

/// Each element becomes `factor` of them: all copies, or one copy among fill values.
struct AxisStretch {
  static constexpr bool long_streaks = false;
  static constexpr index_t everywhere = -1;
  Divider<std::uint64_t> factor{};
  index_t phase = everywhere;  ///< Where the copy is, below `factor`.

  template <class Index>
  WEFT_INLINE Streak move(Index& index) const {
    const auto width = static_cast<Index>(factor.divisor);
    const auto copy = static_cast<Index>(phase);
    const Index input = quotient(factor, index);
    const Index place = index - input * width;
    index = input;
    const bool inside = copy == everywhere || place == copy;
    if (width == 1) return {Streak::endless, 1, inside};
    return {copy == everywhere || place > copy ? width - place : greater<Index>(copy - place, 1), 0, inside};
  }
};

/// One input under a rule for each axis.
template <class Axis, class Program, int Rank>
struct AxisRules {
  static constexpr bool long_streaks = Axis::long_streaks;
  RuleInput<Program, Rank> input;
  Array<Axis, Rank> axes;

  template <class Index, class Visit>
  WEFT_INLINE auto follow(Coordinates<Rank, Index> index, const Visit& visit) const {
    Streak streak = axes[0].move(index[0]);
    WEFT_UNROLL
    for (int loop = 1; loop < Rank; ++loop) streak.inside = axes[loop].move(index[loop]).inside && streak.inside;
    return visit(input, input.addressing.at(index), streak);
  }
};

/// Inputs that follow each other along an axis.
template <int Rank, class... Programs>
struct JoinRule {
  static constexpr bool long_streaks = false;
  Tuple<RuleInput<Programs, Rank>...> inputs;
  Addressing<1, Rank> position;  ///< Counts the elements of that axis and those inside it, in row-major order.
  Array<index_t, sizeof...(Programs)> ends;

  template <class Place, class Visit>
  WEFT_INLINE auto follow(const Place& index, const Visit& visit) const {
    return follow_from<0>(index, position.at(index)[0], visit);
  }

 private:
  template <std::size_t K, class Place, class Visit>
  WEFT_INLINE auto follow_from(const Place& index, index_t place, const Visit& visit) const {
    if constexpr (K + 1 < sizeof...(Programs)) {
      if (place >= ends[K]) return follow_from<K + 1>(index, place, visit);
    }
    const auto& input = get<K>(inputs);
    return visit(input, input.addressing.at(index), Streak{ends[K] - place});
  }
};

/// Replaces an index of a scatter when a later one names the same element.
inline constexpr index_t overwritten_index = INT64_MIN;

enum class GatherStage : std::uint8_t {
  unchecked,  ///< As the user wrote it. No kernel runs at this stage.
  reading,
  checking,  ///< Reading, and reporting stray indices.
  writing,
};

/// One input whose index along an axis is read from memory. A GPU may gather before it has heard that the indices
/// are in range, so there a stray one reads the last element.
template <class Program, class Index, int Rank, GatherStage Stage>
struct GatherRule {
  static constexpr bool long_streaks = false;
  static constexpr bool scatters = Stage == GatherStage::writing;
  RuleInput<Program, Rank> input;
  Array<index_t, Program::count> axis_strides;
  index_t axis_extent;
  const Index* indices;
  Addressing<1, Rank> index_addressing;
  volatile std::uint8_t* alarm;

  template <class Place, class Visit>
  WEFT_INLINE auto follow(const Place& index, const Visit& visit) const {
    const index_t given = indices[index_addressing.at(index)[0]];
    const bool counts = !scatters || given != overwritten_index;
    index_t chosen = !counts ? 0 : given < 0 ? given + axis_extent : given;
    // The store keeps later loads behind it, so the other stages do without.
    if constexpr (Stage == GatherStage::checking) {
      if (static_cast<std::uint64_t>(chosen) >= static_cast<std::uint64_t>(axis_extent)) *alarm = 1;
    }
    if (WEFT_DEVICE_PASS && !scatters) chosen = static_cast<index_t>(lesser<std::uint64_t>(chosen, axis_extent - 1));
    auto offsets = input.addressing.at(index);
    WEFT_UNROLL
    for (int k = 0; k < Program::count; ++k) offsets[k] += chosen * axis_strides[k];
    return visit(input, offsets, Streak{index_addressing.strides[0][0] == 0 ? Streak::endless : 1, 1, counts});
  }
};

}  // namespace weft::detail
