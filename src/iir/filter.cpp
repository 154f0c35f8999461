/// @file
/// Running a recursive filter's passes on either executor.
#include "core/context.hpp"
#include "core/dense.hpp"
#include "fft/plan_cache.hpp"
#include "iir/design.hpp"
#include "iir/head.hpp"
#include "kernels/conv/problem.hpp"

namespace weft::detail::iir {
namespace {

/// Keeps the cache of designs small.
constexpr std::size_t most_kept_pairs = std::size_t{1} << 18U;

struct CachedDesign {
  CachedDesign(const Normalized& coefficients, const Evaluation& evaluation)
      : design(new Design(evaluation, coefficients)) {}

  Handle<Counted> design;
};

Handle<Counted> design_for(const Evaluation& evaluation, const Normalized& coefficients) {
  if (coefficients.pairs.empty()) return {};
  if (coefficients.pairs.size() > most_kept_pairs) return CachedDesign(coefficients, evaluation).design;
  return evaluation.context().cache<PlanCache<Normalized, CachedDesign>>().get(coefficients, evaluation)->design;
}

Design& as_design(const Handle<Counted>& design) { return static_cast<Design&>(*design); }

template <class Sample, class Coefficient>
void convolve(const Evaluation& evaluation, const Design& numerator, const RawTensor& out, const Segment& in) {
  const int last = out.layout.rank() - 1;
  RawTensor taps = numerator.numerator(sizeof(Coefficient));
  Dims shape = out.layout.shape;
  shape[last] = taps.layout.shape[0] = lesser(taps.layout.shape[0], shape[last] + in.history_length());
  taps.layout = broadcast_layout(evaluation.function(), taps.layout, shape);
  convolution::solve(evaluation, {out, in, taps, convolution::types_of<Sample, Coefficient>}, ConvMethod::automatic);
}

/// Whether rows lie closer together than the samples of one.
bool rows_interleave(const Layout& layout) {
  return layout.rank() > 1 && std::abs(layout.strides[layout.rank() - 1]) > 1;
}

template <class Sample, class Coefficient>
Pass<Sample, Coefficient> pass_over(const Design& design, const Signals& signals) {
  const Layout& out = signals.out.layout;
  const Layout& initial = signals.initial_state.layout;
  Pass<Sample, Coefficient> pass{};
  pass.recurrence = design.recurrence<Coefficient>();
  pass.rows = {Segment{signals.in.block, signals.in.format}, {&out}, {&initial, 2}};
  pass.length = signals.in.length();
  pass.out = reinterpret_cast<Sample*>(signals.out.first());
  pass.out_stride = out.strides[out.rank() - 1];
  pass.delays = design.coefficients().delays();
  pass.stage_delays = design.coefficients().order;
  if (initial.rank() > 0) {
    pass.initial_state = reinterpret_cast<const Sample*>(signals.initial_state.first());
    pass.stage_stride = initial.strides[initial.rank() - 2];
    pass.delay_stride = initial.strides[initial.rank() - 1];
  }
  pass.final_state = reinterpret_cast<Sample*>(signals.final_state.first());
  pass.rows_first = rows_interleave(out) || rows_interleave(signals.in.block.layout);
  pass.carries.width = index_t{pass.delays} * (is_complex<Sample> ? 2 : 1);
  return pass;
}

template <class Sample, class Coefficient>
void run_pass(const Evaluation& evaluation, const Pass<Sample, Coefficient>& pass, [[maybe_unused]] void* spill) {
  if constexpr (has_gpu_backend) {
    if (evaluation.on_gpu()) return run_on_gpu(evaluation, pass, spill);
  }
  run_on_host(evaluation, pass);
}

void correct([[maybe_unused]] const Evaluation& evaluation, const Carries& carries, const Split& split, index_t rows) {
  if constexpr (has_gpu_backend) {
    if (evaluation.on_gpu()) return correct_on_gpu(evaluation, carries, split, rows);
  }
  correct_on_host(carries, split, rows);
}

void explain(const Evaluation& evaluation, const Split& split) {
  if (split.chunks == 1) {
    evaluation.note({"kernel: a recursive filter along whole rows"});
  } else if (split.warm_up > 0) {
    evaluation.note(
        {"kernel: a recursive filter in chunks of ", split.length, " that warm up on ", split.warm_up, " samples"});
  } else {
    evaluation.note({"kernel: a recursive filter in chunks of ", split.length, ", in two passes"});
  }
}

}  // namespace

template <class Coefficient>
Filter Filter::from(const Evaluation& evaluation, const Coefficients& coefficients) {
  const Factors factors = read_factors<Coefficient>(evaluation, coefficients);
  Filter filter;
  filter.numerator_ = design_for(evaluation, factors.numerator);
  filter.recurrence_ = design_for(evaluation, factors.recurrence);
  return filter;
}

index_t Filter::history() const { return numerator_ ? as_design(numerator_).coefficients().order : 0; }

StateShape Filter::state_shape() const {
  if (!recurrence_) return {};
  return {as_design(recurrence_).coefficients().stages(), as_design(recurrence_).coefficients().order};
}

template <class Sample, class Coefficient>
void Filter::run(const Evaluation& evaluation, const Signals& signals) {
  if (!numerator_) return recur<Sample, Coefficient>(evaluation, signals);
  Temporary apart;
  if (recurrence_)
    apart = Temporary(evaluation, signals.out.layout.shape, sizeof(Sample), "the outputs of a filter's numerator");
  const RawTensor convolved = recurrence_ ? static_cast<const RawTensor&>(apart) : signals.out;
  convolve<Sample, Coefficient>(evaluation, as_design(numerator_), convolved, signals.in);
  // A stream's state is that of the recurrence alone, since its history serves the numerator.
  Signals rest{signals.out, {convolved}, signals.initial_state, signals.final_state};
  if (signals.initial_state.layout.rank() > 0 && signals.final_state.layout.rank() == 0) {
    add_state<Sample>(evaluation, convolved, signals.initial_state);
    rest.initial_state = {};
  }
  if (recurrence_) recur<Sample, Coefficient>(evaluation, rest);
}

template <class Sample, class Coefficient>
void Filter::recur(const Evaluation& evaluation, const Signals& signals) {
  Design& design = as_design(recurrence_);
  auto pass = pass_over<Sample, Coefficient>(design, signals);
  pass.split = design.split(evaluation, pass.rows.count(), pass.length);
  explain(evaluation, pass.split);

  // The memory holds the guesses, their errors, the flag of doubt in 16 bytes, and the spilled delays.
  const index_t states = pass.split.chunks > 1 ? pass.lanes() * pass.carries.width : 0;
  const index_t spill_at = states > 0 ? (states + 1) * 16 : 0;
  index_t bytes = spill_at;
  if constexpr (has_gpu_backend) {
    if (evaluation.on_gpu()) bytes += spill_bytes(pass.lanes(), pass.recurrence.stored_delays * sizeof(Sample));
  }
  const Handle<Buffer> buffer =
      bytes > 0 ? evaluation.temporary(Shape<1>{bytes}, 1, "a recursive filter's states") : Handle<Buffer>();
  char* const memory = buffer ? static_cast<char*>(buffer->data()) : nullptr;
  if (evaluation.dry()) return;

  if (states > 0) {
    pass.carries.guesses = reinterpret_cast<double*>(memory);
    pass.carries.errors = pass.carries.guesses + states;
    pass.carries.doubt = reinterpret_cast<int*>(pass.carries.errors + states);
    pass.carries.powers = design.powers(evaluation);
    if (pass.split.warm_up > 0) evaluation.clear({pass.carries.doubt, sizeof(int), {}, buffer.get()});
    pass.guesses = true;
    run_pass(evaluation, pass, memory + spill_at);
    correct(evaluation, pass.carries, pass.split, pass.rows.count());
    pass.guesses = false;
  }
  run_pass(evaluation, pass, memory + spill_at);
}

template Filter Filter::from<float>(const Evaluation&, const Coefficients&);
template Filter Filter::from<double>(const Evaluation&, const Coefficients&);
template Filter Filter::from<cf32>(const Evaluation&, const Coefficients&);
template Filter Filter::from<cf64>(const Evaluation&, const Coefficients&);

#define WEFT_INSTANTIATE(Sample, Coefficient) \
  template void Filter::run<Sample, Coefficient>(const Evaluation&, const Signals&);
WEFT_FOR_EACH_RECURSION(WEFT_INSTANTIATE)

}  // namespace weft::detail::iir
