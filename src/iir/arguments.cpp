/// @file
/// Checking a recursive filter's arguments, and putting them in the kernels' order.
#include "dsl/iir.hpp"
#include "signal/time_axis.hpp"

namespace weft::detail::iir {
namespace {

constexpr index_t most_coefficients = index_t{1} << 24U;

}  // namespace

Tensor<double, 1> as_expression(const char* function, List list) {
  const Shape<1> shape{std::ssize(list)};
  const auto values = dense_tensor<double, 1>(shape, allocate_on_host(function, list.size() * sizeof(double)));
  std::copy(list.begin(), list.end(), values.data());
  return values;
}

Tensor<double, 2> as_expression(const char* function, Table table) {
  const Shape<2> shape{std::ssize(table), 6};
  const auto values = dense_tensor<double, 2>(shape, allocate_on_host(function, table.size() * 6 * sizeof(double)));
  double* to = values.data();
  for (const List& section : table) {
    if (section.size() != 6) fail(function, {"a section needs 6 coefficients, not ", section.size()});
    to = std::copy(section.begin(), section.end(), to);
  }
  return values;
}

StateShape state_shape(const char* function, const Dims& b, const Dims& a) {
  if (lesser(b[0], a[0]) < 1 || greater(b[0], a[0]) > most_coefficients) {
    fail(function, {"b and a need from 1 to 2^24 coefficients each, but have ", b[0], " and ", a[0]});
  }
  return {1, greater(b[0], a[0]) - 1};
}

StateShape state_shape(const char* function, const Dims& sections) {
  if (sections[0] < 1 || sections[0] > most_coefficients || sections[1] != 6) {
    fail(function, {"there must be from 1 to 2^24 sections of 6 coefficients, but their shape is ", sections});
  }
  return {sections[0], 2};
}

void check_state(const char* function, const StateShape& state, const Dims& signal, int axis, const Dims& zi) {
  const int first = zi.rank() - signal.rank();
  Dims expected;
  if (first > 0) expected.push_back(state.stages);
  for (int k = 0; k < signal.rank(); ++k) expected.push_back(k == axis ? state.delays : signal[k]);
  for (int k = 0; k < zi.rank(); ++k) {
    const bool broadcasts = zi[k] == 1 && k >= first && k != first + axis;
    if (zi[k] != expected[k] && !broadcasts) fail(function, {"zi must have shape ", expected, ", not ", zi});
  }
}

Signals signals_along(int axis, const RawTensor& out, const Segment& in, const RawTensor& zi) {
  Signals signals{with_time_last(out, axis), {with_time_last(in.block, axis), in.format}};
  if (zi.layout.rank() == 0) return signals;
  const int first = zi.layout.rank() - out.layout.rank();
  const Layout given = with_time_last(zi, first + axis).layout;
  signals.initial_state = zi;
  Layout& state = signals.initial_state.layout;
  state.shape = state.strides = {};
  const auto append = [&](index_t extent, index_t stride) {
    state.shape.push_back(extent);
    state.strides.push_back(stride);
  };
  const int last = given.rank() - 1;
  for (int k = first; k < last; ++k)
    append(signals.out.layout.shape[k - first], given.shape[k] > 1 ? given.strides[k] : 0);
  append(first > 0 ? given.shape[0] : 1, given.strides[0]);
  append(given.shape[last], given.strides[last]);
  return signals;
}

}  // namespace weft::detail::iir
