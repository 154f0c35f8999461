/// @file
/// Overlap-save on a GPU: one kernel if a block fits on chip, and otherwise three.
#include "conv/methods.hpp"
#include "conv/overlap_save_long.hpp"
#include "core/dense.hpp"

namespace weft::detail::convolution {
namespace {

constexpr int repair_threads = 256;

/// This length serves from about 200 to 1,500 taps, and in float is a tenth faster as a constant.
constexpr int usual_bits = 12;

template <class Job>
struct OnChip {
  Job job;
  PowerOfTwoFft plan;
  RowRange transforms;
};

/// `Bits` is the length's logarithm, or 0 to take it from the plan.
template <class Job, int Bits>
WEFT_KERNEL(max_block_fft_threads(sizeof(typename Job::Real)))
overlap_save_kernel(const OnChip<Job> a) {
  const typename Job::template Each<typename Job::Read> reader{a.job};
  const typename Job::template Each<typename Job::Multiply> middle{a.job};
  const typename Job::template Each<typename Job::template Write<int>> writer{a.job};
  const PowerOfTwoFft plan = Bits > 0 ? PowerOfTwoFft::of(Bits, a.plan.twiddles) : a.plan;
  power_of_two_passes<typename Job::Real>(plan, a.transforms).round_trip(1, reader, middle, writer);
}

template <class Job>
void run_on_chip(const Evaluation& evaluation, const Job& job) {
  constexpr std::size_t real_size = sizeof(typename Job::Real);
  const PreparedPowerOfTwoFft prepared = prepare_power_of_two_fft(evaluation, job.rows.blocks.length, real_size);
  evaluation.note(Message{"kernel: overlap-save by block FFT, blocks of ", job.rows.blocks.length});
  constexpr int constant_bits = real_size == sizeof(float) ? usual_bits : 0;
  auto kernel = overlap_save_kernel<Job, 0>;
  if (prepared.plan.bits == constant_bits) kernel = overlap_save_kernel<Job, constant_bits>;
  for_each_launch(job.rows.count(), [&](RowRange transforms) {
    launch(evaluation, kernel, prepared.plan.grid(transforms.count(), real_size), {job, prepared.plan, transforms});
  });
}

template <class Repair>
struct Repairs {
  Repair repair;
  const bool* marks;
  index_t run_length;
  index_t runs_per_transform;
  index_t runs;
};

template <class Repair>
WEFT_KERNEL(repair_threads)
repair_kernel(const Repairs<Repair> a) {
  if (!a.marks[0]) return;
  for (index_t run = index_t{blockIdx.x} * repair_threads + threadIdx.x; run < a.runs;
       run += index_t{gridDim.x} * repair_threads) {
    const index_t number = run / a.runs_per_transform;
    const index_t from = (run - number * a.runs_per_transform) * a.run_length;
    if (a.marks[1 + number]) a.repair(number, from, from + a.run_length);
  }
}

template <class Repair>
void run_repair(const Evaluation& evaluation, const Repair& repair, const typename Repair::Rows& rows,
                const bool* marks) {
  // A thread searches a whole window before its first output, so long windows get long runs.
  const index_t run_length = lesser<index_t>(rows.blocks.overlap / 16 + 16, 256);
  const index_t runs_per_transform = ceil_div(rows.blocks.end_output(0), run_length);
  const Repairs<Repair> arguments{repair, marks, run_length, runs_per_transform, rows.count() * runs_per_transform};
  const index_t blocks = lesser<index_t>(ceil_div<index_t>(arguments.runs, repair_threads),
                                         4 * device_properties(evaluation).multiprocessors);
  evaluation.note(Message{"kernel: the terms of any samples that are not finite"});
  launch(evaluation, repair_kernel<Repair>, {blocks, repair_threads}, arguments);
}

}  // namespace

void overlap_save_on_gpu(const Evaluation& evaluation, const Problem& problem, const OverlapSavePlan& plan,
                         const RawTensor& spectra) {
  const Temporary marks(evaluation, Shape<1>{1 + plan.rows * plan.blocks.transforms}, sizeof(bool),
                        "marks for blocks that are not finite");
  evaluation.clear(marks);
  with_floating_types(problem.types, [&]<class Sample, class Tap>() {
    const Job<Sample, product_t<Sample, Tap>> job{{problem, plan.blocks, spectra}, static_cast<bool*>(marks.data)};
    plan.on_chip ? run_on_chip(evaluation, job) : run_off_chip(evaluation, job, plan.parts_on_chip);
    run_repair(evaluation, Repair<Sample, Tap>(problem, job.rows), job.rows, job.marks);
  });
}

}  // namespace weft::detail::convolution
