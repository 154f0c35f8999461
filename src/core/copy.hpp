/// @file
/// Each executor's copy between views of one element size. The views have one shape and do not overlap.
#pragma once

#include "kernels/core/evaluation.hpp"

namespace weft::detail {

void copy_on_host(const Evaluation& evaluation, const RawTensor& to, const RawTensor& from);
void clear_on_host(const Evaluation& evaluation, const RawTensor& tensor);

void copy_on_gpu(const Evaluation& evaluation, const RawTensor& to, const RawTensor& from);
void clear_on_gpu(const Evaluation& evaluation, const RawTensor& tensor);

}  // namespace weft::detail
