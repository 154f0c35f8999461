/// @file
/// The block FFT and its round trip for powers of two from 256 on, as straight-line code.
///
/// Every pass has radix 16 but the last, where a thread takes `16 / radix` butterflies at once. So a thread always
/// holds the values `t + k length / 16`, and places are shifts. This takes half the instructions of the general code.
/// The length is a run-time value, or a constant that the compiler folds. Accessors are as for `block_fft` and
/// `round_trip`, but each index is visited once.
#pragma once

#include "kernels/fft/block_fft.hpp"

namespace weft::detail {

/// The passes for one block. `Block` runs a step on its threads: see `ThisBlock`.
template <class Real, class Block>
class PowerOfTwoPasses {
 public:
  WEFT_INLINE PowerOfTwoPasses(const PowerOfTwoFft& plan, AlignedComplex<Real>* shared, RowRange rows)
      : plan_(plan), shared_(shared), rows_(rows) {}

  /// `sign` is -1 for the inverse transform.
  template <class Reader, class Writer>
  WEFT_INLINE void transform(Real sign, const Reader& reader, const Writer& writer) const {
    descend<radix>(sign, reader);
    for_each_butterfly([&](index_t row, AlignedComplex<Real>* slots, int butterfly) __attribute__((always_inline)) {
      ButterflyRegisters<Real> registers;
      registers.template transform_groups<true>(plan_.last_radix(), slots + last_position(butterfly));
      registers.write(writer.row(row), butterfly, plan_.butterflies(), radix, sign);
    });
  }

  /// `sign` is that of the way out. If `Sixteenths` is 8, only a row's first half is read and written, and the other is
  /// taken as zero.
  template <int Sixteenths = max_fft_radix, class Reader, class Middle, class Writer>
  WEFT_INLINE void round_trip(Real sign, const Reader& reader, const Middle& middle, const Writer& writer) const {
    descend<Sixteenths>(sign, reader);
    for_each_butterfly([&](index_t row, AlignedComplex<Real>* slots, int butterfly) __attribute__((always_inline)) {
      ButterflyRegisters<Real> registers;
      registers.template transform_groups<true>(plan_.last_radix(), slots + last_position(butterfly));
      registers.change(middle.row(row), butterfly, plan_.butterflies(), radix, sign, -sign);
      registers.template transform_groups<false>(plan_.last_radix(), slots + last_position(butterfly));
    });
    Block::barrier();
    for (int pass = plan_.inner_passes(); pass > 0; --pass) inner_pass(pass, true);
    for_each_butterfly([&](index_t row, AlignedComplex<Real>* slots, int butterfly) __attribute__((always_inline)) {
      ButterflyRegisters<Real> registers;
      registers.template transform<radix>(outer_exchange(slots, butterfly, true));
      registers.write(writer.row(row), butterfly, plan_.butterflies(), Sixteenths, -sign);
    });
  }

 private:
  using Exchange = typename ButterflyRegisters<Real>::Exchange;
  static constexpr int radix = max_fft_radix;
  static constexpr int stored_powers = stored_power_row(12) + 1;

  /// Calls `visit(row, the row's shared memory, butterfly)`.
  template <class Visit>
  WEFT_INLINE void for_each_butterfly(const Visit& visit) const {
    Block::run(plan_.threads(), [&](int thread) __attribute__((always_inline)) {
      const int row = plan_.row_bits > 0 ? thread >> plan_.thread_bits : 0;
      if (rows_.first + row >= rows_.last) return;
      int butterfly = thread & (plan_.threads_per_row() - 1);
      WEFT_NO_UNROLL
      do {
        visit(rows_.first + row, shared_ + row * plan_.row_pitch(), butterfly);
        butterfly += plan_.threads_per_row();
      } while (butterfly < plan_.butterflies());
    });
  }

  /// Every pass but the last.
  template <int Sixteenths, class Reader>
  WEFT_INLINE void descend(Real sign, const Reader& reader) const {
    for_each_butterfly([&](index_t row, AlignedComplex<Real>* slots, int butterfly) __attribute__((always_inline)) {
      ButterflyRegisters<Real> registers{};
      registers.read(reader.row(row), butterfly, plan_.butterflies(), Sixteenths, sign);
      registers.template transform<radix>(outer_exchange(slots, butterfly, false));
    });
    Block::barrier();
    for (int pass = 1; pass <= plan_.inner_passes(); ++pass) inner_pass(pass, false);
  }

  WEFT_INLINE const AlignedComplex<Real>* twiddles() const {
    return static_cast<const AlignedComplex<Real>*>(plan_.twiddles);
  }

  WEFT_INLINE Exchange outer_exchange(AlignedComplex<Real>* slots, int butterfly, bool returning) const {
    const auto span = static_cast<unsigned>(plan_.butterflies());
    return {!returning, returning, returning, slots + butterfly, plan_.pitch(), twiddles() + butterfly, span};
  }

  WEFT_INLINE void inner_pass(int pass, bool returning) const {
    const int span = plan_.butterflies() >> 4 * pass;
    const int first_twiddle = stored_powers * (plan_.butterflies() + (pass - 1) * radix * span);
    for_each_butterfly([&](index_t /*row*/, AlignedComplex<Real>* slots, int butterfly) __attribute__((always_inline)) {
      const int rest = butterfly >> 4;
      const int index = rest & (span - 1);
      const int position = (butterfly & 15) * plan_.pitch() + (rest - index) * radix + index;
      const Exchange exchange{false,
                              false,
                              returning,
                              slots + position,
                              span,
                              twiddles() + (first_twiddle + index),
                              static_cast<unsigned>(span)};
      ButterflyRegisters<Real> registers;
      registers.template transform<radix>(exchange);
    });
    Block::barrier();
  }

  /// The output's index holds the position's digits in reverse order.
  WEFT_INLINE int last_position(int butterfly) const {
    return (butterfly & 15) * plan_.pitch() + (butterfly >> 4 & 15) * (plan_.butterflies() >> 4) +
           (butterfly >> 8) * plan_.last_radix();
  }

  PowerOfTwoFft plan_;
  AlignedComplex<Real>* shared_;
  RowRange rows_;
};

#if WEFT_GPU_COMPILER

/// The block of the running kernel, which has exactly the plan's threads.
struct ThisBlock {
  template <class Step>
  static WEFT_INLINE void run(int /*threads*/, [[maybe_unused]] const Step& step) {
#if WEFT_DEVICE_PASS
    step(static_cast<int>(threadIdx.x));
#endif
  }

  static WEFT_INLINE void barrier() {
#if WEFT_DEVICE_PASS
    __syncthreads();
#endif
  }
};

/// The passes for this block's share of `rows`, in its dynamic shared memory.
template <class Real>
WEFT_DEVICE PowerOfTwoPasses<Real, ThisBlock> power_of_two_passes(const PowerOfTwoFft& plan, RowRange rows) {
  const RowRange mine{rows.first + (index_t{blockIdx.x} << plan.row_bits), rows.last};
  return {plan, shared_memory<AlignedComplex<Real>>(), mine};
}

template <class Real, class Reader, class Writer>
struct PowerOfTwoArguments {
  PowerOfTwoFft plan;
  Real sign;
  RowRange rows;
  Reader reader;
  Writer writer;
};

template <class Real, class Reader, class Writer>
WEFT_KERNEL(max_block_fft_threads(sizeof(Real)))
power_of_two_kernel(const PowerOfTwoArguments<Real, Reader, Writer> a) {
  await_earlier_kernels();
  power_of_two_passes<Real>(a.plan, a.rows).transform(a.sign, a.reader, a.writer);
}

/// Queues the transform of `row_count` rows from `reader` to `writer`.
template <class Real, class Reader, class Writer>
void launch_power_of_two_fft(const Evaluation& evaluation, const PowerOfTwoFft& plan, bool inverse, index_t row_count,
                             const Reader& reader, const Writer& writer) {
  for_each_launch(row_count, [&](RowRange rows) {
    const PowerOfTwoArguments<Real, Reader, Writer> arguments{plan, inverse ? Real{-1} : Real{1}, rows, reader, writer};
    launch(evaluation, power_of_two_kernel<Real, Reader, Writer>, plan.grid(rows.count(), sizeof(Real)).early(),
           arguments);
  });
}

#endif

}  // namespace weft::detail
