/// @file
/// The polyphase channelizer, for whole signals and for streams.
#pragma once

#include "dsl/folding.hpp"
#include "dsl/host_consumer.hpp"
#include "dsl/streaming.hpp"
#include "kernels/channelize/gpu_fused.hpp"

namespace weft {
namespace detail {

/// The precision in which a filter bank works on these element types.
template <class Sample, class Tap>
using bank_real_t = real_t<promote_t<Sample, Tap, float>>;

template <class H>
constexpr void check_prototype() {
  static_assert(H::rank == 1 && Number<typename H::value_type>,
                "weft: a filter bank's taps must be numbers along one axis");
}

template <std::size_t Rank>
Shape<Rank + 1> with_channel_axis(const Shape<Rank>& shape, index_t channels) {
  Dims longer = shape;
  longer.push_back(channels);
  return longer.fixed<Rank + 1>();
}

/// A consumer that reads its transform's result from memory.
template <class Consumer, class Result>
auto with_result(const Consumer& consumer, const Result& result) {
  return change_leaves<Consumer::rank>(consumer, consumer.extents, [&]<class Leaf>(const Leaf& leaf) {
    if constexpr (std::is_same_v<Leaf, Strided<Pending<typename Result::value_type>, Leaf::rank>>) {
      return make_tensor<typename Result::value_type, Leaf::rank>(result.data(), leaf.layout, result.buffer());
    } else {
      return leaf;
    }
  });
}

/// `T` is the type that the signal is converted to.
template <class T, int Rank>
struct Channelize {
  using value_type = Complex<real_t<T>>;
  static constexpr int rank = Rank;
  Shape<Rank> shape;
  ChannelBank bank;

  template <class Run, class X, class H>
  void run(Run& evaluation, const Tensor<value_type, Rank>& out, const X& x, const H& h) const {
    with_problem(evaluation, raw(out), x, h,
                 [&](const ChannelizeProblem& problem) { channelize<T>(evaluation, problem); });
  }

  template <class Out, class Consumer, class X, class H>
  void write(HostEvaluation& evaluation, const Out& out, const Consumer& consumer, const X& x, const H& h) const {
    with_problem(evaluation, raw(out), x, h, [&](const ChannelizeProblem& problem) {
      with_host_consumer(evaluation, consumer, Rank,
                         [&](const HostConsumer& erased) { channelize<T>(evaluation, problem, &erased); });
    });
  }

  template <class Out, class Consumer, class X, class H>
  void write(GpuEvaluation& evaluation, const Out& out, const Consumer& consumer, const X& x, const H& h) const {
    with_problem(evaluation, raw(out), x, h, [&](ChannelizeProblem problem) {
      declare_reads(evaluation, consumer);
#if WEFT_GPU_COMPILER
      if (fuses_channels(evaluation, bank.channels, sizeof(real_t<T>))) {
        const auto writer = writer_of(out, consumer);
        Operand operands[decltype(writer)::count];
        list_operand(out, Rank, operands[0]);
        list_operands(consumer, Rank, operands + 1);
        return launch_fused_channels<T>(evaluation, problem, plan_channels<T>(evaluation, problem), writer, operands);
      }
#endif
      const auto result = temporary<value_type>(evaluation, shape, "a transform's result");
      problem.out = raw(result);
      channelize<T>(evaluation, problem);
      run_kernel(evaluation, out, with_result(consumer, result));
    });
  }

  template <class Run, class X, class H, class Body>
  void with_problem(Run& evaluation, const RawTensor& out, const X& x, const H& h, const Body& body) const {
    using Tap = in_precision_t<typename H::value_type, real_t<T>>;
    const HeldSegment signal = segment_of<T>(evaluation, x);
    const auto taps = materialize<Tap>(evaluation, h, "a filter's taps");
    const ChannelizeProblem problem{bank, signal, raw(taps), is_complex<Tap>, out};
    body(problem);
  }
};

/// The `Filter` of a `Channelizer`.
template <class T, int Rank>
class ChannelizerFilter {
 public:
  using sample_type = T;
  using value_type = Complex<real_t<T>>;
  static constexpr const char* name = "Channelizer";
  static constexpr int output_rank = Rank + 1;

  template <class Exec, class H>
  ChannelizerFilter(const Exec& exec, const H& h, index_t channels, index_t decimation, Channels which)
      : complex_taps_(is_complex<typename H::value_type>) {
    check_prototype<H>();
    bank_ = specify_bank(name, channels, decimation, h.size(), which, !is_complex<T> && !complex_taps_);
    const auto taps = kept_copy<in_precision_t<typename H::value_type, real_t<T>>>(exec, h);
    taps_ = raw(taps);
    owner_ = taps.buffer();
  }

  /// A row is computed when its newest sample arrives, or else by `flush`, whose row reaches back less far.
  index_t history() const { return bank_.taps - 1; }
  index_t ready(index_t samples) const { return samples / bank_.decimation; }
  index_t total(index_t samples) const { return ceil_div(samples, bank_.decimation); }
  Shape<output_rank> output_shape(const Shape<Rank>& shape) const { return with_channel_axis(shape, bank_.kept); }

  template <class Run>
  void run(Run& evaluation, const Tensor<value_type, output_rank>& out, const Segment& segment) const {
    evaluation.use(taps_, Access::read);
    const ChannelizeProblem problem{bank_, segment, taps_, complex_taps_, raw(out)};
    channelize<T>(evaluation, problem);
  }

 private:
  bool complex_taps_;
  ChannelBank bank_;
  RawTensor taps_;
  Handle<Buffer> owner_;
};

}  // namespace detail

/// Splits signals into M evenly spaced channels, each mixed down to zero frequency, filtered by `h` and decimated by D.
///
///     y[t, k] = sum of h[l] x[t D + D - 1 - l] exp(2 pi j k (l - t D) / M)
///
/// The shape goes from `(..., N)` to `(..., ceil(N / D), M)`, and channel k is centred on k / M of the sample rate.
/// The result is `cf64` if `x` or `h` has double precision or integers of 32 bits or more, and otherwise `cf32`.
///
/// - `x` is real or complex, with any strides, and zero outside its range.
/// - `h` is the prototype low-pass filter: real or complex, of any length.
/// - `channels` is M, from 1 to 2^24.
/// - `decimation` is D, which may be below or above M. It defaults to M.
/// - `which` can drop the redundant channels of a real signal and real taps.
/// @ingroup filters
/// @{
template <Expression X, Expression H>
auto channelize_poly(const X& x, const H& h, index_t channels, index_t decimation, Channels which = Channels::all) {
  using Sample = typename X::value_type;
  using Tap = typename H::value_type;
  static_assert(detail::Number<Sample> && X::rank >= 1 && X::rank < max_rank,
                "weft: channelize_poly needs a signal of numbers with 1 to 7 axes");
  detail::check_prototype<H>();
  using Op = detail::Channelize<detail::in_precision_t<Sample, detail::bank_real_t<Sample, Tap>>, X::rank + 1>;
  const detail::ChannelBank bank = detail::specify_bank("channelize_poly", channels, decimation, h.size(), which,
                                                        !detail::is_complex<Sample> && !detail::is_complex<Tap>);
  Shape<X::rank> rows = x.shape();
  rows.back() = rows.back() / decimation + (rows.back() % decimation > 0 ? 1 : 0);
  const Op op{detail::with_channel_axis(rows, bank.kept), bank};
  detail::checked_size("channelize_poly", op.shape);
  return detail::transform(op, x, h);
}
template <Expression X, Expression H>
auto channelize_poly(const X& x, const H& h, index_t channels, Channels which = Channels::all) {
  return channelize_poly(x, h, channels, channels, which);
}
/// @}

/// `channelize_poly` for a signal that arrives in chunks of `Rank` axes. Every D samples complete a row of channels.
///
/// Chunks are converted to `T`, which is float, double, `cf32` or `cf64`, and the taps to its precision. Chunks of
/// signed 8-bit and 16-bit integers are converted as they are read.
/// @ingroup streaming
template <class Exec, class T, int Rank = 1>
class Channelizer : public Streaming<Exec, detail::ChannelizerFilter<T, Rank>, Rank> {
  static_assert(std::is_same_v<detail::real_t<T>, float> || std::is_same_v<detail::real_t<T>, double>,
                "weft: a Channelizer computes in float, double, cf32 or cf64; its chunks may still be integers");

 public:
  /// Takes the arguments of `channelize_poly`, and keeps a copy of `h`, which may be a tensor in any memory.
  template <Expression H>
  Channelizer(const Exec& exec, const H& h, index_t channels, index_t decimation, Channels which = Channels::all)
      : Streaming<Exec, Filter, Rank>(exec, Filter(exec, h, channels, decimation, which)) {}

  /// The same with a decimation of `channels`.
  template <Expression H>
  Channelizer(const Exec& exec, const H& h, index_t channels, Channels which = Channels::all)
      : Channelizer(exec, h, channels, channels, which) {}

 private:
  using Filter = detail::ChannelizerFilter<T, Rank>;
};

}  // namespace weft
