/// @file
/// Matrix and cross products of plain views, which `src/linalg` compiles once.
#pragma once

#include "kernels/core/evaluation.hpp"
#include "kernels/math/promotion.hpp"

namespace weft::detail {

/// The types that products are computed in. Integers wrap, so their sign does not matter. Only a GPU has the halves.
enum class ProductType : std::uint8_t { f16, bf16, f32, f64, cf32, cf64, bits32, bits64 };

template <class T>
inline constexpr ProductType product_type = is_half<T> ? (std::is_same_v<T, f16> ? ProductType::f16 : ProductType::bf16)
                                            : Whole<T> ? (sizeof(T) == 4 ? ProductType::bits32 : ProductType::bits64)
                                            : is_complex<T> ? (sizeof(T) == 8 ? ProductType::cf32 : ProductType::cf64)
                                                            : (sizeof(T) == 4 ? ProductType::f32 : ProductType::f64);

struct Factor {
  RawTensor tensor;
  bool conjugated = false;  ///< Only ever true for complex numbers.
};

/// `out = a b` or `out += a b`, for the matrices in the last two axes. The factors' other axes broadcast to those of
/// `out`, which is not empty and overlaps neither. Any strides will do.
struct MatrixProduct {
  ProductType type;
  RawTensor out;
  Factor a;
  Factor b;
  bool accumulates = false;
};

void multiply_on_host(const Evaluation& evaluation, const MatrixProduct& product);
void multiply_on_gpu(const Evaluation& evaluation, const MatrixProduct& product);

/// One of the two above, so that a program links only the libraries of the executors that it uses.
template <class Run>
void multiply_matrices(const Run& evaluation, const MatrixProduct& product) {
  if constexpr (std::is_same_v<Run, HostEvaluation>) {
    multiply_on_host(evaluation, product);
  } else if constexpr (has_gpu_backend) {
    multiply_on_gpu(evaluation, product);
  }
}

/// On the host, for two vectors and a result with no axes. It does nothing, and returns false, unless they are long and
/// contiguous. The result does not depend on the number of threads.
bool multiply_long_vectors(const Evaluation& evaluation, const MatrixProduct& product);

/// Which factors are vectors. The result then lacks that factor's outer axis.
struct VectorFactors {
  bool a = false;
  bool b = false;
};

/// The shape of a product. Throws unless the inner extents agree and the batch axes broadcast.
Dims product_shape(const char* function, const Dims& a, const Dims& b, VectorFactors vectors);

/// The product with an axis of extent 1 added wherever a vector stands for a matrix.
MatrixProduct with_matrices_only(MatrixProduct product, VectorFactors vectors);

/// The shape of a cross product. Throws unless both last axes have 3 elements, and the others broadcast.
Dims cross_shape(const Dims& a, const Dims& b);

/// Not for halves.
void run_cross(const Evaluation& evaluation, ProductType type, const RawTensor& out, const RawTensor& a,
               const RawTensor& b);

}  // namespace weft::detail
