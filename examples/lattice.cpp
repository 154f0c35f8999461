// Sums a propagator, 144 complex numbers at each site of a four-dimensional lattice, over each time slice.
// The sites are single precision and the totals double. It runs on a GPU if there is one.
#include <cmath>
#include <iostream>
#include <weft.hpp>

using namespace weft;

constexpr int space = 8;
constexpr int times = 16;
constexpr int spin_colours = 12;
constexpr float mass = 0.25F;

/// Naming the component type lets `sum` treat the entries as one more axis.
template <class T>
struct Propagator {
  using component_type = T;
  T entries[spin_colours][spin_colours];
};

/// A unit matrix that decays with time.
void fill(const Tensor<Propagator<cf32>, 4>& field) {
  for (index_t site = 0; site < field.size(); ++site) {
    const index_t time = site / (field.size() / times);
    Propagator<cf32>& matrix = field.data()[site] = {};
    for (int i = 0; i < spin_colours; ++i) matrix.entries[i][i] = std::exp(-mass * static_cast<float>(time));
  }
}

double trace(const Propagator<cf64>& matrix) {
  double total = 0;
  for (int i = 0; i < spin_colours; ++i) total += matrix.entries[i][i].real();
  return total;
}

template <class Exec>
void measure(const Exec& exec) {
  const Host cpu;
  const auto field = cpu.empty<Propagator<cf32>>({times, space, space, space});
  fill(field);

  const auto slices = sum<Propagator<cf64>>(exec.copy(field), {1, 2, 3});
  std::cout << exec.explain(slices);
  const auto totals = cpu.copy(exec.eval(slices));
  for (int time = 0; time + 1 < times; ++time) {
    std::cout << "t = " << time << ": effective mass " << std::log(trace(totals(time)) / trace(totals(time + 1)))
              << '\n';
  }
}

int main() try {
  if (Gpu::count() > 0) {
    measure(Gpu{});
  } else {
    measure(Host{});
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "lattice: " << error.what() << '\n';
  return 1;
}
