// Products, solvers and factorisations.
#include "breadth/survey.hpp"

namespace weft::bench {
namespace {

/// Positive definite matrices, whose rows have this step. `breadth_peers.py` makes the same.
template <class T, class Exec>
Tensor<T, 3> definite(const Exec& exec, index_t count, index_t order, index_t step) {
  const Tensor<T, 3> matrices = downsample(exec.template empty<T>({count, order, order * step}), step);
  const auto noise = uniform(exec, {count, order, order}, 10);
  exec.assign(matrices, noise + swapaxes(noise, -1, -2));
  exec.assign(diagonal(matrices, 0, -2, -1), 2 * order);
  return matrices;
}

}  // namespace

#define WEFT_LINALG(...) WEFT_CASE("np.linalg." #__VA_ARGS__, __VA_ARGS__)

template <class Exec>
void Survey<Exec>::linalg() const {
  // One matrix in double, in which NumPy's solvers always compute, and batches of small real and complex ones.
  const index_t order = std::max<index_t>(rows / 4, 4);
  const index_t count = std::min<index_t>(n / 256, 16384);
  const Tensor<double, 2> a = slice(definite<double>(exec, 1, order, setting_.step), 0);
  const Tensor<float, 3> s = definite<float>(exec, count, 8, setting_.step);
  const Tensor<cf32, 3> c = definite<cf32>(exec, count, 8, setting_.step);
  const Tensor<double, 1> side = slice(a, 0);
  const Tensor<double, 2> tall = slice(a, range(), range(0, order / 2));
  const Tensor<float, 2> triples = slice(s, range(), 0, range(0, 3));

  WEFT_CASE("x @ y.T", matmul(x, transpose(y)));
  WEFT_CASE("z @ w.conj().T", matmul(z, conj(transpose(w))));
  WEFT_CASE("j[:64] @ j[:64].T", matmul(slice(j, range(0, 64)), transpose(slice(j, range(0, 64)))));
  WEFT_CASE("z[:, 0].conj() @ w", matmul(conj(slice(z, range(), 0)), w));
  WEFT_SAME(matmul(v, v));
  WEFT_SAME(matmul(a, a));
  WEFT_SAME(matmul(s, s));
  WEFT_SAME(matmul(c, c));
  WEFT_CASE("x @ row", matvec(x, row));
  WEFT_CASE("s @ s[:, 0, :, None]", matvec(s, slice(s, range(), 0)));
  WEFT_SAME(outer(row, row));
  WEFT_LINALG(cross(triples, triples));
  WEFT_BOTH("np.trace(s, 0, -2, -1)", "np.einsum('bii', s)", trace(s));
  WEFT_SAME(cov(x));
  WEFT_SAME(cov(z));
  WEFT_CASE("np.einsum('ij,ij->i', x, y)", einsum<"ij,ij->i">(x, y));
  WEFT_CASE("np.einsum('bij,bkj->ik', s, s)", einsum<"bij,bkj->ik">(s, s));
  WEFT_BOTH("np.einsum('ij,jk,k->i', a, a, side, optimize=True)", "np.einsum('ij,jk,k->i', a, a, side)",
            einsum<"ij,jk,k->i">(a, a, side));
  WEFT_CASE("iterative.cg(a, side)[0]", cg(a, side));

  WEFT_LINALG(solve(a, side));
  WEFT_LINALG(solve(a, a));
  WEFT_LINALG(solve(s, s));
  WEFT_LINALG(solve(c, c));
  WEFT_CASE("np.linalg.lstsq(tall, side)[0]", lstsq(tall, side));
  WEFT_LINALG(inv(a));
  WEFT_LINALG(inv(s));
  WEFT_LINALG(pinv(tall));
  WEFT_LINALG(pinv(s));
  WEFT_LINALG(det(s));
  WEFT_LINALG(slogdet(a));
  WEFT_LINALG(cholesky(a));
  WEFT_LINALG(cholesky(s));
  WEFT_LINALG(cholesky(c));
  WEFT_CASE("linalg.lu(a)", lu(a));
  WEFT_CASE("linalg.lu(s)", lu(s));
  WEFT_LINALG(qr(tall));
  WEFT_LINALG(qr(s));
  WEFT_LINALG(svd(tall));
  WEFT_LINALG(svd(s));
  WEFT_LINALG(svdvals(a));
  WEFT_LINALG(eigh(a));
  WEFT_LINALG(eigh(c));
  WEFT_LINALG(eigvalsh(a));
  WEFT_LINALG(eigvalsh(s));
}

WEFT_ON_EACH_EXECUTOR(linalg);

}  // namespace weft::bench
