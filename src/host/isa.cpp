#include "kernels/host/isa.hpp"

#include <cstdlib>
#include <string_view>

#include "kernels/core/error.hpp"

namespace weft::detail {
namespace {

Isa widest_isa() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2")) {
    return Isa::baseline;
  }
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  return has_avx512 ? Isa::avx512 : Isa::avx2;
#else
  return Isa::baseline;
#endif
}

Isa allowed_isa() {
  const char* const setting = std::getenv("WEFT_ISA");
  if (setting == nullptr || *setting == '\0') return Isa::avx512;
  for (const Isa isa : {Isa::baseline, Isa::avx2, Isa::avx512}) {
    if (std::string_view(setting) == name_of(isa)) return isa;
  }
  fail("Host", {"WEFT_ISA is \"", setting, "\", but must be baseline, avx2 or avx512"});
}

}  // namespace

Isa host_isa() {
  static const Isa isa = lesser(widest_isa(), allowed_isa());
  return isa;
}

const char* name_of(Isa isa) { return isa == Isa::avx512 ? "avx512" : isa == Isa::avx2 ? "avx2" : "baseline"; }

}  // namespace weft::detail
