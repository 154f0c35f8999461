#include "host/streaming.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <fstream>

#include "host/block_copy.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace weft::detail {
namespace {

constexpr index_t line_bytes = 64;
constexpr index_t widest_element = 16;
constexpr index_t shortest_row = 2048;
constexpr index_t longest_step = 4;
/// Results are stored in small pieces, with the sources fetched well ahead, so that reads and writes overlap.
constexpr index_t piece_elements = 128;
/// What the sources together are fetched ahead by: enough to cover a cloud machine's latency, and half a first-level
/// cache.
constexpr index_t fetched_bytes = 16384;

/// Not from `sysconf`, which adds up all of a processor's caches although a core reaches only its own. Of a larger
/// cache than the limit, other cores take much.
index_t last_level_cache_bytes() {
  static const index_t bytes = [] {
    constexpr index_t usual_kib = index_t{32} << 10;
    index_t kib = 0;
    std::ifstream("/sys/devices/system/cpu/cpu0/cache/index3/size") >> kib;
    return (kib > 0 ? std::min(kib, 4 * usual_kib) : usual_kib) << 10;
  }();
  return bytes;
}

#ifdef __x86_64__
constexpr bool can_stream = true;

__attribute__((target("avx2"))) void store_past_cache(char* to, const char* from, index_t bytes) {
  for (index_t i = 0; i < bytes; i += sizeof(__m256i)) {
    _mm256_stream_si256(reinterpret_cast<__m256i*>(to + i), *reinterpret_cast<const __m256i*>(from + i));
  }
}
#else
constexpr bool can_stream = false;

void store_past_cache(char* to, const char* from, index_t bytes) { std::memcpy(to, from, bytes); }
#endif

}  // namespace

bool is_worth_streaming(const Plan& plan, const HostSource& destination, const HostProgram& program) {
  if (!can_stream || plan.extents[0] < shortest_row || program.loop == nullptr || !destination.is_memory())
    return false;
  const Operand& out = plan.operands[0];
  const auto start = [](const Operand& operand) { return operand.address + operand.offset * operand.element_size; };
  index_t bytes = out.element_size * plan.size();
  for (std::size_t k = 0; k < program.sources.size(); ++k) {
    const Operand& source = plan.operands[k + 1];
    const index_t step = source.strides[0];
    if (!program.sources[k].is_memory() || step < 0 || step > longest_step) return false;
    // A destination that is also a source is in the cache already.
    if (start(source) == start(out)) return false;
    const bool repeats = std::count(source.strides, source.strides + plan.rank, 0) > 0;
    bytes += repeats ? 0 : step * source.element_size * plan.size();
  }
  // Where reading dominates, there is too little to save.
  const bool saves_enough = 5 * out.element_size * plan.size() >= bytes;
  return saves_enough && out.strides[0] == 1 && out.element_size <= widest_element &&
         std::has_single_bit<std::uint64_t>(out.element_size) && out.address % out.element_size == 0 &&
         bytes > last_level_cache_bytes() && host_isa() != Isa::baseline;
}

RowStreamer::RowStreamer(const Plan& plan, const HostProgram& program, Scratch& scratch)
    : program_(program),
      sources_(scratch.take<Source>(std::ssize(program.sources)), program.sources.size()),
      in_(scratch.take<const void*>(std::ssize(program.sources))),
      ahead_bytes_(fetched_bytes / std::max<index_t>(std::ssize(program.sources), 2)) {
  for (std::size_t k = 0; k < program.sources.size(); ++k) {
    const index_t step = plan.operands[k + 1].strides[0];
    const index_t size = program.sources[k].element_size;
    sources_[k] = {nullptr, step, size, step == 1 ? nullptr : scratch.take<char>(piece_elements * size)};
  }
}

RowStreamer::~RowStreamer() {
#ifdef __x86_64__
  _mm_sfence();
#endif
}

inline void RowStreamer::compute(char* to, index_t count) const {
  const void** in = in_;
  for (Source& source : sources_) {
    const char* const first = source.next;
    const index_t bytes = count * source.step * source.element_size;
    // Near the end this points past the row, which a prefetch may.
    for (index_t byte = 0; byte < bytes; byte += line_bytes) __builtin_prefetch(first + ahead_bytes_ + byte);
    if (source.step > 1) copy_block(source.stage, {}, first, {source.step}, {count}, source.element_size);
    *in++ = source.step == 1 ? first : source.stage;
    source.next += bytes;
  }
  program_.loop(program_.formula, to, in_, count);
}

void RowStreamer::write(char* to, index_t count) {
  for (const Source& source : sources_) {
    if (source.step == 0) copy_block(source.stage, {}, source.next, {0}, {piece_elements}, source.element_size);
  }
  const index_t size = program_.element_size;
  const auto to_line = static_cast<index_t>(-reinterpret_cast<std::uintptr_t>(to) % line_bytes);
  index_t done = std::min(count, to_line / size);
  compute(to, done);

  alignas(line_bytes) char piece[piece_elements * widest_element];
  for (; done + piece_elements <= count; done += piece_elements) {
    compute(piece, piece_elements);
    store_past_cache(to + done * size, piece, piece_elements * size);
  }
  compute(to + done * size, count - done);
}

}  // namespace weft::detail
