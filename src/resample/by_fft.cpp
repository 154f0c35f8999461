#include "resample/by_fft.hpp"

#include <numeric>

#include "conv/methods.hpp"
#include "conv/steps.hpp"
#include "core/dense.hpp"
#include "fft/steps.hpp"
#include "resample/pick_step.hpp"
#include "signal/time_axis.hpp"

namespace weft::detail::resampling {
namespace {

/// With fewer taps than this for each pair of phase and strand, no estimate is needed.
constexpr index_t few_terms = 32;

/// `tensor` with a new axis before its last.
RawTensor with_phases(RawTensor tensor, index_t phases, index_t stride) {
  if (tensor.layout.rank() == 0) return tensor;
  tensor.layout.shape.push_back(phases);
  tensor.layout.strides.push_back(stride);
  return with_time_last(tensor, tensor.layout.rank() - 2);
}

class ByFft {
 public:
  /// A factor that `up` and `down` share only skips taps.
  ByFft(const Evaluation& evaluation, const Operands& operands)
      : evaluation_(evaluation), operands_(operands), g_(operands.geometry), taps_(operands.taps) {
    const index_t common = std::gcd(g_.up, g_.down);
    taps_.layout.offset += g_.phase % common * taps_.layout.strides[0];
    taps_.layout.strides[0] *= common;
    g_.taps = ceil_div(g_.taps - g_.phase % common, common);
    g_.up /= common;
    g_.down /= common;
    g_.phase /= common;
    // A stretch fits a bound on memory, unless it would be so short that its overlap matters.
    const index_t elements = index_t{1} << (evaluation.on_gpu() ? 26U : 19U);
    const index_t samples = greater(elements / g_.rows / g_.up, 32 * ceil_div(g_.taps, g_.up));
    stretch_ = ceil_div(g_.outputs, greater<index_t>(g_.outputs / ceil_div(samples * g_.up, g_.down), 1));
  }

  bool is_faster() const {
    if (g_.taps / g_.up / g_.down < few_terms) return false;
    const auto outputs = static_cast<double>(g_.rows * g_.outputs);
    const int parts = operands_.types.complex_out() ? 2 : 1;
    const double each_product = evaluation_.on_gpu() ? 6.5e-5 : 0.04 / (1 << static_cast<int>(host_isa()));
    const double direct =
        each_product * outputs * static_cast<double>(g_.terms() * parts * (operands_.types.complex_taps ? 2 : 1));
    RawTensor filtered{nullptr, operands_.out.element_size, dense_layout(evaluation_.function(), shape_of(0))};
    const double stretches = static_cast<double>(g_.outputs) / static_cast<double>(stretch_);
    const double picking = is_plain() ? 0 : outputs * (evaluation_.on_gpu() ? 0.003 * parts : 1);
    return fft_nanoseconds(evaluation_, problem_of(filtered, 0, 0, g_.up)) * stretches + picking < direct;
  }

  void run(Handle<convolution::KeptSpectra>& kept) const {
    if (is_plain()) return filter(with_phases(operands_.out, 1, 0), 0, kept);
    // An explanation shows one stretch.
    for (index_t first = 0; first < (evaluation_.dry() ? 1 : g_.outputs); first += stretch_) {
      const Temporary filtered(evaluation_, shape_of(first), operands_.out.element_size, "each phase's outputs");
      filter(filtered, first, kept);
      convolution::with_floating_types(operands_.types,
                                       [&]<class Sample, class Tap>() { pick<Sample>(filtered, first); });
    }
  }

 private:
  bool is_plain() const { return g_.up == 1 && g_.down == 1; }
  int last_axis() const { return operands_.out.layout.rank() - 1; }
  index_t time_of(index_t output) const { return g_.phase + output * g_.down; }
  index_t end_of(index_t first) const { return lesser(first + stretch_, g_.outputs); }

  /// Of the filtered signal, for the stretch of outputs from `first` on.
  Dims shape_of(index_t first) const {
    Dims shape = operands_.out.layout.shape;
    shape[last_axis()] = g_.up;
    shape.push_back(time_of(end_of(first) - 1) / g_.up - time_of(first) / g_.up + 1);
    return shape;
  }

  /// For the phases from `begin` to `end`, with as many taps as the first of them has.
  convolution::Problem problem_of(const RawTensor& filtered, index_t first, index_t begin, index_t end) const {
    const index_t stride = taps_.layout.strides[0];
    const RawTensor out = part_of(filtered, last_axis(), begin, end);
    Dims shape = out.layout.shape;
    shape[last_axis() + 1] = ceil_div(g_.taps - begin, g_.up);
    RawTensor taps = taps_;
    taps.layout = {Shape<2>{end - begin, shape[last_axis() + 1]}, Shape<2>{stride, g_.up * stride},
                   taps_.layout.offset + begin * stride};
    taps.layout = broadcast_layout(evaluation_.function(), taps.layout, shape);
    Segment signal = since_start(operands_.signal);
    signal.block = with_phases(signal.block, end - begin, 0);
    signal.history = with_phases(signal.history, end - begin, 0);
    return {out, signal, taps, operands_.types, g_.first + time_of(first) / g_.up};
  }

  /// The early phases may have one tap more. A zero in its place would spread a NaN too far.
  void filter(const RawTensor& filtered, index_t first, Handle<convolution::KeptSpectra>& kept) const {
    const index_t bounds[] = {0, g_.taps % g_.up, g_.up};
    for (const int part : {0, 1}) {
      if (bounds[part] == bounds[part + 1]) continue;
      convolution::Problem problem = problem_of(filtered, first, bounds[part], bounds[part + 1]);
      problem.kept = &kept;
      solve(evaluation_, problem, ConvMethod::fft);
    }
  }

  template <class T>
  void pick(const RawTensor& filtered, index_t first) const {
    const RawTensor out = part_of(operands_.out, last_axis(), first, end_of(first));
    RawTensor rows = filtered;
    Dims shape = out.layout.shape;
    shape[last_axis()] = filtered.layout.size() / g_.rows;
    rows.layout = dense_layout(evaluation_.function(), shape);
    const PickOutputs<T> step{BatchLoops({rows}, {&out.layout}, {}),
                              {static_cast<T*>(filtered.data)},
                              shape[last_axis()] / g_.up,
                              Divider<std::uint64_t>(g_.up),
                              g_.down,
                              time_of(first) % g_.up,
                              static_cast<real_t<T>>(operands_.gain),
                              {reinterpret_cast<T*>(out.first())},
                              out.layout.strides[last_axis()],
                              end_of(first) - first};
    convolution::run_step(evaluation_, "resampling by picking from each phase's outputs", step,
                          g_.rows * step.lines_in_row(), lesser(step.outputs, step.line_length));
  }

  const Evaluation& evaluation_;
  const Operands& operands_;
  Geometry g_;
  RawTensor taps_;
  index_t stretch_;  ///< The outputs of each row that are made at a time.
};

}  // namespace

bool resample_by_fft(const Evaluation& evaluation, const Operands& operands, Handle<convolution::KeptSpectra>& kept) {
  if (operands.geometry.terms() < few_terms || operands.geometry.listed > 0) return false;
  if (operands.out.layout.rank() == max_rank) return false;  // The phases need an axis.
  const ByFft method(evaluation, operands);
  if (!method.is_faster()) return false;
  method.run(kept);
  return true;
}

}  // namespace weft::detail::resampling
