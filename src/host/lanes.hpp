/// @file
/// Numbers that fill a vector register, for kernels that keep their values in registers.
#pragma once

#include <cstring>
#include <utility>

#include "kernels/host/isa.hpp"

namespace weft::detail {

/// Arithmetic on every lane. It is a struct because a bare vector's calling convention depends on the instruction set.
template <class Real, int Bytes>
struct Lanes {
  using Vector __attribute__((vector_size(Bytes), aligned(16))) = Real;
  static constexpr int count = Bytes / sizeof(Real);
  Vector vector;

  Lanes() = default;
  WEFT_INLINE constexpr explicit Lanes(const Vector& values) : vector(values) {}

  /// The same constant in every lane. GCC would spread a variable through memory, so multiply by one as a number.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  WEFT_INLINE constexpr explicit Lanes(Number number) : vector(static_cast<Real>(number) - Vector{}) {}

  /// Neither needs any alignment.
  static WEFT_INLINE Lanes load(const Real* from) {
    Vector values;
    std::memcpy(&values, from, Bytes);
    return Lanes(values);
  }
  WEFT_INLINE void store(Real* to) const {
    const Vector values = vector;
    std::memcpy(to, &values, Bytes);
  }

  WEFT_INLINE void add_product(const Lanes& a, const Lanes& b) { vector += a.vector * b.vector; }
  WEFT_INLINE void add_product(Real a, const Lanes& b) { vector += a * b.vector; }

  /// The first (0) or the second (1) half of `a[0], b[0], a[1], b[1], ...`
  template <int Half>
  static WEFT_INLINE Lanes zip(const Lanes& a, const Lanes& b) {
    return zipped<Half>(a, b, std::make_integer_sequence<int, count>{});
  }

  /// The even (0) or the odd (1) lanes of `a` and then of `b`, which undoes `zip`.
  template <int Parity>
  static WEFT_INLINE Lanes unzip(const Lanes& a, const Lanes& b) {
    return unzipped<Parity>(a, b, std::make_integer_sequence<int, count>{});
  }

  friend WEFT_INLINE Lanes operator-(const Lanes& a) { return Lanes(-a.vector); }
  friend WEFT_INLINE Lanes operator+(const Lanes& a, const Lanes& b) { return Lanes(a.vector + b.vector); }
  friend WEFT_INLINE Lanes operator-(const Lanes& a, const Lanes& b) { return Lanes(a.vector - b.vector); }
  friend WEFT_INLINE Lanes operator*(const Lanes& a, const Lanes& b) { return Lanes(a.vector * b.vector); }
  friend WEFT_INLINE Lanes operator*(const Lanes& a, Real b) { return Lanes(a.vector * b); }

 private:
  template <int Half, int... I>
  static WEFT_INLINE Lanes zipped(const Lanes& a, const Lanes& b, std::integer_sequence<int, I...> /*lanes*/) {
    return Lanes(__builtin_shufflevector(a.vector, b.vector, ((Half * count + I) / 2 + I % 2 * count)...));
  }

  template <int Parity, int... I>
  static WEFT_INLINE Lanes unzipped(const Lanes& a, const Lanes& b, std::integer_sequence<int, I...> /*lanes*/) {
    return Lanes(__builtin_shufflevector(a.vector, b.vector, (2 * I + Parity)...));
  }
};

/// The most lanes on any processor.
template <class Real>
constexpr index_t most_lanes = 64 / sizeof(Real);

/// How many lanes the widest registers of this processor have.
inline int widest_lanes(std::size_t real_size) {
  return (16 << static_cast<int>(host_isa())) / static_cast<int>(real_size);
}

template <class Real>
int widest_lanes() {
  return widest_lanes(sizeof(Real));
}

/// `Kernel<Real, Lanes<Real, Bytes>>::run`, for the widest registers that this processor has.
template <template <class, class> class Kernel, class Real>
auto with_widest_lanes() {
#ifdef __x86_64__
  if (host_isa() == Isa::avx512) return Multiversioned<Kernel<Real, Lanes<Real, 64>>::run>::avx512;
  if (host_isa() == Isa::avx2) return Multiversioned<Kernel<Real, Lanes<Real, 32>>::run>::avx2;
#endif
  return Multiversioned<Kernel<Real, Lanes<Real, 16>>::run>::baseline;
}

}  // namespace weft::detail
