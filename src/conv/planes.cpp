#include "conv/planes.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace weft::detail::convolution {
namespace {

Axis axis_of(const Problem& problem, int axis, index_t first) {
  const Layout& out = problem.out.layout;
  const Layout& signal = problem.signal.block.layout;
  const Layout& taps = problem.taps.layout;
  return {.outputs = out.shape[axis],
          .samples = signal.shape[axis],
          .taps = taps.shape[axis],
          .first = first,
          .out_step = out.strides[axis],
          .sample_step = signal.strides[axis],
          .tap_step = taps.strides[axis]};
}

}  // namespace

Planes::Planes(const Problem& problem)
    : columns(axis_of(problem, problem.last_axis(), problem.first)),
      block(problem.signal.block.first()),
      sample_size(problem.signal.block.element_size),
      format(problem.signal.format),
      history(problem.signal.history.first()),
      out(problem.out.first()),
      taps(problem.taps.first()) {
  columns.history = problem.signal.history_length();
  const Dims& shape = problem.out.layout.shape;
  const RawTensor* const tensors[] = {&problem.signal.block, &problem.signal.history, &problem.out, &problem.taps};
  Operand table[operands];
  for (int k = 0; k < operands; ++k) {
    table[k].set(tensors[k]->layout, shape.rank(), 1, nullptr);
    table[k].offset = 0;
  }
  Plan batch = plan_loops(shape, table, (1U << (shape.rank() - problem.axes)) - 1);
  if (problem.axes == 2) {
    rows = axis_of(problem, problem.last_axis() - 1, problem.first_row);
  } else {
    rows.outputs = rows.samples = std::exchange(batch.extents[0], 1);
    rows.sample_step = table[of_block].strides[0];
    history_row_step = table[of_history].strides[0];
    rows.out_step = table[of_out].strides[0];
    own_taps_step = rows.outputs > 1 ? table[of_taps].strides[0] : 0;
  }
  count = batch.size();
  loops.set(batch);
  for (int k = 0; k < operands; ++k) steps[k].set(table[k]);
}

bool Planes::shares_taps() const {
  const index_t* const strides = steps[of_taps].strides;
  return count == 1 || std::all_of(strides, strides + loops.rank, [](index_t stride) { return stride == 0; });
}

bool Planes::samples_run_down() const {
  return rows.samples > 1 && rows.sample_step != 0 && std::abs(rows.sample_step) < std::abs(columns.sample_step);
}

bool Planes::outputs_run_down() const {
  return rows.outputs > 1 && std::abs(rows.out_step) < std::abs(columns.out_step);
}

TileGrid::TileGrid(const Planes& planes, index_t rows, index_t columns)
    : rows_(planes.rows.outputs),
      columns_(planes.columns.outputs),
      tile_rows_(rows),
      tile_columns_(columns),
      rows_are_inner_(planes.samples_run_down() || planes.rows.sample_step == 0),
      inner_(rows_are_inner_ ? ceil_div(rows_, rows) : ceil_div(columns_, columns)),
      outer_(rows_are_inner_ ? ceil_div(columns_, columns) : ceil_div(rows_, rows)),
      count_(planes.count * static_cast<index_t>(inner_.divisor * outer_.divisor)) {}

double direct_nanoseconds(const Evaluation& evaluation, const Problem& problem) {
  const Planes planes(problem);
  if constexpr (has_gpu_backend) {
    if (evaluation.on_gpu()) return direct_nanoseconds_on_gpu(evaluation, planes, problem.types);
  }
  return direct_nanoseconds_on_host(planes, problem.types);
}

void run_direct(const Evaluation& evaluation, const Problem& problem) {
  const Planes planes(problem);
  if constexpr (has_gpu_backend) {
    if (evaluation.on_gpu()) return run_direct_on_gpu(evaluation, planes, problem.types);
  }
  run_direct_on_host(evaluation, planes, problem.types);
}

}  // namespace weft::detail::convolution
