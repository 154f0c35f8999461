// The GPU's own matrix product, for small matrices and for integers.
#include "kernels/gpu/portability.hpp"
#include "kernels/math/multiply_add.hpp"
#include "linalg/product_tiling.hpp"

namespace weft::detail {
namespace {

/// `Count` elements that move in one access.
template <class T, int Count>
struct alignas(Count * sizeof(T)) Moved {
  T values[Count];
};

/// Splits off a number's lowest digit.
template <class Unsigned>
WEFT_DEVICE Unsigned take_digit(Unsigned& number, const Divider<Unsigned>& base) {
  const Unsigned whole = number;
  number = base.quotient(whole);
  return whole - number * base.divisor;
}

struct Load {
  template <class T, int Count>
  WEFT_DEVICE void operator()(Moved<T, Count>* staged, const Moved<T, Count>* stored) const {
    if constexpr (sizeof *staged == word_bytes) {
      start_copy_to_shared(staged, stored);
    } else if constexpr (sizeof *staged >= 4) {
      start_copy_of_number(staged, stored);
    } else {
      *staged = *stored;
    }
  }
};

struct Store {
  bool adds;
  bool shares;  ///< Other blocks add to the same integers.

  template <class T, int Count>
  WEFT_DEVICE void operator()(const Moved<T, Count>* staged, Moved<T, Count>* stored) const {
    Moved<T, Count> results = *staged;
    if constexpr (Whole<T>) {
      using Atomic = Either<sizeof(T) == 4, unsigned, unsigned long long>;
      if (shares) {
        WEFT_UNROLL
        for (int i = 0; i < Count; ++i) atomicAdd(reinterpret_cast<Atomic*>(stored) + i, results.values[i]);
        return;
      }
    }
    if (adds) {
      const Moved<T, Count> before = *stored;
      WEFT_UNROLL
      for (int i = 0; i < Count; ++i) results.values[i] = T(before.values[i] + results.values[i]);
    }
    *stored = results;
  }
};

/// Where a block's tile starts along one axis, and how much of it lies inside the matrix.
struct Stretch {
  index_t first;
  int count;
};

WEFT_DEVICE Stretch stretch_from(index_t first, int tile, index_t end) {
  return {first, static_cast<int>(lesser<index_t>(tile, end - first))};
}

/// Calls `move(staged, stored)`, with the whole block, for all of one tensor's tiles.
template <class T, class Move>
WEFT_DEVICE void move_tiles(const Panel& panel, int part, const Batch::Offsets* offsets, int matrices, Stretch rows,
                            Stretch columns, const Move& move) {
  constexpr int word = word_bytes / sizeof(T);
  using Word = Moved<T, word>;
  using One = Moved<T, 1>;
  One* const staged = shared_memory<One>() + panel.start;
  One* const corner = reinterpret_cast<One*>(panel.data) + panel.layout.offset(rows.first, columns.first);
  const int thread = static_cast<int>(threadIdx.x);
  const int threads = static_cast<int>(blockDim.x);
  if (panel.moves == Panel::Moves::span) {
    One* const stored = corner + offsets[0].of[part];
    const int count = (matrices - 1) * panel.tile_pitch + rows.count * columns.count;
    const int words = reinterpret_cast<std::uintptr_t>(stored) % word_bytes == 0 ? count / word : 0;
    WEFT_NO_UNROLL
    for (int i = thread; i < words; i += threads)
      move(reinterpret_cast<Word*>(staged) + i, reinterpret_cast<Word*>(stored) + i);
    WEFT_NO_UNROLL
    for (int i = words * word + thread; i < count; i += threads) move(staged + i, stored + i);
    return;
  }
  const bool in_words = panel.moves == Panel::Moves::words;
  const int lines = panel.by_rows ? rows.count : columns.count;
  const int length = panel.by_rows ? columns.count : rows.count;
  const index_t line_stride = panel.by_rows ? panel.layout.row_stride : panel.layout.column_stride;
  const index_t stride = panel.by_rows ? panel.layout.column_stride : panel.layout.row_stride;
  WEFT_NO_UNROLL
  for (unsigned i = thread; i < matrices * panel.moves_per_tile.divisor; i += threads) {
    unsigned matrix = i;
    unsigned line = take_digit(matrix, panel.moves_per_tile);
    const unsigned place = take_digit(line, panel.moves_per_line) * (in_words ? word : 1);
    if (static_cast<int>(line) >= lines || static_cast<int>(place) >= length) continue;
    One* const near = staged + (matrix * panel.tile_pitch + line * panel.line_pitch + place);
    One* const far = corner + (offsets[matrix].of[part] + line * line_stride + place * stride);
    if (in_words) {
      move(reinterpret_cast<Word*>(near), reinterpret_cast<Word*>(far));
    } else {
      move(near, far);
    }
  }
}

/// One thread's sums. Its rows, and its columns, are spread over the tile, so that neighbouring threads read
/// neighbouring elements.
template <class T>
class ThreadSums {
 public:
  using Sum = computed_t<T>;

  WEFT_DEVICE explicit ThreadSums(const ProductTiling& tiling) : matrix_(threadIdx.x) {
    const unsigned column = take_digit(matrix_, tiling.threads_across);
    const unsigned row = take_digit(matrix_, tiling.threads_down);
    WEFT_UNROLL
    for (int i = 0; i < thread_side; ++i) {
      rows_[i] = static_cast<int>(row + i * tiling.threads_down.divisor);
      columns_[i] = static_cast<int>(column + i * tiling.threads_across.divisor);
    }
  }

  WEFT_DEVICE int matrix() const { return static_cast<int>(matrix_); }

  WEFT_DEVICE void add_products(const ProductTiling& tiling, int rows, int columns, int depth) {
    const Panel& a = tiling.panels[part_a];
    const Panel& b = tiling.panels[part_b];
    unsigned a_at[thread_side];
    unsigned b_at[thread_side];
    // Places past the edge repeat the last, and are not stored.
    WEFT_UNROLL
    for (int i = 0; i < thread_side; ++i) {
      a_at[i] = address(a, lesser(rows_[i], rows - 1), 0);
      b_at[i] = address(b, 0, lesser(columns_[i], columns - 1));
    }
    const unsigned a_step = a.column_pitch() * sizeof(T);
    const unsigned b_step = b.row_pitch() * sizeof(T);
#pragma unroll 4
    for (int k = 0; k < depth; ++k) {
      Sum left[thread_side];
      Sum right[thread_side];
      WEFT_UNROLL
      for (int i = 0; i < thread_side; ++i) {
        left[i] = read(a_at[i] + k * a_step, tiling.a_sign);
        right[i] = read(b_at[i] + k * b_step, tiling.b_sign);
      }
      WEFT_UNROLL
      for (int i = 0; i < thread_side * thread_side; ++i)
        add_product(sums_[i], left[i / thread_side], right[i % thread_side]);
    }
  }

  WEFT_DEVICE void stage(const Panel& out, int rows, int columns) const {
    WEFT_UNROLL
    for (int i = 0; i < thread_side * thread_side; ++i) {
      const int row = rows_[i / thread_side];
      const int column = columns_[i % thread_side];
      if (row < rows && column < columns)
        at_shared_address<Moved<T, 1>>(address(out, row, column)).values[0] = T(sums_[i]);
    }
  }

 private:
  WEFT_DEVICE unsigned address(const Panel& panel, int row, int column) const {
    const int element =
        panel.start + matrix() * panel.tile_pitch + row * panel.row_pitch() + column * panel.column_pitch();
    return shared_address(element * int{sizeof(T)});
  }

  static WEFT_DEVICE Sum read(unsigned address, [[maybe_unused]] float sign) {
    const Moved<T, 1> element = at_shared_address<Moved<T, 1>>(address);
    Sum value = element.values[0];
    if constexpr (is_complex<T>) value.im *= sign;
    return value;
  }

  unsigned matrix_;
  int rows_[thread_side];
  int columns_[thread_side];
  Sum sums_[thread_side * thread_side] = {};
};

template <class T>
WEFT_KERNEL(max_product_threads)
product_kernel(const ProductTiling tiling) {
  const Panel& out = tiling.panels[part_out];
  auto block = static_cast<std::uint64_t>(tiling.first_block) + blockIdx.x;
  const auto next_digit = [&](const Divider<std::uint64_t>& base) {
    return base.divisor == 1 ? 0 : static_cast<index_t>(take_digit(block, base));
  };
  const Stretch columns =
      stretch_from(next_digit(tiling.column_tiles) * tiling.tile_columns, tiling.tile_columns, out.layout.columns);
  const Stretch rows = stretch_from(next_digit(tiling.row_tiles) * tiling.tile_rows, tiling.tile_rows, out.layout.rows);
  const index_t slice_start = next_digit(tiling.slices) * tiling.slice_depth;
  const index_t slice_end = lesser(slice_start + tiling.slice_depth, tiling.panels[part_a].layout.columns);
  const Stretch matrices = stretch_from(static_cast<index_t>(block) * tiling.group, tiling.group, tiling.batch.count);

  auto* const offsets = reinterpret_cast<Batch::Offsets*>(shared_memory<char>() + tiling.offsets_start);
  if (static_cast<int>(threadIdx.x) < matrices.count)
    offsets[threadIdx.x] = tiling.batch.offsets(matrices.first + threadIdx.x);
  __syncthreads();

  ThreadSums<T> sums(tiling);
  const bool has_work = sums.matrix() < matrices.count;
  WEFT_NO_UNROLL
  for (index_t start = slice_start; start < slice_end; start += tiling.tile_depth) {
    const Stretch depth = stretch_from(start, tiling.tile_depth, slice_end);
    move_tiles<T>(tiling.panels[part_a], part_a, offsets, matrices.count, rows, depth, Load{});
    move_tiles<T>(tiling.panels[part_b], part_b, offsets, matrices.count, depth, columns, Load{});
    finish_copies_to_shared();
    __syncthreads();
    if (has_work) sums.add_products(tiling, rows.count, columns.count, depth.count);
    __syncthreads();
  }
  if (has_work) sums.stage(out, rows.count, columns.count);
  __syncthreads();
  const Store store{tiling.accumulates, tiling.slices.divisor > 1};
  move_tiles<T>(out, part_out, offsets, matrices.count, rows, columns, store);
}

}  // namespace

void multiply_in_tiles(const Evaluation& evaluation, const MatrixProduct& product) {
  ProductTiling tiling = plan_tiles(product, device_properties(evaluation));
  if (tiling.slices.divisor > 1 && !product.accumulates) evaluation.clear(product.out);
  evaluation.note({"kernel: matrix products in tiles of ", tiling.tile_rows, " x ", tiling.tile_columns, ", ",
                   tiling.group, " to a block"});

  void (*kernel)(ProductTiling) = product.type == ProductType::f16 ? product_kernel<f16> : product_kernel<bf16>;
  if (product.out.element_size > 2)
    with_full_type(product.type, [&]<class T>(T /*type*/) { kernel = product_kernel<T>; });
  Grid grid = tiling.grid;
  for (; tiling.first_block < tiling.grid.blocks; tiling.first_block += grid.blocks) {
    grid.blocks = lesser(tiling.grid.blocks - tiling.first_block, max_launch_threads / grid.threads);
    launch(evaluation, kernel, grid, tiling);
  }
}

}  // namespace weft::detail
