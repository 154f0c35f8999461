/// @file
/// A yes or no from a kernel, written straight to the host's memory.
#pragma once

#include "gpu/mailbox.hpp"
#include "kernels/core/evaluation.hpp"

namespace weft::detail {

/// Cheaper than an `Answer`, which is allocated, cleared and copied. But each store crosses the bus, so it suits news
/// that is rare.
class Alarm {
 public:
  /// Any thread may set `raised`. One sets `settled`, once, with a system-wide fence between the two.
  struct State {
    volatile std::uint8_t raised;
    volatile std::uint8_t settled;
  };

  /// Throws in a capture.
  explicit Alarm(const Evaluation& evaluation);
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;

  /// If an error cut its owner short, it waits for the kernels that may still raise it.
  ~Alarm();

  State* data() const { return static_cast<State*>(mailbox_.data()); }

  /// Whether the kernel raised it, as soon as that is settled. The kernel need not have finished.
  bool wait() const;

 private:
  const Evaluation& evaluation_;
  Mailbox mailbox_;
};

}  // namespace weft::detail
