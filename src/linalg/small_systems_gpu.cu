// A team of N threads eliminates one matrix. Each keeps a row in registers, and no row moves: the pivot's is shuffled.
#include "kernels/gpu/launch.hpp"
#include "kernels/gpu/portability.hpp"
#include "kernels/math/multiply_add.hpp"
#include "linalg/pivots.hpp"
#include "linalg/small_systems.hpp"

namespace weft::detail::solvers {
namespace {

template <class T, int N>
constexpr int block_threads = sizeof(T) * N > 256 ? 64 : 128;

/// Bits that rise with LAPACK's measure of a pivot, and are greatest for NaN.
template <class T>
WEFT_DEVICE unsigned leading_bits(T value) {
  using Real = real_t<T>;
  return static_cast<unsigned>(bit_cast<WordOf<Real>>(pivot_size(value)) >> (8 * sizeof(Real) - 32));
}

template <class T, int N>
struct Team {
  using Row = T[N + 1];  // padded, so that a column lies in different banks

  Row* tile;
  int lane;
  int n;
  int source = 0;  ///< The row of the tile that was pivot number `lane`.
  bool odd = false;
  bool singular = false;

  /// Lanes follow the matrix's fastest axis.
  WEFT_DEVICE void load(const T* a, const MatrixLayout& layout) const {
    const bool by_rows = layout.row_stride != 1;
    const index_t step = by_rows ? layout.row_stride : layout.column_stride;
    const T* const first = a + lane * (by_rows ? layout.column_stride : layout.row_stride);
    T* const to = by_rows ? &tile[0][lane] : &tile[lane][0];
    T line[N];
    WEFT_UNROLL
    for (int i = 0; i < N; ++i) line[i] = lane < n && i < n ? first[i * step] : T{0};
    WEFT_UNROLL
    for (int i = 0; i < N; ++i) to[by_rows ? i * (N + 1) : i] = line[i];
  }

  /// The lane of the greatest candidate, or the first of equals.
  WEFT_DEVICE int choose_pivot(T candidate, bool open) const {
    unsigned key = open ? (leading_bits(candidate) | (2 * N - 1)) - lane : 0;
    WEFT_UNROLL
    for (int distance = N / 2; distance > 0; distance /= 2) key = greater(key, shuffle_from(key, lane ^ distance, N));
    return static_cast<int>(~key & (N - 1));
  }

  /// Leaves L and U in the tile. Each step shifts the rows left, so that one rolled loop indexes only by constants.
  WEFT_DEVICE void factorise() {
    T row[N];
    WEFT_UNROLL
    for (int j = 0; j < N; ++j) row[j] = tile[lane][j];
    unsigned unused = ~0U;
    bool open = lane < n;
    WEFT_NO_UNROLL
    for (int k = 0; k < n; ++k) {
      const int chosen = choose_pivot(row[0], open);
      const T pivot = shuffle_from(row[0], chosen, N);
      if (lane == k) source = chosen;
      unused &= ~(1U << chosen);
      odd = odd != (__popc(unused & ((1U << chosen) - 1)) % 2 == 1);
      open = open && lane != chosen;
      singular = singular || pivot == T{0};
      const T multiplier = open && pivot != T{0} ? multiplier_of(row[0], pivot) : T{0};
      tile[lane][k] = open ? multiplier : row[0];
      WEFT_UNROLL
      for (int first = 1; first < N; first += 4) {
        if (first >= n - k) continue;
        WEFT_UNROLL
        for (int j = first; j < lesser(first + 4, N); ++j) {
          row[j - 1] = row[j];
          add_product(row[j - 1], -multiplier, shuffle_from(row[j], chosen, N));
        }
      }
    }
  }

  /// Solves for `Width` columns at a time. Lane i holds row i of the factors and of the solution.
  template <int Width>
  WEFT_DEVICE void substitute(T* x, int columns, int width, bool identity) const {
    const T* const factors = tile[source];
    const real_t<T> lift = lift_for(factors[lane]);
    const T reciprocal = T{1} / (factors[lane] * lift);
    for (int first = 0; first < width; first += Width) {
      T b[Width];
      WEFT_UNROLL
      for (int c = 0; c < Width; ++c) {
        b[c] = !identity && first + c < columns ? x[(first + c) * n + source] : first + c == source ? T{1} : T{0};
      }
      for (int k = 0; k < n - 1; ++k) eliminate(b, factors[k], k, lane > k, [](T y) { return y; });
      for (int k = n - 1; k > 0; --k) eliminate(b, factors[k], k, lane < k, [&](T y) { return y * lift * reciprocal; });
      WEFT_UNROLL
      for (int c = 0; c < Width; ++c) {
        if (first + c < columns) x[(first + c) * n + lane] = b[c] * lift * reciprocal;
      }
    }
  }

  template <int Width, class Solved>
  static WEFT_DEVICE void eliminate(T (&b)[Width], T factor, int k, bool affected, const Solved& solved) {
    WEFT_UNROLL
    for (int c = 0; c < Width; ++c) {
      const T known = shuffle_from(solved(b[c]), k, N);
      if (affected) add_product(b[c], -factor, known);
    }
  }
};

struct Launch {
  SmallSystems systems;
  index_t first_job;
};

template <class T, int N>
WEFT_KERNEL((block_threads<T, N>))
eliminate_kernel(const Launch arguments) {
  const SmallSystems& systems = arguments.systems;
  const int thread = static_cast<int>(threadIdx.x);
  const index_t index = arguments.first_job + index_t{blockIdx.x} * (block_threads<T, N> / N) + thread / N;
  const auto job = systems.job<T>(lesser(index, systems.jobs() - 1));
  Team<T, N> team{shared_memory<typename Team<T, N>::Row>() + thread / N * N, thread % N,
                  static_cast<int>(systems.layout.rows)};
  team.load(job.a, systems.layout);
  __syncthreads();
  team.factorise();
  __syncthreads();

  const int columns = index < systems.jobs() && team.lane < team.n ? job.columns : 0;
  if (systems.goal == Goal::pivots) {
    const T pivot = team.tile[team.source][team.lane];
    if (columns > 0) job.x[team.lane] = team.odd && team.lane == 0 ? -pivot : pivot;
    return;
  }
  if (team.singular && team.lane == 0) systems.report(job.matrix);
  if (systems.columns == 1) {
    team.template substitute<1>(job.x, columns, 1, systems.goal == Goal::inverses);
  } else {
    team.template substitute<4>(job.x, columns, systems.width(), systems.goal == Goal::inverses);
  }
}

template <class T, int N>
void launch_teams(const Evaluation& evaluation, const SmallSystems& systems) {
  if constexpr (N < max_small_order) {
    if (systems.layout.rows > N) return launch_teams<T, 2 * N>(evaluation, systems);
  }
  constexpr int threads = block_threads<T, N>;
  constexpr index_t jobs_per_launch = max_launch_threads / threads * (threads / N);
  for (index_t first = 0; first < systems.jobs(); first += jobs_per_launch) {
    const index_t jobs = lesser(jobs_per_launch, systems.jobs() - first);
    const Grid grid{ceil_div<index_t>(jobs, threads / N), threads, threads * sizeof(typename Team<T, N>::Row)};
    const Launch arguments{systems, first};
    launch(evaluation, eliminate_kernel<T, N>, grid, arguments);
  }
}

}  // namespace

void eliminate_on_gpu(const Evaluation& evaluation, const SmallSystems& systems, Element element) {
  element.visit([&]<class T>(T /*type*/) { launch_teams<T, 4>(evaluation, systems); });
}

}  // namespace weft::detail::solvers
