#include "common/progress.hpp"

#include <unistd.h>

#include <cstdio>
#include <utility>

namespace app {
namespace {

constexpr int bar_width = 30;
constexpr double seconds_between_drawings = 0.1;
constexpr const char* erase_line = "\r\033[K";

}  // namespace

Progress::Progress(std::string task) : task_(std::move(task)), on_terminal_(::isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (next_drawing_ > 0) std::fputs(erase_line, stderr);
}

void Progress::update(double done, std::optional<double> total) {
  const double now = seconds();
  if (!on_terminal_ || now < next_drawing_) return;
  next_drawing_ = now + seconds_between_drawings;

  if (!total) {
    std::fprintf(stderr, "%s%s: %.1f million in %.0f s", erase_line, task_.c_str(), done / 1e6, now);
    return;
  }
  const double fraction = done / *total;
  std::string bar(static_cast<std::size_t>(fraction * bar_width), '#');
  bar.resize(bar_width, '.');
  std::fprintf(stderr, "%s%s [%s] %3.0f%%", erase_line, task_.c_str(), bar.c_str(), 100 * fraction);
  if (done > 0 && now > 1) std::fprintf(stderr, ", %.0f s left", now * (1 - fraction) / fraction);
}

}  // namespace app
