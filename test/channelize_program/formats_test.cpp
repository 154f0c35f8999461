// Every format, as programs and people really save it.
#include <sndfile.h>

#include "channelize_program/fixture.hpp"
#include "support/bytes.hpp"

namespace weft::test {
namespace {

using namespace std::string_literals;
using std::int16_t;
using std::uint8_t;

std::string npy(const std::string& type, const std::string& shape, const std::string& data, bool fortran = false) {
  return npy_bytes(npy_dictionary('\'' + type + '\'', shape, fortran), data);
}

std::string metadata(const std::string& type, const std::string& global = "", const std::string& captures = "") {
  return R"({"global": {"core:datatype": ")" + type + '"' + global + R"(}, "captures": [)" + captures + "]}";
}

Wave parts_of(Wave wave, bool imaginary) {
  for (auto& sample : wave) sample = imaginary ? sample.imag() : sample.real();
  return wave;
}

class ChannelizeFormats : public ChannelizeProgram {
 protected:
  void write_sound(const std::string& name, const Wave& wave, int channels, int format) const {
    SF_INFO info{0, 12000, channels, format, 0, 0};
    SNDFILE* const file = sf_open(path(name).c_str(), SFM_WRITE, &info);
    ASSERT_NE(file, nullptr) << sf_strerror(nullptr);
    sf_command(file, SFC_SET_SCALE_INT_FLOAT_WRITE, nullptr, SF_TRUE);
    const std::string bytes = bytes_of<int>(wave, channels == 2, 0x1p31);
    sf_writef_int(file, reinterpret_cast<const int*>(bytes.data()), std::ssize(wave));
    sf_set_string(file, SF_STR_COMMENT, "a chunk that follows the samples");
    sf_close(file);
  }

  const Wave iq = noise(301);
  const Wave real = parts_of(iq, false);
  const std::string cs16 = bytes_of<int16_t>(iq, true, 32768);
};

TEST_F(ChannelizeFormats, RawSamplesGoByExtensionOrOption) {
  Wave centred = iq;  // on 127.5
  for (auto& sample : centred) sample += std::complex(1.0, 1.0) / 256.0;
  write("A.CU8", bytes_of<uint8_t>(iq, true, 128, 128));
  expect_channels(centred, "A.CU8");
  write("a.cs16", cs16 + "cut");
  EXPECT_TRUE(has(expect_channels(iq, "a.cs16").err, "cut off within a sample"));
  expect_channels(iq, "/dev/stdin --format cs16", "cat a.cs16 |");

  expect_refusal("-", "give --format", "cat a.cs16 |");
  expect_refusal("- --format cs16 -o out.npy", "has no samples", "printf abc |");
  expect_refusal("- --format cs16", "is empty", "true |");
  expect_refusal("missing.cu8", "missing.cu8: cannot be opened");
  expect_refusal(".", "is a directory");
}

TEST_F(ChannelizeFormats, TheNameGivesTheTuningOnlyIfItIsPlain) {
  const std::pair<const char*, const char*> cases[] = {
      {"rtlsdr_868.625M_2M4_take48", "at 2.4 MS/s (0.000125417 s) around 868.625 MHz"},
      {"g001_433.92M_250k", "at 250 kS/s (0.001204 s) around 433.92 MHz"},
      {"7100kHz-10Msps", "at 10 MS/s (3.01e-05 s) around 7.1 MHz"},
      {"ft8_20m_20260101", "samples into"},
      {"40m_20m", "samples into"}};
  for (const auto& [name, expected] : cases) {
    const Outcome outcome = run(write(name + ".cs16"s, cs16));
    EXPECT_TRUE(has(outcome.out, expected)) << outcome.out << outcome.err;
  }
  EXPECT_TRUE(has(run("g001_433.92M_250k.cs16 --rate 1k").out, "at 1 kS/s (0.301 s) into"));
}

TEST_F(ChannelizeFormats, WavIsRealInMonoAndIqInStereo) {
  for (const int format : {SF_FORMAT_WAV | SF_FORMAT_PCM_U8, SF_FORMAT_WAV | SF_FORMAT_PCM_24 | SF_ENDIAN_BIG,
                           SF_FORMAT_WAVEX | SF_FORMAT_PCM_24, SF_FORMAT_RF64 | SF_FORMAT_PCM_32,
                           SF_FORMAT_W64 | SF_FORMAT_DOUBLE, SF_FORMAT_WAV | SF_FORMAT_FLOAT}) {
    SCOPED_TRACE(format);
    write_sound("a.WAV", iq, 2, format);
    EXPECT_TRUE(has(expect_channels(iq, "a.WAV").out, "301 IQ samples at 12 kS/s"));
    expect_channels(iq, "-", "cat a.WAV |");
  }
  expect_channels(parts_of(iq, true), "a.WAV --track 1");
  write_sound("mono", real, 1, SF_FORMAT_WAV | SF_FORMAT_PCM_16);
  EXPECT_TRUE(has(expect_channels(real, "mono").out, "301 real samples"));
}

TEST_F(ChannelizeFormats, CompressedWavIsDecoded) {
  write_sound("a.wav", iq, 2, SF_FORMAT_WAV | SF_FORMAT_ULAW);
  SF_INFO info{};
  SNDFILE* const file = sf_open(path("a.wav").c_str(), SFM_READ, &info);
  Wave decoded(iq.size());
  sf_readf_double(file, reinterpret_cast<double*>(decoded.data()), std::ssize(decoded));
  sf_close(file);
  expect_channels(decoded, "a.wav");
  expect_refusal("-", "convert it to PCM", "cat a.wav |");
}

TEST_F(ChannelizeFormats, AWavHeaderMayNotKnowTheLength) {
  write_sound("a.wav", iq, 2, SF_FORMAT_WAV | SF_FORMAT_PCM_16);
  const std::string header = read("a.wav").substr(0, 44);
  for (const std::string& length : {"\0\0\0\0"s, "\xff\xff\xff\xff"s, "\0\xf0\xff\x7f"s}) {
    write("b.wav", std::string(header).replace(4, 4, length).replace(40, 4, length) + cs16);
    EXPECT_EQ(expect_channels(iq, "b.wav").err, "");
    EXPECT_EQ(expect_channels(iq, "-", "cat b.wav |").err, "");
  }
  write("cut.wav", header + cs16.substr(0, 403));
  expect_channels({iq.begin(), iq.begin() + 100}, "cut.wav");
  EXPECT_TRUE(has(expect_channels({iq.begin(), iq.begin() + 100}, "-", "cat cut.wav |").err, "100 of the 301"));
  expect_refusal(write("short.wav", header.substr(0, 30)), "cannot be read as a sound file");
  expect_refusal(write("bare.wav", cs16), "header of a .wav file");
}

TEST_F(ChannelizeFormats, NpyHoldsOneSignalOrTwoColumns) {
  expect_channels(iq, write("a.npy", npy("<c8", "(301,)", bytes_of<float>(iq) + "not samples")));
  expect_channels(iq, "-", "cat a.npy |");
  expect_channels(iq, write("a.npy", npy(">c16", "(1, 301)", bytes_of<double>(iq, true, 1, 0, true))));
  expect_channels(iq, write("a.npy", npy("<f4", "(301, 2)", bytes_of<float>(iq))));
  expect_channels(real, write("a.npy", npy("<f8", "(301, 1)", bytes_of<double>(real, false), true)));
  expect_channels({1, -2, 3}, write("a.npy", npy("<i8", "(3,)", bytes_of<std::int64_t>({1, -2, 3}, false))));
  expect_channels({1, 0, 3}, write("a.npy", npy("|u1", "(3,)", "\1\0\3"s)));

  const std::string planes = bytes_of<float>(real, false) + bytes_of<float>(parts_of(iq, true), false);
  expect_channels(iq, write("a.npy", npy("<f4", "(301, 2)", planes, true)));
  expect_channels(iq, write("a.npy", npy("<f4", "(2, 301)", planes)));

  expect_refusal(write("a.npy", npy("<f4", "(2, 302)", planes)), "from a whole, regular file");
  expect_refusal(write("a.npy", npy("<c8", "(7, 43)", bytes_of<float>(iq))), "has shape (7, 43)");
  expect_refusal(write("a.npy", npy("|O", "(1,)", "pickle")), "'|O'");
  expect_refusal(write("a.npy", npy("<c8", "(0,)", "")), "has no samples");
  expect_refusal(write("a.npz", "PK\3\4 and so on"), "unpack it");
}

TEST_F(ChannelizeFormats, SigmfHasManyDatatypes) {
  const auto expect = [&](const Wave& wave, const std::string& type, const std::string& data) {
    write("a.sigmf-meta", metadata(type));
    write("a.sigmf-data", data);
    expect_channels(wave, "a.sigmf-meta");
  };
  expect(iq, "ci8", bytes_of<std::int8_t>(iq, true, 128));
  expect(iq, "ci16_be", bytes_of<int16_t>(iq, true, 32768, 0, true));
  expect(iq, "cu32_le", bytes_of<std::uint32_t>(iq, true, 0x1p31, 0x1p31));
  expect(iq, "cf32_be", bytes_of<float>(iq, true, 1, 0, true));
  expect(real, "rf64_le", bytes_of<double>(real, false));
  expect(real, "ri32_be", bytes_of<int>(real, false, 0x1p31, 0, true));
  expect({0x1p-16, -0x1p-16, 1 - 0x1p-16}, "ru16_le", "\0\x80\xff\x7f\xff\xff"s);
}

TEST_F(ChannelizeFormats, SigmfGoesByEitherFileOrTheBaseName) {
  write("a.1.SIGMF-META",
        "\xef\xbb\xbf" + metadata("ci16_le", ",\r\n\"core:sample_rate\": 2.4e6", R"({"core:frequency": 100000000})") +
            "\r\n");
  write("a.1.SIGMF-DATA", cs16);
  for (const char* name : {"a.1", "a.1.SIGMF-META", "a.1.SIGMF-DATA", "a.1.sigmf"}) {
    EXPECT_TRUE(has(expect_channels(iq, name).out, "at 2.4 MS/s (0.000125417 s) around 100 MHz")) << name;
  }
  expect_refusal("a.1.SIGMF-META -o a.1.SIGMF-DATA", "would overwrite the input");
  expect_refusal("a.1.SIGMF-DATA --png a.1.SIGMF-META", "would overwrite the input");
}

TEST_F(ChannelizeFormats, SigmfMayHaveTracksHeadersAndSeveralCaptures) {
  write("a.bin", "head" + cs16.substr(0, 400) + "gap" + cs16.substr(400) + "trailer");
  write("a.sigmf-meta",
        metadata("ri16_le", R"(, "core:num_channels": 2, "core:dataset": "a.bin", "core:trailing_bytes": 7)",
                 R"({"core:sample_start": 0, "core:header_bytes": 4, "core:frequency": 1e6},
                                    {"core:sample_start": 100, "core:header_bytes": 3, "core:frequency": 2e6})"));
  const Outcome outcome = expect_channels(real, "a");
  EXPECT_TRUE(has(outcome.err, "first of 2 tracks") && has(outcome.err, "different centre")) << outcome.err;
  expect_channels(parts_of(iq, true), "a --track 1");
  expect_refusal("a --track 2", "has no track 2");
}

TEST_F(ChannelizeFormats, BadSigmfIsRefusedByCause) {
  write("a.sigmf-data", cs16);
  expect_refusal("a.sigmf-data", "a.sigmf-meta: cannot be opened");
  expect_channels(iq, "a.sigmf-data --format cs16");
  const std::pair<std::string, const char*> cases[] = {
      {"{\"global\": \n{", "line 2"},
      {"\xff\xfe{\0}\0"s, "UTF-16"},
      {"[]", "has no global"},
      {metadata("ci12_le"), "core:datatype is \"ci12_le\""},
      {metadata("ci8", R"(, "core:sample_rate": "2.4M")"), "core:sample_rate is \"2.4M\""},
      {metadata("ci8", R"(, "core:sample_rate": 0)"), "must be positive"},
      {metadata("ci8", R"(, "core:num_channels": 0)"), "core:num_channels"},
      {metadata("ci8", R"(, "core:metadata_only": true)"), "core:metadata_only"},
      {metadata("ci8", R"(, "core:dataset": "b.bin")"), "b.bin: cannot be opened"}};
  for (const auto& [content, cause] : cases) expect_refusal(write("a.sigmf-meta", content), cause);
}

TEST_F(ChannelizeFormats, ASigmfArchiveIsReadInPlace) {
  const std::string base(120, 'a');  // too long for a plain tar header
  write(base + ".sigmf-meta", metadata("ci16_le", R"(, "core:sample_rate": 1000)"));
  write(base + ".sigmf-data", cs16);
  write("._a.sigmf-meta", "attributes");
  EXPECT_TRUE(has(expect_channels(iq, "b.sigmf", "tar --format=pax -cf b.sigmf ._a* a*data a*meta").out, "1 kS/s"));
  expect_channels(iq, "b.sigmf", "tar --format=gnu -cf b.sigmf a*meta a*data");
  const Outcome cut = expect_channels({iq.begin(), iq.begin() + 100}, "c.sigmf", "head -c 3984 b.sigmf > c.sigmf");
  EXPECT_TRUE(has(cut.err, "cut off")) << cut.err;
  run("--help", "tar -cf c.sigmf a*meta && cp a*meta d.sigmf-meta && tar -cf d.sigmf *meta a*data");
  expect_refusal("c.sigmf", "with 0 .sigmf-data files");
  expect_refusal("d.sigmf", "with 2 .sigmf-meta files");
  expect_refusal("-", "cannot be read from a pipe", "cat b.sigmf |");
}

}  // namespace
}  // namespace weft::test
