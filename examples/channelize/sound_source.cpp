// libsndfile reads the header, and decodes whatever is compressed. Plain samples bypass it, so that they stay narrow
// and can run past the length in a header that was written to a pipe.
#include <sndfile.h>

#include <algorithm>
#include <cstdio>
#include <exception>

#include "channelize/formats.hpp"

namespace app {
namespace {

/// libsndfile on a stream. While it looks through the header, nothing is consumed.
class SoundFile {
 public:
  explicit SoundFile(std::shared_ptr<weft::InputStream> stream) : stream_(std::move(stream)) {
    SF_VIRTUAL_IO calls{
        [](void* self) { return static_cast<SoundFile*>(self)->length(); },
        [](sf_count_t offset, int from, void* self) { return static_cast<SoundFile*>(self)->seek(offset, from); },
        [](void* to, sf_count_t bytes, void* self) { return static_cast<SoundFile*>(self)->read(to, bytes); }, nullptr,
        [](void* self) { return static_cast<SoundFile*>(self)->position_; }};
    file_.reset(sf_open_virtual(&calls, SFM_READ, &info_, this));
    if (failure_) std::rethrow_exception(failure_);
    if (!file_) stream_->fail({"cannot be read as a sound file: ", sf_strerror(nullptr)});
  }
  SoundFile(const SoundFile&) = delete;
  SoundFile& operator=(const SoundFile&) = delete;

  const SF_INFO& info() const { return info_; }

  /// Where the samples of an uncompressed file start.
  index_t data_offset() {
    sf_seek(file_.get(), 0, SEEK_SET);
    return position_;
  }

  bool is_big_endian() const { return sf_command(file_.get(), SFC_RAW_DATA_NEEDS_ENDSWAP, nullptr, 0) != 0; }

  index_t decode(float* to, index_t count) {
    decoding_ = true;
    const index_t done = sf_read_float(file_.get(), to, count);
    if (failure_) std::rethrow_exception(failure_);
    if (sf_error(file_.get()) != SF_ERR_NO_ERROR) stream_->fail({"cannot be decoded: ", sf_strerror(file_.get())});
    return done;
  }

 private:
  sf_count_t length() const { return stream_->position() + stream_->remaining().value_or(index_t{1} << 40); }

  sf_count_t seek(sf_count_t offset, int from) {
    return position_ = offset + (from == SEEK_SET ? 0 : from == SEEK_CUR ? position_ : length());
  }

  /// Exceptions must not cross libsndfile's C frames.
  sf_count_t read(void* to, sf_count_t bytes) noexcept {
    constexpr index_t longest_look_ahead = 1 << 22;
    try {
      if (decoding_) stream_->skip(position_ - stream_->position());
      const index_t offset = position_ - stream_->position();
      if (!stream_->remaining() && offset > longest_look_ahead) return 0;
      const auto count = static_cast<index_t>(stream_->peek(offset, bytes).copy(static_cast<char*>(to), bytes));
      position_ += count;
      return count;
    } catch (...) {
      failure_ = std::current_exception();
      return 0;
    }
  }

  std::shared_ptr<weft::InputStream> stream_;
  sf_count_t position_ = 0;
  bool decoding_ = false;
  std::exception_ptr failure_;
  SF_INFO info_{};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file_{nullptr, sf_close};
};

std::optional<Encoding> plain_encoding(int format) {
  switch (format & SF_FORMAT_SUBMASK) {
    case SF_FORMAT_PCM_U8:
      return Encoding{.kind = 'u', .part_bytes = 1, .zero = 128, .scale = 0x1p-7};
    case SF_FORMAT_PCM_16:
      return encoding_named("ri16");
    case SF_FORMAT_PCM_24:
      return Encoding{.kind = 'i', .part_bytes = 3, .scale = 0x1p-23};
    case SF_FORMAT_PCM_32:
      return encoding_named("ri32");
    case SF_FORMAT_FLOAT:
      return encoding_named("rf32");
    case SF_FORMAT_DOUBLE:
      return encoding_named("rf64");
    default:
      return std::nullopt;
  }
}

/// Whether a WAV header's length of data is not to be believed. A writer that cannot go back to it leaves zero, or
/// about the most that 31 or 32 bits hold, and one that passes 4 GiB lets it wrap round.
bool is_placeholder(index_t claimed, std::optional<index_t> held) {
  constexpr index_t limit = index_t{1} << 32;
  const auto near = [&](index_t value) { return std::abs(claimed - value) <= 1 << 16; };
  return claimed == 0 || near(limit / 2) || near(limit) || held.value_or(0) - claimed >= limit;
}

}  // namespace

bool is_sound(const std::string& start) {
  const bool chunked = start.starts_with("RIFF") || start.starts_with("RIFX") || start.starts_with("RF64");
  return (chunked && start.find("WAVE", 8) == 8) || start.starts_with("riff.\x91\xcf\x11");  // the last is Wave64
}

Source sound_source(const std::shared_ptr<weft::InputStream>& stream, bool stereo_is_iq) {
  const auto file = std::make_shared<SoundFile>(stream);
  const SF_INFO& info = file->info();
  std::optional<Encoding> plain = plain_encoding(info.format);
  Source source{stream};
  if (plain) {
    plain->big_endian = file->is_big_endian();
    stream->skip(file->data_offset());
    source = raw_source(stream, *plain);
  } else {
    // Its decoders would invent the rest of whatever length the header gives.
    if (!stream->remaining()) stream->fail({"is compressed, which cannot be read from a pipe; convert it to PCM"});
    source.bytes_held = info.frames * info.channels * index_t{sizeof(float)};
    source.read = [file](char* to, index_t bytes) {
      return file->decode(reinterpret_cast<float*>(to), bytes / index_t{sizeof(float)}) * index_t{sizeof(float)};
    };
  }
  source.encoding.complex = stereo_is_iq && info.channels == 2;
  source.tracks = info.channels / source.encoding.parts();
  source.tuning.rate = info.samplerate;
  if (!plain || !is_placeholder(info.frames * source.frame_bytes(), source.bytes_held))
    source.claimed_frames = info.frames;
  return source;
}

}  // namespace app
