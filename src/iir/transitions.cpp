#include "iir/transitions.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace weft::detail::iir {
namespace {

using Exact = Expansion<3>;

/// A factor of two to this power takes any double to infinity, and its reciprocal takes any to zero.
constexpr int most_exponent = 2200;

/// How far a signal may fade within a filter's memory before a guess at its state has to be corrected.
constexpr double fading = 0x1p-24;

/// `entries` times two to the `exponent`.
struct Matrix {
  int size;
  std::vector<Exact> entries;
  int exponent = 0;

  explicit Matrix(int order) : size(order), entries(static_cast<std::size_t>(order) * order) {}

  Exact& at(int i, int j) { return entries[i * size + j]; }
  const Exact& at(int i, int j) const { return entries[i * size + j]; }

  /// The largest sum along a row of `entries`.
  double scaled_norm() const {
    double norm = 0;
    for (int i = 0; i < size; ++i) {
      double sum = 0;
      for (int j = 0; j < size; ++j) sum += std::abs(at(i, j).terms[0]);
      if (!(sum <= norm) && !std::isnan(norm)) norm = sum;
    }
    return norm;
  }

  double norm() const { return std::scalbn(scaled_norm(), exponent); }

  /// Brings the scaled norm to just below 1, so that no product with a state overflows early.
  void rescale() {
    for (Exact& entry : entries) entry = entry.normalized();
    const double norm = scaled_norm();
    if (!std::isfinite(norm)) return;
    const int shift = norm > 0 ? std::ilogb(norm) + 1 : -2 * most_exponent;
    for (Exact& entry : entries) {
      for (double& term : entry.terms) term = std::scalbn(term, -shift);
    }
    exponent = std::clamp(exponent + shift, -most_exponent, most_exponent);
  }
};

/// Zeros are skipped: a cascade's matrix is triangular, and a long numerator leaves most rows empty.
Matrix operator*(const Matrix& a, const Matrix& b) {
  Matrix product(a.size);
  for (int i = 0; i < a.size; ++i) {
    for (int k = 0; k < a.size; ++k) {
      if (a.at(i, k).terms[0] == 0) continue;
      for (int j = 0; j < a.size; ++j) {
        if (b.at(k, j).terms[0] != 0) product.at(i, j).add_product(a.at(i, k), b.at(k, j));
      }
    }
  }
  product.exponent = a.exponent + b.exponent;
  product.rescale();
  return product;
}

/// Each column is one step of the recurrence itself, from a state with a single 1.
Matrix one_step(const Recurrence<cf64>& recurrence, int delays, bool complex) {
  Matrix step(complex ? 2 * delays : delays);
  for (int j = 0; j < step.size; ++j) {
    std::vector<Complex<Exact>> state(recurrence.stored_delays);
    (j < delays ? state[j].re : state[j - delays].im) = Exact(1);
    Complex<Exact> silence{};
    recurrence.advance<1>(Strip<Complex<Exact>>{&silence, 1}, Strip<Complex<Exact>>{state.data(), 1});
    for (int i = 0; i < step.size; ++i) step.at(i, j) = i < delays ? state[i].re : state[i - delays].im;
  }
  step.rescale();
  return step;
}

/// Finds the first power of two that is long enough, and then tries eighths of it.
void find_memory(const std::vector<Matrix>& powers, double enough, index_t granule, Transitions& result) {
  int level = static_cast<int>(powers.size());
  while (level > 0 && powers[level - 1].norm() <= enough) --level;
  if (level == std::ssize(powers)) return;
  result.memory = std::max(index_t{1} << level, granule);
  result.residue = powers[level].norm();
  if (result.memory == granule) return;
  Matrix too_short = powers[level - 1];
  index_t samples = result.memory / 2;
  for (int lower = level - 2; lower >= level - 3 && index_t{1} << lower >= granule; --lower) {
    const Matrix longer = too_short * powers[lower];
    if (longer.norm() <= enough) {
      result.memory = samples + (index_t{1} << lower);
      result.residue = std::max(result.residue, longer.norm());
    } else {
      too_short = longer;
      samples += index_t{1} << lower;
    }
  }
}

}  // namespace

Transitions find_transitions(const Recurrence<cf64>& recurrence, int delays, bool complex, double epsilon,
                             index_t granule) {
  std::vector<Matrix> powers{one_step(recurrence, delays, complex)};
  while (powers.size() < Powers::most_levels && powers.back().exponent > -most_exponent) {
    powers.push_back(powers.back() * powers.back());
  }
  Transitions result;
  for (const Matrix& power : powers) {
    result.powers.exponents[result.powers.levels++] = static_cast<short>(power.exponent);
    for (const Exact& entry : power.entries) {
      result.entries.emplace_back(entry.terms[0]).terms[1] = entry.terms[1];
    }
  }
  result.powers.entries = result.entries.data();
  result.powers.size = powers[0].size;
  find_memory(powers, epsilon * fading, granule, result);
  return result;
}

}  // namespace weft::detail::iir
