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
#endif
}
