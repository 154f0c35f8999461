/// @file
/// One thread's tile in registers, and its transfer to and from global or shared memory along a curve.
#pragma once

#include "kernels/traversal/space_filling_curve.hpp"

namespace weft {

/// The elements of a tile that one thread holds. `load` and `store` follow `Curve`, and end with its reset step.
///
/// Memory is reached through a window, such as `StridedWindow`: a position with the members
/// - `move(step)`,
/// - `read(values, places)` and `write(values, places)`, which move one access. `values` is an array of its elements,
///   and `places` says where each is, from the position.
/// @ingroup traversal
template <class T, auto Curve>
struct ThreadTile {
  T values[Curve.size()];  ///< In row-major order.

  /// Fills the tile from the window, which ends where it began.
  template <class Window>
  WEFT_INLINE void load(Window&& window) {
    constexpr Table table = tabulate();
    WEFT_UNROLL
    for (int access = 0; access < accesses; ++access) {
      T vector[width];
      window.read(vector, table.places);
      WEFT_UNROLL
      for (int i = 0; i < width; ++i) values[table.starts[access] + table.numbers[i]] = vector[i];
      window.move(table.steps[access]);
    }
  }

  /// Writes the tile to the window, which ends where it began.
  template <class Window>
  WEFT_INLINE void store(Window&& window) const {
    constexpr Table table = tabulate();
    WEFT_UNROLL
    for (int access = 0; access < accesses; ++access) {
      T vector[width];
      WEFT_UNROLL
      for (int i = 0; i < width; ++i) vector[i] = values[table.starts[access] + table.numbers[i]];
      window.write(vector, table.places);
      window.move(table.steps[access]);
    }
  }

 private:
  using Index = decltype(Curve.index(0));
  static constexpr int accesses = Curve.accesses();
  static constexpr int width = Curve.width();

  /// The whole walk as one constant, so that a step costs no template instantiation.
  struct Table {
    Index steps[accesses];
    int starts[accesses];
    Index places[width];
    int numbers[width];
  };

  static WEFT_FN constexpr Table tabulate() {
    constexpr auto curve = Curve;
    Table table{};
    for (int access = 0; access < accesses; ++access) {
      table.steps[access] = curve.forward_step(access);
      table.starts[access] = curve.number_of(curve.index(access));
    }
    for (int i = 0; i < width; ++i) {
      table.places[i] = curve.within_access(i);
      table.numbers[i] = curve.number_of(table.places[i]);
    }
    return table;
  }
};

/// What a window assumes about the tile that it is placed over.
/// @ingroup traversal
enum class TileEdges : std::uint8_t {
  ragged,   ///< Nothing. Elements past the window's limits are read as `T{}`, and not written.
  whole,    ///< All of the tile is within the limits, which are ignored.
  aligned,  ///< Also, each access is contiguous and aligned to its size, or to 16 bytes. It moves as one vector.
};

/// A position in strided global, shared or host memory, for `ThreadTile`.
/// @ingroup traversal
template <class T, int Rank, TileEdges Edges = TileEdges::ragged>
struct StridedWindow {
  T* data;                     ///< The tile's first element.
  TileIndex<Rank> strides;     ///< In elements.
  TileIndex<Rank> limits{};    ///< The elements that exist along each axis, counted from `data`.
  TileIndex<Rank> position{};  ///< From `data`.

  /// Moves the position.
  WEFT_INLINE void move(const TileIndex<Rank>& step) {
    WEFT_UNROLL
    for (int axis = 0; axis < Rank; ++axis) position[axis] += step[axis];
  }

  /// Reads one access.
  template <class Value, int Width>
  WEFT_INLINE void read(Value (&values)[Width], const TileIndex<Rank> (&places)[Width]) const {
    if constexpr (Edges == TileEdges::aligned) {
      const auto vector = *reinterpret_cast<const Vector<Width>*>(address(places[0]));
      WEFT_UNROLL
      for (int i = 0; i < Width; ++i) values[i] = vector.values[i];
    } else {
      WEFT_UNROLL
      for (int i = 0; i < Width; ++i) {
        if constexpr (Edges == TileEdges::ragged) values[i] = Value{};
        if (exists(places[i])) values[i] = *address(places[i]);
      }
    }
  }

  /// Writes one access.
  template <int Width>
  WEFT_INLINE void write(const T (&values)[Width], const TileIndex<Rank> (&places)[Width]) const {
    if constexpr (Edges == TileEdges::aligned) {
      Vector<Width> vector;
      WEFT_UNROLL
      for (int i = 0; i < Width; ++i) vector.values[i] = values[i];
      *reinterpret_cast<Vector<Width>*>(address(places[0])) = vector;
    } else {
      WEFT_UNROLL
      for (int i = 0; i < Width; ++i) {
        if (exists(places[i])) *address(places[i]) = values[i];
      }
    }
  }

 private:
  template <int Width>
  struct alignas(detail::lesser<std::size_t>(16, Width * sizeof(T))) Vector {
    T values[Width];
  };

  WEFT_INLINE bool exists([[maybe_unused]] const TileIndex<Rank>& place) const {
    bool inside = true;
    if constexpr (Edges == TileEdges::ragged) {
      WEFT_UNROLL
      for (int axis = 0; axis < Rank; ++axis) inside = inside && position[axis] + place[axis] < limits[axis];
    }
    return inside;
  }

  WEFT_INLINE T* address(const TileIndex<Rank>& place) const {
    T* element = data;
    WEFT_UNROLL
    for (int axis = 0; axis < Rank; ++axis) element += (position[axis] + place[axis]) * strides[axis];
    return element;
  }
};

}  // namespace weft
