/// @file
/// Seeded random shapes and strided views, and the plain loops that results are compared with.
#pragma once

#include <algorithm>
#include <numeric>
#include <random>

#include "dsl/views.hpp"
#include "support/executors.hpp"

namespace weft::test {

using Random = std::mt19937;

inline index_t between(Random& random, index_t lowest, index_t highest) {
  return std::uniform_int_distribution<index_t>(lowest, highest)(random);
}

/// Mostly short axes, and some long ones, with at most `limit` elements in all.
template <int Rank>
Shape<Rank> random_shape(Random& random, index_t limit) {
  Shape<Rank> shape;
  for (index_t& extent : shape) {
    extent = between(random, 1, std::min(limit, between(random, 0, 1) == 0 ? index_t{5} : index_t{300}));
    limit /= extent;
  }
  std::shuffle(shape.begin(), shape.end(), random);
  return shape;
}

/// Calls `visit(index)` in row-major order.
template <std::size_t Rank, class Visit>
void for_each_index(const Shape<Rank>& shape, const Visit& visit) {
  Shape<Rank> index{};
  for (index_t left = detail::Dims(shape).product(); left > 0; --left) {
    visit(index);
    for (std::size_t axis = Rank; axis-- > 0 && ++index[axis] == shape[axis];) index[axis] = 0;
  }
}

/// A view into a larger array, with a copy of that array on the host.
template <class T, int Rank>
struct Embedded {
  std::vector<T> mirror;
  Tensor<T, 1> storage;
  Tensor<T, Rank> tensor;

  /// The mirror's element, with broadcasting.
  T& at(const Shape<Rank>& index) {
    index_t offset = tensor.data() - storage.data();
    for (int axis = 0; axis < Rank; ++axis) offset += index[axis] % tensor.shape()[axis] * tensor.strides()[axis];
    return mirror[offset];
  }
};

/// Small whole numbers behind a view that is often dense, and otherwise permuted, flipped, gapped or misaligned.
template <class T, class Exec, std::size_t Rank>
Embedded<T, Rank> random_view(const Exec& exec, Random& random, const Shape<Rank>& shape) {
  const auto sometimes = [&](index_t one_in) { return between(random, 1, one_in) == 1; };
  Shape<Rank> order = detail::every_axis<Rank>();
  if (sometimes(3)) std::shuffle(order.begin(), order.end(), random);
  const bool irregular = sometimes(2);
  Shape<Rank> strides{};
  index_t span = 1;
  index_t first = 0;
  for (std::size_t k = Rank; k-- > 0;) {
    const auto axis = static_cast<std::size_t>(order[k]);
    if (irregular && sometimes(Rank + 2)) span *= 2;
    const bool backwards = irregular && sometimes(4);
    strides[axis] = backwards ? -span : span;
    first += backwards ? (shape[axis] - 1) * span : 0;
    span = span * shape[axis] + (irregular && sometimes(3) ? between(random, 1, 3) : 0);
  }
  const index_t margin = sometimes(2) ? between(random, 1, 17) : 0;
  std::vector<T> mirror(span + 2 * margin);
  for (T& value : mirror) value = static_cast<T>(static_cast<detail::real_t<T>>(random() % 9));
  const auto storage = vector_on(exec, mirror);
  return {mirror, storage, Tensor<T, Rank>(storage.data() + margin + first, shape, strides, storage.buffer())};
}

/// `shape` with some extents set to 1.
template <std::size_t Rank>
Shape<Rank> broadcastable(Random& random, Shape<Rank> shape) {
  for (index_t& extent : shape) extent = between(random, 0, 4) == 0 ? 1 : extent;
  return shape;
}

}  // namespace weft::test
