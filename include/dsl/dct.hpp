/// @file
/// Discrete cosine transforms, as in `scipy.fft`.
#pragma once

#include "dsl/fft.hpp"

namespace weft {

/// The options of `dct` and `idct`.
/// @ingroup transforms
struct DctOptions {
  int type = 2;                ///< From 1 to 4.
  FftLength n = {};            ///< The length, to which the input is cropped or padded with zeros.
  index_t axis = -1;           ///< The axis to transform. The others are a batch.
  Norm norm = Norm::backward;  ///< Which direction is scaled. `Norm::ortho` makes the transform orthonormal.
};

namespace detail {

/// A forward transform. An inverse is the forward transform of the transposed type, scaled the other way.
struct DctSpec {
  int type;
  int axis;
  index_t length;
  Norm norm;
};

/// Throws for a bad type, axis or length.
DctSpec specify_dct(const char* function, const Dims& shape, const DctOptions& options, bool inverse);

/// The elements of both tensors are one or two reals of `real_size` bytes. `out` is not empty.
void run_dct(const Evaluation& evaluation, const DctSpec& spec, const RawTensor& out, const RawTensor& in,
             index_t real_size);

template <class T, int Rank>
struct CosineTransform {
  using value_type = T;
  static constexpr int rank = Rank;
  Shape<Rank> shape;
  DctSpec spec;

  template <class Run, class Input>
  void run(Run& evaluation, const Tensor<T, Rank>& out, const Input& input) const {
    const auto values = materialize<T>(evaluation, input, "a cosine transform's input");
    run_dct(evaluation, spec, raw(out), raw(values), sizeof(real_t<T>));
  }
};

template <class X>
auto cosine_transform(const char* function, const X& x, const DctOptions& options, bool inverse) {
  using Stored = typename X::value_type;
  static_assert(Number<Stored> && X::rank > 0, "weft: dct and idct need numbers along an axis");
  using T = Either<is_complex<Stored>, Complex<fft_real_t<Stored>>, fft_real_t<Stored>>;
  CosineTransform<T, X::rank> op{x.shape(), specify_dct(function, x.shape(), options, inverse)};
  op.shape[op.spec.axis] = op.spec.length;
  checked_size(function, op.shape);
  return transform(op, x);
}

}  // namespace detail

/// The discrete cosine transform, in O(n log n) for any length. Type 2 is `y[k] = 2 sum of x[m] cos(pi k (2m + 1) /
/// 2n)`.
///
/// The result has the precision that `fft` would give. The parts of a complex signal are transformed separately.
/// @ingroup transforms
template <Expression X>
auto dct(const X& x, const DctOptions& options = {}) {
  return detail::cosine_transform("dct", x, options, false);
}

/// The inverse of `dct` with the same options.
/// @ingroup transforms
template <Expression X>
auto idct(const X& x, const DctOptions& options = {}) {
  return detail::cosine_transform("idct", x, options, true);
}

}  // namespace weft
