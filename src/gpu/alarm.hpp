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
  enum State : std::uint8_t { waiting, all_clear, raised };

  /// Throws in a capture.
  explicit Alarm(const Evaluation& evaluation);

  /// Any thread may store `raised` here. A kernel of one block may instead store its verdict, once, as soon as it
  /// knows.
  State* data() const { return static_cast<State*>(mailbox_.data()); }

  /// Whether the kernel raised it. `has_verdict` says that it need not have finished.
  bool wait(bool has_verdict) const;

 private:
  const Evaluation& evaluation_;
  Mailbox mailbox_;
};

}  // namespace weft::detail
