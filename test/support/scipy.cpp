#include "support/scipy.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <sstream>
#include <stdexcept>

namespace weft::test {

// CMake writes these into a source file, so that a test program needs no other file.
extern const char* const configured_python;
extern const char* const scipy_server;

namespace {

/// A child process that runs scipy_server.py, which describes the messages.
class Python {
 public:
  Python() {
    const char* const chosen = std::getenv("WEFT_TEST_PYTHON");
    if (chosen != nullptr ? start(chosen) : start(configured_python) || start("python3")) return;
    throw std::runtime_error("this test needs SciPy; install it, or set WEFT_TEST_PYTHON to a Python that has it");
  }
  Python(const Python&) = delete;
  Python& operator=(const Python&) = delete;
  ~Python() { stop(); }

  void write(const void* data, std::size_t bytes) const {
    for (const char* next = static_cast<const char*>(data); bytes > 0;) {
      const std::size_t sent = moved(send(socket_, next, bytes, MSG_NOSIGNAL));
      next += sent;
      bytes -= sent;
    }
  }

  void write(const std::string& text) const { write(text.data(), text.size()); }

  void read(void* data, std::size_t bytes) const {
    for (char* next = static_cast<char*>(data); bytes > 0;) {
      const std::size_t received = moved(recv(socket_, next, bytes, 0));
      next += received;
      bytes -= received;
    }
  }

  /// What has come before the next zero byte, or before the child ended.
  std::string read_text() const {
    std::string text;
    for (char c = 0; recv(socket_, &c, 1, 0) == 1 && c != 0;) text += c;
    return text;
  }

 private:
  static std::size_t moved(ssize_t bytes) {
    if (bytes <= 0) throw std::runtime_error("Python ended early");
    return bytes;
  }

  bool start(const char* program) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return false;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    const char* const arguments[] = {program, "-c", scipy_server, nullptr};
    if (posix_spawnp(&child_, program, &actions, nullptr, const_cast<char* const*>(arguments), environ) != 0)
      child_ = 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    socket_ = ends[0];
    if (read_text() == "ready") return true;
    stop();
    return false;
  }

  void stop() const {
    shutdown(socket_, SHUT_RDWR);
    close(socket_);
    if (child_ != 0) waitpid(child_, nullptr, 0);
  }

  int socket_ = -1;
  pid_t child_ = 0;
};

std::string type_name(detail::NpyType part, bool complex) {
  return part.kind + std::to_string(part.size) + (complex ? " complex " : " real ");
}

}  // namespace

Array evaluate_in_python(const std::string& expression, std::initializer_list<Array> arguments, detail::NpyType part,
                         bool complex, int rank) {
  static const Python python;
  python.write(type_name(part, complex) + detail::join({rank, " ", arguments.size(), " ", expression.size(), "\n"}));
  python.write(expression);
  for (const Array& argument : arguments) {
    std::string header = type_name(argument.part, argument.complex);
    for (const index_t extent : argument.shape) header += std::to_string(extent) + ' ';
    python.write(header + '\n');
    python.write(argument.buffer->data(), argument.parts() * argument.part.size);
  }

  const std::string reply = python.read_text();
  if (!reply.starts_with("shape")) throw std::runtime_error("Python could not evaluate " + expression + '\n' + reply);
  Array result{part, complex, {}, {}};
  std::istringstream extents(reply.substr(5));
  for (index_t extent = 0; extents >> extent;) result.shape.push_back(extent);
  const auto bytes = Host{1}.empty<std::uint8_t>({result.parts() * part.size});
  python.read(bytes.data(), bytes.size());
  result.buffer = bytes.buffer();
  return result;
}

}  // namespace weft::test
