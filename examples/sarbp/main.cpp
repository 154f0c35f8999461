// sarbp forms a synthetic-aperture radar image by backprojection. All but the samples is checked before the imaging
// starts, and the outputs appear together at the end.
#include <algorithm>
#include <cmath>
#include <future>
#include <iomanip>
#include <iostream>

#include "common/command_line.hpp"
#include "common/memory.hpp"
#include "common/outputs.hpp"
#include "common/png.hpp"
#include "common/progress.hpp"
#include "common/text.hpp"
#include "dsl/npy.hpp"
#include "sarbp/division.hpp"
#include "sarbp/geolocation.hpp"
#include "sarbp/grid.hpp"
#include "sarbp/imaging.hpp"
#include "sarbp/measures.hpp"
#include "sarbp/team.hpp"

namespace app {
namespace {

constexpr const char* default_picture = "sarbp.png";

static_assert(longest_side <= longest_png_side);

double pixel_count(const PixelGrid& grid) { return static_cast<double>(grid.rows) * static_cast<double>(grid.columns); }

void require_memory_for(const PixelGrid& grid, const Options& options) {
  const auto bytes_per_pixel = sizeof(cf32) * (options.reference_path.empty() ? 1 : 2);
  require_memory(pixel_count(grid) * static_cast<double>(bytes_per_pixel),
                 text("an image of ", grid.columns, " x ", grid.rows, " pixels"));
}

std::optional<Tensor<cf32, 2>> load_reference(const std::string& path, const PixelGrid& grid) {
  if (path.empty()) return std::nullopt;
  auto reference = load_npy<cf32, 2>(path);
  const auto [rows, columns] = reference.shape();
  if (rows != grid.rows || columns != grid.columns) {
    refuse(path, ": the reference is ", columns, " x ", rows, " pixels, but the image is ", grid.columns, " x ",
           grid.rows);
  }
  const float peak = peak_magnitude(reference);
  if (!std::isfinite(peak)) refuse(path, ": the reference has a pixel that is not finite");
  if (peak == 0) refuse(path, ": the reference is zero everywhere");
  return reference;
}

/// With several ranks, the image is finished only when theirs have been added up.
std::string summary_of(const FormedImage& image, const PixelGrid& grid, index_t pulses, int ranks) {
  const double seconds = image.times.forming + (ranks > 1 ? image.times.collecting : 0);
  const double rate = pixel_count(grid) * static_cast<double>(pulses) / seconds / 1e9;
  const auto decimals = static_cast<int>(std::clamp(2 - std::floor(std::log10(rate)), 1.0, 9.0));
  return text(pulses, " pulses onto ", grid.columns, " x ", grid.rows, " pixels of ", std::setprecision(4),
              grid.column_step.x, " m", image.tiles > 1 ? text(" in ", image.tiles, " tiles") : "", " on the ",
              image.device, ranks > 1 ? text(" with ", ranks, " ranks") : "", " in ", std::fixed, std::setprecision(3),
              seconds, " s: ", std::setprecision(decimals), rate, " Gbp/s");
}

void print_profile(double opening, const ImagingTimes& times, double writing) {
  for (const auto& [stage, seconds] : {std::pair{"opening", opening},
                                       {"starting", times.starting},
                                       {"forming", times.forming},
                                       {"  waiting for pulses", times.waiting},
                                       {"  backprojection kernels", times.backprojection},
                                       {"collecting", times.collecting},
                                       {"writing", writing}}) {
    std::cerr << text(std::left, std::setw(26), stage, std::fixed, std::setprecision(3), seconds, " s\n");
  }
}

/// What the ranks must agree on, beside their arguments.
std::string outline_of(const Collection& collection, const PixelGrid& grid) {
  return text(collection.size(), ' ', collection.sampling().count, ' ', grid.rows, ' ', grid.columns);
}

/// The user's choice, or else beside the first of the images that is a file.
std::string geolocation_path(const Options& options, const Collection& collection,
                             std::initializer_list<const OutputFile*> images) {
  std::string path = options.geolocation_path;
  if (!collection.site()) {
    if (!path.empty()) refuse("--geolocation needs a CPHD file, since the other inputs have no place on Earth");
    return {};
  }
  for (const OutputFile* image : images) {
    if (path.empty() && image != nullptr) path = geolocation_path_beside(image->path());
  }
  return path;
}

/// The work of rank 0, or of a process that is alone.
void lead(const Options& options, Team& team) {
  Stopwatch clock;
  std::vector<std::string> files_read = options.inputs;
  if (!options.reference_path.empty()) files_read.push_back(options.reference_path);
  Outputs outputs(files_read);
  OutputFile* const image_file = outputs.add(options.image_path);
  const bool named_none = options.image_path.empty() && options.picture_path.empty() && options.reference_path.empty();
  OutputFile* const picture_file = outputs.add(named_none ? default_picture : options.picture_path);

  Collection collection(options.inputs, options.selection);
  for (const std::string& warning : collection.warnings()) std::cerr << "sarbp: warning: " << warning << '\n';
  OutputFile* const geolocation_file = outputs.add(geolocation_path(options, collection, {image_file, picture_file}));
  const PixelGrid grid = choose_grid(options.grid, collection);
  require_memory_for(grid, options);
  const auto reference = load_reference(options.reference_path, grid);
  profile_bins(collection.sampling(), options.imaging.upsampling);  // throws before any other rank starts
  const double opening = clock.lap();

  FormedImage image;
  team.together([&] {
    team.agree_on(outline_of(collection, grid));
    image = form_image(collection, grid, options.imaging, team.ranks());
  });
  clock.lap();
  const float peak = peak_magnitude(image.pixels);
  if (!std::isfinite(peak)) refuse("the image overflows single precision: the input's values are too large");
  if (peak == 0) std::cerr << "sarbp: warning: the image is zero everywhere; is the grid outside the pulses' ranges?\n";

  std::string summary = summary_of(image, grid, collection.size(), team.ranks().size());
  if (reference) {
    summary += text(", SER ", std::fixed, std::setprecision(1), signal_to_error(image.pixels, *reference), " dB");
  }
  if (!outputs.names().empty()) summary += "; wrote " + outputs.names();
  std::ostream& console = outputs.use_standard_output() ? std::cerr : std::cout;

  // One core copies the array into the system's cache while the others compress the picture.
  auto saving = std::async(std::launch::async, [&] {
    if (image_file != nullptr) save_npy(*image_file, image.pixels);
  });
  if (picture_file != nullptr) write_picture(*picture_file, image.pixels, peak, options.dynamic_range);
  saving.get();
  if (const auto& site = collection.site(); site && geolocation_file != nullptr)
    write_geolocation(*geolocation_file, site->frame, grid);
  outputs.commit();
  if (options.imaging.profile) print_profile(opening, image.times, clock.lap());
  console << summary << '\n';
}

/// The work of the other ranks.
void follow(const Options& options, Team& team) {
  team.together([&] {
    Collection collection(options.inputs, options.selection);
    const PixelGrid grid = choose_grid(options.grid, collection);
    team.agree_on(outline_of(collection, grid));
    form_image(collection, grid, options.imaging, team.ranks());
  });
}

}  // namespace
}  // namespace app

int main(int argc, char** argv) try {
  app::Options options;
  app::CommandLine command(
      "sarbp", "Forms a synthetic-aperture radar image by backprojection.",
      app::text("With no input it simulates a scene. With none of -o, --png and --reference it writes ",
                app::default_picture, "."));
  app::describe(command, options);
  app::Team team({argv + 1, argv + argc});
  return team.run([&] {
    return command.run(argc, argv, [&] { team.leads() ? app::lead(options, team) : app::follow(options, team); });
  });
} catch (const std::exception& error) {
  std::cerr << "sarbp: " << error.what() << '\n';
  return 1;
}
