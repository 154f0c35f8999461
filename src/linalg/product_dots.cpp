// The host's own product of matrices with vectors. Vector registers lie along the sums.
#include "core/sharing.hpp"
#include "host/lanes.hpp"
#include "kernels/host/unroll.hpp"
#include "linalg/product.hpp"

namespace weft::detail {
namespace {

constexpr int tile_rows = 4;
constexpr index_t block_rows = 64;

/// A task is a block of one result.
struct Dots {
  char* first[3];
  Batch batch;
  Divider<std::uint64_t> blocks;
  MatrixLayout a;
  index_t x_step;
  index_t x_pitch;  ///< 0, unless each row has a vector of its own. Both are then contiguous.
  index_t out_step;
  bool accumulates;
  float a_sign;  ///< -1 for a conjugate.
  float x_sign;
};

template <class T, class Widest>
struct DotProducts {
  using Real = real_t<T>;
  static constexpr int parts = is_complex<T> ? 2 : 1;
  static constexpr int narrowest = 16;

  /// For each row, the sums of `a` times each part of `x`.
  template <class Sum>
  using Sums = Sum[tile_rows][parts];

  /// One part of each number, in the lanes of both.
  template <class V, std::size_t... Lane>
  static WEFT_INLINE V spread(const V& x, int part, std::index_sequence<Lane...> /*lanes*/) {
    if constexpr (parts == 1) return x;
    return V(part == 0 ? __builtin_shufflevector(x.vector, x.vector, (Lane & ~1U)...)
                       : __builtin_shufflevector(x.vector, x.vector, (Lane | 1U)...));
  }

  /// Goes on from term `k` with vectors of this width and then narrower ones, and returns the first term left over.
  template <int Bytes>
  static WEFT_INLINE index_t add_vectors(const T* const* a, const T* const* x, index_t k, index_t depth,
                                         Sums<Lanes<Real, Bytes>>& sums, Sums<T>& totals) {
    using V = Lanes<Real, Bytes>;
    for (constexpr index_t width = V::count / parts; k + width <= depth; k += width) {
      WEFT_UNROLL_FULLY
      for (int sum = 0; sum < tile_rows * parts; ++sum) {
        const V values = V::load(reinterpret_cast<const Real*>(x[sum / parts] + k));
        sums[sum / parts][sum % parts].add_product(V::load(reinterpret_cast<const Real*>(a[sum / parts] + k)),
                                                   spread(values, sum % parts, std::make_index_sequence<V::count>{}));
      }
    }
    if constexpr (Bytes > narrowest) {
      Sums<Lanes<Real, Bytes / 2>> halves;
      WEFT_UNROLL_FULLY
      for (int sum = 0; sum < tile_rows * parts; ++sum) {
        halves[sum / parts][sum % parts] =
            folded(sums[sum / parts][sum % parts], std::make_index_sequence<V::count / 2>{});
      }
      return add_vectors<Bytes / 2>(a, x, k, depth, halves, totals);
    } else {
      WEFT_UNROLL_FULLY
      for (int sum = 0; sum < tile_rows * parts; ++sum)
        totals[sum / parts][sum % parts] = total(sums[sum / parts][sum % parts]);
      return k;
    }
  }

  template <int Bytes, std::size_t... Lane>
  static WEFT_INLINE Lanes<Real, Bytes / 2> folded(const Lanes<Real, Bytes>& v, std::index_sequence<Lane...> /*half*/) {
    return Lanes<Real, Bytes / 2>(__builtin_shufflevector(v.vector, v.vector, Lane...) +
                                  __builtin_shufflevector(v.vector, v.vector, (Lane + sizeof...(Lane))...));
  }

  static WEFT_INLINE T total(const Lanes<Real, narrowest>& sums) {
    auto v = sums.vector;
    if constexpr (sizeof(Real) == 4) v += __builtin_shufflevector(v, v, 2, 3, 2, 3);
    if constexpr (is_complex<T>) {
      return {v[0], v[1]};
    } else {
      return v[0] + v[1];
    }
  }

  /// `Bytes` is the width of the first vectors, or 0 for none.
  template <int Bytes, bool SharesVector = true>
  static WEFT_INLINE void rows(const Dots& job, T* out, const T* matrix, const T* vectors, index_t top, index_t end) {
    for (; top < end; top += tile_rows) {
      // Rows past the end repeat the last, and are not stored.
      const T* a[tile_rows];
      const T* x[tile_rows];
      WEFT_UNROLL_FULLY
      for (int row = 0; row < tile_rows; ++row) {
        a[row] = matrix + lesser(top + row, end - 1) * job.a.row_stride;
        x[row] = vectors + (SharesVector ? 0 : lesser(top + row, end - 1) * job.x_pitch);
      }
      Sums<T> totals = {};
      index_t k = 0;
      if constexpr (Bytes > 0) {
        Sums<Lanes<Real, Bytes>> sums = {};
        k = add_vectors<Bytes>(a, x, 0, job.a.columns, sums, totals);
      }
      for (; k < job.a.columns; ++k) {
        WEFT_UNROLL_FULLY
        for (int sum = 0; sum < tile_rows * parts; ++sum) {
          const Real* const value = reinterpret_cast<const Real*>(x[sum / parts] + k * job.x_step);
          totals[sum / parts][sum % parts] += a[sum / parts][k * job.a.column_stride] * value[sum % parts];
        }
        __asm__("" : "+r"(k));  // or else the compiler spends its time on a vector form for gaps
      }
      WEFT_UNROLL_FULLY
      for (int row = 0; row < tile_rows; ++row) {
        if (top + row >= end) continue;
        T result = totals[row][0];
        if constexpr (is_complex<T>) {
          const T by_im = totals[row][1] * Real{job.x_sign};
          result = {result.re - job.a_sign * by_im.im, job.a_sign * result.im + by_im.re};
        }
        T& stored = out[(top + row) * job.out_step];
        stored = job.accumulates ? stored + result : result;
      }
    }
  }

  static void run(const Dots* shared, index_t first, index_t last) {
    const Dots job = *shared;  // which no store can alias
    constexpr int widest = sizeof(typename Widest::Vector);
    const index_t bytes = job.a.column_stride == 1 && job.x_step == 1 ? job.a.columns * index_t{sizeof(T)} : 0;
    for (index_t task = first; task < last; ++task) {
      const auto matrix = static_cast<index_t>(job.blocks.quotient(task));
      const Batch::Offsets at = shared->batch.offsets(matrix);
      const auto start = [&](int part) { return reinterpret_cast<T*>(job.first[part]) + at.of[part]; };
      const index_t top = (task - matrix * static_cast<index_t>(job.blocks.divisor)) * block_rows;
      const index_t end = lesser(top + block_rows, job.a.rows);
      if (job.x_pitch != 0) {
        if constexpr (!Whole<T>) rows<widest, false>(job, start(part_out), start(part_a), start(part_b), top, end);
      } else if (bytes / 2 >= widest) {
        rows<widest>(job, start(part_out), start(part_a), start(part_b), top, end);
      } else if (bytes >= narrowest) {
        rows<narrowest>(job, start(part_out), start(part_a), start(part_b), top, end);
      } else {
        rows<0>(job, start(part_out), start(part_a), start(part_b), top, end);
      }
    }
  }
};

template <class T>
struct DotProductsOf {
  template <class Real, class Widest>
  using Kernel = DotProducts<T, Widest>;
};

void run_dots(const Evaluation& evaluation, const MatrixProduct& product, index_t x_pitch) {
  const MatrixLayout a = matrix_layout(product.a.tensor);
  const index_t blocks = ceil_div(a.rows, block_rows);
  const Dots job{.first = {product.out.first(), product.a.tensor.first(), product.b.tensor.first()},
                 .batch = batch_of(product),
                 .blocks = Divider<std::uint64_t>(blocks),
                 .a = a,
                 .x_step = matrix_layout(product.b.tensor).row_stride,
                 .x_pitch = x_pitch,
                 .out_step = matrix_layout(product.out).row_stride,
                 .accumulates = product.accumulates,
                 .a_sign = product.a.conjugated ? -1.0F : 1.0F,
                 .x_sign = product.b.conjugated ? -1.0F : 1.0F};
  with_full_type(product.type, [&]<class T>(T /*type*/) {
    const auto kernel = with_widest_lanes<DotProductsOf<T>::template Kernel, real_t<T>>();
    share_among_threads(evaluation, job.batch.count * blocks, lesser(a.rows, block_rows) * a.columns,
                        [&](index_t first, index_t last) { kernel(&job, first, last); });
  });
}

template <class T>
T pairwise_sum(const T* terms, index_t count) {
  return count == 1 ? *terms : pairwise_sum(terms, count / 2) + pairwise_sum(terms + count / 2, count - count / 2);
}

}  // namespace

void multiply_in_dots(const Evaluation& evaluation, const MatrixProduct& product) {
  if (evaluation.dry()) return evaluation.note({"kernel: dot products in vectors"});
  run_dots(evaluation, product, 0);
}

bool multiply_long_vectors(const Evaluation& evaluation, const MatrixProduct& product) {
  const Layout& layout = product.a.tensor.layout;
  const index_t length = layout.shape[0];
  // Pieces are short enough for small rounding errors, and fall in different sets of the cache.
  const index_t piece = (4096 + 256) / product.out.element_size;
  if (length < 16 * piece || layout.strides[0] != 1 || product.b.tensor.layout.strides[0] != 1) return false;
  for (const Factor* factor : {&product.a, &product.b}) evaluation.use(factor->tensor, Access::read);
  const index_t whole = (length - 1) / piece;  // so that the last piece is not empty
  const Temporary sums(evaluation, Shape<1>{whole + 1}, product.out.element_size, "partial sums");
  evaluation.note({"kernel: a dot product in pieces"});
  if (evaluation.dry()) return true;

  const auto add_pieces = [&](index_t first, index_t count, index_t depth) {
    MatrixProduct pieces{product.type, sums, product.a, product.b};
    Layout& a = pieces.a.tensor.layout;
    Layout& b = pieces.b.tensor.layout;
    a = {Shape<2>{count, depth}, Shape<2>{piece, 1}, a.offset + first * piece};
    b = {Shape<2>{depth, 1}, Shape<2>{1, 0}, b.offset + first * piece};
    pieces.out.layout = {Shape<2>{count, 1}, Shape<2>{1, 0}, first};
    run_dots(evaluation, pieces, piece);
  };
  add_pieces(0, whole, piece);
  add_pieces(whole, 1, length - whole * piece);
  with_full_type(product.type, [&]<class T>(T /*type*/) {
    *reinterpret_cast<T*>(product.out.first()) = pairwise_sum(static_cast<const T*>(sums.data), whole + 1);
  });
  return true;
}

}  // namespace weft::detail
