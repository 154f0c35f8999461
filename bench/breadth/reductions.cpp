// Reductions, scans, sorting and searching.
#include "breadth/survey.hpp"

namespace weft::bench {

template <class Exec>
void Survey<Exec>::reductions() const {
  WEFT_SAME(sum(x));
  WEFT_SAME(sum(x, 0));
  WEFT_SAME(sum(x, 1));
  WEFT_SAME(prod(x, 1));
  WEFT_CASE("np.amin(x, 0)", min(x, {0}));
  WEFT_CASE("np.amax(x, 1)", max(x, {1}));
  WEFT_SAME(argmin(x, 0));
  WEFT_SAME(argmax(x, 1));
  WEFT_SAME(any(b, 1));
  WEFT_SAME(all(b, 0));
  WEFT_SAME(all(x, 1));
  WEFT_SAME(allclose(x, y));
  WEFT_SAME(mean(x, 1));
  WEFT_SAME(var(x, 0));
  WEFT_CASE("np.std(x, 1)", stddev(x, 1));
  WEFT_CASE("np.linalg.norm(x, 2, 1)", norm(x, 1));
  WEFT_CASE("np.linalg.norm(x, 1, 1)", norm1(x, 1));
  WEFT_CASE("np.linalg.norm(x, np.inf, 1)", norm_inf(x, 1));
  WEFT_CASE("special.softmax(x, 1)", softmax(x, 1));
  WEFT_SAME(cumsum(x, 0));
  WEFT_SAME(cumsum(x, 1));
  WEFT_SAME(cumsum(v, 0));
  WEFT_SAME(cumprod(x, 1));
  WEFT_SAME(sort(x));
  WEFT_SAME(sort(v));
  WEFT_SAME(argsort(x));
  WEFT_SAME(median(x, 1));
  WEFT_SAME(median(x));
  WEFT_BOTH("np.percentile(x, 90, 1)", "np.quantile(x, 0.9, 1)", percentile(x, 90, 1));
  WEFT_SAME(searchsorted(table, x));
  WEFT_SAME(interp(x, table, table));
  WEFT_BOTH("np.histogram(x, 64, (0, 1))", "np.histc(x, 64, 0, 1)", histogram(x, 64, 0, 1));
  WEFT_SAME(histogram(x, table));
  WEFT_CALL_BOTH("np.unique(i)", "np.unique(i)", unique(exec, i));
  WEFT_CALL_BOTH("np.nonzero(b)", "np.nonzero(b)", nonzero(exec, b));
}
WEFT_ON_EACH_EXECUTOR(reductions);

}  // namespace weft::bench
