#include "common/outputs.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "common/text.hpp"

namespace app {
namespace {

namespace fs = std::filesystem;

/// Where a file that does not exist yet would be made.
fs::path future_place(const fs::path& path) {
  std::error_code error;
  const fs::path place = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) return path;
  const fs::path link = fs::read_symlink(place, error);
  return error ? place : future_place(place.parent_path() / link);
}

bool is_null_device(const struct stat& file) {
  struct stat null{};
  return S_ISCHR(file.st_mode) && ::stat("/dev/null", &null) == 0 && file.st_rdev == null.st_rdev;
}

/// Whether writing to one would spoil the other. That goes for a terminal too: `mpirun` collects output through one.
bool same_file(const std::string& a, const std::string& b) {
  struct stat first{};
  struct stat second{};
  if (::stat(a.c_str(), &first) != 0 || ::stat(b.c_str(), &second) != 0) return future_place(a) == future_place(b);
  return first.st_dev == second.st_dev && first.st_ino == second.st_ino && !is_null_device(first);
}

}  // namespace

Outputs::Outputs(std::vector<std::string> input_paths) : input_paths_(std::move(input_paths)) {}

weft::OutputFile* Outputs::add(const std::string& path) {
  if (path.empty()) return nullptr;
  for (const std::string& input : input_paths_) {
    if (same_file(path, input)) refuse(path, ": would overwrite the input ", input);
  }
  for (const weft::OutputFile& other : files_) {
    if (same_file(path, other.path())) refuse(path, ": is the same file as the other output, ", other.path());
  }
  return &files_.emplace_back(path);
}

void Outputs::commit() {
  for (weft::OutputFile& file : files_) file.finish();
  for (weft::OutputFile& file : files_) file.commit();
}

std::string Outputs::names() const {
  std::string result;
  for (const weft::OutputFile& file : files_) result += (result.empty() ? "" : " and ") + file.path();
  return result;
}

bool Outputs::use_standard_output() const {
  return std::ranges::any_of(files_,
                             [](const weft::OutputFile& file) { return same_file(file.path(), "/dev/stdout"); });
}

}  // namespace app
