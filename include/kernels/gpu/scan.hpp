/// @file
/// Running totals on the GPU. A team walks along its line a tile at a time, with one read and one write.
///
/// When lines are too few to fill the GPU they are cut into shares. Blocks with a line to themselves relay the shares'
/// totals as they go. Otherwise those are found and scanned first.
#pragma once

#include "kernels/gpu/relay.hpp"

namespace weft::detail {

struct ScanShape {
  LineShape line;
  index_t share;  ///< Elements for one block.
  index_t shares;
  void* totals;         ///< Shares by lines, or null if lines are whole.
  bool finds_totals;    ///< Whether to store each share's total, or to start from the running total before it.
  index_t relay_words;  ///< For each line, if `totals` holds a `Relay` for each instead. A share is then one tile.
};

/// A kernel, and the places in its argument that the planner fills in.
struct ScanPass {
  const void* kernel;
  int width;
  int held;
  const void* arguments;
  ScanShape* shape;
  Steps<index_t>* line_steps;
  index_t* strides;
};

/// `second` scans totals of `state_size` bytes from the `MemorySource` at `source` to that at `destination`.
void scan_on_gpu(const Evaluation& evaluation, const ReductionPlan& plan, index_t state_size, const ScanPass& first,
                 const ScanPass& second, void* source, void* destination);

#if WEFT_GPU_COMPILER

template <class State, class Reader, class Writer>
struct ScanArguments {
  static constexpr int held = held_elements<State>;
  static constexpr int width = greater(1, access_bytes / int{sizeof(State)});
  static constexpr int reads = Reader::count;
  static constexpr int count = reads + Writer::count;
  static constexpr int resident_blocks = count <= 3 ? 5 : 3;
  Reader reader;
  Writer writer;
  ScanShape shape;
  Steps<index_t> line_steps[count];
  index_t strides[count];
};

template <int W, class Source, class State>
WEFT_DEVICE auto fetch_pack(const Source& source, index_t offset, index_t step, int count,
                            const Pack<State, W>& /*results*/) {
  return load_pack<W>(source, offset, step, count);
}

template <int W, class T, class State>
WEFT_DEVICE Pack<T, W> fetch_pack(const ResultSource<T>& /*source*/, index_t /*offset*/, index_t /*step*/,
                                  int /*count*/, const Pack<State, W>& results) {
  Pack<T, W> pack;
  WEFT_UNROLL
  for (int i = 0; i < W; ++i) pack.values[i] = static_cast<T>(results.values[i]);
  return pack;
}

/// `Writer::store` for a pack, placed as in `load_along`.
template <class Destination, class Formula, std::size_t... I, class... Sources, class State, int W>
WEFT_DEVICE void store_along(const Writer<Destination, Program<Formula, Slots<Indices<I...>, Sources...>>>& writer,
                             const index_t* offsets, const index_t* strides, index_t place, index_t gap, int count,
                             const Pack<State, W>& results) {
  const Tuple<Pack<typename Sources::value_type, W>...> in{
      {fetch_pack<W>(get<I>(writer.program.sources), offsets[I + 1] + place * strides[I + 1], gap * strides[I + 1],
                     count, results)}...};
  store_pack(writer.destination, offsets[0] + place * strides[0], gap * strides[0], count,
             compute_pack<W>(writer.program.formula, in));
}

/// Asks for `count` elements of a source that lie in dense memory.
template <class Source>
WEFT_DEVICE void prefetch_run([[maybe_unused]] const Source& source, [[maybe_unused]] index_t offset,
                              [[maybe_unused]] index_t stride, [[maybe_unused]] int count) {
  if constexpr (is_plain_memory<Source>) {
    const auto first = ceil_div<std::uintptr_t>(reinterpret_cast<std::uintptr_t>(source.data + offset), 16) * 16;
    const auto last = reinterpret_cast<std::uintptr_t>(source.data + offset + count) / 16 * 16;
    if (stride == 1) prefetch_words(first, static_cast<unsigned>(last - first));
  }
}

template <std::size_t... I, class... Sources>
WEFT_DEVICE void prefetch_along([[maybe_unused]] const Slots<Indices<I...>, Sources...>& sources,
                                [[maybe_unused]] const index_t* offsets, [[maybe_unused]] const index_t* strides,
                                [[maybe_unused]] index_t place, [[maybe_unused]] int count) {
  (prefetch_run(get<I>(sources), offsets[I] + place * strides[I], strides[I], count), ...);
}

/// Returns `carry` joined with the totals of the members before this one, and joins the whole team's to `carry`.
/// `shared` has room for two states a thread.
template <class Reducer, class State>
WEFT_DEVICE State scan_team(State total, State& carry, State* shared, const Teams& teams, int member) {
  const auto members = static_cast<int>(teams.members.divisor);
  const auto spacing = static_cast<int>(teams.inner.divisor);
  int mine = static_cast<int>(threadIdx.x);
  shared[mine] = total;
  __syncthreads();
  for (int distance = 1; distance < members; distance *= 2) {
    if (member >= distance) total = Reducer::combine(shared[mine - distance * spacing], total);
    mine ^= team_threads;
    shared[mine] = total;
    __syncthreads();
  }
  const State before = member > 0 ? Reducer::combine(carry, shared[mine - spacing]) : carry;
  carry = Reducer::combine(carry, shared[mine + (members - 1 - member) * spacing]);
  return before;
}

/// A tile passes through shared memory, so that threads read and write in the order of memory but add neighbours.
template <class Reducer, class Arguments>
WEFT_KERNEL_RESIDENT(team_threads, Arguments::resident_blocks)
scan_kernel(const Arguments a) {
  using State = typename Reducer::value_type;
  constexpr int held = Arguments::held;
  constexpr int width = Arguments::width;
  const LineShape& line = a.shape.line;
  Seat seat(line.teams);
  // Totals are found from the end, which leaves the start in the cache for the scan.
  if (a.shape.finds_totals) seat.share = a.shape.shares - 1 - seat.share;
  const bool relays = a.shape.relay_words > 0;
  const Relay<State> relay{static_cast<unsigned long long*>(a.shape.totals) + seat.line * a.shape.relay_words};
  await_earlier_kernels();
  if (relays) seat.share = relay.take_tile();
  const auto members = static_cast<int>(line.teams.members.divisor);
  // Each thread has a run of the tile, and a spare slot after it spreads the runs over the banks.
  State* const run = shared_memory<State>() + 2 * team_threads + threadIdx.x * (held + 1);
  const int pitch = static_cast<int>(line.teams.inner.divisor) * (held + 1);
  State* const tile = run - seat.member * pitch;
  const auto slot = [&](unsigned place) -> State& { return tile[place + place / held * (pitch - held)]; };
  auto* const totals = static_cast<State*>(a.shape.totals);
  const index_t lines = line.teams.lines.items;

  const bool continues = seat.share > 0 && !a.shape.finds_totals && !relays;
  State carry = continues ? totals[(seat.share - 1) * lines + seat.line] : Reducer::identity();
  const index_t first = seat.share * a.shape.share;
  auto offsets = offsets_at<Arguments::count>(line.teams.lines, a.line_steps, seat.line);
  const auto move_on = [&](index_t distance) {
    WEFT_UNROLL
    for (int k = 0; k < Arguments::count; ++k) offsets[k] += distance * a.strides[k];
  };
  move_on(first);
  const int tile_length = members * held;
  // A relaying block waits for the slowest before it. Fetching for a later one keeps memory busy meanwhile.
  if (relays && threadIdx.x == 0 && seat.share + relay_lead + 1 < a.shape.shares) {
    prefetch_along(a.reader.sources, offsets.values, a.strides, index_t{relay_lead} * tile_length, tile_length);
  }
  WEFT_NO_UNROLL
  for (index_t left = lesser(a.shape.share, line.length - first); left > 0; left -= tile_length, move_on(tile_length)) {
    const int length = seat.live ? static_cast<int>(lesser<index_t>(left, tile_length)) : 0;
    const HeldPacks<width, held / width> packs{line, seat.member, length};
    State total = Reducer::identity();
    packs.read(a.reader, offsets.values, a.strides, [&](int pack, const auto& in) {
      if (a.shape.finds_totals) {
        total = Reducer::combine(total, summarize<width>(Reducer{}, in.values, 1, packs.count(pack), {}));
        return;
      }
      WEFT_UNROLL
      for (int i = 0; i < width; ++i) slot(packs.place(pack) + i * packs.gap()) = convert<State>(in.values[i]);
    });
    if (a.shape.finds_totals) {
      carry = Reducer::combine(carry, total);
      continue;
    }
    __syncthreads();

    const int owned = length - seat.member * held;
    WEFT_UNROLL
    for (int i = 0; i < held; ++i) {
      if (i < owned) total = Reducer::combine(total, run[i]);
    }
    total = scan_team<Reducer>(total, carry, shared_memory<State>(), line.teams, seat.member);
    if (relays) total = Reducer::combine(relay.template exchange<Reducer>(seat.share, carry, line.teams), total);
    WEFT_UNROLL
    for (int i = 0; i < held; ++i) {
      if (i < owned) run[i] = total = Reducer::combine(total, run[i]);
    }
    __syncthreads();
    WEFT_NO_UNROLL
    for (int pack = 0; pack < held / width && packs.place(pack) < length; ++pack) {
      const int count = packs.count(pack);
      Pack<State, width> results;
      WEFT_UNROLL
      for (int i = 0; i < width; ++i) results.values[i] = slot(packs.place(pack) + lesser(i, count - 1) * packs.gap());
      store_along(a.writer, offsets.values + Arguments::reads, a.strides + Arguments::reads, packs.place(pack),
                  packs.gap(), count, results);
    }
  }
  if (!a.shape.finds_totals) return;
  carry = fold_team(Reducer{}, carry, line.teams, seat.member);
  if (seat.live && seat.member == 0) totals[seat.share * lines + seat.line] = carry;
}

template <class Reducer, class Arguments>
ScanPass describe_scan(Arguments& a) {
  return {reinterpret_cast<const void*>(scan_kernel<Reducer, Arguments>),
          Arguments::width,
          Arguments::held,
          &a,
          &a.shape,
          a.line_steps,
          a.strides};
}

template <class Reducer, class Reader, class Consumer>
void run_scan(const GpuEvaluation& evaluation, const ReductionPlan& plan, const Reader& reader,
              const Consumer& writer) {
  using State = typename Reducer::value_type;
  using PlainWriter = Writer<MemorySource<State>, Program<Argument<State>, Tuple<ResultSource<State>>>>;
  ScanArguments<State, Reader, Consumer> first{reader, writer, {}, {}, {}};
  ScanArguments<State, PlainReader<State>, PlainWriter> second{};
  scan_on_gpu(evaluation, plan, sizeof(State), describe_scan<Reducer>(first), describe_scan<Reducer>(second),
              &second.reader.sources.value, &second.writer.destination);
}

#else

template <class Reducer, class Reader, class Consumer>
void run_scan(const GpuEvaluation& /*evaluation*/, const ReductionPlan& /*plan*/, const Reader& /*reader*/,
              const Consumer& /*writer*/) {
  no_kernels_in_this_file<Reader>();
}

#endif

}  // namespace weft::detail
