/// @file
/// Runs the solvers with the executor and the element type as run-time values, so that each check is compiled once.
#pragma once

#include <functional>
#include <span>

#include "dsl/solvers.hpp"
#include "support/executors.hpp"
#include "support/scipy.hpp"

namespace weft::test {

using Arrays = std::vector<Array>;

enum class Function : std::uint8_t { solve, lstsq, inv, pinv, det, cholesky, lu, qr, svd, eigh };

struct Size {
  index_t count;
  index_t rows;
  index_t columns;
};

template <class... Tensors>
Arrays arrays(const Tensors&... tensors) {
  return {array_of(tensors)...};
}

/// Every result of a function and its variants.
template <class T, class Exec>
Arrays results_of(const Exec& exec, Function function, const Array& matrices, const Array& sides) {
  const auto a = exec.copy(detail::dense_tensor<T, 3>(matrices.shape, matrices.buffer));
  const auto b = exec.copy(detail::dense_tensor<T, 3>(sides.shape, sides.buffer));
  switch (function) {
    case Function::solve:
      return arrays(exec.eval(solve(a, b)));
    case Function::lstsq:
      return arrays(exec.eval(lstsq(a, b)));
    case Function::inv:
      return arrays(exec.eval(inv(a)));
    case Function::pinv:
      return arrays(exec.eval(pinv(a)));
    case Function::det: {
      const auto [sign, logarithm] = exec.eval(slogdet(a));
      return arrays(exec.eval(det(a)), sign, logarithm);
    }
    case Function::cholesky:
      return arrays(exec.eval(cholesky(a)), exec.eval(cholesky(b, Triangle::upper)));
    case Function::lu: {
      const auto [p, l, u] = exec.eval(lu(a));
      return arrays(p, l, u, exec.eval(lu(a, p_indices).p));
    }
    case Function::qr: {
      const auto [q, r] = exec.eval(qr(a));
      const auto complete = exec.eval(qr(a, Basis::complete));
      return arrays(q, r, complete.q, complete.r);
    }
    case Function::svd: {
      const auto [u, s, vh] = exec.eval(svd(a, Basis::reduced));
      const auto complete = exec.eval(svd(a));
      return arrays(u, s, vh, complete.u, complete.vh, exec.eval(svdvals(a)));
    }
    default: {
      const auto [w, v] = exec.eval(eigh(a));
      return arrays(w, v, exec.eval(eigvalsh(b, Triangle::upper)));
    }
  }
}

/// One executor and element type, as run-time values. Python sees `H`, the adjoint, and `each`, a loop over a batch.
struct Subject {
  std::function<Arrays(Function, const Array&, const Array&)> run;
  detail::NpyType part;
  bool complex;
  double epsilon;
  bool on_gpu;
  bool small;  ///< Whether it takes the sizes that need no library, or the others.

  /// Only a GPU changes its method above 128.
  bool needs(const Size& size) const {
    return (std::max(size.rows, size.columns) <= 32) == small && (on_gpu || size.columns <= 128);
  }

  static std::string with_helpers(const std::string& expression) {
    return "(lambda H, each: " + expression +
           ")(lambda x: x.conj().swapaxes(-1, -2), lambda f, *x: np.array([f(*m) for m in zip(*x)]))";
  }

  Array noise(const Size& size, int seed = 1) const {
    const Shape<3> shape{size.count, size.rows, size.columns};
    const index_t bytes = detail::Dims(shape).product() * 16;
    Array array{part, complex, shape, detail::allocate_on_host("noise", bytes)};
    fill_randomly(array, seed);
    return array;
  }

  Array make(const std::string& expression, std::initializer_list<Array> arguments) const {
    return evaluate_in_python(with_helpers(expression), arguments, part, complex, 3);
  }

  /// `pairs` lists Python expressions and what each must equal, within `slack` roundings of the greatest entry.
  void expect(const std::string& pairs, std::initializer_list<Array> arguments, double slack) const {
    const std::string errors =
        "[np.inf if x.shape != y.shape or (np.isnan(x) != np.isnan(y)).any() else "
        "np.nanmax(abs(x - y), initial=0) / np.nanmax(abs(y), initial=1e-300) for x, y in [" +
        pairs + "]]";
    const Array found = evaluate_in_python(with_helpers(errors), arguments, detail::npy_type<double>(), false, 1);
    EXPECT_THAT(elements(detail::dense_tensor<double, 1>(found.shape, found.buffer)),
                testing::Each(testing::Le(slack * epsilon)))
        << pairs << "\n"
        << detail::join({"shape ", arguments.begin()->shape, complex ? ", complex" : ", real", ", epsilon ", epsilon});
  }
};

template <class T, class Exec>
Subject subject(const Exec& exec, bool small) {
  using Real = detail::real_t<T>;
  return {[exec](Function function, const Array& a, const Array& b) { return results_of<T>(exec, function, a, b); },
          detail::npy_type<Real>(),
          detail::is_complex<T>,
          std::numeric_limits<Real>::epsilon(),
          std::is_same_v<Exec, Gpu>,
          small};
}

using Check = void (*)(const Subject&);

template <class Exec>
void for_each_type(const Exec& exec, bool small, std::span<const Check> checks) {
  for (const Subject& s : {subject<float>(exec, small), subject<double>(exec, small), subject<cf32>(exec, small),
                           subject<cf64>(exec, small)}) {
    for (const auto check : checks) check(s);
  }
}

}  // namespace weft::test
