/// @file
/// Elementwise programs on the GPU: the three kernels between which `src/gpu/elementwise.cpp` chooses.
#pragma once

#include "kernels/gpu/launch.hpp"
#include "kernels/gpu/packs.hpp"

namespace weft::detail {

inline constexpr int elementwise_threads = 256;

/// Elements that a thread of the strided or the tiled kernel holds at once, given the packed kernel's.
constexpr int narrow_width(int width) { return lesser(width, 4); }
constexpr int tile_elements(int width) { return width >= 4 ? 4096 : 1024; }

/// The part of a launch that does not depend on the program.
struct ElementwiseShape {
  int items;    ///< The product of `loops`.
  int columns;  ///< Elements along the plan's innermost loop.
  int lead_in;  ///< Packed: elements from an aligned address to the destination's offset 0, or -1 to ignore.
  /// The innermost loop counts packs or elements, as the kernel does. In the tiled kernel it counts the tiles of the
  /// plan's first two loops.
  Loops<int> loops;
  int rows;         ///< Tiled: elements along the plan's second loop.
  int column_bits;  ///< Tiled: a tile has 2^column_bits columns and 2^row_bits rows.
  int row_bits;
  Divider<std::uint32_t> tiles_across;
  std::uint64_t staged;  ///< Tiled: a bit for each source that goes through shared memory.
};

/// Kernels, and the places in their argument that the planner fills in.
struct ElementwiseKernels {
  const void* packed;
  const void* strided;
  const void* tiled;
  int width;
  const void* arguments;
  ElementwiseShape* shape;
  Steps<int>* steps;
};

/// `operands` has the destination's row, then each source's.
void assign_on_gpu(const Evaluation& evaluation, const Dims& shape, std::span<Operand> operands,
                   const ElementwiseKernels& kernels);

/// The shared memory for one staged source. A spare column spreads a tile's columns over the banks.
WEFT_INLINE int staged_bytes(const ElementwiseShape& shape, int element_size) {
  return ceil_div((((1 << shape.column_bits) + 1) << shape.row_bits) * element_size, access_bytes) * access_bytes;
}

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

/// For unit inner strides: a thread makes one pack. Packs start where the destination is aligned.
template <int W, class Arguments>
WEFT_KERNEL(elementwise_threads)
packed_kernel(const Arguments a) {
  const auto item = static_cast<int>(blockIdx.x * elementwise_threads + threadIdx.x);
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

template <int N, std::size_t... I, class... Sources>
WEFT_DEVICE void load_slot(const Slots<Indices<I...>, Sources...>& sources, [[maybe_unused]] const index_t* offsets,
                           [[maybe_unused]] int slot,
                           Slots<Indices<I...>, Pack<typename Sources::value_type, N>...>& in) {
  ((static_cast<Slot<I, Pack<typename Sources::value_type, N>>&>(in).value.values[slot] =
        get<I>(sources).load(offsets[I])),
   ...);
}

/// For any strides: neighbouring threads make neighbouring elements, and each makes a few, a block apart.
template <int N, class Arguments>
WEFT_KERNEL(elementwise_threads)
strided_kernel(const Arguments a) {
  const auto first = static_cast<int>(blockIdx.x * elementwise_threads * N + threadIdx.x);
  if (first >= a.shape.items) return;
  decltype(load_packs<N>(a.program.sources, nullptr, a.steps, 0, 0)) in;
  index_t places[N];
  WEFT_UNROLL
  for (int i = 0; i < N; ++i) {
    const int item = first + i * elementwise_threads;
    const auto offsets = offsets_at<Arguments::count>(a.shape.loops, a.steps, item < a.shape.items ? item : first);
    places[i] = offsets[0];
    load_slot<N>(a.program.sources, offsets.values + 1, i, in);
  }
  const auto out = compute_pack<N>(a.program.formula, in);
  WEFT_UNROLL
  for (int i = 0; i < N; ++i) {
    if (first + i * elementwise_threads < a.shape.items) a.destination.store(places[i], out.values[i]);
  }
}

/// One block's tile. Columns run along the destination's fastest axis, and rows along the staged sources'.
template <int W, int Passes>
struct Tile {
  const ElementwiseShape& shape;
  int columns;
  int rows;

  /// Where a thread's pack starts in one pass over lines of 2^bits elements.
  struct Place {
    int line;
    int along;
  };

  static WEFT_DEVICE Place place(int pass, int bits) {
    const int element = (pass * elementwise_threads + static_cast<int>(threadIdx.x)) * W;
    return {element >> bits, element & ((1 << bits) - 1)};
  }

  WEFT_DEVICE int slot(int row, int column) const { return (row << shape.column_bits) + row + column; }

  /// Reads source `K` down the columns into shared memory, if it is staged, and returns where it is.
  template <std::size_t K, class Source>
  WEFT_DEVICE const typename Source::value_type* stage(const Source& source, index_t offset, const Steps<int>& steps,
                                                       int& used) const {
    using T = typename Source::value_type;
    if (K >= 64 || (shape.staged >> (K % 64) & 1U) == 0) return nullptr;
    T* const staged = reinterpret_cast<T*>(shared_memory<char>() + used);
    used += staged_bytes(shape, sizeof(T));
    Pack<T, W> packs[Passes];
    WEFT_UNROLL
    for (int pass = 0; pass < Passes; ++pass) {
      const auto [column, row] = place(pass, shape.row_bits);
      if (column >= columns || row >= rows) continue;
      packs[pass] = load_pack<W>(source, offset + (column * steps.strides[0] + row * steps.strides[1]),
                                 steps.strides[1], lesser(W, rows - row));
    }
    WEFT_UNROLL
    for (int pass = 0; pass < Passes; ++pass) {
      const auto [column, row] = place(pass, shape.row_bits);
      if (column >= columns || row >= rows) continue;
      WEFT_UNROLL
      for (int i = 0; i < W; ++i) staged[slot(row + i, column)] = packs[pass].values[i];
    }
    return staged;
  }

  template <class Source, class T>
  WEFT_DEVICE Pack<T, W> read(const Source& source, const T* staged, index_t offset, int step, int first,
                              int count) const {
    if (staged == nullptr) return load_pack<W>(source, offset, step, count);
    Pack<T, W> pack;
    WEFT_UNROLL
    for (int i = 0; i < W; ++i) pack.values[i] = staged[first + lesser(i, count - 1)];
    return pack;
  }

  template <class Arguments, std::size_t... I, class... Sources>
  WEFT_DEVICE void run(const Arguments& a, const Slots<Indices<I...>, Sources...>& sources,
                       const Array<index_t, Arguments::count>& corner) const {
    int used = 0;
    const Tuple<const typename Sources::value_type*...> staged{
        {stage<I>(get<I>(sources), corner[I + 1], a.steps[I + 1], used)}...};
    __syncthreads();
    WEFT_NO_UNROLL
    for (int pass = 0; pass < Passes; ++pass) {
      const auto [row, column] = place(pass, shape.column_bits);
      if (column >= columns || row >= rows) continue;
      const int count = lesser(W, columns - column);
      auto offsets = corner;
      advance(offsets, a.steps, 0, column);
      advance(offsets, a.steps, 1, row);
      const Tuple<Pack<typename Sources::value_type, W>...> in{{read(
          get<I>(sources), get<I>(staged), offsets[I + 1], a.steps[I + 1].strides[0], slot(row, column), count)}...};
      store_pack(a.destination, offsets[0], a.steps[0].strides[0], count, compute_pack<W>(a.program.formula, in));
    }
  }
};

/// For a source whose fastest axis is not the destination's: tiles turn round in shared memory.
template <int W, int Passes, class Arguments>
WEFT_KERNEL(elementwise_threads)
tiled_kernel(const Arguments a) {
  auto [number, corner] = locate<Arguments::count>(a.shape.loops, a.steps, static_cast<int>(blockIdx.x));
  const auto tile_row = static_cast<int>(a.shape.tiles_across.quotient(number));
  const int row = tile_row << a.shape.row_bits;
  const int column = (number - tile_row * static_cast<int>(a.shape.tiles_across.divisor)) << a.shape.column_bits;
  advance(corner, a.steps, 0, column);
  advance(corner, a.steps, 1, row);
  const Tile<W, Passes> tile{a.shape, lesser(a.shape.columns - column, 1 << a.shape.column_bits),
                             lesser(a.shape.rows - row, 1 << a.shape.row_bits)};
  tile.run(a, a.program.sources, corner);
}

template <class Destination, class Program>
void run_elementwise(const GpuEvaluation& evaluation, const Dims& shape, std::span<Operand> operands,
                     const Destination& destination, const Program& program) {
  using Arguments = ElementwiseArguments<Destination, Program>;
  constexpr int width = pack_width<Program>;
  Arguments arguments(destination, program);
  ElementwiseKernels kernels{reinterpret_cast<const void*>(packed_kernel<width, Arguments>),
                             reinterpret_cast<const void*>(strided_kernel<narrow_width(width), Arguments>),
                             nullptr,
                             width,
                             &arguments,
                             &arguments.shape,
                             arguments.steps};
  if constexpr (Program::count > 0) {
    constexpr int passes = tile_elements(width) / (narrow_width(width) * elementwise_threads);
    kernels.tiled = reinterpret_cast<const void*>(tiled_kernel<narrow_width(width), passes, Arguments>);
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
