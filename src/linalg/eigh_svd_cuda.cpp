// Eigenvalues and singular values by cuSOLVER, whose best method depends on the size.
#include "linalg/cuda_calls.hpp"

namespace weft::detail::solvers {
namespace {

cudaDataType type_of(Element element) {
  return element.visit(
      []<class T>(T /*type*/) { return version_for<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F); });
}

cusolverEigMode_t job(bool vectors) { return vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR; }

void* address(const Stack& a, index_t matrix) { return a.data + matrix * a.stride * a.element.size; }

/// For cuSOLVER's routines that take their type as an argument. `ask` and `run` get the arguments for the work areas.
template <class Ask, class Run>
cusolverStatus_t with_work_areas(const Evaluation& evaluation, const Ask& ask, const Run& run) {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  const cusolverStatus_t status = ask(&device_bytes, &host_bytes);
  if (status != CUSOLVER_STATUS_SUCCESS) return status;
  const auto device = work_area<char>(evaluation, static_cast<index_t>(device_bytes) + 1);
  const Handle<Buffer> host = allocate_on_host(evaluation.function(), host_bytes);
  const cusolverStatus_t result = run(device.data(), device_bytes, host->data(), host_bytes);
  if (host_bytes > 0) evaluation.context().stream().synchronize(evaluation.function());  // before that area is freed
  return result;
}

/// Of square matrices. The methods that give V leave it in `v`, and want room for `u` and `v` in any case.
struct SvdJob {
  const Evaluation& evaluation;
  Stack a;
  Stack u;
  Stack values;
  Stack v;
  bool vectors;
  int* status;

  template <class T>
  void by_rotations() const {
    gesvdjInfo_t options = nullptr;
    CusolverLibrary::check(evaluation.function(), cusolverDnCreateGesvdjInfo(&options), "start");
    const std::unique_ptr<gesvdjInfo, decltype(&cusolverDnDestroyGesvdjInfo)> owner(options,
                                                                                    cusolverDnDestroyGesvdjInfo);
    const int n = a.n();
    const bool together = n <= 32;
    const auto decompose = [&](cusolverDnHandle_t handle, index_t i, int count) {
      const auto call = [&](auto batched, auto single, auto... rest) {
        const auto operands = [&](const auto& routine) {
          return routine(n, n, a.matrix<Native<T>>(i), n, values.matrix<real_t<T>>(i), u.matrix<Native<T>>(i), n,
                         v.matrix<Native<T>>(i), n, rest..., options);
        };
        if (together) return operands([&](auto... all) { return batched(handle, job(vectors), all..., count); });
        return operands([&](auto... all) { return single(handle, job(vectors), 1, all...); });
      };
      int length = 0;
      const auto sized = call(WEFT_CUSOLVER(gesvdjBatched_bufferSize), WEFT_CUSOLVER(gesvdj_bufferSize), &length);
      if (sized != CUSOLVER_STATUS_SUCCESS) return sized;
      const auto work = work_area<Native<T>>(evaluation, length);
      return call(WEFT_CUSOLVER(gesvdjBatched), WEFT_CUSOLVER(gesvdj), work.data(), length, status + i);
    };
    run_batched<Cusolver>(evaluation, a, decompose, together ? 1 << 20 : 1);
  }

  double greatest_value(index_t matrix) const {
    return values.element.visit_real([&]<class Real>(Real value) -> double {
      const RawTensor first{address(values, matrix), sizeof(Real), {}, values.buffer.get()};
      transfer(evaluation.context(), evaluation.function(), {&value, sizeof(Real), {}}, first);
      return value;
    });
  }

  /// cuSOLVER perturbs an ill-conditioned matrix by far more than its rounding. This overwrites `a`, and returns
  /// whether each change was within `tolerance` of the matrix's norm.
  bool polar_within(double tolerance) const {
    const cudaDataType type = type_of(a.element);
    bool accurate = true;
    const auto decompose = [&](cusolverDnHandle_t handle, index_t i, int /*count*/) {
      if (!accurate) return CUSOLVER_STATUS_SUCCESS;
      double perturbation = 0;
      const auto call = [&](auto routine, auto... rest) {
        return routine(handle, nullptr, job(vectors), 1, a.rows, a.rows, type, address(a, i), a.rows,
                       type_of(values.element), address(values, i), type, address(u, i), a.rows, type, address(v, i),
                       a.rows, type, rest...);
      };
      const cusolverStatus_t result = with_work_areas(
          evaluation, [&](auto... sizes) { return call(cusolverDnXgesvdp_bufferSize, sizes...); },
          [&](auto... areas) { return call(cusolverDnXgesvdp, areas..., status + i, &perturbation); });
      accurate = perturbation == 0 || perturbation <= tolerance * greatest_value(i);
      return result;
    };
    run_batched<Cusolver>(evaluation, a, decompose, 1);
    return accurate;
  }

  /// Returns false if it is not accurate, and leaves `a` alone. Most large float matrices would be perturbed, so they
  /// are widened where doubles are quick.
  bool by_polar_decomposition() const {
    SvdJob copy = *this;
    if (!a.element.single() || !gpu_has_quick_doubles(evaluation)) {
      copy.a = Stack::copy_of(evaluation, a.tensor(), a.element.complex);
      return copy.polar_within(0);
    }
    copy.a = converted(evaluation, a);
    copy.u = copy.a.another(evaluation, a.rows, a.rows, "singular vectors");
    copy.v = copy.a.another(evaluation, a.rows, a.rows, "singular vectors");
    copy.values = Stack(evaluation, values, copy.a.element.real(), "the singular values");
    if (!copy.polar_within(0x1p-26)) return false;
    values.load(evaluation, converted(evaluation, copy.values).tensor());
    if (!vectors) return true;
    u.load(evaluation, converted(evaluation, copy.u).tensor());
    v.load(evaluation, converted(evaluation, copy.v).tensor());
    return true;
  }

  template <class T>
  void by_qr_iteration(const Stack& vh) const {
    const int n = a.n();
    const signed char wanted = vectors ? 'A' : 'N';
    const auto ask = [&](auto handle, int* length) { return WEFT_CUSOLVER(gesvd_bufferSize)(handle, n, n, length); };
    run_looped<T>(evaluation, a, ask, [&](auto handle, index_t i, auto* work, int length) {
      return WEFT_CUSOLVER(gesvd)(handle, wanted, wanted, n, n, a.matrix<Native<T>>(i), n, values.matrix<real_t<T>>(i),
                                  u.matrix<Native<T>>(i), n, vh.matrix<Native<T>>(i), n, work, length, nullptr,
                                  status + i);
    });
  }
};

}  // namespace

void eigh_by_cusolver(const Evaluation& evaluation, const Stack& a, Triangle triangle, bool vectors,
                      const Stack& values, int* status) {
  constexpr index_t max_piece = 1 << 14;  // which bounds the work area
  const bool together = a.count() > 1 || a.rows <= 512;
  const cudaDataType type = type_of(a.element);
  const cublasFillMode_t fill = triangle == Triangle::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
  const auto decompose = [&](cusolverDnHandle_t handle, index_t i, int count) {
    const auto call = [&](auto batched, auto single, auto... rest) {
      const auto run = [&](auto routine, auto... last) {
        return routine(handle, nullptr, job(vectors), fill, a.rows, type, address(a, i), a.pitch,
                       type_of(values.element), address(values, i), type, rest..., last...);
      };
      return together ? run(batched, count) : run(single);
    };
    return with_work_areas(
        evaluation,
        [&](auto... sizes) { return call(cusolverDnXsyevBatched_bufferSize, cusolverDnXsyevd_bufferSize, sizes...); },
        [&](auto... areas) { return call(cusolverDnXsyevBatched, cusolverDnXsyevd, areas..., status + i); });
  };
  run_batched<Cusolver>(evaluation, a, decompose, max_piece);
}

void svd_by_cusolver(const Evaluation& evaluation, const Stack& a, const Stack& u, const Stack& values, const Stack& vh,
                     int* status) {
  const bool vectors = !u.empty();
  // The error of cuSOLVER's rotations grows with the order, to 700 roundings at 128.
  const index_t max_rotated = vectors ? 48 : 32;
  // QR iteration is quick until it has vectors to update, or the order is large.
  const index_t max_iterated = vectors ? 0 : 128;
  const auto room = [&] { return a.another(evaluation, a.rows, a.rows, "singular vectors"); };
  const SvdJob svd{evaluation, a, vectors ? u : room(), values, room(), vectors, status};
  if (a.rows <= max_rotated) {
    a.element.visit([&]<class T>(T /*type*/) { svd.by_rotations<T>(); });
  } else if (a.rows <= max_iterated || !svd.by_polar_decomposition()) {
    return a.element.visit([&]<class T>(T /*type*/) { svd.by_qr_iteration<T>(vectors ? vh : svd.v); });
  }
  if (!vectors) return;
  vh.load(evaluation, transposed(svd.v.tensor()));
  conjugate(evaluation, vh);
}

}  // namespace weft::detail::solvers
