/// @file
/// Views of spans, vectors and mdspans. They are recognised by their members, so none of their headers is included.
#pragma once

#include "dsl/tensor.hpp"

namespace weft {
namespace detail {

/// Thrust wraps its pointers in a class.
template <class Pointer>
auto* plain_pointer(const Pointer& pointer) {
  if constexpr (std::is_pointer_v<Pointer>) {
    return pointer;
  } else {
    return pointer.get();
  }
}

/// Spans name an `element_type`, and containers that own their elements do not.
template <class C>
concept Borrows = requires { typename C::element_type; };

template <class M>
concept Mdspan = requires(const M& span) {
  span.data_handle();
  span.mapping();
  span.extents();
};

template <class M, std::size_t... Axis>
auto view_mdspan(const M& span, std::index_sequence<Axis...> /*axes*/) {
  const Shape<sizeof...(Axis)> shape{static_cast<index_t>(span.extent(Axis))...};
  const Shape<sizeof...(Axis)> strides{static_cast<index_t>(span.stride(Axis))...};
  const auto first = span.empty() ? 0 : span.mapping()(static_cast<typename M::index_type>(0 * Axis)...);
  return view(span.data_handle() + first, shape, strides);
}

}  // namespace detail

/// A tensor of one axis over a `std::span`, `std::vector`, `std::array`, Thrust vector or the like, in any memory.
/// It borrows, so the elements must stay where they are while it is used.
/// @ingroup interop
template <detail::Contiguous C>
auto view(C&& container) {
  static_assert(std::is_lvalue_reference_v<C> || detail::Borrows<std::remove_cvref_t<C>>,
                "weft: view() borrows, and this container is a temporary; give it a name that outlives the view");
  const Shape<1> shape{static_cast<index_t>(container.size())};
  return view(detail::plain_pointer(container.data()), shape);
}

/// A tensor over a `std::mdspan` or `cuda::std::mdspan` of any strided layout, in any memory. It borrows.
/// @ingroup interop
template <detail::Mdspan M>
auto view(const M& span) {
  constexpr bool plain = std::is_same_v<typename M::data_handle_type, typename M::element_type*> &&
                         std::is_same_v<typename M::reference, typename M::element_type&>;
  static_assert(plain && M::is_always_strided(), "weft: view() needs an mdspan of plain memory with a strided layout");
  if constexpr (plain && M::is_always_strided())
    return detail::view_mdspan(span, std::make_index_sequence<M::rank()>());
}

}  // namespace weft
