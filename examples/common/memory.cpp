#include "common/memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iomanip>

#include "common/text.hpp"

namespace app {

double memory_limit() {
  double limit = static_cast<double>(::sysconf(_SC_PHYS_PAGES)) * static_cast<double>(::sysconf(_SC_PAGESIZE));
  for (const char* path : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (double bytes = 0; std::ifstream(path) >> bytes) limit = std::min(limit, bytes);
  }
  return limit;
}

void require_memory(double bytes, const std::string& purpose) {
  static const double limit = memory_limit();
  constexpr double gibibyte = 1 << 30;
  if (bytes <= limit) return;
  refuse(purpose, " needs ", std::fixed, std::setprecision(1), bytes / gibibyte, " GiB of memory, but there are only ",
         limit / gibibyte, " GiB");
}

}  // namespace app
