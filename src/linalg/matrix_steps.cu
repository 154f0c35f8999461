// Steps that change or check each entry of a matrix on its own.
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

template <class Real>
struct SubtractFrom {
  static constexpr const char* name = "subtract";
  const Real* minuend;
  Real* a;

  WEFT_INLINE void operator()(index_t i) const { a[i] = minuend[i] - a[i]; }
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

void subtract_from(const Evaluation& evaluation, const Stack& minuend, const Stack& a) {
  a.element.visit_real([&]<class Real>(Real /*type*/) {
    const SubtractFrom<Real> step{minuend.matrix<Real>(0), a.matrix<Real>(0)};
    for_each_index(evaluation, a.count() * as_real(a).stride, step);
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
    for_each_index(evaluation, a.count() * as_real(a).stride, step);
  });
  return to;
}

void report_statuses(const Evaluation& evaluation, const int* status, const Dims& batch, const Failures& failures,
                     const Stack& a) {
  const FailureReport report = failures.report();
  const Extents diagonals{batch, greater<index_t>(a.rows, 1), 1};
  a.element.visit_real([&]<class Real>(Real /*type*/) {
    const ReportStatuses<Real> step{status, as_real(a).entries<Real>(), a.element.complex ? 2 : 1, report};
    for_each_entry(evaluation, diagonals, step);
  });
}

Handle<Buffer> addresses_of(const Evaluation& evaluation, const Stack& a) {
  Handle<Buffer> table = evaluation.temporary(a.batch, sizeof(char*), "the addresses of matrices");
  const Addresses step{static_cast<char**>(table->data()), a.data, a.stride * a.element.size};
  for_each_index(evaluation, a.count(), step);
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
