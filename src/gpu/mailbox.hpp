/// @file
/// A little pinned memory, for a kernel to write straight to the host.
#pragma once

#include "gpu/stream.hpp"

namespace weft::detail {

/// After a kernel, another that writes here is done well before a copy engine would be.
///
/// The process keeps a box for each that has been in use at once, since freeing pinned memory waits for the whole
/// device.
class Mailbox {
 public:
  static constexpr index_t bytes = 1024;

  /// Uninitialised, and within reach of every device.
  Mailbox(const char* function, Stream& stream);
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;

  /// No kernel may write to it any more.
  ~Mailbox();

  void* data() const { return data_; }

 private:
  void* data_ = nullptr;
};

}  // namespace weft::detail
