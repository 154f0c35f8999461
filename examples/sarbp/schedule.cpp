#include "sarbp/schedule.hpp"

#include <algorithm>

namespace app {

std::optional<Task> Schedule::next() {
  while (next_ < end_) {
    const PulseRun run = collection_->run_at(next_, std::min(limits_.block_pulses, end_ - next_));
    const index_t position = next_;
    next_ += run.count;
    const std::shared_ptr<const Dwell> dwell = run.source->dwell();
    if (!dwell) return Task{run, position, {{tile_, 0, run.count}}, nullptr};

    if (!map_ || map_->dwell() != dwell) map_ = std::make_shared<DwellMap>(dwell, grid_);
    Task task{run, position, map_->pieces(tile_, run.first, run.count, limits_.patch_pixels), map_};
    if (!task.pieces.empty()) return task;
  }
  return std::nullopt;
}

}  // namespace app
