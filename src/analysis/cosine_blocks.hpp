/// @file
/// A cosine transform in one kernel: its steps and a block FFT pass each row on through a line of shared memory.
///
/// The Fourier transform of 2h reals is the complex one of their h pairs, whose bins k and h - k are then untangled.
#pragma once

#include "analysis/cosine_recipe.hpp"
#include "kernels/fft/block_fft.hpp"

#if WEFT_GPU_COMPILER

namespace weft::detail::analysis {

/// The threads of one row, as the recipe's runner.
struct RowTeam {
  int member;
  int members;

  template <class Step>
  WEFT_DEVICE void in_rows(index_t length, const Step& step) const {
#pragma unroll 4
    for (int i = member; i < static_cast<int>(length); i += members) step(0, i);
    if (member == 0) step.ends(0);
  }

  template <class Step>
  WEFT_DEVICE void in_runs(const Step& step) const {
#pragma unroll 2
    for (int i = member; i < static_cast<int>(step.runs.divisor); i += members) step(0, i);
  }
};

/// The lines, as the FFT's reader and writer.
struct CosineLines {
  AlignedComplex<float>* values;
  int pitch;

  WEFT_INLINE CosineLines row(index_t number) const { return {values + number * pitch, pitch}; }
  WEFT_INLINE cf32 operator()(unsigned n) const { return AlignedComplex<float>(values[n]).value; }
  WEFT_INLINE void operator()(unsigned k, cf32 bin) const { values[k] = {bin}; }

  /// From the `half` bins of the pairs to the `half + 1` of the reals, or back for the inverse transform.
  WEFT_DEVICE void untangle(const RowTeam& team, int half, bool inverse) const {
    const float radians = pi<float> / static_cast<float>(2 * half);
    const float scale = inverse ? 1 : 0.5F;
    for (int k = team.member; 2 * k <= half; k += team.members) {
      const cf32 root = phasor_near_zero(static_cast<float>(k) * radians);
      const cf32 twiddle = root * root;
      const cf32 low = (*this)(k)*scale;
      const cf32 high = (*this)(k == 0 && !inverse ? 0 : half - k) * scale;
      const cf32 even(low.re + high.re, low.im - high.im);
      const cf32 odd = cf32(low.re - high.re, low.im + high.im) * cf32(-twiddle.im, inverse ? twiddle.re : -twiddle.re);
      (*this)(k, even + odd);
      (*this)(half - k, cf32(even.re - odd.re, odd.im - even.im));
    }
  }
};

struct CosineBlocks {
  CosineRecipe<float> recipe;
  BlockFft plan;
  RowRange rows;
  int pitch;  ///< Of the lines, which follow the FFT's own memory.
  float* out;
  const float* in;
};

static WEFT_KERNEL(max_block_fft_threads(sizeof(float))) cosine_kernel(const CosineBlocks a) {
  const ThreadPlace mine = a.plan.thread_place(0, static_cast<int>(threadIdx.x));
  const index_t first = a.rows.first + index_t{blockIdx.x} * a.plan.rows.value;
  const index_t offset = (first + mine.row) * a.recipe.n;
  const RowRange rows{0, lesser<index_t>(a.rows.last - first, a.plan.rows.value)};
  const bool busy = mine.row < rows.last;
  auto* const values = shared_memory<AlignedComplex<float>>();
  const CosineLines lines{reinterpret_cast<AlignedComplex<float>*>(shared_memory<char>() + a.plan.shared_bytes),
                          a.pitch};
  const CosineLines line = lines.row(mine.row);
  const CosineBuffers<float> buffers{&line.values->value.re, 0, &line.values->value, 0};
  const RowTeam team{mine.butterfly, a.plan.threads_per_row.value};
  const auto untangle_if = [&](FftKind kind) {
    if (a.recipe.kind() != kind) return;
    __syncthreads();
    if (busy) line.untangle(team, a.plan.length, a.plan.inverse);
  };
  if (busy) a.recipe.start(team, buffers, a.in + offset);
  untangle_if(FftKind::real_inverse);
  __syncthreads();
  block_fft(a.plan, values, rows, lines, lines);
  untangle_if(FftKind::real_forward);
  __syncthreads();
  if (busy) a.recipe.finish(team, a.out + offset, buffers);
}

/// Transforms dense rows if they fit a block, and says whether they do.
static bool transform_in_blocks(const Evaluation& evaluation, const CosineRecipe<float>& recipe, float* out,
                                const float* in, index_t rows) {
  const index_t half = recipe.samples() / 2;
  const std::size_t available = device_properties(evaluation).shared_per_block;
  if (recipe.samples() % 2 != 0 || !fits_block_fft(half, sizeof(float), available / 2)) return false;
  const BlockFftRequest request{
      .length = static_cast<int>(half), .shared_bytes = available / 2, .inverse = recipe.type == 3};
  const PreparedBlockFft prepared = prepare_block_fft(evaluation, request);
  const int pitch = (request.length + 1) | 1;
  const std::size_t bytes = prepared.plan.shared_bytes + sizeof(cf32) * prepared.plan.rows.value * pitch;
  if (bytes > available) return false;
  evaluation.note(Message{"kernel: cosine transform in one kernel, around a block FFT of ", half, " points"});
  for_each_launch(rows, [&](RowRange range) {
    Grid grid = prepared.plan.grid(range.count());
    grid.shared_bytes = bytes;
    const CosineBlocks arguments{recipe, prepared.plan, range, pitch, out, in};
    launch(evaluation, cosine_kernel, grid, arguments);
  });
  return true;
}

}  // namespace weft::detail::analysis

#endif
