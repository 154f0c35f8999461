// The host's own matrix product, for small matrices and for integers. Vectors lie along the rows of the result.
#include <utility>

#include "core/sharing.hpp"
#include "host/lanes.hpp"
#include "host/scratch.hpp"
#include "kernels/host/unroll.hpp"
#include "linalg/product.hpp"

namespace weft::detail {
namespace {

constexpr int tile_rows = 4;
constexpr index_t block_rows = 256;
constexpr index_t block_depth = 128;
constexpr index_t block_elements = 8192;  // of `b`

/// One block of each of `count` evenly spaced products. The rows of `out` are contiguous.
struct Blocks {
  char* first[3];
  index_t count;
  Batch::Offsets steps;
  index_t out_pitch;
  MatrixLayout a;
  MatrixLayout b;
  void* packed;  ///< Room for a dense copy of `b`'s block, or null if its rows can be read in place.
  bool accumulates;
  float a_sign;  ///< -1 for a conjugate.
  float b_sign;
};

template <class T, class Widest>
struct BlockProduct {
  using Real = real_t<T>;
  static constexpr int parts = is_complex<T> ? 2 : 1;

  struct Operands {
    T* out;
    const T* a;
    const T* b;
    index_t b_pitch;
  };

  /// `(by_re + i by_im)`, where each holds pairs: the sums of `b` times one part of `a`.
  template <class V, std::size_t... Lane>
  static WEFT_INLINE V combined(const Blocks& job, const V& by_re, const V& by_im,
                                std::index_sequence<Lane...> /*lanes*/) {
    using Vector = typename V::Vector;
    const Vector straight{(Lane % 2 == 0 ? Real{1} : job.b_sign)...};
    const Vector crossed{(Lane % 2 == 0 ? -Real{job.a_sign * job.b_sign} : job.a_sign)...};
    return V(by_re.vector * straight + __builtin_shufflevector(by_im.vector, by_im.vector, (Lane ^ 1U)...) * crossed);
  }

  /// Every row of the strip of `Vectors` vectors that starts at `column`.
  template <class V, int Vectors>
  static WEFT_INLINE void strip(const Blocks& job, const Operands& at, index_t column) {
    for (index_t top = 0; top < job.a.rows; top += tile_rows) {
      // Rows past the end repeat the last, and are not stored.
      const Real* a[tile_rows];
      V sums[tile_rows][Vectors][parts];
      WEFT_UNROLL_FULLY
      for (int row = 0; row < tile_rows; ++row) {
        a[row] = reinterpret_cast<const Real*>(at.a + lesser(top + row, job.a.rows - 1) * job.a.row_stride);
        WEFT_UNROLL_FULLY
        for (int sum = 0; sum < Vectors * parts; ++sum) sums[row][sum / parts][sum % parts] = V(0);
      }
      const Real* b = reinterpret_cast<const Real*>(at.b + column);
      for (index_t left = job.a.columns, along = 0; left > 0; --left, along += job.a.column_stride * parts) {
        WEFT_UNROLL_FULLY
        for (int vector = 0; vector < Vectors; ++vector) {
          const V values = V::load(b + vector * V::count);
          WEFT_UNROLL_FULLY
          for (int sum = 0; sum < tile_rows * parts; ++sum) {
            sums[sum / parts][vector][sum % parts].add_product(a[sum / parts][along + sum % parts], values);
          }
        }
        b += at.b_pitch * parts;
      }
      WEFT_UNROLL_FULLY
      for (int place = 0; place < tile_rows * Vectors; ++place) {
        const int row = place / Vectors;
        if (top + row >= job.a.rows) continue;
        Real* out = reinterpret_cast<Real*>(at.out + (top + row) * job.out_pitch + column) + place % Vectors * V::count;
        V total = sums[row][place % Vectors][0];
        if constexpr (is_complex<T>)
          total = combined(job, total, sums[row][place % Vectors][1], std::make_index_sequence<V::count>{});
        (job.accumulates ? total + V::load(out) : total).store(out);
      }
    }
  }

  /// The columns from `column` on, in strips of this width and then of narrower ones.
  template <int Bytes, int Vectors>
  static WEFT_INLINE void strips(const Blocks& job, const Operands& at, index_t column) {
    constexpr index_t width = Vectors * (Bytes / sizeof(T));
    const index_t columns = job.b.columns;
    // A last strip that overlaps the one before it is quicker than several narrow ones.
    const bool may_overlap = columns >= width && !job.accumulates;
    for (; columns - column >= (may_overlap ? width / 2 + 1 : width); column += width) {
      strip<Lanes<Real, Bytes>, Vectors>(job, at, lesser(column, columns - width));
    }
    if constexpr (width > 1) {
      if (column < columns) strips<Vectors == 1 ? Bytes / 2 : Bytes, 1>(job, at, column);
    }
  }

  static void run(const Blocks* shared) {
    const Blocks job = *shared;  // which no store can alias
    for (index_t matrix = 0; matrix < job.count; ++matrix) {
      const auto first = [&](int part) { return reinterpret_cast<T*>(job.first[part]) + matrix * job.steps.of[part]; };
      Operands at{first(part_out), first(part_a), first(part_b), job.b.row_stride};
      if (job.packed != nullptr) {
        T* const packed = static_cast<T*>(job.packed);
        for (index_t row = 0; row < job.b.rows; ++row) {
          for (index_t column = 0; column < job.b.columns; ++column) {
            packed[row * job.b.columns + column] = at.b[job.b.offset(row, column)];
          }
        }
        at.b = packed;
        at.b_pitch = job.b.columns;
      }
      // Eight sums hide the latency of a multiply-add.
      strips<sizeof(typename Widest::Vector), 2 / parts>(job, at, 0);
    }
  }
};

template <class T>
struct BlockProductOf {
  template <class Real, class Widest>
  using Kernel = BlockProduct<T, Widest>;
};

/// Cuts the products into tasks, each a block of one result, or a run of results that are one block each.
class Tasks {
 public:
  explicit Tasks(const MatrixProduct& product)
      : product_(product),
        size_(product),
        batch_(batch_of(product)),
        depth_(lesser(size_.depth, block_depth)),
        columns_(lesser(size_.columns, block_elements / depth_ / 64 * 64)),
        row_blocks_(ceil_div(size_.rows, block_rows)),
        column_blocks_(ceil_div(size_.columns, columns_)) {
    with_full_type(product.type, [&]<class T>(T /*type*/) {
      kernel_ = with_widest_lanes<BlockProductOf<T>::template Kernel, real_t<T>>();
    });
  }

  index_t count() const { return batch_.count * row_blocks_ * column_blocks_; }

  /// A task's cost, in plain elements.
  index_t weight() const { return lesser(size_.rows, block_rows) * columns_ * ceil_div<index_t>(size_.depth, 8); }

  void run(index_t first, index_t last) const {
    const MatrixLayout out = matrix_layout(product_.out);
    const index_t size = product_.out.element_size;
    Blocks job{.first = {},
               .count = 1,
               .steps = batch_.strides[0],
               .out_pitch = out.row_stride,
               .a = matrix_layout(product_.a.tensor),
               .b = matrix_layout(product_.b.tensor),
               .packed = nullptr,
               .accumulates = false,
               .a_sign = product_.a.conjugated ? -1.0F : 1.0F,
               .b_sign = product_.b.conjugated ? -1.0F : 1.0F};
    Scratch scratch;
    // Many rows that lie far apart would compete for a few sets of the cache.
    if ((columns_ > 1 && job.b.column_stride != 1) ||
        (depth_ > 32 && columns_ < size_.columns && size_.rows > tile_rows)) {
      job.packed = scratch.take<char>(depth_ * columns_ * size);
    }
    const index_t blocks = row_blocks_ * column_blocks_;
    const bool runs = blocks == 1 && depth_ == size_.depth && batch_.rank > 0;
    const auto run_length = static_cast<index_t>(runs ? batch_.extents[0].divisor : 1);
    for (index_t task = first; task < last; task += job.count) {
      job.count = lesser(last - task, run_length - task % run_length);
      const Batch::Offsets at = batch_.offsets(task / blocks);
      const index_t row = task % blocks / column_blocks_ * block_rows;
      const index_t column = task % column_blocks_ * columns_;
      job.a.rows = lesser(block_rows, size_.rows - row);
      job.b.columns = lesser(columns_, size_.columns - column);
      job.first[part_out] = product_.out.first() + (at.of[part_out] + out.offset(row, column)) * size;
      for (index_t start = 0; start < size_.depth; start += depth_) {
        job.a.columns = job.b.rows = lesser(depth_, size_.depth - start);
        job.first[part_a] = product_.a.tensor.first() + (at.of[part_a] + job.a.offset(row, start)) * size;
        job.first[part_b] = product_.b.tensor.first() + (at.of[part_b] + job.b.offset(start, column)) * size;
        job.accumulates = product_.accumulates || start > 0;
        kernel_(&job);
      }
    }
  }

 private:
  const MatrixProduct& product_;
  ProductSize size_;
  Batch batch_;
  index_t depth_;    ///< Of a block.
  index_t columns_;  ///< Of a block.
  index_t row_blocks_;
  index_t column_blocks_;
  void (*kernel_)(const Blocks*) = nullptr;
};

}  // namespace

void multiply_in_vectors(const Evaluation& evaluation, const MatrixProduct& product) {
  if (evaluation.dry()) return evaluation.note({"kernel: matrix products in vectors"});
  const Tasks tasks(product);
  share_among_threads(evaluation, tasks.count(), tasks.weight(),
                      [&](index_t first, index_t last) { tasks.run(first, last); });
}

}  // namespace weft::detail
