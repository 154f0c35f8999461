#include "sarbp/options.hpp"

#include <limits>

#include "common/command_line.hpp"
#include "common/text.hpp"

namespace app {
namespace {

using weft::index_t;

Parser size_into(GridOptions& grid) {
  return [&grid](const std::string& value) {
    const auto sides = numbers_in<index_t>(value, "xX");
    if (sides.empty() || sides.size() > 2) return false;
    grid.size = {sides.front(), sides.back()};
    return std::ranges::all_of(sides, [](index_t side) { return side >= 1 && side <= longest_side; });
  };
}

Parser center_into(GridOptions& grid) {
  return [&grid](const std::string& value) {
    const auto numbers = numbers_in<double>(value, ",");
    if (numbers.size() != 3) return false;
    grid.center = {numbers[0], numbers[1], numbers[2]};
    return true;
  };
}

Parser channel_into(Selection& selection) {
  return [&selection](const std::string& value) {
    selection.channel = value;
    return true;
  };
}

/// Either end may be left out.
Parser vectors_into(Selection& selection) {
  return [&selection](const std::string& value) {
    const std::size_t colon = value.find(':');
    if (colon == std::string::npos) return false;
    constexpr index_t most = std::numeric_limits<index_t>::max();
    return (colon == 0 || number_between<index_t>(0, most - 1, selection.first_vector)(value.substr(0, colon))) &&
           (colon + 1 == value.size() ||
            number_between<index_t>(selection.first_vector + 1, most, selection.end_vector)(value.substr(colon + 1)));
  };
}

/// The library's own names work too.
Parser precision_into(ImagingOptions& imaging) {
  using enum weft::SarPrecision;
  return one_of({{"auto", automatic},
                 {"automatic", automatic},
                 {"mixed", mixed},
                 {"no-double", no_double},
                 {"no_double", no_double},
                 {"double", all_double},
                 {"all-double", all_double},
                 {"all_double", all_double}},
                imaging.precision);
}

}  // namespace

void describe(CommandLine& command, Options& options) {
  ImagingOptions& imaging = options.imaging;
  command.add_inputs("CPHD, Gotcha .mat or .sarbp files of one collection", options.inputs);
  command.add_path("-o,--output", "Write the complex image as .npy", options.image_path);
  command.add_path("--png", "Write a picture in dB, north up", options.picture_path);
  command.add_path("--geolocation", "CPHD: write the image's place on Earth here (default: beside it, as .geo.json)",
                   options.geolocation_path);
  command.add("--channel", "ID", "CPHD: the channel (default: the file's reference channel)", "an identifier",
              channel_into(options.selection));
  command.add("--vectors", "FIRST:END", "CPHD: only these vectors, counted from 0 and without END",
              "FIRST:END, with FIRST below END", vectors_into(options.selection));
  command.add("--aperture", "DEGREES", "CPHD: only this angle about the middle vector", "degrees from 1e-6 to 360",
              number_between(1e-6, 360, options.selection.aperture));
  command.add("--dwell", "file|none", "CPHD: give each pixel the vectors that lit it, or all (default: file)",
              "file or none", one_of({{"file", true}, {"none", false}}, options.selection.dwell));
  command.add("--size", "N|WxH", "Pixels (default: from the input)",
              text("N or WxH, from 1 to ", longest_side, " a side"), size_into(options.grid));
  command.add("--spacing", "METRES", "Distance between pixels (default: from the input)", "metres from 1e-9 to 1e9",
              number_between(1e-9, 1e9, options.grid.spacing));
  command.add("--center", "X,Y,Z", "Middle of the image, in metres (default: from the input)",
              "three finite numbers X,Y,Z", center_into(options.grid));
  command.add("--window", "hamming|none", "Weighting across frequency (default: hamming)", "hamming or none",
              one_of({{"hamming", true}, {"none", false}}, imaging.hamming_window));
  command.add("--upsample", "U", "Least oversampling of the range profiles (default: 4)", "a number from 1 to 1024",
              number_between(1, 1024, imaging.upsampling));
  command.add("--precision", "auto|mixed|no-double|double",
              "Arithmetic of the backprojection (default: auto, by the device)", "auto, mixed, no-double or double",
              precision_into(imaging));
  command.add_device("Where to compute (default: the GPU if there is one)", imaging.device);
  command.add("--tile-memory", "MIB", "Most of the image on the device at once (default: what fits)",
              "mebibytes from 0.001 to 1e9", number_between(1e-3, 1e9, imaging.tile_mebibytes));
  command.add_flag("--profile", "Report where the time went", imaging.profile);
  command.add_path("--reference", "Report the signal-to-error ratio against this .npy image", options.reference_path);
  command.add("--dynamic-range", "DB", "Span from white to black in the picture (default: from the image)",
              "decibels from 1 to 300", number_between(1, 300, options.dynamic_range));
}

}  // namespace app
