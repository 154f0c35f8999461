#include "fuzz/input.hpp"
#include "fuzz/pulses.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {  // NOLINT(*-identifier-naming)
  using namespace weft::test;
  const std::string path = file_of(data, size);
  for (const app::Selection& selection : {app::Selection{}, {"weak", 1, std::nullopt, 0.3}}) {
    allowing_refusal([&] { read_all(*app::open_cphd_file(std::make_unique<weft::InputFile>(path), selection)); });
  }
  return 0;
}
