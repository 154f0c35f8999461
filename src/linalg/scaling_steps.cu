// Steps that measure matrices, and scale them by what they find.
#include <algorithm>

#include "linalg/each_entry.hpp"
#include "linalg/matrix_steps.hpp"
#include "linalg/powers_of_two.hpp"

namespace weft::detail::solvers {
namespace {

enum class Fold : std::uint8_t {
  greatest,
  greatest_if_tiny,  ///< And otherwise 1, if it is finite.
  squares,
  sum,
};

template <class Real>
WEFT_INLINE bool is_tiny(Real magnitude) {
  return magnitude < by_precision<Real>(0x1p-40F, 0x1p-400);
}

/// Folds each matrix's `length` numbers into `parts` numbers. A NaN wins every comparison.
template <class Real>
struct FoldOnce {
  static constexpr const char* name = "measure each matrix";
  static constexpr index_t span = 32;
  Real* to;
  const Real* from;
  index_t length;
  index_t parts;
  Fold fold;

  WEFT_INLINE void operator()(index_t matrix, index_t part, index_t /*column*/) const {
    // A GPU's neighbouring threads read neighbours, and the host reads a run.
    const index_t step = WEFT_DEVICE_PASS ? parts : 1;
    const index_t last = WEFT_DEVICE_PASS ? length : lesser(length, (part + 1) * span);
    Real sum = 0;
    WordOf<Real> greatest = 0;
    for (index_t i = WEFT_DEVICE_PASS ? part : part * span; i < last; i += step) {
      const Real value = math::abs(from[matrix * length + i]);
      sum += fold == Fold::squares ? value * value : value;
      greatest = greater(greatest, bit_cast<WordOf<Real>>(value));
    }
    const auto size = bit_cast<Real>(greatest);
    const bool ordinary = fold == Fold::greatest_if_tiny && !is_tiny(size) && math::isfinite(size);
    to[matrix * parts + part] = fold == Fold::squares || fold == Fold::sum ? sum : ordinary ? 1 : size;
  }
};

/// One real number for each matrix of a stack without gaps.
Stack folded(const Evaluation& evaluation, const Stack& a, Fold fold) {
  Stack from = as_real(a);
  do {
    const Stack to = from.another(evaluation, ceil_div(from.stride, FoldOnce<float>::span), 1, "measures of matrices");
    to.element.visit_real([&]<class Real>(Real /*type*/) {
      const FoldOnce<Real> step{to.matrix<Real>(0), from.matrix<Real>(0), from.stride, to.rows, fold};
      for_each_entry(evaluation, to, step);
    });
    from = to;
    if (fold == Fold::squares) fold = Fold::sum;
  } while (from.stride > 1);
  return from;
}

/// The power of two for a matrix whose greatest magnitude is given: 1 if that will do, and NaN if it is not finite.
template <class Real>
WEFT_INLINE Real scale_for(Real greatest) {
  return greatest >= Real{0x1p-8} && greatest <= Real{0x1p8} ? 1 : power_of_two_near(greatest);
}

template <class Real>
struct Rescale {
  static constexpr const char* name = "scale each matrix";
  Entries<Real> a;
  const Real* greatest;
  Scaling scaling;
  Real unless_finite;

  WEFT_INLINE bool skips(index_t matrix) const {
    return scaling == Scaling::none ? math::isfinite(greatest[matrix]) : scale_for(greatest[matrix]) == 1;
  }

  WEFT_INLINE void operator()(index_t matrix, index_t row, index_t column) const {
    const Real scale = scale_for(greatest[matrix]);
    Real& entry = a(matrix, row, column);
    entry = math::isnan(scale) ? unless_finite : scaling == Scaling::direct ? entry * scale : entry / scale;
  }
};

void rescale(const Evaluation& evaluation, const Stack& a, const Stack& greatest, Scaling scaling,
             double unless_finite) {
  const Stack parts = as_real(a);
  a.element.visit_real([&]<class Real>(Real /*type*/) {
    const Rescale<Real> step{parts.entries<Real>(), greatest.matrix<Real>(0), scaling,
                             static_cast<Real>(unless_finite)};
    for_each_entry(evaluation, parts, step);
  });
}

/// On the host. An ordinary matrix shows itself by its first entries.
bool has_tiny_matrix(const Stack& a) {
  return a.element.visit_real([&]<class Real>(Real /*type*/) {
    for (index_t matrix = 0, count = a.count(); matrix < count; ++matrix) {
      const Real* const entries = a.matrix<Real>(matrix);
      if (std::all_of(entries, entries + a.stride, [](Real x) { return is_tiny(math::abs(x)); })) return true;
    }
    return false;
  });
}

template <class Real>
struct ReportIllConditioned {
  static constexpr const char* name = "check condition numbers";
  const Real* squares;
  const Real* inverse_squares;
  double limit;
  FailureReport report;

  WEFT_INLINE void operator()(index_t matrix) const {
    if (!(static_cast<double>(squares[matrix]) * inverse_squares[matrix] < limit * limit)) report(matrix);
  }
};

}  // namespace

Stack normalise(const Evaluation& evaluation, const Stack& a) {
  Stack greatest = folded(evaluation, a, Fold::greatest);
  rescale(evaluation, a, greatest, Scaling::inverse, 0);
  return greatest;
}

Stack normalise_if_tiny(const Evaluation& evaluation, const Stack& a) {
  if (!evaluation.on_gpu() && (evaluation.dry() || !has_tiny_matrix(as_real(a)))) return {};
  Stack greatest = folded(evaluation, a, Fold::greatest_if_tiny);
  rescale(evaluation, a, greatest, Scaling::inverse, 0);
  return greatest;
}

void restore(const Evaluation& evaluation, const Stack& result, const Stack& scales, Scaling scaling) {
  if (!scales.empty()) rescale(evaluation, result, scales, scaling, not_a_number<double>);
}

void report_ill_conditioned(const Evaluation& evaluation, const Stack& a, const Stack& inverse, double limit,
                            const Failures& failures) {
  const Stack squares = folded(evaluation, a, Fold::squares);
  const Stack inverse_squares = folded(evaluation, inverse, Fold::squares);
  a.element.visit_real([&]<class Real>(Real /*type*/) {
    const ReportIllConditioned<Real> step{squares.matrix<Real>(0), inverse_squares.matrix<Real>(0), limit,
                                          failures.report()};
    for_each_index(evaluation, a.count(), step);
  });
}

}  // namespace weft::detail::solvers
