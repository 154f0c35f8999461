// Writes small, valid files into a folder for each format, for the fuzzers to start from.
#include <fstream>

#include "io/npy_header.hpp"
#include "io/zip.hpp"
#include "sarbp/cphd_writer.hpp"
#include "sarbp/writers.hpp"

int main() {
  using namespace weft::test;
  int count = 0;
  const auto seed = [&](const std::string& folder, const std::string& bytes) {
    std::ofstream(folder + "/seed" + std::to_string(count++), std::ios::binary) << bytes;
  };
  for (const char* format : {"CF8", "CI4", "CI2"}) {
    seed("cphd", Pass{.format = format, .vectors = 2, .samples = 3}.bytes());
    seed("cphd", Pass{.format = format,
                      .vectors = 4,
                      .samples = 2,
                      .guard = 1,
                      .start_wander = 1,
                      .swath_offset = 9,
                      .gains = true,
                      .constant_height = true,
                      .second_channel = true,
                      .dwell_middle = {{0, 0, 100}, {0, 1, 0.01}},
                      .dwell_duration = {{0, 0, 0.5}}}
                     .bytes());
  }
  for (const std::uint32_t flags : {0, 1, 3}) {
    seed("sarbp", sarbp_bytes({.pulses = 4, .samples = 3}, {.flags = flags, .prefix_bytes = flags == 3 ? 56U : 48U}));
  }
  seed("csv", "# note\na,b\n1.5,-2e3\n\"3\",(1+2j)\n");
  seed("csv", "\xEF\xBB\xBFsep=;\r\nTitle\r\na;b\r\n1,5;#N/A\r\n;\r\n");
  seed("csv", "  1 2\t3\n4 5 inf\n");
  for (const bool compressed : {false, true}) {
    using namespace weft::detail;
    write_mat(join({"mat/seed", count++}), {{"x", {1, 2, {1, 2}}}}, {.compressed = compressed, .structs = {}});
    weft::OutputFile file(join({"npz/seed", count++}));
    ZipWriter archive(file);
    for (const char* name : {"x.npy", "y.npy"}) {
      archive.add(name, format_npy_header({'f', 4}, weft::Shape<2>{2, 3}), std::string(24, 'x'),
                  compressed ? zip::deflated : zip::stored);
    }
    archive.finish();
    file.commit();
  }
  for (const std::string type : {"<f4", ">f4", "|b1", ">i2", "<u8", ">c16"}) {
    for (const char* layout : {"False, 'shape': (2, 3)}", "True, 'shape': (1L, 2L, 3L), }", "False, 'shape': ()}"}) {
      seed("npy", npy_bytes("{'descr': '" + type + "', 'fortran_order': " + layout, std::string(96, 'x')));
    }
  }
}
