/// @file
/// One signal from a file or a pipe, in any format.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "channelize/formats.hpp"
#include "channelize/options.hpp"

namespace app {

class Recording {
 public:
  /// Recognises the format and reads the header, or throws.
  explicit Recording(const InputOptions& options);

  const std::string& name() const { return source_.stream->name(); }
  const Encoding& encoding() const { return source_.encoding; }
  const Tuning& tuning() const { return source_.tuning; }

  /// Every file that belongs to it.
  const std::vector<std::string>& paths() const { return paths_; }

  /// What was assumed or found amiss. Reading to the end may add more.
  const std::vector<std::string>& notes() const { return notes_; }

  /// Exactly how many samples it has, unless it comes from a pipe.
  std::optional<index_t> length() const;

  /// The samples read so far.
  index_t position() const { return position_; }

  void use_threads(int threads) { source_.stream->use_threads(threads); }

  /// Stores the next `count` samples as `unpack` does, or fewer at the end, and returns their number.
  index_t read(void* parts, index_t count);

 private:
  Source open(const InputOptions& options);
  void choose_tuning(const InputOptions& options);
  index_t read_frames(char* to, index_t count);

  std::vector<std::string> paths_;
  std::vector<std::string> notes_;
  Source source_;
  index_t track_;
  index_t position_ = 0;
  bool ended_ = false;
  std::vector<char> frames_;  // on their way to `unpack`
};

}  // namespace app
