#include "fuzz/input.hpp"
#include "fuzz/pulses.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {  // NOLINT(*-identifier-naming)
  using namespace weft::test;
  allowing_refusal([&] { read_all(*app::open_sarbp_file(std::make_unique<weft::InputFile>(file_of(data, size)))); });
  return 0;
}
