/// @file
/// Signals for the `channelize` program, and what it should make of them.
#pragma once

#include <algorithm>
#include <complex>
#include <string>
#include <vector>

#include "support/program.hpp"

namespace weft::test {

using Wave = std::vector<std::complex<double>>;

/// Seeded noise, whose parts are whole multiples of 1/128 from -1 up to 1, so that every format holds them exactly.
Wave noise(std::size_t length, bool complex = true);

/// The parts as `Stored`, each times `scale` plus `zero`.
template <class Stored>
std::string bytes_of(const Wave& wave, bool complex = true, double scale = 1, double zero = 0,
                     bool big_endian = false) {
  std::string bytes;
  for (const std::complex<double> sample : wave) {
    for (int part = 0; part < (complex ? 2 : 1); ++part) {
      const auto stored = static_cast<Stored>((part == 0 ? sample.real() : sample.imag()) * scale + zero);
      bytes.append(reinterpret_cast<const char*>(&stored), sizeof stored);
      if (big_endian) std::reverse(bytes.end() - sizeof stored, bytes.end());
    }
  }
  return bytes;
}

/// The first two columns of the program's table.
struct Listed {
  double frequency = 0;
  double width = 0;
};

std::vector<Listed> listed_in(const std::string& output);

class ChannelizeProgram : public Program {
 protected:
  ChannelizeProgram();

  /// Runs on `device()` with `-o out.npy`, and expects the formula's values with the documented filter.
  Outcome expect_channels(const Wave& wave, const std::string& arguments, const std::string& before = "true",
                          int channels = 4, int decimation = 4) const;
};

}  // namespace weft::test
