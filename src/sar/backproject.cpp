/// @file
/// Runs a plan on either executor: the workspace, the batches of pulses and the explanation.
#include "sar/plan.hpp"

namespace weft::detail::sar {
namespace {

Backend backend_of(const Evaluation& evaluation) {
  if constexpr (has_gpu_backend) {
    if (evaluation.on_gpu()) return gpu_backend();
  }
  return host_backend();
}

Track track_of(const Operands& operands, index_t pulses) {
  Track track{Accessor<const double, 2>(operands.positions), {}, false, operands.common_range};
  if (RawTensor ranges = operands.reference_ranges; ranges.data != nullptr) {
    ranges.layout = broadcast_layout("sar_bp", ranges.layout, Shape<1>{pulses});
    track.ranges = Accessor<const double, 1>(ranges);
    track.has_ranges = true;
  }
  return track;
}

const char* arithmetic_name(Method method) {
  if (method == Method::all_double) return "all double";
  return method == Method::float_phase ? "float phase" : "double phase";
}

void explain(const Evaluation& evaluation, const Backend& backend, const Plan& plan, const RawTensor& profiles,
             bool accumulate) {
  const char* const ending = accumulate ? ", accumulating" : "";
  if (plan.method == Method::direct) {
    evaluation.note({"kernel: sar_bp direct, all double, ", accessor_name(profiles), ending});
  } else {
    const Scene& scene = plan.scene;
    evaluation.note({"kernel: sar_bp table of ", scene.table_width, " intervals a pulse, ", accessor_name(profiles),
                     ", batches: ", ceil_div(plan.pulses, plan.batch_pulses)});
    evaluation.note({"kernel: sar_bp tiles of ", scene.tiling.rows, " x ", scene.tiling.columns, ", ",
                     arithmetic_name(plan.method), ", ", backend.describe_windows(evaluation, plan), ending});
    evaluation.note({"  ranges: quadratic beyond ", scene.quadratic_beyond, " m, cubic beyond ", scene.cubic_beyond,
                     " m, series beyond ", scene.series_beyond, " m, otherwise exact"});
  }
  if (plan.slices > 1) evaluation.note({"kernel: sar_bp merge of ", plan.slices, " slices of the pulses"});
}

}  // namespace

void backproject(const Evaluation& evaluation, const Operands& operands, const PixelGrid& grid, const SarParams& params,
                 bool accumulate) {
  const index_t pulses = operands.profiles.layout.shape[0];
  const index_t bins = operands.profiles.layout.shape[1];
  if (pulses == 0 || bins < 2) {
    if (!accumulate) evaluation.clear(operands.image);
    return;
  }

  const bool in_double = operands.profiles.element_size == sizeof(cf64);
  SarParams effective = params;
  if (in_double) effective.precision = SarPrecision::all_double;
  const Backend backend = backend_of(evaluation);
  const Plan plan = make_plan(backend.machine(evaluation), grid, effective, pulses, bins);

  Handle<Buffer> placed;
  Handle<Buffer> table;
  Handle<Buffer> partial;
  if (plan.method != Method::direct) {
    placed = evaluation.temporary(Shape<1>{plan.batch_pulses}, sizeof(TabledPulse), "a batch of pulses");
    table = evaluation.temporary(Shape<2>{plan.batch_pulses, plan.scene.table_width}, interval_bytes(plan.method),
                                 "their intervals");
  }
  if (plan.slices > 1) {
    partial = evaluation.temporary(Shape<3>{plan.slices, grid.rows, grid.columns}, sizeof(cf64), "partial sums");
  }
  if (evaluation.dry()) {
    explain(evaluation, backend, plan, operands.profiles, accumulate);
    return;
  }

  const Dims& strides = operands.image.layout.strides;
  const Sums image{operands.image.first(), 0, strides[0], strides[1], in_double, accumulate};
  Batch batch{.plan = plan,
              .track = track_of(operands, pulses),
              .sums = partial ? Sums{partial->data(), plan.pixels(), grid.columns, 1, true, false} : image,
              .first_pulse = 0,
              .pulses = 0,
              .placed = placed ? static_cast<TabledPulse*>(placed->data()) : nullptr,
              .table = table ? table->data() : nullptr};
  for (; batch.first_pulse < pulses; batch.first_pulse += batch.pulses) {
    batch.pulses = lesser(plan.batch_pulses, pulses - batch.first_pulse);
    backend.run_batch(evaluation, batch, operands.profiles);
    batch.sums.add = true;
  }
  if (partial) backend.merge(evaluation, {batch.sums, image, plan.slices, plan.pixels(), grid.columns});
}

}  // namespace weft::detail::sar
