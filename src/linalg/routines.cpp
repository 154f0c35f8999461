#include "linalg/routines.hpp"

#include "kernels/gpu/launch.hpp"
#include "linalg/vendors.hpp"

namespace weft::detail::solvers {
namespace {

/// What `explain` runs.
class NotedRoutines final : public Routines {
 public:
  explicit NotedRoutines(const Evaluation& evaluation) : evaluation_(evaluation) {}

  // NOLINTBEGIN(readability-named-parameter): none is used
  void lu(const Stack&, int*, int*) const override { note("getrf"); }
  void lu_solve(const Stack&, const int*, const Stack&) const override { note("getrs"); }
  Stack lu_invert(const Stack& factors, const int*) const override {
    note("getri");
    return factors;
  }
  void cholesky(const Stack&, int*) const override { note("potrf"); }
  void qr(const Stack&, const Stack&) const override { note("geqrf"); }
  void form_q(const Stack&, const Stack&) const override { note("ungqr"); }
  void solve_upper(const Stack&, bool, const Stack&) const override { note("trsm"); }
  void eigh(const Stack&, Triangle, bool, const Stack&, int*) const override { note("heevd"); }
  void svd(const Stack&, const Stack&, const Stack&, const Stack&, int*) const override { note("gesvd"); }
  // NOLINTEND(readability-named-parameter)

 private:
  void note(const char* routine) const {
    evaluation_.note({"kernel: ", routine, evaluation_.on_gpu() ? ", by cuSOLVER or cuBLAS" : ", by LAPACK"});
  }

  const Evaluation& evaluation_;
};

ProductType type_of(const Stack& a) {
  return a.element.visit([]<class T>(T /*type*/) { return product_type<T>; });
}

}  // namespace

#ifndef WEFT_HAS_LAPACKE
const Library host_library{};
#endif
#ifndef WEFT_GPU_CUDA
const Library gpu_library{};
#endif

std::unique_ptr<Routines> Solver::routines(Element element) const {
  if (call.library->open == nullptr) {
    fail_without(call.function, evaluation.on_gpu() ? Vendor::cusolver : Vendor::lapacke);
  }
  if (evaluation.dry()) return std::make_unique<NotedRoutines>(evaluation);
  return call.library->open(evaluation, call.function, element);
}

bool gpu_has_quick_doubles([[maybe_unused]] const Evaluation& evaluation) {
  if constexpr (has_gpu_backend) return evaluation.on_gpu() && device_properties(evaluation).double_ratio <= 4;
  return false;
}

void Solver::multiply(const Stack& out, const Stack& a, const Stack& b, bool accumulates) const {
  call.library->multiply(evaluation, {type_of(out), out.tensor(), {a.tensor()}, {b.tensor()}, accumulates});
}

Stack Solver::product(const Adjoint& a, const Stack& b) const {
  Stack out = b.another(evaluation, a.of.columns, b.columns, "a product");
  const Factor adjoint{transposed(a.of.tensor()), b.element.complex};
  call.library->multiply(evaluation, {type_of(out), out.tensor(), adjoint, {b.tensor()}});
  return out;
}

Stack Solver::product(const Stack& a, const Stack& b) const {
  Stack out = a.another(evaluation, a.rows, b.columns, "a product");
  multiply(out, a, b);
  return out;
}

}  // namespace weft::detail::solvers
