#include "host/pool.hpp"

#include <algorithm>
#include <utility>

#include "core/context.hpp"
#include "host/poison.hpp"
#include "kernels/core/error.hpp"

namespace weft::detail {
namespace {

constexpr std::size_t least_kept_bytes = std::size_t{128} << 10U;  // `malloc` keeps smaller blocks itself
constexpr std::size_t most_kept_bytes = std::size_t{256} << 20U;   // in all
constexpr int most_kept_blocks = 16;

struct Block {
  Handle<Buffer> buffer;
  std::size_t bytes = 0;
};

class Pool : public Counted {
 public:
  /// The block that was used last of those that waste little, or an empty one.
  Block take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto fits = [&](const Block& block) { return block.bytes >= bytes && block.bytes - bytes <= bytes / 4; };
    Block* const found = std::ranges::find_if(blocks_, fits);
    if (found == std::end(blocks_)) return {};
    std::rotate(found, found + 1, std::end(blocks_));
    return std::exchange(blocks_[most_kept_blocks - 1], {});
  }

  /// Frees the oldest blocks to make room.
  void give(Block block) {
    const std::lock_guard lock(mutex_);
    std::size_t total = 0;
    for (Block& place : blocks_) {
      total += block.bytes;
      std::swap(place, block);
      if (total > limit_) place = {};
    }
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    std::ranges::fill(blocks_, Block{});
  }

  /// Tensors may outlive their executor, and then nothing would take their blocks.
  void close() {
    const std::lock_guard lock(mutex_);
    limit_ = 0;
    std::ranges::fill(blocks_, Block{});
  }

 private:
  std::mutex mutex_;
  std::size_t limit_ = most_kept_bytes;
  Block blocks_[most_kept_blocks];  // the newest first
};

struct OwnedPool {
  Handle<Pool> pool{new Pool};

  ~OwnedPool() { pool->close(); }
};

class LentBuffer final : public Buffer {
 public:
  LentBuffer(Handle<Pool> pool, Block block)
      : Buffer(block.buffer->data(), Memory::host, -1), pool_(std::move(pool)), block_(std::move(block)) {}

  ~LentBuffer() override {
    WEFT_POISON(data(), block_.bytes);
    pool_->give(std::move(block_));
  }

 private:
  Handle<Pool> pool_;
  Block block_;
};

/// The kept blocks may be all that stands in the way.
Handle<Buffer> allocate_afresh(Context& context, const char* function, std::size_t bytes) {
  try {
    return allocate_on_host(function, bytes);
  } catch (const Error&) {
    context.cache<OwnedPool>().pool->clear();
  }
  return allocate_on_host(function, bytes);
}

}  // namespace

Handle<Buffer> allocate_from_pool(Context& context, const char* function, std::size_t bytes) {
  if (bytes < least_kept_bytes || bytes > most_kept_bytes) return allocate_afresh(context, function, bytes);
  const Handle<Pool>& pool = context.cache<OwnedPool>().pool;
  Block block = pool->take(bytes);
  if (!block.buffer) block = {allocate_afresh(context, function, bytes), bytes};
  WEFT_UNPOISON(block.buffer->data(), bytes);
  return Handle<Buffer>(new LentBuffer(pool, std::move(block)));
}

}  // namespace weft::detail
