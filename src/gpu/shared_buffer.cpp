#include "gpu/shared_buffer.hpp"

#include <algorithm>

#include "core/recording.hpp"

namespace weft::detail {

SharedBuffer::SharedBuffer(const char* function, Stream& owner, std::size_t bytes, Memory memory)
    : Buffer(owner.allocate(function, std::max<std::size_t>(bytes, 1), memory), memory, owner.device()),
      owner_(&owner) {
  // Stream-ordered allocation counts as the first write.
  if (memory == Memory::device) order(function, owner, Access::write);
}

SharedBuffer::~SharedBuffer() {
  if (is_borrowed()) return;
  try {
    order("free", *owner_, Access::write);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the runtime has failed or shut down, so nothing runs
  }
  owner_->free(data(), memory());
}

void SharedBuffer::order(const char* function, Stream& stream, Access access) {
  if (sole_user_ == &stream) return;
  const std::lock_guard lock(mutex_);
  sole_user_ = nullptr;
  std::erase_if(users_, [](const Handle<Stream>& user) { return user->closed(); });
  const auto is_this = [&](const Handle<Stream>& user) { return user.get() == &stream; };
  if (access == Access::write) {
    for (const Handle<Stream>& user : users_) {
      if (!is_this(user)) stream.wait_for(function, *user);
    }
    users_.assign(1, Handle<Stream>(&stream));
  } else if (std::ranges::none_of(users_, is_this)) {
    if (!users_.empty()) stream.wait_for(function, *users_.front());
    users_.emplace_back(&stream);
  }
  if (users_.size() == 1) sole_user_ = &stream;
}

void SharedBuffer::wait_on_host() {
  if (memory() == Memory::host) return;
  Recording::refuse("Tensor", "the host would touch pinned elements now, and not at each replay");
  wait_for_users();
}

void SharedBuffer::wait_for_users() {
  const std::lock_guard lock(mutex_);
  for (const Handle<Stream>& user : users_) user->synchronize("Host");
  sole_user_ = nullptr;
  users_.clear();
}

Handle<Buffer> borrow(const void* data) {
  const Place place = place_of(data);
  return Handle<Buffer>(place.memory == Memory::host ? nullptr : new SharedBuffer(const_cast<void*>(data), place));
}

}  // namespace weft::detail
