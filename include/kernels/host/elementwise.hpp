/// @file
/// Elementwise programs on the host.
///
/// Only the unit-stride loop depends on the expression's type. Tiling, staging and threading are in `src/host/`.
#pragma once

#include "kernels/core/evaluation.hpp"
#include "kernels/core/program.hpp"
#include "kernels/core/sources.hpp"
#include "kernels/host/isa.hpp"
#include "kernels/host/narrowed.hpp"
#include "kernels/host/parted.hpp"
#include "kernels/host/squares.hpp"

namespace weft::detail {

/// A source without its type: plain memory, or functions that move runs of it to and from dense buffers.
struct HostSource {
  index_t element_size = 0;
  void* object = nullptr;  ///< The memory, or the source that `read` and `write` take.
  void (*read)(const void* source, index_t offset, index_t step, index_t count, void* to) = nullptr;
  void (*write)(const void* source, index_t offset, index_t step, index_t count, const void* from) = nullptr;
  /// For a source that is quicker at many runs than at each. They start `distance` apart, and adjoin in `to`.
  void (*read_runs)(const void* source, index_t offset, index_t step, index_t count, index_t distance, index_t runs,
                    void* to) = nullptr;

  bool is_memory() const { return read == nullptr && write == nullptr; }
};

/// A program without its type.
struct HostProgram {
  const void* formula = nullptr;
  /// `out[i] = formula(in[0][i], in[1][i], ...)`; null when the program only copies its one source.
  void (*loop)(const void* formula, void* out, const void* const* in, index_t count) = nullptr;
  index_t element_size = 0;
  std::span<const HostSource> sources;
};

/// Runs `destination = program` over `shape`. `operands` has the destination's row, then each source's.
void assign_on_host(const Evaluation& evaluation, const Dims& shape, std::span<Operand> operands,
                    const HostSource& destination, const HostProgram& program);

template <class Source>
HostSource erase_source(const Source& source);

/// GCC vectorises little that it does with a `bool` from memory, and everything with the result of a comparison.
template <class T>
WEFT_INLINE T loaded(const T& element) {
  if constexpr (std::is_same_v<T, bool>) {
    return reinterpret_cast<const unsigned char&>(element) != 0;
  } else {
    return element;
  }
}

/// Owns what a `HostProgram` points to.
template <class Program>
class ErasedProgram;

template <class Formula, std::size_t... I, class... Sources>
class ErasedProgram<Program<Formula, Slots<Indices<I...>, Sources...>>> {
 public:
  explicit ErasedProgram(const Program<Formula, Tuple<Sources...>>& program)
      : formula_(&program.formula), squares_(&program.formula), sources_{{erase_source(get<I>(program.sources))...}} {}

  HostProgram view() const {
    const std::span<const HostSource> sources(sources_.values, sizeof...(Sources));
    if constexpr (has_fixed_power<Formula>) {
      using Squares = ErasedProgram<Program<decltype(squares_.formula), Tuple<Sources...>>>;
      if (only_squares(*formula_)) return Squares::view_of(&squares_.formula, sources);
    }
    return view_of(formula_, sources);
  }

  static HostProgram view_of(const Formula* formula, std::span<const HostSource> sources) {
    HostProgram program{formula, nullptr, sizeof(Result), sources};
    if constexpr (!is_identity<Formula>) program.loop = Multiversioned<loop>::best();
#if WEFT_AVX2_BLOCKS
    if constexpr (parts_sources || narrows_result) {
      if (host_isa() == Isa::avx2) program.loop = Multiversioned<block_loop>::avx2;
    }
#endif
    return program;
  }

 private:
  using Result = typename Formula::value_type;
  // A local copy tells the compiler that stores cannot change the constants.
  using Local = std::conditional_t<std::is_trivially_copyable_v<Formula>, const Formula, const Formula&>;

  static void element(const Formula& formula, index_t i, Result* out, const typename Sources::value_type*... in) {
    out[i] = formula.template call<0>(Tuple<typename Sources::value_type...>{{loaded(in[i])}...});
  }

  static void typed_loop(Local formula, index_t count, Result* out, const typename Sources::value_type*... in) {
    for_each_paired<Result>(count, [&](index_t i) __attribute__((flatten)) { element(formula, i, out, in...); });
  }

  __attribute__((flatten)) static void loop(const void* formula, void* out, [[maybe_unused]] const void* const* in,
                                            index_t count) {
    typed_loop(*static_cast<const Formula*>(formula), count, static_cast<Result*>(out),
               static_cast<const typename Sources::value_type*>(in[I])...);
  }

#if WEFT_AVX2_BLOCKS
  static constexpr bool parts_sources =
      !is_complex<Result> && (std::is_same_v<typename Sources::value_type, Complex<float>> || ...);
  static constexpr bool narrows_result = std::is_same_v<Result, bool> && sizeof...(Sources) > 0 &&
                                         ((sizeof(typename Sources::value_type) == 4) && ...);

  static void block(const Formula& formula, Result* out, const Parted<typename Sources::value_type>&... in) {
    Narrowed<Result> results{out};
    WEFT_SIMD
    for (int i = 0; i < avx2_block; ++i) {
      results.set(i, formula.template call<0>(Tuple<typename Sources::value_type...>{{loaded(in[i])}...}));
    }
    results.finish();
  }

  __attribute__((flatten)) static void block_loop(const void* erased, void* to, const void* const* from,
                                                  index_t count) {
    Local formula = *static_cast<const Formula*>(erased);
    auto* const out = static_cast<Result*>(to);
    const Tuple<const typename Sources::value_type*...> in{
        {static_cast<const typename Sources::value_type*>(from[I])}...};
    index_t done = 0;
    for (; done + avx2_block <= count; done += avx2_block) {
      block(formula, out + done, Parted<typename Sources::value_type>{get<I>(in) + done}...);
    }
    const void* const rest[] = {get<I>(in) + done...};
    if (done < count) Multiversioned<loop>::best()(erased, out + done, rest, count - done);
  }
#endif

  const Formula* formula_;
  Either<has_fixed_power<Formula>, WithSquares<Formula>, WithoutPowers> squares_;
  Array<HostSource, sizeof...(Sources)> sources_;
};

template <class Source>
void read_run(const Source& source, index_t offset, index_t step, index_t count, typename Source::value_type* to) {
  for (index_t i = 0; i < count; ++i) to[i] = source.load(offset + i * step);
}

void read_run(CounterSource source, index_t offset, index_t step, index_t count, index_t* to);

template <class Source>
void write_run(const Source& destination, index_t offset, index_t step, index_t count,
               const typename Source::value_type* from) {
  for (index_t i = 0; i < count; ++i) destination.store(offset + i * step, from[i]);
}

/// Cuts a run into those of the inner source, and calls `visit(offset, step, length, elements before)` for each.
template <class Inner, class Visit>
void for_each_row(const FlattenedSource<Inner>& source, index_t offset, index_t step, index_t count,
                  const Visit& visit) {
  if (source.transparent()) return visit(offset, step, count, index_t{0});
  for (index_t done = 0, length = 0; done < count; done += length) {
    const auto [inner, row] = locate<1>(source.loops, &source.steps, offset + done * step);
    length = step == 1 ? lesser(count - done, static_cast<index_t>(source.loops.extents[0].divisor) - inner) : 1;
    visit(row[0] + inner * source.steps.strides[0], source.steps.strides[0], length, done);
  }
}

/// Reads `count` neighbours of flattened memory, as many rows at a time as it can.
void read_flattened(const void* data, index_t element_size, const Loops<index_t>& loops, const Steps<index_t>& steps,
                    index_t offset, index_t count, void* to);

template <class Inner>
void read_run(const FlattenedSource<Inner>& source, index_t offset, index_t step, index_t count,
              typename Inner::value_type* to) {
  if constexpr (is_plain_memory<Inner>) {
    if (step == 1 && source.loops.rank > 1) {
      return read_flattened(source.inner.data, sizeof(*to), source.loops, source.steps, offset, count, to);
    }
  }
  for_each_row(source, offset, step, count, [&](index_t first, index_t stride, index_t length, index_t done) {
    read_run(source.inner, first, stride, length, to + done);
  });
}

template <class Inner>
void write_run(const FlattenedSource<Inner>& destination, index_t offset, index_t step, index_t count,
               const typename Inner::value_type* from) {
  for_each_row(destination, offset, step, count, [&](index_t first, index_t stride, index_t length, index_t done) {
    write_run(destination.inner, first, stride, length, from + done);
  });
}

template <class Source>
concept ReadsRuns = requires { &Source::read_runs; };

template <class Source>
HostSource erase_source(const Source& source) {
  using T = typename Source::value_type;
  if constexpr (std::is_same_v<Source, MemorySource<T>>) {
    return {sizeof(T), source.data};
  } else {
    if constexpr (requires { source.transparent(); }) {
      if (source.transparent()) return erase_source(source.inner);
    }
    HostSource result{sizeof(T), const_cast<Source*>(&source)};
    result.read = [](const void* erased, index_t offset, index_t step, index_t count, void* to) {
      read_run(*static_cast<const Source*>(erased), offset, step, count, static_cast<T*>(to));
    };
    if constexpr (ReadsRuns<Source>) {
      result.read_runs = [](const void* erased, index_t offset, index_t step, index_t count, index_t distance,
                            index_t runs, void* to) {
        static_cast<const Source*>(erased)->read_runs(offset, step, count, distance, runs, static_cast<T*>(to));
      };
    }
    return result;
  }
}

template <class Source>
HostSource erase_destination(const Source& source) {
  using T = typename Source::value_type;
  if constexpr (std::is_same_v<Source, MemorySource<T>>) {
    return erase_source(source);
  } else {
    if constexpr (requires { source.transparent(); }) {
      if (source.transparent()) return erase_destination(source.inner);
    }
    return {sizeof(T), const_cast<Source*>(&source), nullptr,
            [](const void* erased, index_t offset, index_t step, index_t count, const void* from) {
              write_run(*static_cast<const Source*>(erased), offset, step, count, static_cast<const T*>(from));
            }};
  }
}

template <class Destination, class Program>
void run_elementwise(const HostEvaluation& evaluation, const Dims& shape, std::span<Operand> operands,
                     const Destination& destination, const Program& program) {
  assign_on_host(evaluation, shape, operands, erase_destination(destination), ErasedProgram<Program>(program).view());
}

}  // namespace weft::detail
