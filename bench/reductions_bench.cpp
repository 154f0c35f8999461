// Reductions on the GPU.
#include "support.hpp"

namespace weft::bench {
namespace {

constexpr index_t count = index_t{1} << 27;

WEFT_GPU_CASE("R1", sum(uniform(gpu, {count}, 1)));
WEFT_GPU_CASE("R2", sum(uniform(gpu, {count}, 1) * uniform(gpu, {count}, 2)));
WEFT_GPU_CASE("R3", sum(uniform(gpu, {16384, 8192}, 1), {1}));
WEFT_GPU_CASE("R4", sum(uniform(gpu, {16384, 8192}, 1), {0}));
WEFT_GPU_CASE("R5", sum(uniform(gpu, {count / 8, 8}, 1), {1}));

// Shapes that no bar names, with about as many bytes as R1.
WEFT_GPU_CASE("max", max(uniform(gpu, {count}, 1)));
WEFT_GPU_CASE("sum_odd_rows", sum(uniform(gpu, {134083, 1001}, 1), {1}));
WEFT_GPU_CASE("sum_odd_columns", sum(uniform(gpu, {134083, 1001}, 1), {0}));
WEFT_GPU_CASE("sum_three_columns", sum(uniform(gpu, {count / 3, 3}, 1), {0}));
WEFT_GPU_CASE("sum_middle_axis", sum(uniform(gpu, {500, 300, 896}, 1), {1}));
WEFT_GPU_CASE("sum_outer_axes", sum(uniform(gpu, {500, 300, 896}, 1), {0, 2}));

}  // namespace
}  // namespace weft::bench
