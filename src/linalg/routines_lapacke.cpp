// The host's routines. LAPACKE's `_work` functions on column-major matrices neither copy, allocate nor look for NaN.
#ifdef WEFT_HAS_LAPACKE

#include "linalg/routines.hpp"

// NOLINTBEGIN(readability-identifier-naming): LAPACKE's way to name the complex types
#define LAPACK_COMPLEX_CUSTOM
#define lapack_complex_float weft::cf32
#define lapack_complex_double weft::cf64
// NOLINTEND(readability-identifier-naming)
#include <cblas.h>
#include <lapacke.h>

#include <limits>
#include <utility>

#include "core/context.hpp"
#include "host/scratch.hpp"
#include "linalg/blas_threads.hpp"
#include "linalg/lapack_memory.hpp"
#include "linalg/pivots.hpp"
#include "linalg/vendors.hpp"

#define WEFT_LAPACKE(real, complex) \
  version_for<T>(LAPACKE_s##real##_work, LAPACKE_d##real##_work, LAPACKE_c##complex##_work, LAPACKE_z##complex##_work)

namespace weft::detail::solvers {
namespace {

constexpr int column_major = LAPACK_COL_MAJOR;

template <class T>
class LapackeRoutines final : public Routines {
 public:
  using Real = real_t<T>;

  LapackeRoutines(const Evaluation& evaluation, const char* function)
      : threads_(evaluation.context().threads()), function_(function) {}

  void lu(const Stack& a, int* pivots, int* status) const override {
    for_each_matrix(a, a.least(), [&](index_t i) {
      status[i] =
          WEFT_LAPACKE(getrf, getrf)(column_major, a.m(), a.n(), a.matrix<T>(i), a.ld(), pivots + i * a.least());
    });
  }

  void mend_lu(const Stack& a, int* pivots, const std::function<void()>& reload) const override {
    bool spoilt = false;
    for (index_t i = 0, count = a.count(); i < count && !spoilt; ++i) spoilt = has_subnormal_pivot(a, i);
    if (!spoilt) return;
    reload();
    for_each_matrix(a, a.least(), [&](index_t i) {
      WEFT_LAPACKE(getrf2, getrf2)(column_major, a.m(), a.n(), a.matrix<T>(i), a.ld(), pivots + i * a.least());
    });
  }

  void lu_solve(const Stack& factors, const int* pivots, const Stack& b) const override {
    for_each_matrix(b, b.rows, [&](index_t i) {
      if (has_subnormal_pivot(factors, i)) return substitute_by_dividing(factors, pivots + i * b.m(), b, i);
      WEFT_LAPACKE(getrs, getrs)(column_major, 'N', b.m(), b.n(), factors.matrix<T>(i), factors.ld(),
                                 pivots + i * b.m(), b.matrix<T>(i), b.ld());
    });
  }

  Stack lu_invert(const Stack& a, const int* pivots) const override {
    with_work(a, [&](index_t i, Workspace& w) {
      WEFT_LAPACKE(getri, getri)(column_major, a.n(), a.matrix<T>(i), a.ld(), pivots + i * a.rows, w.main.data,
                                 w.main.length);
    });
    return a;
  }

  void cholesky(const Stack& a, int* status) const override {
    for_each_matrix(a, a.rows, [&](index_t i) {
      status[i] = WEFT_LAPACKE(potrf, potrf)(column_major, 'L', a.m(), a.matrix<T>(i), a.ld());
    });
  }

  void qr(const Stack& a, const Stack& tau) const override {
    with_work(a, [&](index_t i, Workspace& w) {
      WEFT_LAPACKE(geqrf, geqrf)(column_major, a.m(), a.n(), a.matrix<T>(i), a.ld(), tau.matrix<T>(i), w.main.data,
                                 w.main.length);
    });
  }

  void form_q(const Stack& q, const Stack& tau) const override {
    with_work(q, [&](index_t i, Workspace& w) {
      WEFT_LAPACKE(orgqr, ungqr)(column_major, q.m(), q.n(), tau.m(), q.matrix<T>(i), q.ld(), tau.matrix<T>(i),
                                 w.main.data, w.main.length);
    });
  }

  void solve_upper(const Stack& r, bool adjoint, const Stack& b) const override {
    const T one{1};
    for_each_matrix(b, b.rows, [&](index_t i) {
      version_for<T>(cblas_strsm, cblas_dtrsm, cblas_ctrsm, cblas_ztrsm)(
          CblasColMajor, CblasLeft, CblasUpper, adjoint ? CblasConjTrans : CblasNoTrans, CblasNonUnit, b.m(), b.n(),
          blas_scalar(one), r.matrix<T>(i), r.ld(), b.matrix<T>(i), b.ld());
    });
  }

  void eigh(const Stack& a, Triangle triangle, bool vectors, const Stack& values, int* status) const override {
    const char half = triangle == Triangle::lower ? 'L' : 'U';
    if (!vectors) return eigenvalues(a, half, values, status);
    vendor_int(function_, (2 * a.rows + 6) * a.rows + 1);  // what LAPACK would overflow in computing
    with_work(a, [&](index_t i, Workspace& w) {
      const auto run = [&](auto... real_work) {
        return WEFT_LAPACKE(syevd, heevd)(column_major, 'V', half, a.m(), a.matrix<T>(i), a.ld(),
                                          values.matrix<Real>(i), w.main.data, w.main.length, real_work...,
                                          w.whole.data, w.whole.length);
      };
      if constexpr (is_complex<T>) {
        status[i] = run(w.real.data, w.real.length);
      } else {
        status[i] = run();
      }
    });
  }

  void svd(const Stack& a, const Stack& u, const Stack& values, const Stack& vh, int* status) const override {
    const index_t n = a.columns;
    const char job = u.empty() ? 'N' : u.columns == n ? 'S' : 'A';
    // `gesdd` does not tell these lengths.
    const index_t reals = vendor_int(function_, u.empty() ? 7 * n : n * greater(5 * n + 7, 2 * a.rows + 2 * n + 1));
    const index_t useful = u.empty() ? 3 * n + panel_width(n) * (a.rows + n) : max_vendor_int;
    const index_t pitch = pitch_for_rows<T>(a);
    const auto decompose = [&](index_t i, Workspace& w) {
      Scratch scratch;
      T* const matrix = pitch == a.pitch || w.main.is_query() ? a.matrix<T>(i) : repitched<T>(a, i, pitch, scratch);
      const auto run = [&](auto... real_work) {
        return WEFT_LAPACKE(gesdd, gesdd)(column_major, job, a.m(), a.n(), matrix, static_cast<int>(pitch),
                                          values.matrix<Real>(i), u.matrix<T>(i), a.m(), vh.matrix<T>(i), a.n(),
                                          w.main.data, w.main.at_most(useful), real_work..., w.whole.data);
      };
      if constexpr (is_complex<T>) {
        status[i] = run(w.real.data);
      } else {
        status[i] = run();
      }
    };
    with_work(a, decompose, is_complex<T> ? reals : 0, 8 * n);
  }

 private:
  struct Workspace {
    WorkArray<T> main;
    WorkArray<Real> real;
    WorkArray<int> whole;
  };

  /// The two steps of `syevd`, without the slow pass in which it measures a matrix that is normalised already.
  void eigenvalues(const Stack& a, char half, const Stack& values, int* status) const {
    share(a, 4 * a.rows, threads_, [&](index_t first, index_t last) {
      const int length = vendor_int(function_, panel_width(a.rows) * a.rows + 1);
      Scratch scratch;
      Real* const off_diagonal = scratch.take<Real>(a.rows);
      T* const tau = scratch.take<T>(a.rows);
      T* const work = scratch.take<T>(length + a.rows);  // a spare column: see vendors.hpp
      for (index_t i = first; i < last; ++i) {
        Real* const diagonal = values.matrix<Real>(i);
        WEFT_LAPACKE(sytrd, hetrd)(column_major, half, a.m(), a.matrix<T>(i), a.ld(), diagonal, off_diagonal, tau, work,
                                   length);
        status[i] = version_for<Real>(LAPACKE_ssterf_work, LAPACKE_dsterf_work, nullptr, nullptr)(a.m(), diagonal,
                                                                                                  off_diagonal);
      }
    });
  }

  static bool has_subnormal_pivot(const Stack& factors, index_t matrix) {
    for (index_t k = 0; k < factors.least(); ++k) {
      const Real size = pivot_size(factors.entries<T>()(matrix, k, k));
      if (size > 0 && size < std::numeric_limits<Real>::min()) return true;
    }
    return false;
  }

  /// `getrs` for one matrix, without OpenBLAS's reciprocals.
  static void substitute_by_dividing(const Stack& factors, const int* pivots, const Stack& b, index_t matrix) {
    const Entries<T> lu = factors.entries<T>();
    for (index_t column = 0; column < b.columns; ++column) {
      T* const x = &b.entries<T>()(matrix, 0, column);
      for (index_t k = 0; k < b.rows; ++k) std::swap(x[k], x[pivots[k] - 1]);
      for (index_t k = 0; k < b.rows; ++k) {
        for (index_t i = k + 1; i < b.rows; ++i) x[i] -= lu(matrix, i, k) * x[k];
      }
      for (index_t k = b.rows - 1; k >= 0; --k) {
        x[k] /= lu(matrix, k, k);
        for (index_t i = 0; i < k; ++i) x[i] -= lu(matrix, i, k) * x[k];
      }
    }
  }

  /// Calls `body(first, last)` over the batch, in which each entry takes about `depth` operations. Threads share out
  /// the matrices, unless there are too few and each is large enough for OpenBLAS to share out.
  template <class Body>
  void share(const Stack& a, index_t depth, int threads, const Body& body) const {
    constexpr double work_per_thread = 2e4;
    constexpr double work_for_openblas = 4e6;
    const double work = static_cast<double>(a.rows * a.columns) * static_cast<double>(depth) + 1000;
    const bool within = work >= work_for_openblas && 2 * a.count() <= threads;
    const double worthwhile = work * static_cast<double>(a.count()) / work_per_thread;
    share_blas_calls(threads, within, worthwhile, a.count(), body);
  }

  /// OpenBLAS's own routines take one lock for their work area, and on tiny matrices threads would only queue for it.
  template <class Call>
  void for_each_matrix(const Stack& a, index_t depth, const Call& call) const {
    const bool tiny = a.rows * a.columns < 2000 / depth;
    share(a, depth, tiny ? 1 : threads_, [&](index_t first, index_t last) {
      for (index_t i = first; i < last; ++i) call(i);
    });
  }

  /// The same for a routine with work arrays, which each thread first calls to ask for their lengths.
  template <class Call>
  void with_work(const Stack& a, const Call& call, index_t reals = 0, index_t wholes = 0) const {
    share(a, 4 * a.least(), threads_, [&](index_t first, index_t last) {
      Scratch scratch;
      Workspace w;
      call(first, w);
      if (wholes > 0) {
        w.real.asked = static_cast<Real>(reals);
        w.whole.asked = static_cast<int>(wholes);
      }
      w.main.allocate(scratch, function_, greater(a.rows, a.columns));  // a spare column: see vendors.hpp
      w.real.allocate(scratch, function_);
      w.whole.allocate(scratch, function_);
      for (index_t i = first; i < last; ++i) call(i, w);
    });
  }

  int threads_;
  const char* function_;
};

}  // namespace

const Library host_library{make_routines<LapackeRoutines>, multiply_on_host};

}  // namespace weft::detail::solvers

#endif
