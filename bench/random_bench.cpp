// Random numbers. Their peers are in peers/random_numbers.py.
#include "support.hpp"

namespace weft::bench {
namespace {

/// Each case fills 512 MiB on a GPU, and 16 MiB on the host.
template <class T, class Exec>
Shape<1> filling(const Exec& /*exec*/) {
  return {(std::is_same_v<Exec, Gpu> ? 512 << 20 : 16 << 20) / index_t{sizeof(T)}};
}

WEFT_GPU_CASE("random/uniform/float32/gpu", Random(1).uniform<float>(filling<float>(gpu)));
WEFT_GPU_CASE("random/normal/float32/gpu", Random(1).normal<float>(filling<float>(gpu)));
WEFT_GPU_CASE("random/normal/float64/gpu", Random(1).normal<double>(filling<double>(gpu)));
WEFT_GPU_CASE("random/integers/int32/gpu", Random(1).integers<int>(filling<int>(gpu), 0, 1000));

WEFT_HOST_CASE("random/uniform/float32/host", Random(1).uniform<float>(filling<float>(cpu)));
WEFT_HOST_CASE("random/normal/float32/host", Random(1).normal<float>(filling<float>(cpu)));
WEFT_HOST_CASE("random/normal/float64/host", Random(1).normal<double>(filling<double>(cpu)));
WEFT_HOST_CASE("random/integers/int32/host", Random(1).integers<int>(filling<int>(cpu), 0, 1000));

}  // namespace
}  // namespace weft::bench
