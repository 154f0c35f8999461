/// @file
/// A clock, and a progress bar for long runs.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <utility>

namespace app {

class Stopwatch {
 public:
  /// The time since construction, or since the last lap.
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

  /// The same, after which it starts again.
  double lap() { return std::exchange(*this, {}).seconds(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Times a task, and draws its progress on standard error if that is a terminal. It erases itself at the end.
class Progress {
 public:
  explicit Progress(std::string task);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Reports that `done` out of `total` units are complete. It is cheap enough to call for every block.
  /// Without a total it shows the count.
  void update(double done, std::optional<double> total);

  /// The time since construction.
  double seconds() const { return clock_.seconds(); }

 private:
  std::string task_;
  Stopwatch clock_;
  bool on_terminal_;
  double next_drawing_ = 0;
};

}  // namespace app
