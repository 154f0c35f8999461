/// @file
/// The kernel for segments of any length that a block FFT takes.
#pragma once

#include "spectra/mixed_radices.hpp"

namespace weft::detail::spectra {

/// Where each part lies in a block's shared memory.
template <class Real>
struct SharedParts {
  struct Row {
    Frame<Real> frame;
    Trend<Complex<Real>> trend;
  };

  std::size_t rows;
  std::size_t moments;
  std::size_t powers;
  std::size_t end;

  WEFT_INLINE SharedParts(const BlockFft& plan, bool averages)
      : rows(plan.shared_bytes),
        moments(rows + plan.rows.value * sizeof(Row)),
        powers(moments + plan.threads() * sizeof(Moments<Complex<Real>>)),
        end(powers + (averages ? sizeof(Real) * plan.rows.value * plan.length : 0)) {}
};

template <class T>
WEFT_DEVICE T* shared_at(std::size_t offset) {
  return reinterpret_cast<T*>(shared_memory<char>() + offset);
}

template <class Real>
struct SegmentReader {
  const Job<Real>* job;
  const typename SharedParts<Real>::Row* rows;

  WEFT_INLINE auto row(index_t number) const {
    return [job = job, mine = rows[number]](unsigned n) {
      return (mine.frame[n] - mine.trend.at(job->place(static_cast<int>(n)))) * job->window[n];
    };
  }
};

template <class Real>
struct PowerAdder {
  Real* powers;
  int length;

  WEFT_INLINE PowerAdder row(index_t number) const { return {powers + static_cast<int>(number) * length, length}; }
  WEFT_INLINE Real finish(unsigned k, Complex<Real> bin) const { return powers[k] + power_of(bin); }
  WEFT_INLINE void operator()(unsigned k, Real total) const { powers[k] = total; }

  /// For a transform that does not call `finish`.
  WEFT_INLINE void operator()(unsigned k, Complex<Real> bin) const { powers[k] = finish(k, bin); }
};

template <class Real>
struct BinWriter {
  const BlockJob<Real>* work;

  WEFT_DEVICE auto row(index_t number) const {
    const Task task = work->task(static_cast<int>(number));
    return [job = &work->job, column = work->job.column(task.signal, task.group)](unsigned k, Complex<Real> bin) {
      job->store(column, k, bin);
    };
  }
};

/// Fits the trend of each row's frame, and leaves both where the reader finds them. It ends with a barrier.
template <class Real>
WEFT_DEVICE void describe_rows(const BlockJob<Real>& work, const SharedParts<Real>& parts, ThreadPlace mine,
                               const Frame<Real>& frame) {
  constexpr int adders = 8;
  const int members = work.plan.threads_per_row.value;
  auto* const team = shared_at<Moments<Complex<Real>>>(parts.moments) + mine.row * members;
  Moments<Complex<Real>> total{};
  if (work.job.detrend != Detrend::none) {
    team[mine.butterfly] = total = work.job.moments(frame, mine.butterfly, members);
    __syncthreads();
    if (mine.butterfly < adders) {
      for (int other = mine.butterfly + adders; other < members; other += adders) total.add(team[other]);
      team[mine.butterfly] = total;
    }
    __syncthreads();
    for (int other = 1; mine.butterfly == 0 && other < lesser(members, adders); ++other) total.add(team[other]);
  } else {
    __syncthreads();  // the last step may still be reading its frame
  }
  if (mine.butterfly == 0)
    shared_at<typename SharedParts<Real>::Row>(parts.rows)[mine.row] = {frame, work.job.trend(total)};
  __syncthreads();
}

/// How a kernel transforms its rows.
enum class Way : std::uint8_t { general, mixed_radices, chirp };

template <Way How, class Real, class Writer>
WEFT_DEVICE void transform_rows(const BlockJob<Real>& work, const SharedParts<Real>& parts, ThreadPlace mine,
                                const Frame<Real>& frame, RowRange rows, const Writer& writer) {
  const SegmentReader<Real> reader{&work.job, shared_at<typename SharedParts<Real>::Row>(parts.rows)};
  auto* const values = shared_memory<AlignedComplex<Real>>();
  if constexpr (How == Way::mixed_radices) {
    const MixedRadixFft fft{work, mine, mine.row < rows.last};
    fft.descend(frame, shared_at<AlignedComplex<Real>>(parts.moments));
    if constexpr (std::is_same_v<Writer, PowerAdder<Real>>) {
      fft.finish(writer.row(mine.row));
    } else {
      // Stores are too long to compile for each radix.
      const int last = work.plan.pass_count - 1;
      __builtin_assume(last > 0);
      register_pass<false>(work.plan, last, static_cast<int>(threadIdx.x), values, rows, reader, writer);
    }
  } else if constexpr (How == Way::chirp) {
    describe_rows(work, parts, mine, frame);
    const PowerOfTwoPasses<Real, ThisBlock> passes(work.chirp.inner, values, rows);
    chirp_fft(work.chirp, passes, reader, writer);
  } else {
    describe_rows(work, parts, mine, frame);
    block_fft(work.plan, values, rows, reader, writer);
  }
}

WEFT_FN constexpr int most_threads(std::size_t real_size, Way how, bool averages) {
  return how == Way::mixed_radices && !averages ? storing_threads : max_block_fft_threads(real_size);
}

template <class Real, Way How, bool Averages>
WEFT_KERNEL(most_threads(sizeof(Real), How, Averages))
any_length_kernel(const BlockJob<Real> work) {
  const BlockFft& plan = work.plan;
  const SharedParts<Real> parts(plan, Averages);
  const ThreadPlace mine = plan.thread_place(0, static_cast<int>(threadIdx.x));
  const RowRange rows{0, work.busy_rows()};
  const Task task = work.task(lesser(mine.row, static_cast<int>(rows.last) - 1));
  const Real* const signal = work.job.signal_at(task.signal);
  if constexpr (Averages) {
    const PowerAdder<Real> adder{shared_at<Real>(parts.powers), plan.length};
    Real* const powers = adder.row(mine.row).powers;
    for (index_t round = 0; round < work.steps; round += steps_per_round) {
      for (int k = mine.butterfly; k < plan.length && mine.row < rows.last; k += plan.threads_per_row.value)
        powers[k] = 0;
      for (index_t step = round; step < lesser(round + steps_per_round, work.steps); ++step) {
        const Frame<Real> frame = work.averaged_frame(signal, task.group, step);
        transform_rows<How>(work, parts, mine, frame, rows, adder);
      }
      __syncthreads();
      if (mine.row < rows.last) work.end_round(mine.row, powers, round, mine.butterfly, plan.threads_per_row.value);
      __syncthreads();
    }
  } else {
    const BinWriter<Real> writer{&work};
    transform_rows<How>(work, parts, mine, work.job.frame(signal, task.group), rows, writer);
  }
}

}  // namespace weft::detail::spectra
