#include "support/program.hpp"

#include <png.h>
#include <sys/wait.h>

#include <map>

#include "dsl/executors.hpp"

namespace weft::test {

GreyLevels read_png(const std::string& path) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  if (png_image_begin_read_from_file(&png, path.c_str()) == 0) throw std::runtime_error(png.message);
  png.format = PNG_FORMAT_GRAY;
  GreyLevels grey{png.height, png.width, std::vector<std::uint8_t>(std::size_t{png.width} * png.height)};
  if (png_image_finish_read(&png, nullptr, grey.levels.data(), 0, nullptr) == 0) throw std::runtime_error(png.message);
  return grey;
}

Program::Program(const char* built_path, const char* variable) : name_(std::filesystem::path(built_path).filename()) {
  const char* chosen = std::getenv(variable);
  program_ = std::filesystem::absolute(chosen != nullptr ? chosen : built_path);
}

void Program::SetUp() {
  if (device() == "gpu" && Gpu::count() == 0) GTEST_SKIP() << "there is no GPU";
}

Outcome Program::run(const std::string& arguments, const std::string& before) const {
  const ScratchDirectory streams;
  const bool joined = before.ends_with('|') || before.ends_with(' ');
  const std::string command = "cd '" + path() + "' && " + before + (joined ? " '" : " && '") + program_ + "' " +
                              arguments + " >'" + streams.path("out") + "' 2>'" + streams.path("err") + "'";
  const int status = std::system(command.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, streams.read("out"), streams.read("err")};
}

void Program::expect_refusal(const std::string& arguments, const std::string& cause, const std::string& before) const {
  const auto contents = [&] {
    std::map<std::string, std::string> files;
    for (const std::string& name : names())
      files[name] = std::filesystem::is_regular_file(path(name)) ? read(name) : "";
    return files;
  };
  SCOPED_TRACE(name_ + " " + arguments);
  const auto old_contents = contents();
  const Outcome outcome = run(arguments, before);
  EXPECT_TRUE(outcome.status == 1 || outcome.status == 2) << "status " << outcome.status;
  EXPECT_TRUE(outcome.err.starts_with(name_ + ": ") && has(outcome.err, cause))
      << "'" << cause << "' in " << outcome.err;
  EXPECT_EQ(outcome.out, "");
  EXPECT_TRUE(contents() == old_contents) << "the directory changed";
}

}  // namespace weft::test
