/// @file
/// Fourier transforms of tensors with awkward layouts, checked against the formula.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <complex>
#include <cstring>
#include <numbers>
#include <random>
#include <vector>

#include "dsl/fft.hpp"
#include "support/layouts.hpp"

namespace weft::test {

using detail::FftKind;
using Exact = std::complex<long double>;

/// The DFT of every `step`th value, split by its least prime factor so that long rows stay affordable.
inline std::vector<Exact> dft(const Exact* x, const std::vector<Exact>& roots, std::size_t step = 1) {
  const std::size_t n = roots.size() / step;
  if (n == 1) return {*x};
  std::size_t factor = 2;
  while (n % factor != 0) ++factor;
  std::vector<Exact> y(n);
  for (std::size_t m = 0; m < factor; ++m) {
    const std::vector<Exact> part = dft(x + m * step, roots, step * factor);
    for (std::size_t k = 0; k < n; ++k) y[k] += part[k % part.size()] * roots[k * m % n * step];
  }
  return y;
}

struct ExactArray {
  Shape<3> shape;
  std::vector<Exact> values = std::vector<Exact>(shape[0] * shape[1] * shape[2]);

  Exact& operator[](const Shape<3>& i) { return values[(i[0] * shape[1] + i[1]) * shape[2] + i[2]]; }
};

/// What `numpy.fft` defines along one axis.
inline ExactArray transform_exactly(ExactArray x, FftKind kind, int axis, index_t n, Norm norm) {
  const bool inverse = kind == FftKind::inverse || kind == FftKind::real_inverse;
  const auto points = static_cast<long double>(n);
  const long double divisor = norm == Norm::ortho                   ? std::sqrt(points)
                              : (norm == Norm::backward) == inverse ? points
                                                                    : 1;
  std::vector<Exact> roots(n);
  for (index_t k = 0; k < n; ++k)
    roots[k] =
        std::polar(1.0L, (inverse ? 2 : -2) * std::numbers::pi_v<long double> * static_cast<long double>(k) / points);
  Shape<3> shape = x.shape;
  shape[axis] = kind == FftKind::real_forward ? n / 2 + 1 : n;
  ExactArray y{shape};
  shape[axis] = 1;
  for_each_index(shape, [&](Shape<3> i) {
    std::vector<Exact> row(n);
    for (i[axis] = 0; i[axis] < std::min(n, x.shape[axis]); ++i[axis]) row[i[axis]] = x[i];
    for (index_t k = n / 2 + 1; k < n && kind == FftKind::real_inverse; ++k) row[k] = std::conj(row[n - k]);
    row = dft(row.data(), roots);
    for (i[axis] = 0; i[axis] < y.shape[axis]; ++i[axis]) {
      y[i] = (kind == FftKind::real_inverse ? row[i[axis]].real() : row[i[axis]]) / divisor;
    }
  });
  return y;
}

/// How a tensor lies in its storage.
struct Placement {
  std::array<int, 3> order{0, 1, 2};  ///< Slowest axis first.
  Shape<3> steps{1, 1, 1};            ///< Negative to flip an axis, and zero to broadcast it.
  index_t gap = 0;                    ///< After each run of the fastest axis.
  index_t offset = 0;                 ///< Before the first element.
  bool shifted = false;               ///< By one more real, which misaligns complex numbers. Only the host allows it.
};

struct FftCase {
  FftKind kind = FftKind::forward;
  Shape<3> shape{};  ///< The input's.
  int axis = 2;
  index_t length = 0;
  index_t outer_length = 0;  ///< Along axis 1, for a 2-D transform.
  Norm norm = Norm::backward;
  bool real_input = false;
  bool in_place = false;
  Placement in{};
  Placement out{};

  detail::FftSpec spec(std::size_t real_size) const {
    const auto specify = [&](std::initializer_list<detail::FftAxis> axes) {
      return detail::specify_fft("test", kind, real_size, shape, axes, norm);
    };
    return outer_length > 0 ? specify({{1, outer_length}, {2, length}}) : specify({{axis, length}});
  }
};

/// A transform of dense rows, without cropping or padding.
inline FftCase rows_case(FftKind kind, index_t rows, index_t length) {
  const Shape<3> shape{1, rows, kind == FftKind::real_inverse ? length / 2 + 1 : length};
  return {.kind = kind, .shape = shape, .length = length, .real_input = kind == FftKind::real_forward};
}

inline constexpr FftKind all_fft_kinds[] = {FftKind::forward, FftKind::inverse, FftKind::real_forward,
                                            FftKind::real_inverse};

/// A case whose length is one of `lengths`. Each awkward feature is rare enough to appear alone as well.
inline FftCase random_fft_case(unsigned seed, const std::vector<index_t>& lengths) {
  std::mt19937 random(seed);
  const auto below = [&](index_t bound) { return static_cast<index_t>(random() % bound); };
  const auto place = [&](bool may_broadcast) {
    Placement placement;
    if (below(3) == 0) return placement;
    if (below(2) == 0) std::ranges::shuffle(placement.order, random);
    for (index_t& step : placement.steps)
      step = below(4) > 0 ? 1 : Shape<4>{-1, 2, -3, may_broadcast ? 0 : 2}[below(4)];
    placement.gap = below(3) == 0 ? 1 + below(2) : 0;
    placement.offset = below(3) == 0 ? below(4) : 0;
    return placement;
  };
  FftCase test = rows_case(all_fft_kinds[below(4)], 1 + below(9), lengths[below(std::ssize(lengths))]);
  test.shape[0] = 1 + below(3);
  if (below(3) == 0) test.shape[2] = 1 + below(2 * test.length);
  if (below(3) == 0) {
    test.outer_length = below(2) == 0 ? test.shape[1] : 1 + below(12);
  } else {
    test.axis = static_cast<int>(std::min<index_t>(below(4), 2));
    std::swap(test.shape[test.axis], test.shape[2]);
  }
  test.norm = static_cast<Norm>(below(3));
  test.real_input = test.real_input || below(5) == 0;
  test.in_place = below(3) == 0;
  test.in = place(!test.in_place);
  test.out = place(false);
  return test;
}

/// Random reals, in which a tensor of real or complex elements is placed.
template <class Real>
struct Storage {
  Shape<3> shape;
  index_t parts;
  Shape<3> strides{};
  index_t origin;
  std::vector<Real> reals;

  Storage(const Shape<3>& extents, bool real, const Placement& placement)
      : shape(extents), parts(real ? 1 : 2), origin(placement.offset * parts + (placement.shifted ? 1 : 0)) {
    index_t size = 1;
    for (int rank = 2; rank >= 0; --rank) {
      const int axis = placement.order[rank];
      strides[axis] = size * placement.steps[axis];
      origin -= std::min<index_t>(strides[axis], 0) * (shape[axis] - 1) * parts;
      size =
          size * std::max<index_t>(std::abs(placement.steps[axis]) * shape[axis], 1) + (rank == 2 ? placement.gap : 0);
    }
    std::mt19937 random(static_cast<unsigned>(size));
    reals.resize((placement.offset + size + 1) * parts);
    std::ranges::generate(reals, [&] { return std::uniform_real_distribution<Real>(-1, 1)(random); });
  }

  index_t position(const Shape<3>& i) const {
    return origin + (i[0] * strides[0] + i[1] * strides[1] + i[2] * strides[2]) * parts;
  }
  Exact operator[](const Shape<3>& i) const { return {reals[position(i)], parts == 2 ? reals[position(i) + 1] : 0}; }
  Tensor<Real, 1> flat() { return view(reals.data(), {std::ssize(reals)}); }

  /// The tensor within a copy of `flat()`.
  template <class T>
  Tensor<T, 3> within(const Tensor<Real, 1>& copy) const {
    return view(reinterpret_cast<T*>(copy.data() + origin), shape, strides);
  }
};

inline ExactArray expected_result(const FftCase& test, ExactArray x) {
  if (test.outer_length > 0 && test.kind == FftKind::real_inverse) {
    x = transform_exactly(x, FftKind::inverse, 1, test.outer_length, test.norm);
  }
  x = transform_exactly(x, test.kind, test.axis, test.length, test.norm);
  if (test.outer_length == 0 || test.kind == FftKind::real_inverse) return x;
  return transform_exactly(x, test.kind == FftKind::inverse ? test.kind : FftKind::forward, 1, test.outer_length,
                           test.norm);
}

/// Calls `transform(out, in)`, and checks the result, the input, and the memory between the output's elements.
template <class Real, class Executor, class Transform>
void check_fft_case(Executor& exec, const FftCase& test, const Transform& transform) {
  SCOPED_TRACE(
      detail::join({"kind ", static_cast<int>(test.kind), ", shape ", detail::Dims(test.shape), ", axis ", test.axis,
                    ", lengths ", test.outer_length, " and ", test.length, ", bytes ", sizeof(Real)}));
  Storage<Real> in(test.shape, test.real_input, test.in);
  ExactArray x{test.shape};
  for_each_index(test.shape, [&](const Shape<3>& i) { x[i] = in[i]; });
  ExactArray expected = expected_result(test, x);
  const bool real_output = test.kind == FftKind::real_inverse;
  const bool in_place = test.in_place && expected.shape == test.shape && real_output == test.real_input;
  Storage<Real> out = in_place ? in : Storage<Real>(expected.shape, real_output, test.out);
  std::vector<Real> untouched = out.reals;

  const auto source = exec.copy(in.flat());
  const auto target = in_place ? source : exec.copy(out.flat());
  const auto from = [&](const auto& input) {
    if (real_output) return transform(out.template within<Real>(target), input);
    transform(out.template within<Complex<Real>>(target), input);
  };
  test.real_input ? from(in.template within<Real>(source)) : from(in.template within<Complex<Real>>(source));
  exec.copy(out.flat(), target);
  const std::vector<Real> original = in.reals;
  exec.copy(in.flat(), source);
  exec.sync();

  long double error = 0;
  long double energy = 0;
  for_each_index(expected.shape, [&](const Shape<3>& i) {
    error += std::norm(out[i] - expected[i]);
    energy += std::norm(expected[i]);
    std::copy_n(&out.reals[out.position(i)], out.parts, &untouched[out.position(i)]);
  });
  EXPECT_LE(std::sqrt(error), 6 * std::numeric_limits<Real>::epsilon() * std::sqrt(energy));
  EXPECT_TRUE(out.reals == untouched) << "memory outside the output has changed";
  EXPECT_TRUE(in_place || in.reals == original) << "the input has changed";
}

}  // namespace weft::test
