#include "sarbp/writers.hpp"

#include <matio.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace weft::test {
namespace {

template <class T, class... Values>
void append(std::string& bytes, Values... values) {
  ((bytes += patched("", 0, static_cast<T>(values))), ...);
}

template <class T>
matvar_t* make_variable(const std::string& name, const MatArray& array, matio_classes type, matio_types stored) {
  std::vector<T> real;
  std::vector<T> imaginary;
  for (const Number z : array.values) {
    real.push_back(static_cast<T>(z.real()));
    imaginary.push_back(static_cast<T>(z.imag()));
  }
  const bool complex = std::ranges::any_of(imaginary, [](T part) { return part != 0; });
  mat_complex_split_t parts{real.data(), imaginary.data()};
  std::size_t dims[] = {array.rows, array.columns};
  return Mat_VarCreate(name.c_str(), type, stored, 2, dims, complex ? static_cast<void*>(&parts) : real.data(),
                       complex ? MAT_F_COMPLEX : 0);
}

}  // namespace

std::string sarbp_bytes(const Radar& radar, const SarbpForm& form) {
  const int pulses = form.pulses > 0 ? form.pulses : radar.pulses;
  const Grid& grid = form.grid;
  std::string bytes("SARBP\2\0\0", 8);
  append<std::uint32_t>(bytes, pulses, radar.samples, grid.columns, grid.rows);
  append<double>(bytes, radar.center_frequency, radar.range_step(), 0, 0);
  append<double>(bytes, grid.origin[0], grid.origin[1], grid.origin[2], grid.dx, grid.dy);
  append<std::int32_t>(bytes, form.flags, radar.sign, 0, form.prefix_bytes);
  bytes.resize(256);

  for (int pulse = form.first_pulse; pulse < form.first_pulse + pulses; ++pulse) {
    const auto [x, y, z] = radar.position(pulse);
    append<double>(bytes, x, y, z, radar.reference_range(pulse), 0, 0);
    const double gain = (form.prefix_bytes == 56 ? 1 + 0.1 * (pulse % 3) : 1) / ungained_scale;
    if (form.prefix_bytes == 56) append<double>(bytes, gain);

    const bool frequencies = (form.flags & 1U) != 0;
    const auto profile =
        frequencies ? std::vector<Number>() : radar.profile(pulse, radar.samples, (radar.samples - 1) / 2.0, false);
    for (int k = 0; k < radar.samples; ++k) {
      const Number sample = frequencies ? radar.sample(pulse, k) : profile[k];
      if ((form.flags & 2U) != 0) {
        append<std::int16_t>(bytes, std::round(sample.real() / gain), std::round(sample.imag() / gain));
      } else {
        append<float>(bytes, sample.real(), sample.imag());
      }
    }
  }
  return bytes;
}

MatArray MatArray::transposed() const {
  MatArray result{columns, rows, {}};
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < columns; ++j) result.values.push_back(values[j * rows + i]);
  }
  return result;
}

MatFields gotcha_fields(const Radar& radar) {
  const auto pulses = static_cast<std::size_t>(radar.pulses);
  const auto samples = static_cast<std::size_t>(radar.samples);
  MatFields fields{{"fp", {samples, pulses, {}}}, {"freq", {samples, 1, {}}}};
  for (const char* name : {"x", "y", "z", "r0"}) fields[name] = {1, pulses, {}};
  for (int k = 0; k < radar.samples; ++k) fields["freq"].values.emplace_back(radar.frequency(k));
  for (int pulse = 0; pulse < radar.pulses; ++pulse) {
    for (int k = 0; k < radar.samples; ++k) fields["fp"].values.push_back(radar.sample(pulse, k));
    for (int axis = 0; axis < 3; ++axis) fields[{"xyz"[axis]}].values.emplace_back(radar.position(pulse)[axis]);
    fields["r0"].values.emplace_back(radar.reference_range(pulse) + 1e-3 * (pulse % 2));  // a reader must not use it
  }
  return fields;
}

void write_mat(const std::string& path, const MatFields& fields, const MatForm& form) {
  mat_t* file = Mat_CreateVer(path.c_str(), nullptr, form.hdf5 ? MAT_FT_MAT73 : MAT_FT_MAT5);
  if (file == nullptr) throw std::runtime_error("cannot create " + path);
  const auto put = [&](matvar_t* variable) {
    Mat_VarWrite(file, variable, form.compressed ? MAT_COMPRESSION_ZLIB : MAT_COMPRESSION_NONE);
    Mat_VarFree(variable);
  };
  const auto make = [&](const std::string& name, const MatArray& array) {
    return form.single ? make_variable<float>(name, array, MAT_C_SINGLE, MAT_T_SINGLE)
                       : make_variable<double>(name, array, MAT_C_DOUBLE, MAT_T_DOUBLE);
  };

  put(make_variable<std::uint8_t>("comment", {1, 2, {'H', 'H'}}, MAT_C_CHAR, MAT_T_UINT8));
  std::vector<const char*> names;
  for (const auto& [name, array] : fields) {
    names.push_back(name.c_str());
    if (form.structs.empty()) put(make(name, array));
  }
  for (const std::string& struct_name : form.structs) {
    std::size_t dims[] = {1, form.struct_elements};
    matvar_t* record =
        Mat_VarCreateStruct(struct_name.c_str(), 2, dims, names.data(), static_cast<unsigned>(names.size()));
    for (std::size_t element = 0; element < form.struct_elements; ++element) {
      for (const auto& [name, array] : fields)
        Mat_VarSetStructFieldByName(record, name.c_str(), element, make(name, array));
    }
    put(record);
  }
  put(make("pass", {1, 1, {1}}));
  Mat_Close(file);
}

}  // namespace weft::test
