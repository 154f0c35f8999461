/// @file
/// A fourth elementwise kernel, for long programs that read nothing but random numbers.
///
/// Instructions set their speed, and the packed kernel spends as many on finding a pack as Philox does on filling it.
/// Here packs lie along the draw's rows, whatever the destination's layout, so that each block is made once.
#pragma once

#include "kernels/gpu/elementwise.hpp"
#include "kernels/random/source.hpp"

namespace weft::detail {

/// Packs for each thread.
inline constexpr int fill_packs = 8;

/// The most elements that a block of random bits gives.
inline constexpr int most_per_block = 4;

/// The part of a launch that does not depend on the program.
struct FillShape {
  index_t threads;
  index_t columns;  ///< Elements in a row of the draws.
  index_t step;     ///< The destination's stride along that row.
  int lane_bits;    ///< Groups of 2^lane_bits threads take turns at the packs of a row.
  Loops<index_t> loops;
};

/// Kernels, and the places in their argument that the planner fills in.
struct FillKernels {
  const void* general;
  const void* dense;  ///< For one aligned row, which spares each thread a twentieth of its instructions.
  int width;
  const void* arguments;
  FillShape* shape;
  Steps<index_t>* steps;  ///< To the start of each operand's row, and then to a thread's number within the row.
};

/// Launches a kernel, and returns true, if the draws share long rows, start their blocks together, and fill a GPU.
bool try_fill(const Evaluation& evaluation, const Dims& shape, std::span<const Operand> operands,
              const FillKernels& kernels);

#if WEFT_GPU_COMPILER

template <class T, class Program>
struct FillArguments {
  T* destination;
  Program program;
  Steps<index_t> steps[Program::count + 2];
  FillShape shape;
};

template <int W, std::size_t... I, class... Sources>
WEFT_DEVICE Tuple<Pack<typename Sources::value_type, W>...> draw_packs(const Slots<Indices<I...>, Sources...>& sources,
                                                                       const index_t* origins, index_t first) {
  return {{whole_pack<W>(get<I>(sources), origins[I] + first)}...};
}

/// A row's first and last packs may be ragged. Their surplus values are drawn like any others, and then left out.
template <int W, bool Dense, class T, class Program>
WEFT_KERNEL(elementwise_threads)
fill_kernel(const FillArguments<T, Program> a) {
  const index_t thread = index_t{blockIdx.x} * elementwise_threads + threadIdx.x;
  if (!Dense && thread >= a.shape.threads) return;
  Array<index_t, Program::count + 2> offsets;
  if constexpr (Dense) {
    WEFT_UNROLL
    for (int k = 0; k <= Program::count; ++k) offsets[k] = a.steps[k].origin;
  } else {
    offsets = offsets_at<Program::count + 2>(a.shape.loops, a.steps, thread);
  }
  const int lane_bits = Dense ? elementwise_thread_bits : a.shape.lane_bits;
  const index_t group = Dense ? blockIdx.x : offsets[Program::count + 1] >> lane_bits;
  const int lane = static_cast<int>(Dense ? threadIdx.x : offsets[Program::count + 1] & ((1 << lane_bits) - 1));
  const int lead = Dense ? 0 : static_cast<int>(offsets[1]) & (lesser(W, most_per_block) - 1);
  const int spread = W << lane_bits;
  const index_t step = Dense ? 1 : a.shape.step;

  const index_t column = group * fill_packs * spread - lead;
  const int skipped = group == 0 ? lead : 0;
  const auto length = static_cast<int>(lesser(a.shape.columns - column, index_t{fill_packs} * spread));
  T* to = a.destination + offsets[0] + (column + index_t{lane} * W) * step;
  const bool aligned = Dense || is_one_access<T, W>(to, step, W);
  WEFT_NO_UNROLL
  for (int place = lane * W; place < length; place += spread, to += spread * step) {
    const auto in = draw_packs<W>(a.program.sources, offsets.values + 1, column + place);
    const Pack<T, W> out = compute_pack<W>(a.program.formula, in);
    if (aligned && place >= skipped && place + W <= length) {
      *reinterpret_cast<Pack<T, W>*>(to) = out;
      continue;
    }
    WEFT_UNROLL
    for (int i = 0; i < W; ++i) {
      if (place + i >= skipped && place + i < length) MemorySource<T>{to}.store(i * step, out.values[i]);
    }
  }
}

template <class T, class Formula, std::size_t... I, class... Distributions>
void run_elementwise(const GpuEvaluation& evaluation, const Dims& shape, std::span<Operand> operands,
                     const MemorySource<T>& destination,
                     const Program<Formula, Slots<Indices<0, I...>, RandomSource<Distributions>...>>& program) {
  using Draws = std::remove_cvref_t<decltype(program)>;
  constexpr int width = pack_width<Draws>;
  if constexpr (((width % Distributions::per_block == 0) && ...)) {
    FillArguments<T, Draws> arguments{destination.data, program, {}, {}};
    const FillKernels kernels{reinterpret_cast<const void*>(fill_kernel<width, false, T, Draws>),
                              reinterpret_cast<const void*>(fill_kernel<width, true, T, Draws>),
                              width,
                              &arguments,
                              &arguments.shape,
                              arguments.steps};
    if (try_fill(evaluation, shape, operands, kernels)) return;
  }
  run_elementwise<MemorySource<T>, Draws>(evaluation, shape, operands, destination, program);
}

#endif

}  // namespace weft::detail
