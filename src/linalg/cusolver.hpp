/// @file
/// Each executor's cuSOLVER handle.
#pragma once

#include <cusolverDn.h>

#include "linalg/vendor_session.hpp"

namespace weft::detail {

struct CusolverLibrary {
  using Native = cusolverDnHandle_t;
  using Status = cusolverStatus_t;

  static Native open(const char* function, NativeStream stream);
  static void close(Native handle);
  static void check(const char* function, Status status, const char* action);
};

using Cusolver = VendorSession<CusolverLibrary>;

}  // namespace weft::detail
