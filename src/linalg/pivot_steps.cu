// Steps that read an LU factorisation: permutations and determinants.
#include <cmath>

#include "core/dense.hpp"
#include "linalg/each_entry.hpp"
#include "linalg/matrix_steps.hpp"

namespace weft::detail::solvers {
namespace {

template <class T>
struct ReportZeroPivots {
  static constexpr const char* name = "check the pivots";
  Entries<T> factors;
  FailureReport report;

  WEFT_INLINE void operator()(index_t matrix, index_t i, index_t /*column*/) const {
    if (factors(matrix, i, i) == T{0}) report(matrix);
  }
};

template <class T>
struct SignedDiagonals {
  static constexpr const char* name = "gather the pivots";
  Entries<T> to;
  Entries<T> factors;
  Entries<const int> pivots;

  WEFT_INLINE void operator()(index_t matrix, index_t i, index_t /*column*/) const {
    to(matrix, i) = pivots(matrix, i) == i + 1 ? factors(matrix, i, i) : -factors(matrix, i, i);
  }
};

/// A product in double with an exponent of its own.
template <bool IsComplex>
struct LongProduct {
  Either<IsComplex, cf64, double> mantissa{1};
  index_t exponent = 0;

  /// Moves the exponent of a number that is far from 1 into this product's.
  template <class Number>
  WEFT_INLINE Number reduced(Number number) {
    const cf64 z = number;
    const double size = greater(math::abs(z.re), math::abs(z.im));
    if ((size > 0x1p-500 && size < 0x1p500) || !math::isfinite(size)) return number;
    int shift = 0;
    frexp(size, &shift);
    exponent += shift;
    return shifted(number, -shift);
  }

  static WEFT_INLINE double shifted(double x, int shift) { return ldexp(x, shift); }
  static WEFT_INLINE cf64 shifted(cf64 z, int shift) { return {ldexp(z.re, shift), ldexp(z.im, shift)}; }

  WEFT_INLINE void multiply(decltype(mantissa) factor) { mantissa = reduced(mantissa * reduced(factor)); }

  WEFT_INLINE auto value() const {
    constexpr index_t beyond = 4096;
    return exponent == 0 ? mantissa : shifted(mantissa, static_cast<int>(greater(-beyond, lesser(exponent, beyond))));
  }
};

/// The product of each run of a diagonal, so that no thread has to go through a long one alone.
template <class T>
struct RunProducts {
  static constexpr const char* name = "multiply runs of pivots";
  static constexpr index_t run_length = 64;
  Entries<LongProduct<is_complex<T>>> to;
  Entries<T> diagonals;
  index_t length;

  WEFT_INLINE void operator()(index_t matrix, index_t run, index_t /*column*/) const {
    LongProduct<is_complex<T>> product;
    const index_t last = lesser((run + 1) * run_length, length);
    for (index_t i = run * run_length; i < last; ++i) product.multiply(diagonals(matrix, i));
    to(matrix, run) = product;
  }
};

template <class T>
struct Products {
  static constexpr const char* name = "multiply the pivots";
  void* out;
  Entries<LongProduct<is_complex<T>>> runs;
  Part part;

  WEFT_INLINE void operator()(index_t matrix) const {
    LongProduct<is_complex<T>> product;
    for (index_t run = 0; run < runs.stride; ++run) {
      product.multiply(runs(matrix, run).mantissa);
      product.exponent += runs(matrix, run).exponent;
    }
    T* const numbers = static_cast<T*>(out);
    if (part == Part::determinant) {
      numbers[matrix] = static_cast<T>(product.value());
      return;
    }
    const double size = math::abs(product.mantissa);
    if (part == Part::logarithm) {
      const double logarithm = ::log(size) + static_cast<double>(product.exponent) * ln2<double>;
      static_cast<real_t<T>*>(out)[matrix] = static_cast<real_t<T>>(logarithm);
    } else if constexpr (is_complex<T>) {
      numbers[matrix] = size == 0 ? T{0} : static_cast<T>(product.mantissa / size);
    } else {
      numbers[matrix] = size == 0 ? T{0} : size > 0 ? (product.mantissa > 0 ? T{1} : T{-1}) : not_a_number<T>;
    }
  }
};

/// Follows one row through the exchanges. Once they have passed it, it stays.
struct RowIndices {
  static constexpr const char* name = "follow the exchanges of rows";
  Entries<index_t> out;
  Entries<const int> pivots;
  int exchanges;

  WEFT_INLINE void operator()(index_t matrix, index_t row, index_t /*column*/) const {
    constexpr int ahead = 16;  // loads in flight
    auto place = static_cast<int>(row);
    for (int first = 0; first < exchanges && first <= place; first += ahead) {
      WEFT_UNROLL
      for (int k = first; k < first + ahead; ++k) {
        const int other = k < exchanges ? pivots(matrix, k) - 1 : k;
        place = place == k ? other : place == other ? k : place;
      }
    }
    out(matrix, row) = place;
  }
};

template <class Real>
struct Permutations {
  static constexpr const char* name = "write permutation matrices";
  Entries<Real> to;
  Entries<const index_t> indices;

  WEFT_INLINE void operator()(index_t matrix, index_t row, index_t column) const {
    to(matrix, row, column) = indices(matrix, column) == row ? 1 : 0;
  }
};

}  // namespace

void report_zero_pivots(const Evaluation& evaluation, const Stack& factors, const Failures& failures) {
  factors.element.visit([&]<class T>(T /*type*/) {
    const ReportZeroPivots<T> step{factors.entries<T>(), failures.report()};
    for_each_entry(evaluation, factors.block(factors.rows, 1), step);
  });
}

void write_signed_diagonals(const Evaluation& evaluation, const Stack& to, const Stack& factors, const int* pivots) {
  to.element.visit([&]<class T>(T /*type*/) {
    const SignedDiagonals<T> step{to.entries<T>(), factors.entries<T>(), {pivots, 0, to.rows}};
    for_each_entry(evaluation, to, step);
  });
}

void write_products(const Evaluation& evaluation, void* out, const Stack& diagonals, Part part) {
  diagonals.element.visit([&]<class T>(T /*type*/) {
    const Extents runs{diagonals.batch, ceil_div(diagonals.rows, RunProducts<T>::run_length), 1};
    const Work<LongProduct<is_complex<T>>> products(evaluation, diagonals.count() * runs.rows, "partial products");
    const RunProducts<T> first{{products.data(), 0, runs.rows}, diagonals.entries<T>(), diagonals.rows};
    for_each_entry(evaluation, runs, first);
    const Products<T> step{out, first.to, part};
    for_each_index(evaluation, diagonals.count(), step);
  });
}

void write_row_indices(const Evaluation& evaluation, index_t* out, const Extents& a, const int* pivots) {
  const RowIndices step{{out, 0, a.rows}, {pivots, 0, a.least()}, static_cast<int>(a.least())};
  for_each_entry(evaluation, {a.batch, a.rows, 1}, step);
}

void write_permutations(const Evaluation& evaluation, const Stack& to, const index_t* indices) {
  to.element.visit_real([&]<class Real>(Real /*type*/) {
    const Permutations<Real> step{to.entries<Real>(), {indices, 0, to.columns}};
    for_each_entry(evaluation, to, step);
  });
}

}  // namespace weft::detail::solvers
