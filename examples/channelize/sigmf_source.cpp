#include <algorithm>
#include <cmath>
#include <deque>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "channelize/formats.hpp"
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

json load_metadata(const std::string& path) {
  constexpr index_t longest = index_t{1} << 30;
  const weft::InputFile file(path);
  if (file.size() > longest) file.fail({"has ", file.size(), " bytes, but metadata may have ", longest});
  const std::string content = file.peek(0, file.size());
  if (content.find('\0') < 4) file.fail({"is not UTF-8 text, which SigMF requires; is it UTF-16?"});
  try {
    const auto without_annotations = [](int depth, json::parse_event_t event, const json& parsed) {
      return depth != 1 || event != json::parse_event_t::key || parsed != "annotations";
    };
    return json::parse(content, without_annotations, true, true);
  } catch (const json::exception& error) {
    const std::string message = error.what();
    file.fail({"is not valid JSON: ", message.substr(message.find(' ') + 1)});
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
  const json metadata = load_metadata(metadata_path);
  const Fields top(metadata_path, metadata);
  if (!top.any("global").is_object()) top.reject("global", "an object");
  if (!top.any("captures").is_array() && !top.any("captures").is_null()) top.reject("captures", "an array");
  const Fields global(metadata_path, top.any("global"));
  const auto encoding = encoding_named(global.string("core:datatype"));
  if (!encoding) global.reject("core:datatype", "a SigMF datatype such as cf32_le or ri16_le");

  Source source = raw_source(std::make_shared<weft::InputStream>(data_path_for(metadata_path, global)), *encoding);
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

}  // namespace app
