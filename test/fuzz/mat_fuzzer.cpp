// Our own checks of a MAT-file's framing. matio is fuzzed by its makers.
#include "fuzz/input.hpp"
#include "io/mat_framing.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {  // NOLINT(*-identifier-naming)
  using namespace weft::test;
  allowing_refusal([&] {
    const weft::InputFile file(file_of(data, size));
    for (const weft::detail::MatElement& element : weft::detail::read_mat_elements(file)) {
      if (!element.checked) weft::detail::check_mat_element(file, element);
    }
  });
  return 0;
}
