#include "support/arrays.hpp"

#include <cmath>
#include <complex>
#include <limits>
#include <random>
#include <vector>

namespace weft::test {
namespace {

using Number = std::complex<double>;

/// Calls `visit` with a typed pointer to the array's parts.
template <class Visit>
void with_parts(const Array& array, const Visit& visit) {
  const auto attempt = [&]<class... Types>() {
    const auto holds = [&](detail::NpyType type) {
      return type.kind == array.part.kind && type.size == array.part.size;
    };
    ((holds(detail::npy_type<Types>()) ? visit(static_cast<Types*>(array.buffer->data())) : void()), ...);
  };
  attempt.template operator()<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
                              std::uint32_t, std::uint64_t, f16, float, double>();
}

std::vector<Number> numbers_in(const Array& array) {
  std::vector<Number> numbers(array.shape.product());
  auto* const wide = reinterpret_cast<double*>(numbers.data());
  const index_t count = array.parts();
  const index_t step = array.complex ? 1 : 2;
  with_parts(array, [&](const auto* parts) {
    for (index_t i = 0; i < count; ++i) wide[i * step] = static_cast<double>(parts[i]);
  });
  return numbers;
}

bool is_finite(Number z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }

struct Difference {
  double relative = std::numeric_limits<double>::infinity();
  std::size_t worst = 0;
};

/// Which part of a complex product turns infinite and which NaN depends on the order of operations.
Difference difference(const std::vector<Number>& actual, const std::vector<Number>& expected, bool complex) {
  long double error = 0;
  long double energy = 0;
  long double largest = 0;
  std::size_t worst = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const Number a = actual[i];
    const Number b = expected[i];
    if (!is_finite(a) || !is_finite(b)) {
      const bool alike =
          complex ? is_finite(a) == is_finite(b) : a == b || (std::isnan(a.real()) && std::isnan(b.real()));
      if (!alike) return {.worst = i};
      continue;
    }
    const long double square = std::norm(std::complex<long double>(a - b));
    if (square > largest) {
      largest = square;
      worst = i;
    }
    error += square;
    energy += std::norm(std::complex<long double>(b));
  }
  return {error == 0 ? 0 : static_cast<double>(std::sqrt(error / energy)), worst};
}

}  // namespace

void fill_randomly(const Array& array, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const index_t count = array.parts();
  with_parts(array, [&]<class T>(T* parts) {
    for (index_t i = 0; i < count; ++i) {
      const std::uint64_t bits = random();
      if constexpr (std::is_integral_v<T>) {
        parts[i] = static_cast<T>(std::is_same_v<T, bool> ? bits % 2 : bits);
      } else {
        parts[i] = static_cast<T>(static_cast<double>(bits >> 11) * 0x1p-52 - 1);
      }
    }
  });
}

double relative_error(const Array& actual, const Array& expected) {
  if (actual.shape != expected.shape) return Difference{}.relative;
  return difference(numbers_in(actual), numbers_in(expected), actual.complex || expected.complex).relative;
}

testing::AssertionResult agrees(const Array& actual, const Array& expected, double tolerance) {
  if (actual.shape != expected.shape)
    return testing::AssertionFailure() << detail::join({"shape ", actual.shape, " should be ", expected.shape});
  const std::vector<Number> a = numbers_in(actual);
  const std::vector<Number> b = numbers_in(expected);
  const auto [relative, worst] = difference(a, b, actual.complex || expected.complex);
  if (relative <= tolerance) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the relative error is " << relative << ": element " << worst << " of shape "
                                     << detail::join({actual.shape}) << " is " << a[worst] << " and should be "
                                     << b[worst];
}

}  // namespace weft::test
