/// @file
/// Overlap-save along two axes.
#include <cmath>

#include "conv/fft2d_steps.hpp"
#include "conv/steps.hpp"
#include "core/context.hpp"
#include "kernels/fft/problem.hpp"

namespace weft::detail::convolution {
namespace {

/// The side of the tiles along one axis, and how many outputs each gives.
struct Side {
  index_t length = 0;
  index_t hop = 0;
  index_t tiles = 0;

  /// `layers` tiles share a transform. Past `cached`, longer sides cost more than their logarithm.
  Side(index_t outputs, index_t taps, index_t layers, double cached) {
    double least = INFINITY;
    for (index_t power = 2; power < 2 * (outputs + taps); power *= 2) {
      for (const index_t candidate : {power, power / 2 * 3}) {
        if (candidate < taps) continue;
        const index_t count = ceil_div(outputs, (candidate - taps + 1) * layers);
        const auto side = static_cast<double>(candidate);
        const double each =
            side * (std::log2(side) + (candidate == power ? 16 : 18) + 6 * std::log2(greater(side / cached, 1.0)));
        const double cost = (static_cast<double>(count) + 0.25) * (each + 300);
        if (cost >= least) continue;
        least = cost;
        length = candidate;
        hop = candidate - taps + 1;
        tiles = count;
      }
    }
  }
};

struct Tiling {
  index_t layers;  ///< 2 for a real problem, whose tiles go in pairs as the parts of a complex one.
  Side rows;
  Side columns;

  Tiling(const Planes& planes, Types types, bool on_gpu)
      : layers(types.complex_out() ? 1 : 2),
        rows(planes.rows.outputs, planes.rows.taps, layers, on_gpu ? 1024 : 256),
        columns(planes.columns.outputs, planes.columns.taps, 1, on_gpu ? 1024 : 256) {}
};

template <class Real>
class Fft2d {
 public:
  Fft2d(const Evaluation& evaluation, const Problem& problem)
      : evaluation_(evaluation),
        planes_(problem),
        tiling_(planes_, problem.types, evaluation.on_gpu()),
        grid_(planes_, tiling_.rows.hop * tiling_.layers, tiling_.columns.hop),
        signal_(parts_of(problem.signal.block, problem.signal.format, problem.types.complex_signal, Planes::of_block)),
        taps_(parts_of(problem.taps, SampleFormat::computed, problem.types.complex_taps, Planes::of_taps)),
        met_wild_(evaluation.temporary(Shape<1>{1}, sizeof(int), "a flag")) {}

  void run() const {
    const bool shared = planes_.shares_taps();
    const index_t per_plane = grid_.count() / planes_.count;
    const index_t batch = lesser(grid_.count(), tiles_at_a_time());
    const Handle<Buffer> signals = allocate(batch);
    const Handle<Buffer> filters = allocate(shared ? 1 : lesser(planes_.count, ceil_div(batch - 1, per_plane) + 1));
    evaluation_.clear({flag(), sizeof(int), {Shape<1>{1}, Shape<1>{1}}, met_wild_.get()});
    Tiles<Real> responses = tiles_in(filters, 0, 0);
    index_t planes_done = 0;
    // An explanation describes one batch.
    for (index_t first = 0; first < (evaluation_.dry() ? 1 : grid_.count()); first += batch) {
      const index_t count = lesser(batch, grid_.count() - first);
      const index_t end_plane = shared ? 1 : (first + count - 1) / per_plane + 1;
      if (end_plane > planes_done) {
        responses.first = first / per_plane;
        transform({planes_, grid_, taps_, responses, false, flag()}, filters, end_plane - responses.first);
        planes_done = end_plane;
      }
      const Tiles<Real> tiles = tiles_in(signals, first, tiling_.layers == 2 ? tiling_.rows.hop : 0);
      transform({planes_, grid_, signal_, tiles, true, flag()}, signals, count);
      step("multiply spectra", Multiply<Real>{grid_, tiles, responses, shared}, count);
      fft(signals, count, FftKind::inverse);
      step("store the tiles of a convolution", Scatter<Real>{planes_, grid_, tiles}, count);
    }
    for (const AddWild<Real>& add :
         {AddWild<Real>{planes_, signal_, taps_, flag()}, {planes_, taps_, signal_, flag()}}) {
      run_step(evaluation_, "add the terms that are not finite, if any", add, planes_.count * add.wild.rows, 0);
    }
  }

 private:
  static Parts<Real> parts_of(const RawTensor& tensor, SampleFormat format, bool complex, Planes::Role role) {
    const int count = complex ? 2 : 1;
    const Layout& layout = tensor.layout;
    const int last = layout.rank() - 1;
    return {tensor.first(),
            format,
            tensor.element_size / count,
            count,
            role,
            layout.shape[last - 1],
            layout.shape[last],
            layout.strides[last - 1],
            layout.strides[last]};
  }

  int* flag() const { return static_cast<int*>(met_wild_->data()); }

  /// As many as stay in the cache from one step to the next.
  index_t tiles_at_a_time() const {
    const index_t bytes = evaluation_.on_gpu() ? index_t{128} << 20 : index_t{evaluation_.context().threads()} << 19;
    return greater<index_t>(bytes / (tiling_.rows.length * tiling_.columns.length * sizeof(Complex<Real>)), 1);
  }

  Dims shape_of(index_t count) const { return Shape<3>{count, tiling_.rows.length, tiling_.columns.length}; }

  Handle<Buffer> allocate(index_t count) const {
    return evaluation_.temporary(shape_of(count), sizeof(Complex<Real>), "the tiles of a convolution");
  }

  Tiles<Real> tiles_in(const Handle<Buffer>& buffer, index_t first, index_t hop) const {
    return {static_cast<Complex<Real>*>(buffer->data()), first, tiling_.rows.length, tiling_.columns.length, hop};
  }

  template <class Step>
  void step(const char* name, const Step& work, index_t count) const {
    run_step(evaluation_, name, work, count * tiling_.rows.length, tiling_.columns.length);
  }

  void fft(const Handle<Buffer>& buffer, index_t count, FftKind kind) const {
    const Dims shape = shape_of(count);
    const RawTensor tiles{buffer->data(), sizeof(Complex<Real>), dense_layout(evaluation_.function(), shape),
                          buffer.get()};
    run_fft(evaluation_, {kind, sizeof(Real), Shape<2>{1, 2}, Shape<2>{shape[1], shape[2]}}, tiles, tiles);
  }

  void transform(const Gather<Real>& gather, const Handle<Buffer>& buffer, index_t count) const {
    step("gather the tiles of a convolution", gather, count);
    fft(buffer, count, FftKind::forward);
  }

  const Evaluation& evaluation_;
  Planes planes_;
  Tiling tiling_;
  TileGrid grid_;
  Parts<Real> signal_;
  Parts<Real> taps_;
  Handle<Buffer> met_wild_;
};

}  // namespace

double fft2d_nanoseconds(const Evaluation& evaluation, const Problem& problem) {
  const Planes planes(problem);
  const Tiling tiling(planes, problem.types, evaluation.on_gpu());
  const auto tiles = static_cast<double>(planes.count * tiling.rows.tiles * tiling.columns.tiles);
  const auto responses = static_cast<double>(planes.shares_taps() ? 1 : planes.count);
  const double lines = (tiles + responses / 2) * static_cast<double>(tiling.rows.length);
  const auto length = static_cast<double>(tiling.columns.length);
  return evaluation.on_gpu() ? 50000 + lines * (0.8 + 0.045 * length) : 3000 + lines * (60 + 4 * length);
}

void run_fft2d(const Evaluation& evaluation, const Problem& problem) {
  if (problem.types.arithmetic == Arithmetic::float32) return Fft2d<float>(evaluation, problem).run();
  Fft2d<double>(evaluation, problem).run();
}

}  // namespace weft::detail::convolution
