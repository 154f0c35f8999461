/// @file
/// Contractions of plain views, which `src/linalg` plans as a series of steps on two operands.
#pragma once

#include "kernels/linalg/product.hpp"
#include "kernels/linalg/subscripts.hpp"

namespace weft::detail {

/// Labels the axes, and returns the result's shape. Throws for bad subscripts, for extents that disagree, and unless
/// the result has `rank` axes.
Dims specify_einsum(std::string_view subscripts, std::span<const Dims> shapes, int rank, std::span<Labels> operands,
                    Labels& result);

/// A step that is no matrix product: `out` is the sum of `a * b` over some axes, or over none. Every tensor has
/// `max_rank` axes, and those of `out` that are summed have extent 1.
struct PairedSum {
  RawTensor out;
  Factor a;
  Factor b;
  bool is_lone;  ///< Only `a` counts, and `b` is the same.
  unsigned axes;
};

/// The kernels for the steps. The caller supplies them, since they depend on its types.
class EinsumKernels {
 public:
  virtual void multiply(const MatrixProduct& product) const = 0;
  virtual void sum_pairs(const PairedSum& sum) const = 0;

 protected:
  ~EinsumKernels() = default;
};

struct EinsumProblem {
  ProductType type;
  RawTensor out;  ///< It is not empty, and overlaps no operand.
  Labels out_labels;
  std::span<const Factor> operands;
  std::span<const Labels> labels;
};

void run_einsum(const Evaluation& evaluation, const EinsumProblem& problem, const EinsumKernels& kernels);

}  // namespace weft::detail
