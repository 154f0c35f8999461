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

/// Whether one factor is a vector of floats or doubles, real or complex. It then makes that the second.
bool arrange_vector_last(StagedProduct& product) {
  if (is_whole(product.type) || product.out.element_size == 2) return false;
  if (ProductSize(product).rows == 1) product.transpose();
  return ProductSize(product).columns == 1;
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

/// For a product with one column. cuBLAS is up to a fifth quicker on large matrices that it can read as they are, but
/// not along the rows of floats.
bool reduction_beats_cublas(const MatrixProduct& product) {
  const MatrixLayout a = matrix_layout(product.a.tensor);
  if (lesser(a.rows, a.columns) <= 128 || product.a.conjugated || BatchRuns(product, true).starts.count > 1)
    return true;
  if (a.column_pitch() != 0) return false;
  return a.row_pitch() == 0 || product.type == ProductType::f32 || product.a.tensor.layout.size() <= 1 << 22;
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

/// Finding one triangle of `a a^H` pays where its tiles still fill the GPU, and the sums are long.
bool suits_herk(const MatrixProduct& product) {
  const MatrixLayout a = matrix_layout(product.a.tensor);
  return a.rows >= 2048 && a.columns >= 1024 && (a.row_pitch() != 0 || a.column_pitch() != 0) && is_gram(product);
}

template <class T>
void multiply_with_herk(const Evaluation& evaluation, const MatrixProduct& product) {
  using Native = Either<is_complex<T>, Either<sizeof(T) == sizeof(cf32), cuComplex, cuDoubleComplex>, T>;
  const MatrixLayout a = matrix_layout(product.a.tensor);
  const MatrixLayout out = matrix_layout(product.out);
  const Batch batch = batch_of(product);
  if (evaluation.dry()) return evaluation.note({"kernel: cuBLAS, ", batch.count, " Hermitian products"});
  const bool by_columns = a.row_pitch() == 0;
  const cublasOperation_t operation = by_columns ? CUBLAS_OP_N : is_complex<T> ? CUBLAS_OP_C : CUBLAS_OP_T;
  const real_t<T> one = 1;
  const real_t<T> zero = 0;
  for (index_t matrix = 0; matrix < batch.count; ++matrix) {
    const Batch::Offsets at = batch.offsets(matrix);
    char* const result = product.out.first() + at.of[part_out] * index_t{sizeof(T)};
    {
      const PhaseTimer timer(evaluation.context(), Phase::kernels);
      const Cublas cublas(evaluation);
      // cuBLAS is column-major, so its upper triangle is our lower one.
      cublas.check(
          version_for<T>(cublasSsyrk, cublasDsyrk, cublasCherk, cublasZherk)(
              cublas.handle(), CUBLAS_FILL_MODE_UPPER, operation, static_cast<int>(a.rows), static_cast<int>(a.columns),
              &one, reinterpret_cast<const Native*>(product.a.tensor.first()) + at.of[part_a],
              static_cast<int>(by_columns ? a.column_pitch() : a.row_pitch()), &zero, reinterpret_cast<Native*>(result),
              static_cast<int>(out.row_pitch())),
          "multiply");
    }
    make_hermitian_on_gpu(evaluation, product.type, result, out, by_columns != product.a.conjugated);
  }
}

void multiply_with_cublas(const Evaluation& evaluation, StagedProduct& product) {
  for (const ProductSize size(product); const index_t extent : {size.rows, size.columns, size.depth}) {
    vendor_int(evaluation.function(), extent);
  }
  product.arrange_out_in_rows();
  if (suits_herk(product)) {
    return with_full_type(product.type, [&]<class T>(T /*type*/) {
      if constexpr (!Whole<T>) multiply_with_herk<T>(evaluation, product);
    });
  }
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
  const bool has_vector = arrange_vector_last(staged);
#ifdef WEFT_GPU_CUDA
  if (has_vector && reduction_beats_cublas(staged)) {
    multiply_by_reduction(evaluation, staged);
  } else if (is_whole(product.type) || tiles_beat_cublas(staged)) {
    multiply_in_tiles(evaluation, staged);
  } else {
    // cuBLAS takes a product with a conjugated vector for one of two matrices, and seven times as long.
    const Temporary vectors =
        has_vector && staged.b.conjugated ? conjugated_columns(evaluation, staged.b.tensor) : Temporary();
    if (vectors.owner()) staged.b = {vectors};
    multiply_with_cublas(evaluation, staged);
  }
#else
  if (has_vector) {
    multiply_by_reduction(evaluation, staged);
  } else {
    if (!is_own_work(staged) && !is_own_work(product)) fail_without(evaluation.function(), Vendor::cublas);
    multiply_in_tiles(evaluation, staged);
  }
#endif
  staged.finish();
}

}  // namespace weft::detail
