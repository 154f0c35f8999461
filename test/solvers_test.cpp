// Solvers and factorisations against NumPy and SciPy. Factors that are not unique are held to their definitions.
#include "dsl/solvers.hpp"

#include <thread>

#include "dsl/axes.hpp"
#include "support/solver_subjects.hpp"

namespace weft::test {
namespace {

// These cross each change of method: the sizes of the small kernels, and one matrix, a few and many.
constexpr Size squares[] = {{5, 1, 1},   {37, 3, 3},  {1, 4, 4},   {19, 7, 7}, {6, 16, 16},
                            {9, 17, 17}, {5, 32, 32}, {4, 33, 33}, {1, 70, 70}};
constexpr Size rectangles[] = {{3, 1, 5},     {3, 5, 1},     {21, 4, 4},  {7, 9, 4},   {7, 4, 9},
                               {9, 32, 31},   {4, 100, 7},   {1, 50, 36}, {2, 35, 44}, {5, 90, 3},
                               {1, 135, 130}, {2, 128, 128}, {2, 48, 48}};

void check_square_functions(const Subject& s) {
  for (const Size& size : squares) {
    if (!s.needs(size)) continue;
    // Well conditioned, but only if the rows are exchanged.
    const Array a =
        s.make("np.roll(a + 2 * a.shape[1] ** 0.5 * np.eye(a.shape[1]), 2, 1) / a.shape[1] ** 0.5", {s.noise(size)});
    for (const index_t columns : {1, 6, 35}) {
      const Array b = s.noise({size.count, size.rows, columns}, 2);
      s.expect("(c, np.linalg.solve(a, b))", {a, b, s.run(Function::solve, a, b)[0]}, 50);
    }
    s.expect("(b, np.linalg.inv(a))", {a, s.run(Function::inv, a, a)[0]}, 50);
    const Arrays d = s.run(Function::det, a, a);
    s.expect("(b, np.linalg.det(a)), (c, np.linalg.slogdet(a)[0]), (d, np.linalg.slogdet(a)[1])", {a, d[0], d[1], d[2]},
             200);
    // However a matrix is conditioned, the residual is small beside the solution.
    const Array wild = s.noise(size, 3);
    s.expect("(1 + (a @ c - b) / abs(c).max(1, keepdims=True), np.ones(a.shape))",
             {wild, a, s.run(Function::solve, wild, a)[0]}, 100);
  }
}

void check_hermitian_functions(const Subject& s) {
  for (const Size& size : squares) {
    if (!s.needs(size)) continue;
    const Array a = s.make("a @ H(a) / a.shape[1] + np.eye(a.shape[1])", {s.noise(size)});
    const Array lower = s.make("np.where(np.tri(a.shape[1]), a, np.nan)", {a});
    const Array upper = s.make("H(a)", {lower});
    const Arrays c = s.run(Function::cholesky, lower, upper);
    s.expect("(b, np.linalg.cholesky(a)), (H(c), np.linalg.cholesky(a))", {a, c[0], c[1]}, 30);
    const Arrays e = s.run(Function::eigh, lower, upper);
    s.expect(
        "(b, np.linalg.eigvalsh(a)), (d, np.linalg.eigvalsh(a)), (c * b[:, None] @ H(c), a),"
        "(H(c) @ c, np.eye(a.shape[1]) + 0 * a)",
        {a, e[0], e[1], e[2]}, 200);
  }
}

void check_unitary_factors(const Subject& s, const Array& a) {
  const std::string identity = "np.eye(x.shape[1]) + 0 * x";
  const auto orthonormal = [&](const std::string& gram) { return "(lambda x: (x, " + identity + "))(" + gram + "),"; };
  const Arrays q = s.run(Function::qr, a, a);
  s.expect(orthonormal("H(b) @ b") + orthonormal("d @ H(d)") +
               "(b @ c, a), (d @ e, a), (c, np.triu(c)), (e, np.triu(e)), (0 * c, 0 * np.linalg.qr(a)[1])",
           {a, q[0], q[1], q[2], q[3]}, 100);
  const Arrays v = s.run(Function::svd, a, a);
  s.expect(orthonormal("H(b) @ b") + orthonormal("d @ H(d)") + orthonormal("e @ H(e)") + orthonormal("H(f) @ f") +
               "(b * c[:, None] @ d, a), (e[..., :c.shape[1]] * c[:, None] @ f[:, :c.shape[1]], a),"
               "(c, np.linalg.svd(a)[1]), (g, np.linalg.svd(a)[1])",
           {a, v[0], v[1], v[2], v[3], v[4], v[5]}, 300);
}

void check_least_squares(const Subject& s, const Array& a) {
  for (const index_t columns : {1, 3, 19}) {
    const Array b = s.noise({a.shape[0], a.shape[1], columns}, 2);
    s.expect("(c, each(lambda m, y: np.linalg.lstsq(m, y, rcond=None)[0], a, b))",
             {a, b, s.run(Function::lstsq, a, b)[0]}, 2000);
  }
  s.expect("(b, np.linalg.pinv(a, 1e-13))", {a, s.run(Function::pinv, a, a)[0]}, 2000);
}

constexpr const char* lu_pairs =
    "*((x, each(lambda m: linalg.lu(m)[i], a)) for i, x in enumerate((b, c, d))),"
    "(each(lambda m, p: m[p], c @ d, e), a)";

/// On a GPU, a thread of a panel then has several rows, and a panel of doubles is narrower than the matrix.
void check_tall_lu(const Subject& s) {
  if (s.small || s.epsilon > 1e-10) return;
  const Array a = s.noise({3, 1030, 30});
  const Arrays f = s.run(Function::lu, a, a);
  s.expect("(b, each(lambda m: linalg.lu(m)[1], a)), (each(lambda m, p: m[p], b @ c, d), a)", {a, f[1], f[2], f[3]},
           500);
}

/// Each method of least squares takes a range of condition numbers, and must lose no more than they account for.
void check_ill_conditioned_systems(const Subject& s) {
  for (const Size& size : {Size{4, 12, 8}, Size{1, 60, 40}, Size{1, 40, 60}}) {
    if (!s.needs(size)) continue;
    for (const int digits : {3, 5, 7, 11}) {
      if (s.epsilon > 1e-10 && digits > 5) continue;
      const Array a = s.make("(lambda u, s, v: u * np.logspace(0, -" + std::to_string(digits) +
                                 ", s.shape[1]) @ v)(*np.linalg.svd(a, False))",
                             {s.noise(size)});
      const Array b = s.make("a @ b", {a, s.noise({size.count, size.columns, 2}, 2)});
      s.expect("(c, each(lambda m, y: np.linalg.lstsq(m, y, rcond=None)[0], a, b))",
               {a, b, s.run(Function::lstsq, a, b)[0]}, s.epsilon > 1e-10 ? 5000 : 5 * std::pow(10, digits));
    }
  }
}

/// With a residual, the error grows with the square of the condition number. That would leave floats one digit.
void check_large_residuals(const Subject& s) {
  if (s.small || s.epsilon < 1e-10) return;
  for (const Size& size : {Size{1, 200, 8}, Size{1, 200, 60}}) {
    const Array a =
        s.make("(lambda u, s, v: u * np.where(s > s.min(), 1, 1e-3) @ v)(*np.linalg.svd(a, False))", {s.noise(size)});
    const Array b = s.make("b - a @ (np.linalg.pinv(a) @ b - 1)", {a, s.noise({1, size.rows, 1}, 2)});
    s.expect("(c, np.linalg.pinv(a) @ b)", {a, b, s.run(Function::lstsq, a, b)[0]}, 100);
  }
}

void check_rectangular_functions(const Subject& s) {
  for (const Size& size : rectangles) {
    if (!s.needs(size)) continue;
    const Array a = s.noise(size);
    const Arrays f = s.run(Function::lu, a, a);
    s.expect(lu_pairs, {a, f[0], f[1], f[2], f[3]}, 500);
    check_unitary_factors(s, a);
    check_least_squares(s, a);
  }
}

void check_deficient_matrices(const Subject& s) {
  for (const Size& size : {Size{4, 12, 8}, Size{4, 8, 12}, Size{1, 40, 40}, Size{2, 64, 64}, Size{1, 130, 130}}) {
    if (!s.needs(size)) continue;
    // Products of small integers, whose rank is exactly 3. The second of a batch is 0.
    const Array a =
        s.make("np.round(4 * a[..., :3]) @ np.round(4 * a[:, -3:]) * (np.arange(len(a)) != 1)[:, None, None]",
               {s.noise(size)});
    check_unitary_factors(s, a);
    check_least_squares(s, a);
    const Arrays f = s.run(Function::lu, a, a);
    s.expect("(b @ c @ d, a)", {a, f[0], f[1], f[2]}, 100);
  }
}

void check_extreme_scales(const Subject& s) {
  const index_t n = s.small ? 5 : 33;
  const std::string far = s.epsilon > 1e-10 ? "1e25" : "1e200";
  for (const std::string& scale : {far, "1 / " + far}) {
    const Array a = s.make("((a + H(a)) / a.shape[1] + np.eye(a.shape[1])) * " + scale, {s.noise({4, n, n})});
    check_unitary_factors(s, a);
    check_least_squares(s, a);
    s.expect("(b, np.linalg.eigvalsh(a))", {a, s.run(Function::eigh, a, a)[0]}, 100);
    s.expect("(b, np.linalg.slogdet(a)[1])", {a, s.run(Function::det, a, a)[2]}, 10);
  }
}

/// The reciprocal of any pivot would overflow. Such numbers have lost about 6 bits.
void check_subnormal_matrices(const Subject& s) {
  const std::string half_scale = s.epsilon > 1e-10 ? " * 2.0 ** -66" : " * 2.0 ** -514";
  const std::string shrink = half_scale + half_scale;
  const std::string grow = " / (1" + half_scale + ") / (1" + half_scale + ")";
  for (const Size& size : {Size{5, 6, 6}, Size{1, 6, 6}, Size{3, 40, 40}, Size{1, 40, 40}}) {
    if (!s.needs(size)) continue;
    const Array a = s.make("((a + H(a)) / a.shape[1] + 2 * np.eye(a.shape[1]))" + shrink, {s.noise(size)});
    const Array b = s.make("a" + shrink, {s.noise({size.count, size.rows, 2}, 2)});
    const Array plain = s.make("a" + grow, {a});
    for (const Function function : {Function::solve, Function::lstsq}) {
      s.expect("(c, np.linalg.solve(a, b" + grow + "))", {plain, b, s.run(function, a, b)[0]}, 2000);
    }
    const Arrays f = s.run(Function::lu, a, a);
    const Arrays q = s.run(Function::qr, a, a);
    const Array c = s.run(Function::cholesky, a, a)[0];
    s.expect(detail::join({"(b @ (c", grow, "), a), (d @ (e", grow, "), a), (f @ H(f)", grow, ", a)"}),
             {plain, f[1], f[2], q[0], q[1], c}, 2000);
    s.expect(detail::join({"(b", grow, ", np.linalg.eigvalsh(a)), (c", grow, ", np.linalg.svd(a)[1]),",
                           "(d, np.linalg.slogdet(a)[1] + a.shape[1] * 2 * np.log(1", half_scale, "))"}),
             {plain, s.run(Function::eigh, a, a)[0], s.run(Function::svd, a, a)[1], s.run(Function::det, a, a)[2]},
             2000);
  }
}

/// Scaling the whole matrix cannot help where only two unknowns have subnormal coefficients.
void check_subnormal_pivots(const Subject& s) {
  if (s.small || s.on_gpu) return;
  const std::string tiny = s.epsilon > 1e-10 ? "2.0 ** -132" : "2.0 ** -1028";
  const std::string rows = "np.where(np.arange(40) < 2, " + tiny + ", 1)[:, None]";
  const Array plain = s.make(
      "(np.round(4 * a) + 32 * np.eye(40)[np.arange(40) ^ 1]) * "
      "np.equal.outer(*2 * [np.arange(40) < 2])",
      {s.noise({2, 40, 40})});
  const Array a = s.make("a * " + rows, {plain});
  const Array b = s.make("a @ (1 + np.arange(80).reshape(40, 2) % 3)", {a});
  s.expect("(b, 1 + np.arange(80).reshape(40, 2) % 3 + 0 * b), (c, np.linalg.slogdet(a)[1] + 2 * np.log(" + tiny + "))",
           {plain, s.run(Function::solve, a, b)[0], s.run(Function::det, a, a)[2]}, 100);
}

/// The reciprocal of the first pivot overflows, and the inverse just does not.
void check_inverses_near_overflow(const Subject& s) {
  const std::string half = s.epsilon > 1e-10 ? "2.0 ** -64" : "2.0 ** -512";
  for (const Size& size : {Size{4, 5, 5}, Size{1, 40, 40}}) {
    if (!s.needs(size) || (s.on_gpu && !s.small)) continue;
    const Array plain = s.make("[linalg.block_diag([[0.75, 0.75], [0.75, -0.75]], m[2:, 2:]) for m in a]",
                               {s.make("a + 9 * np.eye(a.shape[1])", {s.noise(size)})});
    const std::string shrink = " * np.where(np.arange(a.shape[1]) < 2, " + half + ", 1)";
    const Array a = s.make(detail::join({"a", shrink, shrink}), {plain});
    s.expect(detail::join({"(b", shrink, shrink, ", np.linalg.inv(a))"}), {plain, s.run(Function::inv, a, a)[0]}, 50);
  }
}

/// A matrix that is not finite has results that are not, and leaves its neighbours' alone.
void check_nan(const Subject& s) {
  for (const Size& size : {Size{5, 6, 6}, Size{3, 34, 34}, Size{1, 34, 34}, Size{3, 50, 50}}) {
    if (!s.needs(size)) continue;
    for (const std::string poison : {"np.nan", "np.inf"}) {
      const Array clean = s.make("a + 7 * np.eye(a.shape[1])", {s.noise(size)});
      const Array a = s.make("np.where(np.arange(a.size).reshape(a.shape) == a.shape[1], " + poison + ", a)", {clean});
      for (const Function function :
           {Function::solve, Function::lstsq, Function::det, Function::qr, Function::svd, Function::eigh}) {
        const int last = function == Function::qr || function == Function::svd ? 1 : 0;
        const Array found = s.run(function, a, clean)[last];
        const std::string spoiled =
            poison == "np.nan" ? ", (1.0 * np.isnan(a[:1]).any(None, keepdims=True), 1 + np.zeros([1] * a.ndim))" : "";
        s.expect("(a[1:], b[1:])" + spoiled, {found, s.run(function, clean, clean)[last]}, 100);
      }
      EXPECT_ERROR("is not positive definite", s.run(Function::cholesky, a, a));
      s.expect("(np.sort(a), np.arange(a.shape[1]) + 0 * a)", {s.run(Function::lu, a, a)[3]}, 0);
    }
  }
}

WEFT_TEST_SUITE(SmallSystems);

/// The tests that need LAPACKE or cuSOLVER.
template <class Exec>
class Solvers : public OnExecutor<Exec> {
 protected:
  void SetUp() override {
    OnExecutor<Exec>::SetUp();
    if (this->IsSkipped()) return;
    const auto a = vector_on<double>(this->exec(), {1});
    const std::string error = error_from([&] { this->exec().eval(svdvals(view(a.data(), {33, 33}, {0, 0}))); });
    if (error.find(this->on_gpu ? "unavailable on HIP" : "liblapacke-dev") != std::string::npos) GTEST_SKIP() << error;
  }
};
TYPED_TEST_SUITE(Solvers, Executors);

constexpr Check ordinary[] = {check_square_functions, check_hermitian_functions, check_rectangular_functions,
                              check_tall_lu};
constexpr Check awkward[] = {
    check_deficient_matrices, check_ill_conditioned_systems, check_extreme_scales,         check_large_residuals,
    check_subnormal_matrices, check_subnormal_pivots,        check_inverses_near_overflow, check_nan};

TYPED_TEST(SmallSystems, MatchNumPy) { for_each_type(this->exec(), true, ordinary); }
TYPED_TEST(SmallSystems, MatchNumPyOnAwkwardMatrices) { for_each_type(this->exec(), true, awkward); }
TYPED_TEST(Solvers, MatchNumPy) { for_each_type(this->exec(), false, ordinary); }
TYPED_TEST(Solvers, MatchNumPyOnAwkwardMatrices) { for_each_type(this->exec(), false, awkward); }

TYPED_TEST(Solvers, BroadcastViewsAndExpressions) {
  const auto& exec = this->exec();
  for (const index_t n : {5, 40}) {
    const auto stored =
        exec.copy(scipy<double, 4>("a + 9 * np.eye(a.shape[-1])", random_tensor<double>(Host{}, {4, 1, n, n}, 1)));
    const auto a = swapaxes(flip(stored, 0), -1, -2);
    const auto b = random_tensor<double>(exec, {2, 1, 3, n, 2}, 2);
    const auto vector = slice(b, 0, 0, 0, range(), 1);
    const auto expected = scipy<double, 5>("np.linalg.solve(a, b)", a, b);
    EXPECT_TRUE(agrees(exec.eval(solve(a, b)), expected, 1e-13));
    EXPECT_TRUE(agrees(exec.eval(lstsq(a, b)), expected, 1e-13));
    EXPECT_TRUE(
        agrees(exec.eval(solve(a * 2, vector)), scipy<double, 3>("np.linalg.inv(a) @ b / 2", a, vector), 1e-13));
    EXPECT_EQ(count_lines(exec.explain(solve(a, b)), n > 32 ? "kernel: getrf" : "kernel: eliminate"), 1);

    const auto inverses = scipy<double, 4>("np.linalg.inv(a)", stored);
    exec.assign(a, inv(a));
    EXPECT_TRUE(agrees(stored, inverses, 1e-13));
  }
}

TYPED_TEST(Solvers, ResultsShareOneFactorisation) {
  const auto& exec = this->exec();
  const auto a = random_tensor<double>(exec, {33, 33}, 1);
  const auto [u, s, vh] = svd(a);
  EXPECT_EQ(count_lines(exec.explain(u * s + vh), "kernel: gesvd"), 1);
  EXPECT_EQ(count_lines(exec.explain(qr(a).r), "kernel: ungqr"), 0);
  exec.assign(a, 0);
  EXPECT_THAT(values(exec, s), testing::Each(0));
}

TYPED_TEST(Solvers, NameTheFirstFailureAndWriteNothing) {
  const auto& exec = this->exec();
  for (const auto& [n, last] : {std::pair<index_t, index_t>{3, 35'000}, {40, 2}}) {
    const auto a = exec.template empty<double>({2, last + 1, n, n});
    const auto out = exec.template empty<double>(a.shape());
    exec.assign(a, 0);
    exec.assign(diagonal(a, 0, -2, -1), 2);
    exec.assign(out, inv(a));
    exec.assign(slice(a, 1, range(last - 1, last + 1), 1, 1), 0);
    const std::string matrix = "the matrix at batch index (1, " + std::to_string(last - 1) + ")";
    EXPECT_ERROR("inv: " + matrix + " is singular", exec.assign(out, inv(a)));
    EXPECT_ERROR("solve: " + matrix + " is singular", exec.assign(out, solve(a, a)));
    EXPECT_ERROR("cholesky: " + matrix + " is not positive definite", exec.assign(out, cholesky(a)));
    EXPECT_ERROR("inv: the matrix is singular", exec.eval(inv(slice(a, 1, last))));
    EXPECT_THAT(elements(diagonal(out, 0, -2, -1)), testing::Each(0.5));
    const auto [sign, logarithm] = exec.eval(slogdet(slice(a, 1, last)));
    EXPECT_EQ(exec.item(sign), 0);
    EXPECT_EQ(exec.item(logarithm), -detail::infinity<double>);
  }
}

TYPED_TEST(SmallSystems, FindEqualComplexRowsSingular) {
  const auto& exec = this->exec();
  const auto a = random_tensor<cf32>(exec, {50, 6, 6}, 1);
  exec.assign(slice(a, range(), 4), slice(a, range(), 1));
  EXPECT_THAT(values(exec, det(a)), testing::Each(cf32{0}));
  EXPECT_ERROR("inv: the matrix at batch index 0 is singular", exec.eval(inv(a)));
}

TYPED_TEST(SmallSystems, KeepEverySingularValueWithoutACut) {
  const auto& exec = this->exec();
  const auto a =
      scipy<float, 3>("(a + 3 * np.eye(4)) * np.logspace(0, -33, 4)", random_tensor<float>(exec, {5, 4, 4}, 1));
  EXPECT_TRUE(agrees(exec.eval(pinv(exec.copy(a), 0)), scipy<double, 3>("np.linalg.inv(a)", a), 1e-6));
}

TYPED_TEST(Solvers, RefuseBadShapes) {
  const auto a = this->exec().template empty<double>({2, 3, 4});
  const auto huge = broadcast_to(slice(a, 0, range(0, 1), range(0, 1)), {50'000, 50'000});
  EXPECT_ERROR("inv: the matrices of shape (2, 3, 4) are not square", inv(a));
  EXPECT_ERROR("eigh: the matrices of shape (2, 3, 4) are not square", eigh(a));
  EXPECT_ERROR("must be a vector of 3 or matrices of 3 rows", lstsq(a, slice(a, 0, 0)));
  EXPECT_ERROR("lstsq: ", lstsq(a, this->exec().template empty<double>({5, 3, 1})));
  EXPECT_ERROR("pinv: rcond must be 0 or more", pinv(a, -1));
  EXPECT_ERROR("det: a matrix of 50000 x 50000 is past the limit", det(huge));
  EXPECT_ERROR("svd: a matrix of 50000 x 50000 is past the limit", svd(slice(huge, range(), range(0, 2))));
}

TYPED_TEST(Solvers, TakeEmptyMatricesIntegersAndCuts) {
  using testing::DoubleNear;
  using testing::ElementsAre;
  const auto& exec = this->exec();
  const auto none = exec.template empty<double>({2, 0});
  EXPECT_EQ(exec.item(det(slice(none, range(0, 0)))), 1);
  EXPECT_THAT(values(exec, qr(none, Basis::complete).q), ElementsAre(1, 0, 0, 1));
  EXPECT_THAT(elements(exec.eval(svd(transpose(none))).vh), ElementsAre(1, 0, 0, 1));
  EXPECT_THAT(elements(exec.eval(lu(none)).p), ElementsAre(1, 0, 0, 1));
  EXPECT_THAT(values(exec, lstsq(transpose(none), slice(none, 0))), ElementsAre(0, 0));
  EXPECT_EQ(exec.eval(inv(exec.template empty<double>({0, 3, 3}))).size(), 0);

  const Tensor<int, 2> whole = reshape(vector_on<int>(exec, {0, 100, 2, 0}), {2, 2});
  EXPECT_EQ(exec.item(det(whole)), -200);
  const auto graded = exec.eval(astype<double>(whole));
  EXPECT_THAT(values(exec, pinv(graded, 0.1)), testing::Pointwise(DoubleNear(1e-16), {0.0, 0.0, 0.01, 0.0}));

  const auto spread = exec.template empty<double>({4, 4});
  exec.assign(spread, 0);
  exec.assign(diagonal(spread), vector_on<double>(exec, {0x1p900, 0x1p900, 0x1p-900, -0x1p-899}));
  EXPECT_EQ(exec.item(det(spread)), -2);
}

TYPED_TEST(Solvers, FitTallSinglePrecisionDataAsNumPyDoes) {
  // The least singular value is below 2^-23 m times the greatest, and must not be dropped.
  const auto a = scipy<float, 2>("np.vander(np.linspace(0, 1, 20000), 8)");
  const auto b = scipy<float, 1>("a @ np.arange(8)", a);
  const auto& exec = this->exec();
  EXPECT_TRUE(agrees(exec.eval(lstsq(exec.copy(a), exec.copy(b))),
                     scipy<double, 1>("np.linalg.lstsq(a, b, rcond=None)[0]", a, b), 1e-6));
}

TYPED_TEST(Solvers, CopyLargeTrianglesInStrips) {
  // The matrix min(i, j) + 1 is L L^T for the lower triangle of ones, and every step is exact.
  constexpr index_t n = 2100;
  const auto staged = Host{}.empty<float>({n, n});
  for (index_t i = 0; i < n * n; ++i) staged.data()[i] = static_cast<float>(std::min(i / n, i % n) + 1);
  const auto& exec = this->exec();
  const auto a = exec.copy(staged);
  const std::vector<float> l = values(exec, cholesky(a));
  const std::vector<float> u = values(exec, lu(a).u);
  index_t wrong = 0;
  for (index_t i = 0; i < n * n; ++i)
    wrong += (l[i] != (i / n >= i % n ? 1.0F : 0.0F)) + (u[i] != (i / n <= i % n ? 1.0F : 0.0F));
  EXPECT_EQ(wrong, 0);
}

TEST(SolversOnHost, AgreeWhateverTheThreads) {
  for (const Size& size : {Size{300, 9, 9}, Size{7, 40, 40}, Size{1, 200, 200}}) {
    const auto a = random_tensor<double>(Host{}, {size.count, size.rows, size.columns}, 1);
    const Host one{1};
    const Host several{3};
    Tensor<double, 2> singular_values;
    std::thread other([&] { singular_values = several.eval(svdvals(a)); });
    EXPECT_TRUE(agrees(several.eval(inv(a)), one.eval(inv(a)), 1e-10));
    other.join();
    EXPECT_TRUE(agrees(singular_values, one.eval(svdvals(a)), 1e-13));
  }
}

}  // namespace
}  // namespace weft::test
