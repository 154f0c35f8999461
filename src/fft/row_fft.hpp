/// @file
/// The transform of one contiguous row on the host.
#pragma once

#include <memory>

#include "fft/fftw_plan.hpp"

namespace weft::detail {

/// It has `FftwPlan`'s contract, and is one unless the row is long. FFTW's estimated plans for those miss
/// the cache, so they are two stages of `LaneFft`.
class RowFft {
 public:
  using Key = FftwPlan::Key;

  RowFft(const Key& key, const char* function);

  /// For `explain`.
  static const char* method_for(const Key& key);

  void run(void* out, void* in) const { method_->run(out, in); }

 private:
  struct Method {
    virtual ~Method() = default;
    virtual void run(void* out, void* in) const = 0;
  };
  struct ByFftw;
  template <class Real>
  class InStages;
  template <class Real>
  class ByPairs;

  std::unique_ptr<const Method> method_;
};

/// A plan from the executor's cache.
std::shared_ptr<const RowFft> cached_row_fft(const Evaluation& evaluation, const RowFft::Key& key);

}  // namespace weft::detail
