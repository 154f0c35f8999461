/// @file
/// The ambiguity function, over the waveform's length.
#include "support.hpp"

namespace weft::bench {
namespace {

template <class Exec, class... Cut>
auto ambiguity_of(const Exec& exec, index_t length, const Cut&... cut) {
  return ambgfun(uniform<cf32>(exec, {length}, 1), cut...);
}

WEFT_GPU_CASE("ambgfun_512", ambiguity_of(gpu, 512));
WEFT_GPU_CASE("ambgfun_2000", ambiguity_of(gpu, 2000));
WEFT_GPU_CASE("ambgfun_8192", ambiguity_of(gpu, 8192));
WEFT_GPU_CASE("ambgfun_16384", ambiguity_of(gpu, 16384));
WEFT_GPU_CASE("ambgfun_delay_cut", ambiguity_of(gpu, 1 << 20, DelayCut{0.5}));
WEFT_GPU_CASE("ambgfun_doppler_cut", ambiguity_of(gpu, 1 << 20, DopplerCut{0.1}));
WEFT_HOST_CASE("host_ambgfun_512", ambiguity_of(cpu, 512));
WEFT_HOST_CASE("host_ambgfun_2000", ambiguity_of(cpu, 2000));
WEFT_HOST_CASE("host_ambgfun_doppler_cut", ambiguity_of(cpu, 1 << 16, DopplerCut{0.1}));

}  // namespace
}  // namespace weft::bench
