/// @file
/// The transforms behind `fft` and its relatives, and how an expression around them becomes one chain.
///
/// Lengths and strides are run-time values, so each chain is compiled both as one kernel and as separate passes.
#pragma once

#include "dsl/evaluate.hpp"
#include "kernels/fft/chain_kernel.hpp"

namespace weft::detail {

/// A transform from memory to memory, by code in the library.
template <class In, class Out, int Rank>
struct Fourier {
  using value_type = Out;
  static constexpr int rank = Rank;
  static constexpr bool handles_overlap = true;
  Shape<Rank> shape;
  FftSpec spec;

  template <class Run, class Input>
  void run(Run& evaluation, const Tensor<Out, Rank>& out, const Input& input) const {
    const auto values = materialize<In>(evaluation, input, "a Fourier transform's input");
    run_fft(evaluation, spec, raw(out), raw(values));
  }
};

/// Whether `E` will be `T`s in memory once its transforms have run, so that a chain would save nothing before it.
template <class E, class T>
inline constexpr bool ends_in_memory = (is_stored<E> || is_transform<E>) && std::is_same_v<typename E::value_type, T>;

template <class Run, class T, int Rank, class M>
void write_chain(Run& evaluation, const Tensor<T, Rank>& to, const M& map);

/// A transform along one axis, which can share a kernel with what surrounds it.
template <FftKind Kind, class In, class Out, int Rank>
struct RowFourier : Fourier<In, Out, Rank> {
  using Alone = Fourier<In, Out, Rank>;
  using Sample = In;
  static constexpr FftKind kind = Kind;

  template <class Run, class Input>
  void run(Run& evaluation, const Tensor<Out, Rank>& out, const Input& input) const {
    if constexpr (ends_in_memory<Input, In>) {
      Alone::run(evaluation, out, input);
    } else {
      write_chain(evaluation, out, as_map(transform(*this, input)));
    }
  }
};

/// Whether `Leaf` is a `RowFourier` with all `Rank` axes of the expression that it is in.
template <class Leaf, int Rank>
inline constexpr bool is_link = false;
template <FftKind Kind, class In, class Out, int Rank, class Input>
inline constexpr bool is_link<Strided<Deferred<RowFourier<Kind, In, Out, Rank>, Input>, Rank>, Rank> = true;

constexpr int first_true(std::initializer_list<bool> flags) {
  for (const bool& flag : flags) {
    if (flag) return static_cast<int>(&flag - flags.begin());
  }
  return -1;
}

/// The number of a `Map`'s first such leaf, or -1.
template <class E>
inline constexpr int link_of = -1;
template <class Formula, int Rank, class... Leaves>
inline constexpr int link_of<Map<Formula, Rank, Leaves...>> = first_true({is_link<Leaves, Rank>...});

template <class Leaf>
using operation_t = typename decltype(std::remove_cvref_t<Leaf>::base)::Operation;

/// Whether `Last`, whose input is `Input`, undoes a transform in it.
template <class Last, class Input>
constexpr bool turns_back() {
  if constexpr (link_of<Input> >= 0) {
    using First = operation_t<decltype(get<link_of<Input>>(std::declval<Input>().leaves))>;
    return First::kind == opposite(Last::kind) &&
           std::is_same_v<real_t<typename First::value_type>, real_t<typename Last::value_type>>;
  } else {
    return false;
  }
}

/// `map` with `replacement` for its leaf number `Link`, and its other transforms run.
template <int Link, class Run, class M, class Replacement, std::size_t... I, class... Leaves>
auto relinked(Run& evaluation, const M& map, const Replacement& replacement,
              const Slots<Indices<I...>, Leaves...>& leaves) {
  const auto change = [&](auto is_chosen, [[maybe_unused]] const auto& leaf) {
    if constexpr (decltype(is_chosen)::value) {
      return replacement;
    } else {
      return resolve(evaluation, leaf);
    }
  };
  return make_map<M::rank>(map.formula, map.extents,
                           tuple_of(change(std::bool_constant<I == Link>(), get<I>(leaves))...));
}

template <int Link, class Run, class M, class Replacement>
auto relinked(Run& evaluation, const M& map, const Replacement& replacement) {
  return relinked<Link>(evaluation, map, replacement, map.leaves);
}

/// What stands for a link in the program that reads it. It has no strides, which might keep batch axes from merging.
template <class Leaf>
auto pending(const Leaf& link) {
  const Layout layout{link.layout.shape, Shape<Leaf::rank>{}};
  return Strided<Pending<typename Leaf::value_type>, Leaf::rank>{{}, {}, layout};
}

/// The link as a pass of its own over `input`. cuFFT cannot scale, so on a GPU a `Map` before it does that on the way.
template <class Run, class Leaf, class Input>
auto alone(const Leaf& link, const Input& input) {
  typename operation_t<Leaf>::Alone op = link.base.op;
  const auto scaled = [&] {
    if constexpr (is_map<Input> && std::is_same_v<Run, GpuEvaluation>) {
      return input * static_cast<real_t<typename Leaf::value_type>>(std::exchange(op.spec.scale, 1));
    } else {
      return input;
    }
  }();
  using Base = Deferred<decltype(op), std::remove_const_t<decltype(scaled)>>;
  const Base base{op, {{scaled}}, link.base.identity};
  return Strided<Base, Leaf::rank>{{}, base, link.layout};
}

/// Runs the chain of two links, or of one given twice, in one pass if it can. The maps hold no transforms.
template <class Run, class T, int Rank, class Consumer, class Last, class Middle, class First, class Producer>
bool try_chain(Run& evaluation, const Tensor<T, Rank>& to, const Consumer& consumer, const Last& last,
               const Middle& middle, const First& first, const Producer& producer) {
  // A result that something else has needed is in memory already.
  if (evaluation.recall(first.base.identity) || evaluation.recall(last.base.identity)) return false;
  const auto middle_program = [&] {
    if constexpr (is_map<Middle>) {
      return program_of(middle);
    } else {
      return middle;
    }
  }();
  const auto producer_program = program_of(producer);
  const auto consumer_program = program_of(consumer);
  constexpr int middle_at = 1 + decltype(consumer_program)::count;
  constexpr int producer_at = middle_at + decltype(middle_program)::count;
  Operand operands[producer_at + decltype(producer_program)::count];

  const FftSpec& spec = last.base.op.spec;
  const int axis = static_cast<int>(spec.axes[0]);
  const FftChain chain{first.base.op.spec,
                       spec,
                       to.shape(),
                       producer.shape()[axis],
                       start_of_crop(last.layout, last.base.op.shape, axis),
                       operands,
                       decltype(producer_program)::count};
  if (chain.inputs == 0 || chain.first_output < 0 || last.layout.shape != chain.shape) return false;
  if constexpr (is_map<Middle>) {
    if (!feeds_whole_rows(chain, first.layout, first.base.op.shape, middle.shape())) return false;
    declare_reads(evaluation, middle);
    if (would_clobber(to, middle)) return false;
    list_operands(middle, Rank, operands + middle_at);
  }
  declare_reads(evaluation, producer);
  declare_reads(evaluation, consumer);
  // A row is written only after all of it has been read, so the test for elementwise programs serves.
  if (would_clobber(to, producer) || would_clobber(to, consumer)) return false;
  list_operand(to, Rank, operands[0]);
  list_operands(consumer, Rank, operands + 1);
  list_operands(producer, Rank, operands + producer_at);
  using Kinds = ChainKinds<real_t<typename Last::value_type>, operation_t<First>::kind, operation_t<Last>::kind>;
  return run_chain<Kinds>(evaluation, chain, producer_program, middle_program, consumer_program, source_of(to));
}

/// The input of a link, in the type that it transforms, with the transforms in it run.
template <class Run, class Leaf>
auto producer_of(Run& evaluation, const Leaf& link) {
  return astype<typename operation_t<Leaf>::Sample>(resolve(evaluation, get<0>(link.base.inputs)));
}

/// `to = map`, where `map` has a link.
template <class Run, class T, int Rank, class M>
void write_chain(Run& evaluation, const Tensor<T, Rank>& to, const M& map) {
  const auto& last = get<link_of<M>>(map.leaves);
  using Last = operation_t<decltype(last)>;
  const auto consumer = relinked<link_of<M>>(evaluation, map, pending(last));
  const auto write_separately = [&](const auto& input) {
    if constexpr (is_identity<decltype(map.formula)>) {
      write_to(evaluation, to, alone<Run>(last, input));
    } else {
      assign_elementwise(evaluation, to,
                         relinked<link_of<M>>(evaluation, consumer, resolve(evaluation, alone<Run>(last, input))));
    }
  };
  const auto input = astype<typename Last::Sample>(get<0>(last.base.inputs));
  using Input = std::remove_const_t<decltype(input)>;
  if constexpr (turns_back<Last, Input>()) {
    const auto& first = get<link_of<Input>>(input.leaves);
    const auto middle = relinked<link_of<Input>>(evaluation, input, pending(first));
    const auto producer = producer_of(evaluation, first);
    if (try_chain(evaluation, to, consumer, last, middle, first, as_map(producer))) return;
    write_separately(relinked<link_of<Input>>(evaluation, middle, alone<Run>(first, producer)));
  } else {
    const auto producer = producer_of(evaluation, last);
    const NoMiddle middle;
    if (!try_chain(evaluation, to, consumer, last, middle, last, as_map(producer))) write_separately(producer);
  }
}

template <class M>
concept HasLink = link_of<M> >= 0;

template <class Run, class T, int Rank, class Formula, class... Leaves>
  requires HasLink<Map<Formula, Rank, Leaves...>>
void write_to(Run& evaluation, const Tensor<T, Rank>& to, const Map<Formula, Rank, Leaves...>& map) {
  declare_writes(evaluation, to);
  write_chain(evaluation, to, map);
}

/// A link with no consumer may still be cropped.
template <class Run, class T, int Rank, FftKind Kind, class In, class Input>
  requires(!ends_in_memory<Input, In>)
void write_to(Run& evaluation, const Tensor<T, Rank>& to,
              const Strided<Deferred<RowFourier<Kind, In, T, Rank>, Input>, Rank>& link) {
  write_to(evaluation, to, as_map(link));
}

}  // namespace weft::detail
