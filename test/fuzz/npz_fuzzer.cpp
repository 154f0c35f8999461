#include "dsl/archives.hpp"
#include "fuzz/input.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {  // NOLINT(*-identifier-naming)
  using namespace weft::test;
  allowing_refusal([&] {
    const weft::ArrayFile file = weft::open_npz(file_of(data, size));
    for (const std::string& name : file) {
      allowing_refusal([&] { file.info(name); });
      allowing_refusal([&] { file.load_strided<float, 2>(name); });
    }
  });
  return 0;
}
