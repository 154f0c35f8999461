/// @file
/// Cutting a recurrence into chunks that run side by side, each in the ordinary way.
///
/// A first pass runs every chunk from a guess at its state. The recurrence is linear, so the error of each guess
/// follows from the one before: `error[i + 1] = A^length error[i] + end[i] - guess[i + 1]`. A second pass runs from the
/// corrected states.
///
/// If the filter soon forgets, a chunk makes its guess by warming up on the samples before it, and the first pass
/// writes the outputs. The rest is then skipped, unless a NaN or a steep fade has left some guess in doubt.
#pragma once

#include <cfloat>

#include "iir/recurrence.hpp"
#include "iir/transitions.hpp"
#include "kernels/iir/problem.hpp"

namespace weft::detail::iir {

/// The pairs of sample and coefficient that have kernels.
#define WEFT_FOR_EACH_RECURSION(X) \
  X(float, float) X(cf32, float) X(cf32, cf32) X(double, double) X(cf64, double) X(cf64, cf64)

/// Chunks and warm-ups are multiples of this, and so of each executor's tile.
inline constexpr index_t chunk_granule = 128;

/// Chunk i of a row gives the outputs from `warm_up + i length` on, and chunk 0 also those before.
struct Split {
  index_t chunks = 1;  ///< In each row.
  index_t length = 0;  ///< Two to the `level`, if there are several.
  int level = 0;
  index_t warm_up = 0;
  double residue = 0;  ///< See `Transitions`.
};

/// The states at the start of each chunk, as `[row][chunk][real or imaginary][delay]`.
struct Carries {
  double* guesses;
  double* errors;  ///< The first pass leaves the previous chunk's last state here.
  int* doubt;      ///< Set if a guess by warming up may be wrong.
  index_t width;   ///< Of one state.
  Powers powers;

  /// Adds component `k` of A^(2^level) times the error at chunk `from` to that at `to`. They count through all rows.
  WEFT_INLINE void carry(int level, index_t from, index_t to, int k) const {
    const int part = k < powers.size ? 0 : powers.size;
    powers.apply(level, k - part, errors + from * width + part, errors[to * width + k]);
  }
};

template <class Sample, class Coefficient>
struct Pass {
  Recurrence<Coefficient> recurrence;
  FilterRows<Sample> rows;  ///< Their `taps` are the initial states.
  index_t length;
  Sample* out;
  index_t out_stride;
  int delays;  ///< Of all stages.
  int stage_delays;
  const Sample* initial_state;
  index_t stage_stride;
  index_t delay_stride;
  Sample* final_state;
  bool rows_first;  ///< Whether neighbouring lanes take neighbouring rows, and not neighbouring chunks.
  Split split;
  Carries carries;
  bool guesses;  ///< Whether this is the first of two passes.

  WEFT_INLINE index_t lanes() const { return rows.count() * split.chunks; }
  WEFT_INLINE bool writes() const { return !guesses || split.warm_up > 0; }

  /// Whether a second pass, and the corrections before it, have anything to do.
  WEFT_INLINE bool is_needed() const { return guesses || split.warm_up == 0 || *carries.doubt != 0; }
};

/// One chunk's part in a pass. Its time counts from its first sample.
template <class Sample, class Coefficient>
struct Lane {
  using Real = real_t<Sample>;

  Samples<Sample> samples;
  index_t begin;   ///< In the row.
  index_t count;   ///< 0 for a lane past the last.
  index_t silent;  ///< The samples at its start whose outputs are dropped.
  Sample* out;     ///< At time 0.
  index_t row;
  index_t chunk;
  index_t initial;
  double forgotten;  ///< The largest part of the state that the next chunk's guess leaves out.

  Lane() = default;

  WEFT_INLINE Lane(const Pass<Sample, Coefficient>& pass, index_t number) : forgotten(0) {
    const Split& split = pass.split;
    const index_t inner = pass.rows_first ? pass.rows.count() : split.chunks;
    const index_t lane = lesser(number, pass.lanes() - 1);
    row = pass.rows_first ? lane % inner : lane / inner;
    chunk = pass.rows_first ? lane / inner : lane % inner;
    const auto place = pass.rows[row];
    samples = place.samples;
    initial = place.taps;
    const index_t start = chunk > 0 ? split.warm_up + chunk * split.length : 0;
    silent = pass.guesses && chunk > 0 ? split.warm_up : 0;
    begin = start - silent;
    count = lane == number ? lesser(split.warm_up + (chunk + 1) * split.length, pass.length) - begin : 0;
    out = pass.out + place.out + begin * pass.out_stride;
  }

  /// `state` has `load(delay)` and `store(delay, value)`, here and below.
  template <class Delays>
  WEFT_INLINE void start(const Pass<Sample, Coefficient>& pass, const Delays& state) const {
    for (int k = 0; k < pass.recurrence.stored_delays; ++k) state.store(k, Sample{});
    if (count == 0 || (chunk == 0 ? pass.initial_state == nullptr : pass.guesses)) return;
    for (int k = 0; k < pass.delays; ++k) {
      if (chunk == 0) {
        const index_t offset = k / pass.stage_delays * pass.stage_stride + k % pass.stage_delays * pass.delay_stride;
        state.store(k, pass.initial_state[initial + offset]);
        continue;
      }
      const auto corrected = [&](index_t at) {
        return static_cast<Real>(pass.carries.guesses[at] + pass.carries.errors[at]);
      };
      if constexpr (is_complex<Sample>) {
        state.store(k, Sample(corrected(slot(pass) + k), corrected(slot(pass) + pass.delays + k)));
      } else {
        state.store(k, corrected(slot(pass) + k));
      }
    }
  }

  /// Call at the start of each tile that it has samples in.
  template <class Delays>
  WEFT_INLINE void reach(const Pass<Sample, Coefficient>& pass, index_t time, const Delays& state) {
    if (!pass.guesses) return;
    if (time == pass.split.warm_up) record(pass, pass.carries.guesses + slot(pass), state);
    if (time != pass.split.length) return;
    // A sum, unlike a maximum, keeps a NaN.
    for (int k = 0; k < pass.delays; ++k) forgotten += size_of(state.load(k));
  }

  /// Call after its last sample.
  template <class Delays>
  WEFT_INLINE void finish(const Pass<Sample, Coefficient>& pass, const Delays& state) const {
    if (chunk + 1 == pass.split.chunks) {
      if (pass.final_state == nullptr) return;
      for (int k = 0; k < pass.delays; ++k) pass.final_state[row * pass.delays + k] = state.load(k);
    } else if (pass.guesses) {
      record(pass, pass.carries.errors + slot(pass) + pass.carries.width, state);
      constexpr double epsilon = sizeof(Real) == sizeof(float) ? FLT_EPSILON : DBL_EPSILON;
      const double rounding = epsilon * size_of(state.load(pass.recurrence.output_delay()));
      if (pass.split.warm_up > 0 && !(forgotten * pass.split.residue <= rounding)) *pass.carries.doubt = 1;
    }
  }

 private:
  WEFT_INLINE index_t slot(const Pass<Sample, Coefficient>& pass) const {
    return (row * pass.split.chunks + chunk) * pass.carries.width;
  }

  static WEFT_INLINE double size_of(const Sample& value) {
    const auto parts = convert<cf64>(value);
    return __builtin_fabs(parts.re) + __builtin_fabs(parts.im);
  }

  template <class Delays>
  static WEFT_INLINE void record(const Pass<Sample, Coefficient>& pass, double* to, const Delays& state) {
    for (int k = 0; k < pass.delays; ++k) {
      const auto parts = convert<cf64>(state.load(k));
      to[k] = parts.re;
      if constexpr (is_complex<Sample>) to[pass.delays + k] = parts.im;
    }
  }
};

/// Each runs one pass. The GPU's needs `spill_bytes` of memory at `spill`.
template <class Sample, class Coefficient>
void run_on_host(const Evaluation& evaluation, const Pass<Sample, Coefficient>& pass);
template <class Sample, class Coefficient>
void run_on_gpu(const Evaluation& evaluation, const Pass<Sample, Coefficient>& pass, void* spill);

/// For delays that do not fit in shared memory.
index_t spill_bytes(index_t lanes, index_t state_bytes);

/// Each turns what the first pass recorded into the errors of its guesses.
void correct_on_host(const Carries& carries, const Split& split, index_t rows);
void correct_on_gpu(const Evaluation& evaluation, const Carries& carries, const Split& split, index_t rows);

}  // namespace weft::detail::iir
