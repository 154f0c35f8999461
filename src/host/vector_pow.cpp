// The function that GCC's vectorised loops call for `pow`, under the names of the x86-64 vector function ABI.
//
// With AVX-512, tables fit in two registers. libmvec gathers from memory instead, and takes negative bases one by one.
// Narrower vectors go to libmvec.
#include "kernels/math/libm.hpp"

#if WEFT_HAS_LIBMVEC
#include <immintrin.h>

#define WEFT_AVX512 __attribute__((target("avx512f"), always_inline)) inline

namespace weft::detail {
namespace {

/// The instructions that have no operator. Their unmasked forms make GCC 12 warn of uninitialised values.
template <Real T>
struct Avx512;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WEFT_INSTRUCTIONS(T, Register, Bits, s)                                                                      \
  template <>                                                                                                        \
  struct Avx512<T> {                                                                                                 \
    using V = Register;                                                                                              \
    using Mask = Bits;                                                                                               \
    static constexpr auto all = static_cast<Mask>(~0U);                                                              \
    static WEFT_AVX512 V spread(T c) { return _mm512_set1_##s(c); }                                                  \
    static WEFT_AVX512 V abs(V x) { return _mm512_abs_##s(x); }                                                      \
    static WEFT_AVX512 V fused(V a, V b, V c) { return _mm512_fmadd_##s(a, b, c); }                                  \
    static WEFT_AVX512 V exponent(V x) { return _mm512_maskz_getexp_##s(all, x); }                                   \
    static WEFT_AVX512 V mantissa(V x) {                                                                             \
      return _mm512_maskz_getmant_##s(all, x, _MM_MANT_NORM_1_2, _MM_MANT_SIGN_zero);                                \
    }                                                                                                                \
    static WEFT_AVX512 V rough_inverse(V x) { return _mm512_maskz_rcp14_##s(all, x); }                               \
    /* x 2^floor(n). */                                                                                              \
    static WEFT_AVX512 V scaled(V x, V n) { return _mm512_maskz_scalef_##s(all, x, n); }                             \
    template <int FractionBits>                                                                                      \
    static WEFT_AVX512 V rounded(V x) {                                                                              \
      return _mm512_maskz_roundscale_##s(all, x, FractionBits << 4);                                                 \
    }                                                                                                                \
    template <int Relation>                                                                                          \
    static WEFT_AVX512 Mask compare(V a, V b) {                                                                      \
      return _mm512_cmp_##s##_mask(a, b, Relation);                                                                  \
    }                                                                                                                \
    static WEFT_AVX512 V choose(int mask, V a, V b) { return _mm512_mask_mov_##s(b, static_cast<Mask>(mask), a); }   \
    /* By the lowest bits of each index. */                                                                          \
    static WEFT_AVX512 V look_up(const T* table, __m512i index) {                                                    \
      return _mm512_permutex2var_##s(_mm512_load_##s(table), index, _mm512_load_##s(table + sizeof(V) / sizeof(T))); \
    }                                                                                                                \
  };
WEFT_INSTRUCTIONS(float, __m512, __mmask16, ps)
WEFT_INSTRUCTIONS(double, __m512d, __mmask8, pd)
// NOLINTEND(bugprone-macro-parentheses)

constexpr long double wide_ln2 = 0.693147180559945309417232121458176568L;

/// The coefficients of r^k in log2(1 + r) and in 2^r.
[[maybe_unused]] constexpr long double log2_term(int k) { return (k % 2 == 0 ? -1 : 1) / (k * wide_ln2); }
constexpr long double exp2_term(int k) { return k == 0 ? 1 : exp2_term(k - 1) * wide_ln2 / k; }

/// For x from 1/2 to 2.
[[maybe_unused]] constexpr long double wide_log2(long double x) {
  const long double s = (x - 1) / (x + 1);
  long double sum = 0;
  for (int k = 45; k > 0; k -= 2) sum = sum * s * s + 1.0L / k;
  return 2 * s * sum / wide_ln2;
}

/// For x from 0 to 1.
[[maybe_unused]] constexpr long double wide_exp2(long double x) {
  long double sum = 0;
  for (int k = 25; k >= 0; --k) sum = sum * x + exp2_term(k);
  return sum;
}

template <Real T>
struct Power {
  using I = Avx512<T>;
  using V = typename I::V;
  using Words __attribute__((vector_size(sizeof(V)))) = WordOf<T>;

  static constexpr int table_bits = sizeof(T) == 4 ? 5 : 4;
  static constexpr int entries = 1 << table_bits;

  /// Each entry is a sum of two parts.
  struct alignas(64) Table {
    T high[entries];
    T low[entries];
  };

  /// A number with about twice the precision of `T`.
  struct Sum {
    V high;
    V low;
  };

  /// log2(1 + i / entries). The high parts are short enough to add to an exponent exactly.
  static constexpr Table logarithms = [] {
    constexpr long double unit = sizeof(T) == 4 ? 0x1p-15L : 0x1p-41L;
    Table table{};
    for (int i = 0; i < entries; ++i) {
      // Those near 1 would lose their relative precision when an exponent cancels them.
      const long double x = 1 + static_cast<long double>(i) / entries;
      const long double whole = 2 * i < entries ? 0 : 1;
      const long double rest = 2 * i < entries ? wide_log2(x) : wide_log2(x / 2);
      const long double high = static_cast<long double>(static_cast<index_t>(rest / unit)) * unit;
      table.high[i] = static_cast<T>(whole + high);
      table.low[i] = static_cast<T>(rest - high);
    }
    return table;
  }();

  /// 2^(i / entries).
  static constexpr Table powers = [] {
    Table table{};
    for (int i = 0; i < entries; ++i) {
      const long double power = wide_exp2(static_cast<long double>(i) / entries);
      table.high[i] = static_cast<T>(power);
      table.low[i] = static_cast<T>(power - table.high[i]);
    }
    return table;
  }();

  /// Terms K to `Last` of a power series, over r^K. Pairing them halves the chain of dependent instructions.
  template <long double (*Coefficient)(int), int K, int Last>
  static WEFT_AVX512 V terms(V r) {
    constexpr auto first = static_cast<T>(Coefficient(K));
    constexpr auto second = static_cast<T>(Coefficient(K + 1));
    if constexpr (K == Last) {
      return I::spread(first);
    } else if constexpr (K + 1 == Last) {
      return first + r * second;
    } else {
      return I::fused(r * r, terms<Coefficient, K + 2, Last>(r), first + r * second);
    }
  }

  /// a b + c, for a c that is 0 or larger than the product.
  static WEFT_AVX512 Sum product_plus(V a, V b, V c) {
    const V high = I::fused(a, b, c);
    return {high, I::fused(a, b, c - high)};
  }

  static WEFT_AVX512 Sum plus(const Sum& sum, V small) {
    const V high = sum.high + small;
    return {high, sum.low + ((sum.high - high) + small)};
  }

  /// log2 |x|, for a finite x other than 0.
  static WEFT_AVX512 Sum log2(V x) {
    // |x| = 2^n (1 + r) / inverse, where `inverse` is so short that r is exact.
    const V mantissa = I::mantissa(x);
    const V inverse = I::template rounded<table_bits + 1>(I::rough_inverse(mantissa));
    const V r = I::fused(mantissa, inverse, I::spread(-1));
    const auto index = __m512i(Words(inverse) >> (fraction_width<T> - table_bits));
    const V n = I::exponent(x) - I::exponent(inverse);

    constexpr auto slope = static_cast<T>(log2_term(1));
    constexpr auto slope_low = static_cast<T>(log2_term(1) - slope);
    const Sum linear = product_plus(r, I::spread(slope), n - I::look_up(logarithms.high, index));
    const V rest = r * slope_low - I::look_up(logarithms.low, index);
    const V square = r * r;
    if constexpr (sizeof(T) == 4) {
      return plus(linear, I::fused(square, terms<log2_term, 2, 5>(r), rest));
    } else {
      // Exponents reach 1024, so the square needs two parts as well.
      const Sum quadratic = product_plus(square, I::spread(-slope / 2), linear.high);
      const V lost = I::fused(r, r, -square) * (slope / 2) + square * (slope_low / 2);
      return plus({quadratic.high, linear.low + quadratic.low - lost},
                  I::fused(square * r, terms<log2_term, 3, 12>(r), rest));
    }
  }

  /// 2^(y t), for an exponent of moderate size.
  static WEFT_AVX512 V exp2(V y, const Sum& t) {
    const V shift = I::spread(by_precision<T>(0x1.8p23F, 0x1.8p52) / entries);
    const V shifted = I::fused(y, t.high, shift);
    const V steps = shifted - shift;
    const V r = I::fused(y, t.low, I::fused(y, t.high, -steps));
    const V high = I::look_up(powers.high, __m512i(shifted));
    const V low = I::look_up(powers.low, __m512i(shifted));
    return I::scaled(high + I::fused(high * r, terms < exp2_term, 1, sizeof(T) == 4 ? 3 : 7 > (r), low), steps);
  }

  /// C's results where |x|^y is far out of range or an argument is special, and for negative x.
  static WEFT_AVX512 V mended(V power, V x, V y, int far) {
    const V zero{};
    const V one = I::spread(1);
    const V huge = I::spread(infinity<T>);
    const V nan = I::spread(not_a_number<T>);
    const int shrinks = I::template compare<_CMP_LT_OQ>(I::abs(x), one) ^ I::template compare<_CMP_LT_OQ>(y, zero);
    const V limit = I::choose(shrinks, zero, huge);
    power = I::choose(far, I::choose(I::template compare<_CMP_UNORD_Q>(x, y), nan, limit), power);
    const int unit = I::template compare<_CMP_EQ_OQ>(y, zero) | I::template compare<_CMP_EQ_OQ>(x, one) |
                     (I::template compare<_CMP_EQ_OQ>(x, -one) & I::template compare<_CMP_ORD_Q>(y, y));
    power = I::choose(unit, one, power);

    const int whole = I::template compare<_CMP_EQ_OQ>(I::template rounded<0>(y), y);
    const int odd = whole & I::template compare<_CMP_NEQ_OQ>(I::template rounded<0>(y * T{0.5}), y * T{0.5});
    power = I::choose(odd, V(Words(power) | (Words(x) ^ Words(I::abs(x)))), power);
    const int negative = I::template compare<_CMP_LT_OQ>(x, zero) & I::template compare<_CMP_GT_OQ>(x, -huge);
    return I::choose(negative & ~whole, nan, power);
  }

  static WEFT_AVX512 V of(V x, V y) {
    // The commonest exponent by far.
    if (I::template compare<_CMP_NEQ_UQ>(y, I::spread(2)) == 0) return x * x;
    const Sum logarithm = log2(x);
    const V power = exp2(y, logarithm);
    const int far = I::template compare<_CMP_NLT_UQ>(I::abs(y * logarithm.high), I::spread(2000));
    if ((far | I::template compare<_CMP_LT_OQ>(x, V{})) == 0) return power;
    return mended(power, x, y, far);
  }
};

}  // namespace

// Calls of these appear only when a loop is vectorised, which is too late for a link-time optimiser: hence `used`.
#define WEFT_FORWARD(form, name)                                                                      \
  __attribute__((naked, used)) void forward_##name##_##form() __asm__("_ZGV" #form "vv_weft_" #name); \
  void forward_##name##_##form() { __asm__("jmp _ZGV" #form "vv_" #name "@PLT"); }

WEFT_FORWARD(bN4, powf)
WEFT_FORWARD(bN2, pow)
WEFT_FORWARD(cN8, powf)
WEFT_FORWARD(cN4, pow)
WEFT_FORWARD(dN8, powf)
WEFT_FORWARD(dN4, pow)

#ifdef __clang__
// Clang passes wide vectors in memory unless the whole file is compiled for them, so GCC's code could not call its own.
WEFT_FORWARD(eN16, powf)
WEFT_FORWARD(eN8, pow)
#else
__attribute__((target("avx512f"), used)) __m512 widest_pow(__m512 x, __m512 y) __asm__("_ZGVeN16vv_weft_powf");
__attribute__((target("avx512f"), used)) __m512d widest_pow(__m512d x, __m512d y) __asm__("_ZGVeN8vv_weft_pow");
__m512 widest_pow(__m512 x, __m512 y) { return Power<float>::of(x, y); }
__m512d widest_pow(__m512d x, __m512d y) { return Power<double>::of(x, y); }
#endif

extern "C" float weft_powf(float x, float y) noexcept { return __builtin_powf(x, y); }
extern "C" double weft_pow(double x, double y) noexcept { return __builtin_pow(x, y); }

}  // namespace weft::detail
#endif
