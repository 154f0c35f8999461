/// @file
/// Sums of products in Einstein's notation, as NumPy's `einsum`.
#pragma once

#include "dsl/matmul.hpp"
#include "kernels/linalg/einsum.hpp"

namespace weft {
namespace detail {

struct PairProduct {
  bool conjugates_a;
  bool conjugates_b;
  bool is_lone;

  template <class T>
  WEFT_INLINE T operator()(T a, T b) const {
    if constexpr (is_complex<T>) {
      a.im = conjugates_a ? -a.im : a.im;
      b.im = conjugates_b ? -b.im : b.im;
      const T product = a * b;
      return {is_lone ? a.re : product.re, is_lone ? a.im : product.im};
    } else {
      return a * (is_lone ? T{1} : b);
    }
  }
};

/// One reduction and one elementwise kernel serve all subscripts.
template <class Run, class T>
class TypedEinsumKernels final : public EinsumKernels {
 public:
  explicit TypedEinsumKernels(Run& evaluation) : evaluation_(evaluation) {}

  void multiply(const MatrixProduct& product) const override { multiply_matrices(evaluation_, product); }

  void sum_pairs(const PairedSum& sum) const override {
    const PairProduct product{sum.a.conjugated, sum.b.conjugated, sum.is_lone};
    const auto out = typed(sum.out);
    const auto products = apply("einsum", product, typed(sum.a.tensor), typed(sum.b.tensor));
    if (sum.axes == 0) return run_kernel(evaluation_, out, products);
    const Reduction<SumReducer<T>, T, max_rank> reduction{out.shape(), sum.axes, {}};
    reduction.run(evaluation_, out, products);
  }

 private:
  static Tensor<T, max_rank> typed(const RawTensor& tensor) {
    return make_tensor<T, max_rank>(static_cast<T*>(tensor.data), tensor.layout, Handle<Buffer>(tensor.buffer));
  }

  Run& evaluation_;
};

template <class T, int Rank, std::size_t Count>
struct Einsum {
  using value_type = T;
  static constexpr int rank = Rank;
  Shape<Rank> shape;
  Labels operands[Count];
  Labels result;

  template <class Run, class... Inputs>
  void run(Run& evaluation, const Tensor<T, Rank>& out, const Inputs&... inputs) const {
    // A count of true products can pass the range of float.
    using Computed = Either<std::is_same_v<T, bool>, double, multiplied_t<T>>;
    contract<Computed>(evaluation, out, store_factor<Computed>(evaluation, inputs)...);
  }

  template <class Computed, class Run, class... Stored>
  void contract(Run& evaluation, const Tensor<T, Rank>& out, const Stored&... stored) const {
    using Wrapping = Either<Whole<Computed>, Either<sizeof(Computed) == 4, std::uint32_t, std::uint64_t>, Computed>;
    const TypedEinsumKernels<Run, Wrapping> kernels(evaluation);
    const Factor factors[] = {stored.factor()...};
    write_computed<Computed>(evaluation, out, [&](const RawTensor& written) {
      const EinsumProblem problem{product_type<Computed>, written, result, factors, operands};
      run_einsum(evaluation, problem, kernels);
    });
  }
};

/// A string literal as a template argument.
template <std::size_t Size>
struct Literal {
  char text[Size] = {};

  constexpr Literal(const char (&literal)[Size]) {
    for (std::size_t at = 0; at < Size; ++at) text[at] = literal[at];
  }
};

/// The result's rank, or -1 if the subscripts are wrong. They come as a copy, because under its sanitizers GCC cannot
/// search a template argument in a constant expression.
template <int... Ranks, std::size_t Size>
constexpr int einsum_rank(Literal<Size> subscripts) {
  Labels operands[] = {{Ranks}...};
  Labels result;
  return read_subscripts(subscripts.text, operands, result) == nullptr ? result.rank : -1;
}

}  // namespace detail

/// `einsum` with subscripts that are known only at run time, and a result of `Rank` axes: `einsum<2>(text, a, b)`.
/// @ingroup linalg
template <int Rank, Expression First, Expression... Rest>
auto einsum(std::string_view subscripts, const First& first, const Rest&... rest) {
  constexpr bool are_numbers =
      (detail::Number<typename First::value_type> && ... && detail::Number<typename Rest::value_type>);
  static_assert(are_numbers, "weft: einsum needs numbers");
  if constexpr (are_numbers) {
    using T = detail::promote_t<typename First::value_type, typename Rest::value_type...>;
    const detail::Dims shapes[] = {first.shape(), rest.shape()...};
    detail::Einsum<T, Rank, 1 + sizeof...(Rest)> op{};
    op.shape = detail::specify_einsum(subscripts, shapes, Rank, op.operands, op.result).template fixed<Rank>();
    return detail::transform(op, first, rest...);
  }
}

/// Sums the products of the operands over the letters that the result lacks: `einsum<"ij,jk->ik">(a, b)`.
///
/// Subscripts are NumPy's, with diagonals, ellipses and an optional arrow. Operands are contracted two at a time in the
/// cheapest order that a bounded search finds, as matrix products where they can be. Types are as in `matmul`, except
/// that halves are converted to float.
/// @ingroup linalg
template <detail::Literal Subscripts, Expression First, Expression... Rest>
auto einsum(const First& first, const Rest&... rest) {
  constexpr int rank = detail::einsum_rank<First::rank, Rest::rank...>(Subscripts);
  static_assert(
      rank >= 0,
      "weft: einsum's subscripts must give each operand a letter for each axis, or an ellipsis, and the result "
      "up to 8 different letters of theirs");
  if constexpr (rank >= 0) return weft::einsum<rank>(std::string_view(Subscripts.text), first, rest...);
}

}  // namespace weft
