/// @file
/// Overlap-save on the host, for few or long transforms: each thread takes one at a time through two buffers.
#include <algorithm>

#include "conv/methods.hpp"
#include "conv/overlap_save_rows.hpp"
#include "core/context.hpp"
#include "fft/row_fft.hpp"
#include "host/parallel.hpp"
#include "host/workspace.hpp"
#include "kernels/host/isa.hpp"
#include "signal/stretch.hpp"

namespace weft::detail::convolution {
namespace {

constexpr index_t least_points_per_thread = 1 << 14;

/// Packs `count` samples, and those `hop` later if blocks are paired. Returns whether any was wild.
template <class Sample, bool Paired>
bool pack(Complex<real_t<Sample>>* to, const Sample* from, index_t count, index_t hop) {
  using Real = real_t<Sample>;
  unsigned wild = 0;
  if constexpr (is_complex<Sample>) {
    const auto* const parts = reinterpret_cast<const Real*>(from);
    WEFT_SIMD
    for (index_t n = 0; n < 2 * count; ++n) {
      wild |= unsigned{is_wild(parts[n])};
      reinterpret_cast<Real*>(to)[n] = tamed(parts[n]);
    }
  } else {
    WEFT_SIMD
    for (index_t n = 0; n < count; ++n) {
      const Complex<Real> pair(from[n], Paired ? from[n + hop] : 0);
      wild |= unsigned{is_wild(pair)};
      to[n] = tamed(pair);
    }
  }
  return wild != 0;
}

template <class Real>
void multiply(Complex<Real>* bins, const Complex<Real>* spectrum, index_t count) {
  WEFT_SIMD
  for (index_t k = 0; k < count; ++k) bins[k] *= spectrum[k];
}

/// `to[n * stride] = from[n * Step]`.
template <class T, int Step>
void unpack_part(T* to, index_t stride, const T* from, index_t count) {
  if (stride != 1) {
    for (index_t n = 0; n < count; ++n) to[n * stride] = from[n * Step];
  } else if constexpr (Step == 1) {
    std::copy_n(from, count, to);
  } else {
    WEFT_SIMD
    for (index_t n = 0; n < count; ++n) to[n] = from[n * Step];
  }
}

template <class Sample, class Tap>
class HostOverlapSave {
 public:
  HostOverlapSave(const Evaluation& evaluation, const Problem& problem, const Blocks& blocks, const RawTensor& spectra)
      : rows_(problem, blocks, spectra),
        repair_(problem, rows_),
        forward_(cached_row_fft(evaluation, {FftKind::forward, sizeof(Real), blocks.length, 1})),
        inverse_(cached_row_fft(evaluation, {FftKind::inverse, sizeof(Real), blocks.length, 1})) {}

  void run(const Evaluation& evaluation) const {
    const index_t length = rows_.blocks.length;
    const index_t worthwhile = std::min(rows_.count(), rows_.count() * length / least_points_per_thread);
    const index_t team = std::clamp<index_t>(worthwhile, 1, evaluation.context().threads());
    // An odd number of cache lines apart, so that the two buffers use different cache sets.
    const index_t pitch = length + 40;
    const Workspace buffers(evaluation, 2 * team * pitch * index_t{sizeof(Value)});
    const index_t share = ceil_div(rows_.count(), team);
    parallel_ranges(static_cast<int>(team), team, [&](index_t first_member, index_t last_member) {
      Value* const values = reinterpret_cast<Value*>(buffers.data()) + 2 * first_member * pitch;
      for (index_t number = first_member * share; number < std::min(last_member * share, rows_.count()); ++number) {
        run_transform(number, values, values + pitch);
      }
    });
  }

 private:
  using Real = real_t<Sample>;
  using Value = Complex<Real>;
  using Rows = BlockRows<Sample, product_t<Sample, Tap>>;

  void run_transform(index_t number, Value* values, Value* bins) const {
    const Blocks& blocks = rows_.blocks;
    const typename Rows::Transform transform = rows_[number];
    const index_t span = blocks.length + (Rows::paired ? blocks.hop() : 0);
    const Sample* const samples =
        stretch(transform.samples, transform.first_sample, span, reinterpret_cast<Sample*>(bins));
    const bool wild = pack_(values, samples, blocks.length, blocks.hop());
    forward_->run(bins, values);
    multiply_(bins, &transform.spectrum->value, blocks.length);
    inverse_->run(values, bins);

    const Value* const results = values + blocks.overlap;
    if constexpr (Rows::paired) {
      const auto unpack = Multiversioned<unpack_part<Real, 2>>::best();
      const index_t rest = transform.outputs - blocks.hop();
      unpack(transform.out, rows_.out_stride, &results->re, std::min(transform.outputs, blocks.hop()));
      if (rest > 0) unpack(transform.out + blocks.hop() * rows_.out_stride, rows_.out_stride, &results->im, rest);
    } else {
      unpack_part<Value, 1>(transform.out, rows_.out_stride, results, transform.outputs);
    }
    if (wild || transform.has_wild_taps()) repair_(number, 0, transform.outputs);
  }

  Rows rows_;
  Repair<Sample, Tap> repair_;
  std::shared_ptr<const RowFft> forward_;
  std::shared_ptr<const RowFft> inverse_;
  decltype(&pack<Sample, Rows::paired>) pack_ = Multiversioned<pack<Sample, Rows::paired>>::best();
  decltype(&multiply<Real>) multiply_ = Multiversioned<multiply<Real>>::best();
};

}  // namespace

void overlap_save_on_host(const Evaluation& evaluation, const Problem& problem, const OverlapSavePlan& plan,
                          const RawTensor& spectra) {
  if (evaluation.dry()) return evaluation.note({"kernel: overlap-save in cache, blocks of ", plan.blocks.length});
  with_floating_types(problem.types, [&]<class Sample, class Tap>() {
    HostOverlapSave<Sample, Tap>(evaluation, problem, plan.blocks, spectra).run(evaluation);
  });
}

}  // namespace weft::detail::convolution
