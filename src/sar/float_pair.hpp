/// @file
/// Numbers of about 46 bits, held as the sum of two floats.
#pragma once

#include "kernels/math/real.hpp"
#include "kernels/sar/backproject.hpp"

namespace weft::detail::sar {

/// a b + c with one rounding, where the result depends on that.
WEFT_INLINE float fused(float a, float b, float c) { return __builtin_fmaf(a, b, c); }

struct FloatPair {
  float high, low;
};

WEFT_INLINE FloatPair to_pair(double x) {
  const auto high = static_cast<float>(x);
  return {high, static_cast<float>(x - static_cast<double>(high))};
}

/// The error is relative to the operands, so a difference that cancels has fewer bits.
WEFT_INLINE FloatPair operator+(FloatPair a, FloatPair b) {
  const float sum = a.high + b.high;
  const float from_b = sum - a.high;
  const float rest = ((a.high - (sum - from_b)) + (b.high - from_b)) + (a.low + b.low);
  const float high = sum + rest;
  return {high, rest - (high - sum)};
}

WEFT_INLINE FloatPair operator*(FloatPair a, FloatPair b) {
  const float high = fused(a.high, b.high, 0);  // A plain product could be fused with a later sum, unrounded.
  return {high, fused(a.high, b.high, -high) + a.high * b.low + a.low * b.high};
}

/// Keeps 0 out of a divisor.
inline constexpr float tiny = 0x1p-100F;

/// For b >= 0. It makes 0 / 0 zero.
WEFT_INLINE FloatPair operator/(FloatPair a, FloatPair b) {
  const float inverse = 1 / (b.high + tiny);
  const float high = fused(a.high, inverse, 0);
  return {high, (fused(-high, b.high, a.high) + a.low - high * b.low) * inverse};
}

WEFT_INLINE FloatPair root(FloatPair a) {
  const float inverse = math::rsqrt(a.high + tiny);
  const float high = fused(a.high, inverse, 0);
  return {high, (fused(-high, high, a.high) + a.low) * (inverse / 2)};
}

struct PairVec3 {
  FloatPair x, y, z;
};

WEFT_INLINE PairVec3 to_pair(Vec3 v) { return {to_pair(v.x), to_pair(v.y), to_pair(v.z)}; }
WEFT_INLINE PairVec3 operator+(PairVec3 a, PairVec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
WEFT_INLINE FloatPair dot(PairVec3 a, PairVec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

WEFT_INLINE PairVec3 advance(PairVec3 from, float steps, PairVec3 step) {
  const FloatPair count{steps, 0};
  return {from.x + count * step.x, from.y + count * step.y, from.z + count * step.z};
}

}  // namespace weft::detail::sar
