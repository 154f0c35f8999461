#include "fft/steps.hpp"

#include <utility>

namespace weft::detail {
namespace {

FftProblem along_one_axis(const FftProblem& problem, int which, FftKind kind, double scale, const RawTensor& out,
                          const RawTensor& in) {
  return {{kind, problem.real_size, Shape<1>{problem.axes[which]}, Shape<1>{problem.lengths[which]}, scale}, out, in};
}

}  // namespace

std::string FftProblem::describe() const {
  return join({is_real(kind) ? "real " : "", inverse() ? "inverse" : "forward", " FFT in ",
               real_size == sizeof(float) ? "float" : "double", " of size ", lengths});
}

FftSteps::~FftSteps() {
  while (first_ != nullptr) std::exchange(first_, first_->next)->~Step();
}

RawTensor FftSteps::temporary(const Dims& shape, index_t element_size, const char* purpose) {
  const Handle<Buffer> buffer = evaluation_->temporary(shape, element_size, purpose);
  add([buffer] {});
  return {buffer->data(), element_size, dense_layout(evaluation_->function(), shape), buffer.get()};
}

void FftSteps::add_copy(const RawTensor& to, const RawTensor& from) {
  add([this, to, from] { evaluation_->copy(to, from); });
}

void FftSteps::add_clear(const RawTensor& tensor) {
  add([this, tensor] { evaluation_->clear(tensor); });
}

void FftSteps::run() const {
  for (Step* step = first_; step != nullptr; step = step->next) step->run();
}

RawTensor part_of(RawTensor tensor, int axis, index_t first, index_t last) {
  tensor.layout.shape[axis] = last - first;
  if (tensor.data != nullptr) tensor.layout.offset += first * tensor.layout.strides[axis];
  return tensor;
}

void add_each_axis(FftSteps& steps, const FftProblem& problem, const FftBackEnd& back_end) {
  if (problem.axes.rank() == 1) return back_end(steps, problem);
  const int outer = static_cast<int>(problem.axes[0]);
  const FftKind outer_kind = problem.inverse() ? FftKind::inverse : FftKind::forward;
  if (problem.kind == FftKind::real_inverse) {
    Dims shape = problem.in.layout.shape;
    shape[outer] = problem.lengths[0];
    const RawTensor columns = steps.temporary(shape, problem.complex_size(), "the transformed columns");
    back_end(steps, along_one_axis(problem, 0, outer_kind, 1, columns, problem.in));
    back_end(steps, along_one_axis(problem, 1, problem.kind, problem.scale, problem.out, columns));
  } else {
    // Rows of padding would transform to zeros, so they are left for the second pass to supply.
    const RawTensor rows = part_of(problem.out, outer, 0, problem.in.layout.shape[outer]);
    back_end(steps, along_one_axis(problem, 1, problem.kind, 1, rows, problem.in));
    back_end(steps, along_one_axis(problem, 0, outer_kind, problem.scale, problem.out, rows));
  }
}

void run_fft_with(const FftBackEnd& back_end, const Evaluation& evaluation, const FftSpec& spec, const RawTensor& out,
                  const RawTensor& in) {
  FftProblem problem{spec, out, in};
  for (int which = 0; which < spec.axes.rank(); ++which) {
    index_t& extent = problem.in.layout.shape[static_cast<int>(spec.axes[which])];
    extent = lesser(extent, problem.input_length(which));
  }
  if (problem.in.layout.size() == 0) return evaluation.clear(out);

  FftSteps steps(evaluation);
  if (may_overlap(out, problem.in) && !same_elements(out, problem.in)) {
    const RawTensor copy =
        steps.temporary(problem.in.layout.shape, in.element_size, "an input that the output overlaps");
    steps.add_copy(copy, problem.in);
    problem.in = copy;
  }
  back_end(steps, problem);
  steps.run();
}

}  // namespace weft::detail
