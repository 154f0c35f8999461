/// @file
/// A real element type as run-time data, so that one compiled kernel orders the elements of every type.
#pragma once

#include "kernels/math/promotion.hpp"

namespace weft::detail::sorting {

/// Maps an element's bits to an unsigned key of the same width that has its order. A `Word` is at least that wide.
struct Format {
  int bytes = 0;
  std::uint64_t sign = 0;      ///< The sign bit, or 0 if there is none.
  std::uint64_t infinity = 0;  ///< The bits of infinity, or 0 for an integer.

  static constexpr std::uint64_t f16_infinity = 0x7C00;

  bool operator==(const Format&) const = default;

  template <class Word = std::uint64_t>
  WEFT_INLINE Word load(const void* array, index_t i) const {
    if (sizeof(Word) == 8 && bytes == 8) return static_cast<Word>(read<std::uint64_t>(array, i));
    if (bytes == 4) return read<std::uint32_t>(array, i);
    return bytes == 2 ? read<std::uint16_t>(array, i) : read<std::uint8_t>(array, i);
  }

  template <class Word>
  WEFT_INLINE void store(void* array, index_t i, Word bits) const {
    if (sizeof(Word) == 8 && bytes == 8) return write<std::uint64_t>(array, i, bits);
    if (bytes == 4) return write<std::uint32_t>(array, i, bits);
    if (bytes == 2) return write<std::uint16_t>(array, i, bits);
    write<std::uint8_t>(array, i, bits);
  }

  /// A key that equal elements share: both zeros have one, and every NaN has the highest.
  template <class Word>
  WEFT_INLINE Word tied_key(Word bits) const {
    const auto top = static_cast<Word>(sign);
    if (infinity == 0) return bits ^ top;
    const Word magnitude = bits & ~top;
    const Word number = (bits & top) != 0 ? top - magnitude : top + magnitude;
    return magnitude > static_cast<Word>(infinity) ? all_bits<Word>() : number;
  }

  /// A key that `bits_of` undoes. It is IEEE's total order, rotated so that the negative NaNs come last too.
  template <class Word>
  WEFT_INLINE Word exact_key(Word bits) const {
    const auto top = static_cast<Word>(sign);
    if (infinity == 0) return bits ^ top;
    return ((bits ^ ((bits & top) != 0 ? all_bits<Word>() : top)) - negative_nans<Word>()) & all_bits<Word>();
  }

  template <class Word>
  WEFT_INLINE Word bits_of(Word key) const {
    const auto top = static_cast<Word>(sign);
    if (infinity == 0) return key ^ top;
    const Word total = key + negative_nans<Word>();
    return (total ^ ((total & top) != 0 ? top : all_bits<Word>())) & all_bits<Word>();
  }

  WEFT_INLINE double to_double(std::uint64_t bits) const {
    if (sign == 0) return static_cast<double>(bits);
    if (infinity == 0) return static_cast<double>(static_cast<std::int64_t>((bits ^ sign) - sign));
    if (bytes == 8) return bit_cast<double>(bits);
    if (bytes == 4) return bit_cast<float>(static_cast<std::uint32_t>(bits));
    const auto half = static_cast<std::uint16_t>(bits);
    return infinity == f16_infinity ? Binary16::widen(half) : Brain16::widen(half);
  }

  /// The bits of the nearest value. Only for a floating-point format.
  WEFT_INLINE std::uint64_t from_double(double value) const {
    if (bytes == 8) return bit_cast<std::uint64_t>(value);
    if (bytes == 4) return bit_cast<std::uint32_t>(static_cast<float>(value));
    return infinity == f16_infinity ? f16(value).bits : bf16(value).bits;
  }

  WEFT_INLINE double value(const void* array, index_t i) const { return to_double(load(array, i)); }

 private:
  template <class Word>
  WEFT_INLINE Word all_bits() const {
    return static_cast<Word>(sign | (sign - 1));
  }

  template <class Word>
  WEFT_INLINE Word negative_nans() const {
    return static_cast<Word>(sign - 1 - infinity);
  }

  // The host may have stored the element as another type, which only a copy of bytes may read.
  template <class Bits>
  static WEFT_INLINE Bits read(const void* array, index_t i) {
    if constexpr (WEFT_DEVICE_PASS) return static_cast<const Bits*>(array)[i];
    Bits bits = 0;
    __builtin_memcpy(&bits, static_cast<const Bits*>(array) + i, sizeof(Bits));
    return bits;
  }

  template <class Bits, class Word>
  static WEFT_INLINE void write(void* array, index_t i, Word word) {
    const auto bits = static_cast<Bits>(word);
    if constexpr (WEFT_DEVICE_PASS) {
      static_cast<Bits*>(array)[i] = bits;
    } else {
      __builtin_memcpy(static_cast<Bits*>(array) + i, &bits, sizeof(Bits));
    }
  }
};

template <class T>
constexpr Format format_of() {
  static_assert(kind_of<T> <= Kind::real && sizeof(T) <= 8,
                "weft: sorting and searching need ordered elements; for complex ones use abs() or real()");
  constexpr std::uint64_t top = std::uint64_t{1} << (8 * lesser<std::size_t>(sizeof(T), 8) - 1);
  constexpr int fraction_bits = sizeof(T) == 8 ? 52 : sizeof(T) == 4 ? 23 : std::is_same_v<T, f16> ? 10 : 7;
  if (Whole<T>) return {sizeof(T), std::is_signed_v<T> ? top : 0, 0};
  return {sizeof(T), top, top - (std::uint64_t{1} << fraction_bits)};
}

}  // namespace weft::detail::sorting
