/// @file
/// Random signals for filter banks, and the channelizer's formula in double.
#pragma once

#include <complex>
#include <numbers>

#include "dsl/channelize.hpp"
#include "support/layouts.hpp"

namespace weft::test {

using Exact = std::complex<double>;

struct BankCase {
  index_t channels;
  index_t decimation;
  index_t taps;
  index_t samples;
  index_t batch = 1;

  index_t rows() const { return (samples + decimation - 1) / decimation; }

  friend std::ostream& operator<<(std::ostream& stream, const BankCase& c) {
    return stream << "M " << c.channels << ", D " << c.decimation << ", L " << c.taps << ", " << c.batch << " x "
                  << c.samples;
  }
};

inline BankCase random_bank_case(Random& random) {
  const auto small_or = [&](index_t most) { return between(random, 1, between(random, 0, 2) > 0 ? 20 : most); };
  const index_t channels = small_or(400);
  const index_t ratios[] = {channels, (channels + 1) / 2, between(random, 1, channels), small_or(3 * channels)};
  const index_t decimation = ratios[between(random, 0, 3)];
  const index_t taps = between(random, 0, 1) == 0 ? channels * between(random, 1, 6) : small_or(9 * channels);
  return {channels, decimation, taps, small_or(120) * decimation - between(random, 0, decimation - 1),
          between(random, 1, 2)};
}

/// Whole numbers from -100 to 100, which every type of sample holds exactly.
template <class T>
std::vector<T> noise(Random& random, index_t count) {
  std::vector<T> values(count);
  const auto part = [&] { return static_cast<detail::real_t<T>>(static_cast<int>(random() % 201) - 100); };
  for (T& value : values) {
    if constexpr (detail::is_complex<T>) {
      value = {part(), part()};
    } else {
      value = part();
    }
  }
  return values;
}

template <class T>
std::vector<Exact> widened(const std::vector<T>& values) {
  std::vector<Exact> wide;
  wide.reserve(values.size());
  for (const T& value : values) wide.push_back(detail::convert<cf64>(value));
  return wide;
}

template <class T, int Rank>
bool only_the_view_changed(Embedded<T, Rank>& out) {
  const auto written = elements(out.tensor);
  auto value = written.begin();
  for_each_index(out.tensor.shape(), [&](const Shape<Rank>& index) { out.at(index) = *value++; });
  return elements(out.storage) == out.mirror;
}

/// `exp(2 pi j n / order)` for any whole n.
class Roots {
 public:
  explicit Roots(index_t order) : order_(order) {
    const double step = 2 * std::numbers::pi / static_cast<double>(order);
    for (index_t n = 0; n < order; ++n) values_.push_back(std::polar(1.0, step * static_cast<double>(n)));
  }

  Exact operator()(index_t n) const { return values_[(n % order_ + order_) % order_]; }

 private:
  index_t order_;
  std::vector<Exact> values_;
};

/// The largest error over the root mean square of what was expected. A NaN makes it NaN.
class WorstError {
 public:
  void add(Exact actual, Exact expected) {
    const double error = std::norm(actual - expected);
    worst_ = error > worst_ || std::isnan(error) ? error : worst_;
    power_ += std::norm(expected);
    ++count_;
  }

  double relative() const { return worst_ == 0 ? 0 : std::sqrt(worst_ * count_ / power_); }

 private:
  double worst_ = 0;
  double power_ = 0;
  double count_ = 0;
};

template <class T>
inline constexpr double bank_tolerance = sizeof(detail::real_t<T>) == sizeof(float) ? 2e-5 : 1e-13;

/// Compares rows of `kept` channels with the formula: each value in a narrow bank, and some of each row in a wide one.
/// The signal `x` starts `skipped` rows into its stream.
inline double analysis_error(const BankCase& c, const std::vector<Exact>& x, const std::vector<Exact>& h,
                             const std::vector<Exact>& y, index_t kept, index_t skipped = 0) {
  EXPECT_EQ(std::ssize(y), c.batch * c.rows() * kept);
  const Roots root(c.channels);
  const index_t step = kept <= 16 ? 1 : kept / 4 + 1;
  WorstError error;
  std::vector<Exact> branches;
  for (index_t row = 0; row < c.batch * c.rows(); ++row) {
    const index_t t = row % c.rows();
    branches.assign(std::min(c.channels, c.taps), 0);
    for (index_t l = 0; l < c.taps; ++l) {
      const index_t n = t * c.decimation + c.decimation - 1 - l;
      if (n >= 0 && n < c.samples) branches[l % c.channels] += h[l] * x[row / c.rows() * c.samples + n];
    }
    for (index_t k = row * 7919 % step; k < kept; k += step) {
      Exact sum = 0;
      for (index_t l = 0; l < std::ssize(branches); ++l) sum += branches[l] * root(k * l);
      error.add(y.at(row * kept + k), sum * root(-k * ((t + skipped) * c.decimation % c.channels)));
    }
  }
  return error.relative();
}

/// Whether a block has as much shared memory as on an H100, whose choices of kernel the tests name.
inline bool chooses_as_an_h100(const Gpu& gpu) {
  return detail::device_properties(gpu.start("test")).shared_per_block >= std::size_t{227} << 10U;
}

}  // namespace weft::test
