// Reductions on the GPU.
#include "support.hpp"

namespace weft::bench {
namespace {

constexpr index_t count = index_t{1} << 27;

struct Site {
  using component_type = cf64;
  cf64 words[144];
};

Tensor<Site, 1> sites(const Gpu& gpu, index_t number) {
  const auto field = gpu.empty<Site>({number});
  const index_t parts = number * index_t{sizeof(Site) / sizeof(double)};
  gpu.assign(view(reinterpret_cast<double*>(field.data()), {parts}), uniform(gpu, {parts}, 1));
  return field;
}

WEFT_GPU_CASE("R1", sum(uniform(gpu, {count}, 1)));
WEFT_GPU_CASE("R2", sum(uniform(gpu, {count}, 1) * uniform(gpu, {count}, 2)));
WEFT_GPU_CASE("R3", sum(uniform(gpu, {16384, 8192}, 1), {1}));
WEFT_GPU_CASE("R4", sum(uniform(gpu, {16384, 8192}, 1), {0}));
WEFT_GPU_CASE("R5", sum(uniform(gpu, {count / 8, 8}, 1), {1}));
WEFT_GPU_CASE("R6", argmax(uniform(gpu, {count}, 1)));
WEFT_GPU_CASE("R7", var(uniform(gpu, {16384, 8192}, 1), {1}));
WEFT_GPU_CASE("R8", softmax(uniform(gpu, {16384, 8192}, 1), {1}));
WEFT_GPU_CASE("R9", cumsum(uniform(gpu, {16384, 8192}, 1), 1));
WEFT_GPU_CASE("R10", sum(sites(gpu, 1 << 20)));

// Shapes that no bar names, with about as many bytes as R1.
WEFT_GPU_CASE("max", max(uniform(gpu, {count}, 1)));
WEFT_GPU_CASE("sum_odd_rows", sum(uniform(gpu, {134083, 1001}, 1), {1}));
WEFT_GPU_CASE("sum_odd_columns", sum(uniform(gpu, {134083, 1001}, 1), {0}));
WEFT_GPU_CASE("sum_three_columns", sum(uniform(gpu, {count / 3, 3}, 1), {0}));
WEFT_GPU_CASE("sum_middle_axis", sum(uniform(gpu, {500, 300, 896}, 1), {1}));
WEFT_GPU_CASE("sum_outer_axes", sum(uniform(gpu, {500, 300, 896}, 1), {0, 2}));
WEFT_GPU_CASE("var_columns", var(uniform(gpu, {16384, 8192}, 1), {0}));
WEFT_GPU_CASE("argmax_odd_rows", argmax(uniform(gpu, {134083, 1001}, 1), {1}));
WEFT_GPU_CASE("softmax_one_row", softmax(uniform(gpu, {count}, 1), 0));
WEFT_GPU_CASE("softmax_odd_rows", softmax(uniform(gpu, {134083, 1001}, 1), 1));
WEFT_GPU_CASE("softmax_rows_of_64", softmax(uniform(gpu, {count / 64, 64}, 1), 1));
WEFT_GPU_CASE("softmax_rows_of_7", softmax(uniform(gpu, {count / 7, 7}, 1), 1));
WEFT_GPU_CASE("softmax_columns", softmax(uniform(gpu, {16384, 8192}, 1), 0));
WEFT_GPU_CASE("softmax_three_columns", softmax(uniform(gpu, {count / 3, 3}, 1), 0));
WEFT_GPU_CASE("softmax_middle_axis", softmax(uniform(gpu, {500, 300, 896}, 1), 1));
WEFT_GPU_CASE("cumsum_one_row", cumsum(uniform(gpu, {count}, 1), 0));
WEFT_GPU_CASE("cumsum_odd_rows", cumsum(uniform(gpu, {134083, 1001}, 1), 1));
WEFT_GPU_CASE("cumsum_rows_of_64", cumsum(uniform(gpu, {count / 64, 64}, 1), 1));
WEFT_GPU_CASE("cumsum_rows_of_7", cumsum(uniform(gpu, {count / 7, 7}, 1), 1));
WEFT_GPU_CASE("cumsum_columns", cumsum(uniform(gpu, {16384, 8192}, 1), 0));
WEFT_GPU_CASE("cumsum_three_columns", cumsum(uniform(gpu, {count / 3, 3}, 1), 0));
WEFT_GPU_CASE("cumsum_middle_axis", cumsum(uniform(gpu, {500, 300, 896}, 1), 1));

}  // namespace
}  // namespace weft::bench
