/// @file
/// Counting a resampler's outputs, and handing its work to an executor.
#include <cstdlib>
#include <numeric>

#include "core/dense.hpp"
#include "resample/by_fft.hpp"
#include "signal/time_axis.hpp"

namespace weft::detail::resampling {
namespace {

/// A position in a long stream, times a factor, passes 64 bits.
using Wide = __int128_t;

constexpr index_t most_factor = index_t{1} << 30U;
constexpr index_t most_time = index_t{1} << 62U;

/// How many outputs lie before `time`, which counts upsampled samples.
index_t outputs_before(const Rates& rates, index_t samples, Wide time) {
  const Wide count = time > 0 ? ceil_div<Wide>(time, rates.down) : 0;
  if (count > most_time)
    fail(rates.function, {samples, " samples at rate ", rates.up, "/", rates.down, " are too many"});
  return static_cast<index_t>(count);
}

void check_positive(const char* function, index_t up, index_t down) {
  if (up < 1 || down < 1) fail(function, {"up and down must be at least 1, but are ", up, " and ", down});
}

/// Whether rows are interleaved, so that each would read all the memory.
bool lies_across(const RawTensor& rows) {
  const Layout& layout = rows.layout;
  const index_t length = layout.shape[layout.rank() - 1];
  return length > 1 && std::abs(layout.strides[layout.rank() - 1]) >= 4 && layout.size() >= 4 * length;
}

Geometry geometry_of(const Rates& rates, const Layout& out, const Segment& signal) {
  const index_t outputs = out.shape[out.rank() - 1];
  if (Wide{outputs} * rates.down > most_time) {
    fail(rates.function, {outputs, " outputs at rate ", rates.up, "/", rates.down, " are too many"});
  }
  // It is above -up, since every output that earlier samples settle has been given.
  const auto time =
      static_cast<index_t>(Wide{signal.first_output} * rates.down + rates.delay - Wide{signal.position} * rates.up);
  const index_t first = (time + rates.up) / rates.up - 1;
  return {rates.up,
          rates.down,
          rates.taps,
          first,
          time - first * rates.up,
          outputs,
          out.size() / outputs,
          signal.length() + lesser(signal.history_length(), signal.position),
          rates.listed};
}

}  // namespace

index_t Rates::total(index_t samples) const {
  if (samples == 0) return 0;
  return outputs_before(*this, samples, Wide{samples} * up + (keeps_tail ? taps - up : 0));
}

index_t Rates::ready(index_t samples) const {
  return lesser(outputs_before(*this, samples, Wide{samples} * up - delay), total(samples));
}

index_t Rates::history() const { return (taps - 1) / up; }

Rates upfirdn_rates(const char* function, index_t taps, index_t up, index_t down) {
  check_positive(function, up, down);
  if (greater(up, down) > most_factor) {
    fail(function, {"up and down must be at most ", most_factor, ", but are ", up, " and ", down});
  }
  if (taps < 1) fail(function, {"the filter needs at least one tap"});
  return {.function = function, .up = up, .down = down, .taps = taps, .keeps_tail = true};
}

Rates poly_rates(const char* function, index_t taps, index_t up, index_t down) {
  check_positive(function, up, down);
  const index_t common = std::gcd(up, down);
  Rates rates = upfirdn_rates(function, taps, up / common, down / common);
  rates.keeps_tail = false;
  if (rates.copies()) rates.taps = 1;
  rates.delay = (rates.taps - 1) / 2;
  rates.gain = rates.up;
  return rates;
}

template <class Sample, class Tap>
void resample(const Evaluation& evaluation, const Rates& rates, const RawTensor& out, const Segment& signal,
              const RawTensor& taps, Handle<convolution::KeptSpectra>& kept) {
  if constexpr (is_complex<Tap> && !is_complex<Sample>) {
    for (const int part : {0, 1}) {
      resample<Sample, Sample>(evaluation, rates, component(out, sizeof(Sample), part), signal,
                               component(taps, sizeof(Sample), part), kept);
    }
  } else {
    const Geometry geometry = geometry_of(rates, out.layout, signal);
    const Operands operands{geometry, convolution::types_of<Sample, Tap>, rates.gain, out, signal, taps};
    if (resample_by_fft(evaluation, operands, kept)) return;
    const Polyphase<Sample, Tap> problem{
        geometry,
        {signal, {&out.layout}},
        signal.length() > 1 ? signal.block.layout.strides[signal.block.layout.rank() - 1] : 1,
        signal.length() - geometry.samples,
        reinterpret_cast<const Tap*>(taps.first()),
        taps.layout.strides[0],
        static_cast<real_t<Tap>>(rates.gain),
        reinterpret_cast<Sample*>(out.first()),
        out.layout.strides[out.layout.rank() - 1]};
    if constexpr (has_gpu_backend) {
      if (evaluation.on_gpu()) return resample_on_gpu(evaluation, problem);
    }
    resample_on_host(evaluation, problem);
  }
}

template <class Sample, class Tap>
void resample_along(const Evaluation& evaluation, const Rates& rates, int axis, const RawTensor& out,
                    const Segment& signal, const RawTensor& taps) {
  const RawTensor samples = with_time_last(signal.block, axis);
  const RawTensor outputs = with_time_last(out, axis);
  const Dense from(evaluation, samples, Access::read, lies_across(samples));
  const Dense to(evaluation, outputs, Access::write, lies_across(outputs));
  evaluation.use(taps, Access::read);
  Handle<convolution::KeptSpectra> kept;
  resample<Sample, Tap>(evaluation, rates, to.tensor(), {from.tensor(), signal.format}, taps, kept);
  to.finish();
}

#define WEFT_INSTANTIATE(Sample, Tap)                                                                               \
  template void resample<Sample, Tap>(const Evaluation&, const Rates&, const RawTensor&, const Segment&,            \
                                      const RawTensor&, Handle<convolution::KeptSpectra>&);                         \
  template void resample_along<Sample, Tap>(const Evaluation&, const Rates&, int, const RawTensor&, const Segment&, \
                                            const RawTensor&);
WEFT_FOR_EACH_RESAMPLING(WEFT_INSTANTIATE)
WEFT_INSTANTIATE(float, cf32)
WEFT_INSTANTIATE(double, cf64)

}  // namespace weft::detail::resampling
