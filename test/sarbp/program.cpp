#include "sarbp/program.hpp"

#include "dsl/npy.hpp"

namespace weft::test {

Sarbp::Sarbp() : Program(WEFT_SARBP_PATH, "WEFT_SARBP") {}

Image Sarbp::image_from(const std::string& arguments, const std::string& before) const {
  const Outcome outcome = run(arguments + " -o image.npy --device " + device(), before);
  if (outcome.status != 0) throw std::runtime_error("sarbp " + arguments + " failed: " + outcome.err);
  const auto pixels = load_npy<cf32, 2>(path("image.npy"));
  Image image{pixels.shape()[0], pixels.shape()[1], {}};
  for (index_t i = 0; i < pixels.size(); ++i) image.pixels.emplace_back(pixels.data()[i].re, pixels.data()[i].im);
  return image;
}

Image Sarbp::picture(const std::string& name) const {
  const GreyLevels grey = read_png(path(name));
  return {grey.rows, grey.columns, {grey.levels.begin(), grey.levels.end()}};
}

WEFT_ON_EACH_DEVICE(SarbpOnDevice);

}  // namespace weft::test
