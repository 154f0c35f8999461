/// @file
/// Overlap-save on a GPU: one kernel if a block fits on chip, and otherwise passes over a few long blocks at a time.
#include "conv/methods.hpp"
#include "conv/overlap_save_rows.hpp"
#include "kernels/fft/power_of_two.hpp"
#include "kernels/fft/problem.hpp"

namespace weft::detail::convolution {
namespace {

constexpr int slots = max_fft_radix;
constexpr int pass_threads = 256;

/// Off chip, the blocks that are in memory at once. Groups that fit the cache lose as much to launches as they gain.
constexpr index_t group_bytes = index_t{1} << 28;

/// This length serves from about 200 to 1,500 taps, and in float is a tenth faster as a constant.
constexpr int usual_bits = 12;

/// The samples `first + k * step`.
template <class Sample>
WEFT_DEVICE void load_samples(Sample (&to)[slots], const Samples<Sample>& samples, index_t first, int step) {
  if (samples.is_plain() && samples.holds(first, (slots - 1) * step + 1)) {
    const MemorySource<Sample> source{const_cast<Sample*>(samples.plain()) + first};
    WEFT_UNROLL
    for (int k = 0; k < slots; ++k) to[k] = source.load(k * step);
    return;
  }
  const index_t far = index_t{slots} * step;
  const auto begin = static_cast<int>(lesser(greater<index_t>(-first, 0), far));
  const auto end = static_cast<int>(lesser(greater<index_t>(samples.length - first, 0), far));
  samples.with_stored([&]<class Stored>(const Stored* data) {
    const MemorySource<Stored> source{const_cast<Stored*>(data) + first * samples.stride};
    WEFT_UNROLL
    for (int k = 0; k < slots; ++k) {
      Stored stored{};
      if (k * step >= begin && k * step < end) stored = source.load(k * step * samples.stride);
      to[k] = convert<Sample>(stored);
    }
  });
  if (first >= 0 || samples.history_length == 0) return;
  WEFT_UNROLL
  for (int k = 0; k < slots; ++k) {
    if (k * step < begin && first + index_t{k} * step >= -samples.history_length)
      to[k] = samples.history_end[first + index_t{k} * step];
  }
}

/// The accessors of every transform. `marks` has a flag for the whole problem, and then one for each transform, that
/// it needs repair.
template <class Sample, class Out>
struct Job {
  using Rows = BlockRows<Sample, Out>;
  using Real = typename Rows::Real;
  using Value = typename Rows::Value;

  Rows rows;
  bool* marks;

  struct Read {
    const Job& job;
    index_t number;

    WEFT_DEVICE void read_all(Complex<Real> (&values)[slots], index_t first, int step) const {
      const typename Rows::Transform transform = job.rows[number];
      Sample block[slots];
      Sample next[slots] = {};
      load_samples(block, transform.samples, transform.first_sample + first, step);
      if constexpr (Rows::paired)
        load_samples(next, transform.samples, transform.first_sample + first + job.rows.blocks.hop(), step);
      bool wild = first == 0 && transform.has_wild_taps();
      WEFT_UNROLL
      for (int k = 0; k < slots; ++k) {
        values[k] = block[k];
        if constexpr (Rows::paired) values[k].im = next[k];
        wild |= is_wild(values[k]);
      }
      if (!wild) return;
      job.marks[0] = job.marks[1 + number] = true;
      WEFT_UNROLL
      for (Complex<Real>& value : values) value = tamed(value);
    }
  };

  struct Multiply {
    const Value* spectrum;

    WEFT_INLINE Multiply(const Job& job, index_t number) : spectrum(hoisted(job.rows[number].spectrum)) {}

    WEFT_INLINE Complex<Real> operator()(unsigned k, Complex<Real> bin) const {
      const Value factor = spectrum[k];
      return bin * factor.value;
    }
  };

  /// `Index` holds any offset within a block.
  template <class Index>
  struct Write {
    Out* out[2];
    Index stride;
    unsigned overlap;
    unsigned counts[2];

    WEFT_INLINE Write(const Job& job, index_t number)
        : stride(static_cast<Index>(job.rows.out_stride)), overlap(static_cast<unsigned>(job.rows.blocks.overlap)) {
      const typename Rows::Transform transform = job.rows[number];
      const index_t hop = job.rows.blocks.hop();
      out[0] = hoisted(transform.out);
      out[1] = hoisted(transform.out + hop * job.rows.out_stride);
      counts[0] = static_cast<unsigned>(lesser(transform.outputs, hop));
      counts[1] = static_cast<unsigned>(transform.outputs - counts[0]);
    }

    WEFT_INLINE void operator()(unsigned n, Complex<Real> value) const {
      const unsigned index = n - overlap;
      const Index offset = static_cast<Index>(index) * stride;
      if constexpr (Rows::paired) {
        if (index < counts[0]) out[0][offset] = value.re;
        if (index < counts[1]) out[1][offset] = value.im;
      } else if (index < counts[0]) {
        MemorySource<Out>{out[0]}.store(offset, value);
      }
    }
  };

  template <class Accessor>
  struct Each {
    const Job& job;

    WEFT_INLINE Accessor row(index_t number) const { return {job, number}; }
  };
};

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
  const auto kernel = prepared.plan.bits == usual_bits     ? overlap_save_kernel < Job,
             real_size == sizeof(float) ? usual_bits : 0 > : overlap_save_kernel<Job, 0>;
  for_each_launch(job.rows.count(), [&](RowRange transforms) {
    launch(evaluation, kernel, prepared.plan.grid(transforms.count(), real_size), {job, prepared.plan, transforms});
  });
}

enum class Pass : std::uint8_t { gather, multiply, scatter };

template <class Job>
struct OffChip {
  Job job;
  Pass pass;
  index_t first_transform;
  int length_bits;
  typename Job::Value* values;
};

template <class Job>
WEFT_KERNEL(pass_threads)
overlap_save_pass_kernel(const OffChip<Job> a) {
  const int step = static_cast<int>(blockDim.x);
  const index_t place = index_t{blockIdx.x} * slots * step + threadIdx.x;
  const index_t number = a.first_transform + (place >> a.length_bits);
  const auto first = static_cast<unsigned>(place & (a.job.rows.blocks.length - 1));
  typename Job::Value* const stored = a.values + place;
  Complex<typename Job::Real> values[slots];
  if (a.pass == Pass::gather) {
    const typename Job::Read read{a.job, number};
    read.read_all(values, first, step);
  } else {
    WEFT_UNROLL
    for (int k = 0; k < slots; ++k) values[k] = typename Job::Value(stored[index_t{k} * step]).value;
  }
  if (a.pass == Pass::scatter) {
    const typename Job::template Write<index_t> write(a.job, number);
    WEFT_UNROLL
    for (int k = 0; k < slots; ++k) write(first + k * step, values[k]);
    return;
  }
  if (a.pass == Pass::multiply) {
    const typename Job::Multiply multiply(a.job, number);
    WEFT_UNROLL
    for (int k = 0; k < slots; ++k) values[k] = multiply(first + k * step, values[k]);
  }
  WEFT_UNROLL
  for (int k = 0; k < slots; ++k) stored[index_t{k} * step] = {values[k]};
}

template <class Job>
void run_off_chip(const Evaluation& evaluation, const Job& job) {
  using Value = typename Job::Value;
  const index_t length = job.rows.blocks.length;
  const index_t group = lesser(greater<index_t>(group_bytes / sizeof(Value) / length, 1), job.rows.count());
  const Handle<Buffer> buffer = evaluation.temporary(Shape<2>{group, length}, sizeof(Value), "overlap-save's blocks");
  const auto threads = static_cast<int>(lesser<index_t>(length / slots, pass_threads));
  // An explanation shows one group.
  for (index_t first = 0; first < (evaluation.dry() ? 1 : job.rows.count()); first += group) {
    const Shape<2> shape{lesser(group, job.rows.count() - first), length};
    const RawTensor values{buffer->data(), sizeof(Value), dense_layout(evaluation.function(), shape), buffer.get()};
    const auto run_pass = [&](Pass pass, const char* name) {
      evaluation.note(Message{"kernel: overlap-save, ", name, " blocks of ", length});
      const OffChip<Job> arguments{job, pass, first, __builtin_ctzll(length), static_cast<Value*>(buffer->data())};
      launch(evaluation, overlap_save_pass_kernel<Job>, {shape[0] * length / slots / threads, threads}, arguments);
    };
    const auto transform = [&](FftKind kind) {
      run_fft(evaluation, {kind, sizeof(typename Job::Real), Shape<1>{1}, Shape<1>{length}}, values, values);
    };
    run_pass(Pass::gather, "gathering");
    transform(FftKind::forward);
    run_pass(Pass::multiply, "multiplying");
    transform(FftKind::inverse);
    run_pass(Pass::scatter, "scattering");
  }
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
WEFT_KERNEL(pass_threads)
repair_kernel(const Repairs<Repair> a) {
  if (!a.marks[0]) return;
  for (index_t run = index_t{blockIdx.x} * pass_threads + threadIdx.x; run < a.runs;
       run += index_t{gridDim.x} * pass_threads) {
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
  const index_t blocks = lesser<index_t>(ceil_div<index_t>(arguments.runs, pass_threads),
                                         4 * device_properties(evaluation).multiprocessors);
  evaluation.note(Message{"kernel: the terms of any samples that are not finite"});
  launch(evaluation, repair_kernel<Repair>, {blocks, pass_threads}, arguments);
}

}  // namespace

void overlap_save_on_gpu(const Evaluation& evaluation, const Problem& problem, const OverlapSavePlan& plan,
                         const RawTensor& spectra) {
  const Shape<1> mark_count{1 + plan.rows * plan.blocks.transforms};
  const Handle<Buffer> marks = evaluation.temporary(mark_count, sizeof(bool), "marks for blocks that are not finite");
  evaluation.clear({marks->data(), sizeof(bool), dense_layout(evaluation.function(), mark_count), marks.get()});
  with_floating_types(problem.types, [&]<class Sample, class Tap>() {
    const Job<Sample, product_t<Sample, Tap>> job{{problem, plan.blocks, spectra}, static_cast<bool*>(marks->data())};
    plan.on_chip ? run_on_chip(evaluation, job) : run_off_chip(evaluation, job);
    run_repair(evaluation, Repair<Sample, Tap>(problem, job.rows), job.rows, job.marks);
  });
}

}  // namespace weft::detail::convolution
