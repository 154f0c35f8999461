/// @file
/// Elementwise programs on the GPU: the three kernels between which `src/gpu/elementwise.cpp` chooses.
#pragma once

#include "kernels/gpu/launch.hpp"
#include "kernels/gpu/tiled.hpp"

namespace weft::detail {

/// The part of a launch that does not depend on the program.
struct ElementwiseShape {
  int items;         ///< Packed: the product of `loops`.
  int rounds;        ///< Packed: packs for each thread.
  int columns;       ///< Packed: elements along the plan's innermost loop.
  int lead_in;       ///< Packed: elements from an aligned address to the destination's offset 0, or -1 to ignore.
  Loops<int> loops;  ///< In the packed kernel, the innermost loop counts packs.
  TileShape tile;
};

/// Kernels, and the places in their argument that the planner fills in.
struct ElementwiseKernels {
  const void* packed;
  const void* tiled;
  const void* vector_tiled;  ///< Null unless strides alone place every operand in memory, and it is narrow enough.
  int width;
  bool gathers;
  const void* arguments;
  ElementwiseShape* shape;
  Steps<int>* steps;
};

/// `operands` has the destination's row, then each source's.
void assign_on_gpu(const Evaluation& evaluation, const Dims& shape, std::span<Operand> operands,
                   const ElementwiseKernels& kernels);

/// Whether a source, or one of a program's, reads where an array of indices says.
template <class Source>
inline constexpr bool gathers = false;
template <class Formula, std::size_t... I, class... Sources>
inline constexpr bool gathers<Program<Formula, Slots<Indices<I...>, Sources...>>> =
    std::disjunction_v<std::bool_constant<gathers<Sources>>...>;

#if WEFT_GPU_COMPILER

template <class Destination, class Program>
struct ElementwiseArguments {
  static constexpr int count = 1 + Program::count;
  Destination destination;
  Program program;
  Steps<int> steps[count];
  ElementwiseShape shape;

  ElementwiseArguments(const Destination& to, const Program& from) : destination(to), program(from) {}
};

/// Packs start where the destination is aligned.
template <int W, class Arguments>
WEFT_DEVICE void make_pack(const Arguments& a, int item) {
  if (item >= a.shape.items) return;
  auto [pack, offsets] = locate<Arguments::count>(a.shape.loops, a.steps, item);
  const int start = pack * W - (a.shape.lead_in < 0 ? 0 : static_cast<int>((a.shape.lead_in + offsets[0]) & (W - 1)));
  const int column = greater(start, 0);
  const int count = lesser(start + W, a.shape.columns) - column;
  if (count <= 0) return;
  advance(offsets, a.steps, 0, column);
  const auto in = load_packs<W>(a.program.sources, offsets.values + 1, a.steps + 1, 0, count);
  store_pack(a.destination, offsets[0], 1, count, compute_pack<W>(a.program.formula, in));
}

/// For long rows of a contiguous destination. A thread makes one pack, unless the program gathers.
template <int W, class Arguments>
WEFT_KERNEL(elementwise_threads)
packed_kernel(const Arguments a) {
  await_earlier_kernels();
  const int rounds = gathers<decltype(a.program)> ? a.shape.rounds : 1;
  WEFT_NO_UNROLL
  for (int round = 0; round < rounds; ++round) {
    make_pack<W>(a, static_cast<int>((blockIdx.x * rounds + round) * elementwise_threads + threadIdx.x));
  }
}

template <class Program>
inline constexpr bool reads_plain_memory = false;
template <class Formula, std::size_t... I, class... Sources>
inline constexpr bool reads_plain_memory<Program<Formula, Slots<Indices<I...>, Sources...>>> =
    std::conjunction_v<std::bool_constant<is_plain_memory<Sources>>...>;

template <class Program>
inline constexpr bool reads_reshaped_memory = false;
template <class Formula, std::size_t... I, class... Sources>
inline constexpr bool reads_reshaped_memory<Program<Formula, Slots<Indices<I...>, Sources...>>> =
    std::conjunction_v<std::bool_constant<is_plain_memory<Sources> || is_reshaped_memory<Sources>>...>;

template <std::size_t... I, class... Sources>
bool are_transparent(const Slots<Indices<I...>, Sources...>& sources) {
  return (is_transparent(get<I>(sources)) && ...);
}

template <class Destination, class Program>
void run_elementwise(const GpuEvaluation& evaluation, const Dims& shape, std::span<Operand> operands,
                     const Destination& destination, const Program& program) {
  using Arguments = ElementwiseArguments<Destination, Program>;
  constexpr int width = pack_width<Program>;
  Arguments arguments(destination, program);
  constexpr bool vectors = width > 1 && is_plain_memory<Destination> && reads_plain_memory<Program>;
  constexpr int share = tile_share(width, Arguments::count);
  // A pack's worth of loads in flight hides the memory's latency. But there should be few copies of a source whose
  // `load` is long.
  constexpr int batch = vectors ? lesser(share, width) : tile_width(width);
  ElementwiseKernels kernels{reinterpret_cast<const void*>(packed_kernel<width, Arguments>),
                             reinterpret_cast<const void*>(tiled_kernel<1, batch, share, Arguments>),
                             nullptr,
                             width,
                             gathers<Program>,
                             &arguments,
                             &arguments.shape,
                             arguments.steps};
  if constexpr (width > 1 && is_plain_memory<Destination> && reads_reshaped_memory<Program>) {
    const auto kernel = tiled_kernel<tile_width(width), lesser(share, width), share, Arguments>;
    if (are_transparent(program.sources)) kernels.vector_tiled = reinterpret_cast<const void*>(kernel);
  }
  assign_on_gpu(evaluation, shape, operands, kernels);
}

#else

template <class Destination, class Program>
void run_elementwise(const GpuEvaluation& /*evaluation*/, const Dims& /*shape*/, std::span<Operand> /*operands*/,
                     const Destination& /*destination*/, const Program& /*program*/) {
  no_kernels_in_this_file<Program>();
}

#endif

}  // namespace weft::detail
