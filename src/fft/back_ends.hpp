/// @file
/// The ways to run a transform. Each adds the steps for one problem.
#pragma once

#include "fft/steps.hpp"

namespace weft::detail {

/// On the host, along one axis: a row at a time, or a row in each lane of a vector.
void add_host_fft_by_rows(FftSteps& steps, const FftProblem& problem);
void add_host_fft_in_lanes(FftSteps& steps, const FftProblem& problem);

/// Whether the latter is the faster.
bool suits_lanes(const FftProblem& problem);

/// On any GPU, along one axis, from block FFTs that use at most `shared_bytes` each.
void add_composed_fft(FftSteps& steps, const FftProblem& problem, std::size_t shared_bytes);

/// Whether `add_composed_fft` needs one kernel and no temporary: a block FFT, or a convolution within a block.
bool is_one_block_fft(const FftProblem& problem, std::size_t shared_bytes);
bool is_one_chirp_fft(const FftProblem& problem, std::size_t shared_bytes);

/// On any GPU, the `real_forward` transform along two axes, if it suits: above all, its rows must fit in a block, and
/// have an even length.
void add_real_planes(FftSteps& steps, const FftProblem& problem, std::size_t shared_bytes);
bool suits_real_planes(const FftProblem& problem, std::size_t shared_bytes);

/// Under CUDA, along one axis, or two if `cufft_suffices`.
void add_cufft(FftSteps& steps, const FftProblem& problem);

/// Whether `add_cufft` needs no copy before the transform, and no copy or scaling after it.
bool cufft_suffices(const FftProblem& problem);

/// Multiplies a GPU tensor of floats or doubles, whose layout has no offset.
void scale_on_gpu(const Evaluation& evaluation, const RawTensor& tensor, double scale);

/// Finishes a complex transform of reals along one axis, whose output starts with their `real_forward` transform.
void mirror_on_gpu(const Evaluation& evaluation, const FftProblem& problem);

}  // namespace weft::detail
