/// @file
/// NumPy's rules for a transform's arguments.
#include <cmath>

#include "kernels/fft/problem.hpp"

namespace weft::detail {

FftSpec specify_fft(const char* function, FftKind kind, std::size_t real_size, const Dims& shape,
                    std::initializer_list<FftAxis> axes, Norm norm) {
  FftSpec spec;
  spec.kind = kind;
  spec.real_size = real_size;
  double points = 1;
  for (const FftAxis& request : axes) {
    const int axis = checked_axis(function, request.axis, shape);
    const bool holds_half = kind == FftKind::real_inverse && &request == axes.end() - 1;
    const index_t implied = holds_half ? 2 * (lesser(shape[axis], max_fft_length) - 1) : shape[axis];
    const index_t length = request.length.given ? request.length.value : implied;
    if (length < 1 || length > max_fft_length) {
      fail(function, {"the length along axis ", axis, " of shape ", shape, " must be from 1 to 2^32, not ", length});
    }
    spec.axes.push_back(axis);
    spec.lengths.push_back(length);
    points *= static_cast<double>(length);
  }
  if (norm == Norm::ortho) spec.scale = 1 / std::sqrt(points);
  if (norm == (spec.inverse() ? Norm::backward : Norm::forward)) spec.scale = 1 / points;
  checked_size(function, fft_output_shape(spec, shape));
  return spec;
}

Dims fft_output_shape(const FftSpec& spec, Dims input_shape) {
  for (int which = 0; which < spec.axes.rank(); ++which) {
    const bool halved = spec.kind == FftKind::real_forward && which == spec.axes.rank() - 1;
    input_shape[static_cast<int>(spec.axes[which])] = halved ? spec.lengths[which] / 2 + 1 : spec.lengths[which];
  }
  return input_shape;
}

}  // namespace weft::detail
