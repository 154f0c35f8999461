#include <algorithm>
#include <cmath>
#include <deque>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "channelize/formats.hpp"
#include "channelize/tar.hpp"
#include "common/text.hpp"

namespace app {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr const char* metadata_extension = ".sigmf-meta";
constexpr const char* data_extension = ".sigmf-data";

/// The file that is named `base` and then `extension`, in any case of letters.
std::optional<std::string> with_extension(const fs::path& base, const std::string& extension) {
  std::error_code ignored;
  if (fs::exists(base.string() + extension, ignored)) return base.string() + extension;
  for (const auto& entry : fs::directory_iterator(base.has_parent_path() ? base.parent_path() : ".", ignored)) {
    const fs::path name = entry.path().filename();
    if (name.stem() == base.filename() && lower_case(name.extension()) == extension) return base.parent_path() / name;
  }
  return std::nullopt;
}

/// One JSON object of the metadata, whose errors name the file and the field. A null is as good as no field.
class Fields {
 public:
  Fields(const std::string& path, const json& object) : path_(path), object_(object) {}

  const json& any(const char* key) const {
    static const json absent;
    return object_.contains(key) ? object_.at(key) : absent;
  }

  [[noreturn]] void reject(const char* key, const char* expected) const {
    if (any(key).is_null()) refuse(path_, ": has no ", key);
    refuse(path_, ": ", key, " is ", any(key).is_primitive() ? any(key).dump() : any(key).type_name(), ", but must be ",
           expected);
  }

  std::optional<double> number(const char* key) const {
    if (any(key).is_null()) return std::nullopt;
    if (!any(key).is_number() || std::abs(any(key).get<double>()) > 1e15)
      reject(key, "a number, without quotes, up to 1e15");
    return any(key).get<double>();
  }

  index_t count(const char* key, index_t usual = 0) const {
    const double value = number(key).value_or(usual);
    if (value < 0 || value != std::floor(value)) reject(key, "a whole number");
    return static_cast<index_t>(value);
  }

  std::string string(const char* key) const {
    if (!any(key).is_null() && !any(key).is_string()) reject(key, "a string");
    return any(key).is_null() ? "" : any(key).get<std::string>();
  }

 private:
  const std::string& path_;
  const json& object_;
};

void check_metadata_size(const std::string& path, index_t bytes) {
  constexpr index_t longest = index_t{1} << 30;
  if (bytes > longest) refuse(path, ": has ", bytes, " bytes of metadata, but may have ", longest);
}

json parse_metadata(const std::string& path, const std::string& content) {
  if (content.find('\0') < 4) refuse(path, ": is not UTF-8 text, which SigMF requires; is it UTF-16?");
  try {
    const auto without_annotations = [](int depth, json::parse_event_t event, const json& parsed) {
      return depth != 1 || event != json::parse_event_t::key || parsed != "annotations";
    };
    return json::parse(content, without_annotations, true, true);
  } catch (const json::exception& error) {
    const std::string message = error.what();
    refuse(path, ": is not valid JSON: ", message.substr(message.find(' ') + 1));
  }
}

std::string data_path_for(const std::string& metadata_path, const Fields& global) {
  if (global.any("core:metadata_only") == true) refuse(metadata_path, ": has no samples: core:metadata_only is true");
  const std::string dataset = global.string("core:dataset");
  if (!dataset.empty()) return fs::path(metadata_path).parent_path() / dataset;
  const fs::path base = fs::path(metadata_path).replace_extension();
  return with_extension(base, data_extension).value_or(base.string() + data_extension);
}

/// Bytes in the data file that are not samples.
struct Gap {
  index_t before_frame;
  index_t bytes;
};

/// Makes `source` pass over the gaps, which are in order.
void leave_out(std::deque<Gap> gaps, index_t trailing_bytes, Source& source) {
  const index_t frame_bytes = source.frame_bytes();
  if (source.bytes_held) {
    index_t held = std::max<index_t>(*source.bytes_held - trailing_bytes, 0);
    for (const Gap& gap : gaps) {
      if (gap.before_frame <= held / frame_bytes) held = std::max(held - gap.bytes, gap.before_frame * frame_bytes);
    }
    source.bytes_held = held;
  } else if (trailing_bytes > 0) {
    source.stream->fail({"has core:trailing_bytes, which cannot be found in a pipe"});
  }
  source.read = [stream = source.stream, gaps = std::move(gaps), frame_bytes, position = index_t{0}](
                    char* to, index_t bytes) mutable {
    const index_t start = position;
    for (; !gaps.empty() && gaps.front().before_frame <= (start + bytes) / frame_bytes; gaps.pop_front()) {
      position += stream->read(to + position - start, gaps.front().before_frame * frame_bytes - position);
      stream->skip(gaps.front().bytes);
    }
    position += stream->read(to + position - start, start + bytes - position);
    return position - start;
  };
}

/// `open_data(global, encoding)` gives the bytes of the dataset.
template <class OpenData>
Source described_source(const std::string& metadata_path, const std::string& content, const OpenData& open_data,
                        std::vector<std::string>& notes) {
  const json metadata = parse_metadata(metadata_path, content);
  const Fields top(metadata_path, metadata);
  if (!top.any("global").is_object()) top.reject("global", "an object");
  if (!top.any("captures").is_array() && !top.any("captures").is_null()) top.reject("captures", "an array");
  const Fields global(metadata_path, top.any("global"));
  const auto encoding = encoding_named(global.string("core:datatype"));
  if (!encoding) global.reject("core:datatype", "a SigMF datatype such as cf32_le or ri16_le");

  Source source = open_data(global, *encoding);
  source.tracks = global.count("core:num_channels", 1);
  if (source.tracks < 1 || source.tracks > 1 << 16) global.reject("core:num_channels", "from 1 to 65536");
  source.tuning.rate = global.number("core:sample_rate");
  if (source.tuning.rate.value_or(1) < 1e-9) global.reject("core:sample_rate", "positive");

  std::deque<Gap> gaps;
  bool retuned = false;
  const index_t first_sample = global.count("core:offset");
  for (const json& object : top.any("captures")) {
    const Fields capture(metadata_path, object);
    if (const auto center = capture.number("core:frequency")) {
      retuned |= source.tuning.center.value_or(*center) != *center;
      source.tuning.center = center;
    }
    const Gap header{std::max<index_t>(capture.count("core:sample_start") - first_sample, 0),
                     capture.count("core:header_bytes")};
    if (header.bytes == 0) continue;
    if (!gaps.empty() && header.before_frame < gaps.back().before_frame)
      capture.reject("core:sample_start", "in rising order");
    gaps.push_back(header);
  }
  if (retuned) {
    source.tuning.center.reset();
    notes.emplace_back("the captures have different centre frequencies, so only offsets are given");
  }
  leave_out(std::move(gaps), global.count("core:trailing_bytes"), source);
  return source;
}

TarMember only_member(const weft::InputStream& archive, std::vector<TarMember> members, const char* extension) {
  std::erase_if(members, [&](const TarMember& member) {
    const std::string name = lower_case(fs::path(member.name).filename());
    return !name.ends_with(extension) || name.starts_with("._");  // macOS keeps a file's attributes under such a name
  });
  if (members.size() != 1) {
    archive.fail({"is a tar archive with ", std::ssize(members), " ", extension,
                  " files; unpack it with tar -xf, and name one recording"});
  }
  return members[0];
}

}  // namespace

std::optional<std::string> sigmf_metadata_for(const std::string& path) {
  const std::string extension = lower_case(fs::path(path).extension());
  const fs::path base = fs::path(path).replace_extension();
  if (extension == metadata_extension) return path;
  if (extension == data_extension)
    return with_extension(base, metadata_extension).value_or(base.string() + metadata_extension);
  std::error_code ignored;
  if (path == "-" || (fs::exists(path, ignored) && !fs::is_directory(path, ignored))) return std::nullopt;
  // A shell completes the name as far as ".sigmf-".
  return with_extension(extension == ".sigmf" || extension == ".sigmf-" ? base : fs::path(path), metadata_extension);
}

Source sigmf_source(const std::string& metadata_path, std::vector<std::string>& notes) {
  const weft::InputFile file(metadata_path);
  check_metadata_size(metadata_path, file.size());
  const auto open_data = [&](const Fields& global, const Encoding& encoding) {
    return raw_source(std::make_shared<weft::InputStream>(data_path_for(metadata_path, global)), encoding);
  };
  return described_source(metadata_path, file.peek(0, file.size()), open_data, notes);
}

Source sigmf_archive_source(const std::shared_ptr<weft::InputStream>& stream, std::vector<std::string>& notes) {
  if (!stream->remaining()) stream->fail({"is a tar archive, which cannot be read from a pipe"});
  const std::vector<TarMember> members = tar_members(*stream);
  const TarMember metadata = only_member(*stream, members, metadata_extension);
  const TarMember data = only_member(*stream, members, data_extension);
  check_metadata_size(stream->name(), metadata.bytes);
  const auto open_data = [&](const Fields& /*global*/, const Encoding& encoding) {
    stream->skip(data.offset);
    Source source = raw_source(stream, encoding);
    if (source.bytes_held < data.bytes) notes.emplace_back("the archive was cut off within the samples");
    source.bytes_held = std::min(source.bytes_held.value_or(0), data.bytes);
    return source;
  };
  return described_source(stream->name(), stream->peek(metadata.offset, metadata.bytes), open_data, notes);
}

}  // namespace app
