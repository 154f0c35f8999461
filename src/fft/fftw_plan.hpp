/// @file
/// One row's transform through the FFTW3 interface.
#pragma once

#include "kernels/fft/problem.hpp"

namespace weft::detail {

/// An out-of-place transform of one contiguous row. Any number of threads can run it at once.
class FftwPlan {
 public:
  /// FFTW's vector code needs both rows aligned to this many bytes.
  static constexpr index_t alignment = 16;

  struct Key {
    FftKind kind;
    std::size_t real_size;
    index_t length;
    int threads;

    bool operator==(const Key&) const = default;
  };

  FftwPlan(const Key& key, const char* function);
  FftwPlan(const FftwPlan&) = delete;
  FftwPlan& operator=(const FftwPlan&) = delete;
  ~FftwPlan();

  /// A real inverse destroys `in`. The other kinds only read it.
  void run(void* out, void* in) const;

 private:
  Key key_;
  void* plan_ = nullptr;
};

}  // namespace weft::detail
