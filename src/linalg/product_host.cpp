// Matrix products on the host: the choice of a back end, and the one that calls OpenBLAS.
#include "core/context.hpp"
#include "host/scratch.hpp"
#include "linalg/blas_threads.hpp"
#include "linalg/product.hpp"
#include "linalg/vendors.hpp"

#ifdef WEFT_HAS_OPENBLAS
#include <cblas.h>
#endif

namespace weft::detail {
namespace {

#ifdef WEFT_HAS_OPENBLAS

/// Fewer multiplications than this do not pay for waking a thread.
constexpr double work_per_thread = 1 << 17;

/// A factor as a row-major BLAS takes it.
struct BlasFactor {
  bool by_columns;
  bool conjugated;
  int pitch;

  CBLAS_TRANSPOSE operation(bool transposing = false) const {
    if (by_columns != transposing) return conjugated ? CblasConjTrans : CblasTrans;
    return conjugated ? CblasConjNoTrans : CblasNoTrans;
  }
};

template <class T>
struct Vector {
  const T* data;
  int step;
  bool conjugated;
};

/// The arguments that every matrix of the batch shares.
class BlasCall {
 public:
  BlasCall(const char* function, StagedProduct& product)
      : rows_(vendor_int(function, ProductSize(product).rows)),
        columns_(vendor_int(function, ProductSize(product).columns)),
        depth_(vendor_int(function, ProductSize(product).depth)),
        a_(prepare(product, product.a)),
        b_(prepare(product, product.b)),
        out_pitch_(static_cast<int>(matrix_layout(product.out).row_pitch())),
        accumulates_(product.accumulates),
        is_gram_(is_gram(product)) {}

  template <class T>
  void operator()(T* out, const T* a, const T* b) const {
    const T beta = accumulates_ ? T(1) : T(0);
    // OpenBLAS's gemm copies its factors, which doubles the time for a vector.
    if (columns_ == 1) {
      gemv(a_, false, rows_, a, Vector<T>{b, b_.by_columns ? 1 : b_.pitch, b_.conjugated}, beta, out, out_pitch_);
    } else if (rows_ == 1) {
      gemv(b_, true, columns_, b, Vector<T>{a, a_.by_columns ? a_.pitch : 1, a_.conjugated}, beta, out, 1);
    } else if (is_gram_) {
      gram(out, a);
    } else {
      const T one(1);
      version_for<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)(
          CblasRowMajor, a_.operation(), b_.operation(), rows_, columns_, depth_, blas_scalar(one), a, a_.pitch, b,
          b_.pitch, blas_scalar(beta), out, out_pitch_);
    }
  }

 private:
  static BlasFactor prepare(StagedProduct& product, Factor& factor) {
    MatrixLayout layout = matrix_layout(factor.tensor);
    if (layout.row_pitch() == 0 && layout.column_pitch() == 0) {
      product.copy_factor(factor, follows_rows(layout));
      layout = matrix_layout(factor.tensor);
    }
    const bool by_columns = layout.row_pitch() == 0;
    return {by_columns, factor.conjugated, static_cast<int>(by_columns ? layout.column_pitch() : layout.row_pitch())};
  }

  template <class T>
  void gemv(const BlasFactor& form, bool transposing, int length, const T* matrix, Vector<T> x, const T& beta, T* y,
            int y_step) const {
    const bool along_lines = form.by_columns == transposing;
    Scratch scratch;
    if constexpr (is_complex<T>) {
      // gemv cannot conjugate the vector, and may read past its end: see vendors.hpp.
      if (x.conjugated || !along_lines) {
        T* const copy = scratch.take<T>(index_t{depth_} + 1);
        const real_t<T> sign = x.conjugated ? -1 : 1;
        for (index_t i = 0; i < depth_; ++i) copy[i] = {x.data[i * x.step].re, sign * x.data[i * x.step].im};
        x = {copy, 1, false};
      }
    }
    const T one(1);
    version_for<T>(cblas_sgemv, cblas_dgemv, cblas_cgemv, cblas_zgemv)(
        CblasRowMajor, form.operation(transposing), along_lines ? length : depth_, along_lines ? depth_ : length,
        blas_scalar(one), matrix, form.pitch, x.data, x.step, blas_scalar(beta), y, y_step);
  }

  template <class T>
  void gram(T* out, const T* a) const {
    const CBLAS_TRANSPOSE operation = !a_.by_columns ? CblasNoTrans : is_complex<T> ? CblasConjTrans : CblasTrans;
    version_for<T>(cblas_ssyrk, cblas_dsyrk, cblas_cherk, cblas_zherk)(CblasRowMajor, CblasLower, operation, rows_,
                                                                       depth_, 1, a, a_.pitch, 0, out, out_pitch_);
    // herk conjugates just when it transposes, so it may have found the conjugate.
    const bool is_reversed = a_.by_columns != a_.conjugated;
    constexpr index_t band = 16;
    for (index_t top = 0; top < rows_; top += band) {
      const index_t end = lesser<index_t>(top + band, rows_);
      for (index_t column = 0; column < end; ++column) {
        for (index_t row = greater(top, column + 1); row < end; ++row) {
          T& lower = out[row * out_pitch_ + column];
          T& upper = out[column * out_pitch_ + row] = lower;
          if constexpr (is_complex<T>) (is_reversed ? lower : upper).im *= -1;
        }
      }
    }
  }

  int rows_;
  int columns_;
  int depth_;
  BlasFactor a_;
  BlasFactor b_;
  int out_pitch_;
  bool accumulates_;
  bool is_gram_;
};

void multiply_with_openblas(const Evaluation& evaluation, StagedProduct& product) {
  product.arrange_out_in_rows();
  const BlasCall call(evaluation.function(), product);
  const Batch batch = batch_of(product);
  if (evaluation.dry()) return evaluation.note({"kernel: OpenBLAS, ", batch.count, " matrix products"});

  // Our threads share a long batch or a batch of small matrices, and otherwise OpenBLAS's share each matrix.
  const int threads = evaluation.context().threads();
  const double work = ProductSize(product).work();
  const bool shares_batch =
      batch.count % threads == 0 || batch.count > index_t{8} * threads || work < 2 * work_per_thread;
  const double worthwhile = static_cast<double>(batch.count) * work / work_per_thread;
  with_full_type(product.type, [&]<class T>(T /*type*/) {
    if constexpr (!Whole<T>) {
      share_blas_calls(threads, !shares_batch, worthwhile, batch.count, [&](index_t first, index_t last) {
        for (index_t matrix = first; matrix < last; ++matrix) {
          const Batch::Offsets at = batch.offsets(matrix);
          call(reinterpret_cast<T*>(product.out.first()) + at.of[part_out],
               reinterpret_cast<const T*>(product.a.tensor.first()) + at.of[part_a],
               reinterpret_cast<const T*>(product.b.tensor.first()) + at.of[part_b]);
        }
      });
    }
  });
}

/// The bounds are where the two were measured to cross.
bool own_kernel_beats_blas(const MatrixProduct& product) {
  const ProductSize size(product);
  const index_t narrowest = lesser(size.rows, size.columns);
  if (narrowest > 1) return greater(narrowest, size.depth) <= small_side;
  const bool sums_are_contiguous =
      matrix_layout(product.a.tensor).column_stride == 1 && matrix_layout(product.b.tensor).row_stride == 1;
  return size.work() <= (sums_are_contiguous ? 4096 : 256);
}

#endif

/// Vector registers go along whichever axis of a vector's matrix is contiguous.
void multiply_with_own_kernel(const Evaluation& evaluation, StagedProduct& product) {
  if (ProductSize(product).rows == 1) product.transpose();
  if (ProductSize(product).columns == 1) {
    const MatrixLayout a = matrix_layout(product.a.tensor);
    if (a.rows < 8 || a.row_stride != 1 || matrix_layout(product.out).row_stride != 1)
      return multiply_in_dots(evaluation, product);
    product.transpose();
  }
  product.arrange_out_in_rows();
  multiply_in_vectors(evaluation, product);
}

}  // namespace

void multiply_on_host(const Evaluation& evaluation, const MatrixProduct& product) {
  if (finish_if_empty(evaluation, product)) return;
  StagedProduct staged(evaluation, product);
#ifdef WEFT_HAS_OPENBLAS
  if (is_whole(product.type) || own_kernel_beats_blas(staged)) {
    multiply_with_own_kernel(evaluation, staged);
  } else {
    multiply_with_openblas(evaluation, staged);
  }
#else
  if (!is_own_work(staged) && !is_own_work(product)) fail_without(evaluation.function(), Vendor::openblas);
  multiply_with_own_kernel(evaluation, staged);
#endif
  staged.finish();
}

}  // namespace weft::detail
