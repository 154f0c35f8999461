/// @file
/// From a call's shapes and mode to the problem that the kernels solve.
#include <cstdlib>
#include <utility>

#include "kernels/conv/problem.hpp"
#include "signal/time_axis.hpp"

namespace weft::detail::convolution {
namespace {

/// An operand with the result's rank. One of rank 1 lies along `axis`, and another is aligned from the right.
Layout aligned(const Layout& operand, int rank, int axis) {
  const int start = operand.rank() == 1 ? axis : rank - operand.rank();
  Layout layout{.shape = {}, .strides = {}, .offset = operand.offset};
  for (int own = -start; own < rank - start; ++own) {
    const bool present = own >= 0 && own < operand.rank();
    layout.shape.push_back(present ? operand.shape[own] : 1);
    layout.strides.push_back(present && operand.shape[own] != 1 ? operand.strides[own] : 0);
  }
  return layout;
}

bool is_convolved(const Spec& spec, int axis) { return axis <= spec.axis && axis > spec.axis - spec.axes; }

/// An operand broadcast to the result's batch, with the convolved axes last.
RawTensor arranged(const Spec& spec, const RawTensor& operand) {
  const Layout layout = aligned(operand.layout, spec.shape.rank(), spec.axis);
  RawTensor result = operand;
  result.layout.shape = result.layout.strides = {};
  for (const bool convolved : {false, true}) {
    for (int axis = 0; axis < layout.rank(); ++axis) {
      if (is_convolved(spec, axis) != convolved) continue;
      result.layout.shape.push_back(convolved ? layout.shape[axis] : spec.shape[axis]);
      result.layout.strides.push_back(layout.strides[axis]);
    }
  }
  return result;
}

/// Drops the elements of `operand` along `axis` that meet none of the `others` in the `outputs` from `first` on.
void trim(Layout& operand, int axis, index_t others, index_t outputs, index_t& first) {
  const index_t start = greater<index_t>(first - (others - 1), 0);
  operand.shape[axis] = lesser(operand.shape[axis], first + outputs) - start;
  operand.offset += start * operand.strides[axis];
  first -= start;
}

}  // namespace

index_t output_count(Mode mode, index_t samples, index_t taps) {
  if (samples == 0 || mode == Mode::same) return samples;
  return mode == Mode::valid ? std::abs(samples - taps) + 1 : samples + (taps - 1);
}

index_t first_output(Mode mode, index_t samples, index_t taps) {
  return mode == Mode::full ? 0 : mode == Mode::same ? (taps - 1) / 2 : lesser(samples, taps) - 1;
}

Spec specify(const char* function, const Dims& signal, const Dims& taps, int axes, index_t axis, Mode mode,
             ConvMethod method) {
  const auto refuse = [&](const char* reason) {
    fail(function, {"a signal of shape ", signal, " and taps of shape ", taps, ": ", reason});
  };
  const Dims& wider = signal.rank() >= taps.rank() ? signal : taps;
  Spec spec{.shape = wider, .axis = checked_axis(function, axis, wider), .axes = axes, .mode = mode, .method = method};
  const int least_rank = lesser(signal.rank(), taps.rank());
  if (least_rank > 1 && spec.axis < wider.rank() - least_rank) refuse("one of them lacks the axis to convolve");

  const Dims x = aligned({signal, signal}, wider.rank(), spec.axis).shape;
  const Dims h = aligned({taps, taps}, wider.rank(), spec.axis).shape;
  bool signal_covers = true;
  bool taps_cover = true;
  for (int k = 0; k < wider.rank(); ++k) {
    if (is_convolved(spec, k)) {
      if (h[k] == 0) refuse("there are no taps");
      if (h[k] - 1 > INT64_MAX - x[k]) refuse("there are too many outputs");
      spec.shape[k] = output_count(mode, x[k], h[k]);
      signal_covers = signal_covers && x[k] >= h[k];
      taps_cover = taps_cover && h[k] >= x[k];
    } else {
      if (x[k] != h[k] && x[k] != 1 && h[k] != 1) refuse("their batch axes do not broadcast");
      spec.shape[k] = x[k] == 1 ? h[k] : x[k];
    }
  }
  if (mode == Mode::valid && !signal_covers && !taps_cover) refuse("mode valid needs one to cover the other");
  checked_size(function, spec.shape);
  return spec;
}

void check_taps(const char* function, const Dims& taps) {
  if (taps[taps.rank() - 1] == 0) fail(function, {"taps of shape ", taps, " are empty"});
}

void check_stream(const char* function, const Dims& chunk, const Dims& taps) {
  for (int back = 2; back <= taps.rank(); ++back) {
    const index_t extent = taps[taps.rank() - back];
    if (extent != 1 && extent != chunk[chunk.rank() - back]) {
      fail(function, {"taps of shape ", taps, " do not broadcast to the batch of a chunk of shape ", chunk});
    }
  }
}

void convolve(const Evaluation& evaluation, const Spec& spec, Types types, const RawTensor& out, const Segment& signal,
              const RawTensor& taps) {
  Problem problem{.out = arranged(spec, out),
                  .signal = {arranged(spec, signal.block), signal.format},
                  .taps = arranged(spec, taps),
                  .types = types,
                  .axes = spec.axes};
  Layout& x = problem.signal.block.layout;
  Layout& h = problem.taps.layout;
  index_t sample_count = 1;
  index_t tap_count = 1;
  for (int axis = x.rank() - spec.axes; axis < x.rank(); ++axis) {
    if (spec.reverse_taps) {
      h.offset += (h.shape[axis] - 1) * h.strides[axis];
      h.strides[axis] = -h.strides[axis];
    }
    index_t& first = axis == problem.last_axis() ? problem.first : problem.first_row;
    first = first_output(spec.mode, x.shape[axis], h.shape[axis]);
    trim(h, axis, x.shape[axis], problem.out.layout.shape[axis], first);
    sample_count *= x.shape[axis];
    tap_count *= h.shape[axis];
  }
  // The sum is symmetric, and every method is faster with the shorter operand as its taps.
  if (tap_count > sample_count && signal.format == SampleFormat::computed) {
    std::swap(problem.signal.block, problem.taps);
    std::swap(problem.types.complex_signal, problem.types.complex_taps);
    std::swap(problem.types.signal_bits, problem.types.tap_bits);
  }
  solve(evaluation, problem, spec.method);
}

void convolve_chunk(const Evaluation& evaluation, Mode mode, ConvMethod method, Types types, const RawTensor& out,
                    const Segment& signal, const RawTensor& taps, Handle<KeptSpectra>& kept) {
  const int last = out.layout.rank() - 1;
  Problem problem{.out = out,
                  .signal = since_start(signal),
                  .taps = arranged({out.layout.shape, last}, taps),
                  .types = types,
                  .kept = &kept};
  const index_t skipped = first_output(mode, signal.position + signal.length(), problem.tap_count());
  problem.first = skipped + signal.first_output - signal.position;
  solve(evaluation, problem, method);
}

}  // namespace weft::detail::convolution
