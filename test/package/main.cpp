#include <dsl/mpi.hpp>
#include <iostream>
#include <weft.hpp>

using namespace weft;

/// Parseval's theorem: the spectrum of n ones has energy n^2.
template <class Exec>
bool energy_is_right(const Exec& exec) {
  return exec.item(sum(abs2(fft(ones<cf32>({64}))))) == 64 * 64;
}

int main() try {
  if (Communicator().size() != 1) return 1;
  return energy_is_right(Host{}) && (Gpu::count() == 0 || energy_is_right(Gpu{})) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
