// Solvers and factorisations. vendors/ has the direct calls for the large cases, and solvers.py times PyTorch and
// NumPy.
#include <benchmark/benchmark.h>

#include "dsl/solvers.hpp"
#include "solver_cases.hpp"

namespace weft::bench {
namespace {

template <class T, class Exec>
void call(const Exec& exec, const std::string& function, const Tensor<T, 3>& a, const Tensor<T, 3>& b) {
  if (function == "solve") exec.eval(solve(a, b));
  if (function == "lstsq") exec.eval(lstsq(a, b));
  if (function == "inv") exec.eval(inv(a));
  if (function == "pinv") exec.eval(pinv(a));
  if (function == "det") exec.eval(det(a));
  if (function == "cholesky") exec.eval(cholesky(a));
  if (function == "lu") exec.eval(lu(a, p_indices));
  if (function == "qr") exec.eval(qr(a));
  if (function == "svd") exec.eval(svd(a, Basis::reduced));
  if (function == "eigh") exec.eval(eigh(a));
  exec.sync();
}

template <class T, class Exec>
void time_function(benchmark::State& state, const Exec& exec, const std::string& function, const Shape<3>& shape) {
  const auto a = exec.copy(test_matrices<T>(function, shape));
  const auto b = exec.copy(test_matrices<T>("", {shape[0], shape[1], 1}));
  time_calls(state, [&] { call(exec, function, a, b); });
}

template <class T>
void add(const std::string& function, const char* type, const Shape<3>& shape, bool on_gpu) {
  add_solver_case(case_name(function, type, shape, on_gpu) + "/weft", [=](benchmark::State& state) {
    on_gpu ? time_function<T>(state, Gpu{}, function, shape) : time_function<T>(state, Host{1}, function, shape);
  });
}

const bool registered = [] {
  for (const bool on_gpu : {true, false}) {
    for (const index_t n : {4, 8, 16, 24, 32}) add<float>("solve", "f32", {100'000, n, n}, on_gpu);
    for (const index_t n : {4, 32}) add<cf64>("solve", "cf64", {on_gpu ? 100'000 : 10'000, n, n}, on_gpu);
    for (const char* function : {"solve", "lstsq", "inv", "pinv", "det", "cholesky", "lu", "qr", "svd", "eigh"}) {
      const index_t n = large_order(function, on_gpu);
      for (const Shape<3>& shape : {Shape<3>{1, 16, 16}, {10'000, 8, 8}, {100, 64, 64}, {1, 512, 512}, {1, n, n}}) {
        add<float>(function, "f32", shape, on_gpu);
      }
    }
    for (const char* function : {"lstsq", "qr", "svd"}) add<float>(function, "f32", {1, 100'000, 16}, on_gpu);
  }
  return true;
}();

}  // namespace
}  // namespace weft::bench
