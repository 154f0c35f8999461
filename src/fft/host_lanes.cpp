/// @file
/// Transforms on the host with a row in each lane of a vector.
#include <bit>

#include "core/context.hpp"
#include "fft/back_ends.hpp"
#include "fft/host_tiles.hpp"
#include "fft/lane_fft.hpp"
#include "fft/plan_cache.hpp"
#include "fft/rows.hpp"
#include "host/parallel.hpp"
#include "kernels/fft/plan.hpp"

namespace weft::detail {
namespace {

template <class Real>
void add_in_lanes(FftSteps& steps, const FftProblem& problem) {
  const Evaluation& evaluation = steps.evaluation();
  if (evaluation.dry())
    return steps.add([&evaluation, problem] { evaluation.note({"kernel: rows in lanes, ", problem.describe()}); });

  using Fft = LaneFft<Real>;
  const FftRows rows = rows_of(problem);
  const auto fft = evaluation.context().cache<PlanCache<typename Fft::Key, Fft>>().get({problem.kind, problem.length()},
                                                                                       evaluation.function());
  const int team = team_for(rows.batch.rows, problem.length(), evaluation.context().threads());
  char* const scratch = steps.temporary(Shape<2>{team, fft->scratch_bytes}, 1, "tiles").first();
  steps.add([rows, fft, team, scratch, scale = static_cast<Real>(problem.scale)] {
    constexpr index_t line = most_lanes<Real>;
    const index_t run_length = rows.batch.extents[0];
    const index_t lines = ceil_div(run_length, line);
    parallel_ranges(team, rows.batch.rows / run_length * lines, [&](index_t first, index_t last, int member) {
      for (index_t run = first / lines; run * lines < last; ++run) {
        fft->run(
            {rows.out.from_row(rows.batch, run * run_length), rows.in.from_row(rows.batch, run * run_length),
             greater<index_t>(first - run * lines, 0) * line, lesser((last - run * lines) * line, run_length), scale},
            scratch + member * fft->scratch_bytes);
      }
    });
  });
}

}  // namespace

// The bounds were measured on a Zen 5, with each instruction set.
bool suits_lanes(const FftProblem& problem) {
  const FftRows rows = rows_of(problem);
  const index_t length = problem.length();
  const index_t lanes = widest_lanes(problem.real_size);
  index_t rough = rough_factor(length);
  const bool smooth = rough == 1;
  for (const int prime : {11, 13}) {
    while (rough % prime == 0) rough /= prime;
  }
  // FFTW has no code of its own for larger primes.
  if (rough > 1) return length <= 4096 && 2 * rows.batch.extents[0] > lanes;
  // For a short row, a call of FFTW costs more than idle lanes do.
  if (!smooth || rows.batch.extents[0] * (length <= 16 ? 4 : 1) < lanes) return false;
  if (rows.in.across() || rows.out.across()) return length <= 4096;
  const auto has_gaps = [&](const FftSignal& side) {
    return side.stride != problem.complex_size() / (side.real ? 2 : 1);
  };
  if (host_isa() == Isa::baseline || has_gaps(rows.in) || has_gaps(rows.out)) return false;
  const bool suits_fftw = !is_real(problem.kind) && std::has_single_bit(static_cast<std::uint64_t>(length));
  return length <= (suits_fftw ? 32 : 2048);
}

void add_host_fft_in_lanes(FftSteps& steps, const FftProblem& problem) {
  (problem.real_size == sizeof(float) ? add_in_lanes<float> : add_in_lanes<double>)(steps, problem);
}

}  // namespace weft::detail
