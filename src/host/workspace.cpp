#include "host/workspace.hpp"

#include <algorithm>

#include "core/context.hpp"

namespace weft::detail {
namespace {

constexpr index_t most_kept_bytes = index_t{256} << 20;

}  // namespace

/// A few blocks, because threads may share an executor.
struct Workspace::Pool {
  std::mutex mutex;
  Block blocks[4];
};

Workspace::Workspace(const Evaluation& evaluation, index_t bytes) : pool_(evaluation.context().cache<Pool>()) {
  {
    const std::lock_guard lock(pool_.mutex);
    std::swap(block_, *std::ranges::max_element(pool_.blocks, {}, &Block::bytes));
  }
  if (block_.buffer && block_.bytes >= bytes) return;
  block_ = {};
  block_ = {allocate_on_host(evaluation.function(), bytes), bytes};
}

Workspace::~Workspace() {
  if (block_.bytes > most_kept_bytes) return;
  const std::lock_guard lock(pool_.mutex);
  std::swap(block_, *std::ranges::min_element(pool_.blocks, {}, &Block::bytes));
}

}  // namespace weft::detail
