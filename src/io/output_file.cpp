#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <system_error>
#include <utility>

#include "dsl/files.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

constexpr const char* own_descriptors = "/proc/self/fd/";
constexpr mode_t default_mode = 0666;  // less the umask

fs::path directory_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

bool names_own_descriptor(const fs::path& path) {
  std::error_code ignored;
  return fs::equivalent(directory_of(path), own_descriptors, ignored);
}

/// Where a chain of links ends, even if no file is there yet. It stops at a descriptor, as behind `/dev/stdout`.
fs::path follow_links(fs::path path) {
  while (!names_own_descriptor(path)) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = directory_of(path) / next;
  }
  return path;
}

/// In a sticky directory such as `/tmp`, a file that anyone can write can still be replaced only by an owner.
bool may_replace(const fs::path& path, const struct stat& file) {
  struct stat directory{};
  if (::stat(directory_of(path).c_str(), &directory) != 0 || (directory.st_mode & S_ISVTX) == 0) return true;
  const uid_t user = ::geteuid();
  return user == 0 || user == file.st_uid || user == directory.st_uid;
}

std::string temporary_name_beside(const fs::path& path) {
  // A `std::random_device` asks the processor what it can do, which takes tens of microseconds in a virtual machine.
  std::uint32_t random[2] = {};
  if (::getrandom(random, sizeof random, 0) < 0) random[0] = std::random_device()();
  return directory_of(path) / detail::join({".weft-", random[0], "-", random[1], ".tmp"});
}

/// Fails if the name is taken.
bool give_name(int unnamed, const std::string& name) {
  const std::string path = own_descriptors + std::to_string(unnamed);
  return ::linkat(AT_FDCWD, path.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (path_.empty()) throw Error("the name of the file to write is empty");
  struct stat status{};
  const bool exists = ::stat(path_.c_str(), &status) == 0;
  check(exists || errno == ENOENT);  // this also rules out a cycle of links

  const fs::path target = follow_links(path_);
  if (exists && !S_ISDIR(status.st_mode) && names_own_descriptor(target)) {
    // Opening it anew would lose the position and the append mode of a redirection.
    descriptor_ = ::fcntl(std::stoi(target.filename()), F_DUPFD_CLOEXEC, 0);
    check(descriptor_ >= 0);
  } else if (exists && !S_ISREG(status.st_mode)) {
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    check(descriptor_ >= 0);
  } else {
    check(!exists || ::faccessat(AT_FDCWD, path_.c_str(), W_OK, AT_EACCESS) == 0);
    if (exists && !may_replace(target, status)) fail({"cannot be replaced: it belongs to another user"});
    target_ = target;
    open_temporary();
    // A named temporary would outlive a killed process, so it is made again only when there is something to write.
    if (!temporary_.empty()) discard();
  }
}

OutputFile::~OutputFile() { discard(); }

void OutputFile::open_temporary() {
  struct stat old{};
  const mode_t mode = ::stat(target_.c_str(), &old) == 0 ? old.st_mode & default_mode : default_mode;
#ifdef O_TMPFILE
  // A file without a name vanishes however the process ends. Not every file system has them.
  if (::access(own_descriptors, X_OK) == 0) {
    descriptor_ = ::open(directory_of(target_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    if (descriptor_ >= 0) return;
  }
#endif
  std::string name = temporary_name_beside(target_);
  descriptor_ = ::open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
  check(descriptor_ >= 0);
  temporary_ = std::move(name);
}

int OutputFile::descriptor() {
  if (finished_) fail({"cannot be written after it was finished"});
  if (descriptor_ < 0) open_temporary();
  return descriptor_;
}

void OutputFile::write(const void* from, index_t bytes) {
  const int file = descriptor();
  for (index_t done = 0; done < bytes;) {
    const ssize_t count = ::write(file, static_cast<const char*>(from) + done, bytes - done);
    check(count >= 0 || errno == EINTR);
    if (count > 0) done += count;
  }
  written_ += bytes;
}

bool OutputFile::can_rewrite() {
  return ::lseek(descriptor(), 0, SEEK_CUR) >= 0 && (::fcntl(descriptor(), F_GETFL) & O_APPEND) == 0;
}

void OutputFile::rewrite_start(const void* from, index_t bytes) {
  if (!can_rewrite() || bytes > written_) fail({"cannot have its first ", bytes, " bytes rewritten"});
  const index_t end = written_;
  check(::lseek(descriptor(), -end, SEEK_CUR) >= 0);  // standard output may not have started at 0
  write(from, bytes);
  check(::lseek(descriptor(), end - bytes, SEEK_CUR) >= 0);
  written_ = end;
}

void OutputFile::finish() {
  if (finished_) return;
  const int file = descriptor();
  if (struct stat old{}; !target_.empty() && ::stat(target_.c_str(), &old) == 0) {
    // Only root may give a file away, and some file systems have no owners or modes: neither is a failure.
    [[maybe_unused]] const bool same_group =
        ::fchown(file, old.st_uid, old.st_gid) == 0 || ::fchown(file, static_cast<uid_t>(-1), old.st_gid) == 0;
    ::fchmod(file, old.st_mode & ACCESSPERMS);
    check(::fsync(file) == 0 || errno == EINVAL);  // or else a power cut could lose both versions
  }
  if (!target_.empty() && temporary_.empty()) {
    std::string name = temporary_name_beside(target_);
    check(give_name(file, name));
    temporary_ = std::move(name);
  }
  check(::close(std::exchange(descriptor_, -1)) == 0);
  finished_ = true;
}

void OutputFile::commit() {
  if (descriptor_ >= 0 && !target_.empty() && temporary_.empty()) {
    // A new file needs no other name first. Closing a copy of the descriptor shows the errors of delayed writes.
    const int copy = ::fcntl(descriptor_, F_DUPFD_CLOEXEC, 0);
    if (copy >= 0) check(::close(copy) == 0);
    finished_ = copy >= 0 && give_name(descriptor_, target_);
    if (finished_) return discard();
  }
  finish();
  if (temporary_.empty()) return;
  check(std::rename(temporary_.c_str(), target_.c_str()) == 0);
  temporary_.clear();
}

void OutputFile::discard() noexcept {
  if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
  temporary_.clear();
}

void OutputFile::check(bool succeeded) const {
  if (!succeeded) fail({"cannot be written: ", std::generic_category().message(errno)});
}

void OutputFile::fail(detail::Message cause) const { detail::fail(path_.c_str(), cause); }

}  // namespace weft
