/// @file
/// `matmul` and `matvec`: every back end against plain loops, and NumPy's rules against NumPy.
#include "dsl/matmul.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cmath>

#include "support/layouts.hpp"
#include "support/products.hpp"
#include "support/scipy.hpp"

namespace weft::test {
namespace {

WEFT_TEST_SUITE(Matmul);

using detail::convert;

/// A batch of matrices inside a larger array, whose values are all whole numbers and so multiply exactly.
struct Matrices {
  detail::Layout layout;
  std::vector<cf64> array;

  Matrices(Random& random, const Shape<4>& shape, bool complex, index_t largest) {
    const auto view = random_view<char>(Host{1}, random, shape);
    layout = {shape, view.tensor.strides(), view.tensor.data() - view.storage.data()};
    const auto draw = [&] { return static_cast<double>(between(random, -largest, largest)); };
    for (const char unused [[maybe_unused]] : view.mirror) array.emplace_back(draw(), complex ? draw() : 0);
  }

  cf64* row(index_t outer, index_t inner, index_t i) {
    return &array[layout.offset + outer % layout.shape[0] * layout.strides[0] +
                  inner % layout.shape[1] * layout.strides[1] + i * layout.strides[2]];
  }
};

/// A random product, with the whole of the destination's array as it should end up.
struct Case {
  Matrices a;
  Matrices b;
  Matrices out;
  std::vector<cf64> expected;
  bool conjugates_a;
  bool conjugates_b;
  bool accumulates;
};

Case random_case(Random& random, bool complex, index_t largest, bool only_small) {
  const index_t usual[] = {1, 2, 4, 8, 16, 24, 32, 64, 300};
  const auto extent = [&] {
    return random() % 2 == 0 ? usual[random() % (only_small ? 7 : 9)] : between(random, 1, only_small ? 32 : 40);
  };
  Shape<3> size{extent(), extent(), extent()};
  while (size[0] * size[1] * size[2] > 100'000) size[random() % 3] = extent();
  if (random() % 8 == 0) size = {between(random, 1, 9), between(random, 1, 9), between(random, 200, 600)};
  if (random() % 6 == 0) size[random() % 2] = 1;
  const auto [rows, columns, depth] = size;
  const index_t most = 1 + 20'000 / (rows * columns * depth + 100);
  const index_t inner = between(random, 1, most + 1);
  const index_t outer = between(random, 1, std::min<index_t>(3, 1 + most / inner));
  const auto factor = [&](index_t height, index_t width, const Shape<2>& batch) {
    return Matrices(random, {batch[0], batch[1], height, width}, complex, largest);
  };
  const Shape<2> a_batch = broadcastable<2>(random, {outer, inner});
  const Shape<2> b_batch = broadcastable<2>(random, {outer, inner});
  const Shape<2> batch{std::max(a_batch[0], b_batch[0]), std::max(a_batch[1], b_batch[1])};
  Case c{factor(rows, depth, a_batch),
         factor(depth, columns, b_batch),
         factor(rows, columns, batch),
         {},
         random() % 2 == 0,
         random() % 2 == 0,
         random() % 3 == 0};

  Matrices result = c.out;
  for_each_index(Shape<4>{batch[0], batch[1], rows, columns}, [&](const Shape<4>& at) {
    const cf64* left = c.a.row(at[0], at[1], at[2]);
    const cf64* right = c.b.row(at[0], at[1], 0) + at[3] * c.b.layout.strides[3];
    const index_t place = result.row(at[0], at[1], at[2]) + at[3] * result.layout.strides[3] - result.array.data();
    cf64 sum = c.accumulates ? c.out.array[place] : 0;
    for (index_t k = 0; k < depth; ++k) {
      const cf64 x = left[k * c.a.layout.strides[3]];
      const cf64 y = right[k * c.b.layout.strides[2]];
      sum += (c.conjugates_a ? conj(x) : x) * (c.conjugates_b ? conj(y) : y);
    }
    result.array[place] = sum;
  });
  c.expected = result.array;
  return c;
}

template <class T>
std::vector<T> rounded(const std::vector<cf64>& values) {
  std::vector<T> result;
  for (const cf64 value : values) {
    if constexpr (detail::is_complex<T>) {
      result.push_back(convert<T>(value));
    } else {
      result.push_back(convert<T>(value.re));
    }
  }
  return result;
}

/// It goes straight to the type-erased product, since conjugates and sums are compile-time choices above that.
template <class T, class Exec>
void check_random_cases(const Exec& exec, int count, bool only_small) {
  Random random(sizeof(T));
  for (int trial = 0; trial < count; ++trial) {
    // A bf16 holds whole numbers only up to 256.
    const Case c = random_case(random, detail::is_complex<T>, sizeof(T) == 2 ? 1 : 3, only_small);
    const Tensor<T, 1> arrays[] = {vector_on(exec, rounded<T>(c.out.array)), vector_on(exec, rounded<T>(c.a.array)),
                                   vector_on(exec, rounded<T>(c.b.array))};
    const auto viewed = [&](int k, const Matrices& matrices) {
      return detail::raw(detail::with_layout<4>(arrays[k], matrices.layout));
    };
    const detail::MatrixProduct product{detail::product_type<T>,
                                        viewed(0, c.out),
                                        {viewed(1, c.a), c.conjugates_a && detail::is_complex<T>},
                                        {viewed(2, c.b), c.conjugates_b && detail::is_complex<T>},
                                        c.accumulates};
    detail::multiply_matrices(exec.start("matmul"), product);
    ASSERT_TRUE(elements(arrays[0]) == rounded<T>(c.expected)) << detail::join(
        {"trial ", trial, " with elements of ", sizeof(T), " bytes: ", c.a.layout.shape, " by ", c.b.layout.shape});
  }
}

TYPED_TEST(Matmul, MatchesPlainLoopsForAnyLayout) {
  const bool only_small = !multiplies_large(this->exec());
  const int count = this->on_gpu ? 150 : 50;
  check_random_cases<float>(this->exec(), count, only_small);
  check_random_cases<double>(this->exec(), count, only_small);
  check_random_cases<cf32>(this->exec(), count, only_small);
  check_random_cases<cf64>(this->exec(), count, only_small);
  check_random_cases<std::int32_t>(this->exec(), count, false);
  check_random_cases<std::int64_t>(this->exec(), count, false);
  if (this->on_gpu) {
    check_random_cases<f16>(this->exec(), count, only_small);
    check_random_cases<bf16>(this->exec(), count, only_small);
  }
}

TYPED_TEST(Matmul, FollowsNumPyForVectorsAndBatches) {
  const auto& exec = this->exec();
  const auto a = random_tensor<float>(exec, {2, 1, 5, 7}, 1);
  const auto b = random_tensor<float>(exec, {3, 7, 4}, 2);
  const auto v = random_tensor<float>(exec, {7}, 3);
  const auto vectors = random_tensor<float>(exec, {3, 7}, 4);
  EXPECT_TRUE(agrees(exec.eval(matmul(a, b)), scipy<double, 4>("a @ b", a, b), 1e-6));
  EXPECT_TRUE(agrees(exec.eval(matmul(a, v)), scipy<double, 3>("a @ b", a, v), 1e-6));
  EXPECT_TRUE(agrees(exec.eval(matmul(v, b)), scipy<double, 2>("a @ b", v, b), 1e-6));
  EXPECT_TRUE(agrees(exec.eval(matmul(v, v)), scipy<double, 0>("a @ a", v), 1e-6));
  EXPECT_TRUE(agrees(exec.eval(matvec(a, vectors)), scipy<double, 3>("(a @ b[..., None])[..., 0]", a, vectors), 1e-6));
  EXPECT_TRUE(agrees(exec.eval(matmul(matmul(a, b), swapaxes(b, 1, 2))),
                     scipy<double, 4>("a @ b @ b.swapaxes(1, 2)", a, b), 1e-6));

  const auto z = random_tensor<cf32>(exec, {2, 20'003}, 6);
  EXPECT_TRUE(agrees(exec.eval(matmul(conj(slice(z, 0)), slice(z, 1))), scipy<cf64, 0>("np.vdot(*a)", z), 2e-6));
  for (const index_t length : {50'001, 34'816}) {  // the host cuts the second into equal pieces
    const auto run = random_tensor<float>(exec, {length}, 7);
    EXPECT_TRUE(agrees(exec.eval(matmul(run, run)), scipy<double, 0>("a @ a", run), 3e-7));
  }

  const auto many = random_tensor<float>(exec, {70'001, 3, 3}, 5);
  EXPECT_TRUE(agrees(exec.eval(matmul(many, many)), scipy<double, 3>("a @ a", many), 1e-6));
}

TYPED_TEST(Matmul, PromotesAndWrapsAsNumPyDoes) {
  const auto& exec = this->exec();
  const auto bytes = random_tensor<std::int8_t>(exec, {9, 9}, 1);
  const auto wrapped = exec.eval(matmul(bytes, bytes));
  static_assert(std::is_same_v<decltype(wrapped), const Tensor<std::int8_t, 2>>);
  EXPECT_EQ(elements(wrapped), elements(scipy<std::int8_t, 2>("a @ a", bytes)));

  const auto halves = random_tensor<f16>(exec, {9, 9}, 2);
  EXPECT_TRUE(agrees(exec.eval(matmul(halves, halves)), scipy<double, 2>("a @ a", halves), 5e-4));
  const auto floats = random_tensor<float>(exec, {9, 9}, 3);
  EXPECT_TRUE(agrees(exec.eval(matmul(halves, floats)), scipy<double, 2>("a @ b", halves, floats), 1e-6));
  static_assert(std::is_same_v<typename decltype(matmul(bytes, astype<cf32>(halves)))::value_type, cf32>);
  static_assert(std::is_same_v<typename decltype(matmul(bytes > 0, bytes > 0))::value_type, bool>);

  // Few results of long sums, which a GPU cuts into slices.
  const auto words = random_tensor<std::int64_t>(exec, {3, 5000}, 4);
  EXPECT_EQ(values(exec, matmul(words, transpose(words))), elements(scipy<std::int64_t, 2>("a @ a.T", words)));
}

TYPED_TEST(Matmul, KeepsFullPrecisionInLargeProducts) {
  const auto& exec = this->exec();
  const auto a = random_tensor<float>(exec, {2, 256, 512}, 1);
  if (!multiplies_large(exec)) {
    EXPECT_ERROR(this->on_gpu ? "unavailable on HIP" : "libopenblas-dev", exec.eval(matmul(a, swapaxes(a, 1, 2))));
    return;
  }
  // TF32 would leave 3e-4.
  const auto b = random_tensor<float>(exec, {512, 256}, 2);
  EXPECT_TRUE(agrees(exec.eval(matmul(a, b)), scipy<double, 3>("a @ b", a, b), 1e-6));
  EXPECT_TRUE(agrees(exec.eval(matmul(a, swapaxes(a, 1, 2))), scipy<double, 3>("a @ a.swapaxes(1, 2)", a), 1e-6));
  // A sum in half precision would stop growing at 2048.
  const auto ones = reshape(vector_on(exec, std::vector<f16>(12'000, 1)), {2, 6000}).tensor();
  EXPECT_EQ(values(exec, matmul(ones, transpose(ones))), std::vector<f16>(4, 6000));

  const auto z = random_tensor<cf32>(exec, {70, 300}, 3);
  EXPECT_TRUE(agrees(exec.eval(matmul(z, conj(transpose(z)))), scipy<cf64, 2>("a @ a.conj().T", z), 1e-6));
  EXPECT_TRUE(agrees(exec.eval(matmul(conj(transpose(z)), z)), scipy<cf64, 2>("a.conj().T @ a", z), 1e-6));
  EXPECT_TRUE(agrees(exec.eval(matmul(conj(z), transpose(z))), scipy<cf64, 2>("a.conj() @ a.T", z), 1e-6));
  EXPECT_TRUE(agrees(exec.eval(matmul(transpose(z), conj(z))), scipy<cf64, 2>("a.T @ a.conj()", z), 1e-6));
  EXPECT_TRUE(agrees(exec.eval(matmul(transpose(z), z)), scipy<cf64, 2>("a.T @ a", z), 1e-6));
}

TYPED_TEST(Matmul, ConjugatesEitherFactorOfLargeProductsWithVectors) {
  const auto& exec = this->exec();
  if (!this->on_gpu && !multiplies_large(exec)) GTEST_SKIP() << "there is no OpenBLAS";
  const auto z = random_tensor<cf32>(exec, {2, 130, 130}, 1);
  const auto v = slice(z, range(), range(), 5);
  for (const auto& a : {z, swapaxes(z, 1, 2)}) {
    EXPECT_TRUE(
        agrees(exec.eval(matvec(a, conj(v))), scipy<cf64, 2>("np.einsum('bij,bj->bi', a, b.conj())", a, v), 1e-6));
    EXPECT_TRUE(
        agrees(exec.eval(matvec(conj(a), v)), scipy<cf64, 2>("np.einsum('bij,bj->bi', a.conj(), b)", a, v), 1e-6));
  }
}

TYPED_TEST(Matmul, MirrorsLargeHermitianProducts) {
  const auto& exec = this->exec();
  if (!this->on_gpu || !multiplies_large(exec)) GTEST_SKIP() << "only cuBLAS needs this size to find one triangle";
  const auto z = random_tensor<cf32>(exec, {2051, 1024}, 1);
  const auto v = random_tensor<cf32>(exec, {2051}, 2);
  const auto expected = scipy<cf64, 1>("a @ (a.conj().T @ b)", z, v);
  for (const auto& a : {z, transpose(exec.copy(transpose(z)))}) {
    EXPECT_TRUE(agrees(exec.eval(matvec(matmul(a, conj(transpose(a))), v)), expected, 2e-6));
    EXPECT_TRUE(agrees(exec.eval(matvec(transpose(matmul(conj(a), transpose(a))), v)), expected, 2e-6));
  }
}

TYPED_TEST(Matmul, ReadsViewsAndAccumulatesInPlace) {
  const auto& exec = this->exec();
  for (const index_t side : {6, multiplies_large(exec) ? 50 : 30}) {
    const auto a = random_tensor<cf32>(exec, {side, side}, 1);
    const auto c = random_tensor<cf32>(exec, {side, side}, 2);
    const auto sum = c + matmul(conj(transpose(a)), transpose(a));
    EXPECT_EQ(count_lines(exec.explain(c, sum), "temporary"), 0);
    const auto expected = scipy<cf64, 2>("b + a.conj().T @ a.T", a, c);
    exec.assign(c, sum);
    EXPECT_TRUE(agrees(c, expected, 1e-6));

    const auto square = scipy<cf64, 2>("a @ a", a);
    exec.assign(a, matmul(a, a));
    EXPECT_TRUE(agrees(a, square, 1e-6));
  }
}

TYPED_TEST(Matmul, TakesComplexNumbersThatAreOnlyAlignedAsTheirParts) {
  const auto& exec = this->exec();
  const auto shifted = [&](std::uint64_t seed) {
    const auto parts = random_tensor<float>(exec, {51}, seed);
    return Tensor<cf32, 2>(reinterpret_cast<cf32*>(parts.data() + 1), {5, 5}, {5, 1}, parts.buffer());
  };
  const auto a = shifted(1);
  const auto out = shifted(2);
  exec.assign(out, matmul(a, a));
  EXPECT_TRUE(agrees(out, scipy<cf64, 2>("a @ a", a), 1e-6));
}

TYPED_TEST(Matmul, NanReachesOnlyItsRowAndColumn) {
  const auto& exec = this->exec();
  for (const index_t side : {5, 13, multiplies_large(exec) ? 45 : 31}) {
    const auto staged = random_tensor<float>(Host{}, {2, side, side}, 1);
    staged(0, side - 1, side - 1) = NAN;
    const auto a = exec.copy(staged);
    const auto out = exec.copy(broadcast_to(vector_on<float>(exec, {NAN}), a.shape()));
    exec.assign(out, matmul(a, a));
    EXPECT_TRUE(agrees(out, scipy<double, 3>("a @ a", a), 1e-6));
    const auto column = slice(out, range(), range(), side - 1);
    const auto v = slice(a, 1, 0);
    exec.assign(column, matmul(a, v));
    EXPECT_TRUE(agrees(column, scipy<double, 2>("a @ b", a, v), 1e-6));
  }
}

TYPED_TEST(Matmul, HandlesEmptyAxesAndRefusesBadShapes) {
  const auto& exec = this->exec();
  const auto of_shape = [&](index_t batch, index_t rows, index_t columns) {
    return random_tensor<float>(exec, {batch, rows, columns}, 1);
  };
  EXPECT_EQ(values(exec, matmul(of_shape(1, 2, 0), of_shape(1, 0, 3))), std::vector<float>(6, 0));
  EXPECT_EQ(exec.eval(matmul(of_shape(0, 2, 4), of_shape(1, 4, 3))).shape(), (Shape<3>{0, 2, 3}));
  EXPECT_ERROR("matmul: shapes (1, 2, 4) and (1, 5, 3) do not align", matmul(of_shape(1, 2, 4), of_shape(1, 5, 3)));
  EXPECT_ERROR("matmul", matmul(of_shape(2, 2, 4), of_shape(3, 4, 3)));
  EXPECT_ERROR("matvec: shapes", matvec(of_shape(2, 2, 4), of_shape(1, 2, 3)));

  if (!multiplies_large(exec)) return;
  const auto deep = broadcast_to(of_shape(1, 1, 1), {1, 40, index_t{1} << 31});
  EXPECT_ERROR("past the limit", exec.eval(matmul(deep, swapaxes(deep, 1, 2))));
}

TEST(MatmulOnHost, ReadsNothingPastAVector) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  auto* const pages = static_cast<char*>(mmap(nullptr, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(pages + page, page, PROT_NONE), 0);
  const Host cpu{1};
  const auto zeros = view(reinterpret_cast<cf32*>(pages + page) - 20, {20});
  EXPECT_EQ(values(cpu, matmul(zeros, random_tensor<cf32>(cpu, {20, 6}, 1))), std::vector<cf32>(6, 0));
  munmap(pages, 2 * page);
}

}  // namespace
}  // namespace weft::test
