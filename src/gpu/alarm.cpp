#include "gpu/alarm.hpp"

#include <chrono>
#include <exception>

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
  data()->raised = 0;
  data()->settled = 0;
}

Alarm::~Alarm() {
  if (data()->settled != 0 || std::uncaught_exceptions() == 0) return;
  try {
    evaluation_.context().stream().synchronize(evaluation_.function());
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the runtime has failed or shut down, so nothing runs
  }
}

bool Alarm::wait() const {
  const PhaseTimer timer(evaluation_.context(), Phase::waits);
  const auto is_settled = [&] { return __atomic_load_n(&data()->settled, __ATOMIC_ACQUIRE) != 0; };
  // Watching the word is quicker than asking the runtime, which is left for long waits and for kernels that fail.
  const auto patience = std::chrono::steady_clock::now() + std::chrono::microseconds(500);
  while (!is_settled() && std::chrono::steady_clock::now() < patience) {
  }
  if (!is_settled()) evaluation_.context().stream().synchronize(evaluation_.function());
  return data()->raised != 0;
}

}  // namespace weft::detail
