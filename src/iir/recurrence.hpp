/// @file
/// The recurrences of SciPy's `sosfilt` and `lfilter`, in transposed direct form II.
#pragma once

#include "kernels/host/unroll.hpp"
#include "kernels/math/multiply_add.hpp"

namespace weft::detail::iir {

/// The direct form moves this many delays by this many samples at once.
inline constexpr int block_steps = 8;

/// Delays or samples in memory. A `Value` is a sample, or a vector with a sample from each of several signals.
template <class Value>
struct Strip {
  Value* first;
  index_t stride;

  WEFT_INLINE Value& operator[](index_t k) const { return first[k * stride]; }
  WEFT_INLINE Strip from(index_t k) const { return {first + k * stride, stride}; }
};

/// A cascade of second-order sections, or else one stage of a higher order.
template <class Coefficient>
struct Recurrence {
  /// For each stage, pairs of b[k] and -a[k]: 3 for a section, and otherwise `stored_delays + 1`.
  const Coefficient* pairs;
  int sections;       ///< 0 for the direct form.
  int stored_delays;  ///< Two for each section, or the order rounded up to whole blocks.

  /// Replaces `Steps` samples by their outputs. The direct form takes 1, or whole blocks.
  /// On a GPU the samples must be contiguous, and several must be aligned to 16 bytes.
  template <int Steps, class Value>
  WEFT_INLINE void advance(const Strip<Value>& samples, const Strip<Value>& state) const {
    if (sections > 0) return cascade<Steps>(samples, state);
    constexpr int steps = lesser(Steps, block_steps);
    WEFT_NO_UNROLL
    for (int t = 0; t < Steps; t += steps) direct<steps>(samples.from(t), state);
  }

  /// The delay that the last stage adds to its next output.
  WEFT_INLINE int output_delay() const { return sections > 0 ? stored_delays - 2 : 0; }

 private:
  template <class Value, int Steps>
  struct alignas(Steps * sizeof(Value) % 16 == 0 && WEFT_DEVICE_PASS ? 16 : alignof(Value)) Run {
    Value at[Steps];
  };

  template <int Steps, class Value>
  static WEFT_INLINE Run<Value, Steps> load(const Strip<Value>& samples) {
#if WEFT_DEVICE_PASS
    return *reinterpret_cast<const Run<Value, Steps>*>(samples.first);
#else
    Run<Value, Steps> run;
    WEFT_UNROLL_FULLY
    for (int t = 0; t < Steps; ++t) run.at[t] = samples[t];
    return run;
#endif
  }

  template <int Steps, class Value>
  static WEFT_INLINE void store(const Strip<Value>& samples, const Run<Value, Steps>& run) {
#if WEFT_DEVICE_PASS
    *reinterpret_cast<Run<Value, Steps>*>(samples.first) = run;
#else
    WEFT_UNROLL_FULLY
    for (int t = 0; t < Steps; ++t) samples[t] = run.at[t];
#endif
  }

  template <int Steps, class Value>
  WEFT_INLINE void cascade(const Strip<Value>& samples, const Strip<Value>& state) const {
    Run<Value, Steps> x = load<Steps>(samples);
    WEFT_NO_UNROLL
    for (int section = 0; section < sections; ++section) {
      const Coefficient* const c = pairs + 6 * section;
      const Coefficient b0 = c[0];
      const Coefficient b1 = c[2];
      const Coefficient a1 = c[3];
      const Coefficient b2 = c[4];
      const Coefficient a2 = c[5];
      Value near = state[2 * section];
      Value far = state[2 * section + 1];
      WEFT_UNROLL_FULLY
      for (int t = 0; t < Steps; ++t) {
        Value y = near;
        add_product(y, b0, x.at[t]);
        near = far;
        add_product(near, b1, x.at[t]);
        add_product(near, a1, y);
        far = Value{};
        add_product(far, b2, x.at[t]);
        add_product(far, a2, y);
        x.at[t] = y;
      }
      state[2 * section] = near;
      state[2 * section + 1] = far;
    }
    store(samples, x);
  }

  /// The sums are those of single steps, in the same order, but a delay is loaded and stored once for all of them.
  template <int Steps, class Value>
  WEFT_INLINE void direct(const Strip<Value>& samples, const Strip<Value>& state) const {
    const Run<Value, Steps> x = load<Steps>(samples);
    Run<Value, Steps> y;
    WEFT_UNROLL_FULLY
    for (int t = 0; t < Steps; ++t) {
      y.at[t] = state[t];
      WEFT_UNROLL_FULLY
      for (int u = 0; u < t; ++u) add_terms(y.at[t], t - u, x.at[u], y.at[u]);
      add_product(y.at[t], pairs[0], x.at[t]);
    }
    const int last = stored_delays - block_steps;
    WEFT_NO_UNROLL
    for (int first = 0; first < last; first += block_steps) shift<false>(first, x, y, state);
    shift<true>(last, x, y, state);
    store(samples, y);
  }

  template <bool Last, int Steps, class Value>
  WEFT_INLINE void shift(int first, const Run<Value, Steps>& x, const Run<Value, Steps>& y,
                         const Strip<Value>& state) const {
    Value delays[block_steps];
    WEFT_UNROLL_FULLY
    for (int k = 0; k < block_steps; ++k) {
      delays[k] = Last && k + Steps >= block_steps ? Value{} : state[first + k + Steps];
      WEFT_UNROLL_FULLY
      for (int u = 0; u < Steps; ++u) {
        if (!Last || k + Steps - u <= block_steps) add_terms(delays[k], first + k + Steps - u, x.at[u], y.at[u]);
      }
    }
    WEFT_UNROLL_FULLY
    for (int k = 0; k < block_steps; ++k) state[first + k] = delays[k];
  }

  template <class Value>
  WEFT_INLINE void add_terms(Value& sum, index_t lag, const Value& x, const Value& y) const {
    add_product(sum, pairs[2 * lag], x);
    add_product(sum, pairs[2 * lag + 1], y);
  }
};

}  // namespace weft::detail::iir
