// A GPU's products of matrices with vectors, as reductions, and the light steps around cuBLAS's products.
#include "dsl/einsum.hpp"
#include "gpu/for_each.hpp"
#include "linalg/product.hpp"

namespace weft::detail {
namespace {

struct AddIf {
  bool adds;

  template <class T>
  WEFT_INLINE T operator()(T sum, T before) const {
    return adds ? before + sum : sum;
  }
};

template <class T>
Tensor<T, max_rank> with_all_axes(const RawTensor& tensor) {
  Layout layout = tensor.layout;
  while (layout.rank() < max_rank) layout = expanded("matmul", layout, Shape<1>{0});
  return make_tensor<T, max_rank>(static_cast<T*>(tensor.data), layout, Handle<Buffer>(tensor.buffer));
}

template <class T>
void reduce_products(GpuEvaluation evaluation, const MatrixProduct& product) {
  const auto out = with_all_axes<T>(product.out);
  const auto a = with_all_axes<T>(product.a.tensor);
  const PairProduct term{product.a.conjugated, product.b.conjugated, false};
  const auto terms = apply("matmul", term, a, with_all_axes<T>(transposed(product.b.tensor)));
  // Any element of `a` stands in for a destination that must not be read.
  const Tensor<T, max_rank> unused(a.data(), out.shape(), {}, a.buffer());
  const AddIf add{product.accumulates};
  const auto stored = apply("matmul", add, plain_consumer<T>(out.shape()), product.accumulates ? out : unused);
  const Reduction<SumReducer<T>, T, max_rank> sums{out.shape(), 1U << (max_rank - 1), {}};
  sums.write(evaluation, out, stored, terms);
}

template <class T>
struct ConjugateColumns {
  T* to;
  const T* from;
  Batch batch;
  Divider<std::uint64_t> length;
  index_t step;

  WEFT_INLINE void operator()(index_t flat) const {
    const auto column = static_cast<index_t>(length.quotient(flat));
    const index_t row = flat - column * static_cast<index_t>(length.divisor);
    to[flat] = conj(from[batch.offsets(column).of[0] + row * step]);
  }
};

/// Neighbouring threads take a square of 8 by 8, so that both triangles move in whole sectors.
template <class T>
struct Mirror {
  T* matrix;
  MatrixLayout layout;
  Divider<std::uint64_t> squares;  ///< Along a side.
  bool conjugating;

  WEFT_INLINE void operator()(index_t flat) const {
    const auto band = static_cast<index_t>(squares.quotient(flat / 64));
    const index_t row = 8 * band + flat / 8 % 8;
    const index_t column = 8 * (flat / 64 - band * static_cast<index_t>(squares.divisor)) + flat % 8;
    if (column >= row || row >= layout.rows) return;
    T value = matrix[layout.offset(row, column)];
    if constexpr (is_complex<T>) {
      if (conjugating) matrix[layout.offset(row, column)] = value = conj(value);
      value = conj(value);
    }
    matrix[layout.offset(column, row)] = value;
  }
};

}  // namespace

void multiply_by_reduction(const Evaluation& evaluation, const MatrixProduct& product) {
  with_full_type(product.type, [&]<class T>(T /*type*/) {
    if constexpr (!Whole<T>) reduce_products<T>({evaluation}, product);
  });
}

Temporary conjugated_columns(const Evaluation& evaluation, const RawTensor& columns) {
  Temporary copy(evaluation, columns.layout.shape, columns.element_size, "conjugated vectors");
  const MatrixLayout layout = matrix_layout(columns);
  const auto run = [&]<class T>(T* to) {
    const ConjugateColumns<T> step{to, reinterpret_cast<const T*>(columns.first()), Batch(std::span(&columns, 1)),
                                   Divider<std::uint64_t>(layout.rows), layout.row_stride};
    launch_each_index(evaluation, copy.layout.size(), step);
  };
  evaluation.note({"kernel: conjugate the vectors"});
  copy.element_size == sizeof(cf32) ? run(static_cast<cf32*>(copy.data)) : run(static_cast<cf64*>(copy.data));
  return copy;
}

void make_hermitian_on_gpu(const Evaluation& evaluation, ProductType type, char* matrix, const MatrixLayout& layout,
                           bool conjugating) {
  const index_t squares = ceil_div<index_t>(layout.rows, 8);
  with_full_type(type, [&]<class T>(T /*type*/) {
    if constexpr (!Whole<T>) {
      const Mirror<T> mirror{reinterpret_cast<T*>(matrix), layout, Divider<std::uint64_t>(squares), conjugating};
      launch_each_index(evaluation, 64 * squares * squares, mirror);
    }
  });
}

}  // namespace weft::detail
