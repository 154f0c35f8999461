/// @file
/// Where an executor's time goes.
#pragma once

#include <iosfwd>

#include "dsl/executors.hpp"

namespace weft {

/// @addtogroup executors
/// @{

/// What one phase has cost.
struct PhaseCost {
  double seconds = 0;  ///< Its time, without that of the other phases inside it.
  index_t count = 0;   ///< How often it ran.
  index_t bytes = 0;   ///< How much it allocated or copied.
};

/// The cost of each phase.
struct ProfileReport {
  PhaseCost kernels;      ///< Computing: each launch or library call on the GPU's clock, or each call of a `Host`.
  PhaseCost temporaries;  ///< Allocating temporaries and results.
  PhaseCost waits;        ///< The calling thread waiting for a GPU, which overlaps that GPU's kernels.
  PhaseCost transfers;    ///< Copying between memories, or within the host's.
};

/// Prints a table with a row for each phase.
std::ostream& operator<<(std::ostream& out, const ProfileReport& report);

/// While it lives, times the work of an executor and its copies on all threads, and under CUDA marks it with NVTX
/// ranges.
class Profile {
 public:
  /// Starts timing. Several profiles may watch one executor.
  template <class Run>
  explicit Profile(const Executor<Run>& executor) : Profile(detail::context_of(*executor.state())) {}

  /// @cond
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;
  ~Profile();
  /// @endcond

  /// The costs since the profile started. It waits for the kernels that have been queued.
  ProfileReport report() const;

 private:
  explicit Profile(detail::Context& context);

  detail::Handle<detail::Counted> state_;
  ProfileReport before_;
};

/// @}

}  // namespace weft
