/// @file
/// One butterfly of a block FFT: its values in registers, and their ways in and out.
#pragma once

#include "kernels/fft/butterfly.hpp"
#include "kernels/fft/plan.hpp"

namespace weft::detail {

/// A writer that reads memory has `finish(k, y)`, whose result it is then given in place of `y`. Several of those
/// reads are then in flight at once, where each would have waited for the store before it.
template <class Write, class Value>
concept Finishes = requires(const Write& write, Value value) { write.finish(0U, value); };

/// Where the radix is always 16, a reader may have `read_all(values, first, step)` instead, and choose its way once.
template <class Read, class Values>
concept ReadsAll = requires(const Read& read, Values& values) { read.read_all(values, 0U, 0U); };

/// `address` in global memory, as a value that the compiler keeps in registers. It would otherwise add each element's
/// offset to the row's, in 64 bits, before it scales them.
template <class T>
WEFT_INLINE T* hoisted(T* address) {
#ifdef __CUDA_ARCH__
  asm("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
#endif
  return address;
}

/// Only `transform` is compiled once per radix. The accessors, which may be whole expressions, are inlined 16 times
/// however many radices there are.
///
/// A butterfly's values have the indices `first + k * step`. Their imaginary parts are multiplied by `sign` on the way,
/// since the inverse is the forward transform between two conjugations.
template <class Real>
class ButterflyRegisters {
 public:
  /// See `transform`.
  struct Exchange {
    bool first;
    bool last;
    bool returning;
    AlignedComplex<Real>* slots;
    int slot_stride;
    const AlignedComplex<Real>* twiddles;
    unsigned twiddle_stride;
  };

  WEFT_MAY_CALL_HOST_CODE
  template <class Read>
  WEFT_INLINE void read(const Read& read_value, unsigned first, unsigned step, unsigned radix, Real sign) {
    if constexpr (ReadsAll<Read, decltype(values_)>) {
      read_value.read_all(values_, first, step);
      WEFT_UNROLL
      for (Complex<Real>& value : values_) value = signed_by(value, sign);
    } else {
      for_each_slot(first, step, radix, [&](unsigned k, unsigned index) __attribute__((always_inline)) {
        values_[k] = signed_by(read_value(index), sign);
      });
    }
  }

  /// Replaces each value with `change_value(index, value)`.
  template <class Change>
  WEFT_INLINE void change(const Change& change_value, unsigned first, unsigned step, unsigned radix, Real sign_before,
                          Real sign_after) {
    for_each_slot(first, step, radix, [&](unsigned k, unsigned index) __attribute__((always_inline)) {
      values_[k] = signed_by(change_value(index, result(k, sign_before)), sign_after);
    });
  }

  template <class Write>
  WEFT_INLINE void write(const Write& write_value, unsigned first, unsigned step, unsigned radix, Real sign) const {
    const unsigned last = first + (radix - 1) * step;
    WEFT_UNROLL
    for (unsigned from = 0; from < max_fft_radix; from += group) {
      if (from >= radix) continue;
      decltype(finish(write_value, 0, values_[0])) results[group];
      WEFT_UNROLL
      for (unsigned k = from; k < from + group; ++k) {
        results[k - from] = finish(write_value, lesser(first + k * step, last), result(k, sign));
      }
      WEFT_UNROLL
      for (unsigned k = from; k < from + group; ++k) {
        if (k < radix) write_value(first + k * step, results[k - from]);
      }
    }
  }

  /// The butterfly, after a load from `slots` unless it is `first`, and before a store unless it is `last`. Twiddles
  /// follow it, or precede it in a pass that is `returning` to the natural order.
  WEFT_INLINE void transform(const BlockFftPass& pass, bool first, bool last, AlignedComplex<Real>* slots,
                             const AlignedComplex<Real>* twiddles, bool returning = false) {
    const auto span = static_cast<unsigned>(pass.span.value);
    const Exchange exchange{first, last, returning, slots, pass.stride, twiddles, span};
    if (pass.radix.value == 16) return transform<16>(exchange);
    // clang-format off
    switch (pass.radix.value) {
      case 15: return transform<15>(exchange);
      case 14: return transform<14>(exchange);
      case 12: return transform<12>(exchange);
      case 10: return transform<10>(exchange);
      case 9: return transform<9>(exchange);
      case 8: return transform<8>(exchange);
      case 7: return transform<7>(exchange);
      case 6: return transform<6>(exchange);
      case 5: return transform<5>(exchange);
      case 4: return transform<4>(exchange);
      case 3: return transform<3>(exchange);
      case 2: return transform<2>(exchange);
      default: return;
    }
    // clang-format on
  }

  /// The same load and store without a butterfly, for a pass that copies `count` values.
  WEFT_INLINE void copy(const BlockFftPass& pass, unsigned count, bool first, bool last, AlignedComplex<Real>* slots) {
    // NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result): offsets within a block fit in 32 bits
    if (!first) {
      WEFT_UNROLL
      for (unsigned k = 0; k < max_copied; ++k) values_[k] = load(slots[lesser(k, count - 1) * pass.stride]);
    }
    if (last) return;
    WEFT_UNROLL
    for (unsigned k = 0; k < max_copied; ++k) {
      if (k < count) slots[k * pass.stride] = {values_[k]};
    }
    // NOLINTEND(bugprone-implicit-widening-of-multiplication-result)
  }

  template <int Radix>
  WEFT_INLINE void transform(const Exchange& exchange) {
    if (!exchange.first) {
      WEFT_UNROLL
      for (int k = 0; k < Radix; ++k) values_[k] = load(exchange.slots[k * exchange.slot_stride]);
      if (exchange.returning) twiddle<Radix>(exchange);
    }
    butterfly<Radix>(values_);
    if (exchange.last) return;
    if (!exchange.returning) twiddle<Radix>(exchange);
    WEFT_UNROLL
    for (int k = 0; k < Radix; ++k) exchange.slots[k * exchange.slot_stride] = {values_[k]};
  }

  /// Fills the registers with `16 / radix` butterflies without twiddles, whose slots are neighbours and start `radix^2`
  /// apart. It either `Loads` before them or stores after them.
  template <bool Loads>
  WEFT_INLINE void transform_groups(int radix, AlignedComplex<Real>* slots) {
    if (radix == 16) return transform_groups<Loads, 16>(slots);
    if (radix == 8) return transform_groups<Loads, 8>(slots);
    radix == 4 ? transform_groups<Loads, 4>(slots) : transform_groups<Loads, 2>(slots);
  }

 private:
  static constexpr unsigned group = max_fft_radix / 2;

  /// Calls `visit(slot, index)`. A slot past the radix repeats an index, since a branch would make each load wait
  /// for the one before.
  template <class Visit>
  static WEFT_INLINE void for_each_slot(unsigned first, unsigned step, unsigned radix, const Visit& visit) {
    const unsigned last = first + (radix - 1) * step;
    if (radix > group) {
      WEFT_UNROLL
      for (unsigned k = 0; k < max_fft_radix; ++k)
        visit(k, k > group ? lesser(first + k * step, last) : first + k * step);
    } else {
      WEFT_UNROLL
      for (unsigned k = 0; k < group; ++k) visit(k, lesser(first + k * step, last));
    }
  }

  template <class Write>
  static WEFT_INLINE auto finish(const Write& write_value, unsigned index, Complex<Real> value) {
    if constexpr (Finishes<Write, Complex<Real>>) {
      return write_value.finish(index, value);
    } else {
      return value;
    }
  }

  static WEFT_INLINE Complex<Real> signed_by(Complex<Real> z, Real sign) { return {z.re, z.im * sign}; }

  /// Adding zero keeps a real result from getting a negative zero, and with it the phase -pi.
  WEFT_INLINE Complex<Real> result(unsigned k, Real sign) const {
    return {values_[k].re, values_[k].im * sign + Real{0}};
  }

  template <bool Loads, int Radix>
  WEFT_INLINE void transform_groups(AlignedComplex<Real>* slots) {
    constexpr int count = max_fft_radix / Radix;
    WEFT_UNROLL
    for (int i = 0; i < count; ++i) {
      Complex<Real> x[Radix];
      WEFT_UNROLL
      for (int k = 0; k < Radix; ++k) x[k] = Loads ? load(slots[i * Radix * Radix + k]) : values_[i + k * count];
      butterfly<Radix>(x);
      WEFT_UNROLL
      for (int k = 0; k < Radix; ++k) {
        if constexpr (Loads) {
          values_[i + k * count] = x[k];
        } else {
          slots[i * Radix * Radix + k] = {x[k]};
        }
      }
    }
  }

  template <int Radix>
  WEFT_INLINE void twiddle(const Exchange& exchange) {
    Complex<Real> powers[Radix];
    WEFT_UNROLL
    for (int k = 1; k < Radix; ++k) {
      if (is_stored_power(k)) powers[k] = load(exchange.twiddles[stored_power_row(k) * exchange.twiddle_stride]);
    }
    WEFT_UNROLL
    for (int k = 1; k < Radix; ++k) values_[k] *= is_stored_power(k) ? powers[k] : powers[k % 4] * powers[k / 4 * 4];
  }

  static WEFT_INLINE Complex<Real> load(AlignedComplex<Real> slot) { return slot.value; }

  Complex<Real> values_[max_fft_radix];
};

}  // namespace weft::detail
