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

#include "kernels/fft/butterfly.hpp"
#include "kernels/fft/plan.hpp"
#include "kernels/gpu/launch.hpp"
#include "kernels/gpu/portability.hpp"

namespace weft::detail {

/// One butterfly's values in registers, and their way in and out.
///
/// Only `transform` is compiled once per radix. The reader and the writer, which may be whole expressions, are
/// inlined 20 and 16 times however many radices there are.
template <class Real>
class ButterflyRegisters {
 public:
  /// Reads `radix` values. A slot past the radix repeats a read, since a branch would make each load wait for the
  /// one before.
  template <class Read>
  WEFT_INLINE void read(const Read& read_value, unsigned first, unsigned step, unsigned radix, Real sign) {
    const unsigned last = first + (radix - 1) * step;
    const auto read_slots = [&](unsigned from, unsigned to) __attribute__((always_inline)) {
      WEFT_UNROLL
      for (unsigned k = from; k < to; ++k) values_[k] = read_value(lesser(first + k * step, last));
    };
    radix > 4 ? read_slots(0, 8) : read_slots(0, 4);
    if (radix > 8) read_slots(8, max_fft_radix);
    WEFT_UNROLL
    for (Complex<Real>& value : values_) value.im *= sign;
  }

  template <class Write>
  WEFT_INLINE void write(const Write& write_value, unsigned first, unsigned step, unsigned radix, Real sign) const {
    WEFT_UNROLL
    for (unsigned k = 0; k < max_fft_radix; ++k) {
      if (k >= radix) continue;
      // Adding zero keeps a real result from getting a negative zero, and with it the phase -pi.
      write_value(first + k * step, Complex<Real>(values_[k].re, values_[k].im * sign + Real{0}));
    }
  }

  /// The butterfly, after a load from `slots` unless the pass is the first, and before a store unless it is the last.
  WEFT_INLINE void transform(const BlockFftPass& pass, bool first, bool last, AlignedComplex<Real>* slots,
                             const AlignedComplex<Real>* twiddles) {
    const Exchange exchange{first, last, slots, pass.stride, twiddles, static_cast<unsigned>(pass.span.value)};
    // clang-format off
    switch (pass.radix.value) {
      case 16: return transform<16>(exchange);
      case 15: return transform<15>(exchange);
      case 14: return transform<14>(exchange);
      case 12: return transform<12>(exchange);
      case 10: return transform<10>(exchange);
      case 9: return transform<9>(exchange);
      case 8: return transform<8>(exchange);
      case 7: return transform<7>(exchange);
      case 6: return transform<6>(exchange);
      case 5: return transform<5>(exchange);
      case 4: return transform<4>(exchange);
      case 3: return transform<3>(exchange);
      case 2: return transform<2>(exchange);
      default: return;
    }
    // clang-format on
  }

 private:
  struct Exchange {
    bool first;
    bool last;
    AlignedComplex<Real>* slots;
    int slot_stride;
    const AlignedComplex<Real>* twiddles;
    unsigned twiddle_stride;
  };

  template <int Radix>
  WEFT_INLINE void transform(const Exchange& exchange) {
    if (!exchange.first) {
      WEFT_UNROLL
      for (int k = 0; k < Radix; ++k) values_[k] = load(exchange.slots[k * exchange.slot_stride]);
    }
    butterfly<Radix>(values_);
    if (exchange.last) return;
    Complex<Real> powers[Radix];
    WEFT_UNROLL
    for (int k = 1; k < Radix; ++k) {
      if (is_stored_power(k)) powers[k] = load(exchange.twiddles[stored_power_row(k) * exchange.twiddle_stride]);
    }
    exchange.slots[0] = {values_[0]};
    WEFT_UNROLL
    for (int k = 1; k < Radix; ++k) {
      const Complex<Real> twiddle = is_stored_power(k) ? powers[k] : powers[k % 4] * powers[k / 4 * 4];
      exchange.slots[k * exchange.slot_stride] = {values_[k] * twiddle};
    }
  }

  static WEFT_INLINE Complex<Real> load(AlignedComplex<Real> slot) { return slot.value; }

  Complex<Real> values_[max_fft_radix];
};

/// The rows `[first, last)`. A block takes the first `plan.rows` of them.
struct RowRange {
  index_t first;
  index_t last;
};

/// One thread's share of one pass. The passes need a barrier between them and nothing else, so the host can run
/// them with a loop over the threads.
template <class Real, class Reader, class Writer>
WEFT_INLINE void block_fft_pass(const BlockFft& plan, int pass_index, int thread, AlignedComplex<Real>* shared,
                                RowRange rows, const Reader& reader, const Writer& writer) {
  const ThreadPlace mine = plan.thread_place(pass_index, thread);
  const index_t row = rows.first + mine.row;
  if (thread >= plan.threads() || row >= rows.last) return;
  const BlockFftPass& pass = plan.passes[pass_index];
  const bool first = pass_index == 0;
  const bool last = pass_index == plan.pass_count - 1;
  const Real sign = plan.inverse ? -1 : 1;  // the inverse is the forward transform between two conjugations
  const auto* twiddles = static_cast<const AlignedComplex<Real>*>(plan.twiddles);
  WEFT_NO_UNROLL
  for (int index = mine.butterfly; index < pass.butterflies; index += plan.threads_per_row.value) {
    ButterflyRegisters<Real> registers{};
    if (first) registers.read(reader.row(row), index, pass.butterflies, pass.radix.value, sign);
    const ButterflyPlace place = plan.butterfly_place(pass_index, index);
    registers.transform(pass, first, last, shared + (mine.row * plan.row_pitch + place.position),
                        twiddles + (pass.first_twiddle + place.twiddle));
    if (last) registers.write(writer.row(row), index, pass.butterflies, pass.radix.value, sign);
  }
}

#if WEFT_GPU_COMPILER

/// Transforms a block's rows in `plan.shared_bytes` of `shared`. Every thread of the block must call it, and there
/// must be at least `plan.threads()`. It neither starts nor ends with a barrier.
template <class Real, class Reader, class Writer>
WEFT_DEVICE void block_fft(const BlockFft& plan, AlignedComplex<Real>* shared, RowRange rows, const Reader& reader,
                           const Writer& writer) {
  WEFT_NO_UNROLL
  for (int pass = 0; pass < plan.pass_count; ++pass) {
    if (pass > 0) __syncthreads();
    block_fft_pass(plan, pass, static_cast<int>(threadIdx.x), shared, rows, reader, writer);
  }
}

template <class Reader, class Writer>
struct BlockFftArguments {
  BlockFft plan;
  RowRange rows;
  Reader reader;
  Writer writer;
};

template <class Real, class Reader, class Writer>
WEFT_KERNEL(max_block_fft_threads(sizeof(Real)))
block_fft_kernel(const BlockFftArguments<Reader, Writer> arguments) {
  const index_t first = arguments.rows.first + static_cast<index_t>(blockIdx.x) * arguments.plan.rows.value;
  block_fft(arguments.plan, shared_memory<AlignedComplex<Real>>(), {first, arguments.rows.last}, arguments.reader,
            arguments.writer);
}

/// Queues the transform of `row_count` rows from `reader` to `writer`.
template <class Real, class Reader, class Writer>
void launch_block_fft(const Evaluation& evaluation, const BlockFft& plan, index_t row_count, const Reader& reader,
                      const Writer& writer) {
  const index_t rows_per_block = plan.rows.value;
  const index_t rows_per_launch = max_launch_threads / max_block_fft_threads(sizeof(Real)) * rows_per_block;
  for (index_t first = 0; first < row_count; first += rows_per_launch) {
    const RowRange rows{first, lesser(first + rows_per_launch, row_count)};
    const Grid grid{ceil_div(rows.last - first, rows_per_block), plan.threads(), plan.shared_bytes};
    launch(evaluation, block_fft_kernel<Real, Reader, Writer>, grid, {plan, rows, reader, writer});
  }
}

#endif

}  // namespace weft::detail
