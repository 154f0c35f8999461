// Our own reading of a MAT-file's framing and plain arrays. matio is fuzzed by its makers.
#include "fuzz/input.hpp"
#include "io/mat_framing.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {  // NOLINT(*-identifier-naming)
  using namespace weft::test;
  allowing_refusal([&] {
    const weft::InputFile file(file_of(data, size));
    for (const weft::detail::MatElement& element : weft::detail::read_mat_elements(file)) {
      if (element.values != 0) weft::detail::read_mat_values(file, element);
    }
  });
  return 0;
}
