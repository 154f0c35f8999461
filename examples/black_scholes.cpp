// Prices European calls at several strikes, by the Black-Scholes formula and by Monte Carlo.
// The random paths are never stored: they are made inside the kernel that averages their payoffs.
#include "black_scholes.hpp"

#include <cmath>
#include <cstdio>

#include "common/drawing_example.hpp"

using namespace weft;

constexpr float spot = 100;
constexpr float volatility = 0.2F;
constexpr float rate = 0.05F;
constexpr float years = 1;
constexpr index_t strike_count = 5;

template <class Exec>
void price(const Exec& exec, const Random& random, index_t paths) {
  const Host cpu;
  const auto strikes = exec.eval(linspace<float>(80, 120, strike_count));
  const auto exact = cpu.copy(exec.eval(map(app::BlackScholes{}, spot, strikes, volatility, rate, years)));

  // The logarithm of the final price is normal. Every strike sees the same paths.
  const auto growth =
      random.normal<float>({paths}, (rate - volatility * volatility / 2) * years, volatility * std::sqrt(years));
  const auto payoffs = std::exp(-rate * years) * maximum(spot * exp(growth) - slice(strikes, range(), newaxis), 0);
  const auto estimates = cpu.copy(exec.eval(mean(payoffs, {1})));
  const auto variances = cpu.copy(exec.eval(var(payoffs, {1})));

  const auto listed = cpu.copy(strikes);
  for (index_t i = 0; i < strike_count; ++i) {
    std::printf("strike %3.0f: formula %7.4f, Monte Carlo %7.4f +- %.4f\n", double{listed(i)}, double{exact(i)},
                double{estimates(i)}, std::sqrt(double{variances(i)} / static_cast<double>(paths)));
  }
}

int main(int argc, char** argv) {
  index_t paths = index_t{1} << 22;
  std::uint64_t seed = 1;
  app::Device device = app::Device::automatic;
  app::CommandLine command("black_scholes", "Prices calls by the Black-Scholes formula and by Monte Carlo.", "");
  command.add("--paths", "N", "Random paths (default 4194304)", "a number from 2 to 2^40",
              app::number_between<index_t>(2, index_t{1} << 40, paths));
  command.add("--seed", "N", "The seed of the paths (default 1)", "a whole number",
              app::number_between<std::uint64_t>(0, UINT64_MAX, seed));
  command.add_device("Where to compute: by default on a GPU if there is one", device);
  return command.run(argc, argv, [&] {
    if (app::wants_gpu(device)) {
      price(Gpu{}, Random(seed), paths);
    } else {
      price(Host{}, Random(seed), paths);
    }
  });
}
