// Times every public function, and prints a line for each case, which breadth.py reads.
// Usage: weft_breadth cpu|gpu [REGEX]
#include "breadth/survey.hpp"

namespace weft::bench {
namespace {

template <class Exec>
void survey(const Exec& exec, index_t side, const std::regex& filter) {
  for (const Setting& setting : {Setting{"small", 4, 256, 1}, {"large", side, side, 1}, {"strided", side, side, 2}}) {
    const Survey<Exec> survey(exec, setting, filter);
    survey.elementwise();
    survey.views();
    survey.reductions();
    survey.signals();
    survey.linalg();
    survey.radar();
    survey.files();
  }
}

}  // namespace
}  // namespace weft::bench

int main(int argc, char** argv) try {
  const std::regex filter(argc > 2 ? argv[2] : "");
  if (argc > 1 && std::string(argv[1]) == "gpu") {
    const weft::Gpu gpu;
#if WEFT_GPU_COMPILER
    weft::bench::survey(gpu, 4096, filter);
#endif
  } else {
    weft::bench::survey(weft::Host{1}, 1024, filter);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
