#include "sarbp/options.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>
#include <cmath>
#include <functional>

#include "common/text.hpp"

namespace app {
namespace {

using weft::index_t;

constexpr int usage_error = 2;
constexpr const char* default_picture = "sarbp.png";

/// The finite decimal numbers in a list, or none if anything else is in it.
template <class Number>
std::vector<Number> numbers_in(const std::string& list, const std::string& separators) {
  std::vector<Number> numbers;
  for (std::size_t start = 0; start <= list.size();) {
    const std::size_t stop = std::min(list.find_first_of(separators, start), list.size());
    start = std::min(list.find_first_not_of(" +", start), stop);
    Number number{};
    const auto [end, error] = std::from_chars(list.data() + start, list.data() + stop, number);
    if (error != std::errc{} || end != list.data() + stop || !std::isfinite(number)) return {};
    numbers.push_back(number);
    start = stop + 1;
  }
  return numbers;
}

/// Takes an option's value, and says whether it was acceptable.
using Parser = std::function<bool(const std::string&)>;

template <class Target>
Parser number_between(double least, double most, Target& target) {
  return [least, most, &target](const std::string& value) {
    const auto numbers = numbers_in<double>(value, "");
    if (numbers.size() != 1 || numbers[0] < least || numbers[0] > most) return false;
    target = numbers[0];
    return true;
  };
}

template <class Target>
Parser one_of(std::map<std::string, Target> choices, Target& target) {
  return [choices = std::move(choices), &target](const std::string& value) {
    if (!choices.contains(value)) return false;
    target = choices.at(value);
    return true;
  };
}

Parser path_into(std::string& target) {
  return [&target](const std::string& value) { return !(target = value).empty(); };
}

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

void describe(CLI::App& command, Options& options) {
  const auto add = [&](const char* names, const char* form, const char* help, const std::string& expected,
                       const Parser& parse) {
    const auto take = [=](const std::string& value) {
      if (!parse(value)) throw CLI::ValidationError(names, text("expected ", expected, ", but got '", value, "'"));
    };
    command.add_option_function<std::string>(names, take, help)->type_name(form);
  };
  ImagingOptions& imaging = options.imaging;

  command.add_option("INPUT", options.inputs, "Gotcha .mat or .sarbp files of one collection")->type_name("");
  add("-o,--output", "FILE", "Write the complex image as .npy", "a file name", path_into(options.image_path));
  add("--png", "FILE", "Write a picture in dB, north up", "a file name", path_into(options.picture_path));
  add("--size", "N|WxH", "Pixels (default: from the input)", text("N or WxH, from 1 to ", longest_side, " a side"),
      size_into(options.grid));
  add("--spacing", "METRES", "Distance between pixels (default: from the input)", "metres from 1e-9 to 1e9",
      number_between(1e-9, 1e9, options.grid.spacing));
  add("--center", "X,Y,Z", "Middle of the image, in metres (default: from the input)", "three finite numbers X,Y,Z",
      center_into(options.grid));
  add("--window", "hamming|none", "Weighting across frequency (default: hamming)", "hamming or none",
      one_of({{"hamming", true}, {"none", false}}, imaging.hamming_window));
  add("--upsample", "U", "Least oversampling of the range profiles (default: 4)", "a number from 1 to 1024",
      number_between(1, 1024, imaging.upsampling));
  add("--precision", "mixed|double", "Arithmetic of the backprojection (default: mixed)", "mixed or double",
      one_of({{"mixed", false}, {"double", true}}, imaging.all_double));
  add("--device", "auto|cpu|gpu", "Where to compute (default: the GPU if there is one)", "auto, cpu or gpu",
      one_of({{"auto", Device::automatic}, {"cpu", Device::cpu}, {"gpu", Device::gpu}}, imaging.device));
  add("--reference", "FILE", "Report the signal-to-error ratio against this .npy image", "a file name",
      path_into(options.reference_path));
  add("--dynamic-range", "DB", "Span from white to black in the picture (default: from the image)",
      "decibels from 1 to 300", number_between(1, 300, options.dynamic_range));
}

}  // namespace

std::variant<Options, int> parse_options(int argc, const char* const* argv) {
  Options options;
  CLI::App command("Forms a synthetic-aperture radar image by backprojection.", "sarbp");
  command.footer(text("With no input it simulates a scene. With none of -o, --png and --reference it writes ",
                      default_picture, "."));
  command.failure_message([](const CLI::App*, const CLI::Error& error) {
    return text("sarbp: ", error.what(), "\nRun sarbp --help for the options.\n");
  });
  describe(command, options);
  try {
    command.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return command.exit(error) == 0 ? 0 : usage_error;
  }
  if (options.image_path.empty() && options.picture_path.empty() && options.reference_path.empty()) {
    options.picture_path = default_picture;
  }
  return options;
}

}  // namespace app
