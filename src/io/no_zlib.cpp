// Stands in for .npz files in a build without zlib.
#include "dsl/archives.hpp"

namespace weft {
namespace {

[[noreturn]] void refuse(const char* function) {
  detail::fail(function, {".npz files need zlib; install it (the package zlib1g-dev) and build Weft again"});
}

}  // namespace

ArrayFile open_npz(const std::string& /*path*/) { refuse("open_npz"); }

void save_npz(OutputFile& /*file*/, std::span<const NamedArray> /*arrays*/, Compression /*compression*/) {
  refuse("save_npz");
}

void save_npz(const std::string& /*path*/, std::span<const NamedArray> /*arrays*/, Compression /*compression*/) {
  refuse("save_npz");
}

}  // namespace weft
