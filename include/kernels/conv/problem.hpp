/// @file
/// A convolution of tensors in memory, without its types, and the entry to its compiled kernels.
#pragma once

#include "kernels/signal/segment.hpp"

namespace weft {

/// Which outputs of a convolution of N samples with K taps are kept.
/// @ingroup filters
enum class Mode : std::uint8_t {
  full,   ///< All N + K - 1.
  same,   ///< The N at the centre, from number (K - 1) / 2 on.
  valid,  ///< The |N - K| + 1 for which the shorter operand lies wholly within the longer.
};

/// How a convolution is computed. The methods agree to rounding.
/// @ingroup filters
enum class ConvMethod : std::uint8_t {
  automatic,  ///< Whichever should be faster.
  direct,     ///< The sum as it is written.
  fft,        ///< Overlap-save.
};

namespace detail::convolution {

/// What a convolution computes in. `exact` is int64, which wraps.
enum class Arithmetic : std::uint8_t { float32, float64, exact };

struct Types {
  Arithmetic arithmetic = Arithmetic::float32;
  bool complex_signal = false;
  bool complex_taps = false;
  int signal_bits = 64;  ///< Of the integers that were widened for exact arithmetic.
  int tap_bits = 64;

  bool complex_out() const { return complex_signal || complex_taps; }
};

template <class Sample, class Tap>
inline constexpr Types types_of{Whole<Tap>                             ? Arithmetic::exact
                                : sizeof(real_t<Tap>) == sizeof(float) ? Arithmetic::float32
                                                                       : Arithmetic::float64,
                                is_complex<Sample>, is_complex<Tap>};

/// The type of an output, for a sample and a tap of one precision.
template <class Sample, class Tap>
using product_t = Either<is_complex<Tap>, Tap, Sample>;

/// A list of the spectra that overlap-save has made, for later calls with taps that have not changed.
struct KeptSpectra : Counted {
  struct Key {
    const void* first_tap;
    index_t tap_count;  ///< The phases of a filter that repeats one tap differ only in this.
    index_t length;
    bool in_parts;

    bool operator==(const Key&) const = default;
  };

  Key key{};
  Handle<Buffer> bins;
  Handle<KeptSpectra> next;
};

/// Along the last axis, `out[i] = sum of taps[k] signal[first + i - k]`, over the k for which that sample exists.
/// With two axes, the one before the last is convolved likewise, from `first_row`.
///
/// The tensors have one rank, one batch shape and any strides: 0 along a batch axis that shares an operand.
struct Problem {
  RawTensor out;   ///< Not empty. It overlaps nothing else.
  Segment signal;  ///< Indexed from the block's first sample. Its position is not used, and only one axis has history.
  RawTensor taps;  ///< At least one.
  Types types;
  index_t first = 0;
  int axes = 1;
  index_t first_row = 0;
  Handle<KeptSpectra>* kept = nullptr;  ///< Null unless the same taps come again.

  int last_axis() const { return out.layout.rank() - 1; }
  index_t output_count() const { return out.layout.shape[last_axis()]; }
  index_t tap_count() const { return taps.layout.shape[last_axis()]; }
};

/// What a call asks for, once its shapes have been checked.
struct Spec {
  Dims shape;    ///< Of the result.
  int axis = 0;  ///< Of the result: the last, if two are convolved.
  int axes = 1;
  Mode mode = Mode::full;
  ConvMethod method = ConvMethod::automatic;
  bool reverse_taps = false;
};

/// Throws, naming `function`, unless operands of these shapes can be convolved.
Spec specify(const char* function, const Dims& signal, const Dims& taps, int axes, index_t axis, Mode mode,
             ConvMethod method);

/// Throws if a stream has no taps.
void check_taps(const char* function, const Dims& taps);

/// Throws unless the taps' leading axes broadcast to those of a stream's chunk.
void check_stream(const char* function, const Dims& chunk, const Dims& taps);

/// How many outputs a mode keeps along one axis.
index_t output_count(Mode mode, index_t samples, index_t taps);

/// The number of the mode's first output among those of mode `full`.
index_t first_output(Mode mode, index_t samples, index_t taps);

/// Runs `spec` on operands with the shapes that it was made from.
void convolve(const Evaluation& evaluation, const Spec& spec, Types types, const RawTensor& out, const Segment& signal,
              const RawTensor& taps);

/// The same for the next outputs of a stream, along the last axis.
void convolve_chunk(const Evaluation& evaluation, Mode mode, ConvMethod method, Types types, const RawTensor& out,
                    const Segment& signal, const RawTensor& taps, Handle<KeptSpectra>& kept);

/// Runs `problem`, choosing the method if that is `automatic`.
void solve(const Evaluation& evaluation, const Problem& problem, ConvMethod method);

}  // namespace detail::convolution
}  // namespace weft
