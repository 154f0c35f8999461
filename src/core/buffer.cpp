// Host memory, and the sizes of allocations.
#include "kernels/core/buffer.hpp"

#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <cstdlib>
#include <memory>

#include "host/poison.hpp"
#include "kernels/core/error.hpp"

namespace weft::detail {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20U;

class HostBuffer : public Buffer {
 public:
  HostBuffer(void* block, void* data) : Buffer(data, Memory::host, -1), block_(block) {}
  ~HostBuffer() override { std::free(block_); }

 private:
  void* block_;
};

/// Linux may promise memory that it does not have, and kill the process when it is touched.
bool exceeds_the_machine(std::size_t bytes) {
  struct sysinfo machine{};
  return bytes > 64 * huge_page && sysinfo(&machine) == 0 &&
         bytes / machine.mem_unit > machine.totalram + machine.totalswap;
}

/// Large pages save most of the page faults and TLB misses of a large tensor.
void ask_for_huge_pages(void* data, std::size_t bytes) {
  if (bytes >= 2 * huge_page && std::align(huge_page, huge_page, data, bytes) != nullptr) {
    madvise(data, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  }
}

}  // namespace

void Counted::release() noexcept {
  if (__atomic_sub_fetch(&owners_, 1, __ATOMIC_ACQ_REL) == 0) delete this;
}

std::size_t checked_bytes(const char* function, const Dims& shape, std::size_t element_size) {
  index_t bytes = 0;
  if (__builtin_mul_overflow(checked_size(function, shape), element_size, &bytes)) {
    fail(function, {"shape ", shape, " needs more than 2^63 bytes"});
  }
  return bytes;
}

Handle<Buffer> allocate_on_host(const char* function, std::size_t bytes) {
  // Aligned here, since `posix_memalign` takes longer than a small call's whole loop.
  std::size_t room = bytes + cache_line;
  void* const block = exceeds_the_machine(bytes) ? nullptr : std::malloc(room);
  if (block == nullptr) fail(function, {"out of memory: cannot allocate ", bytes, " bytes on the host"});
  WEFT_POISON(block, room);
  void* data = block;
  std::align(cache_line, bytes, data, room);
  WEFT_UNPOISON(data, bytes);
  ask_for_huge_pages(data, bytes);
  return Handle<Buffer>(new HostBuffer(block, data));
}

}  // namespace weft::detail
