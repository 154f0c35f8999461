/// @file
/// The limits and conventions of the libraries behind linear algebra, and what is said when one is missing.
///
/// `WEFT_HAS_OPENBLAS` and `WEFT_HAS_LAPACKE` are defined for this folder's `.cpp` files; cuBLAS and cuSOLVER come with
/// `WEFT_GPU_CUDA`.
#pragma once

#include "kernels/core/error.hpp"
#include "kernels/core/tuple.hpp"
#include "kernels/math/promotion.hpp"

namespace weft::detail {

inline constexpr index_t max_vendor_int = INT32_MAX;

/// An extent, pitch or count as the `int` that the libraries take. Throws if it does not fit.
inline int vendor_int(const char* function, index_t value) {
  if (value > max_vendor_int) fail(function, {"a size of ", value, " is past the limit of ", max_vendor_int});
  return static_cast<int>(value);
}

/// Of a routine's versions for float, double, `cf32` and `cf64`, the one for `T`.
template <class T, class... Versions>
auto version_for(Versions... versions) {
  const Tuple<Versions...> all{{versions}...};
  return get<2 * int{is_complex<T>} + int{sizeof(real_t<T>) == sizeof(double)}>(all);
}

/// CBLAS takes real scalars by value, and complex ones by address.
template <class T>
auto blas_scalar(const T& value) {
  if constexpr (is_complex<T>) {
    return &value;
  } else {
    return value;
  }
}

// OpenBLAS's complex `gemv`, in 0.3.21 for one, reads a step past the end of its vector when it adds up columns, and so
// crashes at the end of a page. LAPACK passes it rows, whose step is a column. So Weft leaves a step of spare memory
// after each such vector, complex stack and work array.

enum class Vendor : std::uint8_t { openblas, lapacke, cublas, cusolver };

[[noreturn]] inline void fail_without(const char* function, Vendor vendor) {
  if (vendor == Vendor::openblas) {
    fail(function, {"this needs OpenBLAS on the host: install libopenblas-dev and build Weft again"});
  }
  if (vendor == Vendor::lapacke) {
    fail(function, {"this needs LAPACKE on the host: install liblapacke-dev and libopenblas-dev and build Weft again"});
  }
  fail(function, {"this is unavailable on HIP, because it needs ", vendor == Vendor::cublas ? "cuBLAS" : "cuSOLVER",
                  ": run it on a Host"});
}

}  // namespace weft::detail
