/// @file
/// The plan of a block FFT: its radices, which thread does what, and where the values sit in shared memory.
#pragma once

#include "kernels/core/divider.hpp"
#include "kernels/core/evaluation.hpp"
#include "kernels/gpu/launch.hpp"
#include "kernels/math/complex.hpp"

namespace weft::detail {

/// A complex number that a GPU moves with one instruction.
template <class Real>
struct alignas(2 * sizeof(Real)) AlignedComplex {
  Complex<Real> value;
};

/// The longest block FFT, whatever the shared memory.
inline constexpr int max_block_fft_length = 1 << 15;
inline constexpr int max_fft_radix = 16;

/// The most that a length's prime factors above 7 may multiply to. They form one pass: see `matrix_butterfly.hpp`.
inline constexpr int max_matrix_radix = 127;

/// The pairs of outputs that one thread sums in that pass.
inline constexpr int matrix_group = 8;

/// The most values that a thread takes at once in a pass that only copies.
inline constexpr int max_copied = 8;

/// The most threads in a block FFT: as many as leave each 80 registers in float and 128 in double. With 64, a
/// radix-16 pass spills, which costs more than the extra threads gain.
WEFT_FN constexpr int max_block_fft_threads(std::size_t real_size) { return real_size == sizeof(float) ? 768 : 512; }

/// A count that kernels divide by.
struct Count {
  int value = 1;
  Divider<std::uint32_t> divider{1};

  Count() = default;
  explicit Count(int count) : value(count), divider(count) {}

  WEFT_INLINE int quotient(int n) const { return static_cast<int>(divider.quotient(n)); }
};

/// One pass splits each sequence of `radix * span` values into `radix` sequences of `span` values, in place.
struct BlockFftPass {
  Count radix;
  Count span;
  int butterflies = 0;    ///< In one row.
  int stride = 0;         ///< Between a butterfly's values in shared memory.
  int first_twiddle = 0;  ///< Where this pass's part of the table starts.
  int full = 0;           ///< The butterflies that have `radix` values. Later ones have one less.
  bool copies = false;    ///< Whether it only moves a row between the accessors and shared memory.

  WEFT_INLINE unsigned values_of(int butterfly) const { return radix.value - (butterfly < full ? 0 : 1); }
};

/// Where a butterfly's first value is within its row's shared memory, and which twiddles it takes.
struct ButterflyPlace {
  int position;
  int twiddle;
};

/// A thread's row within the block, and the first of its butterflies in that row.
struct ThreadPlace {
  int row;
  int butterfly;
};

/// How a block shares a last pass whose radix has prime factors above 7. Neighbouring threads take the same group of
/// outputs in neighbouring butterflies, so that they read the same roots.
struct MatrixPass {
  int groups = 0;     ///< In a butterfly. 0 if there is no such pass.
  Count butterflies;  ///< In one row.
  Count lanes;        ///< The butterflies that the block takes at once.
  int ordered = 0;    ///< Where the outputs start within a row's shared memory.

  /// For a butterfly that is counted through all the block's rows.
  WEFT_INLINE ThreadPlace place(int number) const {
    const int row = butterflies.quotient(number);
    return {row, number - row * butterflies.value};
  }
};

/// What a caller asks of a block FFT.
struct BlockFftRequest {
  int length = 0;
  std::size_t real_size = sizeof(float);
  std::size_t shared_bytes = 0;  ///< The most that the transform may use.
  bool inverse = false;          ///< The exponent's sign only: the writer scales.
  bool reads_across = false;     ///< Whether the input's rows are closer together than the values of one row.
  bool writes_across = false;    ///< The same for the output.
  bool sixteens = false;         ///< Radix 16 in every pass but the last, for a `PowerOfTwoFft`.
  bool in_tile = false;          ///< The rows start and end in shared memory, and the caller runs each pass in place.

  bool operator==(const BlockFftRequest&) const = default;
};

/// A decimation-in-frequency FFT of a few rows in one block. All of it is run-time data.
///
/// The first pass splits a row into `radix` pieces, `pitch` apart. Later passes give neighbouring threads
/// neighbouring pieces, so an odd pitch spreads them over the banks, and they share their twiddles:
///
///     row 0: | piece 0 .| piece 1 .| ... | piece 15 .|..  row 1: | piece 0 .| ...
///            <- pitch -->
///            <----------------- row_pitch ---------------->
///
/// A matrix pass leaves its outputs in order after the pieces. One more pass then copies them to the writer, and if no
/// other pass precedes it, one copies from the reader.
struct BlockFft {
  static constexpr int max_passes = 6;

  int length = 0;
  int pass_count = 0;  ///< Without the one that copies to the writer.
  BlockFftPass passes[max_passes];
  MatrixPass matrix;
  Count rows;             ///< In a block.
  Count threads_per_row;  ///< They take a row's butterflies in turn.
  int row_pitch = 0;
  bool inverse = false;
  bool reads_across = false;
  bool writes_across = false;
  std::size_t shared_bytes = 0;
  const void* twiddles = nullptr;  ///< In the memory of whoever runs the passes.

  WEFT_INLINE int threads() const { return rows.value * threads_per_row.value; }
  Grid grid(index_t row_count) const { return {ceil_div<index_t>(row_count, rows.value), threads(), shared_bytes}; }

  WEFT_INLINE int last_pass() const { return matrix.groups > 0 ? pass_count : pass_count - 1; }
  WEFT_INLINE bool is_matrix(int pass) const { return matrix.groups > 0 && pass == pass_count - 1; }

  /// Neighbouring threads take whatever is neighbouring in the output in the last pass, and else in the input.
  WEFT_INLINE ThreadPlace thread_place(int pass, int thread) const {
    const bool across = pass > 0 && pass == last_pass() ? writes_across : reads_across;
    const Count inner = across ? rows : threads_per_row;
    const int slow = inner.quotient(thread);
    const int fast = thread - slow * inner.value;
    return across ? ThreadPlace{fast, slow} : ThreadPlace{slow, fast};
  }

  /// Butterfly b reads the inputs `b + k * butterflies` in the first pass, and writes those outputs in the last.
  WEFT_INLINE ButterflyPlace butterfly_place(int pass, int butterfly) const {
    if (pass == 0) return {butterfly, butterfly};
    int rest = passes[0].radix.quotient(butterfly);
    int position = (butterfly - rest * passes[0].radix.value) * passes[0].stride;
    if (pass < pass_count - 1) {
      const Count span = passes[pass].span;
      const int sequence = span.quotient(rest);
      const int index = rest - sequence * span.value;
      return {position + sequence * span.value * passes[pass].radix.value + index, index};
    }
    // The output's index holds the position's digits in reverse order.
    WEFT_NO_UNROLL
    for (int earlier = 1; earlier < pass; ++earlier) {
      const int higher = passes[earlier].radix.quotient(rest);
      position += (rest - higher * passes[earlier].radix.value) * passes[earlier].stride;
      rest = higher;
    }
    return {position, 0};
  }

  /// The same in a pass that copies.
  WEFT_INLINE ButterflyPlace copy_place(int pass, int butterfly) const {
    return {(pass == 0 ? 0 : matrix.ordered) + butterfly, 0};
  }
};

/// The plan of `power_of_two.hpp`. Its rows lie in shared memory as those of a `BlockFft` do.
struct PowerOfTwoFft {
  static constexpr int least_bits = 8;
  static constexpr int most_bits = 14;

  int bits = least_bits;  ///< The base-2 logarithms of the length,
  int thread_bits = 4;    ///< of the threads that take a row's butterflies in turn,
  int row_bits = 3;       ///< and of the rows in a block.
  const void* twiddles = nullptr;

  /// Blocks have 128 or 256 threads, so that three or more overlap on a multiprocessor, unless one fills it.
  static WEFT_INLINE constexpr PowerOfTwoFft of(int length_bits, const void* table) {
    const int threads = length_bits == most_bits ? 9 : lesser(length_bits - 4, 8);
    return {length_bits, threads, greater(7 - threads, 0), table};
  }

  WEFT_INLINE constexpr int length() const { return 1 << bits; }
  WEFT_INLINE constexpr int butterflies() const { return length() >> 4; }
  WEFT_INLINE constexpr int inner_passes() const { return (bits - 5) >> 2; }
  WEFT_INLINE constexpr int last_radix() const { return 2 << ((bits - 1) & 3); }
  WEFT_INLINE constexpr int threads_per_row() const { return 1 << thread_bits; }
  WEFT_INLINE constexpr int threads() const { return threads_per_row() << row_bits; }
  WEFT_INLINE constexpr int pitch() const { return butterflies() + 1; }
  WEFT_INLINE constexpr int row_pitch() const { return max_fft_radix * pitch(); }

  Grid grid(index_t row_count, std::size_t real_size) const {
    return {ceil_div(row_count, index_t{1} << row_bits), threads(), 2 * real_size * row_pitch() << row_bits};
  }
};

/// A butterfly needs a root's powers 1 to 15. The table holds 1, 2, 3, 4, 8 and 12, and each other power is the
/// product of two of these, which takes one rounding where a recurrence would take up to 14.
WEFT_FN constexpr bool is_stored_power(int power) { return power < 4 || power % 4 == 0; }
WEFT_FN constexpr int stored_power_row(int power) { return power < 4 ? power - 1 : power / 4 + 2; }

/// What is left of a positive `length` without its factors 2, 3, 5 and 7.
index_t rough_factor(index_t length);

/// Whether that is at most `max_matrix_radix`, and `rows` rows of `length` fit in `shared_bytes`.
bool fits_block_fft(index_t length, std::size_t real_size, std::size_t shared_bytes, int rows = 1,
                    bool in_tile = false);

/// A plan, and the owner of its twiddles. Keep it until the kernel has been launched.
struct PreparedBlockFft {
  BlockFft plan;
  Handle<Buffer> table;
};

/// The plan for a request that fits, from a GPU executor's cache. A dry run gets no twiddles.
PreparedBlockFft prepare_block_fft(const Evaluation& evaluation, const BlockFftRequest& request);

/// Whether `length` is a power of two that a `PowerOfTwoFft` can hold in `shared_bytes`.
bool fits_power_of_two_fft(index_t length, std::size_t real_size, std::size_t shared_bytes);

struct PreparedPowerOfTwoFft {
  PowerOfTwoFft plan;
  Handle<Buffer> table;
};

/// As `prepare_block_fft`, for a length that fits the device.
PreparedPowerOfTwoFft prepare_power_of_two_fft(const Evaluation& evaluation, index_t length, std::size_t real_size);

}  // namespace weft::detail
