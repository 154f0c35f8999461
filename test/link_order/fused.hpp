/// @file
/// Functions whose file is compiled as CUDA or HIP.
#pragma once

#include "weft.hpp"

/// `2 x + 1` on each executor.
weft::Tensor<float, 1> odd_numbers(const weft::Host& cpu, const weft::Tensor<float, 1>& x);
weft::Tensor<float, 1> odd_numbers(const weft::Gpu& gpu, const weft::Tensor<float, 1>& x);
