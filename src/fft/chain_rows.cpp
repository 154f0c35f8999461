#include "fft/chain_rows.hpp"

#include <cstdlib>

namespace weft::detail {

index_t start_of_crop(const Layout& view, const Dims& shape, int axis) {
  const Layout whole = dense_layout("fft", shape);
  for (int other = 0; other < shape.rank(); ++other) {
    if (other != axis && view.shape[other] != shape[other]) return -1;
    if (view.shape[other] > 1 && view.strides[other] != whole.strides[other]) return -1;
  }
  if (whole.size() == 0 || view.offset % whole.strides[axis] != 0) return -1;
  const index_t start = view.offset / whole.strides[axis];
  return start + view.shape[axis] <= shape[axis] ? start : -1;
}

bool feeds_whole_rows(const FftChain& chain, const Layout& view, const Dims& first_shape, const Dims& middle_shape) {
  const int axis = chain.axis();
  return chain.first.axes == chain.last.axes && chain.first.lengths == chain.last.lengths &&
         view.shape == first_shape && start_of_crop(view, first_shape, axis) == 0 &&
         middle_shape[axis] == first_shape[axis];
}

ChainRows::ChainRows(const FftChain& chain) {
  for (const Operand& operand : chain.operands) strides.push_back(operand.strides[chain.axis()]);
  batch = plan_loops(chain.shape, chain.operands, ~(1U << chain.axis()));
}

bool ChainRows::across(std::size_t operand) const {
  const Operand& row = batch.operands[operand];
  return batch.size() > 1 && row.element_size > 0 && row.strides[0] != 0 &&
         std::abs(row.strides[0]) < std::abs(strides[operand]);
}

std::string describe(const FftChain& chain, const ChainRows& rows) {
  const auto direction = [](const FftSpec& spec) { return spec.inverse() ? "inverse" : "forward"; };
  return join({is_real(chain.last.kind) ? "real " : "", chain.round_trip() ? direction(chain.first) : "",
               chain.round_trip() ? " and " : "", direction(chain.last), " FFT in ",
               chain.last.real_size == sizeof(float) ? "float" : "double", " of size ", chain.length(), ", ",
               rows.batch.text(), " rows"});
}

}  // namespace weft::detail
