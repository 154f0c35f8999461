#include "channelize/recording.hpp"

#include <algorithm>
#include <filesystem>

#include "channelize/tar.hpp"
#include "common/text.hpp"

namespace app {
namespace {

/// Throws for what is often taken for a recording. Raw samples could start with these bytes too, but hardly ever do.
void refuse_compressed(const weft::InputStream& stream, const std::string& start) {
  for (const char* signature : {"PK\x03\x04", "\x1f\x8b\x08", "\x28\xb5\x2f\xfd", "\3757zXZ"}) {
    if (start.starts_with(signature)) stream.fail({"is compressed or zipped (as .npz files are); unpack it first"});
  }
}

}  // namespace

Source raw_source(const std::shared_ptr<weft::InputStream>& stream, const Encoding& encoding) {
  return {.stream = stream,
          .encoding = encoding,
          .bytes_held = stream->remaining(),
          .read = [stream](char* to, index_t bytes) { return stream->read(to, bytes); }};
}

Recording::Recording(const InputOptions& options) : source_(open(options)), track_(options.track.value_or(0)) {
  const index_t tracks = source_.tracks;
  if (track_ >= tracks) refuse(name(), ": has no track ", track_, "; its last is ", tracks - 1);
  if (tracks > 1 && !options.track)
    notes_.push_back(text("this is the first of ", tracks, " tracks; --track chooses another"));
  if (length() == 0) refuse(name(), ": has no samples");
  choose_tuning(options);
}

Source Recording::open(const InputOptions& options) {
  const std::string& path = options.path;
  const auto metadata = sigmf_metadata_for(path);
  if (metadata) paths_.push_back(*metadata);
  // With --format, a data file needs no metadata.
  if (metadata && (!options.raw_format || *metadata == path || std::filesystem::exists(*metadata))) {
    Source source = sigmf_source(*metadata, notes_);
    paths_.push_back(source.stream->name());
    const std::string stated = source.encoding.name();
    if (options.raw_format && options.raw_format->name() != stated)
      refuse(*metadata, ": says ", stated, ", but --format says ", options.raw_format->name());
    return source;
  }

  paths_.push_back(path == "-" ? "/dev/stdin" : path);
  const auto stream = std::make_shared<weft::InputStream>(path);
  const std::string start = stream->peek(0, 512);
  if (start.empty()) stream->fail({"is empty"});
  const bool is_npy = start.starts_with("\x93NUMPY");
  if (is_npy || is_sound(start) || is_tar(start)) {
    if (options.raw_format) notes_.emplace_back("it has a header, which overrides --format");
    if (is_tar(start)) return sigmf_archive_source(stream, notes_);
    return is_npy ? npy_source(stream) : sound_source(stream, !options.track);
  }
  refuse_compressed(*stream, start);
  if (options.raw_format) return raw_source(stream, *options.raw_format);

  const std::string extension = lower_case(std::filesystem::path(path).extension());
  if (const auto encoding = encoding_named(extension.substr(extension.empty() ? 0 : 1)))
    return raw_source(stream, *encoding);
  if (extension == ".wav" || extension == ".npy")
    stream->fail({"does not start with the header of a ", extension, " file"});
  stream->fail({"is not SigMF, WAV or .npy; for raw samples, give --format cu8, cs8, cs16 or cf32"});
}

void Recording::choose_tuning(const InputOptions& options) {
  auto& [rate, center] = source_.tuning;
  Tuning named = tuning_in_name(options.path);
  if (options.rate) rate = options.rate;
  if (options.center) center = options.center;
  // SigMF has fields for both, and a name that contradicts the known rate means something else.
  if (paths_.size() > 1 || (rate && named.rate.value_or(*rate) != *rate)) named = {};

  std::string taken;
  if (!rate && named.rate) taken = "a rate of " + with_prefix(*(rate = named.rate), "S/s");
  if (!center && named.center && rate && encoding().complex) {
    taken += (taken.empty() ? "a centre of " : " and a centre of ") + with_prefix(*(center = named.center), "Hz");
  }
  if (!taken.empty()) notes_.push_back("its name gives " + taken);
  if (rate) return;
  center.reset();
  notes_.emplace_back("the sample rate is unknown, so frequencies are in cycles per sample; give --rate for hertz");
}

std::optional<index_t> Recording::length() const {
  if (!source_.bytes_held) return std::nullopt;
  return std::min(*source_.bytes_held / source_.frame_bytes(), source_.claimed_frames.value_or(INT64_MAX));
}

index_t Recording::read_frames(char* to, index_t count) {
  if (ended_) return 0;
  const index_t frame_bytes = source_.frame_bytes();
  const index_t claimed = source_.claimed_frames.value_or(INT64_MAX);
  index_t bytes = std::min(count, claimed - position_) * frame_bytes;
  if (source_.bytes_held) bytes = std::min(bytes, *source_.bytes_held - position_ * frame_bytes);
  bytes = source_.read(to, bytes);
  position_ += bytes / frame_bytes;
  ended_ = bytes < count * frame_bytes;
  if (ended_ && position_ == 0) refuse(name(), ": has no samples");
  if (ended_ && source_.claimed_frames && position_ < claimed) {
    notes_.push_back(text("it was cut off after ", position_, " of the ", claimed, " samples in its header"));
  } else if (bytes % frame_bytes != 0) {
    notes_.emplace_back("it was cut off within a sample, which is left out");
  }
  return bytes / frame_bytes;
}

index_t Recording::read(void* parts, index_t count) {
  const Encoding& stored = encoding();
  const int sample_bytes = stored.parts() * stored.unpacked_bytes();
  const bool same_type = stored.is_narrow() || (stored.kind == 'f' && stored.part_bytes == sizeof(float));
  if (same_type && !stored.big_endian && source_.tracks == 1) return read_frames(static_cast<char*>(parts), count);

  constexpr index_t fits_in_cache = 1 << 18;
  const index_t piece = std::max<index_t>(fits_in_cache / source_.frame_bytes(), 1);
  frames_.resize(piece * source_.frame_bytes());
  index_t done = 0;
  while (done < count && !ended_) {
    const index_t frames = read_frames(frames_.data(), std::min(piece, count - done));
    unpack(stored, frames_.data() + track_ * stored.sample_bytes(), source_.frame_bytes(), frames,
           static_cast<char*>(parts) + done * sample_bytes);
    done += frames;
  }
  return done;
}

}  // namespace app
