/// @file
/// Recursive filters, as in `scipy.signal`.
#pragma once

#include <initializer_list>

#include "dsl/streaming.hpp"
#include "dsl/transform.hpp"
#include "kernels/iir/problem.hpp"

namespace weft {
namespace detail {
namespace iir {

/// Coefficients in braces.
using List = std::initializer_list<double>;
using Table = std::initializer_list<List>;

/// Coefficients as an expression. Braces become doubles on the host.
Tensor<double, 1> as_expression(const char* function, List list);
Tensor<double, 2> as_expression(const char* function, Table table);
template <Expression C>
C as_expression(const char* /*function*/, const C& coefficients) {
  return coefficients;
}

template <class... C>
constexpr void check_coefficients() {
  static_assert(((C::rank * sizeof...(C) == 2 && Number<typename C::value_type>) && ...),
                "weft: a recursive filter needs numbers: b and a of rank 1, or sections of rank 2");
}

/// A tensor is read from whichever memory it is in, and only a lazy expression needs the executor.
template <class Coefficient, class Run, class C>
Tensor<const Coefficient, C::rank> in_memory(Run& evaluation, const C& c) {
  if constexpr (is_tensor<C> && std::is_same_v<typename C::value_type, Coefficient>) {
    return c;
  } else if constexpr (is_stored<C>) {
    const Host host{1};
    return kept_copy<Coefficient>(host, c);
  } else {
    return materialize<Coefficient>(evaluation, c, "a filter's coefficients");
  }
}

template <class Coefficient, class... Tensors>
Filter filter_of(const Evaluation& evaluation, const char* function, const Tensors&... tensors) {
  const Coefficients coefficients{function, raw(tensors)...};
  return Filter::from<Coefficient>(evaluation, coefficients);
}

}  // namespace iir

/// The inputs are the signal, its initial state if `Started`, and the coefficients.
template <class Sample, class Coefficient, int Rank, bool Started>
struct Recursion {
  using value_type = Sample;
  static constexpr int rank = Rank;
  Shape<Rank> shape;
  const char* function;
  int axis;

  template <class Run, class X, class... Rest>
  void run(Run& evaluation, const Tensor<Sample, Rank>& out, const X& x, const Rest&... rest) const {
    if constexpr (Started) {
      run_started(evaluation, out, x, rest...);
    } else {
      const RawTensor at_rest;
      run_from(evaluation, out, x, at_rest, rest...);
    }
  }

 private:
  template <class Run, class X, class Z, class... C>
  void run_started(Run& evaluation, const Tensor<Sample, Rank>& out, const X& x, const Z& zi, const C&... c) const {
    const auto state = materialize<Sample>(evaluation, zi, "a filter's initial state");
    run_from(evaluation, out, x, raw(state), c...);
  }

  template <class Run, class X, class... C>
  void run_from(Run& evaluation, const Tensor<Sample, Rank>& out, const X& x, const RawTensor& zi,
                const C&... c) const {
    const HeldSegment signal = segment_of<Sample>(evaluation, x);
    // The method depends on the coefficients' values, which a dry run does not compute.
    if (evaluation.dry() && !(is_stored<C> && ...)) return evaluation.note({"kernel: a recursive filter"});
    iir::Filter filter =
        iir::filter_of<Coefficient>(evaluation, function, iir::in_memory<Coefficient>(evaluation, c)...);
    filter.run<Sample, Coefficient>(evaluation, iir::signals_along(axis, raw(out), signal, zi));
  }
};

/// Stands for the initial state of a filter at rest.
struct AtRest {
  using value_type = float;
};

template <class X, class Z, class... C>
auto recursed(const char* function, const X& x, index_t axis, const Z& zi, const C&... c) {
  static_assert(X::rank >= 1 && Number<typename X::value_type>,
                "weft: a recursive filter needs a signal of numbers with at least one axis");
  iir::check_coefficients<C...>();
  using Sample = promote_t<typename X::value_type, typename Z::value_type, typename C::value_type..., float>;
  using Coefficient = Either<(is_complex<typename C::value_type> || ...), Sample, real_t<Sample>>;
  const iir::StateShape state = iir::state_shape(function, c.shape()...);
  const Recursion<Sample, Coefficient, X::rank, Expression<Z>> op{x.shape(), function,
                                                                  checked_axis(function, axis, x.shape())};
  if constexpr (Expression<Z>) {
    static_assert(X::rank < max_rank && Z::rank == X::rank + (sizeof...(C) == 1 ? 1 : 0),
                  "weft: lfilter's zi needs the signal's rank, which is at most 7, and sosfilt's one axis more");
    iir::check_state(function, state, x.shape(), op.axis, zi.shape());
    return transform(op, x, zi, c...);
  } else {
    return transform(op, x, c...);
  }
}

template <class T, int Rank>
class IirPolicy {
 public:
  using sample_type = T;
  using value_type = T;
  static constexpr const char* name = "IirFilter";
  static constexpr int output_rank = Rank;

  template <class Exec, class... C>
  explicit IirPolicy(const Exec& exec, const C&... c) {
    constexpr bool complex = (is_complex<typename C::value_type> || ...);
    using Coefficient = Either<complex, T, real_t<T>>;
    iir::check_coefficients<C...>();
    static_assert(is_complex<T> || !complex, "weft: an IirFilter with complex coefficients needs complex samples");
    iir::state_shape(name, c.shape()...);
    auto evaluation = exec.start(name);
    filter_ = iir::filter_of<Coefficient>(evaluation, name, iir::in_memory<Coefficient>(evaluation, c)...);
    run_ = &iir::Filter::run<T, Coefficient>;
  }

  index_t history() const { return filter_.history(); }
  index_t ready(index_t samples) const { return samples; }
  index_t total(index_t samples) const { return samples; }
  Shape<Rank> output_shape(const Shape<Rank>& shape) const { return shape; }

  template <class Exec>
  void start(const Exec& exec, const Shape<Rank>& chunk) {
    Shape<Rank + 1> shape{};
    for (int axis = 0; axis < Rank - 1; ++axis) shape[axis] = chunk[axis];
    shape[Rank - 1] = filter_.state_shape().stages;
    shape[Rank] = filter_.state_shape().delays;
    if (state_.shape() == shape && state_.buffer()) return;
    const auto next = exec.template empty<T>(shape);
    state_ = exec.template empty<T>(shape);
    next_state_ = next;
  }

  void run(const Evaluation& evaluation, const Tensor<T, Rank>& out, const Segment& segment) {
    const iir::Signals signals{raw(out), segment, segment.position > 0 ? raw(state_) : RawTensor(), raw(next_state_)};
    (filter_.*run_)(evaluation, signals);
    std::swap(state_, next_state_);
  }

 private:
  iir::Filter filter_;
  void (iir::Filter::*run_)(const Evaluation&, const iir::Signals&) = nullptr;
  Tensor<T, Rank + 1> state_;
  Tensor<T, Rank + 1> next_state_;
};

}  // namespace detail

/// Filters along one axis by the recurrence
///
///     a[0] y[n] = b[0] x[n] + b[1] x[n - 1] + ... - a[1] y[n - 1] - a[2] y[n - 2] - ...
///
/// It runs in parallel along a signal and across a batch, and is as accurate as the sequential recurrence. The result
/// has NumPy's promoted type, and at least float. A NaN or infinity never reaches an earlier output.
///
/// - `b` and `a` are expressions of rank 1, or braced lists, which hold doubles. The host reads them, so a tensor may
///   be in any memory, and one in host memory spares a GPU the wait.
/// - `x` is real or complex, with any strides.
/// - `axis` is the axis of time. The others are a batch.
/// - `zi` is SciPy's initial state: shaped like `x`, with the filter's order along `axis`. Its batch axes broadcast.
/// @ingroup filters
template <class B = detail::iir::List, class A = detail::iir::List, Expression X, class Z = detail::AtRest>
auto lfilter(const B& b, const A& a, const X& x, index_t axis = -1, const Z& zi = {}) {
  const char* const name = "lfilter";
  return detail::recursed(name, x, axis, zi, detail::iir::as_expression(name, b), detail::iir::as_expression(name, a));
}

/// `lfilter` by one second-order section after another, which stays accurate at high orders.
///
/// Each row of `sos` is `b0, b1, b2, a0, a1, a2`. `zi` has an axis of sections, and then the shape of `x` with 2 along
/// `axis`.
/// @ingroup filters
template <class Sections = detail::iir::Table, Expression X, class Z = detail::AtRest>
auto sosfilt(const Sections& sos, const X& x, index_t axis = -1, const Z& zi = {}) {
  return detail::recursed("sosfilt", x, axis, zi, detail::iir::as_expression("sosfilt", sos));
}

/// `lfilter` or `sosfilt` along the last axis of a signal that arrives in chunks of `Rank` axes.
///
/// Chunks are converted to `T`, which is float, double, `cf32` or `cf64`, and the coefficients to its precision. A
/// stream starts at rest. Each sample gives its output at once, so `flush` gives none.
/// @ingroup streaming
template <class Exec, class T, int Rank = 1>
class IirFilter : public Streaming<Exec, detail::IirPolicy<T, Rank>, Rank> {
  static_assert(std::is_floating_point_v<detail::real_t<T>>,
                "weft: an IirFilter computes in float, double, cf32 or cf64; its chunks may still be integers");

 public:
  /// Keeps a copy of the coefficients of `lfilter`.
  template <class B = detail::iir::List, class A = detail::iir::List>
  IirFilter(const Exec& exec, const B& b, const A& a)
      : Streaming<Exec, Policy, Rank>(exec, Policy(exec, detail::iir::as_expression(Policy::name, b),
                                                   detail::iir::as_expression(Policy::name, a))) {}

  /// Keeps a copy of the sections of `sosfilt`.
  template <class Sections = detail::iir::Table>
  IirFilter(const Exec& exec, const Sections& sos)
      : Streaming<Exec, Policy, Rank>(exec, Policy(exec, detail::iir::as_expression(Policy::name, sos))) {}

 private:
  using Policy = detail::IirPolicy<T, Rank>;
};

}  // namespace weft
