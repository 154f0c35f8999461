/// @file
/// Running an expression: first its transforms, then one elementwise kernel, with temporaries only where needed.
#pragma once

#include "dsl/lowering.hpp"
#include "dsl/operators.hpp"
#include "kernels/gpu/elementwise.hpp"
#include "kernels/host/elementwise.hpp"

namespace weft::detail {

template <class Run, class Destination, class E>
void evaluate(Run& evaluation, const Destination& to, const E& x);

template <class T, std::size_t Rank>
Tensor<T, Rank> temporary(const Evaluation& evaluation, const Shape<Rank>& shape, const char* purpose) {
  return dense_tensor<T, Rank>(shape, evaluation.temporary(shape, sizeof(T), purpose));
}

template <class Run, class Base, class T, int Rank>
void run_transform(Run& evaluation, const Base& transform, const Tensor<T, Rank>& out) {
  if (out.size() == 0) return;
  unpack(transform.inputs, [&](const auto&... inputs) { transform.op.run(evaluation, out, inputs...); });
}

/// `x` with each transform run, and replaced by a view of its result.
template <class Run, class E>
decltype(auto) resolve(Run& evaluation, const E& x) {
  if constexpr (transform_count<E> == 0) {
    return x;
  } else if constexpr (is_map<E>) {
    return change_leaves<E::rank>(x, x.extents, [&](const auto& leaf) { return resolve(evaluation, leaf); });
  } else {
    return resolve_leaf(evaluation, x);
  }
}

template <class Run, class Op, class... Inputs, int Rank>
auto resolve_leaf(Run& evaluation, const Strided<Deferred<Op, Inputs...>, Rank>& x) {
  using T = typename Op::value_type;
  Handle<Buffer> result = evaluation.recall(x.base.identity);
  if (!result) {
    const auto out = temporary<T>(evaluation, x.base.op.shape, "a transform's result");
    run_transform(evaluation, x.base, out);
    result = out.buffer();
    evaluation.remember(x.base.identity, result);
  }
  return make_tensor<T, Rank>(static_cast<T*>(result->data()), x.layout, result);
}

template <class Run, class Leaf, int Rank>
auto resolve_leaf(Run& evaluation, const Strided<Flattened<Leaf>, Rank>& x) {
  using Resolved = Flattened<decltype(resolve(evaluation, x.base.leaf))>;
  return Strided<Resolved, Rank>{{}, {resolve(evaluation, x.base.leaf), x.base.transparent}, x.layout};
}

template <class Run, class Rule, class... Inputs, int Rank>
auto resolve_leaf(Run& evaluation, const Strided<Reindexed<Rule, Inputs...>, Rank>& x) {
  return unpack(x.base.inputs, [&](const auto&... inputs) {
    using Resolved = Reindexed<Rule, std::remove_cvref_t<decltype(resolve(evaluation, inputs))>...>;
    return Strided<Resolved, Rank>{{}, Resolved{x.base.rule, {{resolve(evaluation, inputs)}...}}, x.layout};
  });
}

/// The values of `x` as `T`s in memory: `x` itself if it is such a view, with any strides, and otherwise a temporary.
template <class T, class Run, class E>
Tensor<const T, E::rank> materialize(Run& evaluation, const E& x, const char* purpose) {
  using Resolved = std::remove_cvref_t<decltype(resolve(evaluation, x))>;
  const auto into_temporary = [&](const auto& values) {
    auto result = temporary<T>(evaluation, values.shape(), purpose);
    evaluate(evaluation, result, values);
    return result;
  };
  if constexpr (is_stored<Resolved> && std::is_same_v<typename E::value_type, T>) {
    const auto tensor = as_tensor(resolve(evaluation, x), into_temporary);
    declare_reads(evaluation, tensor);
    return tensor;
  } else {
    return into_temporary(x);
  }
}

/// One kernel. `x` has no transforms and has the destination's element type, and nothing is clobbered.
template <class Run, class Destination, class E>
void run_kernel(Run& evaluation, const Destination& to, const E& x) {
  if constexpr (is_tensor<Destination> && is_tensor<E>) {
    evaluation.copy(raw(to), raw(x));
  } else {
    const auto& map = as_map(x);
    auto program = program_of(map);
    auto destination = source_of(to);
    Dims shape = to.shape();
    Operand operands[1 + decltype(program)::count];
    list_operand(to, Destination::rank, operands[0]);
    list_operands(map, Destination::rank, operands + 1);
    if constexpr (is_reshape<Destination>) unflatten(destination, shape, operands, operands[0]);
    if constexpr (has_reshape<E>) unflatten(program.sources, shape, operands);
    run_elementwise(evaluation, shape, operands, destination, program);
  }
}

/// Calls `write(x)`, or `write(a temporary that holds x)` if writing `to` would change `x`.
template <class Run, class Destination, class E, class Write>
void write_unclobbered(Run& evaluation, const Destination& to, const E& x, const Write& write) {
  declare_reads(evaluation, x);
  if (!would_clobber(to, x)) return write(x);
  const auto result = temporary<typename E::value_type>(evaluation, to.shape(), "a result that overlaps its inputs");
  run_kernel(evaluation, result, x);
  write(result);
}

template <class Run, class Destination, class E>
void assign_elementwise(Run& evaluation, const Destination& to, const E& x) {
  write_unclobbered(evaluation, to, x, [&](const auto& values) { run_kernel(evaluation, to, values); });
}

/// Whether `leaf` is the whole result of its transform, as it comes, and `to` has its shape.
template <class Leaf, class Destination>
bool is_whole_result(const Leaf& leaf, const Destination& to) {
  const Dims shape = leaf.base.op.shape;
  return leaf.layout.shape == shape && Dims(to.shape()) == shape && is_dense(leaf.layout);
}

/// `to = transform`.
template <class Run, class T, int Rank, class Leaf>
bool run_in_place(Run& evaluation, const Tensor<T, Rank>& to, const Leaf& leaf) {
  using Op = typename decltype(leaf.base)::Operation;
  if constexpr (Op::rank == Rank) {
    constexpr bool handles_overlap = requires { requires Op::handles_overlap; };
    if (!is_whole_result(leaf, to) || (!handles_overlap && would_clobber(to, leaf))) return false;
    run_transform(evaluation, leaf.base, to);
    return true;
  } else {
    return false;
  }
}

template <class Formula, class T>
inline constexpr bool is_plain_sum =
    std::is_same_v<Formula, Apply<T, Ufunc<ops::add, Rule::arithmetic>, Tuple<Argument<T>, Argument<T>>>>;

// Named concepts, because nvcc's front end misjudges these as inline requirements and leaves kernels out.
template <class Op, class... Arguments>
concept Writes = requires(const Op& op, Arguments&... arguments) { op.write(arguments...); };
template <class Op, class... Arguments>
concept Accumulates = requires(const Op& op, Arguments&... arguments) { op.accumulate(arguments...); };

/// Runs the one transform of `map` so that it stores through the rest of `map`, if it knows how.
template <class Run, class T, int Rank, class M, class Leaf, class... Inputs>
bool run_fused(Run& evaluation, const Tensor<T, Rank>& to, const M& map, const Leaf& leaf, const Inputs&... inputs) {
  using Op = typename decltype(leaf.base)::Operation;
  const Op& op = leaf.base.op;
  if constexpr (Op::rank == Rank) {
    if (!is_whole_result(leaf, to) || would_clobber(to, map)) return false;
    const auto consumer = change_leaves<M::rank>(map, map.extents, [&](const auto& other) {
      if constexpr (std::is_same_v<decltype(other), const Leaf&>) {
        return Strided<Pending<typename Leaf::value_type>, Leaf::rank>{{}, {}, leaf.layout};
      } else {
        return other;
      }
    });
    if constexpr (Writes<Op, Run, decltype(to), decltype(consumer), const Inputs...>) {
      op.write(evaluation, to, consumer, inputs...);
      return true;
    } else if constexpr (is_plain_sum<decltype(map.formula), T> &&
                         Accumulates<Op, Run, decltype(to), const Inputs...>) {
      bool adds_to_itself = false;
      for_each_tensor(consumer, [&](const RawTensor& addend, bool in_step) {
        adds_to_itself = in_step && same_elements(addend, raw(to));
      });
      if (adds_to_itself) op.accumulate(evaluation, to, inputs...);
      return adds_to_itself;
    }
  }
  return false;
}

/// Evaluates `x` with no temporary for its transform's result, if that is possible.
template <class Run, class Destination, class E>
bool run_directly(Run& evaluation, const Destination& to, const E& x) {
  if constexpr (is_tensor<Destination> && is_transform<E>) {
    return run_in_place(evaluation, to, x);
  } else if constexpr (is_tensor<Destination> && is_map<E> && transform_count<E> == 1) {
    const auto attempt = [&](const auto& leaf) {
      if constexpr (is_transform<std::remove_cvref_t<decltype(leaf)>>) {
        return unpack(leaf.base.inputs,
                      [&](const auto&... inputs) { return run_fused(evaluation, to, x, leaf, inputs...); });
      } else {
        return false;
      }
    };
    return unpack(x.leaves, [&](const auto&... leaves) { return (attempt(leaves) || ...); });
  } else {
    return false;
  }
}

/// `to = x` for a writable view with at least one element. `x` has its element type, and broadcasts to it.
template <class Run, class Destination, class E>
void write_to(Run& evaluation, const Destination& to, const E& x) {
  declare_writes(evaluation, to);
  if (!run_directly(evaluation, to, x)) assign_elementwise(evaluation, to, resolve(evaluation, x));
}

/// `to = x`, broadcast and converted. Every check comes before the first write to `to`.
template <class Run, class Destination, class E>
void evaluate(Run& evaluation, const Destination& to, const E& x) {
  using T = typename Destination::value_type;
  if constexpr (!std::is_same_v<typename E::value_type, T>) {
    evaluate(evaluation, to, astype<T>(x));
  } else {
    check_broadcast(evaluation.function(), x.shape(), to.shape());
    if (to.size() > 0) write_to(evaluation, to, x);
  }
}

/// The same for the result of `eval`, which nobody sees if a check fails.
template <class Run, class Result, class E>
void write_new(Run& evaluation, const Result& to, const E& x) {
  if constexpr (std::is_same_v<Run, GpuEvaluation> && transform_count<E> > 0) {
    evaluation.write_unseen([&] { evaluate(evaluation, to, x); });
  } else {
    evaluate(evaluation, to, x);
  }
}

}  // namespace weft::detail
