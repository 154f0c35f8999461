/// @file
/// Resampling on the host. A vector holds one group of outputs, and each sample is multiplied into all its lanes.
#include <optional>

#include "core/context.hpp"
#include "host/lanes.hpp"
#include "host/parallel.hpp"
#include "host/workspace.hpp"
#include "kernels/host/unroll.hpp"
#include "resample/polyphase.hpp"
#include "signal/stretch.hpp"

namespace weft::detail::resampling {
namespace {

/// Enough independent sums to hide the latency of a multiply-add.
constexpr int sums_in_flight = 8;

constexpr index_t most_table_bytes = index_t{64} << 20;

/// Less work than this, in terms, is not worth a thread.
constexpr index_t terms_per_thread = 1 << 18;

template <class Sample, class Tap>
struct Banded {
  using Real = real_t<Sample>;
  static constexpr int tap_parts = is_complex<Tap> ? 2 : 1;

  /// Frames that are multiplied together. They are numbered through the whole batch.
  static constexpr int team = sums_in_flight / (is_complex<Sample> ? 2 : 1);

  struct Job {
    const Polyphase<Sample, Tap>& problem;
    Bands bands;
    index_t span;      ///< The columns of a frame.
    index_t* columns;  ///< The first of each group.
    Real* table;       ///< `[group][column][real or imaginary][output]`, times the gain.

    index_t group_reals() const { return bands.window * tap_parts * bands.group_outputs; }

    void tabulate(index_t group) const {
      columns[group] = bands.first_column(group);
      Real* to = table + group * group_reals();
      for (index_t c = 0; c < bands.window; ++c, to += tap_parts * bands.group_outputs) {
        index_t k = bands.tap_at(group * bands.group_outputs, columns[group] + c);
        for (int r = 0; r < bands.group_outputs; ++r, k += bands.down) {
          const auto tap = convert<Complex<Real>>(problem.has_tap(k) ? problem.filter[k * problem.tap_stride] : Tap{});
          to[r] = tap.re * problem.gain;
          if constexpr (is_complex<Tap>) to[bands.group_outputs + r] = tap.im * problem.gain;
        }
      }
    }
  };

  struct Frame {
    const Sample* samples;
    Sample* out;
    index_t outputs;  ///< 0 for one that only makes up the team.
    index_t row;
    index_t first_output;
  };

  /// Neighbouring frames of one row overlap, so they are staged together.
  __attribute__((noinline)) static void locate(const Job& job, index_t number, Frame (&frames)[team], Sample* stage) {
    const Bands& bands = job.bands;
    index_t row = number / bands.frames;
    index_t frame = number % bands.frames;
    int f = 0;
    for (; f < team && row < job.problem.rows; ++row, frame = 0) {
      const auto place = job.problem.signals[row];
      const index_t run = lesser<index_t>(team - f, bands.frames - frame);
      const index_t count = (run - 1) * bands.frame_samples + job.span;
      const Sample* const x = stretch(place.samples, bands.origin + frame * bands.frame_samples, count, stage);
      stage += count;
      for (index_t k = 0; k < run; ++k, ++f) {
        const index_t m = (frame + k) * bands.frame_outputs;
        frames[f] = {x + k * bands.frame_samples, job.problem.out + place.out + m * job.problem.out_stride,
                     lesser(bands.frame_outputs, job.problem.outputs - m), row, m};
      }
    }
    for (; f < team; ++f) frames[f] = {frames[0].samples, frames[0].out, 0, 0, 0};
  }

  template <class, class Vector>
  struct Kernel {
    using Sum = Either<is_complex<Sample>, Complex<Vector>, Vector>;
    static constexpr int lanes = Vector::count;

    static void run(const Job& job, index_t first_team, index_t last_team, Sample* stage) {
      for (index_t number = first_team; number < last_team; ++number) {
        Frame frames[team];
        locate(job, number * team, frames, stage);
        Vector zero(0);
        for (index_t group = 0; group < job.bands.groups; ++group) multiply(job, frames, group, zero);
        Real zeros[lanes];
        zero.store(zeros);
        int not_finite = 0;
        for (const Real value : zeros) not_finite |= value != 0 ? 1 : 0;
        if (not_finite != 0) repair(job.problem, frames);
      }
    }

    /// `zero` turns to NaN if an output is not finite.
    static WEFT_INLINE void multiply(const Job& job, const Frame (&frames)[team], index_t group, Vector& zero) {
      Sum sums[team];
      WEFT_UNROLL_FULLY
      for (Sum& sum : sums) sum = Sum{};
      const Real* taps = job.table + group * job.group_reals();
      const index_t end = job.columns[group] + job.bands.window;
      for (index_t c = job.columns[group]; c < end; ++c, taps += tap_parts * lanes) {
        Either<is_complex<Tap>, Complex<Vector>, Vector> column;
        if constexpr (is_complex<Tap>) {
          column.re = Vector::load(taps);
          column.im = Vector::load(taps + lanes);
        } else {
          column = Vector::load(taps);
        }
        WEFT_UNROLL_FULLY
        for (int f = 0; f < team; ++f) add_product(sums[f], frames[f].samples[c], column);
      }
      const index_t stride = job.problem.out_stride;
      WEFT_UNROLL_FULLY
      for (int f = 0; f < team; ++f) {
        const index_t count = lesser<index_t>(frames[f].outputs - group * lanes, lanes);
        if (count <= 0) continue;
        Sample* const out = frames[f].out + group * lanes * stride;
        if (count == lanes && stride == 1) {
          store(sums[f], out, zero);
        } else {
          Sample outputs[lanes];
          store(sums[f], outputs, zero);
          for (index_t r = 0; r < count; ++r) out[r * stride] = outputs[r];
        }
      }
    }

    static WEFT_INLINE void store(const Sum& sum, Sample* to, Vector& zero) {
      if constexpr (is_complex<Sample>) {
        zero = zero + sum.re * Real{0} + sum.im * Real{0};
        Vector::template zip<0>(sum.re, sum.im).store(&to->re);
        Vector::template zip<1>(sum.re, sum.im).store(&to[lanes / 2].re);
      } else {
        zero = zero + sum * Real{0};
        sum.store(to);
      }
    }
  };

  __attribute__((noinline)) static void repair(const Polyphase<Sample, Tap>& problem, const Frame (&frames)[team]) {
    for (const Frame& frame : frames) {
      for (index_t m = 0; m < frame.outputs; ++m) {
        problem.repair(frame.row, frame.first_output + m, frame.out[m * problem.out_stride]);
      }
    }
  }

  static void run(const Evaluation& evaluation, const Polyphase<Sample, Tap>& problem, const Bands& bands,
                  int threads) {
    const index_t teams = ceil_div<index_t>(problem.rows * bands.frames, team);
    const int members = static_cast<int>(lesser<index_t>(threads, teams));
    Job job{problem, bands, bands.first_column(bands.groups - 1) + bands.window, nullptr, nullptr};
    const index_t staged = team * greater(job.span, bands.frames > 1 ? bands.frame_samples : 0);
    WorkspaceLayout layout;
    const auto table = layout.add<Real>(bands.groups * job.group_reals());
    const auto columns = layout.add<index_t>(bands.groups);
    const auto stages = layout.add<Sample>(members * (staged + 64));
    const Workspace memory(evaluation, layout.bytes());
    job.table = table.in(memory.data());
    job.columns = columns.in(memory.data());
    for (index_t group = 0; group < bands.groups; ++group) job.tabulate(group);
    const auto kernel = with_widest_lanes<Kernel, Real>();
    parallel_ranges(members, members, [&](index_t first, index_t last) {
      kernel(job, teams * first / members, teams * last / members, stages.in(memory.data()) + first * (staged + 64));
    });
  }
};

/// `Polyphase::sum` with several partial sums, where all its samples are in an array.
template <class Sample, class Tap>
Sample quick_sum(const Polyphase<Sample, Tap>& problem, const Samples<Sample>& x, index_t m) {
  constexpr int partials = 4;
  const index_t time = problem.phase + m * problem.down;
  const index_t newest = problem.first + time / problem.up;
  const index_t terms = ceil_div(problem.taps - time % problem.up, problem.up);
  if (terms < partials || problem.listed > 0 || !x.is_plain() || !x.holds(newest - terms + 1, terms))
    return problem.sum(x, m);
  const Tap* const taps = problem.filter + time % problem.up * problem.tap_stride;
  const index_t step = problem.up * problem.tap_stride;
  Sample sums[partials] = {};
  index_t j = 0;
  for (; j + partials <= terms; j += partials) {
    WEFT_UNROLL_FULLY
    for (int k = 0; k < partials; ++k) add_product(sums[k], taps[(j + k) * step], x.plain()[newest - j - k]);
  }
  for (; j < terms; ++j) add_product(sums[0], taps[j * step], x.plain()[newest - j]);
  return ((sums[0] + sums[1]) + (sums[2] + sums[3])) * problem.gain;
}

template <class Sample, class Tap>
void sum_separately(const Polyphase<Sample, Tap>& problem, int threads) {
  parallel_ranges(threads, problem.rows * problem.outputs, [&](index_t first, index_t last) {
    for (index_t number = first / problem.outputs; number * problem.outputs < last; ++number) {
      const auto row = problem.signals[number];
      const index_t end = lesser(last - number * problem.outputs, problem.outputs);
      for (index_t m = greater<index_t>(first - number * problem.outputs, 0); m < end; ++m) {
        problem.out[row.out + m * problem.out_stride] = quick_sum(problem, row.samples, m);
      }
    }
  });
}

/// The cheapest frames, unless separate sums are cheaper still. Costs are in cycles.
std::optional<Bands> plan_bands(const Geometry& g, int lanes, int team, int tap_size) {
  if (g.listed > 0) return std::nullopt;
  constexpr double column_cost = 5;
  constexpr double group_cost = 60;
  constexpr double team_cost = 150;
  constexpr double entry_cost = 2;
  double least_cost = static_cast<double>(g.rows * g.outputs) * (1.5 * static_cast<double>(g.terms()) + 20);
  std::optional<Bands> best;
  for (index_t periods = 1; periods <= 64; periods *= 2) {
    const Bands bands(g, periods, lanes);
    const double columns = static_cast<double>(bands.groups) * static_cast<double>(bands.window);
    const double bytes = columns * lanes * tap_size;
    if (bytes > most_table_bytes) break;
    const double misses = bytes > 24 << 10 ? 1.2 : 1;
    const double cost =
        static_cast<double>(ceil_div<index_t>(g.rows * bands.frames, team)) *
            (columns * column_cost * misses + static_cast<double>(bands.groups) * group_cost + team_cost) +
        columns * lanes * entry_cost;
    if (cost >= least_cost) continue;
    least_cost = cost;
    best = bands;
  }
  return best;
}

}  // namespace

template <class Sample, class Tap>
void resample_on_host(const Evaluation& evaluation, const Polyphase<Sample, Tap>& problem) {
  const auto bands = plan_bands(problem, widest_lanes<real_t<Sample>>(), Banded<Sample, Tap>::team, sizeof(Tap));
  evaluation.note({"kernel: resampling ", bands ? "by a banded product" : "by separate sums"});
  if (evaluation.dry()) return;
  const index_t worth = problem.rows * problem.outputs / ceil_div(terms_per_thread, problem.terms()) + 1;
  const auto threads = static_cast<int>(lesser<index_t>(evaluation.context().threads(), worth));
  bands ? Banded<Sample, Tap>::run(evaluation, problem, *bands, threads) : sum_separately(problem, threads);
}

#define WEFT_INSTANTIATE(Sample, Tap) template void resample_on_host(const Evaluation&, const Polyphase<Sample, Tap>&);
WEFT_FOR_EACH_RESAMPLING(WEFT_INSTANTIATE)

}  // namespace weft::detail::resampling
