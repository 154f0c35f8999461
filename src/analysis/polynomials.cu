// Recurrences whose length is a run-time value, over groups of lanes.
#include <cmath>

#include "analysis/steps.hpp"
#include "dsl/polynomials.hpp"
#include "kernels/math/real.hpp"

namespace weft::detail {
namespace analysis {
namespace {

template <class T>
struct Points {
  const T* first;
  index_t step;

  WEFT_INLINE T operator[](index_t i) const { return first[WEFT_DEVICE_PASS ? i * step : i]; }
};

/// A GPU reads evenly spaced points in place. The host's vectors need them dense.
class StoredPoints {
 public:
  StoredPoints(const Evaluation& evaluation, const RawTensor& x)
      : flat_{Shape<1>{x.layout.size()}, Shape<1>{1}},
        in_place_(evaluation.on_gpu() && try_reshape(x.layout, flat_)),
        dense_(evaluation, x, Access::read, !in_place_) {}

  template <class T>
  Points<T> data() const {
    return {dense_.data<T>(), in_place_ ? flat_.strides[0] : 1};
  }

  index_t size() const { return dense_.size(); }

 private:
  Layout flat_;
  bool in_place_;
  Dense dense_;
};

template <class Real>
struct RealHorner {
  static constexpr const char* name = "Horner's rule";
  Real* out;
  Points<Real> points;
  index_t size;
  const Real* coefficients;
  index_t terms;

  WEFT_INLINE void operator()(index_t group) const {
    Real x[Lanes::count] = {};
    Real y[Lanes::count];
    Lanes::for_elements(group, size, [&](index_t lane, index_t i) { x[lane] = points[i]; });
    const Real leading = coefficients[0];
    Lanes::for_all([&](int lane) { y[lane] = 0 * x[lane] + leading; });
    for (index_t k = 1; k < terms; ++k) {
      const Real c = coefficients[k];
      Lanes::for_all([&](int lane) { y[lane] = y[lane] * x[lane] + c; });
    }
    Lanes::for_elements(group, size, [&](index_t lane, index_t i) { out[i] = y[lane]; });
  }
};

/// The parts are kept in separate arrays, so that the host's loop needs no shuffles.
template <class Real>
struct ComplexHorner {
  static constexpr const char* name = "Horner's rule";
  Complex<Real>* out;
  Points<Complex<Real>> points;
  index_t size;
  const Complex<Real>* coefficients;
  index_t terms;

  WEFT_INLINE void operator()(index_t group) const {
    Real x[2][Lanes::count] = {};
    Real y[2][Lanes::count];
    const auto set = [](Real(*parts)[Lanes::count], index_t lane, Complex<Real> z) {
      parts[0][lane] = z.re;
      parts[1][lane] = z.im;
    };
    const auto get = [](Real(*parts)[Lanes::count], index_t lane) {
      return Complex<Real>(parts[0][lane], parts[1][lane]);
    };
    Lanes::for_elements(group, size, [&](index_t lane, index_t i) { set(x, lane, points[i]); });
    const Complex<Real> leading = coefficients[0];
    Lanes::for_all([&](int lane) { set(y, lane, Complex<Real>{} * get(x, lane) + leading); });
    for (index_t k = 1; k < terms; ++k) {
      const Complex<Real> c = coefficients[k];
      Lanes::for_all([&](int lane) { set(y, lane, get(y, lane) * get(x, lane) + c); });
    }
    Lanes::for_elements(group, size, [&](index_t lane, index_t i) { out[i] = get(y, lane); });
  }
};

template <class Step, class T>
void run_horner(const Evaluation& evaluation, const Dense& out, const Dense& coefficients, const StoredPoints& x) {
  const Step step{out.data<T>(), x.data<T>(), out.size(), coefficients.data<T>(), coefficients.size()};
  run_in_lanes(evaluation, out.size(), 1 + coefficients.size() / 8, step);
}

/// A factor that may lie beyond the range of double: `mantissa 2^exponent`.
struct WideFactor {
  double mantissa;
  double exponent;

  void multiply(double factor) {
    int more = 0;
    mantissa = std::frexp(mantissa * factor, &more);
    exponent += more;
  }
};

/// What turns `LegendreFunction`'s H into the function: `(2m - 1)!! / (n - m)!`, and the norm.
WideFactor legendre_factor(index_t degree, index_t order, LegendreNorm norm) {
  WideFactor factor{norm == LegendreNorm::plain && order % 2 == 1 ? -1.0 : 1.0, 0};
  for (index_t k = 1; k <= order; ++k) factor.multiply(static_cast<double>(2 * k - 1));
  WideFactor divisor{1, 0};
  for (index_t k = 2; k <= degree - order; ++k) divisor.multiply(static_cast<double>(k));
  if (norm != LegendreNorm::plain) {
    for (index_t k = 1; k <= order; ++k)
      divisor.multiply(std::sqrt(static_cast<double>((degree + k) * (degree + 1 - k))));
    factor.multiply(std::sqrt(norm == LegendreNorm::unit ? static_cast<double>(degree) + 0.5 : order > 0 ? 2 : 1));
  }
  return {factor.mantissa / divisor.mantissa, factor.exponent - divisor.exponent};
}

/// The function of degree n and order m is `factor (1 - x^2)^(m/2) H[n]`, where H[m] = 1 and
///
///     H[l + 1] = (2l + 1) x H[l] - (l^2 - m^2) H[l - 1]
///
/// The coefficients are exact and need no division. H grows like a factorial, so its exponent is moved out as it goes.
template <class Real>
struct LegendreFunction {
  static constexpr const char* name = "Legendre recurrence";
  static constexpr int steps_between_checks = 12;
  static constexpr int most_multiplied_order = 16;  ///< So low a power of the sine cannot underflow.
  Real* out;
  Points<Real> points;
  index_t size;
  int degree;
  int order;
  WideFactor factor;

  WEFT_INLINE void operator()(index_t group) const {
    double x[Lanes::count] = {};
    double before[Lanes::count];
    double h[Lanes::count];
    double exponent[Lanes::count];
    Lanes::for_elements(group, size, [&](index_t lane, index_t i) { x[lane] = points[i]; });
    Lanes::for_all([&](int lane) {
      before[lane] = 0;
      h[lane] = 1;
      exponent[lane] = factor.exponent;
    });
    double a = 2 * order + 1;
    double b = 0;
    for (int left = degree - order; left > 0; left -= steps_between_checks) {
      for (int k = lesser(left, int{steps_between_checks}); k > 0; --k, b += a, a += 2) {
        Lanes::for_all([&](int lane) {
          const double next = a * x[lane] * h[lane] - b * before[lane];
          before[lane] = h[lane];
          h[lane] = next;
        });
      }
      if (left > steps_between_checks)
        Lanes::for_all([&](int lane) { rescale(h[lane], before[lane], exponent[lane]); });
    }
    if (order > most_multiplied_order) {
      Lanes::for_all([&](int lane) { h[lane] *= power_of_sine(x[lane], exponent[lane]); });
    } else if (order > 0) {
      Lanes::for_all([&](int lane) { x[lane] = math::sqrt((1 - x[lane]) * (1 + x[lane])); });
      for (int k = 0; k < order; ++k) Lanes::for_all([&](int lane) { h[lane] *= x[lane]; });
    } else {
      Lanes::for_all([&](int lane) { h[lane] = with_overflow(h[lane], x[lane]); });
    }
    Lanes::for_all([&](int lane) { h[lane] = times_power_of_two(h[lane] * factor.mantissa, exponent[lane]); });
    Lanes::for_elements(group, size, [&](index_t lane, index_t i) { out[i] = static_cast<Real>(h[lane]); });
  }

  /// Far outside [-1, 1] the recurrence takes one infinity from another, where the highest power should win.
  WEFT_INLINE double with_overflow(double h, double x) const {
    const double limit = (degree % 2 == 1 ? x : math::abs(x)) * infinity<double>;
    return math::isnan(h) ? limit : h;
  }

  static WEFT_INLINE void rescale(double& h, double& before, double& exponent) {
    const bool large = math::abs(h) + math::abs(before) > 0x1p400;
    h *= large ? 0x1p-400 : 1;
    before *= large ? 0x1p-400 : 1;
    exponent += large ? 400 : 0;
  }

  /// `(1 - x^2)^(m/2)`, but for a power of two that it adds to `exponent`.
  WEFT_INLINE double power_of_sine(double x, double& exponent) const {
    const double square = (1 - x) * (1 + x);
    const double power = math::log2(square) * (0.5 * order);
    const double whole = square > 0 ? math::nearest_whole(power) : 0;
    exponent += whole;
    return math::exp2(power - whole);
  }

  /// In two halves, which together reach past both ends of the range.
  static WEFT_INLINE double times_power_of_two(double value, double exponent) {
    const auto whole = static_cast<std::int32_t>(lesser(greater(exponent, -2000.0), 2000.0));
    const auto power = [](std::int32_t n) { return bit_cast<double>(static_cast<std::int64_t>(n + 1023) << 52); };
    return value * power(whole >> 1) * power(whole - (whole >> 1));
  }
};

template <class Real>
void run_orders(const Evaluation& evaluation, const LegendreSpec& spec, const Dense& out, const StoredPoints& x) {
  // An explanation shows one order.
  const index_t orders = evaluation.dry() ? 1 : out.size() / x.size();
  for (index_t k = 0; k < orders; ++k) {
    const index_t order = spec.first_order + k;
    const bool vanishes = order > spec.degree;
    const WideFactor factor = vanishes ? WideFactor{0, 0} : legendre_factor(spec.degree, order, spec.norm);
    const LegendreFunction<Real> step{out.data<Real>() + k * x.size(), x.data<Real>(),          x.size(),
                                      static_cast<int>(spec.degree),   static_cast<int>(order), factor};
    run_in_lanes(evaluation, x.size(), 4 + spec.degree / 4, step);
  }
}

}  // namespace
}  // namespace analysis

void run_polyval(const Evaluation& evaluation, const RawTensor& out, const RawTensor& coefficients, const RawTensor& x,
                 bool complex) {
  using namespace analysis;
  if (coefficients.layout.size() == 0) return evaluation.clear(out);
  const Dense p(evaluation, coefficients, Access::read);
  const StoredPoints from(evaluation, x);
  const Dense to(evaluation, out, Access::write);
  const auto run = complex ? (x.element_size == sizeof(cf32) ? run_horner<ComplexHorner<float>, cf32>
                                                             : run_horner<ComplexHorner<double>, cf64>)
                           : (x.element_size == sizeof(float) ? run_horner<RealHorner<float>, float>
                                                              : run_horner<RealHorner<double>, double>);
  run(evaluation, to, p, from);
  to.finish();
}

LegendreSpec specify_legendre(index_t degree, index_t order, LegendreNorm norm) {
  constexpr index_t highest = index_t{1} << 20;
  if (degree < 0 || degree > highest) fail("legendre", {"the degree must be from 0 to 2^20, not ", degree});
  if (order < 0 || order > highest) fail("legendre", {"the order must be from 0 to 2^20, not ", order});
  return {degree, order, norm};
}

void run_legendre(const Evaluation& evaluation, const LegendreSpec& spec, const RawTensor& out, const RawTensor& x) {
  const analysis::StoredPoints from(evaluation, x);
  const Dense to(evaluation, out, Access::write);
  const auto run = x.element_size == sizeof(float) ? analysis::run_orders<float> : analysis::run_orders<double>;
  run(evaluation, spec, to, from);
  to.finish();
}

}  // namespace weft::detail
