// The threads behind `parallel_ranges`.
//
// An OpenMP region ends only when every thread has been through it, and GCC's spin for milliseconds meanwhile. When
// another process wants a core, each region then costs a time slice, and no call can change that once a program has
// loaded. Here nobody waits for a thread that has not started, and idle threads give way.
#include "host/parallel.hpp"

#include <omp.h>
#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

namespace weft::detail {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto spin_time = 20us;     // about the cost of waking a thread
constexpr auto yield_time = 2ms;     // for which an idle machine keeps its threads ready
constexpr auto slow_yield = 200us;   // shows that another thread had the core
constexpr auto crowded_time = 50ms;  // for which a thread then sleeps instead of yielding

/// Whether this thread runs all its parts itself: within a part, and once its workers have ended.
thread_local bool works_alone = false;

void relax() {
#ifdef __SSE2__
  __builtin_ia32_pause();
#endif
}

/// Where one thread waits for a condition on atomics: it spins, yields now and then, and at last sleeps.
class Waiter {
 public:
  template <class Condition>
  void wait_for(const Condition& holds) {
    if (holds()) return;
    const Clock::time_point start = Clock::now();
    for (Clock::time_point now = start; now - start < yield_time;) {
      for (const Clock::time_point end = now + spin_time; now < end; now = Clock::now()) {
        if (holds()) return;
        relax();
      }
      if (now < crowded_until_) break;
      std::this_thread::yield();
      const Clock::time_point before = std::exchange(now, Clock::now());
      if (now - before > slow_yield) crowded_until_ = now + crowded_time;
    }
    std::unique_lock lock(mutex_);
    asleep_ = true;
    bell_.wait(lock, holds);
    asleep_ = false;
  }

  /// Call it after making the condition true.
  void wake() {
    if (!asleep_) return;
    mutex_.lock();  // so that the waiter is not between its test and its sleep
    mutex_.unlock();
    bell_.notify_one();
  }

 private:
  std::atomic<bool> asleep_ = false;
  std::mutex mutex_;
  std::condition_variable bell_;
  Clock::time_point crowded_until_;
};

struct Job {
  void (*function)(const void*, int);
  const void* work;
  std::atomic<bool> failed = false;
  std::exception_ptr failure = nullptr;

  void run(int part) {
    try {
      function(work, part);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  }
};

/// `OMP_PROC_BIND` ties a program's first thread to one place, which new threads would inherit.
void move_to_place([[maybe_unused]] int part) {
#ifdef __linux__
  const int own = omp_get_place_num();
  if (omp_get_proc_bind() == omp_proc_bind_false || own < 0) return;
  const int place = (own + part) % omp_get_num_places();
  std::vector<int> processors(omp_get_place_num_procs(place));
  omp_get_place_proc_ids(place, processors.data());
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int processor : processors) CPU_SET(processor, &set);
  sched_setaffinity(0, sizeof set, &set);
#endif
}

/// A thread that is offered the same part of every job, so that its cache still holds that part's data.
class Worker {
 public:
  explicit Worker(int part) : part_(part), thread_(&Worker::serve, this) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  ~Worker() {
    retired_ = true;
    worker_.wake();
    thread_.join();
  }

  void offer(Job& job) {
    job_ = &job;
    state_ = State::offered;
    worker_.wake();
  }

  /// Withdraws the offer, unless the part has started.
  bool take_back() { return claim(State::idle); }

  void finish() {
    owner_.wait_for([this] { return state_ == State::idle; });
  }

 private:
  enum class State : std::uint8_t { idle, offered, running };

  bool claim(State next) {
    State expected = State::offered;
    return state_ == expected && state_.compare_exchange_strong(expected, next);
  }

  void serve() {
    works_alone = true;
    move_to_place(part_);
    while (!retired_) {
      worker_.wait_for([this] { return state_ == State::offered || retired_; });
      if (!claim(State::running)) continue;
      job_->run(part_);
      state_ = State::idle;
      owner_.wake();
    }
  }

  alignas(64) std::atomic<State> state_ = State::idle;
  std::atomic<bool> retired_ = false;
  Job* job_ = nullptr;
  int part_;
  alignas(64) Waiter worker_;
  alignas(64) Waiter owner_;
  std::thread thread_;
};

/// The workers of one calling thread. Worker i has part i + 1.
struct Team {
  std::vector<std::unique_ptr<Worker>> workers;

  ~Team() { works_alone = true; }
};

thread_local Team team;

/// The child of a fork has none of the threads, so it can neither use nor join them.
void forget_workers() {
  if (works_alone) return;
  for (std::unique_ptr<Worker>& worker : team.workers) std::ignore = worker.release();
  team.workers.clear();
}

/// Returns how many of the `wanted` workers there are, since the system may refuse a thread.
int hire(int wanted) {
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, forget_workers);
  const auto hired = [] { return static_cast<int>(team.workers.size()); };
  try {
    while (hired() < wanted) team.workers.push_back(std::make_unique<Worker>(hired() + 1));
  } catch (const std::system_error&) {
    return hired();
  }
  return wanted;
}

}  // namespace

void run_parts(int parts, void (*run)(const void* work, int part), const void* work) {
  // Within a program's own parallel region, the cores are taken.
  const int helpers = works_alone || omp_in_parallel() != 0 ? 0 : hire(parts - 1);
  const std::unique_ptr<Worker>* const workers = helpers > 0 ? team.workers.data() : nullptr;
  Job job{run, work};
  for (int i = 0; i < helpers; ++i) workers[i]->offer(job);
  const bool was_alone = std::exchange(works_alone, true);
  for (int part = 0; part < parts; ++part) {
    if (part == 0 || part > helpers || workers[part - 1]->take_back()) job.run(part);
  }
  works_alone = was_alone;
  for (int i = 0; i < helpers; ++i) workers[i]->finish();
  if (job.failed) std::rethrow_exception(job.failure);
}

}  // namespace weft::detail
