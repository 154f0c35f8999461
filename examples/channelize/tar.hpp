/// @file
/// The table of contents of a tar archive, which is what a `.sigmf` file is.
#pragma once

#include <string>
#include <vector>

#include "dsl/file_streams.hpp"

namespace app {

struct TarMember {
  std::string name;
  weft::index_t offset;  ///< Of its content, from the start of the archive.
  weft::index_t bytes;   ///< As its header claims.
};

/// Whether the first 512 bytes of a file are a tar header.
bool is_tar(const std::string& start);

/// The regular files of a POSIX or GNU archive, as far as it goes. The stream is only peeked at.
std::vector<TarMember> tar_members(weft::InputStream& stream);

}  // namespace app
