/// @file
/// The GPU channelizer for plain stores: the fused kernel, and the general path behind it.
#include "core/dense.hpp"
#include "fft/steps.hpp"
#include "kernels/channelize/gpu_fused.hpp"

namespace weft::detail {
namespace {

template <class T>
struct BranchArguments {
  ChannelTiling tiling;
  BranchFilter filter;
  FilterRows<T> signals;
  AlignedComplex<real_t<T>>* out;  ///< Dense.
};

/// The slots of a run's rows in global memory.
template <class Real>
struct MemorySlots {
  AlignedComplex<Real>* first_row;
  index_t pitch;

  WEFT_DEVICE StridedCursor<AlignedComplex<Real>> from(int slot, int row) const {
    return {first_row + row * pitch + slot, pitch};
  }
};

/// The filter alone, one item to a thread.
template <class T>
WEFT_KERNEL(max_channel_threads)
branches_kernel(const BranchArguments<T> arguments) {
  using Real = real_t<T>;
  constexpr int run_rows = long_run_rows(sizeof(Real));
  const ChannelTiling& tiling = arguments.tiling;
  const BranchFilter& filter = arguments.filter;
  const ChannelShare share = tiling.share(static_cast<int>(blockIdx.x), static_cast<int>(threadIdx.x));
  const index_t row = share.block_row + tiling.row_offset(share.place, share.place.run * tiling.run_rows);
  if (share.idle || share.column >= filter.channels || row >= tiling.rows) return;
  const index_t signal = share.first_signal + share.place.signal;
  const MemorySlots<Real> slots{arguments.out + (signal * tiling.rows + row) * filter.channels,
                                index_t{tiling.period} * filter.channels};
  const auto window = direct_window<run_rows>(filter, arguments.signals[signal].samples, row);
  filter_column<T, run_rows>(filter, static_cast<const Real*>(filter.taps), window, filter.rotation(row),
                             tiling.rows_from(row, tiling.period), share.column, slots);
}

template <class T>
void filter_then_transform(const Evaluation& evaluation, const ChannelizeProblem& problem, const ChannelPlan& plan) {
  const RawTensor& out = problem.out;
  const int axis = out.layout.rank() - 1;
  const bool keeps_all = problem.bank.kept == problem.bank.channels;
  Dims shape = out.layout.shape;
  shape[axis] = problem.bank.channels;
  Temporary apart;
  if (!keeps_all || !is_dense(out.layout))
    apart = Temporary(evaluation, shape, out.element_size, "a channelizer's branches");
  const RawTensor branches = apart.owner() ? static_cast<const RawTensor&>(apart) : out;

  const Batched batch{&out.layout, 2};
  const FilterRows<T> signals(problem.signal, batch);
  BranchArguments<T> arguments{plan.shape.tiling, plan.shape.filter, signals,
                               reinterpret_cast<AlignedComplex<real_t<T>>*>(branches.first())};
  launch_channel_blocks(evaluation, plan, reinterpret_cast<const void*>(branches_kernel<T>), &arguments,
                        arguments.tiling);

  const FftAxis channels{axis, {}};
  const FftSpec spec =
      specify_fft(evaluation.function(), FftKind::forward, sizeof(real_t<T>), shape, {channels}, Norm::backward);
  run_fft(evaluation, spec, keeps_all ? out : branches, branches);
  if (!keeps_all) evaluation.copy(out, part_of(branches, axis, 0, problem.bank.kept));
}

}  // namespace

template <class T>
void channelize_on_gpu(const Evaluation& evaluation, const ChannelizeProblem& problem) {
  using Result = Complex<real_t<T>>;
  const ChannelPlan plan = plan_channels<T>(evaluation, problem);
  if (!plan.fused) return filter_then_transform<T>(evaluation, problem, plan);
  const RawTensor& out = problem.out;
  const PlainWriter<Result> writer{{static_cast<Result*>(out.data)}, {}};
  Operand operands[2];
  for (Operand& operand : operands) operand.set(out.layout, out.layout.rank(), sizeof(Result), out.data);
  launch_fused_channels<T>(evaluation, problem, plan, writer, operands);
}

template void channelize_on_gpu<float>(const Evaluation&, const ChannelizeProblem&);
template void channelize_on_gpu<double>(const Evaluation&, const ChannelizeProblem&);
template void channelize_on_gpu<cf32>(const Evaluation&, const ChannelizeProblem&);
template void channelize_on_gpu<cf64>(const Evaluation&, const ChannelizeProblem&);

}  // namespace weft::detail
