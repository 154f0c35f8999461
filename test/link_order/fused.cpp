#include "fused.hpp"

using namespace weft;

Tensor<float, 1> odd_numbers(const Host& cpu, const Tensor<float, 1>& x) { return cpu.eval(2 * cpu.copy(x) + 1); }
Tensor<float, 1> odd_numbers(const Gpu& gpu, const Tensor<float, 1>& x) { return gpu.eval(2 * gpu.copy(x) + 1); }
