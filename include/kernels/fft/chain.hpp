/// @file
/// One transform, or two in opposite directions, with the elementwise programs around them:
///
///     destination = consumer(last(middle(first(producer))))        or        consumer(last(producer))
///
/// This is the part that every executor shares, and the host's entry.
#pragma once

#include "kernels/fft/problem.hpp"
#include "kernels/host/elementwise.hpp"

namespace weft::detail {

/// Stands for the middle program of a chain that has one transform.
struct NoMiddle {
  static constexpr int count = 0;
};

/// A chain without its types. Its transforms have one axis, one length and one precision.
struct FftChain {
  FftSpec first;  ///< The same as `last` if there is one transform.
  FftSpec last;
  Dims shape;                   ///< Of the destination.
  index_t inputs;               ///< Values in a row of the producer.
  index_t first_output;         ///< Which of the last transform's values a row of the destination starts with.
  std::span<Operand> operands;  ///< The destination's row, then the consumer's, the middle's and the producer's.
  int producer_operands;

  int axis() const { return static_cast<int>(last.axes[0]); }
  index_t length() const { return last.lengths[0]; }
  index_t outputs() const { return shape[axis()]; }
  bool round_trip() const { return first.kind != last.kind; }
};

/// Where `view` starts along `axis` in a dense array of this shape, or -1 if it does more than crop that axis.
index_t start_of_crop(const Layout& view, const Dims& shape, int axis);

/// Whether each row of a middle program is a whole row of the first transform, which it sees through `view`, and has
/// the length that the last one takes.
bool feeds_whole_rows(const FftChain& chain, const Layout& view, const Dims& first_shape, const Dims& middle_shape);

/// A program reads the transform before it through the one source that has no memory.
struct HostChainPrograms {
  HostSource destination;
  HostProgram consumer;
  HostProgram middle;
  HostProgram producer;
};

/// Returns false, having done nothing, if separate passes would be faster.
bool run_chain_on_host(const Evaluation& evaluation, const FftChain& chain, const HostChainPrograms& programs);

template <class Source>
Source in_memory(const Source& source) {
  return source;
}

template <class T>
MemorySource<T> in_memory(const ResultSource<T>& /*source*/) {
  return {};
}

/// The program that separate passes would run, so that its loop is compiled once for both.
template <class Formula, std::size_t... I, class... Sources>
auto reading_memory(const Program<Formula, Slots<Indices<I...>, Sources...>>& program) {
  const auto sources = tuple_of(in_memory(get<I>(program.sources))...);
  return Program<Formula, std::remove_const_t<decltype(sources)>>{program.formula, sources};
}

/// The kinds and the precision of a chain's transforms, as the types that select its kernel.
template <class RealType, FftKind First, FftKind Last>
struct ChainKinds {
  using Real = RealType;
  static constexpr FftKind first = First;
  static constexpr FftKind last = Last;
};

template <class Kinds, class Producer, class Middle, class Consumer, class T>
bool run_chain(const HostEvaluation& evaluation, const FftChain& chain, const Producer& producer, const Middle& middle,
               const Consumer& consumer, const MemorySource<T>& destination) {
  const auto run = [&](const HostProgram& erased_middle) {
    const auto stored = reading_memory(consumer);
    return run_chain_on_host(
        evaluation, chain,
        {erase_destination(destination), ErasedProgram<std::decay_t<decltype(stored)>>(stored).view(), erased_middle,
         ErasedProgram<Producer>(producer).view()});
  };
  if constexpr (std::is_same_v<Middle, NoMiddle>) {
    return run({});
  } else {
    auto stored = reading_memory(middle);
    return run(ErasedProgram<decltype(stored)>(stored).view());
  }
}

}  // namespace weft::detail
