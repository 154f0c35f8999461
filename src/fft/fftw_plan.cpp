#include "fft/fftw_plan.hpp"

#include <fftw3.h>

#include <mutex>

#include "host/parallel.hpp"

namespace weft::detail {
namespace {

// FFTW's planner is global, and only its execute functions are thread-safe. A constant mutex outlives static executors.
constinit std::mutex planner_mutex;

#define WEFT_FFTW_INTERFACE(Name, RealType, prefix)                        \
  struct Name {                                                            \
    using Real = RealType;                                                 \
    using Pair = prefix##complex;                                          \
    using Plan = prefix##plan;                                             \
    static constexpr auto init_threads = prefix##init_threads;             \
    static constexpr auto plan_with_threads = prefix##plan_with_nthreads;  \
    static constexpr auto plan_complex = prefix##plan_guru64_dft;          \
    static constexpr auto plan_real_forward = prefix##plan_guru64_dft_r2c; \
    static constexpr auto plan_real_inverse = prefix##plan_guru64_dft_c2r; \
    static constexpr auto run_complex = prefix##execute_dft;               \
    static constexpr auto run_real_forward = prefix##execute_dft_r2c;      \
    static constexpr auto run_real_inverse = prefix##execute_dft_c2r;      \
    static constexpr auto destroy = prefix##destroy_plan;                  \
  }

WEFT_FFTW_INTERFACE(Single, float, fftwf_);  // NOLINT(bugprone-macro-parentheses)
WEFT_FFTW_INTERFACE(Double, double, fftw_);  // NOLINT(bugprone-macro-parentheses)

template <class Action>
auto with_interface(std::size_t real_size, const Action& action) {
  return real_size == sizeof(float) ? action(Single{}) : action(Double{});
}

/// FFTW's own threads would compete with Weft's, and stall on a busy machine.
void lend_threads() {
#ifdef WEFT_FFTW_TAKES_THREADS
  const auto run_jobs = [](void* (*work)(char*), char* jobs, std::size_t size, int count, void* /*context*/) {
    parallel_ranges(count, count, [&](index_t job, index_t /*last*/) { work(jobs + job * size); });
  };
  fftwf_threads_set_callback(run_jobs, nullptr);
  fftw_threads_set_callback(run_jobs, nullptr);
#endif
}

// FFTW_MEASURE gains a quarter on common lengths, but plans for as long as thousands of rows take, and rounds
// differently from run to run. FFTW_ESTIMATE also looks at nothing of the arrays but their addresses.
template <class Fftw>
void* make_plan(const FftwPlan::Key& key) {
  alignas(FftwPlan::alignment) typename Fftw::Pair in[1] = {};
  alignas(FftwPlan::alignment) typename Fftw::Pair out[1] = {};
  const fftw_iodim64 row{key.length, 1, 1};
  constexpr unsigned preserving = FFTW_ESTIMATE | FFTW_PRESERVE_INPUT;
  if (key.kind == FftKind::real_forward) return Fftw::plan_real_forward(1, &row, 0, nullptr, in[0], out, preserving);
  if (key.kind == FftKind::real_inverse) return Fftw::plan_real_inverse(1, &row, 0, nullptr, in, out[0], FFTW_ESTIMATE);
  const int sign = key.kind == FftKind::forward ? FFTW_FORWARD : FFTW_BACKWARD;
  return Fftw::plan_complex(1, &row, 0, nullptr, in, out, sign, preserving);
}

}  // namespace

FftwPlan::FftwPlan(const Key& key, const char* function) : key_(key) {
  const std::lock_guard lock(planner_mutex);
  static std::once_flag lent;
  if (key.threads > 1) std::call_once(lent, lend_threads);
  plan_ = with_interface(key.real_size, [&]<class Fftw>(Fftw) {
    static const bool has_threads = Fftw::init_threads() != 0;
    if (has_threads) Fftw::plan_with_threads(key.threads);
    void* const plan = make_plan<Fftw>(key);
    if (has_threads) Fftw::plan_with_threads(1);
    return plan;
  });
  if (plan_ == nullptr) fail(function, {"FFTW has no plan for length ", key.length});
}

FftwPlan::~FftwPlan() {
  const std::lock_guard lock(planner_mutex);
  with_interface(key_.real_size, [&]<class Fftw>(Fftw) { Fftw::destroy(static_cast<typename Fftw::Plan>(plan_)); });
}

void FftwPlan::run(void* out, void* in) const {
  with_interface(key_.real_size, [&]<class Fftw>(Fftw) {
    using Real = typename Fftw::Real;
    using Pair = typename Fftw::Pair;
    const auto plan = static_cast<typename Fftw::Plan>(plan_);
    if (key_.kind == FftKind::real_forward) {
      Fftw::run_real_forward(plan, static_cast<Real*>(in), static_cast<Pair*>(out));
    } else if (key_.kind == FftKind::real_inverse) {
      Fftw::run_real_inverse(plan, static_cast<Pair*>(in), static_cast<Real*>(out));
    } else {
      Fftw::run_complex(plan, static_cast<Pair*>(in), static_cast<Pair*>(out));
    }
  });
}

}  // namespace weft::detail
