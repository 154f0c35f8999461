/// @file
/// From an expression to the `Segment` that a filter's kernels read.
#pragma once

#include "dsl/evaluate.hpp"
#include "kernels/signal/segment.hpp"

namespace weft::detail {

/// `Real`, or `Complex<Real>` if `Stored` is complex.
template <class Stored, class Real>
using in_precision_t = Either<is_complex<Stored>, Complex<Real>, Real>;

/// The format in which a filter that computes in `T` can read a tensor of `Stored`.
template <class T, class Stored>
inline constexpr SampleFormat format_for =
    std::is_same_v<Stored, in_precision_t<T, std::int16_t>>  ? SampleFormat::int16
    : std::is_same_v<Stored, in_precision_t<T, std::int8_t>> ? SampleFormat::int8
                                                             : SampleFormat::computed;

/// A segment that keeps its block alive.
struct HeldSegment : Segment {
  Handle<Buffer> owner;
};

/// All of `x`, for a filter that computes in `T`. A view of `T` or of narrow integers is read where it lies.
template <class T, class Run, class X>
HeldSegment segment_of(Run& evaluation, const X& x) {
  using Stored = typename X::value_type;
  constexpr SampleFormat format = format_for<T, Stored>;
  const auto block =
      materialize<Either<format == SampleFormat::computed, T, Stored>>(evaluation, x, "a filter's input");
  return {{raw(block), format}, block.buffer()};
}

}  // namespace weft::detail
