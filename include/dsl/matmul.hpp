/// @file
/// Products of matrices with matrices and with vectors, as NumPy's `matmul` and `matvec`.
#pragma once

#include "dsl/functions.hpp"
#include "dsl/reductions.hpp"
#include "kernels/linalg/product.hpp"

namespace weft {
namespace detail {

/// The type in which sums of products of `T`s are found. bool counts in floating point, which never wraps to 0.
template <class T>
using multiplied_t =
    Either<std::is_same_v<T, bool>, float, Either<Whole<T> && sizeof(T) < 4, std::int32_t, computed_t<T>>>;

/// Whether `E` is `conj` of one leaf of `T`s.
template <class E, class T>
inline constexpr bool is_conjugated_leaf = false;
template <class T, int Rank, class Leaf>
inline constexpr bool
    is_conjugated_leaf<Map<Apply<T, Ufunc<ops::conj, Rule::promoted>, Tuple<Argument<T>>>, Rank, Leaf>, T> = true;

/// A factor's values as `T`s in memory. A conjugate is left for the product to take.
template <class T, int Rank>
struct StoredFactor {
  Tensor<const T, Rank> values;
  bool conjugated;

  Factor factor() const { return {raw(values), conjugated}; }
};

template <class T, class Run, class E>
StoredFactor<T, E::rank> store_factor(Run& evaluation, const E& x) {
  if constexpr (is_conjugated_leaf<E, T>) {
    return {materialize<T>(evaluation, get<0>(x.leaves), "a factor"), is_complex<T>};
  } else {
    return {materialize<T>(evaluation, x, "a factor"), false};
  }
}

/// Calls `write` with a raw tensor of `Computed`s, which is `out` if it has that type and is converted to it if not.
template <class Computed, class Run, class T, int Rank, class Write>
void write_computed(Run& evaluation, const Tensor<T, Rank>& out, const Write& write) {
  if constexpr (std::is_same_v<Computed, T>) {
    write(raw(out));
  } else {
    const auto computed = temporary<Computed>(evaluation, out.shape(), "a product before its conversion");
    write(raw(computed));
    evaluate(evaluation, out, computed);
  }
}

/// The same, except that a GPU multiplies halves as they are.
template <class Run, class T>
using matmul_t = Either<is_half<T> && std::is_same_v<Run, GpuEvaluation>, T, multiplied_t<T>>;

template <class Run, class T>
concept MultipliesAsStored = std::is_same_v<matmul_t<Run, T>, T>;

template <class T, int Rank>
struct Matmul {
  using value_type = T;
  static constexpr int rank = Rank;
  Shape<Rank> shape;
  VectorFactors vectors;

  template <class Run, class A, class B>
  void run(Run& evaluation, const Tensor<T, Rank>& out, const A& a, const B& b, bool accumulates = false) const {
    using Computed = matmul_t<Run, T>;
    const auto left = store_factor<Computed>(evaluation, a);
    const auto right = store_factor<Computed>(evaluation, b);
    write_computed<Computed>(evaluation, out, [&](const RawTensor& result) {
      const MatrixProduct product{product_type<Computed>, result, left.factor(), right.factor(), accumulates};
      multiply_matrices(evaluation, with_matrices_only(product, vectors));
    });
  }

  template <MultipliesAsStored<T> Run, class A, class B>
  void accumulate(Run& evaluation, const Tensor<T, Rank>& out, const A& a, const B& b) const {
    run(evaluation, out, a, b, true);
  }
};

/// Whether `E` is `T`s in memory, or their conjugate.
template <class E, class T>
inline constexpr bool is_plain_factor = is_tensor<E> && std::is_same_v<typename E::value_type, T>;
template <class T, class Formula, int Rank, class Leaf>
inline constexpr bool is_plain_factor<Map<Formula, Rank, Leaf>, T> =
    is_conjugated_leaf<Map<Formula, Rank, Leaf>, T> && is_plain_factor<Leaf, T>;

/// The sum of the products of two vectors in memory. The host's reduction would store each product on the way.
template <class T>
struct Dot : Reduction<SumReducer<T>, T, 0> {
  bool conjugates_a;
  bool conjugates_b;

  template <class Run, class Terms>
  void run(Run& evaluation, const Tensor<T, 0>& out, const Terms& terms) const {
    if constexpr (std::is_same_v<Run, HostEvaluation>) {
      const MatrixProduct product{product_type<T>,
                                  raw(out),
                                  {raw(get<0>(terms.leaves)), conjugates_a},
                                  {raw(get<1>(terms.leaves)), conjugates_b}};
      if (multiply_long_vectors(evaluation, product)) return;
    }
    Reduction<SumReducer<T>, T, 0>::run(evaluation, out, terms);
  }
};

template <class... E>
concept NumbersWithAxes = ((Number<typename E::value_type> && E::rank > 0) && ...);

template <bool VectorA, bool VectorB, class A, class B>
auto matrix_product(const char* function, const A& a, const B& b) {
  using T = promote_t<typename A::value_type, typename B::value_type>;
  constexpr int padded_rank = greater(A::rank + int{VectorA}, B::rank + int{VectorB});
  static_assert(padded_rank <= max_rank, "weft: a product has at most 6 batch axes");
  constexpr int rank = padded_rank - int{VectorA} - int{VectorB};
  constexpr VectorFactors vectors{VectorA, VectorB};
  const Dims shape = product_shape(function, a.shape(), b.shape(), vectors);
  if constexpr (rank == 0 && Real<real_t<T>> && is_plain_factor<A, T> && is_plain_factor<B, T>) {
    const Dot<T> op{{{}, 1, {}}, is_complex<T> && !is_tensor<A>, is_complex<T> && !is_tensor<B>};
    return transform(op, a * b);
  } else if constexpr (rank == 0) {
    // A reduction reads expressions in place, and adds pairwise.
    return astype<T>(sum(astype<multiplied_t<T>>(a) * astype<multiplied_t<T>>(b)));
  } else {
    const Matmul<T, rank> op{shape.fixed<rank>(), vectors};
    return transform(op, a, b);
  }
}

}  // namespace detail

/// The matrix product over the last two axes, NumPy's `a @ b`. The other axes broadcast.
///
/// An operand with one axis is a row on the left and a column on the right, and the result lacks that axis. Types are
/// promoted, integers wrap, halves add in float, and floats are never rounded to TF32. Transposed and conjugated views
/// are read in place, and `assign(c, c + matmul(a, b))` needs no temporary.
/// @ingroup linalg
template <Expression A, Expression B>
auto matmul(const A& a, const B& b) {
  static_assert(detail::NumbersWithAxes<A, B>, "weft: matmul needs numbers along at least one axis; for scalars use *");
  if constexpr (detail::NumbersWithAxes<A, B>)
    return detail::matrix_product < A::rank == 1, B::rank == 1 > ("matmul", a, b);
}

/// Matrices times vectors, from `(..., m, n)` and `(..., n)` to `(..., m)`. It is otherwise as `matmul`.
/// @ingroup linalg
template <Expression A, Expression X>
auto matvec(const A& a, const X& x) {
  constexpr bool fits = detail::NumbersWithAxes<A, X> && A::rank > 1;
  static_assert(fits, "weft: matvec needs matrices of numbers, and then vectors");
  if constexpr (fits) return detail::matrix_product<false, true>("matvec", a, x);
}

}  // namespace weft
