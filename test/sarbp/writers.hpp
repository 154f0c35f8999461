/// @file
/// The model's pulses as `.sarbp` and MAT-files.
#pragma once

#include <map>
#include <string>

#include "sarbp/model.hpp"
#include "support/bytes.hpp"

namespace weft::test {

struct SarbpForm {
  std::uint32_t flags = 1;  ///< 1 for frequency samples, plus 2 for int16.
  std::uint32_t prefix_bytes = 48;
  Grid grid = {};
  int first_pulse = 0;
  int pulses = 0;  ///< 0 for all.
};

/// With int16 samples and no gain, the samples are `ungained_scale` times too large.
inline constexpr double ungained_scale = 16384;
std::string sarbp_bytes(const Radar& radar, const SarbpForm& form = {});

/// A matrix in MATLAB's column-major order. It is stored as real if no element has an imaginary part.
struct MatArray {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::vector<Number> values;

  MatArray transposed() const;
};

using MatFields = std::map<std::string, MatArray>;

struct MatForm {
  bool hdf5 = false;
  bool compressed = false;
  bool single = false;
  std::vector<std::string> structs = {"data"};  ///< One copy each; with none, the fields are variables.
  std::size_t struct_elements = 1;
};

MatFields gotcha_fields(const Radar& radar);

/// Also writes a text variable ahead of the fields, and a number after them.
void write_mat(const std::string& path, const MatFields& fields, const MatForm& form = {});

}  // namespace weft::test
