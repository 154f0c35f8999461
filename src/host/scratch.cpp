#include "host/scratch.hpp"

#include <memory>
#include <vector>

#include "host/parallel.hpp"

namespace weft::detail {
namespace {

/// The pool of the part that this thread is running, or the heap once its own pools have ended: a static object's
/// destructor may run an expression.
thread_local std::pmr::memory_resource* pool_in_force = nullptr;

/// It draws on the heap, since a program's default resource may end before the thread does.
class Pool : public std::pmr::unsynchronized_pool_resource {
 public:
  Pool()
      : unsynchronized_pool_resource({.max_blocks_per_chunk = 1, .largest_required_pool_block = 1U << 20U},
                                     std::pmr::new_delete_resource()) {}
};

/// A calling thread's pools. The first serves the thread itself, and so part 0.
class Pools {
 public:
  ~Pools() { pool_in_force = std::pmr::new_delete_resource(); }

  void grow_to(int parts) {
    while (std::ssize(others_) + 1 < parts) others_.push_back(std::make_unique<Pool>());
  }

  std::pmr::memory_resource* of(int part) { return part == 0 ? &first_ : others_[part - 1].get(); }

 private:
  Pool first_;
  std::vector<std::unique_ptr<Pool>> others_;
};

thread_local Pools own_pools;

struct PooledWork {
  void (*run)(const void* work, int part);
  const void* work;
  Pools& pools;

  static void run_part(const void* self, int part) {
    struct Leave {
      ~Leave() { pool_in_force = nullptr; }
    };
    const auto& pooled = *static_cast<const PooledWork*>(self);
    const Leave leave;
    pool_in_force = pooled.pools.of(part);
    pooled.run(pooled.work, part);
  }
};

}  // namespace

std::pmr::memory_resource* overflow_pool() { return pool_in_force != nullptr ? pool_in_force : own_pools.of(0); }

void run_parts_with_scratch(int parts, void (*run)(const void* work, int part), const void* work) {
  if (pool_in_force != nullptr) return run_parts(parts, run, work);  // Parts within a part take turns on its thread.
  own_pools.grow_to(parts);
  const PooledWork pooled{run, work, own_pools};
  run_parts(parts, PooledWork::run_part, &pooled);
}

}  // namespace weft::detail
