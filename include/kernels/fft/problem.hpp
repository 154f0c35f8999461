/// @file
/// A Fourier transform of tensors in memory, without its types.
#pragma once

#include "kernels/core/evaluation.hpp"

namespace weft {

/// Which direction of a transform of n points is scaled, as NumPy's `norm`.
/// @ingroup transforms
enum class Norm : std::uint8_t {
  backward,  ///< The inverse by 1 / n.
  ortho,     ///< Both by 1 / sqrt(n), which keeps the energy.
  forward,   ///< The forward transform by 1 / n.
};

/// A transform's length: a number, or `{}` for the length that the input implies.
/// @ingroup transforms
struct FftLength {
  bool given = false;  ///< Whether there is a number.
  index_t value = 0;   ///< The number.

  FftLength() = default;

  /// From a number.
  template <class Integer>
    requires std::is_integral_v<Integer>
  FftLength(Integer length) : given(true), value(static_cast<index_t>(length)) {}
};

/// The lengths of a 2-D transform: `{rows, columns}`, or `{}` for those that the input implies.
/// @ingroup transforms
struct FftShape {
  FftLength rows;     ///< Along the last axis but one.
  FftLength columns;  ///< Along the last axis.

  FftShape() = default;

  /// From two lengths.
  FftShape(FftLength row_count, FftLength column_count) : rows(row_count), columns(column_count) {}

  /// From a matrix's shape.
  FftShape(const Shape<2>& shape) : rows(shape[0]), columns(shape[1]) {}
};

namespace detail {

enum class FftKind : std::uint8_t {
  forward,       ///< Real or complex to complex.
  inverse,       ///< Real or complex to complex.
  real_forward,  ///< Real to the first `n / 2 + 1` bins along the last of the axes.
  real_inverse,  ///< Those bins, real or complex, to real.
};

constexpr bool is_real(FftKind kind) { return kind == FftKind::real_forward || kind == FftKind::real_inverse; }

/// The kind that undoes this one.
constexpr FftKind opposite(FftKind kind) {
  if (is_real(kind)) return kind == FftKind::real_forward ? FftKind::real_inverse : FftKind::real_forward;
  return kind == FftKind::forward ? FftKind::inverse : FftKind::forward;
}

/// The longest transform along one axis. Squares of its indices must fit in 64 bits.
inline constexpr index_t max_fft_length = index_t{1} << 32;

struct FftSpec {
  FftKind kind = FftKind::forward;
  std::size_t real_size = sizeof(float);  ///< The precision of the input and the output.
  Dims axes;                              ///< One, or two in ascending order.
  Dims lengths;                           ///< For each axis. The input is cropped or zero-padded to fit.
  double scale = 1;

  bool inverse() const { return kind == FftKind::inverse || kind == FftKind::real_inverse; }

  /// How many values along `axes[which]` the transform reads, padding included.
  index_t input_length(int which) const {
    return kind == FftKind::real_inverse && which == axes.rank() - 1 ? lengths[which] / 2 + 1 : lengths[which];
  }
};

struct FftAxis {
  index_t axis;
  FftLength length;
};

/// The transform of an input of this shape. Throws, naming `function`, for a bad axis or length.
FftSpec specify_fft(const char* function, FftKind kind, std::size_t real_size, const Dims& shape,
                    std::initializer_list<FftAxis> axes, Norm norm);

Dims fft_output_shape(const FftSpec& spec, Dims input_shape);

/// Transforms `in` into `out`, which is not empty. They may have any strides, and may overlap.
void run_fft(const Evaluation& evaluation, const FftSpec& spec, const RawTensor& out, const RawTensor& in);

}  // namespace detail
}  // namespace weft
