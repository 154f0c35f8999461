/// @file
/// The timers behind `Profile`. While no profile watches, each costs one load and one branch.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <deque>
#include <mutex>

#include "gpu/stream.hpp"

namespace weft::detail {

enum class Phase : std::uint8_t { kernels, temporaries, waits, transfers };

/// One executor's running totals.
class Profiler {
 public:
  struct Total {
    index_t nanoseconds = 0;
    index_t count = 0;
    index_t bytes = 0;
  };
  using Totals = std::array<Total, 4>;

  bool watched() const { return watchers_.load(std::memory_order_relaxed) != 0; }
  void add_watchers(int change) { watchers_ += change; }

  void add(Phase phase, index_t nanoseconds, index_t bytes);

  /// Adds a kernel that lies between two marks, once the GPU has passed them.
  void add_kernel(Handle<Mark> start, Handle<Mark> stop);

  /// Waits for the kernels that have been added.
  Totals totals();

 private:
  struct Span {
    Handle<Mark> start;
    Handle<Mark> stop;
  };

  void settle_oldest();

  std::atomic<int> watchers_ = 0;
  std::mutex mutex_;
  Totals totals_;
  std::deque<Span> pending_;
};

/// Charges its own lifetime to a phase, less that of the timers inside it on this thread.
/// A GPU's kernels are charged instead with the time that the stream takes for the work queued meanwhile.
class PhaseTimer {
 public:
  PhaseTimer(Context& context, Phase phase, std::size_t bytes = 0);
  PhaseTimer(const PhaseTimer&) = delete;
  PhaseTimer& operator=(const PhaseTimer&) = delete;

  ~PhaseTimer() {
    if (context_ != nullptr) stop();
  }

 private:
  void stop() noexcept;

  Context* context_ = nullptr;
  Phase phase_;
  std::size_t bytes_;
  PhaseTimer* outer_ = nullptr;
  std::chrono::steady_clock::time_point start_;
  std::chrono::nanoseconds inner_{};
  Handle<Mark> mark_;
};

}  // namespace weft::detail
