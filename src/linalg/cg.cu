// Runs the sweeps of conjugate gradients on either executor, and watches their progress.
#include <bit>
#include <vector>

#include "core/dense.hpp"
#include "gpu/for_each.hpp"
#include "kernels/host/isa.hpp"
#include "kernels/linalg/product.hpp"
#include "linalg/batch_index.hpp"
#include "linalg/cg_sweep.hpp"
#include "linalg/matrices.hpp"

namespace weft::detail {
namespace {

using namespace gradients;

/// A look at a GPU's progress drains its queue, so it is not taken after every iteration.
constexpr index_t gpu_iterations_per_look = 4;

/// Up to this many numbers, one team takes a whole system through an iteration in one kernel.
constexpr index_t shortest_piece = 8192;
constexpr index_t most_pieces = 1024;

struct HostThread {
  static WEFT_INLINE bool leads() { return true; }

  template <class Term>
  static WEFT_INLINE double sum(index_t count, const Term& term) {
    constexpr int lanes = 16;
    const index_t whole = count / lanes * lanes;
    double total = 0;
    if (whole > 0) {
      double sums[lanes] = {};
      for (index_t i = 0; i < whole; i += lanes) {
        WEFT_SIMD
        for (int lane = 0; lane < lanes; ++lane) sums[lane] += term(i + lane);
      }
      for (const double part : sums) total += part;
    }
    for (index_t i = whole; i < count; ++i) total += term(i);
    return total;
  }

  template <class Step>
  static WEFT_INLINE void each(index_t count, const Step& step) {
    WEFT_SIMD
    for (index_t i = 0; i < count; ++i) step(i);
  }
};

template <class Real>
void sweep_on_host(const Sweep<Real>* shared, index_t first, index_t last) {
  const Sweep<Real> sweep = *shared;  // which no store can alias
  for (index_t piece = first; piece < last; ++piece) sweep(piece, HostThread{});
}

#if WEFT_GPU_COMPILER

constexpr int largest_team = 1024;

/// A power of two of threads: some of one shuffle's, or else a whole block.
struct GpuTeam {
  int size;
  int member;

  WEFT_DEVICE bool leads() const { return member == 0; }

  template <class Term>
  WEFT_DEVICE double sum(index_t count, const Term& term) const {
    double total = 0;
    each(count, [&](index_t i) { total += term(i); });
    total = shared_sum(total, lesser(size, shuffle_threads));
    if (size <= shuffle_threads) return total;
    const int parts = size / shuffle_threads;
    __syncthreads();
    if (member % shuffle_threads == 0) shared_memory<double>()[member / shuffle_threads] = total;
    __syncthreads();
    return shared_sum(shared_memory<double>()[member & (parts - 1)], parts);
  }

  template <class Step>
  WEFT_DEVICE void each(index_t count, const Step& step) const {
#pragma unroll 2
    for (index_t i = member; i < count; i += size) step(i);
  }

  WEFT_DEVICE double shared_sum(double value, int threads) const {
    WEFT_NO_UNROLL
    for (int distance = threads / 2; distance > 0; distance /= 2) value += shuffle_down(value, distance);
    return shuffle_from(value, 0, threads);
  }
};

template <class Real>
struct TeamSweep {
  Sweep<Real> sweep;
  int team_bits;
  index_t first_block;
};

template <class Real>
WEFT_KERNEL(largest_team)
sweep_kernel(const TeamSweep<Real> job) {
  const index_t thread = (job.first_block + blockIdx.x) * blockDim.x + threadIdx.x;
  const int size = 1 << job.team_bits;
  const GpuTeam team{size, static_cast<int>(threadIdx.x) & (size - 1)};
  job.sweep(thread >> job.team_bits, team);
}

template <class Real>
void sweep_on_gpu(const Evaluation& evaluation, const Sweep<Real>& sweep) {
  // A thread takes two numbers where the GPU has threads to spare, and otherwise eight.
  const index_t each = sweep.piece_count * sweep.piece_length > 1 << 20 ? 8 : 2;
  const index_t wanted = lesser<index_t>(ceil_div(sweep.piece_length, each), largest_team);
  TeamSweep<Real> job{sweep, static_cast<int>(std::bit_width(static_cast<unsigned>(wanted - 1))), 0};
  const int team = 1 << job.team_bits;
  Grid grid{0, team > shuffle_threads ? team : each_index_threads, sizeof(double) * largest_team / shuffle_threads};
  const index_t blocks = ceil_div<index_t>(sweep.piece_count * team, grid.threads);
  for (; job.first_block < blocks; job.first_block += grid.blocks) {
    grid.blocks = lesser(blocks - job.first_block, max_launch_threads / grid.threads);
    launch(evaluation, sweep_kernel<Real>, grid, job);
  }
}

#endif

template <class Real>
void run_sweep(const Evaluation& evaluation, const Sweep<Real>& sweep) {
  if (evaluation.dry()) return evaluation.note({"kernel: the steps of conjugate gradients"});
#if WEFT_GPU_COMPILER
  if (evaluation.on_gpu()) return sweep_on_gpu(evaluation, sweep);
#endif
  share_among_threads(evaluation, sweep.piece_count, 2 * sweep.piece_length, [&](index_t first, index_t last) {
    Multiversioned<sweep_on_host<Real>>::best()(&sweep, first, last);
  });
}

}  // namespace

void check_cg_options(const CgOptions& options) {
  if (options.rtol >= 0 && options.atol >= 0 && options.maxiter >= 0) return;
  fail("cg",
       {"rtol ", options.rtol, ", atol ", options.atol, " and maxiter ", options.maxiter, " must each be at least 0"});
}

Dims cg_shape(const Dims& a, const Dims& b) {
  if (a[a.rank() - 2] != a[a.rank() - 1]) fail("cg", {"the matrices of shape ", a, " are not square"});
  return product_shape("cg", a, b, {false, true});
}

CgSolver::CgSolver(const Evaluation& evaluation, const Dims& shape, const CgVectors& vectors, const CgOptions& options)
    : evaluation_(evaluation),
      batch_(first_axes(shape, shape.rank() - 1)),
      vectors_(vectors),
      options_(options),
      length_(shape[shape.rank() - 1] * vectors.parts),
      piece_length_(lesser(length_, shortest_piece * ceil_div(length_, shortest_piece * most_pieces))),
      pieces_(ceil_div(length_, piece_length_)) {
  if (options.maxiter == 0) options_.maxiter = 10 * shape[shape.rank() - 1];
  const Shape<1> pieces{batch_.product() * pieces_};
  norms_ = evaluation.temporary(pieces, sizeof(Norms), "the residuals' norms");
  statuses_ = evaluation.temporary(pieces, sizeof(Status), "the systems' progress");
  dots_ = evaluation.temporary(pieces, 2 * sizeof(double), "dot products");
  run_stages(measure, start);
}

bool CgSolver::advance() {
  run_stages(bend, turn);
  ++iterations_;
  if (evaluation_.dry()) return true;
  const bool looks = !evaluation_.on_gpu() || iterations_ % gpu_iterations_per_look == 0;
  return (looks || iterations_ == options_.maxiter) && all_solved();
}

void CgSolver::run_stages(int first, int last) const {
  const auto run = [&]<class Real>(Real* x, int from, int to) {
    const Sweep<Real> sweep{static_cast<Stage>(from),
                            static_cast<Stage>(to),
                            options_,
                            length_,
                            piece_length_,
                            batch_.product() * pieces_,
                            Divider<std::uint64_t>(pieces_),
                            x,
                            static_cast<Real*>(vectors_.r),
                            static_cast<Real*>(vectors_.p),
                            static_cast<const Real*>(vectors_.q),
                            static_cast<Norms*>(norms_->data()),
                            static_cast<Status*>(statuses_->data()),
                            static_cast<double*>(dots_->data())};
    run_sweep(evaluation_, sweep);
  };
  // The pieces of a system wait for each other after every stage.
  for (int to = pieces_ == 1 ? last : first; to <= last; first = ++to) {
    vectors_.single ? run(static_cast<float*>(vectors_.x), first, to)
                    : run(static_cast<double*>(vectors_.x), first, to);
  }
}

bool CgSolver::all_solved() const {
  std::vector<Status> statuses(batch_.product() * pieces_);
  const Layout layout = dense_layout("cg", Shape<1>{std::ssize(statuses)});
  transfer(evaluation_.context(), "cg", {statuses.data(), 1, layout}, {statuses_->data(), 1, layout, statuses_.get()});
  bool solved = true;
  for (index_t system = 0, count = batch_.product(); system < count; ++system) {
    const Status status = statuses[system * pieces_];
    if (status == Status::indefinite) {
      fail("cg", {"the matrix", at_batch_index(batch_, system), " is not positive definite"});
    }
    if (status == Status::running && iterations_ == options_.maxiter) {
      fail("cg", {"the system", at_batch_index(batch_, system), " did not converge in ", iterations_, " iterations"});
    }
    solved = solved && status == Status::solved;
  }
  return solved;
}

}  // namespace weft::detail
