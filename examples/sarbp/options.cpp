#include "sarbp/options.hpp"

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
  command.add_inputs("Gotcha .mat or .sarbp files of one collection", options.inputs);
  command.add_path("-o,--output", "Write the complex image as .npy", options.image_path);
  command.add_path("--png", "Write a picture in dB, north up", options.picture_path);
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
  command.add_path("--reference", "Report the signal-to-error ratio against this .npy image", options.reference_path);
  command.add("--dynamic-range", "DB", "Span from white to black in the picture (default: from the image)",
              "decibels from 1 to 300", number_between(1, 300, options.dynamic_range));
}

}  // namespace app
