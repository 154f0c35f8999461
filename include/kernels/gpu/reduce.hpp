/// @file
/// Reductions on the GPU. One kernel serves every layout and both passes; `src/gpu/reduce.cpp` shapes its launches.
///
/// Which values meet, and in what order, depends only on the shapes and strides, so results are reproducible.
#pragma once

#include "kernels/gpu/launch.hpp"
#include "kernels/gpu/packs.hpp"

namespace weft::detail {

inline constexpr int reduction_threads = 256;

/// The part of a launch that does not depend on the program.
///
/// Packs lie along the innermost kept loop or the innermost reduced loop, and that loop counts packs. A block's threads
/// form a grid of kept items by reduced items, with neighbouring threads along the packed direction.
struct ReductionShape {
  Loops<index_t> kept;
  Loops<index_t> reduced;
  index_t kept_items = 0;
  index_t reduced_items = 0;
  index_t packed_extent = 0;  ///< Elements along the packed loop.
  bool packs_are_kept = false;
  int reduced_bits = 0;           ///< 2^reduced_bits threads share a result.
  index_t first_block = 0;        ///< Of this launch, when there are too many for one.
  Divider<std::uint64_t> groups;  ///< Blocks across the kept items. The grid repeats them for each share.
  index_t share = 0;              ///< Reduced items for one block.
  index_t results = 0;
  void* partials = nullptr;  ///< Shares by results, when a second pass follows.
};

/// A kernel, and the places in its argument that the planner fills in.
struct ReductionPass {
  const void* kernel;
  int width;
  void* arguments;
  ReductionShape* shape;
  Steps<index_t>* kept_steps;
  Steps<index_t>* reduced_steps;
};

/// `second` reduces partial results of `element_size` bytes, which `connect(second.arguments, partials)` points it at.
void reduce_on_gpu(const Evaluation& evaluation, const ReductionPlan& plan, index_t element_size,
                   const ReductionPass& first, const ReductionPass& second, void (*connect)(void*, void*));

#if WEFT_GPU_COMPILER

template <class Reducer, class Reader, class Writer>
struct ReductionArguments {
  static constexpr int reads = Reader::count;
  static constexpr int writes = Writer::count;
  ReductionShape shape;
  Steps<index_t> kept_steps[reads + writes];
  Array<Steps<index_t>, reads> reduced_steps;
  Reader reader;
  Writer writer;
};

/// Folds this thread's reduced items, from `first` to `last` in steps of `stride`, into one total for each slot.
template <int W, class Reducer, class Arguments, class T>
WEFT_DEVICE void fold_items(const Arguments& a, const Array<index_t, Arguments::reads>& base, int kept_count,
                            index_t first, index_t last, int stride, Pack<T, W>& totals) {
  constexpr int reads = Arguments::reads;
  constexpr int in_flight = W > 4 || reads > 2 ? 1 : 2;
  const bool packs_are_kept = a.shape.packs_are_kept;
  const Steps<index_t>* const packed_steps = packs_are_kept ? a.kept_steps : a.reduced_steps.values;
  WEFT_NO_UNROLL
  for (index_t item = first; item < last; item += in_flight * stride) {
    decltype(load_packs<W>(a.reader.sources, nullptr, packed_steps, 0, 0)) in[in_flight];
    int counts[in_flight];
    WEFT_UNROLL
    for (int i = 0; i < in_flight; ++i) {
      const bool live = item + i * stride < last;
      auto [inner, offsets] = locate<reads>(a.shape.reduced, a.reduced_steps.values, live ? item + i * stride : item);
      const index_t index = packs_are_kept ? inner : inner * W;
      advance(offsets, a.reduced_steps.values, 0, index);
      WEFT_UNROLL
      for (int k = 0; k < reads; ++k) offsets[k] += base[k];
      const int count =
          packs_are_kept ? kept_count : static_cast<int>(lesser<index_t>(W, a.shape.packed_extent - index));
      in[i] = load_packs<W>(a.reader.sources, offsets.values, packed_steps, 0, count);
      counts[i] = live ? count : 0;
    }
    WEFT_UNROLL
    for (int i = 0; i < in_flight; ++i) {
      const Pack<T, W> pack = compute_pack<W>(a.reader.formula, in[i]);
      WEFT_UNROLL
      for (int slot = 0; slot < W; ++slot) {
        if (slot < counts[i]) totals.values[slot] = Reducer::combine(totals.values[slot], pack.values[slot]);
      }
    }
  }
}

/// Leaves in each group's thread 0 the totals of its 2^bits threads, which lie `spacing` apart.
template <class Reducer, class T, int W>
WEFT_DEVICE void fold_threads(Pack<T, W>& totals, int member, int bits, int spacing) {
  Pack<T, W>* const shared = shared_memory<Pack<T, W>>() + threadIdx.x;
  for (int half = 1 << bits >> 1; half > 0; half >>= 1) {
    if (member >= half && member < 2 * half) *shared = totals;
    __syncthreads();
    if (member >= half) continue;
    const Pack<T, W> other = shared[half * spacing];
    WEFT_UNROLL
    for (int slot = 0; slot < W; ++slot)
      totals.values[slot] = Reducer::combine(totals.values[slot], other.values[slot]);
  }
}

template <int W, class Reducer, class Arguments>
WEFT_KERNEL(reduction_threads)
reduction_kernel(const Arguments a) {
  using T = typename Reducer::value_type;
  const ReductionShape& shape = a.shape;
  const bool packs_are_kept = shape.packs_are_kept;
  const int members = 1 << shape.reduced_bits;
  const int across = reduction_threads >> shape.reduced_bits;
  const auto thread = static_cast<int>(threadIdx.x);
  const int member = packs_are_kept ? thread * members / reduction_threads : thread & (members - 1);
  const index_t block = shape.first_block + blockIdx.x;
  const auto share = static_cast<index_t>(shape.groups.quotient(block));
  const index_t item = (block - share * static_cast<index_t>(shape.groups.divisor)) * across +
                       (packs_are_kept ? thread & (across - 1) : thread >> shape.reduced_bits);
  const bool live = item < shape.kept_items;

  auto [inner, base] = locate<Arguments::reads>(shape.kept, a.kept_steps, live ? item : 0);
  const index_t index = packs_are_kept ? inner * W : inner;
  const int count = packs_are_kept ? static_cast<int>(lesser<index_t>(W, shape.packed_extent - index)) : 1;
  advance(base, a.kept_steps, 0, index);

  Pack<T, W> totals;
  WEFT_UNROLL
  for (T& total : totals.values) total = Reducer::identity();
  const index_t last = live ? lesser(shape.reduced_items, (share + 1) * shape.share) : 0;
  fold_items<W, Reducer>(a, base, count, share * shape.share + member, last, members, totals);
  fold_threads<Reducer>(totals, member, shape.reduced_bits, packs_are_kept ? across : 1);
  if (!live || member != 0) return;
  if (!packs_are_kept) {
    WEFT_UNROLL
    for (int slot = 1; slot < W; ++slot) totals.values[0] = Reducer::combine(totals.values[0], totals.values[slot]);
  }

  require_gpu_code(a.writer.program.formula);
  const Steps<index_t>* const steps = a.kept_steps + Arguments::reads;
  auto offsets = locate<Arguments::writes>(shape.kept, steps, item).offsets;
  advance(offsets, steps, 0, index);
  const index_t row = static_cast<index_t>(shape.kept.extents[0].quotient(item));
  const index_t result = packs_are_kept ? row * shape.packed_extent + index : item;
  WEFT_UNROLL
  for (int slot = 0; slot < W; ++slot) {
    if (slot >= count) continue;
    if (shape.partials != nullptr) {
      static_cast<T*>(shape.partials)[share * shape.results + result + slot] = totals.values[slot];
    } else {
      a.writer.store(offsets.values, totals.values[slot]);
      advance(offsets, steps, 0, index_t{1});
    }
  }
}

template <class Reducer, class Reader, class Writer>
ReductionPass describe_pass(ReductionArguments<Reducer, Reader, Writer>& arguments) {
  constexpr int width = pack_width<Reader>;
  return {reinterpret_cast<const void*>(reduction_kernel<width, Reducer, ReductionArguments<Reducer, Reader, Writer>>),
          width,
          &arguments,
          &arguments.shape,
          arguments.kept_steps,
          arguments.reduced_steps.values};
}

template <class Reducer, class Reader, class Writer>
void run_reduction(const GpuEvaluation& evaluation, const ReductionPlan& plan, const Reader& reader,
                   const Writer& writer) {
  using T = typename Reducer::value_type;
  using Second = ReductionArguments<Reducer, Program<Argument<T>, Tuple<MemorySource<T>>>, Writer>;
  ReductionArguments<Reducer, Reader, Writer> first{{}, {}, {}, reader, writer};
  Second second{{}, {}, {}, {}, writer};
  reduce_on_gpu(evaluation, plan, sizeof(T), describe_pass(first), describe_pass(second),
                [](void* arguments, void* partials) {
                  static_cast<Second*>(arguments)->reader.sources = {{{static_cast<T*>(partials)}}};
                });
}

#else

template <class Reducer, class Reader, class Writer>
void run_reduction(const GpuEvaluation& /*evaluation*/, const ReductionPlan& /*plan*/, const Reader& /*reader*/,
                   const Writer& /*writer*/) {
  no_kernels_in_this_file<Reader>();
}

#endif

}  // namespace weft::detail
