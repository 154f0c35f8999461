#include "fft/lane_filter.hpp"

#include <span>

namespace weft::detail {
namespace {

/// The bin that these passes, the last one first, leave at `place`.
int bin_at(int place, std::span<const LanePass> passes) {
  int bin = 0;
  for (const LanePass& pass : passes) bin = bin * pass.radix + place / pass.span % pass.radix;
  return bin;
}

/// Appends the round trips through these passes, among the values `[first, last)`.
template <class Step>
void add_steps(std::vector<Step>& steps, std::span<const LanePass> passes, int first, int last) {
  LanePass outer = passes.back();
  const int together = outer.last <= cached_lane_values ? last - first : outer.span;
  outer.first = first;
  outer.last = last;
  if (passes.size() == 1) return steps.push_back({Step::Kind::multiply, outer});
  steps.push_back({Step::Kind::split, outer});
  for (int part = first; part < last; part += together)
    add_steps(steps, passes.first(passes.size() - 1), part, part + together);
  steps.push_back({Step::Kind::unsplit, outer});
}

/// Fetches a `Lookahead` little by little: each pass a quarter as many bytes as it touches.
class Fetcher {
 public:
  WEFT_INLINE explicit Fetcher(const Lookahead& next) : next_(next) {}

  WEFT_INLINE void operator()(std::size_t butterfly_bytes) {
    const index_t bytes = ceil_div<index_t>(static_cast<index_t>(butterfly_bytes) / 4, line) * line;
    if (done_ < next_.input_bytes) fetch(next_.inputs, bytes);
    if (done_ < next_.output_bytes) fetch(next_.outputs, bytes);
    done_ += bytes;
  }

 private:
  static constexpr index_t line = 64;

  WEFT_INLINE void fetch(const void* start, index_t bytes) const {
    WEFT_UNROLL_FULLY
    for (index_t byte = 0; byte < bytes; byte += line) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the array
      __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(start) + done_ + byte), 0, 2);
    }
  }

  Lookahead next_;
  index_t done_ = 0;
};

template <class Real, class V>
struct FilterKernel {
  using Value = Complex<V>;
  using Plan = LaneFilter<Real>;
  using Kind = typename Plan::Step::Kind;

  static WEFT_INLINE void multiply(const Plan& plan, Value* values, const LanePass pass, const Complex<Real>* response,
                                   Fetcher& fetch) {
    constexpr int radix = Plan::inner_radix;
    const index_t bin_step = plan.length / radix;
    const int* first_bin = plan.first_bins.data() + pass.first / radix;
    for (Value* group = values + pass.first; group != values + pass.last; group += radix) {
      const Complex<Real>* const factors = response + *first_bin++;
      Value x[radix];
      fetch(sizeof(x));
      WEFT_UNROLL_FULLY
      for (int r = 0; r < radix; ++r) x[r] = group[r];
      butterfly<radix>(x);
      WEFT_UNROLL_FULLY
      for (int r = 0; r < radix; ++r) x[r] = swap_parts(times(x[r], factors[r * bin_step]));
      butterfly<radix>(x);
      WEFT_UNROLL_FULLY
      for (int r = 0; r < radix; ++r) group[r] = swap_parts(x[r]);
    }
  }

  __attribute__((flatten)) static void run(const Plan& plan, void* memory, const Complex<Real>* response,
                                           const Lookahead& next) {
    Fetcher fetch(next);
    auto* const values = static_cast<Value*>(memory);
    const Complex<Real>* const twiddles = plan.twiddles.data();
    for (const auto& [kind, pass] : plan.steps) {
      if (kind == Kind::split) run_pass<PassKind::split>(values, pass, twiddles, fetch);
      if (kind == Kind::multiply) multiply(plan, values, pass, response, fetch);
      if (kind == Kind::unsplit) run_pass<PassKind::unsplit>(values, pass, twiddles, fetch);
    }
  }
};

}  // namespace

template <class Real>
LaneFilter<Real>::LaneFilter(index_t points) : length(points), kernel(with_widest_lanes<FilterKernel, Real>()) {
  const std::vector<LanePass> passes = plan_passes(points, twiddles);
  add_steps(steps, passes, 0, static_cast<int>(points));
  first_bins.reserve(points / inner_radix);
  for (int place = 0; place < points; place += inner_radix) first_bins.push_back(bin_at(place, passes));
}

template struct LaneFilter<float>;
template struct LaneFilter<double>;

}  // namespace weft::detail
