/// @file
/// A fourth elementwise kernel, for long programs that read nothing but random numbers.
///
/// Instructions set their speed, and the packed kernel spends as many on finding a pack as Philox does on filling it.
#pragma once

#include "kernels/gpu/elementwise.hpp"
#include "kernels/random/source.hpp"

namespace weft::detail {

/// Packs for each thread.
inline constexpr int fill_packs = 8;

/// Launches `kernel`, and returns true, if the operands are dense, start on a pack or a block, and fill a GPU.
bool try_fill(const Evaluation& evaluation, const Dims& shape, std::span<const Operand> operands, const void* kernel,
              int width, const void* arguments);

#if WEFT_GPU_COMPILER

template <class T, class Program>
struct FillArguments {
  MemorySource<T> destination;
  Program program;
  Array<index_t, Program::count> origins;
  index_t size;
};

template <int W, std::size_t... I, class... Sources>
WEFT_DEVICE Tuple<Pack<typename Sources::value_type, W>...> draw_packs(const Slots<Indices<I...>, Sources...>& sources,
                                                                       const index_t* origins, index_t first) {
  return {{whole_pack<W>(get<I>(sources), origins[I] + first)}...};
}

/// The last pack may be ragged. Its surplus values are drawn like any others, and then left out.
template <int W, class T, class Program>
WEFT_KERNEL(elementwise_threads)
fill_kernel(const FillArguments<T, Program> a) {
  constexpr int stride = elementwise_threads * W;
  constexpr index_t share = index_t{fill_packs} * stride;
  const index_t start = blockIdx.x * share;
  const auto length = static_cast<int>(lesser(a.size - start, share));
  WEFT_NO_UNROLL
  for (int place = static_cast<int>(threadIdx.x) * W; place < length; place += stride) {
    const auto in = draw_packs<W>(a.program.sources, a.origins.values, start + place);
    const Pack<T, W> out = compute_pack<W>(a.program.formula, in);
    if (place + W <= length) {
      *reinterpret_cast<Pack<T, W>*>(a.destination.data + start + place) = out;
    } else {
      store_singly(a.destination, start + place, 1, length - place, out);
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
    const MemorySource<T> first{destination.data + operands[0].offset};
    FillArguments<T, Draws> arguments{first, program, {}, shape.product()};
    for (int k = 0; k < Draws::count; ++k) arguments.origins[k] = operands[k + 1].offset;
    const auto* const kernel = reinterpret_cast<const void*>(fill_kernel<width, T, Draws>);
    if (try_fill(evaluation, shape, operands, kernel, width, &arguments)) return;
  }
  run_elementwise<MemorySource<T>, Draws>(evaluation, shape, operands, destination, program);
}

#endif

}  // namespace weft::detail
