// Matrix products on a GPU: the choice of a back end, and the one that calls cuBLAS.
#include "linalg/product.hpp"
#include "linalg/vendors.hpp"

#ifdef WEFT_GPU_CUDA
#include "linalg/cublas.hpp"
#endif

namespace weft::detail {
namespace {

/// A view of complex numbers over real ones need not be aligned as kernels load them.
void align_elements(StagedProduct& product) {
  const auto is_aligned = [](const RawTensor& tensor) {
    return reinterpret_cast<std::uintptr_t>(tensor.data) % tensor.element_size == 0;
  };
  for (Factor* factor : {&product.a, &product.b}) {
    if (!is_aligned(factor->tensor)) product.copy_factor(*factor, true);
  }
  if (!is_aligned(product.out)) product.redirect_out();
}

#ifdef WEFT_GPU_CUDA

/// The bounds are where the two were measured to cross on an H100.
bool tiles_beat_cublas(const MatrixProduct& product) {
  const ProductSize size(product);
  const BatchRuns runs(product, true);
  // Many calls, each of which would leave the GPU idle.
  if (runs.starts.count > 4 && size.work() * static_cast<double>(runs.length) < 1 << 25) return true;

  const index_t narrow = lesser(size.rows, size.columns);
  const index_t wide = greater(size.rows, size.columns);
  const bool halves = product.out.element_size == 2;
  if (greater(narrow, size.depth) <= small_side) {
    // cuBLAS gains as its tiles fill, and sooner where it has tensor cores.
    const index_t side = lesser(narrow, size.depth);
    if (wide > small_side) return side <= (halves ? 12 : 24);
    return side <= 24 || !(halves || product.type == ProductType::f64);
  }
  if (narrow <= 4 && greater(wide, size.depth) <= 128 && runs.length >= 1000) return true;
  // cuBLAS cuts long sums into slices only for a single matrix.
  return !halves && runs.length > 1 && wide <= (size.depth >= 4096 ? small_side : 16);
}

struct CublasFactor {
  cublasOperation_t operation;
  int pitch;
};

/// cuBLAS conjugates only what it also transposes.
bool cublas_takes(const Factor& factor) {
  const MatrixLayout layout = matrix_layout(factor.tensor);
  return layout.column_pitch() != 0 || (layout.row_pitch() != 0 && !factor.conjugated);
}

index_t elements_to_copy(const MatrixProduct& product) {
  return (cublas_takes(product.a) ? 0 : product.a.tensor.layout.size()) +
         (cublas_takes(product.b) ? 0 : product.b.tensor.layout.size());
}

/// Writes the result transposed, if a copy of it costs less than the copies of conjugates that this spares.
void avoid_copying_factors(StagedProduct& product) {
  if (!product.a.conjugated && !product.b.conjugated) return;
  const bool either_way = matrix_layout(product.out).column_pitch() != 0;
  const index_t other_cost = elements_to_copy(transposed(product)) + (either_way ? 0 : product.out.layout.size());
  if (other_cost >= elements_to_copy(product)) return;
  product.transpose();
  product.arrange_out_in_rows();
}

CublasFactor prepare(StagedProduct& product, Factor& factor) {
  if (!cublas_takes(factor))
    product.copy_factor(factor, !factor.conjugated && follows_rows(matrix_layout(factor.tensor)));
  const MatrixLayout layout = matrix_layout(factor.tensor);
  if (!factor.conjugated && layout.row_pitch() != 0) return {CUBLAS_OP_N, static_cast<int>(layout.row_pitch())};
  return {factor.conjugated ? CUBLAS_OP_C : CUBLAS_OP_T, static_cast<int>(layout.column_pitch())};
}

void multiply_with_cublas(const Evaluation& evaluation, StagedProduct& product) {
  for (const ProductSize size(product); const index_t extent : {size.rows, size.columns, size.depth}) {
    vendor_int(evaluation.function(), extent);
  }
  product.arrange_out_in_rows();
  avoid_copying_factors(product);
  const CublasFactor a = prepare(product, product.a);
  const CublasFactor b = prepare(product, product.b);
  const ProductSize size(product);
  const BatchRuns runs(product, true);
  const int count = vendor_int(evaluation.function(), runs.length);
  const index_t calls = runs.starts.count;
  if (evaluation.dry()) return evaluation.note({"kernel: cuBLAS, ", calls, " x ", count, " matrix products"});

  constexpr cudaDataType types[] = {CUDA_R_16F, CUDA_R_16BF, CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F};
  const cudaDataType type = types[static_cast<int>(product.type)];
  const bool doubles = type == CUDA_R_64F || type == CUDA_C_64F;
  // Each scalar reads as a real number too.
  alignas(16) static constexpr cf32 single_scalars[] = {0.0F, 1.0F};
  alignas(16) static constexpr cf64 double_scalars[] = {0.0, 1.0};
  const auto scalar = [&](bool one) -> const void* {
    if (doubles) return &double_scalars[one ? 1 : 0];
    return &single_scalars[one ? 1 : 0];
  };

  const PhaseTimer timer(evaluation.context(), Phase::kernels);
  const Cublas cublas(evaluation);
  for (index_t call = 0; call < calls; ++call) {
    const Batch::Offsets at = runs.starts.offsets(call);
    const auto first = [&](const RawTensor& tensor, int part) {
      return tensor.first() + at.of[part] * tensor.element_size;
    };
    // cuBLAS is column-major, so it sees out^T = b^T a^T.
    cublas.check(
        cublasGemmStridedBatchedEx(cublas.handle(), b.operation, a.operation, static_cast<int>(size.columns),
                                   static_cast<int>(size.rows), static_cast<int>(size.depth), scalar(true),
                                   first(product.b.tensor, part_b), type, b.pitch, runs.strides.of[part_b],
                                   first(product.a.tensor, part_a), type, a.pitch, runs.strides.of[part_a],
                                   scalar(product.accumulates), first(product.out, part_out), type,
                                   static_cast<int>(matrix_layout(product.out).row_pitch()), runs.strides.of[part_out],
                                   count, doubles ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
        "multiply");
  }
}

#endif

}  // namespace

void multiply_on_gpu(const Evaluation& evaluation, const MatrixProduct& product) {
  if (finish_if_empty(evaluation, product)) return;
  StagedProduct staged(evaluation, product);
  align_elements(staged);
#ifdef WEFT_GPU_CUDA
  if (is_whole(product.type) || tiles_beat_cublas(staged)) {
    multiply_in_tiles(evaluation, staged);
  } else {
    multiply_with_cublas(evaluation, staged);
  }
#else
  if (!is_own_work(staged) && !is_own_work(product)) fail_without(evaluation.function(), Vendor::cublas);
  multiply_in_tiles(evaluation, staged);
#endif
  staged.finish();
}

}  // namespace weft::detail
