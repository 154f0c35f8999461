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

Track track_of(const Request& request, const Operands& operands, index_t pulses) {
  Track track{
      .transmitters = Accessor<const double, 2>(operands.geometry[positions_role]),
      .receivers = Accessor<const double, 2>(operands.geometry[request.bistatic ? receivers_role : positions_role]),
      .ranges = {},
      .legs = request.bistatic ? 2 : 1,
      .has_ranges = request.has_ranges,
      .common_range = request.common_range};
  if (request.has_ranges) {
    RawTensor ranges = operands.geometry[ranges_role];
    ranges.layout = broadcast_layout("sar_bp", ranges.layout, Shape<1>{pulses});
    track.ranges = Accessor<const double, 1>(ranges);
  }
  return track;
}

Pixels pixels_of(const Request& request, const RawTensor& values) {
  if (request.placement == Placement::grid) return {};
  const Dims& strides = values.layout.strides;
  return {request.placement, request.up, reinterpret_cast<const double*>(values.first()),
          strides[0],        strides[1], request.placement == Placement::points ? strides[2] : 0};
}

/// The most parts that the pixels are bounded in.
constexpr index_t box_parts = 1024;

/// Bounds parts of the pixels, and then the corners of those boxes. There must be room for one more box.
const Box* find_bounds(const Evaluation& evaluation, const Backend& backend, const Batch& batch, Box* boxes) {
  const index_t parts = lesser(ceil_div<index_t>(batch.plan.pixels(), 512), box_parts);
  backend.bound(evaluation, {batch.pixels, batch.plan.scene.grid, boxes, parts});
  const Pixels corners{Placement::points, {}, reinterpret_cast<const double*>(boxes), 6, 3, 1};
  backend.bound(evaluation, {corners, {parts, 2, {}, {}, {}}, boxes + parts, 1});
  return boxes + parts;
}

SarPrecision precision_for(SarPrecision wanted, bool double_profiles, const Machine& machine) {
  if (double_profiles) return SarPrecision::all_double;
  if (wanted != SarPrecision::automatic) return wanted;
  return machine.slow_double ? SarPrecision::no_double : SarPrecision::mixed;
}

const char* arithmetic_name(Method method) {
  if (method == Method::all_double) return "all double";
  if (method == Method::quick_split) return "no double";
  if (method == Method::careful_split) return "no double, careful";
  return method == Method::float_phase ? "float phase" : "double phase";
}

void explain(const Evaluation& evaluation, const Backend& backend, const Plan& plan, const RawTensor& profiles,
             bool accumulate) {
  const char* const ending = accumulate ? ", accumulating" : "";
  if (plan.method == Method::direct) {
    evaluation.note({"kernel: sar_bp direct, all double, ", accessor_name(profiles), ending});
  } else {
    const Scene& scene = plan.scene;
    if (plan.find_bounds) evaluation.note({"kernel: sar_bp bounds of the pixels, in two passes"});
    evaluation.note({"kernel: sar_bp table of ", scene.table_width, " intervals a pulse, ", accessor_name(profiles),
                     ", batches: ", ceil_div(plan.pulses, plan.batch_pulses)});
    evaluation.note({"kernel: sar_bp tiles of ", scene.tiling.rows, " x ", scene.tiling.columns, ", ",
                     arithmetic_name(plan.method), ", ", backend.describe_windows(evaluation, plan), ending});
    if (plan.placement == Placement::grid) {
      evaluation.note({"  ranges: quadratic beyond ", scene.limits.quadratic, " m, cubic beyond ", scene.limits.cubic,
                       " m, series beyond ", scene.limits.series, " m, otherwise exact"});
    } else {
      evaluation.note({"  ranges: by the bounds of each tile's pixels"});
    }
  }
  if (plan.slices > 1) evaluation.note({"kernel: sar_bp merge of ", plan.slices, " slices of the pulses"});
}

}  // namespace

void backproject(const Evaluation& evaluation, const Request& request, const Operands& operands, bool accumulate) {
  const PixelGrid& grid = request.grid;
  const index_t pulses = operands.profiles.layout.shape[0];
  const index_t bins = operands.profiles.layout.shape[1];
  if (pulses == 0 || bins < 2) {
    if (!accumulate) evaluation.clear(operands.image);
    return;
  }

  const bool in_double = operands.profiles.element_size == sizeof(cf64);
  const Backend backend = backend_of(evaluation);
  const Machine machine = backend.machine(evaluation, request.placement);
  Request settled = request;
  settled.params.precision = precision_for(request.params.precision, in_double, machine);
  const Plan plan = make_plan(machine, settled, pulses, bins);

  Handle<Buffer> placed;
  Handle<Buffer> table;
  Handle<Buffer> boxes;
  Handle<Buffer> partial;
  if (plan.method != Method::direct) {
    placed = evaluation.temporary(Shape<1>{plan.batch_pulses}, sizeof(TabledPulse), "a batch of pulses");
    table = evaluation.temporary(Shape<2>{plan.batch_pulses, plan.scene.table_width}, interval_bytes(plan.method),
                                 "their intervals");
  }
  if (plan.find_bounds) boxes = evaluation.temporary(Shape<1>{box_parts + 1}, sizeof(Box), "boxes around pixels");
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
              .track = track_of(request, operands, pulses),
              .pixels = pixels_of(request, operands.geometry[pixels_role]),
              .sums = partial ? Sums{partial->data(), plan.pixels(), grid.columns, 1, true, false} : image,
              .first_pulse = 0,
              .pulses = 0,
              .placed = placed ? static_cast<TabledPulse*>(placed->data()) : nullptr,
              .table = table ? table->data() : nullptr,
              .bounds = nullptr};
  if (boxes) batch.bounds = find_bounds(evaluation, backend, batch, static_cast<Box*>(boxes->data()));
  for (; batch.first_pulse < pulses; batch.first_pulse += batch.pulses) {
    batch.pulses = lesser(plan.batch_pulses, pulses - batch.first_pulse);
    backend.run_batch(evaluation, batch, operands.profiles);
    batch.sums.add = true;
  }
  if (partial) backend.merge(evaluation, {batch.sums, image, plan.slices, plan.pixels(), grid.columns});
}

}  // namespace weft::detail::sar
