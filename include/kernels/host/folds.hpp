/// @file
/// Folding a dense run of elements into one state, in vectors.
///
/// The number of running totals is the same for every instruction set, and so is the order in which values meet.
#pragma once

#include "kernels/host/isa.hpp"
#include "kernels/math/reducers.hpp"

namespace weft::detail {

template <class State>
inline constexpr index_t fold_lanes = sizeof(State) <= 2    ? 64
                                      : sizeof(State) <= 8  ? 32
                                      : sizeof(State) <= 16 ? 8
                                                            : 1;

// GCC unrolls a short loop completely, and then fails to vectorise it, unless a pragma sets a lower limit.
#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1675  // nvcc does not know GCC's pragma, but hands it on
#endif

/// The total of `Count` lanes.
template <index_t Count, class Reducer, class State>
State fold_halves([[maybe_unused]] const Reducer& reducer, const State* lanes) {
  if constexpr (Count == 1) {
    return lanes[0];
  } else if constexpr (Count == 4) {
    return reducer.combine(reducer.combine(lanes[0], lanes[2]), reducer.combine(lanes[1], lanes[3]));
  } else {
    State half[Count / 2];
#pragma GCC unroll 1
    for (index_t i = 0; i < Count / 2; ++i) half[i] = reducer.combine(lanes[i], lanes[i + Count / 2]);
    return fold_halves<Count / 2>(reducer, half);
  }
}

/// Asks for the memory a little way ahead, so that it arrives while a run's lanes are being folded.
template <index_t Bytes>
void prefetch_ahead(const void* here) {
  constexpr std::uintptr_t distance = 4096;
  constexpr std::uintptr_t cache_line = 64;
  for (std::uintptr_t byte = 0; byte < Bytes; byte += cache_line) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the array
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(here) + distance + byte));
  }
}

/// Joins the elements from `done` on to `total`, without vectors.
template <class Reducer, class In, class State>
State fold_rest(const Reducer& reducer, State total, const In* in, index_t done, index_t count, Places places) {
  const auto from = [&](index_t i) { return Places{places.first + i * places.step, places.step}; };
  for (; done + 4 <= count; done += 4) {
    total = reducer.combine(total, summarize<4>(reducer, in + done, 1, 4, from(done)));
    __asm__ volatile("");  // The loop is too short to repay vectorising.
  }
  if (done + 2 <= count) {
    total = reducer.combine(total, summarize<2>(reducer, in + done, 1, 2, from(done)));
    done += 2;
  }
  return done < count ? reducer.combine(total, summarize<1>(reducer, in + done, 1, 1, from(done))) : total;
}

template <class Reducer, class In>
auto fold_in_lanes(const Reducer& reducer, const In* in, index_t count, Places places) {
  using State = typename Reducer::value_type;
  constexpr index_t width = fold_lanes<State>;
  if (count < 2 * width) return fold_rest(reducer, reducer.identity(), in, 0, count, places);
  // Lanes start from two elements each: a plain copy is made in narrow stores, on which the next wide load stalls.
  State lanes[width];
  WEFT_SIMD
  for (index_t i = 0; i < width; ++i) lanes[i] = summarize<2>(reducer, in + i, width, 2, {});
  index_t done = 2 * width;
  for (; done + 4 * width <= count; done += 4 * width) {
    WEFT_SIMD
    for (index_t i = 0; i < width; ++i)
      lanes[i] = reducer.combine(lanes[i], summarize<4>(reducer, in + done + i, width, 4, {}));
  }
  for (; done + width <= count; done += width) {
    WEFT_SIMD
    for (index_t i = 0; i < width; ++i)
      lanes[i] = reducer.combine(lanes[i], summarize<1>(reducer, in + done + i, width, 1, {}));
  }
  return fold_rest(reducer, fold_halves<width>(reducer, lanes), in, done, count, places);
}

/// The state of a run. Some reducers have quicker ways below.
template <class Reducer, class In>
auto fold_run(const Reducer& reducer, const In* in, index_t count, Places places) {
  return fold_in_lanes(reducer, in, count, places);
}

/// Passes over NaN, and so is quicker than `ExtremeReducer`.
template <class T, int Sign>
struct BlindExtreme {
  static bool beats(T a, T b) { return Sign > 0 ? a > b : a < b; }
  static T combine(T a, T b) { return beats(a, b) ? a : b; }
};

/// Whether an extreme is not the infinity that stands for a possible NaN.
template <int Sign, class T>
bool is_sure(T extreme) {
  return Whole<T> || extreme != ExtremeReducer<T, -Sign>::identity();
}

/// The extreme of `Width * Depth` elements or more, and perhaps its first place. It holds only if it `is_sure`.
template <int Width, int Depth, bool FindsPlace, class T, int Sign, class In>
Candidate<T> extreme_in_lanes(const In* in, int count) {
  static_assert(Depth == 1 || Depth == 2);
  using Blind = BlindExtreme<T, Sign>;
  constexpr int stretch = Width * Depth;
  T extremes[Width];
  T sums[Width];    // which a NaN spoils
  int ends[Width];  // of the first stretch in which each lane reached its extreme
  // Sums and ends do not start from 0, since GCC clears an array with a slow string instruction.
#pragma GCC unroll 4
  for (int i = 0; i < Width; ++i) {
    sums[i] = extremes[i] = ExtremeReducer<T, Sign>::identity();
    ends[i] = stretch;
  }
  for (int done = 0; done < count; done += stretch) {
    const int start = lesser(done, count - stretch);  // The last stretch overlaps, in place of a ragged end.
    prefetch_ahead<stretch * sizeof(In)>(in + start);
#pragma GCC unroll 4
    for (int i = 0; i < Width; ++i) {
      const T first = convert<T>((in + start)[i]);
      const T last = convert<T>((in + start)[i + stretch - Width]);
      const T value = Blind::combine(last, first);
      if constexpr (FindsPlace) ends[i] = Blind::beats(value, extremes[i]) ? start + stretch : ends[i];
      if constexpr (!Whole<T>) sums[i] += Depth == 1 ? first : first + last;
      extremes[i] = Blind::combine(value, extremes[i]);
    }
  }
#pragma GCC unroll 4
  for (int i = 0; i < Width; ++i)
    extremes[i] = math::is_unordered(sums[i]) ? ExtremeReducer<T, -Sign>::identity() : extremes[i];
  const T extreme = fold_halves<Width>(Blind{}, extremes);
  if constexpr (FindsPlace) {
#pragma GCC unroll 4
    for (int i = 0; i < Width; ++i) ends[i] = extremes[i] == extreme ? ends[i] : count;
    const int start = fold_halves<Width>(ExtremeReducer<int, -1>{}, ends) - stretch;
    int place = stretch;
#pragma GCC unroll 4
    for (int i = 0; i < stretch; ++i) place = lesser(place, convert<T>((in + start)[i]) == extreme ? i : stretch);
    return {extreme, start + place};
  } else {
    return {extreme, 0};
  }
}

inline constexpr int few_lanes = 8;

template <bool FindsPlace, class T, int Sign, class In>
Candidate<T> quick_extreme(const In* in, index_t count) {
  // More lanes than this would not stay in AVX2's registers.
  constexpr int many_lanes = lesser<int>(32, 128 / sizeof(T));
  const auto length = static_cast<int>(count);
  return count < 2 * index_t{many_lanes} ? extreme_in_lanes<few_lanes, 1, FindsPlace, T, Sign>(in, length)
                                         : extreme_in_lanes<many_lanes, 2, FindsPlace, T, Sign>(in, length);
}

#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif

template <std::floating_point T, int Sign, Number In>
T fold_run(const ExtremeReducer<T, Sign>& reducer, const In* in, index_t count, Places /*places*/) {
  if (count < few_lanes) return fold_rest(reducer, reducer.identity(), in, 0, count, {});
  const T extreme = quick_extreme<false, T, Sign>(in, count).value;
  return is_sure<Sign>(extreme) ? extreme : fold_in_lanes(reducer, in, count, {});
}

template <class T, Number In>
T fold_run(const PeakReducer<T>& reducer, const In* in, index_t count, Places /*places*/) {
  return reducer.combine(reducer.identity(), fold_run(ExtremeReducer<T, +1>{}, in, count, {}));
}

// States of several fields vectorise poorly, so the rest work through runs of plain numbers instead.

template <class T, int Sign, Number In>
Candidate<T> fold_run(const ArgReducer<T, Sign>& reducer, const In* in, index_t count, Places places) {
  if (count < few_lanes) return fold_rest(reducer, reducer.identity(), in, 0, count, places);
  if constexpr (sizeof(T) == 1 && std::is_same_v<In, T>) {
    // The C library finds a byte quicker than lanes can keep track of it.
    if (std::is_same_v<T, bool> || count >= 8 * fold_lanes<T>) {
      const T best = std::is_same_v<T, bool> ? T(Sign > 0) : fold_in_lanes(ExtremeReducer<T, Sign>{}, in, count, {});
      const auto* const found = static_cast<const T*>(__builtin_memchr(in, best, count));
      const index_t first = found != nullptr ? found - in : 0;
      return {in[first], places.first + first * places.step};
    }
  }
  const Candidate<T> quick = quick_extreme<true, T, Sign>(in, count);
  if (is_sure<Sign>(quick.value)) return {quick.value, places.first + quick.place * places.step};
  const T best = fold_in_lanes(ExtremeReducer<T, Sign>{}, in, count, {});
  index_t first = 0;
  while (reducer.beats(best, convert<T>(in[first]))) ++first;
  return {best, places.first + first * places.step};
}

/// The product of one factor or more, but too few for vectors.
template <class T, Number In>
Scaled<T> multiply_few(const ProductReducer<T>& reducer, const In* in, index_t count) {
  if constexpr (Real<real_t<T>>) {
    UnscaledProduct<T> plain = unscaled_product<1, T>(in, 1, 1);
    for (index_t i = 1; i < count; ++i) plain.multiply(convert<T>(in[i]));
    if constexpr (is_complex<T>) __asm__("" : "+m"(plain.value));  // One copy only; see `RepeatableProduct`.
    if (plain.stayed_in_range()) return {plain.value, 0};
  }
  return fold_rest(reducer, reducer.identity(), in, 0, count, {});
}

template <class T, Number In>
  requires std::floating_point<real_t<T>>
Scaled<T> fold_run(const ProductReducer<T>& reducer, const In* in, index_t count, Places /*places*/) {
  using Word = typename Scaled<T>::Word;
  constexpr index_t width = 64 / sizeof(real_t<T>);
  constexpr int group = Scaled<T>::loose_factors;
  if (count < group * width) return multiply_few(reducer, in, count);
  T fractions[width];
  Word exponents[width] = {};
  for (T& fraction : fractions) fraction = T{1};
  index_t done = 0;
  for (; done + group * width <= count; done += group * width) {
    WEFT_SIMD
    for (index_t i = 0; i < width; ++i) {
      const Scaled<T> part = reducer.template summarize<group>(in + done + i, width, group, {});
      const Scaled<T> product(RepeatableProduct<T>::combine(fractions[i], part.fraction), exponents[i] + part.exponent);
      fractions[i] = by_parts(product.fraction);
      exponents[i] = product.exponent;
    }
  }
  const Scaled<T> total(fold_halves<width>(RepeatableProduct<T>{}, fractions),
                        fold_halves<width>(SumReducer<Word>{}, exponents));
  return done < count ? reducer.combine(total, multiply_few(reducer, in + done, count - done)) : total;
}

/// Sums distances from the first element, and again from the mean in the rare case that those would cancel.
template <class T, Number In>
Moments<T> fold_run(const VarianceReducer<T>& reducer, const In* in, index_t count, Places places) {
  using Real = real_t<T>;
  constexpr index_t width = 2 * fold_lanes<T>;
  constexpr Real most_cancellation = 8;
  const index_t whole = count / width * width;
  Moments<T> total = reducer.identity();
  T pivot = whole > 0 ? convert<T>(in[0]) : T{};
  for (int attempt = 0; attempt < 2 && whole > 0; ++attempt) {
    T sums[width];
    Real squares[width];
    prefetch_ahead<width * sizeof(In)>(in);
    WEFT_SIMD
    for (index_t i = 0; i < width; ++i) {
      sums[i] = convert<T>(in[i]) - pivot;
      squares[i] = math::abs2(sums[i]);
    }
    for (index_t done = width; done < whole; done += width) {
      prefetch_ahead<width * sizeof(In)>(in + done);
      WEFT_SIMD
      for (index_t i = 0; i < width; ++i) {
        const T distance = convert<T>(in[done + i]) - pivot;
        sums[i] += distance;
        squares[i] += math::abs2(distance);
      }
    }
    const Real about_pivot = fold_halves<width>(SumReducer<Real>{}, squares);
    const auto n = static_cast<Real>(whole);
    const T offset = fold_halves<width>(SumReducer<T>{}, sums) / n;
    total = {pivot, offset, n, math::maximum(about_pivot - math::abs2(offset) * n, Real{0})};
    if (about_pivot <= most_cancellation * total.squares) break;
    pivot += offset;
  }
  return fold_rest(reducer, total, in, whole, count, places);
}

template <class T>
struct ShiftedExponentialSum : SumReducer<T> {
  T peak;

  template <int N, class In>
  WEFT_INLINE T summarize(const In* in, index_t stride, int /*count*/, Places /*places*/) const {
    const T first = math::exp(convert<T>(in[0]) - peak);
    if constexpr (N > 1) {
      return first + summarize<N - 1>(in + stride, stride, N - 1, {});
    } else {
      return first;
    }
  }
};

/// Finds the peak, and then the sum.
template <class T, Number In>
Exponentials<T> fold_run(const ExponentialsReducer<T>& reducer, const In* in, index_t count, Places /*places*/) {
  const T peak = greater(reducer.identity().peak, fold_run(ExtremeReducer<T, +1>{}, in, count, {}));
  return {peak, fold_in_lanes(ShiftedExponentialSum<T>{{}, peak}, in, count, {})};
}

}  // namespace weft::detail
