/// @file
/// Numbers that fill a vector register, for kernels that keep their values in registers.
#pragma once

#include <cstring>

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

  friend WEFT_INLINE Lanes operator-(const Lanes& a) { return Lanes(-a.vector); }
  friend WEFT_INLINE Lanes operator+(const Lanes& a, const Lanes& b) { return Lanes(a.vector + b.vector); }
  friend WEFT_INLINE Lanes operator-(const Lanes& a, const Lanes& b) { return Lanes(a.vector - b.vector); }
  friend WEFT_INLINE Lanes operator*(const Lanes& a, const Lanes& b) { return Lanes(a.vector * b.vector); }
  friend WEFT_INLINE Lanes operator*(const Lanes& a, Real b) { return Lanes(a.vector * b); }
};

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
