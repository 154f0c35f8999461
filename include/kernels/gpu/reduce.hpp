/// @file
/// Reductions on the GPU. One kernel serves every layout and both passes, with a variant for bytes that lie apart.
/// `src/gpu/reduce.cpp` shapes their launches.
///
/// Which values meet, and in what order, depends only on the shapes and strides, so results are reproducible.
#pragma once

#include "kernels/gpu/teams.hpp"

namespace weft::detail {

/// The part of a launch that does not depend on the program.
///
/// A thread loads a batch of elements at once, `gap` apart along one of the reduced loops. The members of a team take
/// the batches of their share in turn.
struct ReductionShape {
  Teams teams;
  Walk batches;
  index_t share;   ///< Batches for one block.
  index_t extent;  ///< Of the loop that batches lie along.
  Divider<std::uint32_t> gap;
  void* partials;  ///< Shares by lines, when a second pass follows.
};

/// A kernel, and the places in its argument that the planner fills in.
struct ReductionPass {
  const void* kernel;
  int batch;
  const void* arguments;
  ReductionShape* shape;
  Steps<index_t>* line_steps;
  /// For each operand that is read, and then for a batch's first index along its loop.
  Steps<index_t>* batch_steps;
  index_t* strides;                     ///< Between a batch's elements.
  const void* spaced_kernel = nullptr;  ///< Null unless the reader reads one byte for each element.
};

/// Bytes that lie apart take a load each, so instructions set their speed. Long batches spread the cost of finding one.
inline constexpr int spaced_batch = 128;

/// `second` reduces partial results of `state_size` bytes. `partials` is the `MemorySource` that it reads them from.
void reduce_on_gpu(const Evaluation& evaluation, const ReductionPlan& plan, index_t state_size, ReductionPass first,
                   ReductionPass second, void* partials);

#if WEFT_GPU_COMPILER

template <class Program>
inline constexpr int bytes_read = 0;
template <class Formula, std::size_t... I, class... Sources>
inline constexpr int bytes_read<Program<Formula, Slots<Indices<I...>, Sources...>>> =
    ((std::is_same_v<Sources, CounterSource> ? 0 : int{sizeof(typename Sources::value_type)}) + ... + 0);

template <class Reducer, class Reader, class Writer>
struct ReductionArguments {
  static constexpr int bytes = greater(bytes_read<Reader>, int{sizeof(typename Reader::value_type)});
  static constexpr int batch = bytes == 1    ? 32
                               : bytes <= 2  ? 16
                               : bytes <= 8  ? 8
                               : bytes <= 16 ? 4
                               : bytes <= 64 ? 2
                                             : 1;
  static constexpr bool has_places = NeedsPlaces<Reducer, typename Reader::value_type>;
  static constexpr int reads = Reader::count + int{has_places};
  static constexpr int writes = Writer::count;
  Reducer reducer;
  Reader reader;
  Writer writer;
  ReductionShape shape;
  Steps<index_t> line_steps[reads + writes];
  Steps<index_t> batch_steps[reads + 1];
  Array<index_t, reads> strides;
};

template <int N, class Source>
WEFT_DEVICE auto load_apart(const Source& source, index_t offset, index_t step, int count) {
  if constexpr (is_plain_memory<Source>) {
    return load_singly<N>(source, offset, step, count);
  } else {
    return load_pack<N>(source, offset, step, count);
  }
}

/// The total of the next `count` elements of a batch, past which it moves `offsets`.
template <int N, class Arguments, std::size_t... I, class... Sources, class Offsets>
WEFT_DEVICE auto fold_group(const Arguments& a, const Slots<Indices<I...>, Sources...>& sources, Offsets& offsets,
                            int count) {
  constexpr int reads = Arguments::reads;
  Places places;
  if constexpr (Arguments::has_places) places = {offsets[reads - 1], a.strides[reads - 1]};
  const Tuple<Pack<typename Sources::value_type, N>...> in{
      {load_apart<N>(get<I>(sources), offsets[I], a.strides[I], count)}...};
  WEFT_UNROLL
  for (int k = 0; k < reads; ++k) offsets[k] += N * a.strides[k];
  const auto pack = compute_pack<N>(a.reader.formula, in);
  return summarize<N>(a.reducer, pack.values, 1, count, places);
}

/// Adds a batch in groups, of which only the last needs tests.
template <class Arguments, class Offsets, class State>
WEFT_DEVICE void add_spaced(const Arguments& a, Offsets& offsets, int count, State& total) {
  constexpr int group = 32;
  constexpr int half = group / 2;
  const auto& sources = a.reader.sources;
  WEFT_NO_UNROLL
  for (; count >= group; count -= group)
    total = a.reducer.combine(total, fold_group<group>(a, sources, offsets, group));
  if (count > half) {
    // The same count, in a form that shows the compiler that the first half is whole.
    const int bounded = half + lesser((count - half) & (group - 1), half - 1);
    total = a.reducer.combine(total, fold_group<group>(a, sources, offsets, bounded));
  } else if (count > 0) {
    total = a.reducer.combine(total, fold_group<half>(a, sources, offsets, count));
  }
}

/// The total of this thread's batches.
template <bool Spaced, class Arguments>
WEFT_DEVICE auto fold_batches(const Arguments& a, const Seat& seat) {
  constexpr int reads = Arguments::reads;
  constexpr int batch = Spaced ? spaced_batch : Arguments::batch;
  const ReductionShape& shape = a.shape;
  const auto base = offsets_at<reads>(shape.teams.lines, a.line_steps, seat.line);
  const index_t last = seat.live ? lesser(shape.batches.items, (seat.share + 1) * shape.share) : 0;
  auto total = a.reducer.identity();
  await_earlier_kernels();
  WEFT_NO_UNROLL
  for (index_t item = seat.share * shape.share + seat.member; item < last; item += shape.teams.members.divisor) {
    auto offsets = offsets_at<reads + 1>(shape.batches, a.batch_steps, item);
    const int count = count_within<batch>(shape.extent - offsets[reads], shape.gap);
    if (count == 0) continue;
    WEFT_UNROLL
    for (int k = 0; k < reads; ++k) offsets[k] += base[k];
    if constexpr (Spaced) {
      add_spaced(a, offsets, count, total);
    } else {
      Places places;
      if constexpr (Arguments::has_places) places = {offsets[reads - 1], a.strides[reads - 1]};

      const auto in = load_along<batch>(a.reader.sources, offsets.values, a.strides.values, 0, 1, count);
      const auto pack = compute_pack<batch>(a.reader.formula, in);
      // A whole batch, as most are, gets code without tests.
      total = a.reducer.combine(total, count == batch ? summarize<batch>(a.reducer, pack.values, 1, batch, places)
                                                      : summarize<batch>(a.reducer, pack.values, 1, count, places));
    }
  }
  return total;
}

template <bool Spaced, class Reducer, class Arguments>
WEFT_DEVICE void reduce_lines(const Arguments& a) {
  using State = typename Reducer::value_type;
  require_gpu_code(a.writer.program.formula);
  if constexpr (HasUserOperator<Reducer>) {
    // As `require_gpu_code` does. If this fails to compile, mark the operator with WEFT_FN.
    if (blockDim.x == 0) static_cast<void>(a.reducer.user_operator(a.reducer.neutral, a.reducer.neutral));
  }
  const Teams& teams = a.shape.teams;
  const Seat seat(teams);
  const State total = fold_team(a.reducer, fold_batches<Spaced>(a, seat), teams, seat.member);
  if (!seat.live || seat.member != 0) return;
  if (a.shape.partials != nullptr) {
    static_cast<State*>(a.shape.partials)[seat.share * teams.lines.items + seat.line] = total;
  } else {
    const auto offsets = offsets_at<Arguments::writes>(teams.lines, a.line_steps + Arguments::reads, seat.line);
    a.writer.store(offsets.values, a.reducer.finish(total));
  }
}

template <class Reducer, class Arguments>
WEFT_KERNEL(team_threads)
reduction_kernel(const Arguments a) {
  reduce_lines<false, Reducer>(a);
}

template <class Reducer, class Arguments>
WEFT_KERNEL_RESIDENT(team_threads, 4)
spaced_reduction_kernel(const Arguments a) {
  reduce_lines<true, Reducer>(a);
}

template <class Reducer, class Reader, class Writer>
ReductionPass describe_pass(ReductionArguments<Reducer, Reader, Writer>& a) {
  using Arguments = ReductionArguments<Reducer, Reader, Writer>;
  ReductionPass pass{reinterpret_cast<const void*>(reduction_kernel<Reducer, Arguments>),
                     Arguments::batch,
                     &a,
                     &a.shape,
                     a.line_steps,
                     a.batch_steps,
                     a.strides.values};
  if constexpr (Arguments::bytes == 1) {
    pass.spaced_kernel = reinterpret_cast<const void*>(spaced_reduction_kernel<Reducer, Arguments>);
  }
  return pass;
}

template <class Reducer, class Reader, class Writer>
void run_reduction(const GpuEvaluation& evaluation, const ReductionPlan& plan, const Reducer& reducer,
                   const Reader& reader, const Writer& writer) {
  using State = typename Reducer::value_type;
  ReductionArguments<Reducer, Reader, Writer> first{reducer, reader, writer, {}, {}, {}, {}};
  ReductionArguments<Reducer, PlainReader<State>, Writer> second{reducer, {}, writer, {}, {}, {}, {}};
  reduce_on_gpu(evaluation, plan, sizeof(State), describe_pass(first), describe_pass(second),
                &second.reader.sources.value);
}

#else

template <class Reducer, class Reader, class Writer>
void run_reduction(const GpuEvaluation& /*evaluation*/, const ReductionPlan& /*plan*/, const Reducer& /*reducer*/,
                   const Reader& /*reader*/, const Writer& /*writer*/) {
  no_kernels_in_this_file<Reader>();
}

#endif

}  // namespace weft::detail
