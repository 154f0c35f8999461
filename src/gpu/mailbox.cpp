#include "gpu/mailbox.hpp"

#include <mutex>

namespace weft::detail {
namespace {

/// An idle box holds the address of the next.
struct Idle {
  Idle* next;
};

constinit std::mutex mutex;
constinit Idle* first_idle = nullptr;

}  // namespace

Mailbox::Mailbox(const char* function, Stream& stream) {
  {
    const std::lock_guard lock(mutex);
    data_ = first_idle;
    if (first_idle != nullptr) first_idle = first_idle->next;
  }
  if (data_ == nullptr) data_ = stream.allocate(function, bytes, Memory::pinned);
}

Mailbox::~Mailbox() {
  const std::lock_guard lock(mutex);
  first_idle = new (data_) Idle{first_idle};
}

}  // namespace weft::detail
