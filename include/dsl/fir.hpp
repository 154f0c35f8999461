/// @file
/// Convolution of a signal that arrives in chunks.
#pragma once

#include "dsl/streaming.hpp"
#include "kernels/conv/problem.hpp"

namespace weft {
namespace detail {

template <class T, int Rank, class Tap>
class FirPolicy {
 public:
  using sample_type = T;
  using value_type = convolution::product_t<T, Tap>;
  static constexpr const char* name = "FirFilter";
  static constexpr int output_rank = Rank;

  template <class Exec, class H>
  FirPolicy(const Exec& exec, const H& h, Mode mode, ConvMethod method)
      : mode_(mode), method_(method), complex_taps_(is_complex<typename H::value_type> || is_complex<Tap>) {
    using Stored = typename H::value_type;
    static_assert(H::rank >= 1 && H::rank <= Rank && Number<Stored>,
                  "weft: a FirFilter's taps must be numbers, with at least one axis and no more than its chunks");
    static_assert(
        !is_complex<Stored> || is_complex<value_type>,
        "weft: real samples with complex taps need FirFilter<Exec, float, Rank, cf32>, or the same in double");
    convolution::check_taps(name, h.shape());
    using Kept = Either<is_complex<Stored>, Complex<real_t<T>>, Tap>;
    const auto taps = kept_copy<Kept>(exec, h);
    taps_ = raw(taps);
    owner_ = taps.buffer();
  }

  index_t history() const { return tap_count() - 1; }
  index_t ready(index_t samples) const {
    return greater<index_t>(samples - convolution::first_output(mode_, tap_count(), tap_count()), 0);
  }
  index_t total(index_t samples) const { return convolution::output_count(mode_, samples, tap_count()); }
  Shape<Rank> output_shape(const Shape<Rank>& shape) const { return shape; }

  template <class Exec>
  void start(const Exec& /*exec*/, const Shape<Rank>& chunk) const {
    convolution::check_stream(name, chunk, taps_.layout.shape);
  }

  void run(const Evaluation& evaluation, const Tensor<value_type, Rank>& out, const Segment& segment) {
    evaluation.use(taps_, Access::read);
    convolution::Types types = convolution::types_of<T, Tap>;
    types.complex_taps = complex_taps_;
    convolution::convolve_chunk(evaluation, mode_, method_, types, raw(out), segment, taps_, spectra_);
  }

 private:
  index_t tap_count() const { return taps_.layout.shape[taps_.layout.rank() - 1]; }

  Mode mode_;
  ConvMethod method_;
  bool complex_taps_;
  RawTensor taps_;
  Handle<Buffer> owner_;
  Handle<convolution::KeptSpectra> spectra_;
};

}  // namespace detail

/// `conv` along the last axis of a signal that arrives in chunks of `Rank` axes.
///
/// Chunks are converted to `T`, which is float, double, `cf32` or `cf64`, and the taps to its precision. The outputs
/// are `T`s too, unless `Tap` is complex, which real samples with complex taps need. In mode `full` each sample
/// completes an output, and `flush` gives the filter's tail.
/// @ingroup streaming
template <class Exec, class T, int Rank = 1, class Tap = detail::real_t<T>>
class FirFilter : public Streaming<Exec, detail::FirPolicy<T, Rank, Tap>, Rank> {
  static_assert(std::is_floating_point_v<detail::real_t<T>> && std::is_same_v<detail::real_t<T>, detail::real_t<Tap>>,
                "weft: a FirFilter computes in float, double, cf32 or cf64; its chunks may still be integers");

 public:
  /// Keeps a copy of `h`, which may be a tensor in any memory. Its leading axes broadcast to those of the chunks.
  template <Expression H>
  FirFilter(const Exec& exec, const H& h, Mode mode = Mode::full, ConvMethod method = ConvMethod::automatic)
      : Streaming<Exec, Policy, Rank>(exec, Policy(exec, h, mode, method)) {}

 private:
  using Policy = detail::FirPolicy<T, Rank, Tap>;
};

}  // namespace weft
