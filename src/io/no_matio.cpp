// Stands in for MAT-files in a build without matio.
#include "dsl/archives.hpp"

namespace weft {
namespace {

[[noreturn]] void refuse(const char* function) {
  detail::fail(function, {"MAT-files need matio; install it (the package libmatio-dev) and build Weft again"});
}

}  // namespace

ArrayFile open_mat(const std::string& /*path*/) { refuse("open_mat"); }

void save_mat(OutputFile& /*file*/, std::span<const NamedArray> /*arrays*/, Compression /*compression*/) {
  refuse("save_mat");
}

void save_mat(const std::string& /*path*/, std::span<const NamedArray> /*arrays*/, Compression /*compression*/) {
  refuse("save_mat");
}

}  // namespace weft
