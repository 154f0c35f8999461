#include "kernels/random/gpu_fill.hpp"

namespace weft::detail {

bool try_fill(const Evaluation& evaluation, const Dims& shape, std::span<const Operand> operands, const void* kernel,
              int width, const void* arguments) {
  constexpr index_t shortest = index_t{1} << 22;
  constexpr index_t most_per_block = 4;
  if (shape.product() < shortest || shape.product() / fill_packs > max_launch_threads / 2) return false;
  const Operand& destination = operands[0];
  if ((destination.address + destination.offset * destination.element_size) % access_bytes != 0) return false;
  for (const Operand& operand : operands) {
    Layout layout{shape, {}};
    for (int axis = 0; axis < shape.rank(); ++axis) layout.strides.push_back(operand.strides[axis]);
    if (!is_dense(layout) || (&operand != &destination && operand.offset % most_per_block != 0)) return false;
  }
  if (evaluation.dry()) evaluation.note({"kernel: random fill of ", shape.product(), " elements"});
  const index_t blocks = ceil_div(shape.product(), index_t{fill_packs} * elementwise_threads * width);
  launch_erased(evaluation, kernel, {blocks, elementwise_threads}, arguments);
  return true;
}

}  // namespace weft::detail
