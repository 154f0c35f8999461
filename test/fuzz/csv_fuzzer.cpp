#include "dsl/csv.hpp"
#include "fuzz/input.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {  // NOLINT(*-identifier-naming)
  using namespace weft;
  const std::string path = test::file_of(data, size);
  test::allowing_refusal([&] { load_csv<cf32>(path); });
  test::allowing_refusal([&] { load_csv<std::int16_t, 1>(path, {.missing = 0}); });
  test::allowing_refusal([&] { load_csv<double>(path, {.columns = "b,a"}); });
  return 0;
}
