/// @file
/// Softmax on the GPU for lines that fit a team's registers: one read, one exponential and one write an element.
#pragma once

#include "kernels/gpu/teams.hpp"

namespace weft::detail {

inline constexpr int softmax_threads = 1024;

/// A kernel, and the places in its argument that the planner fills in.
struct SoftmaxPass {
  const void* kernel;
  int width;
  int held;
  const void* arguments;
  LineShape* shape;
  Steps<index_t>* line_steps;
  index_t* strides;
};

/// Returns false, having done nothing, if a line does not fit.
bool softmax_on_gpu(const Evaluation& evaluation, const ReductionPlan& plan, index_t state_size,
                    const SoftmaxPass& pass);

#if WEFT_GPU_COMPILER

template <class Real, class Reader, class Result>
struct SoftmaxArguments {
  static constexpr int held = held_elements<Real>;
  static constexpr int width = access_bytes / int{sizeof(Real)};
  static constexpr int reads = Reader::count;
  Reader reader;
  MemorySource<Result> destination;
  LineShape shape;
  Steps<index_t> line_steps[reads + 1];
  index_t strides[reads + 1];
};

template <class Real, class Result, class Arguments>
WEFT_KERNEL(softmax_threads)
softmax_kernel(const Arguments a) {
  using Reducer = ExponentialsReducer<Real>;
  constexpr int width = Arguments::width;
  constexpr int count = Arguments::held / width;
  constexpr int reads = Arguments::reads;
  const Teams& teams = a.shape.teams;
  const Seat seat(teams);
  const HeldPacks<width, count> packs{a.shape, seat.member, seat.live ? static_cast<int>(a.shape.length) : 0};
  const auto offsets = offsets_at<reads + 1>(teams.lines, a.line_steps, seat.line);
  await_earlier_kernels();

  // Each thread scales by its own peak, and corrects for the line's afterwards.
  Real values[count][width];
  Exponentials<Real> own = Reducer::identity();
  packs.read(a.reader, offsets.values, a.strides, [&](int pack, const auto& in) {
    WEFT_UNROLL
    for (int i = 0; i < width; ++i) {
      values[pack][i] = convert<Real>(in.values[i]);
      own.peak = greater(own.peak, values[pack][i]);
    }
  });
  WEFT_UNROLL
  for (int pack = 0; pack < count; ++pack) {
    const int present = packs.count(pack);
    if (present == 0) break;
    WEFT_UNROLL
    for (int i = 0; i < width; ++i) {
      values[pack][i] = math::exp(values[pack][i] - own.peak);
      if (i < present) own.sum += values[pack][i];
    }
  }

  Exponentials<Real>* const whole = shared_memory<Exponentials<Real>>() + blockDim.x + seat.team;
  const Exponentials<Real> total = fold_team(Reducer{}, own, teams, seat.member);
  if (seat.member == 0) *whole = total;
  __syncthreads();
  const Real scale = math::exp(own.peak - whole->peak) / whole->sum;
  WEFT_UNROLL
  for (int pack = 0; pack < count; ++pack) {
    const int present = packs.count(pack);
    if (present == 0) break;
    Pack<Result, width> results;
    WEFT_UNROLL
    for (int i = 0; i < width; ++i) results.values[i] = convert<Result>(values[pack][i] * scale);
    store_pack(a.destination, offsets[reads] + packs.place(pack) * a.strides[reads], packs.gap() * a.strides[reads],
               present, results);
  }
}

template <class Real, class Reader, class Result>
bool run_softmax(const GpuEvaluation& evaluation, const ReductionPlan& plan, const Reader& reader,
                 const MemorySource<Result>& destination) {
  using Arguments = SoftmaxArguments<Real, Reader, Result>;
  Arguments a{reader, destination, {}, {}, {}};
  return softmax_on_gpu(evaluation, plan, sizeof(Exponentials<Real>),
                        {reinterpret_cast<const void*>(softmax_kernel<Real, Result, Arguments>), Arguments::width,
                         Arguments::held, &a, &a.shape, a.line_steps, a.strides});
}

#else

template <class Real, class Reader, class Result>
bool run_softmax(const GpuEvaluation& /*evaluation*/, const ReductionPlan& /*plan*/, const Reader& /*reader*/,
                 const MemorySource<Result>& /*destination*/) {
  no_kernels_in_this_file<Reader>();
  return false;
}

#endif

}  // namespace weft::detail
