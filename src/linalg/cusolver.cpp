#include "linalg/cusolver.hpp"

namespace weft::detail {

cusolverDnHandle_t CusolverLibrary::open(const char* function, NativeStream stream) {
  cusolverDnHandle_t handle = nullptr;
  check(function, cusolverDnCreate(&handle), "start");
  const cusolverStatus_t status = cusolverDnSetStream(handle, stream);
  if (status != CUSOLVER_STATUS_SUCCESS) close(handle);
  check(function, status, "join the executor's stream");
  return handle;
}

void CusolverLibrary::close(cusolverDnHandle_t handle) { cusolverDnDestroy(handle); }

void CusolverLibrary::check(const char* function, cusolverStatus_t status, const char* action) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  if (status == CUSOLVER_STATUS_ALLOC_FAILED) fail(function, {"cuSOLVER ran out of memory when it tried to ", action});
  fail(function, {"cuSOLVER could not ", action, ": error ", static_cast<int>(status)});
}

}  // namespace weft::detail
