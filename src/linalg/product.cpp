// The shapes of a matrix product, and its preparation for a back end.
#include "linalg/product.hpp"

#include "kernels/core/view_layouts.hpp"
#include "linalg/vendors.hpp"

namespace weft::detail {
namespace {

void add_unit_axis(RawTensor& tensor, index_t axis) {
  tensor.layout = expanded("matmul", tensor.layout, Shape<1>{axis});
}

/// Moves batch axes along which `b` repeats into the rows of `a` and `out`.
void fold_into_rows(MatrixProduct& product) {
  Layout& out = product.out.layout;
  Layout& a = product.a.tensor.layout;
  Layout& b = product.b.tensor.layout;
  const int row_axis = out.rank() - 2;
  for (int axis = row_axis - 1; axis >= 0; --axis) {
    const index_t rows = out.shape[row_axis];
    const index_t extent = out.shape[axis];
    const auto continues = [&](const Layout& layout) {
      return rows == 1 || layout.strides[axis] == rows * layout.strides[row_axis];
    };
    if (extent == 1 || b.strides[axis] != 0 || rows * extent > max_vendor_int || !continues(a) || !continues(out))
      continue;
    for (Layout* layout : {&a, &out}) {
      if (rows == 1) layout->strides[row_axis] = layout->strides[axis];
      layout->shape[row_axis] *= extent;
    }
    out.shape[axis] = a.shape[axis] = b.shape[axis] = 1;
  }
}

}  // namespace

Dims product_shape(const char* function, const Dims& a, const Dims& b, VectorFactors vectors) {
  const int a_batch = a.rank() - (vectors.a ? 1 : 2);
  const int b_batch = b.rank() - (vectors.b ? 1 : 2);
  if (a[a.rank() - 1] != b[b_batch]) {
    fail(function, {"shapes ", a, " and ", b, " do not align: ", a[a.rank() - 1], " is not ", b[b_batch]});
  }
  Dims shape = first_axes(a, a_batch);
  broadcast_with(function, shape, first_axes(b, b_batch));
  if (!vectors.a) shape.push_back(a[a_batch]);
  if (!vectors.b) shape.push_back(b[b_batch + 1]);
  checked_size(function, shape);
  return shape;
}

MatrixProduct with_matrices_only(MatrixProduct product, VectorFactors vectors) {
  if (vectors.b) {
    add_unit_axis(product.b.tensor, -1);
    add_unit_axis(product.out, -1);
  }
  if (vectors.a) {
    add_unit_axis(product.a.tensor, -2);
    add_unit_axis(product.out, -2);
  }
  return product;
}

ProductSize::ProductSize(const MatrixProduct& product)
    : rows(matrix_layout(product.out).rows),
      columns(matrix_layout(product.out).columns),
      depth(matrix_layout(product.a.tensor).columns) {}

BatchRuns::BatchRuns(const MatrixProduct& product, bool only_forwards) : starts(batch_of(product)) {
  int chosen = -1;
  for (int axis = 0; axis < starts.rank; ++axis) {
    const auto extent = static_cast<index_t>(starts.extents[axis].divisor);
    const index_t* steps = starts.strides[axis].of;
    const bool is_forwards = steps[part_out] >= 0 && steps[part_a] >= 0 && steps[part_b] >= 0;
    if (extent <= length || (only_forwards && !is_forwards)) continue;
    chosen = axis;
    length = extent;
  }
  if (chosen < 0) return;
  strides = starts.strides[chosen];
  starts.count /= length;
  --starts.rank;
  starts.extents[chosen] = starts.extents[starts.rank];
  starts.strides[chosen] = starts.strides[starts.rank];
}

MatrixProduct transposed(const MatrixProduct& product) {
  return {product.type,
          transposed(product.out),
          {transposed(product.b.tensor), product.b.conjugated},
          {transposed(product.a.tensor), product.a.conjugated},
          product.accumulates};
}

bool is_gram(const MatrixProduct& product) {
  const bool is_real = product.type == ProductType::f32 || product.type == ProductType::f64;
  const RawTensor& a = product.a.tensor;
  const RawTensor b = transposed(product.b.tensor);
  return !product.accumulates && ProductSize(product).depth >= 64 &&
         (is_real || product.a.conjugated != product.b.conjugated) && a.first() == b.first() &&
         a.layout.shape == b.layout.shape && a.layout.strides == b.layout.strides;
}

bool finish_if_empty(const Evaluation& evaluation, const MatrixProduct& product) {
  if (ProductSize(product).depth > 0) return false;
  if (!product.accumulates) evaluation.clear(product.out);
  return true;
}

StagedProduct::StagedProduct(const Evaluation& evaluation, const MatrixProduct& product)
    : MatrixProduct(product), evaluation_(evaluation) {
  if (out.layout.rank() == 2) return;
  for (RawTensor* factor : {&a.tensor, &b.tensor}) {
    const MatrixLayout matrix = matrix_layout(*factor);
    const Dims shape = matrices_shape(batch_shape(out.layout.shape), matrix.rows, matrix.columns);
    factor->layout = broadcast_layout(evaluation.function(), factor->layout, shape);
  }
  for (int side = 0; side < 2; ++side) {
    fold_into_rows(*this);
    transpose();
  }
}

void StagedProduct::transpose() {
  static_cast<MatrixProduct&>(*this) = transposed(*this);
  if (destination_.element_size != 0) destination_ = transposed(destination_);
}

RawTensor StagedProduct::dense_like(const Dims& shape, const char* purpose) {
  const Temporary copy(evaluation_, shape, out.element_size, purpose);
  copies_[copy_count_++] = copy.owner();
  return static_cast<const RawTensor&>(copy);
}

void StagedProduct::copy_factor(Factor& factor, bool by_rows) {
  RawTensor source = by_rows ? factor.tensor : transposed(factor.tensor);
  for (int axis = 0; axis < source.layout.rank() - 2; ++axis) {
    if (source.layout.strides[axis] == 0) source.layout.shape[axis] = 1;
  }
  const RawTensor copy = dense_like(source.layout.shape, "a factor in another layout");
  evaluation_.copy(copy, source);
  factor.tensor = by_rows ? copy : transposed(copy);
}

void StagedProduct::redirect_out() {
  if (destination_.element_size == 0) destination_ = out;
  out = dense_like(out.layout.shape, "a product in another layout");
  if (accumulates) evaluation_.copy(out, destination_);
}

void StagedProduct::arrange_out_in_rows() {
  const MatrixLayout layout = matrix_layout(out);
  if (layout.row_pitch() != 0) return;
  if (layout.column_pitch() != 0) return transpose();
  redirect_out();
}

void StagedProduct::finish() const {
  if (destination_.element_size != 0) evaluation_.copy(destination_, out);
}

}  // namespace weft::detail
