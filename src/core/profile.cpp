#include "dsl/profile.hpp"

#include <cstdio>
#include <optional>
#include <ostream>

#include "core/context.hpp"
#include "core/recording.hpp"

namespace weft {
namespace detail {
namespace {

constexpr const char* phase_names[] = {"kernels", "temporaries", "waits", "transfers"};
constexpr PhaseCost ProfileReport::* phase_costs[] = {&ProfileReport::kernels, &ProfileReport::temporaries,
                                                      &ProfileReport::waits, &ProfileReport::transfers};

thread_local PhaseTimer* innermost_timer = nullptr;

/// One call of an executor. On the host, whatever it does outside the other phases is computing.
class CallTimer : public Counted {
 public:
  CallTimer(Context& context, const char* function) {
    push_range(function);
    if (!context.on_gpu()) computing_.emplace(context, Phase::kernels);
  }

  ~CallTimer() override {
    computing_.reset();
    pop_range();
  }

 private:
  std::optional<PhaseTimer> computing_;
};

}  // namespace

Handle<Counted> time_call(Context& context, const char* function) {
  return Handle<Counted>(context.profiler().watched() ? new CallTimer(context, function) : nullptr);
}

void Profiler::add(Phase phase, index_t nanoseconds, index_t bytes) {
  const std::lock_guard lock(mutex_);
  Total& total = totals_[static_cast<int>(phase)];
  total = {total.nanoseconds + nanoseconds, total.count + 1, total.bytes + bytes};
}

void Profiler::add_kernel(Handle<Mark> start, Handle<Mark> stop) {
  const std::lock_guard lock(mutex_);
  while (!pending_.empty() && pending_.front().stop->passed()) settle_oldest();
  ++totals_[static_cast<int>(Phase::kernels)].count;
  if (start && stop) pending_.push_back({std::move(start), std::move(stop)});
}

Profiler::Totals Profiler::totals() {
  const std::lock_guard lock(mutex_);
  while (!pending_.empty()) settle_oldest();
  return totals_;
}

void Profiler::settle_oldest() {
  const Span& span = pending_.front();
  totals_[static_cast<int>(Phase::kernels)].nanoseconds += span.stop->nanoseconds_since(*span.start);
  pending_.pop_front();
}

PhaseTimer::PhaseTimer(Context& context, Phase phase, std::size_t bytes) : phase_(phase), bytes_(bytes) {
  if (!context.profiler().watched()) return;
  // The host's loops inside a transfer, or inside another call, belong to that.
  const bool nested = innermost_timer != nullptr && innermost_timer->context_ == &context;
  if (phase == Phase::kernels && nested && !context.on_gpu()) return;
  if (phase == Phase::kernels && context.on_gpu()) mark_ = context.stream().mark();
  context_ = &context;
  outer_ = std::exchange(innermost_timer, this);
  push_range(phase_names[static_cast<int>(phase)]);
  start_ = std::chrono::steady_clock::now();
}

void PhaseTimer::stop() noexcept {
  const std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - start_;
  if (phase_ == Phase::kernels && context_->on_gpu()) {
    context_->profiler().add_kernel(std::move(mark_), context_->stream().mark());
  } else {
    context_->profiler().add(phase_, (elapsed - inner_).count(), static_cast<index_t>(bytes_));
  }
  pop_range();
  innermost_timer = outer_;
  if (outer_ != nullptr && outer_->context_ == context_) outer_->inner_ += elapsed;
}

}  // namespace detail

Profile::Profile(detail::Context& context) : state_(&context) {
  detail::Recording::refuse("Profile", "nothing runs until the graph is replayed; profile the replay");
  before_ = report();
  context.profiler().add_watchers(1);
}

Profile::~Profile() { static_cast<detail::Context&>(*state_).profiler().add_watchers(-1); }

ProfileReport Profile::report() const {
  const detail::Profiler::Totals totals = static_cast<detail::Context&>(*state_).profiler().totals();
  ProfileReport since;
  for (std::size_t phase = 0; phase < totals.size(); ++phase) {
    const auto& [nanoseconds, count, bytes] = totals[phase];
    const PhaseCost& before = before_.*detail::phase_costs[phase];
    since.*detail::phase_costs[phase] = {static_cast<double>(nanoseconds) / 1e9 - before.seconds, count - before.count,
                                         bytes - before.bytes};
  }
  return since;
}

std::ostream& operator<<(std::ostream& out, const ProfileReport& report) {
  out << "phase           count           ms          MB\n";
  for (std::size_t phase = 0; phase < std::size(detail::phase_names); ++phase) {
    const PhaseCost& cost = report.*detail::phase_costs[phase];
    char line[128];
    std::snprintf(line, sizeof(line), cost.bytes > 0 ? "%-11s %9lld %12.3f %11.3f\n" : "%-11s %9lld %12.3f\n",
                  detail::phase_names[phase], static_cast<long long>(cost.count), cost.seconds * 1e3,
                  static_cast<double>(cost.bytes) / 1e6);
    out << line;
  }
  return out;
}

}  // namespace weft
