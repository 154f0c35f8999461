// Steps that rearrange, scale and measure matrices.
#include "linalg/each_entry.hpp"
#include "linalg/matrix_steps.hpp"

namespace weft::detail::solvers {
namespace {

template <class T>
struct Mask {
  static constexpr const char* name = "clear a triangle";
  Entries<T> a;
  Kept kept;
  Diagonal diagonal;

  WEFT_INLINE void operator()(index_t matrix, index_t row, index_t column) const {
    T& entry = a(matrix, row, column);
    if (row != column) {
      if (kept != (row > column ? Kept::lower : Kept::upper)) entry = T{0};
    } else if (diagonal == Diagonal::one) {
      entry = T{1};
    } else if constexpr (is_complex<T>) {
      if (diagonal == Diagonal::real) entry.im = 0;
    }
  }
};

template <class T>
struct SubtractFromIdentity {
  static constexpr const char* name = "subtract from the identity";
  Entries<T> a;

  WEFT_INLINE void operator()(index_t matrix, index_t row, index_t column) const {
    a(matrix, row, column) = (row == column ? T{1} : T{0}) - a(matrix, row, column);
  }
};

template <class T>
struct ConjugateAndScale {
  static constexpr const char* name = "conjugate and scale rows";
  Entries<T> a;
  Entries<T> factors;

  WEFT_INLINE void operator()(index_t matrix, index_t row, index_t column) const {
    T entry = a(matrix, row, column);
    if constexpr (is_complex<T>) entry.im = -entry.im;
    a(matrix, row, column) = factors.data != nullptr ? factors(matrix, row) * entry : entry;
  }
};

template <class To, class From>
struct Convert {
  static constexpr const char* name = "change precision";
  To* to;
  const From* from;

  WEFT_INLINE void operator()(index_t i) const { to[i] = static_cast<To>(from[i]); }
};

enum class Fold : std::uint8_t { greatest, squares, sum };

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
    to[matrix * parts + part] = fold == Fold::greatest ? bit_cast<Real>(greatest) : sum;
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
/// Its reciprocal is a normal number too.
template <class Real>
WEFT_INLINE Real scale_for(Real greatest) {
  if (!math::isfinite(greatest)) return not_a_number<Real>;
  if (greatest == 0 || (greatest >= Real{0x1p-8} && greatest <= Real{0x1p8})) return 1;
  const Real bound = by_precision<Real>(0x1p126F, 0x1p1022);
  const Real clamped = greater(1 / bound, lesser(greatest, bound));
  return bit_cast<Real>(bit_cast<WordOf<Real>>(clamped) & bit_cast<WordOf<Real>>(infinity<Real>));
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

template <class Real>
struct ReportStatuses {
  static constexpr const char* name = "check each matrix's status";
  const int* status;
  Entries<Real> a;
  index_t parts;
  FailureReport report;

  WEFT_INLINE void operator()(index_t matrix, index_t i, index_t /*column*/) const {
    if ((i == 0 && status[matrix] != 0) || (a.data != nullptr && math::isnan(a(matrix, i * parts, i)))) report(matrix);
  }
};

struct Addresses {
  static constexpr const char* name = "list the matrices";
  char** to;
  char* first;
  index_t bytes;

  WEFT_INLINE void operator()(index_t matrix) const { to[matrix] = first + matrix * bytes; }
};

template <class T>
struct Reciprocals {
  static constexpr const char* name = "invert singular values";
  Entries<T> to;
  Entries<double> values;
  double rcond;

  WEFT_INLINE void operator()(index_t matrix, index_t i, index_t /*column*/) const {
    to(matrix, i) = values(matrix, i) > rcond * values(matrix) ? 1 / values(matrix, i) : 0.0;
  }
};

}  // namespace

void mask(const Evaluation& evaluation, const Stack& a, Kept kept, Diagonal diagonal) {
  a.element.visit([&]<class T>(T /*type*/) {
    const Mask<T> step{a.entries<T>(), kept, diagonal};
    for_each_entry(evaluation, a, step);
  });
}

void subtract_from_identity(const Evaluation& evaluation, const Stack& a) {
  a.element.visit([&]<class T>(T /*type*/) {
    const SubtractFromIdentity<T> step{a.entries<T>()};
    for_each_entry(evaluation, a, step);
  });
}

void conjugate(const Evaluation& evaluation, const Stack& a, const Stack& factors) {
  if (!a.element.complex && factors.empty()) return;
  a.element.visit([&]<class T>(T /*type*/) {
    const ConjugateAndScale<T> step{a.entries<T>(), factors.entries<T>()};
    for_each_entry(evaluation, a, step);
  });
}

Stack converted(const Evaluation& evaluation, const Stack& a) {
  if (a.stride != a.rows * a.columns) {
    return converted(evaluation, Stack::copy_of(evaluation, a.tensor(), a.element.complex));
  }
  const Element other{a.element.single() ? a.element.size * 2 : a.element.size / 2, a.element.complex};
  Stack to(evaluation, a, other, "another precision");
  a.element.visit_real([&]<class From>(From /*type*/) {
    using To = Either<sizeof(From) == sizeof(float), double, float>;
    const Convert<To, From> step{to.matrix<To>(0), a.matrix<From>(0)};
    analysis::run_step(evaluation, a.count() * as_real(a).stride, step);
  });
  return to;
}

Stack normalise(const Evaluation& evaluation, const Stack& a) {
  Stack greatest = folded(evaluation, a, Fold::greatest);
  rescale(evaluation, a, greatest, Scaling::inverse, 0);
  return greatest;
}

Stack clear_unless_finite(const Evaluation& evaluation, const Stack& a) {
  Stack greatest = folded(evaluation, a, Fold::greatest);
  rescale(evaluation, a, greatest, Scaling::none, 0);
  return greatest;
}

void restore(const Evaluation& evaluation, const Stack& result, const Stack& scales, Scaling scaling) {
  rescale(evaluation, result, scales, scaling, not_a_number<double>);
}

void report_ill_conditioned(const Evaluation& evaluation, const Stack& a, const Stack& inverse, double limit,
                            const Failures& failures) {
  const Stack squares = folded(evaluation, a, Fold::squares);
  const Stack inverse_squares = folded(evaluation, inverse, Fold::squares);
  a.element.visit_real([&]<class Real>(Real /*type*/) {
    const ReportIllConditioned<Real> step{squares.matrix<Real>(0), inverse_squares.matrix<Real>(0), limit,
                                          failures.report()};
    analysis::run_step(evaluation, a.count(), step);
  });
}

void check_statuses(const Evaluation& evaluation, const int* status, const Dims& batch, const char* function,
                    const char* fault, const Stack& a) {
  const Failures failures(evaluation, batch);
  const FailureReport report = failures.report();
  const Extents diagonals{batch, greater<index_t>(a.rows, 1), 1};
  a.element.visit_real([&]<class Real>(Real /*type*/) {
    const ReportStatuses<Real> step{status, as_real(a).entries<Real>(), a.element.complex ? 2 : 1, report};
    for_each_entry(evaluation, diagonals, step);
  });
  failures.check(function, fault);
}

Handle<Buffer> addresses_of(const Evaluation& evaluation, const Stack& a) {
  Handle<Buffer> table = evaluation.temporary(a.batch, sizeof(char*), "the addresses of matrices");
  const Addresses step{static_cast<char**>(table->data()), a.data, a.stride * a.element.size};
  analysis::run_step(evaluation, a.count(), step);
  return table;
}

Stack reciprocals(const Evaluation& evaluation, const Stack& values, double rcond, Element element) {
  Stack to(evaluation, values, element, "the reciprocals of singular values");
  const auto run = [&]<class T>(T /*type*/) {
    const Reciprocals<T> step{to.entries<T>(), values.entries<double>(), rcond};
    for_each_entry(evaluation, to, step);
  };
  element.complex ? run(cf64{}) : run(double{});
  return to;
}

}  // namespace weft::detail::solvers
