/// @file
/// Packs: a few neighbouring elements that one thread moves in one wide access where memory allows it.
///
/// A pack holds `count` elements, at least 1. Its other slots repeat the last, so a formula never sees stray data.
#pragma once

#include "kernels/core/program.hpp"
#include "kernels/core/sources.hpp"
#include "kernels/gpu/portability.hpp"

namespace weft::detail {

/// The widest access, in bytes.
inline constexpr int access_bytes = 16;

/// The size of what is loaded or stored for an element.
template <class T>
inline constexpr int moved_bytes = sizeof(T);

/// Elements in a pack: a full access of the widest type, or two if that lets a narrower type have one.
template <class... T>
constexpr int pack_width_for() {
  int widest = 1;
  int narrowest = access_bytes;
  for (const int size : {moved_bytes<T>...}) {
    if (size > access_bytes || (size & (size - 1)) != 0) return 1;
    widest = greater(widest, size);
    narrowest = lesser(narrowest, size);
  }
  return greater(access_bytes / widest, lesser(4, access_bytes / greater(narrowest, widest / 2)));
}

template <class Program>
inline constexpr int pack_width = 1;

/// The widest pack that a program inside this source can make.
template <class Source>
inline constexpr int nested_width = access_bytes;
template <class Inner>
inline constexpr int nested_width<FlattenedSource<Inner>> = nested_width<Inner>;

template <class Result, class... Sources>
constexpr int program_width() {
  // A counter is computed, so its size does not matter.
  int width = pack_width_for<
      Result, std::conditional_t<std::is_same_v<Sources, CounterSource>, Result, typename Sources::value_type>...>();
  ((width = lesser(width, nested_width<Sources>)), ...);
  return width;
}

template <class Formula, std::size_t... I, class... Sources>
inline constexpr int pack_width<Program<Formula, Slots<Indices<I...>, Sources...>>> =
    program_width<typename Formula::value_type, Sources...>();

#if WEFT_GPU_COMPILER

template <class T, int W>
struct alignas(W > 1 && (sizeof(T) & (sizeof(T) - 1)) == 0 ? lesser<int>(access_bytes, W * sizeof(T))
                                                           : alignof(T)) Pack {
  T values[W];
};

template <class T, int W>
WEFT_DEVICE bool is_one_access(const T* first, index_t step, int count) {
  return W > 1 && step == 1 && count == W && reinterpret_cast<std::uintptr_t>(first) % alignof(Pack<T, W>) == 0;
}

template <int W, class Source>
WEFT_DEVICE auto load_singly(const Source& source, index_t offset, index_t step, int count) {
  Pack<typename Source::value_type, W> pack;
  WEFT_UNROLL
  for (int i = 0; i < W; ++i) {
    pack.values[i] = source.load(offset);
    if (i + 1 < count) offset += step;
  }
  return pack;
}

/// The same in a rolled loop, for the rare packs of a source whose `load` is long.
template <int W, class Source>
WEFT_DEVICE auto load_compactly(const Source& source, index_t offset, index_t step, int count) {
  Pack<typename Source::value_type, W> pack{};
  WEFT_NO_UNROLL
  for (int i = 0; i < W; ++i) {
    // Shifting keeps the indices constant, and so the pack in registers.
    WEFT_UNROLL
    for (int slot = 1; slot < W; ++slot) pack.values[slot - 1] = pack.values[slot];
    pack.values[W - 1] = source.load(offset + lesser(i, count - 1) * step);
  }
  return pack;
}

template <int W>
WEFT_DEVICE Pack<index_t, W> load_pack(CounterSource source, index_t offset, index_t step, int count) {
  return load_singly<W>(source, offset, step, count);
}

/// A misaligned pack of elements smaller than a word, from aligned words. The two ragged ends together make one more
/// word, which is read in elements so that nothing outside the pack is touched.
template <int W, class T>
WEFT_DEVICE Pack<T, W> load_words(const T* first) {
  constexpr int per_word = 4 / sizeof(T);
  constexpr int count = W / per_word;
  const auto skew = static_cast<int>(reinterpret_cast<std::uintptr_t>(first) % 4 / sizeof(T));
  const T* const aligned = first - skew;
  Pack<T, per_word> ends;
  WEFT_UNROLL
  for (int i = 0; i < per_word; ++i) ends.values[i] = aligned[i < skew ? W + i : i];
  Pack<std::uint32_t, count> words;
  auto low = bit_cast<std::uint32_t>(ends);
  WEFT_UNROLL
  for (int i = 0; i < count; ++i) {
    const auto high =
        i + 1 < count ? reinterpret_cast<const std::uint32_t*>(aligned)[i + 1] : bit_cast<std::uint32_t>(ends);
    words.values[i] = __funnelshift_r(low, high, 8 * sizeof(T) * skew);
    low = high;
  }
  return bit_cast<Pack<T, W>>(words);
}

template <int W, class T>
WEFT_DEVICE Pack<T, W> load_pack(const MemorySource<T>& source, index_t offset, index_t step, int count) {
  if constexpr (sizeof(T) < 4 && alignof(T) == sizeof(T) && W >= 8) {
    if (step == 1 && count == W && !is_one_access<T, W>(source.data + offset, step, count)) {
      return load_words<W>(source.data + offset);
    }
  }
  if (!is_one_access<T, W>(source.data + offset, step, count)) return load_singly<W>(source, offset, step, count);
  return *reinterpret_cast<const Pack<T, W>*>(source.data + offset);
}

/// Turns a pack's offset and step into those of the inner source, unless it spans two rows there.
template <class Inner>
WEFT_DEVICE bool enter_row(const FlattenedSource<Inner>& source, index_t& offset, index_t& step, int count) {
  if (source.transparent()) return true;
  const auto [inner, row] = locate<1>(source.loops, &source.steps, offset);
  const index_t last = inner + (count - 1) * step;
  if (last < 0 || last >= static_cast<index_t>(source.loops.extents[0].divisor)) return false;
  offset = row[0] + inner * source.steps.strides[0];
  step *= source.steps.strides[0];
  return true;
}

template <int W, class Inner>
WEFT_DEVICE Pack<typename Inner::value_type, W> load_pack(const FlattenedSource<Inner>& source, index_t offset,
                                                          index_t step, int count) {
  if (!enter_row(source, offset, step, count)) return load_compactly<W>(source, offset, step, count);
  return load_pack<W>(source.inner, offset, step, count);
}

/// One pack of each source, along loop `axis`. Loading them all before any arithmetic keeps many accesses in flight.
template <int W, std::size_t... I, class... Sources, class Index>
WEFT_DEVICE Tuple<Pack<typename Sources::value_type, W>...> load_packs(
    [[maybe_unused]] const Slots<Indices<I...>, Sources...>& sources, [[maybe_unused]] const index_t* offsets,
    [[maybe_unused]] const Steps<Index>* steps, [[maybe_unused]] int axis, [[maybe_unused]] int count) {
  return {{load_pack<W>(get<I>(sources), offsets[I], steps[I].strides[axis], count)}...};
}

template <class Formula>
WEFT_DEVICE void require_gpu_code(const Formula& /*formula*/) {}

/// Runs nothing. It makes a functor without `WEFT_FN` an error, where nvcc would drop the call from the kernel.
template <class T, class Function, std::size_t... I, class... Children>
WEFT_DEVICE void require_gpu_code(const Apply<T, Function, Slots<Indices<I...>, Children...>>& formula) {
  if (blockDim.x == 0) {
    static_cast<void>(formula.function(typename Children::value_type{}...));  // Mark this functor with WEFT_FN.
  }
  (require_gpu_code(get<I>(formula.children)), ...);
}

template <int W, class Formula, std::size_t... I, class... T>
WEFT_DEVICE auto compute_pack(const Formula& formula, [[maybe_unused]] const Slots<Indices<I...>, Pack<T, W>...>& in) {
  require_gpu_code(formula);
  Pack<typename Formula::value_type, W> out;
  WEFT_UNROLL
  for (int i = 0; i < W; ++i) out.values[i] = formula.template call<0>(Tuple<T...>{{get<I>(in).values[i]}...});
  return out;
}

template <class Source, class T, int W>
WEFT_DEVICE void store_singly(const Source& destination, index_t offset, index_t step, int count,
                              const Pack<T, W>& pack) {
  WEFT_UNROLL
  for (int i = 0; i < W; ++i) {
    if (i < count) destination.store(offset + i * step, pack.values[i]);
  }
}

template <class T, int W>
WEFT_DEVICE void store_pack(const MemorySource<T>& destination, index_t offset, index_t step, int count,
                            const Pack<T, W>& pack) {
  if (!is_one_access<T, W>(destination.data + offset, step, count)) {
    return store_singly(destination, offset, step, count, pack);
  }
  *reinterpret_cast<Pack<T, W>*>(destination.data + offset) = pack;
}

template <class Inner, class T, int W>
WEFT_DEVICE void store_pack(const FlattenedSource<Inner>& destination, index_t offset, index_t step, int count,
                            const Pack<T, W>& pack) {
  if (!enter_row(destination, offset, step, count)) return store_singly(destination, offset, step, count, pack);
  store_pack(destination.inner, offset, step, count, pack);
}

#endif

/// Called where a kernel would be launched from a file that cannot hold one.
template <class Program>
void no_kernels_in_this_file() {
  static_assert(never<Program> || !has_gpu_backend,
                "weft: this expression needs a GPU kernel, so its file must be compiled as CUDA or HIP: "
                "list the file in weft_sources(target file...) in CMake");
}

}  // namespace weft::detail
