// The GPU's own matrix product, for small matrices and for integers.
#include "kernels/math/multiply_add.hpp"
#include "linalg/product_moves.hpp"

namespace weft::detail {
namespace {

using namespace tiles;

/// One thread's sums. Its rows, and its columns, are spread over the tile, so that neighbouring threads read
/// neighbouring elements.
template <class T>
class ThreadSums {
 public:
  using Sum = computed_t<T>;

  WEFT_DEVICE explicit ThreadSums(const ProductTiling& tiling) : matrix_(threadIdx.x) {
    column_ = static_cast<int>(take_digit(matrix_, tiling.threads_across));
    row_ = static_cast<int>(take_digit(matrix_, tiling.threads_down));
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
      a_at[i] = address(a, lesser(row(tiling, i), rows - 1), 0);
      b_at[i] = address(b, 0, lesser(column(tiling, i), columns - 1));
    }
    const unsigned a_step = a.column_pitch * sizeof(T);
    const unsigned b_step = b.row_pitch * sizeof(T);
#pragma unroll 4
    for (int k = 0; k < depth; ++k) {
      Sum left[thread_side];
      Sum right[thread_side];
      WEFT_UNROLL
      for (int i = 0; i < thread_side; ++i) {
        left[i] = read(a_at[i] + k * a_step);
        right[i] = read(b_at[i] + k * b_step);
      }
      WEFT_UNROLL
      for (int i = 0; i < thread_side * thread_side; ++i) {
        add_product(sums_[i], left[i / thread_side], right[i % thread_side]);
      }
    }
  }

  WEFT_DEVICE void stage(const ProductTiling& tiling, int rows, int columns) const {
    const Panel& out = tiling.panels[part_out];
    const unsigned step = opaque(tiling.threads_across.divisor * out.column_pitch * unsigned{sizeof(T)});
    WEFT_UNROLL
    for (int i = 0; i < thread_side; ++i) {
      const unsigned first = opaque(address(out, row(tiling, i), column_));
      const int limit = opaque(row(tiling, i) < rows ? columns : 0);
      WEFT_UNROLL
      for (int j = 0; j < thread_side; ++j) {
        Moved<T, 1> result{T(sums_[i * thread_side + j])};
        if constexpr (is_complex<T>) result.values[0].im *= tiling.conjugates_out ? -1 : 1;
        if (column(tiling, j) < limit) at_shared_address<Moved<T, 1>>(first + j * step) = result;
      }
    }
  }

 private:
  WEFT_DEVICE int row(const ProductTiling& tiling, int i) const {
    return row_ + i * static_cast<int>(tiling.threads_down.divisor);
  }
  WEFT_DEVICE int column(const ProductTiling& tiling, int j) const {
    return column_ + j * static_cast<int>(tiling.threads_across.divisor);
  }

  WEFT_DEVICE unsigned address(const Panel& panel, int i, int j) const {
    const int element = panel.start + matrix() * panel.tile_pitch + i * panel.row_pitch + j * panel.column_pitch;
    return shared_address(element * int{sizeof(T)});
  }

  static WEFT_DEVICE Sum read(unsigned address) {
    const Moved<T, 1> element = at_shared_address<Moved<T, 1>>(address);
    return element.values[0];
  }

  unsigned matrix_;
  int row_;
  int column_;
  Sum sums_[thread_side * thread_side] = {};
};

/// Doing it once in shared memory spares the threads a multiplication for each element that they read.
template <class T>
WEFT_DEVICE void conjugate_tiles(const Panel& panel, int matrices) {
  T* const staged = shared_memory<T>() + panel.start;
  for (unsigned i = threadIdx.x; i < static_cast<unsigned>(matrices * panel.tile_pitch); i += blockDim.x)
    staged[i].im = -staged[i].im;
  __syncthreads();
}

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
  const Stretch matrices = stretch_from(next_digit(tiling.groups) * tiling.group, tiling.group, tiling.runs.length);
  const Group group{tiling.runs.starts.offsets(static_cast<index_t>(block)), matrices};

  ThreadSums<T> sums(tiling);
  const bool has_work = sums.matrix() < matrices.count;
  const index_t terms = tiling.panels[part_a].layout.columns;
  WEFT_NO_UNROLL
  for (index_t start = 0; start < terms; start += tiling.tile_depth) {
    const Stretch depth = stretch_from(start, tiling.tile_depth, terms);
    move_tiles<T>(tiling, part_a, group, rows, depth, Load{});
    move_tiles<T>(tiling, part_b, group, depth, columns, Load{});
    finish_copies_to_shared();
    __syncthreads();
    if constexpr (is_complex<T>) {
      if (tiling.conjugates_b) conjugate_tiles<T>(tiling.panels[part_b], matrices.count);
    }
    if (has_work) sums.add_products(tiling, rows.count, columns.count, depth.count);
    __syncthreads();
  }
  if (has_work) sums.stage(tiling, rows.count, columns.count);
  __syncthreads();
  const Store store{tiling.accumulates};
  move_tiles<T>(tiling, part_out, group, rows, columns, store);
}

void launch_tiles(const Evaluation& evaluation, const MatrixProduct& product) {
  ProductTiling tiling = plan_tiles(product);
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

struct SliceSums {
  Batch batch;
  MatrixLayout layout;
  void* out;
  const void* partial;  ///< A dense array of results for each slice.
  index_t results;
  index_t slices;
  int members;  ///< Threads for each result: a power of two within one shuffle.
  bool accumulates;
};

/// A group of threads adds up each result, in a fixed order.
template <class T>
WEFT_KERNEL(max_product_threads)
slice_sums_kernel(const SliceSums job) {
  const index_t thread = index_t{blockIdx.x} * max_product_threads + threadIdx.x;
  const index_t result = lesser(thread / job.members, job.results - 1);
  T sum = {};
#pragma unroll 8
  for (index_t slice = thread & (job.members - 1); slice < job.slices; slice += job.members) {
    sum += static_cast<const T*>(job.partial)[slice * job.results + result];
  }
  for (int distance = job.members / 2; distance > 0; distance /= 2) sum += shuffle_down(sum, distance);
  if (thread != result * job.members) return;
  const index_t row = result / job.layout.columns;
  T& out = static_cast<T*>(job.out)[job.batch.offsets(row / job.layout.rows).of[0] +
                                    job.layout.offset(row % job.layout.rows, result % job.layout.columns)];
  out = job.accumulates ? out + sum : sum;
}

}  // namespace

void multiply_in_tiles(const Evaluation& evaluation, const MatrixProduct& product) {
  const index_t terms = ProductSize(product).depth;
  const index_t depth = slice_depth(product, device_properties(evaluation));
  if (depth == terms) return launch_tiles(evaluation, product);

  const RawTensor& out = product.out;
  const index_t slices = terms / depth;
  Dims shape = Shape<1>{slices};
  for (const index_t extent : out.layout.shape) shape.push_back(extent);
  const Temporary partial(evaluation, shape, out.element_size, "partial sums");
  launch_tiles(evaluation, sliced_product(product, slices, depth, partial));

  evaluation.note({"kernel: the sums of ", slices, " slices"});
  int members = 1;
  while (members < shuffle_threads && index_t{8} * members < slices) members *= 2;
  const SliceSums job{
      Batch(std::span(&out, 1)), matrix_layout(out), out.first(), partial.data, out.layout.size(), slices, members,
      product.accumulates};
  const Grid grid{ceil_div<index_t>(job.results * members, max_product_threads), max_product_threads};
  with_full_type(product.type, [&]<class T>(T /*type*/) { launch(evaluation, slice_sums_kernel<T>, grid, job); });

  if (terms % depth == 0) return;
  MatrixProduct rest = part_of_sums(product, slices * depth, terms % depth);
  rest.accumulates = true;
  launch_tiles(evaluation, rest);
}

}  // namespace weft::detail
