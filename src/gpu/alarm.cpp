#include "gpu/alarm.hpp"

#include <chrono>

#include "core/context.hpp"
#include "core/recording.hpp"

namespace weft::detail {
namespace {

Stream& uncaptured_stream(const Evaluation& evaluation) {
  Recording::refuse(evaluation.function(), "it reads values back from the GPU, to check its data");
  return evaluation.context().stream();
}

}  // namespace

Alarm::Alarm(const Evaluation& evaluation)
    : evaluation_(evaluation), mailbox_(evaluation.function(), uncaptured_stream(evaluation)) {
  *data() = waiting;
}

bool Alarm::wait(bool has_verdict) const {
  const PhaseTimer timer(evaluation_.context(), Phase::waits);
  const auto state = [&] {
    return static_cast<State>(__atomic_load_n(reinterpret_cast<std::uint8_t*>(data()), __ATOMIC_ACQUIRE));
  };
  // Watching the word is quicker than asking the runtime, which is left for long waits and for kernels that fail.
  const auto patience = std::chrono::steady_clock::now() + std::chrono::microseconds(500);
  while (has_verdict && state() == waiting && std::chrono::steady_clock::now() < patience) {
  }
  if (!has_verdict || state() == waiting) evaluation_.context().stream().synchronize(evaluation_.function());
  return state() == raised;
}

}  // namespace weft::detail
