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

/// The total of `Count` lanes. Passing each level through memory keeps the compiler from making it scalar.
template <index_t Count, class Reducer, class State>
State fold_halves([[maybe_unused]] const Reducer& reducer, const State* lanes) {
  if constexpr (Count == 1) {
    return lanes[0];
  } else if constexpr (Count == 4) {
    return reducer.combine(reducer.combine(lanes[0], lanes[2]), reducer.combine(lanes[1], lanes[3]));
  } else {
    State half[Count / 2];
    WEFT_SIMD
    for (index_t i = 0; i < Count / 2; ++i) half[i] = reducer.combine(lanes[i], lanes[i + Count / 2]);
    __asm__ volatile("" : "+m"(half));
    return fold_halves<Count / 2>(reducer, half);
  }
}

/// Asks for the memory a little way ahead, so that it arrives while a run's lanes are being folded.
template <index_t Bytes>
void prefetch_ahead(const void* here) {
  constexpr std::uintptr_t distance = 2048;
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
auto fold_run(const Reducer& reducer, const In* in, index_t count, Places places) {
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

// States of several fields vectorise poorly, so the next three work through runs of plain numbers instead.

/// Finds the extreme, and then where it first is.
template <class T, int Sign, Number In>
Candidate<T> fold_run(const ArgReducer<T, Sign>& reducer, const In* in, index_t count, Places places) {
  if (count < 2 * fold_lanes<T>) return fold_rest(reducer, reducer.identity(), in, 0, count, places);
  const T best = fold_run(ExtremeReducer<T, Sign>{}, in, count, {});
  const auto length = static_cast<int>(count);
  int first = length;
  for (int i = 0; i < length; ++i) {
    const T value = convert<T>(in[i]);
    first = lesser(first, math::bitwise_or(value == best, math::is_unordered(value)) ? i : length);
  }
  return {best, places.first + first * places.step};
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
  return {peak, fold_run(ShiftedExponentialSum<T>{{}, peak}, in, count, {})};
}

}  // namespace weft::detail
