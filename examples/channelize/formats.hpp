/// @file
/// The kinds of file that hold recordings.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "channelize/encoding.hpp"
#include "channelize/hertz.hpp"
#include "dsl/file_streams.hpp"

namespace app {

/// A file whose header has been read. Its data are frames, each with one sample of every track.
struct Source {
  std::shared_ptr<weft::InputStream> stream;
  Encoding encoding{};
  index_t tracks = 1;
  Tuning tuning{};
  std::optional<index_t> claimed_frames{};  ///< What the header says. The file may have been cut short.
  std::optional<index_t> bytes_held{};      ///< The most that `read` can give, if that is known.

  /// Gives the next bytes of the frames, and fewer than it is asked for only at the end.
  std::function<index_t(char* to, index_t bytes)> read{};

  index_t frame_bytes() const { return tracks * encoding.sample_bytes(); }
};

/// The rest of a stream, as it is.
Source raw_source(const std::shared_ptr<weft::InputStream>& stream, const Encoding& encoding);

/// One axis of real or complex numbers, or two columns of I and Q. Integers keep their values.
Source npy_source(const std::shared_ptr<weft::InputStream>& stream);

/// Whether the first bytes of a file are those of WAV, or of one of its kin that libsndfile reads.
bool is_sound(const std::string& start);

/// Two channels are I and Q if `stereo_is_iq`. Otherwise each is a real track.
Source sound_source(const std::shared_ptr<weft::InputStream>& stream, bool stereo_is_iq);

/// The metadata of the SigMF recording that `path` names: by either of its files, or by what their names share.
std::optional<std::string> sigmf_metadata_for(const std::string& path);

/// Adds to `notes` whatever the user should know.
Source sigmf_source(const std::string& metadata_path, std::vector<std::string>& notes);

/// The same for the one recording in a SigMF archive, which is read in place.
Source sigmf_archive_source(const std::shared_ptr<weft::InputStream>& stream, std::vector<std::string>& notes);

}  // namespace app
