/// @file
/// What the back ends of a matrix product share.
#pragma once

#include <cstdlib>

#include "core/dense.hpp"
#include "kernels/linalg/product.hpp"
#include "linalg/matrices.hpp"

namespace weft::detail {

/// `(rows, depth)` times `(depth, columns)`.
struct ProductSize {
  index_t rows;
  index_t columns;
  index_t depth;

  explicit ProductSize(const MatrixProduct& product);

  /// The multiplications for one matrix, as a number that cannot overflow.
  double work() const { return static_cast<double>(rows * columns) * static_cast<double>(depth); }
};

inline bool is_whole(ProductType type) { return type == ProductType::bits32 || type == ProductType::bits64; }

/// Matrices up to this size each way are small.
inline constexpr index_t small_side = 32;

/// Whether a product needs no library: it is of integers, or one of its three matrices is small, so that it is like a
/// batch of small products.
inline bool is_own_work(const MatrixProduct& product) {
  const ProductSize size(product);
  const int large = int{size.rows > small_side} + int{size.columns > small_side} + int{size.depth > small_side};
  return is_whole(product.type) || large <= 1;
}

/// Whether the neighbours in a row lie closer together than those in a column.
inline bool follows_rows(const MatrixLayout& layout) {
  if (layout.rows == 1 || layout.columns == 1) return layout.rows == 1;
  return std::abs(layout.column_stride) <= std::abs(layout.row_stride);
}

/// The places of the tensors in `batch_of`.
enum ProductPart : std::uint8_t { part_out, part_a, part_b };

inline Batch batch_of(const MatrixProduct& product) { return {product.out, product.a.tensor, product.b.tensor}; }

/// A batch as runs of evenly spaced matrices, along its longest axis.
struct BatchRuns {
  Batch starts;  ///< The first matrix of each run.
  index_t length = 1;
  Batch::Offsets strides = {};

  /// With `only_forwards`, an axis with a negative stride is passed over.
  BatchRuns(const MatrixProduct& product, bool only_forwards);
};

/// The same work as `out^T = b^T a^T`.
MatrixProduct transposed(const MatrixProduct& product);

/// Calls `visit` with a value of the type, which must not be a half. Integers are unsigned.
template <class Visit>
void with_full_type(ProductType type, const Visit& visit) {
  if (type == ProductType::f32) return visit(float{});
  if (type == ProductType::f64) return visit(double{});
  if (type == ProductType::cf32) return visit(cf32{});
  if (type == ProductType::cf64) return visit(cf64{});
  if (type == ProductType::bits32) return visit(std::uint32_t{});
  visit(std::uint64_t{});
}

/// Whether it is `a a^H`, with sums long enough that finding one triangle and mirroring it pays.
bool is_gram(const MatrixProduct& product);

/// Does the work and returns true if the sums have no terms.
bool finish_if_empty(const Evaluation& evaluation, const MatrixProduct& product);

/// A product on its way to a back end, which may swap tensors that it cannot use for dense copies.
class StagedProduct : public MatrixProduct {
 public:
  /// Gives the factors the rank of `out`. Batch axes along which one factor repeats become more rows or columns of the
  /// other where strides allow, since one large product is quicker than many small ones.
  StagedProduct(const Evaluation& evaluation, const MatrixProduct& product);

  void transpose();

  /// Replaces a factor by a copy whose rows, or else columns, are contiguous. A broadcast batch axis stays broadcast.
  void copy_factor(Factor& factor, bool by_rows);

  /// Replaces `out` by a dense temporary until `finish`.
  void redirect_out();

  /// Makes the rows of `out` contiguous and its pitch fit a BLAS, by transposing the product if that will do.
  void arrange_out_in_rows();

  void finish() const;

 private:
  RawTensor dense_like(const Dims& shape, const char* purpose);

  const Evaluation& evaluation_;
  Handle<Buffer> copies_[8];  // of a factor for its alignment and its layout, and of `out` for a conjugate too
  int copy_count_ = 0;
  RawTensor destination_;  // the user's `out` if that is redirected, transposed along with it
};

/// Our own kernel for the host. The rows of `out` must be contiguous.
void multiply_in_vectors(const Evaluation& evaluation, const MatrixProduct& product);

/// The same for a product with one column, and any strides.
void multiply_in_dots(const Evaluation& evaluation, const MatrixProduct& product);

/// Our own kernels for a GPU. Each tensor must be aligned to its element's size, and all must have one rank.
void multiply_in_tiles(const Evaluation& evaluation, const MatrixProduct& product);

/// A GPU's reduction kernel, for a product with one column. The same conditions hold, and the type is floating.
void multiply_by_reduction(const Evaluation& evaluation, const MatrixProduct& product);

/// A dense copy, on a GPU, of the conjugates of complex matrices with one column.
Temporary conjugated_columns(const Evaluation& evaluation, const RawTensor& columns);

/// Makes a GPU's Hermitian matrix from its lower triangle, or from the conjugate of that. Its rows are contiguous.
void make_hermitian_on_gpu(const Evaluation& evaluation, ProductType type, char* matrix, const MatrixLayout& layout,
                           bool conjugating);

}  // namespace weft::detail
