/// @file
/// Each executor's cuBLAS handle.
#pragma once

#include <cublas_v2.h>

#include "linalg/vendor_session.hpp"

namespace weft::detail {

struct CublasLibrary {
  using Native = cublasHandle_t;
  using Status = cublasStatus_t;

  static Native open(const char* function, NativeStream stream);
  static void close(Native handle);
  static void check(const char* function, Status status, const char* action);
};

using Cublas = VendorSession<CublasLibrary>;

}  // namespace weft::detail
