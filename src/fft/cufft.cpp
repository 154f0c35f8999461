/// @file
/// Transforms through cuFFT, with a copy on each side whose layout it cannot take.
#include <algorithm>
#include <utility>

#include "core/context.hpp"
#include "core/dense.hpp"
#include "fft/back_ends.hpp"
#include "fft/cufft_plan.hpp"
#include "fft/plan_cache.hpp"
#include "fft/rows.hpp"

namespace weft::detail {
namespace {

/// One call's share of a batch. It bounds the work area, and cuFFT takes only some lengths beyond 2^32 values.
constexpr index_t most_values_per_call = index_t{1} << 28;

/// Whether cuFFT can address this side of the problem, leaving aside whether the batch axes merge.
bool suits_cufft(const FftProblem& problem, const RawTensor& tensor) {
  const Layout& layout = tensor.layout;
  const index_t stride = layout.strides[problem.axis()];
  if (reinterpret_cast<std::uintptr_t>(tensor.first()) % problem.complex_size() != 0) return false;
  if (is_real(problem.kind) && stride != 1) return false;  // strided real transforms may overwrite their input
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.strides[axis] <= 0 && layout.shape[axis] > 1) return false;
  }
  if (problem.axes.rank() == 1) return stride > 0;
  const index_t outer = layout.strides[static_cast<int>(problem.axes[0])];
  return stride == 1 && outer >= layout.shape[problem.axis()];
}

bool reads_directly(const FftProblem& problem) {
  if (problem.kind == FftKind::real_inverse || !suits_cufft(problem, problem.in)) return false;
  for (int which = 0; which < problem.axes.rank(); ++which) {
    if (problem.in.layout.shape[static_cast<int>(problem.axes[which])] != problem.lengths[which]) return false;
  }
  return problem.kind == FftKind::real_forward || problem.in.element_size == problem.complex_size();
}

/// A temporary of this shape whose transformed axis is its fastest.
RawTensor rows_temporary(FftSteps& steps, const Dims& shape, int axis, index_t element_size, const char* purpose) {
  RawTensor tensor = steps.temporary(shape, element_size, purpose);
  index_t stride = shape[axis];
  for (int other = shape.rank() - 1; other >= 0; --other) {
    tensor.layout.strides[other] = other == axis ? 1 : std::exchange(stride, stride * shape[other]);
  }
  return tensor;
}

/// A copy of the input that is padded, of cuFFT's type, and free to be overwritten.
RawTensor stage_input(FftSteps& steps, const FftProblem& problem) {
  const int axis = problem.axis();
  const index_t count = problem.in.layout.shape[axis];
  Dims shape = problem.in.layout.shape;
  shape[axis] = problem.input_length(0);
  const index_t size = problem.kind == FftKind::real_forward ? problem.in.element_size : problem.complex_size();
  const RawTensor staged = rows_temporary(steps, shape, axis, size, "cuFFT's input");
  const RawTensor filled = part_of(staged, axis, 0, count);
  const auto real_size = static_cast<index_t>(problem.real_size);
  const bool widens = size != problem.in.element_size;
  steps.add_clear(part_of(staged, axis, widens ? 0 : count, shape[axis]));
  steps.add_copy(widens ? component(filled, real_size, 0) : filled, problem.in);
  if (problem.kind == FftKind::real_inverse) {
    // cuFFT's result is undefined unless these bins are real.
    steps.add_clear(component(part_of(staged, axis, 0, 1), real_size, 1));
    if (problem.length() % 2 == 0)
      steps.add_clear(component(part_of(staged, axis, shape[axis] - 1, shape[axis]), real_size, 1));
  }
  return staged;
}

CufftPlan::Strides strides_of(const FftProblem& problem, const RawTensor& tensor, const FftSignal& signal) {
  const Layout& layout = tensor.layout;
  const int first_axis = static_cast<int>(problem.axes[0]);
  const index_t whole = layout.strides[first_axis] * layout.shape[first_axis];
  return {layout.strides[problem.axis()], problem.axes.rank() > 1 ? layout.strides[first_axis] : 1,
          signal.row_strides[0] != 0 ? signal.row_strides[0] / tensor.element_size : whole};
}

/// The calls of cuFFT for a problem that it can take as it is, but for the scale.
void add_calls(FftSteps& steps, const FftProblem& problem, const FftRows& rows) {
  const Evaluation& evaluation = steps.evaluation();
  if (evaluation.dry())
    return steps.add([&evaluation, problem] { evaluation.note({"kernel: cuFFT, ", problem.describe()}); });

  CufftPlan::Key key{is_real(problem.kind) ? problem.kind : FftKind::forward,
                     problem.real_size,
                     problem.lengths,
                     0,
                     strides_of(problem, problem.out, rows.out),
                     strides_of(problem, problem.in, rows.in)};
  // An even share keeps real rows aligned as complex numbers, as cuFFT requires.
  const index_t share = std::max<index_t>(most_values_per_call / problem.lengths.product() / 2, 1) * 2;
  std::shared_ptr<CufftPlan> plan;
  void* work = nullptr;
  index_t work_bytes = 0;
  for (index_t first = 0; first < rows.batch.rows; first += share) {
    key.batch = std::min(share, rows.batch.rows - first);
    plan = evaluation.context().cache<PlanCache<CufftPlan::Key, CufftPlan>>().get(key, evaluation);
    if (std::cmp_greater(plan->work_bytes(), work_bytes)) {
      work_bytes = static_cast<index_t>(plan->work_bytes());
      work = steps.temporary(Shape<1>{work_bytes}, 1, "cuFFT's work area").data;
    }
    steps.add([&evaluation, plan, work, inverse = problem.inverse(), out = rows.out.row(rows.batch, first),
               in = rows.in.row(rows.batch, first)] {
      const PhaseTimer timer(evaluation.context(), Phase::kernels);
      plan->run(evaluation, inverse, out, in, work);
    });
  }
}

void add_scaling(FftSteps& steps, const FftProblem& problem, const FftRows& rows) {
  const auto size = static_cast<index_t>(problem.real_size);
  const Layout layout{Shape<3>{rows.batch.rows, rows.out.count, rows.out.real ? 1 : 2},
                      Shape<3>{rows.out.row_strides[0] / size, rows.out.stride / size, 1}};
  const RawTensor reals{rows.out.data, size, layout, problem.out.buffer};
  steps.add(
      [&evaluation = steps.evaluation(), reals, scale = problem.scale] { scale_on_gpu(evaluation, reals, scale); });
}

}  // namespace

bool cufft_suffices(const FftProblem& problem) {
  const bool has_unit_length = std::ranges::count(problem.lengths, 1) > 0;
  return problem.scale == 1 && !has_unit_length && reads_directly(problem) && suits_cufft(problem, problem.out) &&
         rows_of(problem).batch.rank == 1;
}

void add_cufft(FftSteps& steps, const FftProblem& problem) {
  FftProblem staged = problem;
  const auto batch_merges = [](const FftProblem& candidate) { return rows_of(candidate).batch.rank == 1; };
  FftProblem output_alone = problem;
  output_alone.in = problem.out;
  const auto stage_output = [&] {
    staged.out =
        rows_temporary(steps, problem.out.layout.shape, problem.axis(), problem.out.element_size, "cuFFT's output");
  };
  const bool output_suits = suits_cufft(problem, problem.out) && batch_merges(output_alone);
  if (!output_suits) stage_output();
  if (!reads_directly(staged) || !batch_merges(staged)) staged.in = stage_input(steps, problem);
  // The output's batch axes may merge, but in another order than a temporary's.
  const bool order_differs = !batch_merges(staged);
  if (order_differs) stage_output();

  const FftRows rows = rows_of(staged);
  add_calls(steps, staged, rows);
  if (problem.scale != 1) add_scaling(steps, staged, rows);
  if (!output_suits || order_differs) steps.add_copy(problem.out, staged.out);
}

}  // namespace weft::detail
