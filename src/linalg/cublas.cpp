#include "linalg/cublas.hpp"

namespace weft::detail {

cublasHandle_t CublasLibrary::open(const char* function, NativeStream stream) {
  cublasHandle_t handle = nullptr;
  check(function, cublasCreate(&handle), "start");
  cublasStatus_t status = cublasSetStream(handle, stream);
  // The default mode, which never rounds floats to TF32, but with partial sums of halves kept as floats.
  if (status == CUBLAS_STATUS_SUCCESS)
    status = cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
  if (status != CUBLAS_STATUS_SUCCESS) close(handle);
  check(function, status, "join the executor's stream");
  return handle;
}

void CublasLibrary::close(cublasHandle_t handle) { cublasDestroy(handle); }

void CublasLibrary::check(const char* function, cublasStatus_t status, const char* action) {
  if (status != CUBLAS_STATUS_SUCCESS)
    fail(function, {"cuBLAS could not ", action, ": ", cublasGetStatusString(status)});
}

}  // namespace weft::detail
