#include "signal/stretch.hpp"

#include <algorithm>

#include "host/block_copy.hpp"
#include "kernels/host/isa.hpp"

namespace weft::detail {
namespace {

template <class Real, class Part>
void widen(Real* to, const Part* from, index_t count) {
  WEFT_SIMD
  for (index_t i = 0; i < count; ++i) to[i] = from[i];
}

template <class T, class Stored>
void convert_run(T* to, const Stored* from, index_t stride, index_t count) {
  constexpr index_t worth_a_call = 16;
  if (count < worth_a_call || (stride != 1 && !std::is_same_v<T, Stored>)) {
    for (index_t i = 0; i < count; ++i) to[i] = convert<T>(from[i * stride]);
  } else if constexpr (std::is_same_v<T, Stored>) {
    copy_block(reinterpret_cast<char*>(to), {}, reinterpret_cast<const char*>(from), {stride}, {count}, sizeof(T));
  } else {
    Multiversioned<widen<real_t<T>, real_t<Stored>>>::best()(reinterpret_cast<real_t<T>*>(to),
                                                             reinterpret_cast<const real_t<Stored>*>(from),
                                                             is_complex<T> ? 2 * count : count);
  }
}

}  // namespace

template <class T>
void copy_stretch(const Samples<T>& samples, index_t first, index_t count, T* to) {
  const auto place = [&](index_t sample) { return std::clamp<index_t>(sample - first, 0, count); };
  const index_t history = place(-samples.history_length);
  const index_t block = place(0);
  const index_t end = place(samples.length);
  std::fill(to, to + history, T{});
  if (history < block) std::copy_n(samples.history_end + (first + history), block - history, to + history);
  if (block < end) {
    samples.with_stored([&](const auto* stored) {
      convert_run(to + block, stored + (first + block) * samples.stride, samples.stride, end - block);
    });
  }
  std::fill(to + end, to + count, T{});
}

template void copy_stretch(const Samples<float>&, index_t, index_t, float*);
template void copy_stretch(const Samples<double>&, index_t, index_t, double*);
template void copy_stretch(const Samples<cf32>&, index_t, index_t, cf32*);
template void copy_stretch(const Samples<cf64>&, index_t, index_t, cf64*);

}  // namespace weft::detail
