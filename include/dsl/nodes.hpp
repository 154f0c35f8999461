/// @file
/// The nodes that expressions are made of. All are immutable values that own what they refer to.
///
/// An expression is a leaf, or a `Map` of one formula over a flat list of leaves. A leaf is a layout over an array:
///
///     Tensor              over memory
///     Strided<Counter>    over 0, 1, 2, ...
///     Strided<Flattened>  over another leaf in row-major order
///     Strided<Reindexed>  over expressions whose elements a rule rearranges
///     Strided<Deferred>   over a transform's result (transform.hpp)
///
/// So a view of any expression is a change of each leaf's layout.
#pragma once

#include "dsl/tensor.hpp"
#include "kernels/core/program.hpp"

namespace weft::detail {

/// How many transforms an expression holds, leaving out those that feed other transforms.
template <class E>
inline constexpr int transform_count = E::transforms;
template <class T, int Rank>
inline constexpr int transform_count<Tensor<T, Rank>> = 0;

template <class Formula, int Rank, class... Leaves>
struct Map : mistaken::Members<Rank, false> {
  using value_type = typename Formula::value_type;
  static constexpr int rank = Rank;
  static constexpr int transforms = (transform_count<Leaves> + ... + 0);
  Formula formula;
  Shape<Rank> extents;
  Tuple<Leaves...> leaves;  ///< Each broadcasts to `extents`.

  const Shape<Rank>& shape() const { return extents; }
  index_t size() const { return Dims(extents).product(); }

  template <Expression Other>
  Map& operator=(const Other& /*other*/) {
    static_assert(never<Other>,
                  "weft: each formula has a type of its own; use a new variable, or start from executor.eval(x)");
    return *this;
  }
};

template <class E>
inline constexpr bool is_map = false;
template <class Formula, int Rank, class... Leaves>
inline constexpr bool is_map<Map<Formula, Rank, Leaves...>> = true;

template <int Rank, class Formula, std::size_t... I, class... Leaves>
Map<Formula, Rank, Leaves...> make_map(const Formula& formula, const Dims& shape,
                                       Slots<Indices<I...>, Leaves...>&& leaves) {
  return {{}, formula, shape.fixed<Rank>(), std::move(leaves)};
}

/// Any expression, or a scalar, as a `Map`.
template <class X>
decltype(auto) as_map(const X& x) {
  if constexpr (is_map<X>) {
    return x;
  } else if constexpr (Expression<X>) {
    return make_map<X::rank>(Argument<typename X::value_type>{}, x.shape(), tuple_of(x));
  } else {
    return make_map<0>(Constant<X>{x}, {}, Tuple<>{});
  }
}

/// A `Map` of the same formula over `change(leaf)` for each leaf.
template <int Rank, class M, class Change>
auto change_leaves(const M& map, const Dims& shape, const Change& change) {
  return unpack(map.leaves, [&](const auto&... leaves) {
    return make_map<Rank>(map.formula, shape, Tuple<decltype(change(leaves))...>{{change(leaves)}...});
  });
}

struct Counter {
  using value_type = index_t;
  static constexpr int transforms = 0;
};

template <class Leaf>
struct Flattened {
  using value_type = typename Leaf::value_type;
  static constexpr int transforms = transform_count<Leaf>;
  Leaf leaf;
  /// Whether strides expressed the reshape, so that the layout above counts from `leaf`'s first element in its own
  /// array. The node's type cannot tell, since strides are run-time values.
  bool transparent;
};

/// A dense array whose elements `rule` finds in `inputs`. A `Rule` holds parameters only, and has:
/// - `value_type`;
/// - `fastest`, the axis that is innermost in the array (reindexed.hpp);
/// - `lower(inputs...)`, which gives the source that kernels read;
/// - `checks`, which is 1 if it has work to do before that, in an overload of `resolve_leaf`.
template <class Rule, class... Inputs>
struct Reindexed {
  using value_type = typename Rule::value_type;
  static constexpr int transforms = (Rule::checks + ... + transform_count<Inputs>);
  Rule rule;
  Tuple<Inputs...> inputs;
};

/// A tensor, or a reshape of one: something with memory behind each element.
template <class E>
inline constexpr bool is_stored = is_tensor<E>;

template <class Base, int Rank>
struct Strided;

template <class Leaf, int Rank>
inline constexpr bool is_stored<Strided<Flattened<Leaf>, Rank>> = is_stored<Leaf>;

template <class E>
inline constexpr bool is_reshape = false;
template <class Leaf, int Rank>
inline constexpr bool is_reshape<Strided<Flattened<Leaf>, Rank>> = true;

/// Whether `E` is stored, in memory that is not const.
template <class E>
inline constexpr bool is_writable_view = false;
template <class T, int Rank>
inline constexpr bool is_writable_view<Tensor<T, Rank>> = !std::is_const_v<T>;
template <class Leaf, int Rank>
inline constexpr bool is_writable_view<Strided<Flattened<Leaf>, Rank>> = is_writable_view<Leaf>;

/// Whether `E` can be assigned to. Each other kind of destination specialises this, and overloads `write_to`.
template <class E>
inline constexpr bool is_writable = is_writable_view<E>;

template <class Base, int Rank>
struct Strided : mistaken::Members<Rank, is_stored<Strided<Base, Rank>>> {
  static_assert(Rank <= max_rank, "weft: an expression has at most 8 axes");
  using value_type = typename Base::value_type;
  static constexpr int rank = Rank;
  static constexpr int transforms = Base::transforms;
  Base base;
  Layout layout;

  Shape<Rank> shape() const { return layout.shape.fixed<Rank>(); }
  index_t size() const { return layout.size(); }

  Strided() = default;
  Strided(ExpressionBase /*tag*/, Base array, const Layout& over) : base(std::move(array)), layout(over) {}
  Strided(const Strided&) = default;
  Strided(Strided&&) noexcept = default;
  Strided& operator=(const Strided&) & = default;
  Strided& operator=(Strided&&) & noexcept = default;
  ~Strided() = default;

  template <class E>
  Strided& operator=(E&& /*value*/) && {
    static_assert(never<E>, "weft: assigning to a view with = stores nothing; write executor.assign(view, value)");
    return *this;
  }

  // A reshaped tensor can be used as the tensor that it usually is.

  auto tensor() const
    requires is_stored<Strided>
  {
    return as_tensor(*this, [](const auto& input) -> std::remove_cvref_t<decltype(input)> {
      fail("reshape", {"the elements of shape ", Dims(input.shape()), " and strides ", Dims(input.strides()),
                       " are not evenly spaced, so no Tensor can view them in the new shape; use eval() or copy()"});
    });
  }

  auto data() const
    requires is_stored<Strided>
  {
    return tensor().data();
  }

  Memory memory() const
    requires is_stored<Strided>
  {
    return base.leaf.memory();
  }

  auto strides() const
    requires is_stored<Strided>
  {
    return tensor().strides();
  }

  using mistaken::Members<Rank, is_stored<Strided<Base, Rank>>>::operator();

  template <class... Index>
    requires(is_stored<Strided> && (std::is_integral_v<Index> && ...))
  decltype(auto) operator()(Index... indices) const {
    static_assert(sizeof...(Index) == Rank, "weft: give one index for each axis; slice() takes fewer");
    const Shape<Rank> at{static_cast<index_t>(indices)...};
    return element_at(*this,
                      element_offset(this, nullptr, layout.shape.begin(), layout.strides.begin(), at.data(), Rank));
  }
};

template <class Base, int Rank>
const Layout& layout_of(const Strided<Base, Rank>& leaf) {
  return leaf.layout;
}

/// The same array under another layout.
template <int Rank, class T, int Old>
Tensor<T, Rank> with_layout(const Tensor<T, Old>& tensor, const Layout& layout) {
  return make_tensor<T, Rank>(tensor.data(), layout, tensor.buffer());
}

template <int Rank, class Base, int Old>
Strided<Base, Rank> with_layout(const Strided<Base, Old>& leaf, const Layout& layout) {
  return {{}, leaf.base, layout};
}

/// The whole of an array of this shape.
template <int Rank, class Base>
Strided<Base, Rank> dense_leaf(const char* function, Base base, const Dims& shape) {
  return {{}, std::move(base), dense_layout(function, shape)};
}

/// A transparent reshape as a plain view of what it reshapes. A `Tensor` keeps its offset in its pointer, and any other
/// leaf in its layout.
template <class Leaf, int Rank>
auto unwrapped(const Strided<Flattened<Leaf>, Rank>& reshaped) {
  Layout layout = reshaped.layout;
  layout.offset += layout_of(reshaped.base.leaf).offset;
  return with_layout<Rank>(reshaped.base.leaf, layout);
}

/// A stored expression as a tensor. Where strides cannot express it, it views `densify(tensor)`, a row-major copy.
template <class E, class Densify>
auto as_tensor(const E& stored, const Densify& densify) {
  if constexpr (is_tensor<E>) {
    return stored;
  } else {
    if (stored.base.transparent) return as_tensor(unwrapped(stored), densify);
    const auto input = as_tensor(stored.base.leaf, densify);
    return with_layout<E::rank>(std::remove_const_t<decltype(input)>(densify(input)), stored.layout);
  }
}

/// The element of a stored expression that lies `offset` past its first, in its own array.
template <class E>
decltype(auto) element_at(const E& stored, index_t offset) {
  if constexpr (is_tensor<E>) {
    return with_layout<0>(stored, {{}, {}, offset})();
  } else {
    const Layout inner = layout_of(stored.base.leaf);
    index_t rest = offset + stored.layout.offset;
    if (stored.base.transparent) return element_at(stored.base.leaf, rest);
    offset = 0;
    for (int axis = inner.rank() - 1; axis >= 0; rest /= inner.shape[axis--]) {
      offset += rest % inner.shape[axis] * inner.strides[axis];
    }
    return element_at(stored.base.leaf, offset);
  }
}

}  // namespace weft::detail
