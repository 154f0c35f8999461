// A GPU's routines. A batched routine gives each matrix a small part of the GPU, and the others give one matrix all of
// it. Each call counts the matrices at which the two draw level, by a rule that was fitted on an H100.
#include "linalg/cuda_calls.hpp"
#include "linalg/lu_panels.hpp"

namespace weft::detail::solvers {
namespace {

constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;

bool prefers_batch(const Stack& a, index_t level) { return a.count() > greater<index_t>(level, 1); }

/// For substitution in `b`.
bool prefers_batch_of_sides(const Stack& b) { return prefers_batch(b, greater(b.rows / 256, b.columns / 4096)); }

template <class T>
class CudaRoutines final : public Routines {
 public:
  CudaRoutines(const Evaluation& evaluation, const char* /*function*/) : evaluation_(evaluation) {}

  void lu(const Stack& a, int* pivots, int* status) const override {
    const bool fits = panel_width(evaluation_, a.rows, a.element) >= lesser<index_t>(a.least(), 8);
    if (fits && a.count() > a.rows * greater<index_t>(a.element.size, 8) / 9000) return lu_by_panels(a, pivots);
    const auto ask = [&](auto handle, int* length) {
      return WEFT_CUSOLVER(getrf_bufferSize)(handle, a.m(), a.n(), at(a), a.ld(), length);
    };
    run_looped<T>(evaluation_, a, ask, [&](auto handle, index_t i, auto* work, int /*length*/) {
      return WEFT_CUSOLVER(getrf)(handle, a.m(), a.n(), at(a, i), a.ld(), work, pivots + i * a.least(), status + i);
    });
  }

  void lu_solve(const Stack& a, const int* pivots, const Stack& b) const override {
    if (prefers_batch_of_sides(b)) {
      const Addresses factors(evaluation_, a);
      const Addresses sides(evaluation_, b);
      int unused = 0;
      return run_batched<Cublas>(evaluation_, b, [&](auto handle, index_t i, int count) {
        return WEFT_CUBLAS(getrsBatched)(handle, CUBLAS_OP_N, a.n(), b.n(), factors + i, a.ld(), pivots + i * a.rows,
                                         sides + i, b.ld(), &unused, count);
      });
    }
    const Work<int> unused(evaluation_, 1, "a status");
    const auto solve = [&](auto handle, index_t i, int /*count*/) {
      return WEFT_CUSOLVER(getrs)(handle, CUBLAS_OP_N, a.n(), b.n(), at(a, i), a.ld(), pivots + i * a.rows, at(b, i),
                                  b.ld(), unused.data());
    };
    run_batched<Cusolver>(evaluation_, b, solve, 1);
  }

  Stack lu_invert(const Stack& a, const int* pivots) const override {
    Stack inverses = a.another(evaluation_, a.rows, a.rows, "the inverses");
    set_to_identity(evaluation_, inverses);
    lu_solve(a, pivots, inverses);
    return inverses;
  }

  void cholesky(const Stack& a, int* status) const override {
    if (prefers_batch(a, a.rows / 256)) {
      const Addresses matrices(evaluation_, a);
      return run_batched<Cusolver>(evaluation_, a, [&](auto handle, index_t i, int count) {
        return WEFT_CUSOLVER(potrfBatched)(handle, lower, a.n(), matrices + i, a.ld(), status + i, count);
      });
    }
    const auto ask = [&](auto handle, int* length) {
      return WEFT_CUSOLVER(potrf_bufferSize)(handle, lower, a.n(), at(a), a.ld(), length);
    };
    run_looped<T>(evaluation_, a, ask, [&](auto handle, index_t i, auto* work, int length) {
      return WEFT_CUSOLVER(potrf)(handle, lower, a.n(), at(a, i), a.ld(), work, length, status + i);
    });
  }

  void qr(const Stack& a, const Stack& tau) const override {
    if (prefers_batch(a, a.rows * a.columns * a.least() / (15'000 + 700 * a.least()))) {
      const Addresses matrices(evaluation_, a);
      const Addresses factors(evaluation_, tau);
      int unused = 0;
      return run_batched<Cublas>(evaluation_, a, [&](auto handle, index_t i, int count) {
        return WEFT_CUBLAS(geqrfBatched)(handle, a.m(), a.n(), matrices + i, a.ld(), factors + i, &unused, count);
      });
    }
    evaluation_.clear(tau.tensor());  // as a work area is: the routine reads these before it writes them
    const Work<int> unused(evaluation_, 1, "a status");
    const auto ask = [&](auto handle, int* length) {
      return WEFT_CUSOLVER(geqrf_bufferSize)(handle, a.m(), a.n(), at(a), a.ld(), length);
    };
    run_looped<T>(evaluation_, a, ask, [&](auto handle, index_t i, auto* work, int length) {
      return WEFT_CUSOLVER(geqrf)(handle, a.m(), a.n(), at(a, i), a.ld(), at(tau, i), work, length, unused.data());
    });
  }

  void form_q(const Stack& q, const Stack& tau) const override {
    const Work<int> unused(evaluation_, 1, "a status");
    const auto ask = [&](auto handle, int* length) {
      const auto routine = WEFT_VERSIONS(cusolverDn, orgqr_bufferSize, ungqr_bufferSize);
      return routine(handle, q.m(), q.n(), tau.m(), at(q), q.ld(), at(tau), length);
    };
    run_looped<T>(evaluation_, q, ask, [&](auto handle, index_t i, auto* work, int length) {
      const auto routine = WEFT_VERSIONS(cusolverDn, orgqr, ungqr);
      return routine(handle, q.m(), q.n(), tau.m(), at(q, i), q.ld(), at(tau, i), work, length, unused.data());
    });
  }

  void solve_upper(const Stack& r, bool adjoint, const Stack& b) const override {
    const auto one = bit_cast<Native<T>>(T{1});
    const auto call = [&](auto routine, auto handle, auto factors, auto sides, auto... count) {
      return routine(handle, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, adjoint ? CUBLAS_OP_C : CUBLAS_OP_N,
                     CUBLAS_DIAG_NON_UNIT, b.m(), b.n(), &one, factors, r.ld(), sides, b.ld(), count...);
    };
    if (prefers_batch_of_sides(b)) {
      const Addresses factors(evaluation_, r);
      const Addresses sides(evaluation_, b);
      return run_batched<Cublas>(evaluation_, b, [&](auto handle, index_t i, int count) {
        return call(WEFT_CUBLAS(trsmBatched), handle, factors + i, sides + i, count);
      });
    }
    const auto solve = [&](auto handle, index_t i, int /*count*/) {
      return call(WEFT_CUBLAS(trsm_v2), handle, at(r, i), at(b, i));
    };
    run_batched<Cublas>(evaluation_, b, solve, 1);
  }

  void eigh(const Stack& a, Triangle triangle, bool vectors, const Stack& values, int* status) const override {
    eigh_by_cusolver(evaluation_, a, triangle, vectors, values, status);
  }

  void svd(const Stack& a, const Stack& u, const Stack& values, const Stack& vh, int* status) const override {
    svd_by_cusolver(evaluation_, a, u, values, vh, status);
  }

 private:
  class Addresses {
   public:
    Addresses(const Evaluation& evaluation, const Stack& a) : table_(addresses_of(evaluation, a)) {}
    Native<T>** operator+(index_t first) const { return static_cast<Native<T>**>(table_->data()) + first; }

   private:
    Handle<Buffer> table_;
  };

  /// cuSOLVER takes one matrix at a time, and cuBLAS's batched routine gives each too little of the GPU.
  void lu_by_panels(const Stack& a, int* pivots) const {
    const auto one = bit_cast<Native<T>>(T{1});
    const auto minus_one = bit_cast<Native<T>>(T{-1});
    for (int first = 0, next = 0; first < a.least(); first = next) {
      next = static_cast<int>(lesser(a.least(), first + panel_width(evaluation_, a.rows - first, a.element)));
      factorise_panel(evaluation_, a, pivots, first, next - first);
      if (next == a.least()) return;
      run_batched<Cublas>(evaluation_, a, [&](auto handle, index_t i, int count) {
        const Entries<Native<T>> entries = a.entries<Native<T>>();
        return WEFT_CUBLAS(gemmStridedBatched)(handle, CUBLAS_OP_N, CUBLAS_OP_N, a.m() - next, a.n() - next,
                                               next - first, &minus_one, &entries(i, next, first), a.ld(), a.stride,
                                               &entries(i, first, next), a.ld(), a.stride, &one,
                                               &entries(i, next, next), a.ld(), a.stride, count);
      });
    }
  }

  static Native<T>* at(const Stack& a, index_t matrix = 0) { return a.matrix<Native<T>>(matrix); }

  const Evaluation& evaluation_;
};

}  // namespace

const Library gpu_library{make_routines<CudaRoutines>, multiply_on_gpu};

}  // namespace weft::detail::solvers
