#include "sarbp/program.hpp"

#include <png.h>
#include <sys/wait.h>

#include <map>

#include "dsl/executors.hpp"
#include "dsl/npy.hpp"

namespace weft::test {

Outcome Sarbp::run(const std::string& arguments, const std::string& before) const {
  const char* chosen = std::getenv("WEFT_SARBP");
  const std::string program = std::filesystem::absolute(chosen != nullptr ? chosen : WEFT_SARBP_PATH);
  const ScratchDirectory streams;
  const std::string command = "cd '" + path() + "' && " + before + " && '" + program + "' " + arguments + " >'" +
                              streams.path("out") + "' 2>'" + streams.path("err") + "'";
  const int status = std::system(command.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, streams.read("out"), streams.read("err")};
}

Image Sarbp::image_from(const std::string& arguments) const {
  const Outcome outcome = run(arguments + " -o image.npy --device " + device());
  if (outcome.status != 0) throw std::runtime_error("sarbp " + arguments + " failed: " + outcome.err);
  const auto pixels = load_npy<cf32, 2>(path("image.npy"));
  Image image{pixels.shape()[0], pixels.shape()[1], {}};
  for (index_t i = 0; i < pixels.size(); ++i) image.pixels.emplace_back(pixels.data()[i].re, pixels.data()[i].im);
  return image;
}

void Sarbp::expect_refusal(const std::string& arguments, const std::string& cause, const std::string& before) const {
  const auto contents = [&] {
    std::map<std::string, std::string> files;
    for (const std::string& name : names())
      files[name] = std::filesystem::is_regular_file(path(name)) ? read(name) : "";
    return files;
  };
  SCOPED_TRACE("sarbp " + arguments);
  const auto old_contents = contents();
  const Outcome outcome = run(arguments, before);
  EXPECT_TRUE(outcome.status == 1 || outcome.status == 2) << "status " << outcome.status;
  EXPECT_TRUE(outcome.err.starts_with("sarbp: ") && has(outcome.err, cause)) << "'" << cause << "' in " << outcome.err;
  EXPECT_EQ(outcome.out, "");
  EXPECT_TRUE(contents() == old_contents) << "the directory changed";
}

Image Sarbp::picture(const std::string& name) const {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  if (png_image_begin_read_from_file(&png, path(name).c_str()) == 0) throw std::runtime_error(png.message);
  png.format = PNG_FORMAT_GRAY;
  std::vector<png_byte> levels(std::size_t{png.width} * png.height);
  if (png_image_finish_read(&png, nullptr, levels.data(), 0, nullptr) == 0) throw std::runtime_error(png.message);
  return {png.height, png.width, {levels.begin(), levels.end()}};
}

void SarbpOnDevice::SetUp() {
  if (device() == "gpu" && Gpu::count() == 0) GTEST_SKIP() << "there is no GPU";
}

INSTANTIATE_TEST_SUITE_P(, SarbpOnDevice, testing::Values("cpu", "gpu"), [](const auto& test) { return test.param; });

}  // namespace weft::test
