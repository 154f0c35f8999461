#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <future>
#include <system_error>
#include <vector>

#include "dsl/file_streams.hpp"

namespace weft {

InputStream::InputStream(const std::string& path) : name_(path == "-" ? "standard input" : path) {
  descriptor_ = path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) fail({"cannot be opened: ", std::generic_category().message(errno)});
  struct stat status{};
  const char* objection = ::fstat(descriptor_, &status) != 0 ? "cannot be examined"
                          : S_ISDIR(status.st_mode)          ? "is a directory"
                          : ::isatty(descriptor_) != 0       ? "is a terminal, not a file or a pipe"
                                                             : nullptr;
  if (objection != nullptr) {
    ::close(descriptor_);
    fail({objection});
  }
  if (S_ISREG(status.st_mode)) {
    start_ = ::lseek(descriptor_, 0, SEEK_CUR);
    size_ = std::max<index_t>(status.st_size - start_, 0);
  }
#ifdef F_SETPIPE_SZ
  // With the default of 64 KiB, the two processes spend their time waking each other.
  if (S_ISFIFO(status.st_mode)) ::fcntl(descriptor_, F_SETPIPE_SZ, 1 << 20);
#endif
}

InputStream::~InputStream() { ::close(descriptor_); }

std::optional<index_t> InputStream::remaining() const {
  return size_ ? std::optional(*size_ - position_) : std::nullopt;
}

/// From a regular file, the bytes `offset` ahead, which must exist. From anything else, the next ones.
index_t InputStream::fetch(index_t offset, char* to, index_t bytes) const {
  index_t done = 0;
  while (done < bytes) {
    const ssize_t count = size_ ? ::pread(descriptor_, to + done, bytes - done, start_ + position_ + offset + done)
                                : ::read(descriptor_, to + done, bytes - done);
    if (count == 0 && size_) fail({"was truncated while it was being read"});
    if (count == 0) break;
    if (count > 0) {
      done += count;
    } else if (pollfd input{descriptor_, POLLIN, 0}; errno == EAGAIN) {
      ::poll(&input, 1, -1);  // the parent process left the pipe non-blocking
    } else if (errno != EINTR) {
      fail({"cannot be read: ", std::generic_category().message(errno)});
    }
  }
  return done;
}

index_t InputStream::fetch_shared(char* to, index_t bytes) const {
  constexpr index_t worth_a_thread = 1 << 20;
  if (!size_ || threads_ <= 1) return fetch(0, to, bytes);
  // Not OpenMP, whose idle threads would spin on the cores that the caller computes with.
  const index_t share = std::max(detail::ceil_div<index_t>(bytes, threads_), worth_a_thread);
  std::vector<std::future<index_t>> others;
  for (index_t first = share; first < bytes; first += share) {
    others.push_back(
        std::async(std::launch::async, &InputStream::fetch, this, first, to + first, std::min(share, bytes - first)));
  }
  index_t done = fetch(0, to, std::min(share, bytes));
  for (auto& other : others) done += other.get();
  return done;
}

index_t InputStream::read(void* to, index_t bytes) {
  bytes = std::clamp<index_t>(bytes, 0, remaining().value_or(INT64_MAX));
  auto done = static_cast<index_t>(ahead_.copy(static_cast<char*>(to), bytes));
  ahead_.erase(0, done);
  done += fetch_shared(static_cast<char*>(to) + done, bytes - done);
  position_ += done;
  return done;
}

void InputStream::skip(index_t bytes) {
  if (bytes <= 0) return;
  if (size_) {
    position_ += std::min(bytes, *size_ - position_);
    return;
  }
  std::string unused(std::min<index_t>(bytes, 1 << 16), '\0');
  while (const index_t count = read(unused.data(), std::min(bytes, std::ssize(unused)))) bytes -= count;
}

std::string InputStream::peek(index_t offset, index_t bytes) {
  if (offset < 0 || bytes <= 0) return {};
  if (size_) {
    std::string result(std::clamp<index_t>(*size_ - position_ - offset, 0, bytes), '\0');
    fetch(offset, result.data(), std::ssize(result));
    return result;
  }
  if (const index_t held = std::ssize(ahead_); held < offset + bytes) {
    ahead_.resize(offset + bytes);
    ahead_.resize(held + fetch(0, ahead_.data() + held, offset + bytes - held));
  }
  return ahead_.substr(std::min(offset, std::ssize(ahead_)), bytes);
}

void InputStream::fail(detail::Message cause) const { detail::fail(name_.c_str(), cause); }

}  // namespace weft
