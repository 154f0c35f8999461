/// @file
/// Overlap-save on the host with a transform in each lane of a vector, which is the quicker way for many short ones.
#include <algorithm>

#include "conv/methods.hpp"
#include "conv/overlap_save_rows.hpp"
#include "core/context.hpp"
#include "fft/lane_filter.hpp"
#include "fft/plan_cache.hpp"
#include "host/block_copy.hpp"
#include "host/lane_square.hpp"
#include "host/parallel.hpp"
#include "host/scratch.hpp"
#include "host/workspace.hpp"
#include "signal/stretch.hpp"

namespace weft::detail::convolution {
namespace {

constexpr index_t least_points_per_thread = 1 << 15;

/// `count` reals of each row from `offset` on, and the vectors, `step` reals apart, that hold one real of every row.
template <class Real, class Row>
struct Crossing {
  Row* const* rows;
  index_t offset;
  index_t count;  ///< A multiple of the lanes.
  Real* vectors;
  index_t step;
};

template <class Real, class V>
struct GatherKernel {
  /// Returns whether a value may be wild.
  __attribute__((flatten)) static bool run(const Crossing<Real, const Real>& given) {
    const auto [rows, offset, count, vectors, step] = given;
    // A wild value's square is not finite. Starting from 1 avoids subnormal sums, which some processors are slow at.
    V energy[2] = {V(1), V(1)};
    for (index_t n = 0; n < count; n += V::count) {
      V square[V::count];
      WEFT_UNROLL_FULLY
      for (int i = 0; i < V::count; ++i) {
        square[i] = V::load(rows[i] + (offset + n));
        energy[i % 2].add_product(square[i], square[i]);
      }
      LaneSquare<Real, V>::transpose(square);
      Real* to = vectors + n * step;
      WEFT_UNROLL_FULLY
      for (int i = 0; i < V::count; ++i, to += step) square[i].store(to);
    }
    Real total = 0;
    for (int i = 0; i < V::count; ++i) total += energy[0].vector[i] + energy[1].vector[i];
    return !math::isfinite(total);
  }
};

template <class Real, class V>
struct ScatterKernel {
  __attribute__((flatten)) static void run(const Crossing<Real, Real>& given) {
    const auto [rows, offset, count, vectors, step] = given;
    for (index_t n = 0; n < count; n += V::count) {
      V square[V::count];
      const Real* from = vectors + n * step;
      WEFT_UNROLL_FULLY
      for (int i = 0; i < V::count; ++i, from += step) square[i] = V::load(from);
      LaneSquare<Real, V>::transpose(square);
      WEFT_UNROLL_FULLY
      for (int i = 0; i < V::count; ++i) square[i].store(rows[i] + (offset + n));
    }
  }
};

/// Clears the wild values among `count` vectors, and returns a bit for each lane that had one.
template <class Real>
unsigned tame(Real* vectors, index_t count, int lanes) {
  unsigned wild = 0;
  for (index_t n = 0; n < count; ++n, vectors += lanes) {
    for (int lane = 0; lane < lanes; ++lane) {
      wild |= unsigned{is_wild(vectors[lane])} << lane;
      vectors[lane] = tamed(vectors[lane]);
    }
  }
  return wild;
}

template <class Sample, class Tap>
class LaneOverlapSave {
 public:
  LaneOverlapSave(const Evaluation& evaluation, const Problem& problem, const OverlapSavePlan& plan,
                  const RawTensor& spectra)
      : rows_(problem, plan.blocks, spectra),
        repair_(problem, rows_),
        filter_(evaluation.context().cache<PlanCache<index_t, LaneFilter<Real>>>().get(plan.blocks.length)),
        sample_size_(problem.signal.block.element_size),
        sharing_(plan.sharing_taps),
        pitch_(odd_pitch<Real>(2 * plan.blocks.length)) {}

  void run(const Evaluation& evaluation) const {
    const index_t groups_in_run = ceil_div<index_t>(sharing_, lanes_);
    const index_t groups = rows_.count() / sharing_ * groups_in_run;
    const index_t worthwhile = std::min(groups, rows_.count() * rows_.blocks.length / least_points_per_thread);
    const index_t team = std::clamp<index_t>(worthwhile, 1, evaluation.context().threads());
    const index_t size = lanes_ * pitch_;
    const Workspace buffers(evaluation, 2 * team * size * index_t{sizeof(Real)});
    parallel_ranges(static_cast<int>(team), groups, [&](index_t first, index_t last, int member) {
      Real* const vectors = reinterpret_cast<Real*>(buffers.data()) + 2 * size * member;
      for (index_t group = first; group < last; ++group) {
        const index_t done = group % groups_in_run * lanes_;
        run_group(group / groups_in_run * sharing_ + done, std::min<index_t>(sharing_ - done, lanes_), vectors,
                  vectors + size);
      }
    });
  }

 private:
  using Real = real_t<Sample>;
  using Out = product_t<Sample, Tap>;
  using Rows = BlockRows<Sample, Out>;

  /// `count` transforms from number `first` on. Those that are not whole plain arrays pass through rows of `staged`.
  void run_group(index_t first, index_t count, Real* vectors, Real* staged) const {
    const Blocks& blocks = rows_.blocks;
    const index_t whole = blocks.per_transform * blocks.hop();
    const Real* samples[most_lanes<Real>];
    Real* outputs[most_lanes<Real>];
    unsigned staged_outputs = 0;
    typename Rows::Transform transform = rows_[first];
    const typename Rows::Transform leader = transform;  // the group shares its taps
    for (int lane = 0; lane < lanes_; ++lane) {
      outputs[lane] = staged + lane * pitch_;
      if (lane >= count) {
        samples[lane] = samples[lane - 1];
        continue;
      }
      if (lane > 0 && !step_along_row(transform)) transform = rows_[first + lane];
      samples[lane] = reinterpret_cast<const Real*>(stretch(
          transform.samples, transform.first_sample, blocks.overlap + whole, reinterpret_cast<Sample*>(outputs[lane])));
      if (rows_.out_stride == 1 && transform.outputs == whole) {
        outputs[lane] = reinterpret_cast<Real*>(transform.out);
      } else {
        staged_outputs |= 1U << lane;
      }
    }
    const unsigned wild = gather(vectors, samples) ? tame(vectors, 2 * blocks.length, lanes_) : 0;
    filter_->run(vectors, &leader.spectrum->value, lookahead(first + count));
    scatter(outputs, vectors + 2 * blocks.overlap * lanes_);
    for (int lane = 0; lane < count; ++lane) {
      if ((staged_outputs >> lane & 1U) != 0) unstage(rows_[first + lane], outputs[lane]);
      if ((wild >> lane & 1U) != 0 || leader.has_wild_taps()) repair_(first + lane, 0, whole);
    }
  }

  /// Moves on to the next transform of the row, if there is one. That is quicker than finding it by number.
  bool step_along_row(typename Rows::Transform& transform) const {
    const Blocks& blocks = rows_.blocks;
    const index_t left = blocks.outputs - (transform.first_sample - blocks.first_sample(0)) - transform.outputs;
    if (left == 0) return false;
    transform.first_sample += transform.outputs;
    transform.out += transform.outputs * rows_.out_stride;
    transform.outputs = std::min(transform.outputs, left);
    return true;
  }

  /// What the transforms from number `first` on will touch, if their rows adjoin.
  Lookahead lookahead(index_t first) const {
    if (first == rows_.count()) return {};
    const typename Rows::Transform next = rows_[first];
    const index_t count = lanes_ * next.outputs;
    const index_t start = std::clamp<index_t>(next.first_sample + rows_.blocks.overlap, 0, next.samples.length);
    Lookahead ahead{.outputs = next.out, .output_bytes = rows_.out_stride == 1 ? count * index_t{sizeof(Out)} : 0};
    if (next.samples.stride == 1) {
      ahead.inputs = static_cast<const char*>(next.samples.block) + start * sample_size_;
      ahead.input_bytes = count * sample_size_;
    }
    return ahead;
  }

  /// Returns whether a sample may be wild.
  bool gather(Real* vectors, const Real* const* samples) const {
    const index_t length = rows_.blocks.length;
    if constexpr (is_complex<Sample>) return gather_({samples, 0, 2 * length, vectors, lanes_});
    if constexpr (!Rows::paired) std::fill_n(vectors, 2 * length * lanes_, Real{0});
    bool wild = false;
    for (index_t part = 0; part < rows_.blocks.per_transform; ++part)
      wild |= gather_({samples, part * rows_.blocks.hop(), length, vectors + part * lanes_, 2 * lanes_});
    return wild;
  }

  void scatter(Real* const* outputs, Real* vectors) const {
    const index_t hop = rows_.blocks.hop();
    if constexpr (!Rows::paired) return scatter_({outputs, 0, 2 * hop, vectors, lanes_});
    for (const index_t part : {0, 1}) scatter_({outputs, part * hop, hop, vectors + part * lanes_, 2 * lanes_});
  }

  void unstage(const typename Rows::Transform& transform, const Real* staged) const {
    copy_block(reinterpret_cast<char*>(transform.out), {rows_.out_stride}, reinterpret_cast<const char*>(staged), {},
               {transform.outputs}, sizeof(Out));
  }

  Rows rows_;
  Repair<Sample, Tap> repair_;
  std::shared_ptr<const LaneFilter<Real>> filter_;
  index_t sample_size_;
  index_t sharing_;
  index_t pitch_;
  int lanes_ = widest_lanes<Real>();
  bool (*gather_)(const Crossing<Real, const Real>&) = with_widest_lanes<GatherKernel, Real>();
  void (*scatter_)(const Crossing<Real, Real>&) = with_widest_lanes<ScatterKernel, Real>();
};

}  // namespace

void overlap_save_in_lanes(const Evaluation& evaluation, const Problem& problem, const OverlapSavePlan& plan,
                           const RawTensor& spectra) {
  if (evaluation.dry()) return evaluation.note({"kernel: overlap-save in lanes, blocks of ", plan.blocks.length});
  with_floating_types(problem.types, [&]<class Sample, class Tap>() {
    LaneOverlapSave<Sample, Tap>(evaluation, problem, plan, spectra).run(evaluation);
  });
}

}  // namespace weft::detail::convolution
