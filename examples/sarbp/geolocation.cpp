#include "sarbp/geolocation.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>
#include <numbers>

#include "sarbp/pulses.hpp"

namespace app {

std::string geolocation_path_beside(const std::string& image_path) {
  namespace fs = std::filesystem;
  fs::path path(image_path);
  std::error_code ignored;
  // These may lead to a regular file, but in another folder.
  const bool names_a_stream =
      path.parent_path() == "/dev" || path.parent_path() == "/dev/fd" || image_path.starts_with("/proc/");
  if (path.empty() || names_a_stream || fs::is_other(fs::status(path, ignored))) return {};
  return path.replace_extension(".geo.json");
}

void write_geolocation(weft::OutputFile& file, const LocalFrame& frame, const weft::PixelGrid& grid) {
  using Json = nlohmann::ordered_json;
  const auto list = [](const Vec3& v) { return Json{v.x, v.y, v.z}; };
  const auto pixel = [&](weft::index_t row, weft::index_t column) {
    constexpr double degrees = 180 / std::numbers::pi;
    const Geodetic place = geodetic_of(frame.ecf(position_of(grid, row, column)));
    return Json{{"row", row},
                {"column", column},
                {"latitude", degrees * place.latitude},
                {"longitude", degrees * place.longitude},
                {"height", place.height}};
  };
  const Json description{{"convention",
                          "Pixel (i, j) lies at origin + i row_step + j column_step, in WGS 84 ECF metres (EPSG:4978). "
                          "Row i of the .npy file is row (rows - 1 - i) of the picture."},
                         {"rows", grid.rows},
                         {"columns", grid.columns},
                         {"origin", list(frame.ecf(grid.origin))},
                         {"row_step", list(frame.ecf_step(grid.row_step))},
                         {"column_step", list(frame.ecf_step(grid.column_step))},
                         {"center", pixel(grid.rows / 2, grid.columns / 2)},
                         {"south_west", pixel(0, 0)},
                         {"south_east", pixel(0, grid.columns - 1)},
                         {"north_east", pixel(grid.rows - 1, grid.columns - 1)},
                         {"north_west", pixel(grid.rows - 1, 0)}};
  const std::string json = description.dump(2) + '\n';
  file.write(json.data(), std::ssize(json));
}

}  // namespace app
