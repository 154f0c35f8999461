/// @file
/// A chain as one GPU kernel: a block FFT whose accessors are the chain's programs.
#pragma once

#include "kernels/fft/chain.hpp"
#include "kernels/fft/power_of_two.hpp"
#include "kernels/fft/round_trip.hpp"
#include "kernels/gpu/packs.hpp"

namespace weft::detail {

/// The part of a launch that does not depend on the programs.
struct ChainShape {
  BlockFft plan;
  PowerOfTwoFft power_of_two;
  RowRange rows;
  Loops<index_t> batch;
  unsigned length;
  unsigned inputs;
  unsigned first_output;
  unsigned outputs;
};

/// Kernels, and the places in their argument that the planner fills in.
struct ChainKernels {
  const void* any_length;
  const void* power_of_two;
  int maps;  ///< The programs that do more than copy, each of which would otherwise be a pass over memory.
  const void* arguments;
  ChainShape* shape;
  Steps<index_t>* batch_steps;
  int* strides;
};

/// Returns false, having done nothing, if the rows do not fit on chip or separate passes would be faster.
bool run_chain_on_gpu(const Evaluation& evaluation, const FftChain& chain, const ChainKernels& kernels);

#if WEFT_GPU_COMPILER

/// Element `n` of the row that starts at `offset`. Offsets within a row have 32 bits, which saves four instructions.
template <class T>
WEFT_INLINE MemorySource<T> element_of_row(const MemorySource<T>& source, index_t offset, int stride, unsigned n) {
  return {hoisted(source.data + offset) + static_cast<int>(n * static_cast<unsigned>(stride))};
}

/// A program along one row, given the value of the transform before it.
template <class Program>
struct ProgramRow;

template <class Formula, std::size_t... I, class... Sources>
struct ProgramRow<Program<Formula, Slots<Indices<I...>, Sources...>>> {
  const Program<Formula, Tuple<Sources...>>& program;
  Array<index_t, sizeof...(Sources)> offsets;
  const int* strides;

  template <class Real>
  WEFT_INLINE auto operator()([[maybe_unused]] unsigned n, [[maybe_unused]] Complex<Real> result) const {
    const Tuple<typename Sources::value_type...> values{
        {fetch(get<I>(program.sources), offsets[I], strides[I], n, result)}...};
    return program.formula.template call<0>(values);
  }

 private:
  template <class Source, class Real>
  static WEFT_INLINE auto fetch(const Source& source, index_t offset, int stride, unsigned n, Complex<Real> result) {
    using T = typename Source::value_type;
    if constexpr (std::is_same_v<Source, ResultSource<Real>>) {
      return result.re;
    } else if constexpr (std::is_same_v<Source, ResultSource<T>>) {
      return result;
    } else if constexpr (std::is_same_v<Source, MemorySource<T>>) {
      return element_of_row(source, offset, stride, n).load(0);
    } else {
      return source.load(offset + index_t{static_cast<int>(n)} * stride);
    }
  }
};

template <class Kinds, class Producer, class Middle, class Consumer, class T>
struct ChainArguments {
  using Real = typename Kinds::Real;
  static constexpr bool round_trip = Kinds::first != Kinds::last;
  static constexpr Real sign = Kinds::first == FftKind::inverse || Kinds::first == FftKind::real_inverse ? -1 : 1;
  static constexpr int middle_at = 1 + Consumer::count;
  static constexpr int producer_at = middle_at + Middle::count;
  static constexpr int count = producer_at + Producer::count;

  Producer producer;
  Middle middle;
  Consumer consumer;
  MemorySource<T> destination;
  Real first_scale;
  Real last_scale;
  ChainShape shape;
  Steps<index_t> batch_steps[count];
  int strides[count];

  template <class Program>
  WEFT_INLINE ProgramRow<Program> along(const Program& program, int at, index_t row) const {
    return {program, offsets_at<Program::count>(shape.batch, batch_steps + at, row), strides + at};
  }

  /// A real transform runs as a complex one, whose bins past the middle are the conjugates of those before it.
  WEFT_INLINE unsigned mirrored(unsigned k) const { return lesser(k, shape.length - k); }

  /// Bin `k` of a real signal's spectrum, from bin `mirrored(k)`.
  WEFT_INLINE Complex<Real> unmirrored(unsigned k, Complex<Real> bin) const {
    const unsigned opposite = shape.length - k;
    return {bin.re, k == 0 || k == opposite ? Real{0} : k < opposite ? bin.im : -bin.im};
  }

  struct Read {
    const ChainArguments& chain;
    ProgramRow<Producer> producer;

    WEFT_INLINE Complex<Real> operator()(unsigned n) const {
      constexpr bool half = Kinds::first == FftKind::real_inverse;
      const unsigned index = half ? chain.mirrored(n) : n;
      // Padding is read too, and then dropped: a branch would make each load wait for the one before.
      const Complex<Real> value = producer(lesser(index, chain.shape.inputs - 1), Complex<Real>(0));
      const Complex<Real> padded(index < chain.shape.inputs ? value.re : 0, index < chain.shape.inputs ? value.im : 0);
      return half ? chain.unmirrored(n, padded) : padded;
    }
  };

  template <class Program>
  struct Change {
    const ChainArguments& chain;
    ProgramRow<Program> middle;

    WEFT_INLINE Complex<Real> operator()(unsigned k, Complex<Real> bin) const {
      if constexpr (Kinds::first == FftKind::real_forward) {
        return chain.unmirrored(k, middle(chain.mirrored(k), chain.unmirrored(k, bin * chain.first_scale)));
      } else {
        return middle(k, bin * chain.first_scale);
      }
    }
  };

  struct Write {
    const ChainArguments& chain;
    ProgramRow<Consumer> consumer;
    index_t offset;

    WEFT_INLINE T finish(unsigned k, Complex<Real> value) const {
      return consumer(lesser(k - chain.shape.first_output, chain.shape.outputs - 1), value * chain.last_scale);
    }

    WEFT_INLINE void operator()(unsigned k, const T& value) const {
      const unsigned index = k - chain.shape.first_output;
      if (index < chain.shape.outputs)
        element_of_row(chain.destination, offset, chain.strides[0], index).store(0, value);
    }
  };

  template <class Row>
  struct Rows {
    const ChainArguments& chain;

    WEFT_INLINE Row row(index_t number) const {
      if constexpr (std::is_same_v<Row, Read>) {
        return {chain, chain.along(chain.producer, producer_at, number)};
      } else if constexpr (std::is_same_v<Row, Write>) {
        return {chain, chain.along(chain.consumer, 1, number),
                offsets_at<1>(chain.shape.batch, chain.batch_steps, number)[0]};
      } else {
        return {chain, chain.along(chain.middle, middle_at, number)};
      }
    }
  };

  WEFT_INLINE Rows<Read> reader() const { return {*this}; }
  WEFT_INLINE Rows<Change<Middle>> changer() const { return {*this}; }
  WEFT_INLINE Rows<Write> writer() const { return {*this}; }
};

template <class Arguments>
WEFT_KERNEL(max_block_fft_threads(sizeof(typename Arguments::Real)))
chain_kernel(const Arguments a) {
  const BlockFft& plan = a.shape.plan;
  const RowRange rows{a.shape.rows.first + index_t{blockIdx.x} * plan.rows.value, a.shape.rows.last};
  auto* const shared = shared_memory<AlignedComplex<typename Arguments::Real>>();
  if constexpr (Arguments::round_trip) {
    round_trip(plan, shared, rows, a.reader(), a.changer(), a.writer());
  } else {
    block_fft(plan, shared, rows, a.reader(), a.writer());
  }
}

template <class Arguments>
WEFT_KERNEL(max_block_fft_threads(sizeof(typename Arguments::Real)))
power_of_two_chain_kernel(const Arguments a) {
  const auto passes = power_of_two_passes<typename Arguments::Real>(a.shape.power_of_two, a.shape.rows);
  if constexpr (Arguments::round_trip) {
    passes.round_trip(Arguments::sign, a.reader(), a.changer(), a.writer());
  } else {
    passes.transform(Arguments::sign, a.reader(), a.writer());
  }
}

template <class Program>
inline constexpr bool only_copies = is_identity<decltype(Program::formula)>;
template <>
inline constexpr bool only_copies<NoMiddle> = true;

template <class Kinds, class Producer, class Middle, class Consumer, class T>
bool run_chain(const GpuEvaluation& evaluation, const FftChain& chain, const Producer& producer, const Middle& middle,
               const Consumer& consumer, const MemorySource<T>& destination) {
  using Arguments = ChainArguments<Kinds, Producer, Middle, Consumer, T>;
  const auto first_scale = static_cast<typename Kinds::Real>(chain.first.scale);
  const auto last_scale = static_cast<typename Kinds::Real>(chain.last.scale);
  Arguments arguments{producer, middle, consumer, destination, first_scale, last_scale, {}, {}, {}};
  const ChainKernels kernels{reinterpret_cast<const void*>(chain_kernel<Arguments>),
                             reinterpret_cast<const void*>(power_of_two_chain_kernel<Arguments>),
                             int{!only_copies<Producer>} + int{!only_copies<Middle>} + int{!only_copies<Consumer>},
                             &arguments,
                             &arguments.shape,
                             arguments.batch_steps,
                             arguments.strides};
  return run_chain_on_gpu(evaluation, chain, kernels);
}

#else

template <class Kinds, class Producer, class Middle, class Consumer, class T>
bool run_chain(const GpuEvaluation& /*evaluation*/, const FftChain& /*chain*/, const Producer& /*producer*/,
               const Middle& /*middle*/, const Consumer& /*consumer*/, const MemorySource<T>& /*destination*/) {
  no_kernels_in_this_file<Producer>();
  return false;
}

#endif

}  // namespace weft::detail
