/// @file
/// A plan in the form that kernels read: from a running number to each operand's offset.
#pragma once

#include <type_traits>

#include "kernels/core/divider.hpp"
#include "kernels/core/plan.hpp"
#include "kernels/core/tuple.hpp"

namespace weft::detail {

/// Loop extents, innermost first. `Index` is `int` or `index_t`.
template <class Index>
struct Loops {
  int rank;
  Divider<std::make_unsigned_t<Index>> extents[max_rank];

  void set(const Plan& plan);
};

/// How one operand moves along each loop.
template <class Index>
struct Steps {
  index_t origin;
  Index strides[max_rank];

  void set(const Operand& operand);
};

template <int N, class Index>
struct Position {
  Index inner;                ///< The index along the innermost loop, which `offsets` leave out.
  Array<index_t, N> offsets;  ///< Of the start of that loop.
};

template <int N, class Index>
WEFT_INLINE Position<N, Index> locate(const Loops<Index>& loops, const Steps<Index>* steps, Index number) {
  using Unsigned = std::make_unsigned_t<Index>;
  Position<N, Index> position{number, {}};
  Array<Index, N> sums{};
  if (loops.rank > 1) {
    auto rest = loops.extents[0].quotient(static_cast<Unsigned>(number));
    position.inner -= static_cast<Index>(rest * loops.extents[0].divisor);
    WEFT_NO_UNROLL
    for (int axis = 1; axis < loops.rank; ++axis) {
      const Unsigned outer = loops.extents[axis].quotient(rest);
      const auto index = static_cast<Index>(rest - outer * loops.extents[axis].divisor);
      rest = outer;
      WEFT_UNROLL
      for (int k = 0; k < N; ++k) sums[k] += index * steps[k].strides[axis];
    }
  }
  WEFT_UNROLL
  for (int k = 0; k < N; ++k) position.offsets[k] = steps[k].origin + sums[k];
  return position;
}

/// Moves `offsets` by `count` along one loop.
template <int N, class Index>
WEFT_INLINE void advance(Array<index_t, N>& offsets, const Steps<Index>* steps, int axis, Index count) {
  WEFT_UNROLL
  for (int k = 0; k < N; ++k) offsets[k] += static_cast<Index>(count * steps[k].strides[axis]);
}

/// Each operand's offset at a running number.
template <int N, class Index>
WEFT_INLINE Array<index_t, N> offsets_at(const Loops<Index>& loops, const Steps<Index>* steps, Index number) {
  Position<N, Index> position = locate<N>(loops, steps, number);
  advance(position.offsets, steps, 0, position.inner);
  return position.offsets;
}

}  // namespace weft::detail
