/// @file
/// From a call to a job, and the choice of who runs it.
#include "core/context.hpp"
#include "core/dense.hpp"
#include "fft/plan_cache.hpp"
#include "fft/steps.hpp"
#include "kernels/core/accessor.hpp"
#include "spectra/weights.hpp"

namespace weft::detail::spectra {
namespace {

RawTensor with_axis_at(RawTensor tensor, int from, int to) {
  for (int axis = from; axis < to; ++axis) {
    std::swap(tensor.layout.shape[axis], tensor.layout.shape[axis + 1]);
    std::swap(tensor.layout.strides[axis], tensor.layout.strides[axis + 1]);
  }
  return tensor;
}

/// Fills the `lead` samples at each end of dense rows of `samples` from those between.
template <class Real>
struct ExtendEnds {
  Real* data;
  index_t samples;
  index_t lead;
  int parts;
  Boundary boundary;

  WEFT_INLINE void operator()(index_t index) const {
    const index_t place = index / parts;
    Real* const row = data + (place / lead * samples * parts + index % parts);
    const index_t distance = (place % lead + 1) * parts;
    extend(row + lead * parts, -distance);
    extend(row + (samples - lead - 1) * parts, distance);
  }

  WEFT_INLINE void extend(Real* end, index_t outwards) const {
    const Real mirrored = end[-outwards];
    end[outwards] = boundary == Boundary::constant ? *end : boundary == Boundary::even ? mirrored : 2 * *end - mirrored;
  }
};

/// Kernels read rows of unit stride with zeros outside. Any other signal goes to `copy`, which `spec` then describes.
template <class Real>
RawTensor plain_signal(const Evaluation& evaluation, Spec& spec, const RawTensor& signal, Temporary& copy) {
  const index_t lead = spec.boundary == Boundary::zeros ? 0 : spec.lead;
  if (lead == 0 && has_unit_stride(signal)) return signal;
  const int last = signal.layout.rank() - 1;
  Dims shape = signal.layout.shape;
  shape[last] += 2 * lead;
  copy = Temporary(evaluation, shape, signal.element_size, "the signal in plain rows");
  evaluation.copy(part_of(copy, last, lead, lead + spec.samples), signal);
  spec.samples = shape[last];
  spec.lead -= lead;
  if (lead > 0) {
    const ExtendEnds<Real> ends{static_cast<Real*>(copy.data), spec.samples, lead, spec.complex ? 2 : 1, spec.boundary};
    for_each_index(evaluation, "extending the ends", shape.product() / spec.samples * lead * ends.parts, ends);
  }
  return copy;
}

template <class Real>
Handle<Buffer> weights_of(const Evaluation& evaluation, const WeightsKey& key, const RawTensor& window = {}) {
  if (window.layout.rank() > 0) return Weights<Real>(key, evaluation, window).buffer;
  if (evaluation.dry()) return {};
  return evaluation.context().cache<PlanCache<WeightsKey, Weights<Real>>>().get(key, evaluation)->buffer;
}

/// `signal` ends with time. `spectra` ends with frequency, and then time unless the function is `welch`.
template <class Real>
Job<Real> job_of(const Spec& spec, const RawTensor& signal, const RawTensor& spectra, const Handle<Buffer>& weights) {
  const int axis = signal.layout.rank() - 1;
  const auto stride = [](const RawTensor& tensor, int along) {
    return along < tensor.layout.rank() ? tensor.layout.strides[along] * (tensor.element_size / index_t{sizeof(Real)})
                                        : 0;
  };
  const auto length = static_cast<double>(spec.length);
  Job<Real> job{};
  static_cast<Spec&>(job) = spec;
  job.batch = BatchLoops({signal}, {&spectra.layout, spectra.layout.rank() - axis}, {});
  job.signal = reinterpret_cast<Real*>(signal.first());
  job.sample_stride = stride(signal, axis);
  job.spectra = reinterpret_cast<Real*>(spectra.first());
  job.bin_stride = stride(spectra, axis);
  job.segment_stride = stride(spectra, axis + 1);
  job.window = weights ? static_cast<const Real*>(weights->data()) : nullptr;
  job.per_segment = 1 / static_cast<double>(spec.segments);
  job.centre = static_cast<Real>((length - 1) / 2);
  job.per_sample = static_cast<Real>(1 / length);
  job.per_tilt = static_cast<Real>(spec.length > 1 ? 12 * length / (length * length - 1) : 0);
  return job;
}

/// A temporary with the shape of `spectra`, whose last axis is time, but with neighbouring bins together in memory.
[[maybe_unused]] Temporary turned_like(const Evaluation& evaluation, const RawTensor& spectra) {
  const int last = spectra.layout.rank() - 1;
  const Dims shape = with_axis_at(spectra, last - 1, last).layout.shape;
  Temporary turned(evaluation, shape, spectra.element_size, "spectra with their bins together");
  turned.layout = with_axis_at(turned, last - 1, last).layout;
  return turned;
}

/// Whether a GPU's block holds so few segments that moving their bins across memory costs more than a transposition.
template <class Real>
bool is_better_turned(const Job<Real>& job, bool by_chirp = false) {
  const index_t bytes = job.points * sizeof(Real);
  if (job.function == Function::welch || !job.across()) return false;
  return job.function == Function::istft ? job.complex && bytes > 16384 : bytes > (by_chirp ? 1024 : 8192);
}

template <class Real>
void analyse_on_gpu(const Evaluation& evaluation, const Job<Real>& job) {
  if (!analyse_in_blocks(evaluation, job) && !average_in_parts(evaluation, job)) analyse_in_chunks(evaluation, job);
}

template <class Real>
void analyse(const Evaluation& evaluation, Spec spec, const RawTensor& out, const RawTensor& in,
             const RawTensor& window) {
  const int last = in.layout.rank() - 1;
  const Handle<Buffer> weights = weights_of<Real>(evaluation, WeightsKey(spec), window);
  Temporary copy;
  const RawTensor signal = plain_signal<Real>(evaluation, spec, with_axis_at(in, spec.axis, last), copy);
  const RawTensor spectra = with_axis_at(out, spec.axis, last);
  const Job<Real> job = job_of<Real>(spec, signal, spectra, weights);
  if (!evaluation.on_gpu()) return analyse_on_host(evaluation, job);
  if constexpr (has_gpu_backend) {
    if (!is_better_turned(job, takes_chirp(evaluation, job))) return analyse_on_gpu(evaluation, job);
    const Temporary turned = turned_like(evaluation, spectra);
    analyse_on_gpu(evaluation, job_of<Real>(spec, signal, turned, weights));
    evaluation.copy(spectra, turned);
  }
}

template <class Real>
void synthesise(const Evaluation& evaluation, const Spec& spec, const RawTensor& out, const RawTensor& in,
                const RawTensor& window) {
  const Handle<Buffer> weights = weights_of<Real>(evaluation, WeightsKey(spec), window);
  const Job<Real> job = job_of<Real>(spec, out, in, weights);
  if (!evaluation.on_gpu()) return synthesise_on_host(evaluation, job);
  if constexpr (has_gpu_backend) {
    if (!is_better_turned(job)) return synthesise_on_gpu(evaluation, job, with_axis_at(in, spec.axis, spec.axis + 1));
    const Temporary turned = turned_like(evaluation, in);
    evaluation.copy(turned, in);
    synthesise_on_gpu(evaluation, job, with_axis_at(turned, spec.axis, spec.axis + 1));
  }
}

}  // namespace

#ifdef WEFT_HAS_GPU
template <class Real>
void average_powers(const Evaluation& evaluation, const RawTensor& out, const RawTensor& rows) {
  const int last = rows.layout.rank() - 1;
  Spec spec{};
  spec.function = Function::welch;
  spec.complex = true;
  spec.detrend = Detrend::none;
  spec.length = spec.points = spec.bins = spec.hop = out.layout.shape[last];
  spec.samples = rows.layout.shape[last];
  spec.segments = spec.samples / spec.length;
  // At this rate, a density leaves a window of ones as it is.
  spec.scaling = Scaling::density;
  spec.fs = 1 / static_cast<double>(spec.length);
  WeightsKey ones(spec);
  ones.taper = 0;
  const Handle<Buffer> weights = weights_of<Real>(evaluation, ones);
  analyse_on_gpu(evaluation, job_of<Real>(spec, rows, out, weights));
}

template void average_powers<float>(const Evaluation&, const RawTensor&, const RawTensor&);
template void average_powers<double>(const Evaluation&, const RawTensor&, const RawTensor&);
#endif

void run(const Evaluation& evaluation, const Spec& spec, const RawTensor& out, const RawTensor& in,
         const RawTensor& window) {
  const bool single = spec.real_size == sizeof(float);
  if (spec.function == Function::istft) {
    (single ? synthesise<float> : synthesise<double>)(evaluation, spec, out, in, window);
  } else {
    (single ? analyse<float> : analyse<double>)(evaluation, spec, out, in, window);
  }
}

}  // namespace weft::detail::spectra
