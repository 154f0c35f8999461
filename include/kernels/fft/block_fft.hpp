/// @file
/// An FFT of a few rows by one block of threads, in shared memory, for a length chosen at run time.
///
/// Values come from a reader and go to a writer, so that their producer and consumer can be in the same kernel:
///
///     auto read = reader.row(row);      Complex<Real> x = read(n);
///     auto write = writer.row(row);     write(k, y);
///
/// All four calls are `WEFT_FN`; `row` is an `index_t`, and `n` and `k` are `unsigned`, which multiplies fastest.
/// An input may be read more than once. Each output is written once, and only after every input of its row has been
/// read, so a transform can work in place.
#pragma once

#include "kernels/fft/matrix_butterfly.hpp"
#include "kernels/fft/registers.hpp"
#include "kernels/gpu/launch.hpp"
#include "kernels/gpu/portability.hpp"

namespace weft::detail {

/// The rows `[first, last)`. A block takes the first `plan.rows` of them.
struct RowRange {
  index_t first;
  index_t last;

  index_t count() const { return last - first; }
};

/// Calls `start(rows)` for each of the launches that `row_count` rows need.
template <class Start>
void for_each_launch(index_t row_count, const Start& start) {
  constexpr index_t rows_per_launch = max_launch_threads / 1024;
  for (index_t first = 0; first < row_count; first += rows_per_launch) {
    start(RowRange{first, lesser(first + rows_per_launch, row_count)});
  }
}

/// One thread's share of a pass of butterflies in registers, or of one that `Copies`.
template <bool Copies, class Real, class Reader, class Writer>
WEFT_INLINE void register_pass(const BlockFft& plan, int pass_index, int thread, AlignedComplex<Real>* shared,
                               RowRange rows, const Reader& reader, const Writer& writer) {
  const ThreadPlace mine = plan.thread_place(pass_index, thread);
  const index_t row = rows.first + mine.row;
  if (thread >= plan.threads() || row >= rows.last) return;
  const BlockFftPass& pass = plan.passes[pass_index];
  const bool first = pass_index == 0;
  const bool last = pass_index == plan.last_pass();
  const Real sign = plan.inverse ? -1 : 1;  // the inverse is the forward transform between two conjugations
  const auto* twiddles = static_cast<const AlignedComplex<Real>*>(plan.twiddles);
  WEFT_NO_UNROLL
  for (int index = mine.butterfly; index < pass.butterflies; index += plan.threads_per_row.value) {
    ButterflyRegisters<Real> registers{};
    // Read afresh each time, or nvcc loses track of the radix being the same in every thread.
    const auto count = [&]() -> unsigned {
      return Copies ? lesser<unsigned>(pass.values_of(index), max_copied) : pass.radix.value;
    };
    if (first) registers.read(reader.row(row), index, pass.butterflies, count(), sign);
    const ButterflyPlace place = Copies ? plan.copy_place(pass_index, index) : plan.butterfly_place(pass_index, index);
    AlignedComplex<Real>* const slots = shared + (mine.row * plan.row_pitch + place.position);
    if constexpr (Copies) {
      registers.copy(pass, count(), first, last, slots);
    } else {
      registers.transform(pass, first, last, slots, twiddles + (pass.first_twiddle + place.twiddle));
    }
    if (last) registers.write(writer.row(row), index, pass.butterflies, count(), sign);
  }
}

/// One thread's share of one pass. The passes need a barrier between them and nothing else, so the host can run
/// them with a loop over the threads.
template <class Real, class Reader, class Writer>
WEFT_INLINE void block_fft_pass(const BlockFft& plan, int pass, int thread, AlignedComplex<Real>* shared, RowRange rows,
                                const Reader& reader, const Writer& writer) {
  if (plan.is_matrix(pass)) return matrix_pass(plan, thread, shared, rows.last - rows.first, false);
  if (plan.passes[pass].copies) return register_pass<true>(plan, pass, thread, shared, rows, reader, writer);
  register_pass<false>(plan, pass, thread, shared, rows, reader, writer);
}

#if WEFT_GPU_COMPILER

/// Transforms a block's rows in `plan.shared_bytes` of `shared`. Every thread of the block must call it, and there
/// must be at least `plan.threads()`. It neither starts nor ends with a barrier.
template <class Real, class Reader, class Writer>
WEFT_DEVICE void block_fft(const BlockFft& plan, AlignedComplex<Real>* shared, RowRange rows, const Reader& reader,
                           const Writer& writer) {
  WEFT_NO_UNROLL
  for (int pass = 0; pass <= plan.last_pass(); ++pass) {
    if (pass > 0) __syncthreads();
    block_fft_pass(plan, pass, static_cast<int>(threadIdx.x), shared, rows, reader, writer);
  }
}

template <class Plan, class Reader, class Writer>
struct BlockFftArguments {
  Plan plan;
  RowRange rows;
  Reader reader;
  Writer writer;
};

template <class Real, class Reader, class Writer>
WEFT_KERNEL(max_block_fft_threads(sizeof(Real)))
block_fft_kernel(const BlockFftArguments<BlockFft, Reader, Writer> arguments) {
  const index_t first = arguments.rows.first + static_cast<index_t>(blockIdx.x) * arguments.plan.rows.value;
  await_earlier_kernels();
  block_fft(arguments.plan, shared_memory<AlignedComplex<Real>>(), {first, arguments.rows.last}, arguments.reader,
            arguments.writer);
}

/// Queues the transform of `row_count` rows from `reader` to `writer`.
template <class Real, class Reader, class Writer>
void launch_block_fft(const Evaluation& evaluation, const BlockFft& plan, index_t row_count, const Reader& reader,
                      const Writer& writer) {
  for_each_launch(row_count, [&](RowRange rows) {
    launch(evaluation, block_fft_kernel<Real, Reader, Writer>, plan.grid(rows.count()).early(),
           {plan, rows, reader, writer});
  });
}

#endif

}  // namespace weft::detail
