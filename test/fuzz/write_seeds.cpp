// Writes small, valid files into the folders cphd, sarbp and npy, for the fuzzers to start from.
#include <fstream>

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
                      .second_channel = true}
                     .bytes());
  }
  for (const std::uint32_t flags : {0, 1, 3}) {
    seed("sarbp", sarbp_bytes({.pulses = 4, .samples = 3}, {.flags = flags, .prefix_bytes = flags == 3 ? 56U : 48U}));
  }
  for (const std::string type : {"<f4", ">f4", "|b1", ">i2", "<u8", ">c16"}) {
    for (const char* layout : {"False, 'shape': (2, 3)}", "True, 'shape': (1L, 2L, 3L), }", "False, 'shape': ()}"}) {
      const std::string header = "{'descr': '" + type + "', 'fortran_order': " + layout;
      seed("npy", patched(patched(std::string("\x93NUMPY"), 6, std::uint16_t{1}), 8,
                          static_cast<std::uint16_t>(header.size())) +
                      header + std::string(96, 'x'));
    }
  }
}
