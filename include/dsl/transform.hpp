/// @file
/// The node for an operation that is not elementwise, such as `fft` or `sum`.
#pragma once

#include "dsl/nodes.hpp"
#include "kernels/core/evaluation.hpp"

namespace weft::detail {

/// The dense result of `op` on `inputs`, which has not been computed yet.
///
/// An `Op` holds parameters only, and has:
/// - `value_type`, `rank` and `shape`, for its result;
/// - `run(evaluation, out, inputs...)`, where `out` is a checked tensor of any strides with at least one element.
///
/// It may also have:
/// - `handles_overlap = true`, without which `out` never overlaps an input;
/// - `accumulate(evaluation, out, inputs...)`, which serves `assign(out, out + op)`;
/// - `write(evaluation, out, consumer, inputs...)`, which stores through any `Map` of its result (see `Writer`).
template <class Op, class... Inputs>
struct Deferred {
  using value_type = typename Op::value_type;
  using Operation = Op;
  static constexpr int transforms = 1;
  Op op;
  Tuple<Inputs...> inputs;
  std::uint64_t identity;  ///< Shared by copies, so that one evaluation runs the transform once.
};

template <class E>
inline constexpr bool is_transform = false;
template <class Op, class... Inputs, int Rank>
inline constexpr bool is_transform<Strided<Deferred<Op, Inputs...>, Rank>> = true;

/// Marks the place of a transform's result in the `Map` that consumes it.
template <class T>
struct Pending {
  using value_type = T;
  static constexpr int transforms = 0;
};

template <class Op, Expression... Inputs>
auto transform(const Op& op, const Inputs&... inputs) {
  return dense_leaf<Op::rank>("transform", Deferred<Op, Inputs...>{op, {{inputs}...}, new_identity()}, op.shape);
}

}  // namespace weft::detail
