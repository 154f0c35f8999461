/// @file
/// `outer`, `cross`, `trace`, `cov`, `einsum` and `cg`, against NumPy.
#include "dsl/products.hpp"

#include <cmath>
#include <map>

#include "dsl/cg.hpp"
#include "dsl/einsum.hpp"
#include "support/layouts.hpp"
#include "support/products.hpp"
#include "support/scipy.hpp"

namespace weft::test {
namespace {

WEFT_TEST_SUITE(Products);

TYPED_TEST(Products, OuterCrossAndTraceBatch) {
  const auto& exec = this->exec();
  const auto a = random_tensor<float>(exec, {4, 5, 3}, 1);
  const auto b = transpose(random_tensor<float>(exec, {3, 5}, 2));
  EXPECT_TRUE(agrees(exec.eval(outer(a, b)), scipy<double, 4>("np.einsum('...i,...j', a, b)", a, b), 1e-6));
  EXPECT_TRUE(agrees(exec.eval(cross(a, b)), scipy<double, 3>("np.cross(a, b)", a, b), 1e-6));
  EXPECT_TRUE(agrees(exec.eval(trace(a)), scipy<double, 1>("np.trace(a, 0, -2, -1)", a), 1e-6));
  EXPECT_TRUE(agrees(exec.eval(trace(a, 1, 0, 1)), scipy<double, 1>("np.trace(a, 1)", a), 1e-6));
  const auto wide = random_tensor<float>(exec, {301, 7, 8}, 4);
  EXPECT_TRUE(agrees(exec.eval(trace(wide)), scipy<double, 1>("np.trace(a, 0, -2, -1)", wide), 1e-6));
  EXPECT_ERROR("cross: shapes (4, 5, 3) and (3, 5)", cross(a, transpose(b)));

  const auto z = random_tensor<cf32>(exec, {2, 3}, 3);
  EXPECT_TRUE(agrees(exec.eval(cross(z, flip(z))), scipy<cf64, 2>("np.cross(a, np.flip(a))", z), 1e-6));
  EXPECT_THAT(values(exec, cross(vector_on<int>(exec, {1, 2, 3}), vector_on<int>(exec, {4, 5, 6}))),
              testing::ElementsAre(-3, 6, -3));
}

TYPED_TEST(Products, CovMatchesNumPy) {
  const auto& exec = this->exec();
  // The mean is large enough to ruin a sum of raw products.
  const auto noise = random_tensor<cf32>(exec, {3, 6, 500}, 1);
  const auto x = exec.copy(scipy<cf32, 3>("a + 300", noise));
  EXPECT_TRUE(agrees(exec.eval(cov(x)), scipy<cf64, 3>("[np.cov(m) for m in a]", x), 1e-5));
  const CovOptions by_columns{.ddof = 0, .rowvar = false};
  EXPECT_TRUE(
      agrees(exec.eval(cov(swapaxes(x, 1, 2), by_columns)), scipy<cf64, 3>("[np.cov(m, ddof=0) for m in a]", x), 1e-5));
  EXPECT_TRUE(std::isnan(values(exec, cov(slice(x, range(), range(), range(0, 1))))[0].re));
  static_assert(decltype(cov(slice(x, 0, 0)))::rank == 0);
  static_assert(std::is_same_v<typename decltype(cov(astype<int>(real(x))))::value_type, double>);
}

TYPED_TEST(Products, EinsumReadsNumPysSubscripts) {
  const auto& exec = this->exec();
  const auto a = random_tensor<cf32>(exec, {4, 4, 5}, 1);
  const auto b = random_tensor<cf32>(exec, {5, 4}, 2);
  const auto v = random_tensor<cf32>(exec, {5}, 3);
  const auto one = slice(v, 0);
  EXPECT_TRUE(agrees(exec.eval(einsum<"iij">(a)), scipy<cf64, 1>("np.einsum('iij', a)", a), 1e-6));
  EXPECT_TRUE(agrees(exec.eval(einsum<"bA">(conj(b))), scipy<cf64, 2>("a.conj().T", b), 0));
  EXPECT_TRUE(agrees(exec.eval(einsum<"... j, j k">(a, conj(b))), scipy<cf64, 3>("a @ b.conj()", a, b), 1e-6));
  EXPECT_TRUE(agrees(exec.eval(einsum<"i...,...,->...i">(a, v, one)),
                     scipy<cf64, 3>("np.einsum('i...,...,->...i', a, b, c)", a, v, one), 1e-6));
  const auto nothing = slice(b, range(0, 0));
  EXPECT_EQ(values(exec, einsum<"ij,ik">(nothing, nothing)), std::vector<cf32>(16, 0));

  EXPECT_ERROR("einsum: in \"ij,ij\" with shapes (5, 4) (4, 5), one subscript stands for both 5 and 4",
               einsum<0>("ij,ij", b, transpose(b)));
  const std::pair<const char*, const char*> mistakes[] = {{"ij", "fewer terms"},
                                                          {"ij,jk,kl", "more terms"},
                                                          {"i,jk", "a letter for each axis"},
                                                          {"ij,j.k", "only letters"},
                                                          {"ij,kj->ii", "repeats"},
                                                          {"ij,kj->iz", "no operand has"},
                                                          {"...j,kj->k", "needs an ellipsis"},
                                                          {"ii,jk", "both 5 and 4"},
                                                          {"ij,kj->i", "has 1 axes, not 2"}};
  for (const auto& mistake : mistakes) EXPECT_ERROR(mistake.second, einsum<2>(mistake.first, b, b));
}

/// Four operands with random letters, which may repeat, broadcast or be summed alone, in random layouts.
TYPED_TEST(Products, EinsumMatchesNumPyOnRandomNetworks) {
  const auto& exec = this->exec();
  Random random(1);
  for (int trial = 0; trial < 150; ++trial) {
    std::map<char, index_t> extents;
    std::string subscripts;
    std::vector<Tensor<cf32, 3>> operands;
    const index_t letters = between(random, 3, 7);
    while (operands.size() < 4) {
      const auto stretched = static_cast<char>('a' + random() % 12);
      Shape<3> shape{};
      for (index_t& extent : shape) {
        const auto letter = static_cast<char>('a' + random() % letters);
        const index_t whole = extents.emplace(letter, between(random, 1, 3)).first->second;
        extent = letter == stretched ? 1 : whole;
        subscripts += letter;
      }
      const auto view = random_view<cf32>(exec, random, shape);
      exec.copy(view.storage, random_tensor<cf32>(exec, view.storage.shape(), random()));
      operands.push_back(view.tensor);
      subscripts += operands.size() < 4 ? "," : "->";
    }
    if (extents.size() < 2) continue;
    std::string used;
    for (const auto& entry : extents) used += entry.first;
    std::shuffle(used.begin(), used.end(), random);
    subscripts += used.substr(0, 2);

    const auto contraction = einsum<2>(subscripts, operands[0], conj(operands[1]), operands[2], operands[3]);
    const auto out = random_view<cf32>(exec, random, contraction.shape()).tensor;
    exec.assign(out, contraction);
    const std::string reference = detail::join({"np.einsum('", subscripts, "', a, b.conj(), c, d)"});
    ASSERT_TRUE(agrees(out, scipy<cf64, 2>(reference, operands[0], operands[1], operands[2], operands[3]), 2e-5))
        << subscripts;
  }
}

TYPED_TEST(Products, EinsumTakesTheCheapOrder) {
  const auto& exec = this->exec();
  const auto a = random_tensor<cf32>(exec, {20, 30}, 1);
  const auto v = random_tensor<cf32>(exec, {20}, 2);
  const auto chain = einsum<"ij,kj,k">(a, a, v);
  EXPECT_TRUE(agrees(exec.eval(chain), scipy<cf64, 1>("a @ a.T @ b", a, v), 1e-6));
  const std::string plan = exec.explain(chain);
  EXPECT_EQ(count_lines(plan, "temporary"), 1) << plan;
  EXPECT_EQ(count_lines(plan, "temporary: (30"), 1) << plan;
}

/// Hermitian and positive definite.
template <class Exec>
Tensor<cf32, 3> definite_matrices(const Exec& exec, index_t count, index_t side) {
  const auto roots = random_tensor<cf32>(exec, {count, side, side}, 1);
  return scipy<cf32, 3>("a @ a.conj().swapaxes(1, 2) + np.eye(a.shape[1])", roots);
}

TYPED_TEST(Products, CgSolvesEachSystem) {
  const auto& exec = this->exec();
  const index_t side = multiplies_large(exec) ? 40 : 30;
  const auto a = exec.copy(definite_matrices(exec, 4, side));
  // Squares of the tiny system would vanish in float.
  const auto noise = random_tensor<cf32>(exec, {4, side}, 2);
  const auto b = exec.copy(scipy<cf32, 2>("a * np.array([1, 0, 1e-25, np.nan])[:, None]", noise));
  const auto expected = scipy<cf64, 2>("np.linalg.solve(a, b[..., None])[..., 0]", a, b);
  const CgOptions tight{.rtol = 1e-7};
  const auto x = exec.eval(cg(a, b, tight));
  for (int system = 0; system < 4; ++system)
    EXPECT_TRUE(agrees(slice(x, system), slice(expected, system), 2e-5)) << system;

  // Here the matrix times the right-hand side would vanish too.
  const auto faint = exec.copy(scipy<cf32, 3>("a * 2.0**-80", a));
  const auto magnified = scipy<cf64, 1>("a[2] * 2.0**80", expected);
  EXPECT_TRUE(agrees(slice(exec.eval(cg(faint, b, tight)), 2), magnified, 2e-5));

  const auto times = [a](const auto& p) { return matvec(a, p); };
  exec.assign(b, cg(times, b, tight));
  EXPECT_TRUE(agrees(b, x, 0));
}

/// Lengths for teams within a shuffle, for a block, and for several pieces.
TYPED_TEST(Products, CgSolvesShortAndLongSystems) {
  const auto& exec = this->exec();
  const auto times = [](const auto& p) { return 3 * p - flip(p, -1); };
  for (const index_t length : {1, 7, 900, 20'001}) {
    const auto noise = random_tensor<double>(exec, {length < 10 ? 100 : 3, length}, 1);
    const auto b = exec.copy(scipy<double, 2>("a * (np.arange(len(a)) % 3 * 1e9)[:, None]", noise));
    EXPECT_TRUE(agrees(exec.eval(cg(times, b)), scipy<double, 2>("(3 * a + a[:, ::-1]) / 8", b), 1e-13)) << length;
  }
}

TYPED_TEST(Products, CgNamesTheSystemThatFails) {
  const auto& exec = this->exec();
  const auto staged = definite_matrices(exec, 3, 8);
  const auto b = random_tensor<cf32>(exec, {8}, 2);
  const auto out = random_tensor<cf32>(exec, {3, 8}, 3);
  const auto before = elements(out);
  const CgOptions hasty{.maxiter = 3};
  EXPECT_ERROR("cg: the system at batch index 0 did not converge in 3",
               exec.assign(out, cg(exec.copy(staged), b, hasty)));
  staged(2, 4, 4) = -50;
  const auto a = exec.copy(staged);
  EXPECT_ERROR("cg: the matrix at batch index 2 is not positive definite", exec.assign(out, cg(a, b)));
  EXPECT_EQ(elements(out), before);
  EXPECT_ERROR("not square", cg(slice(a, range(), range(0, 4)), b));
  const CgOptions negative{.rtol = -1};
  EXPECT_ERROR("at least 0", cg(a, b, negative));
}

}  // namespace
}  // namespace weft::test
