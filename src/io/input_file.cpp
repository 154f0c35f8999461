#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "dsl/files.hpp"

namespace weft {
namespace {

/// Why the open file is of no use, or null.
const char* objection(const struct stat& status) {
  if (S_ISDIR(status.st_mode)) return "is a directory";
  if (!S_ISREG(status.st_mode)) return "is a pipe or a device, not a regular file";
  return status.st_size == 0 ? "is empty" : nullptr;
}

}  // namespace

InputFile::InputFile(std::string path) : path_(std::move(path)) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  descriptor_ = ::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor_ < 0) fail({"cannot be opened: ", std::generic_category().message(errno)});
  struct stat status{};
  if (const char* cause = ::fstat(descriptor_, &status) == 0 ? objection(status) : "cannot be examined") {
    ::close(descriptor_);
    fail({cause});
  }
  size_ = status.st_size;
}

InputFile::~InputFile() { ::close(descriptor_); }

void InputFile::require(index_t offset, index_t bytes) const {
  if (offset < 0 || bytes < 0 || bytes > size_ - offset) {
    fail({"is truncated: it should have ", bytes, " bytes at offset ", offset, ", but is ", size_, " bytes long"});
  }
}

void InputFile::read(index_t offset, void* to, index_t bytes) const {
  require(offset, bytes);
  for (index_t done = 0; done < bytes;) {
    const ssize_t count = ::pread(descriptor_, static_cast<char*>(to) + done, bytes - done, offset + done);
    if (count == 0) fail({"was truncated while it was being read"});
    if (count < 0 && errno != EINTR) fail({"cannot be read: ", std::generic_category().message(errno)});
    if (count > 0) done += count;
  }
}

std::string InputFile::peek(index_t offset, index_t bytes) const {
  const index_t count = std::min(bytes, size_ - offset);
  if (count <= 0) return {};
  std::string result(count, '\0');
  read(offset, result.data(), count);
  return result;
}

void InputFile::fail(detail::Message cause) const { detail::fail(path_.c_str(), cause); }

}  // namespace weft
