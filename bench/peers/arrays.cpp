// The host cases in Eigen and xtensor, each in its fastest ordinary form.
#include <benchmark/benchmark.h>

#include <Eigen/Core>
#include <complex>
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>
#include <xtensor/xcomplex.hpp>
#include <xtensor/xnoalias.hpp>
#include <xtensor/xrandom.hpp>
#include <xtensor/xtensor.hpp>

namespace {

constexpr int count = 1 << 22;
constexpr int side = 2048;
constexpr float root_half = std::numbers::sqrt2_v<float> / 2;

template <class Body>
void repeat(benchmark::State& state, const Body& body) {
  for (auto iteration : state) {
    body();
    benchmark::ClobberMemory();
  }
}

namespace eigen {

using Vector = Eigen::ArrayXf;
using Matrix = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Vector uniform(float low, float high) { return low + (Vector::Random(count) + 1) * ((high - low) / 2); }

void h1(benchmark::State& state) {
  const Vector b = uniform(-1, 1), c = uniform(-1, 1);
  Vector a = b;
  repeat(state, [&] { a = b + 2.5F * c; });
}

void h2(benchmark::State& state) {
  const Vector spot = uniform(50, 150), strike = uniform(50, 150), volatility = uniform(0.1F, 0.5F);
  const Vector rate = uniform(0.01F, 0.05F), years = uniform(0.25F, 2);
  Vector price = spot, d1 = spot;
  const auto cdf = [](const auto& x) { return 0.5F * (1 + (x * root_half).erf()); };
  repeat(state, [&] {
    const auto spread = volatility * years.sqrt();
    d1 = ((spot / strike).log() + (rate + 0.5F * volatility.square()) * years) / spread;
    price = spot * cdf(d1) - strike * (-rate * years).exp() * cdf(d1 - spread);
  });
}

void h3(benchmark::State& state) {
  const Matrix b = Matrix::Random(side, side), c = Matrix::Random(side, side);
  Matrix a = b;
  repeat(state, [&] { a = b + c.transpose(); });
}

void h4(benchmark::State& state) {
  const Eigen::ArrayXcf x = Eigen::ArrayXcf::Random(count / 2), y = Eigen::ArrayXcf::Random(count / 2);
  Vector a = x.real();
  repeat(state, [&] { a = (x * y.conjugate()).abs(); });
}

void h5(benchmark::State& state) {
  const Matrix b = Matrix::Random(side, side);
  Vector a(side);
  repeat(state, [&] {
    for (int row = 0; row < side; ++row) a(row) = (b.row(row) - b.row(row).mean()).square().mean();
  });
}

void h6(benchmark::State& state) {
  const Matrix b = Matrix::Random(side, side);
  Eigen::Array<float, 1, Eigen::Dynamic> a = b.row(0);
  repeat(state, [&] {
    a = b.row(0);
    for (int row = 1; row < side; ++row) a += b.row(row);
  });
}

}  // namespace eigen

namespace xtensor {

using Vector = xt::xtensor<float, 1>;
using Matrix = xt::xtensor<float, 2>;

Vector uniform(float low, float high) { return xt::random::rand<float>({count}, low, high); }
Matrix matrix() { return xt::random::rand<float>({side, side}, -1, 1); }

void h1(benchmark::State& state) {
  const Vector b = uniform(-1, 1), c = uniform(-1, 1);
  Vector a = b;
  repeat(state, [&] { xt::noalias(a) = b + 2.5F * c; });
}

void h2(benchmark::State& state) {
  const Vector spot = uniform(50, 150), strike = uniform(50, 150), volatility = uniform(0.1F, 0.5F);
  const Vector rate = uniform(0.01F, 0.05F), years = uniform(0.25F, 2);
  Vector price = spot, d1 = spot;
  repeat(state, [&] {
    const auto spread = volatility * xt::sqrt(years);
    xt::noalias(d1) = (xt::log(spot / strike) + (rate + 0.5F * volatility * volatility) * years) / spread;
    xt::noalias(price) = 0.5F * (spot * (1.0F + xt::erf(d1 * root_half)) -
                                 strike * xt::exp(-rate * years) * (1.0F + xt::erf((d1 - spread) * root_half)));
  });
}

void h3(benchmark::State& state) {
  const Matrix b = matrix(), c = matrix();
  Matrix a = b;
  repeat(state, [&] { xt::noalias(a) = b + xt::transpose(c); });
}

void h4(benchmark::State& state) {
  xt::xtensor<std::complex<float>, 1> x = xt::random::rand<float>({count / 2}, -1, 1);
  xt::imag(x) = xt::random::rand<float>({count / 2}, -1, 1);
  const xt::xtensor<std::complex<float>, 1> y = x * std::complex<float>(0.6F, 0.8F);
  Vector a = xt::real(x);
  repeat(state, [&] { xt::noalias(a) = xt::abs(x * xt::conj(y)); });
}

void h5(benchmark::State& state) {
  const Matrix b = matrix();
  Vector a;
  repeat(state, [&] { a = xt::variance<float>(b, {1}, 0, xt::evaluation_strategy::immediate); });
}

void h6(benchmark::State& state) {
  const Matrix b = matrix();
  Vector a;
  repeat(state, [&] { a = xt::sum<float>(b, {0}, xt::evaluation_strategy::immediate); });
}

}  // namespace xtensor

#define PEER_CASE(id, function)                                                 \
  BENCHMARK(eigen::function)->Name(id "/eigen")->Unit(benchmark::kMillisecond); \
  BENCHMARK(xtensor::function)->Name(id "/xtensor")->Unit(benchmark::kMillisecond)

PEER_CASE("H1", h1);
PEER_CASE("H2", h2);
PEER_CASE("H3", h3);
PEER_CASE("H4", h4);
PEER_CASE("H5", h5);
PEER_CASE("H6", h6);

}  // namespace
