#include "iir/head.hpp"

#include "gpu/for_each.hpp"
#include "kernels/signal/segment.hpp"

namespace weft::detail::iir {
namespace {

template <class Sample>
struct AddDelay {
  FilterRows<Sample> rows;  ///< Their samples are the delays.
  Sample* out;
  index_t out_stride;
  index_t length;

  /// `number` counts through the first `length` outputs of every row.
  WEFT_INLINE void operator()(index_t number) const {
    const auto row = rows[number / length];
    out[row.out + number % length * out_stride] += row.samples.inside(number % length);
  }
};

}  // namespace

template <class Sample>
void add_state(const Evaluation& evaluation, const RawTensor& out, const RawTensor& zi) {
  const int last = out.layout.rank() - 1;
  Segment delays{zi};
  Layout& layout = delays.block.layout;
  layout.shape = layout.strides = out.layout.shape;
  for (int axis = 0; axis <= last; ++axis) layout.strides[axis] = zi.layout.strides[axis < last ? axis : last + 1];
  layout.shape[last] = lesser(layout.shape[last], zi.layout.shape[last + 1]);
  if (layout.shape[last] == 0) return;
  const Batched outputs{&out.layout};
  const FilterRows<Sample> rows(delays, outputs);
  const AddDelay<Sample> add{rows, reinterpret_cast<Sample*>(out.first()), out.layout.strides[last],
                             layout.shape[last]};
  for_each_index(evaluation, "adding a filter's initial state", layout.size(), add);
}

template void add_state<float>(const Evaluation&, const RawTensor&, const RawTensor&);
template void add_state<double>(const Evaluation&, const RawTensor&, const RawTensor&);
template void add_state<cf32>(const Evaluation&, const RawTensor&, const RawTensor&);
template void add_state<cf64>(const Evaluation&, const RawTensor&, const RawTensor&);

}  // namespace weft::detail::iir
