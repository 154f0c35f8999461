/// @file
/// Assigning to part of a view (`masked`), and to several views at once (`zip`).
#pragma once

#include "dsl/functions.hpp"
#include "dsl/reindexed.hpp"

namespace weft {

/// One element of each of several arrays. A functor for `map` returns `Values{a, b}` to fill a `zip` of tensors.
/// @ingroup views
template <class... T>
struct Values {
  detail::Tuple<T...> members;  ///< The values, in order.

  /// Uninitialised.
  Values() = default;

  /// From each member.
  WEFT_INLINE Values(const T&... values) : members{{values}...} {}

  /// Converts each member as `astype` does.
  template <class... U>
    requires(sizeof...(U) == sizeof...(T) && (detail::Convertible<T, U> && ...))
  WEFT_INLINE explicit Values(const Values<U...>& other) : Values(other, std::index_sequence_for<T...>{}) {}

 private:
  template <class Other, std::size_t... I>
  WEFT_INLINE Values(const Other& other, detail::Indices<I...> /*members*/)
      : members{{detail::convert<T>(detail::get<I>(other.members))}...} {}
};

namespace detail {

template <class View, class Mask>
struct Masked {
  using value_type = typename View::value_type;
  View view;
  Mask mask;

  auto shape() const { return view.shape(); }
  index_t size() const { return view.size(); }
};

template <class View, class Mask>
inline constexpr bool is_writable<Masked<View, Mask>> = is_writable_view<View>;

template <class Run, class View, class Mask, class E>
void write_to(Run& evaluation, const Masked<View, Mask>& to, const E& x) {
  evaluate(evaluation, to.view, where(to.mask, x, to.view));
}

/// The members are stored separately, so a pack's width suits the widest of them.
template <class... T>
inline constexpr int moved_bytes<Values<T...>> = [] {
  int widest = 0;
  ((widest = greater(widest, moved_bytes<T>)), ...);
  return widest;
}();

struct Zip {
  template <class... T>
  WEFT_INLINE Values<T...> operator()(const T&... values) const {
    return Values<T...>(values...);
  }
};

template <class Children, class... T>
using ZipFormula = Apply<Values<T...>, Zip, Children>;

template <class... T, std::size_t... I, class... Children, int Rank, class... Leaves>
inline constexpr bool is_writable<Map<ZipFormula<Slots<Indices<I...>, Children...>, T...>, Rank, Leaves...>> =
    (is_identity<Children> && ...) && (is_writable_view<Leaves> && ...);  // NOLINT(misc-redundant-expression): folds

/// The rule of the destination that a kernel sees.
template <class... T>
struct Unzip {
  using value_type = Values<T...>;
  static constexpr int checks = 0;
  static constexpr int fastest = last_axis;

  template <class... Tensors>
  ZippedSource<value_type, T...> lower(const Tensors&... tensors) const {
    return {{{source_of(dense_leaf<1>("zip", Flattened<Tensors>{tensors, false}, Shape<1>{tensors.size()}))}...}};
  }
};

/// Whether the two may share a byte. Unlike `may_overlap`, it sees when equally strided tensors only interleave.
bool may_collide(const RawTensor& a, const RawTensor& b);

/// One kernel fills every output. One that overlaps another, or an input, is filled through a temporary.
template <class Run, class E, class... T, int Rank>
void write_outputs(Run& evaluation, const E& x, const Tensor<T, Rank>&... outputs) {
  declare_reads(evaluation, x);
  const auto target_for = [&]<class U>(const Tensor<U, Rank>& output) {
    const int collisions = (int{may_collide(raw(output), raw(outputs))} + ...);  // One is with itself.
    if (collisions <= 1 && !would_clobber(output, x)) return output;
    return temporary<U>(evaluation, output.shape(), "an output that overlaps another, or an input");
  };
  unpack(Tuple<Tensor<T, Rank>...>{{target_for(outputs)}...}, [&](const auto&... targets) {
    const Dims shapes[] = {targets.shape()...};
    run_kernel(evaluation, reindexed<Rank>("zip", shapes[0], Unzip<T...>{}, targets...), x);
    ((targets.data() != outputs.data() ? evaluation.copy(raw(outputs), raw(targets)) : void()), ...);
  });
}

template <class Run, class Children, class... T, int Rank, class... Leaves, class E>
void write_to(Run& evaluation, const Map<ZipFormula<Children, T...>, Rank, Leaves...>& to, const E& x) {
  const auto checked = [&]<class Leaf>(const Leaf& leaf) {
    if (Dims(leaf.shape()) != Dims(to.shape())) {
      fail(evaluation.function(), {"an output of shape ", Dims(leaf.shape()), " is zipped to ", Dims(to.shape())});
    }
    const Tensor<typename Leaf::value_type, Leaf::rank>& tensor = leaf;
    declare_writes(evaluation, tensor);
    return with_layout<Rank>(tensor, layout_of(tensor));
  };
  unpack(to.leaves,
         [&](const auto&... leaves) { write_outputs(evaluation, resolve(evaluation, x), checked(leaves)...); });
}

}  // namespace detail

/// @addtogroup views
/// @{

/// A destination that changes only where `mask` is non-zero: `assign(masked(a, mask), x)` is NumPy's
/// `copyto(a, x, where=mask)`. The mask broadcasts to the view.
template <Expression View, Expression Mask>
auto masked(const View& view, const Mask& mask) {
  detail::check_broadcast("masked", mask.shape(), view.shape());
  return detail::Masked<View, Mask>{view, mask};
}

/// The `Values` of several broadcast expressions or scalars.
///
/// A zip of tensors of one shape is writable, so `assign(zip(a, b), zip(x + y, x - y))` fills both in one kernel.
template <class... X>
  requires(sizeof...(X) >= 2 && (Expression<X> || ...))
auto zip(const X&... x) {
  return detail::apply("zip", detail::Zip{}, x...);
}

/// @}

}  // namespace weft
