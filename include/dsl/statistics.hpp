/// @file
/// Means, variances, norms and softmax. They take their axes as the functions of `reductions.hpp` do.
#pragma once

#include "dsl/folding.hpp"
#include "kernels/gpu/softmax.hpp"

namespace weft {
namespace detail {

/// The type that a statistic of `E` is stored in, given the one that the caller named.
template <class T, class E>
struct Statistic {
  using Stored = named_t<T, mean_t<typename E::value_type>>;
  using Computed = computed_t<Stored>;
  using Real = real_t<Computed>;
  static_assert(Number<typename E::value_type> && !Whole<Stored> && Convertible<Stored, typename E::value_type>,
                "weft: a statistic needs numbers, and a floating-point or complex type that they convert to");
};

template <class T, class E, class Asked>
auto mean_over(const E& x, const Asked& request) {
  using S = Statistic<T, E>;
  const MeanReducer<typename S::Computed> reducer{{}, static_cast<typename S::Real>(request.count)};
  return reduction<typename S::Stored>(reducer, x, request);
}

template <class T, class E, class Asked>
auto var_over(const E& x, const Asked& request, bool takes_root = false) {
  using S = Statistic<T, E>;
  const index_t divisor = request.count == 0 ? 0 : greater<index_t>(request.count - request.ddof, 0);
  const VarianceReducer<typename S::Computed> reducer{static_cast<typename S::Real>(divisor), takes_root};
  return reduction<real_t<typename S::Stored>>(reducer, x, request);
}

template <class T, class E, class Asked>
auto stddev_over(const E& x, const Asked& request) {
  return var_over<T>(x, request, true);
}

template <class T, bool Squared>
struct Magnitude {
  template <class In>
  WEFT_INLINE real_t<T> operator()(const In& x) const {
    return Squared ? math::abs2(convert<T>(x)) : math::abs(convert<T>(x));
  }
};

template <template <class> class Reducer, bool Squared, class T, class E, class Asked>
auto magnitudes_over(const E& x, const Asked& request) {
  using S = Statistic<T, E>;
  return reduction<real_t<typename S::Stored>>(
      Reducer<typename S::Real>{}, apply(request.function, Magnitude<typename S::Computed, Squared>{}, x), request);
}

// clang-format off
template <class T, class E, class Asked>
auto norm_over(const E& x, const Asked& request) { return magnitudes_over<RootSumReducer, true, T>(x, request); }
template <class T, class E, class Asked>
auto norm1_over(const E& x, const Asked& request) { return magnitudes_over<SumReducer, false, T>(x, request); }
template <class T, class E, class Asked>
auto norm_inf_over(const E& x, const Asked& request) { return magnitudes_over<PeakReducer, false, T>(x, request); }
// clang-format on

template <class Result>
struct ShareOfExponentials {
  template <class In, class Real>
  WEFT_INLINE Result operator()(const In& x, const Exponentials<Real>& total) const {
    return convert<Result>(math::exp(convert<Real>(x) - total.peak) / total.sum);
  }
};

template <class Result, int Rank>
struct Softmax {
  using value_type = Result;
  using Real = computed_t<Result>;
  static constexpr int rank = Rank;
  Shape<Rank> shape;
  unsigned axes;

  template <class Run, class Input>
  void run(Run& evaluation, const Tensor<Result, Rank>& out, const Input& input) const {
    const auto values = as_map(resolve(evaluation, input));
    declare_reads(evaluation, values);
    if (run_in_registers(evaluation, out, values)) return;

    Shape<Rank> lines = shape;
    for (int axis = 0; axis < Rank; ++axis) lines[axis] = (axes >> axis & 1U) != 0 ? 1 : shape[axis];
    const auto totals = temporary<Exponentials<Real>>(evaluation, lines, "the sums of exponentials");
    Reduction<ExponentialsReducer<Real>, Exponentials<Real>, Rank>{lines, axes, {}}.run(evaluation, totals, values);
    run_kernel(evaluation, out, apply("softmax", ShareOfExponentials<Result>{}, values, totals));
  }

 private:
  template <class Values>
  bool run_in_registers(const HostEvaluation& /*evaluation*/, const Tensor<Result, Rank>& /*out*/,
                        const Values& /*values*/) const {
    return false;
  }

  template <class Values>
  bool run_in_registers(const GpuEvaluation& evaluation, const Tensor<Result, Rank>& out, const Values& values) const {
    const auto reader = program_of(values);
    constexpr int reads = decltype(reader)::count;
    Operand kept[reads + 1];
    Operand along[reads + 1];
    list_operands(values, Rank, kept);
    list_operand(out, Rank, kept[reads]);
    return run_softmax<Real>(evaluation, plan_reduction(shape, axes, kept, along), reader, source_of(out));
  }
};

template <class T, class E, class Asked>
auto softmax_over(const E& x, const Asked& request) {
  using Result = typename Statistic<T, E>::Stored;
  static_assert(!is_complex<Result>, "weft: softmax needs real elements");
  static_assert(!Asked::keeps_dims && !Asked::has_ddof, "weft: softmax takes only axes");
  return transform(Softmax<Result, E::rank>{x.shape(), request.bits}, x);
}

}  // namespace detail

/// @addtogroup reductions
/// @{

/// The mean, which is double for integers, and NaN for an empty axis.
WEFT_REDUCTION(mean)
/// The mean of `abs2(x - mean(x))`, in one pass that a large mean does not disturb. It also takes a `Ddof`.
WEFT_REDUCTION(var)
/// The square root of `var`: NumPy's `std`.
WEFT_REDUCTION(stddev)
/// The Euclidean norm, `sqrt(sum(abs2(x)))`. Over two axes it is the Frobenius norm.
WEFT_REDUCTION(norm)
/// The sum of the magnitudes.
WEFT_REDUCTION(norm1)
/// The greatest magnitude, or 0 for an empty axis.
WEFT_REDUCTION(norm_inf)
/// `exp(x) / sum(exp(x), axes, keepdims)`, without overflow on the way. As in SciPy, the default is every axis.
WEFT_REDUCTION(softmax)

/// @}

}  // namespace weft
