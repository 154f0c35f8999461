#include "weft.hpp"

using namespace weft;

void make_a_mistake(const Host& cpu, [[maybe_unused]] Tensor<float, 1>& x, const Tensor<cf32, 1>& z) {
  cpu.assign(z, z * x);
#if defined(ASSIGN_WITH_EQUALS)
  x = x + 1;
#elif defined(ASSIGN_TO_A_VIEW_WITH_EQUALS)
  flip(x) = x;
#elif defined(ASSIGN_TO_A_RESHAPE_WITH_EQUALS)
  reshape(x, {1}) = reshape(x, {1});
#elif defined(ADD_IN_PLACE)
  x += 1;
#elif defined(TENSOR_FROM_EXPRESSION)
  const Tensor<float, 1> y = x + 1;
#elif defined(COMPLEX_INTO_REAL)
  cpu.assign(x, z);
#elif defined(READ_ONLY_DESTINATION)
  cpu.assign(Tensor<const float, 1>(x), 0);
#elif defined(ORDER_COMPLEX_NUMBERS)
  z < z;
#elif defined(TOO_MANY_SUBSCRIPTS)
  slice(x, 0, 0);
#elif defined(CONV2D_OF_A_VECTOR)
  conv2d(x, x);
#elif defined(SOLVE_WITH_A_VECTOR)
  solve(x, x);
#elif defined(VIEW_OF_A_TEMPORARY)
  view(std::array<float, 3>{});
#elif defined(ITERATOR_OF_A_TEMPORARY)
  iterate(cpu, x).begin();
#elif defined(EINSUM_OF_THE_WRONG_RANK)
  einsum<"ij,j">(x, x);
#elif defined(KERNEL_IN_PLAIN_FILE)
  Gpu{}.assign(x, x + 1);
#elif defined(MATX_RUN)
  (x + 1).run(cpu);
#elif defined(NUMBER_FROM_A_REDUCTION)
  const float total = sum(x);
#elif defined(CONDITION_ON_AN_ARRAY)
  if (x == x) return;
#elif defined(SQUARE_BRACKETS)
  x[0];
#elif defined(RANGE_IN_PARENTHESES)
  x(range(0, 2));
#elif defined(ELEMENT_OF_AN_EXPRESSION)
  (x + 1)(0);
#elif defined(ASSIGN_TO_ZEROS)
  cpu.assign(zeros<float>({3}), x);
#elif defined(REASSIGN_AN_EXPRESSION)
  auto y = x + 1;
  y = y * 2;
#elif defined(TENSOR_FROM_A_SHAPE)
  const Tensor<float, 2> y({2, 3});
#elif defined(EMPTY_WITHOUT_BRACES)
  cpu.empty<float>(3);
#elif defined(ZEROS_WITHOUT_BRACES)
  zeros(2, 3);
#elif defined(RESHAPE_WITHOUT_BRACES)
  reshape(x, -1, 4);
#elif defined(VIEW_WITHOUT_BRACES)
  view(x.data(), 3);
#elif defined(MATX_SLICE)
  slice(x, {0}, {2});
#elif defined(COPY_A_CONTAINER)
  cpu.copy(std::array<float, 3>{});
#elif defined(ASSIGN_A_CONTAINER)
  cpu.assign(x, std::array<float, 3>{});
#elif defined(CARET_FOR_A_POWER)
  x ^ 2;
#elif defined(MAX_OF_TWO)
  max(x, x);
#elif defined(MODE_AS_A_STRING)
  conv(x, x, "same");
#elif defined(UNIQUE_WITHOUT_AN_EXECUTOR)
  unique(x);
#endif
}
