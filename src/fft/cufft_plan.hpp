/// @file
/// A cuFFT plan without a work area of its own.
#pragma once

#include <mutex>

#include "kernels/fft/problem.hpp"

namespace weft::detail {

class CufftPlan {
 public:
  /// One side's strides, in its own elements.
  struct Strides {
    index_t value = 1;  ///< Along the last axis.
    index_t outer = 1;  ///< Along the other axis of two, as a multiple of `value`.
    index_t batch = 1;

    bool operator==(const Strides&) const = default;
  };

  /// Complex plans serve both directions, so their kind is always `forward`.
  struct Key {
    FftKind kind;
    std::size_t real_size;
    Dims lengths;
    index_t batch;
    Strides out;
    Strides in;

    bool operator==(const Key&) const = default;
  };

  /// A plan for the evaluation's device.
  CufftPlan(const Key& key, const Evaluation& evaluation);
  CufftPlan(const CufftPlan&) = delete;
  CufftPlan& operator=(const CufftPlan&) = delete;
  ~CufftPlan();

  std::size_t work_bytes() const { return work_bytes_; }

  /// Queues the transform. A real inverse destroys `in`.
  void run(const Evaluation& evaluation, bool inverse, void* out, void* in, void* work);

 private:
  int device_;
  int handle_ = 0;
  std::size_t work_bytes_ = 0;
  std::mutex mutex_;  // the stream and the work area are part of the handle's state
};

}  // namespace weft::detail
