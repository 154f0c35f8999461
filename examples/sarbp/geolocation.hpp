/// @file
/// The file that says where on Earth an image lies.
#pragma once

#include <string>

#include "dsl/files.hpp"
#include "sarbp/earth.hpp"

namespace app {

/// `out.geo.json` for `out.png`. Empty if the path is, or if it names a pipe or a device, which has nothing beside it.
std::string geolocation_path_beside(const std::string& image_path);

/// Writes JSON that places `grid`, which is in the coordinates of `frame`.
void write_geolocation(weft::OutputFile& file, const LocalFrame& frame, const weft::PixelGrid& grid);

}  // namespace app
