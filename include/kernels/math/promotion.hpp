/// @file
/// NumPy's rules for the type of a result, and conversion between element types.
#pragma once

#include <type_traits>

#include "kernels/math/complex.hpp"

namespace weft::detail {

template <class T>
inline constexpr bool is_half = std::is_same_v<T, f16> || std::is_same_v<T, bf16>;

enum class Kind : std::uint8_t { boolean, integer, real, complex, other };

template <class T>
inline constexpr Kind kind_of = std::is_same_v<T, bool>                     ? Kind::boolean
                                : std::is_integral_v<T>                     ? Kind::integer
                                : std::is_floating_point_v<T> || is_half<T> ? Kind::real
                                : is_complex<T>                             ? Kind::complex
                                                                            : Kind::other;

template <class T>
concept Number = kind_of<T> != Kind::other;

template <class T>
concept Whole = kind_of<T> <= Kind::integer;

template <class T>
struct PartOf {
  using type = T;
};
template <class T>
struct PartOf<Complex<T>> {
  using type = T;
};

/// The type of a complex number's parts, or else `T`.
template <class T>
using real_t = typename PartOf<T>::type;

template <bool If, class Then, class Else>
using Either = std::conditional_t<If, Then, Else>;

/// The narrowest floating-point type that NumPy converts `T` to.
template <class T>
using floating_t = Either<!Whole<T>, T, Either<sizeof(T) == 1, f16, Either<sizeof(T) == 2, float, double>>>;

/// The type in which arithmetic on a stored `T` is done.
template <class T>
using computed_t = Either<is_half<T>, float, Either<is_complex<T> && sizeof(T) < sizeof(cf32), cf32, T>>;

template <class A, class B>
constexpr auto promoted() {
  using std::type_identity;
  if constexpr (is_complex<A> || is_complex<B>) {
    using Part = typename decltype(promoted<real_t<computed_t<A>>, real_t<computed_t<B>>>())::type;
    return type_identity<Complex<Part>>{};
  } else if constexpr (std::is_same_v<A, B> || std::is_same_v<B, bool>) {
    return type_identity<A>{};
  } else if constexpr (std::is_same_v<A, bool>) {
    return type_identity<B>{};
  } else if constexpr (Whole<A> && Whole<B>) {
    using Signed = Either<std::is_signed_v<A>, A, B>;
    using Unsigned = Either<std::is_signed_v<A>, B, A>;
    constexpr std::size_t size = sizeof(Unsigned);
    if constexpr (std::is_signed_v<A> == std::is_signed_v<B> || sizeof(Signed) > size) {
      return type_identity<Either<(sizeof(A) > sizeof(B)), A, B>>{};
    } else {
      return type_identity<
          Either<size == 1, std::int16_t, Either<size == 2, std::int32_t, Either<size == 4, std::int64_t, double>>>>{};
    }
  } else if constexpr (sizeof(A) == 1 || sizeof(B) == 1) {
    return type_identity<Either<sizeof(A) == 1, B, A>>{};
  } else {
    return type_identity<Either<(sizeof(floating_t<A>) > 4 || sizeof(floating_t<B>) > 4), double, float>>{};
  }
}

template <class First, class... Rest>
struct Promote {
  using type = Either<is_complex<First>, computed_t<First>, First>;
};
template <class A, class B, class... Rest>
struct Promote<A, B, Rest...> : Promote<typename decltype(promoted<A, B>())::type, Rest...> {};

/// `numpy.result_type`.
template <class... T>
using promote_t = typename Promote<T...>::type;

template <class T>
inline constexpr T highest_integer = static_cast<T>(~0ULL >> (64 - 8 * sizeof(T) + std::is_signed_v<T>));
template <class T>
inline constexpr T lowest_integer = static_cast<T>(std::is_signed_v<T> ? ~highest_integer<T> : 0);

/// Truncates. C++ leaves values out of range undefined, and processors differ, so these saturate and NaN gives 0.
template <class To, class From>
WEFT_INLINE To truncate_to(From x) {
  constexpr auto lowest = static_cast<From>(lowest_integer<To>);
  constexpr From past_highest = static_cast<From>((highest_integer<To> >> 1) + 1) * 2;
  const From raised = x > lowest ? x : lowest;
  const auto inside = static_cast<To>(x < past_highest ? raised : From{0});
  return x >= past_highest ? highest_integer<To> : inside;
}

/// Whether `convert` accepts the pair. It never drops an imaginary part.
template <class To, class From>
concept Convertible = (Number<To> && Number<From> ? !is_complex<From> || is_complex<To> || std::is_same_v<To, bool>
                                                  : std::is_constructible_v<To, From>);

template <class To, class From>
WEFT_INLINE To convert(const From& x) {
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else if constexpr (is_half<From>) {
    return convert<To>(static_cast<float>(x));
  } else if constexpr (is_half<To> && std::is_same_v<From, bool>) {
    return To(convert<float>(x));
  } else if constexpr (is_complex<From> && std::is_same_v<To, bool>) {
    return convert<bool>(x.re) || convert<bool>(x.im);
  } else if constexpr (is_complex<From> && is_complex<To>) {
    return To(convert<real_t<To>>(x.re), convert<real_t<To>>(x.im));
  } else if constexpr (Number<From> && is_complex<To>) {
    return To(convert<real_t<To>>(x));
  } else if constexpr (std::is_same_v<From, bool> && std::is_floating_point_v<To> && !WEFT_DEVICE_PASS) {
    // GCC vectorises this, but not the cast.
    using Word = Either<sizeof(To) == 4, std::uint32_t, std::uint64_t>;
    return bit_cast<To>(x ? bit_cast<Word>(To{1}) : Word{0});
  } else if constexpr (kind_of<From> == Kind::real && kind_of<To> == Kind::integer) {
    return truncate_to<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

template <class To>
struct Convert {
  template <class From>
  WEFT_INLINE To operator()(const From& x) const {
    return convert<To>(x);
  }
};

}  // namespace weft::detail
