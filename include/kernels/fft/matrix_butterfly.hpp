/// @file
/// A butterfly whose odd radix is known only at run time, as a product with the DFT matrix.
///
/// Outputs k and `radix - k` share their products, so an output takes about `radix` multiplications. The threads that
/// share a butterfly each read all its inputs, and sum one group of those pairs.
#pragma once

#include "kernels/fft/butterfly.hpp"
#include "kernels/fft/plan.hpp"

namespace weft::detail {

template <class Real>
class MatrixButterfly {
 public:
  /// Input n is `inputs[n * stride]`.
  WEFT_INLINE void sum(const BlockFft& plan, int group, const AlignedComplex<Real>* inputs, int stride) {
    const BlockFftPass& pass = plan.passes[plan.pass_count - 1];
    const int pairs = pass.radix.value / 2;
    const auto* const table = static_cast<const AlignedComplex<Real>*>(plan.twiddles) + pass.first_twiddle;
    const Roots* roots = reinterpret_cast<const Roots*>(table) + group * pairs;
    total_ = load(inputs);
    WEFT_UNROLL
    for (int k = 0; k < matrix_group; ++k) {
      even_[k] = total_;
      odd_[k] = {};
    }
    WEFT_NO_UNROLL
    for (int low = stride, high = 2 * pairs * stride; low < high; low += stride, high -= stride) {
      const Roots row = *roots++;
      const Complex<Real> sum = load(inputs + low) + load(inputs + high);
      const Complex<Real> difference = load(inputs + high) - load(inputs + low);
      total_ += sum;
      WEFT_UNROLL
      for (int k = 0; k < matrix_group; ++k) {
        even_[k] += sum * row.of[k].re;
        odd_[k] += difference * row.of[k].im;
      }
    }
  }

  /// Output k goes to `outputs[k * stride]`.
  WEFT_INLINE void store(const BlockFft& plan, int group, AlignedComplex<Real>* outputs, int stride) const {
    const int radix = plan.passes[plan.pass_count - 1].radix.value;
    if (group == 0) outputs[0] = {total_};
    int low = (group * matrix_group + 1) * stride;
    int high = radix * stride - low;
    WEFT_UNROLL
    for (int k = 0; k < matrix_group; ++k, low += stride, high -= stride) {
      if (low > high) continue;
      outputs[low] = {even_[k] + times_minus_j(odd_[k])};
      outputs[high] = {even_[k] - times_minus_j(odd_[k])};
    }
  }

 private:
  struct alignas(16) Roots {
    Complex<Real> of[matrix_group];
  };

  static WEFT_INLINE Complex<Real> load(const AlignedComplex<Real>* slot) { return AlignedComplex<Real>(*slot).value; }

  Complex<Real> total_;
  Complex<Real> even_[matrix_group];
  Complex<Real> odd_[matrix_group];
};

/// One thread's share of a block FFT's matrix pass over `rows` rows. It goes from a row's pieces to its ordered half,
/// or else is `returning`.
template <class Real>
WEFT_INLINE void matrix_pass(const BlockFft& plan, int thread, AlignedComplex<Real>* shared, index_t rows,
                             bool returning) {
  const MatrixPass& matrix = plan.matrix;
  if (thread >= plan.threads()) return;
  WEFT_NO_UNROLL
  for (int item = thread; item < matrix.groups * matrix.lanes.value; item += plan.threads()) {
    const int group = matrix.lanes.quotient(item);
    const ThreadPlace mine = matrix.place(item - group * matrix.lanes.value);
    if (mine.row >= rows) continue;
    const int piece = plan.butterfly_place(plan.pass_count - 1, mine.butterfly).position;
    const int ordered = matrix.ordered + mine.butterfly;
    AlignedComplex<Real>* const row = shared + mine.row * plan.row_pitch;
    MatrixButterfly<Real> butterfly;
    butterfly.sum(plan, group, row + (returning ? ordered : piece), returning ? matrix.butterflies.value : 1);
    butterfly.store(plan, group, row + (returning ? piece : ordered), returning ? 1 : matrix.butterflies.value);
  }
}

}  // namespace weft::detail
