#include "iir/design.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "core/context.hpp"
#include "kernels/gpu/launch.hpp"

namespace weft::detail::iir {
namespace {

/// The chunks that keep a multiprocessor busy, and those that share out evenly on a thread of the host.
constexpr index_t lanes_per_multiprocessor = 384;
constexpr index_t lanes_per_thread = 64;

/// The largest transition matrix, whose powers take up to 46 MB.
constexpr int most_matrix_size = 256;

/// A numerator that is longer than the denominator by more than this is quicker as a convolution.
constexpr std::size_t most_extra_zeros = 24;

/// Coefficients from any memory, in row-major order.
template <class Coefficient>
std::vector<Coefficient> read(const Evaluation& evaluation, const RawTensor& tensor) {
  std::vector<Coefficient> values(tensor.layout.size());
  const RawTensor to{values.data(), sizeof(Coefficient), dense_layout(evaluation.function(), tensor.layout.shape)};
  transfer(evaluation.context(), evaluation.function(), to, tensor);
  return values;
}

/// A copy in the executor's memory.
template <class T>
Handle<Buffer> place(const Evaluation& evaluation, const std::vector<T>& values) {
  Handle<Buffer> buffer = allocate(evaluation.context(), evaluation.function(), values.size() * sizeof(T), false);
  const Layout words = dense_layout(evaluation.function(), Shape<1>{std::ssize(values) * index_t{sizeof(T) / 4}});
  transfer(evaluation.context(), evaluation.function(), {buffer->data(), 4, words, buffer.get()},
           {const_cast<T*>(values.data()), 4, words});
  return buffer;
}

template <class T>
std::vector<T> narrowed(const std::vector<cf64>& values) {
  std::vector<T> result;
  for (const cf64& value : values) {
    if constexpr (is_complex<T>) {
      result.push_back(convert<T>(value));
    } else {
      result.push_back(convert<T>(value.re));
    }
  }
  return result;
}

/// Appends `length` pairs.
template <class Coefficient>
void add_stage(const char* function, Normalized& to, std::span<const Coefficient> b, std::span<const Coefficient> a,
               std::size_t length) {
  if (a[0] == Coefficient{}) fail(function, {"the first feedback coefficient, a[0], is zero"});
  to.single = sizeof(real_t<Coefficient>) == sizeof(float);
  to.complex = is_complex<Coefficient>;
  for (std::size_t k = 0; k < length; ++k) {
    to.pairs.push_back(k < b.size() ? convert<cf64>(b[k] / a[0]) : cf64{});
    to.pairs.push_back(k < a.size() && k > 0 ? convert<cf64>(-a[k] / a[0]) : cf64{});
  }
}

template <class Coefficient>
Normalized single_stage(const char* function, std::span<const Coefficient> b, std::span<const Coefficient> a) {
  Normalized stage;
  stage.order = static_cast<int>(std::max(a.size(), b.size())) - 1;
  stage.sections = stage.order <= 2 ? 1 : 0;
  add_stage(function, stage, b, a, 1 + (stage.order <= 2 ? 2 : ceil_div(stage.order, block_steps) * block_steps));
  return stage;
}

}  // namespace

template <class Coefficient>
Factors read_factors(const Evaluation& evaluation, const Coefficients& coefficients) {
  const char* const function = coefficients.function;
  const auto b = read<Coefficient>(evaluation, coefficients.forward);
  if (coefficients.forward.layout.rank() == 2) {
    Normalized cascade;
    cascade.sections = static_cast<int>(b.size() / 6);
    for (std::size_t at = 0; at < b.size(); at += 6)
      add_stage<Coefficient>(function, cascade, {&b[at], 3}, {&b[at + 3], 3}, 3);
    return {{}, cascade};
  }
  const auto a = read<Coefficient>(evaluation, coefficients.feedback);
  const bool has_feedback = std::any_of(a.begin() + 1, a.end(), [](Coefficient c) { return !(c == Coefficient{}); });
  if (has_feedback && b.size() <= a.size() + most_extra_zeros) return {{}, single_stage<Coefficient>(function, b, a)};
  const Normalized numerator = single_stage<Coefficient>(function, b, {a.data(), 1});
  return {numerator, has_feedback ? single_stage<Coefficient>(function, {a.data(), 1}, a) : Normalized{}};
}

template Factors read_factors<float>(const Evaluation&, const Coefficients&);
template Factors read_factors<double>(const Evaluation&, const Coefficients&);
template Factors read_factors<cf32>(const Evaluation&, const Coefficients&);
template Factors read_factors<cf64>(const Evaluation&, const Coefficients&);

bool Normalized::operator==(const Normalized& other) const {
  return sections == other.sections && order == other.order && single == other.single && complex == other.complex &&
         std::memcmp(pairs.data(), other.pairs.data(), pairs.size() * sizeof(cf64)) == 0;
}

int Normalized::feedback_terms() const {
  int terms = 0;
  for (std::size_t at = 1; at < pairs.size(); at += 2) terms += pairs[at] == cf64{} ? 0 : 1;
  return terms;
}

Design::Design(const Evaluation& evaluation, Normalized coefficients) : coefficients_(std::move(coefficients)) {
  const std::vector<cf64>& pairs = coefficients_.pairs;
  if (coefficients_.complex) {
    pairs_ = coefficients_.single ? place(evaluation, narrowed<cf32>(pairs)) : place(evaluation, pairs);
  } else {
    pairs_ =
        coefficients_.single ? place(evaluation, narrowed<float>(pairs)) : place(evaluation, narrowed<double>(pairs));
  }
}

const Transitions& Design::transitions() {
  std::call_once(found_, [&] {
    const Normalized& c = coefficients_;
    transitions_ = find_transitions({c.pairs.data(), c.sections, c.stored_delays()}, c.delays(), c.complex,
                                    c.single ? FLT_EPSILON : DBL_EPSILON, chunk_granule);
  });
  return transitions_;
}

Powers Design::powers(const Evaluation& evaluation) {
  Powers powers = transitions().powers;
  if (!evaluation.on_gpu() || evaluation.dry()) return powers;
  std::call_once(placed_, [&] { entries_ = place(evaluation, transitions_.entries); });
  powers.entries = static_cast<const Expansion<2>*>(entries_->data());
  return powers;
}

Split Design::split(const Evaluation& evaluation, index_t rows, index_t length) {
  const Split whole{.length = length};
  const bool on_gpu = evaluation.on_gpu();
  const index_t size = index_t{coefficients_.delays()} * (coefficients_.complex ? 2 : 1);
  const index_t terms = index_t{coefficients_.feedback_terms()} * (coefficients_.complex ? 2 : 1);
  // Finding the powers should not take much longer than running the filter whole, which a GPU does slowly.
  if (size == 0 || size > most_matrix_size || length < terms * terms * (on_gpu ? 4 : 64)) return whole;

  index_t lanes = lanes_per_thread * evaluation.context().threads();
  if constexpr (has_gpu_backend) {
    if (on_gpu) lanes = lanes_per_multiprocessor * device_properties(evaluation).multiprocessors;
  }
  if (rows * 3 > lanes) return whole;
  const auto power_of_two = [](index_t least) { return static_cast<index_t>(std::bit_ceil<std::uint64_t>(least)); };
  Split split{.length = power_of_two(std::max({ceil_div(length, lanes / rows), chunk_granule, 8 * size}))};
  if (length < 4 * split.length && length < 16 * chunk_granule) return whole;

  // Longer chunks are worth it up to the time of the corrections that warming up saves.
  const Transitions& found = transitions();
  if (found.memory > 0 && found.memory <= std::max<index_t>(split.length, on_gpu ? 512 : 0)) {
    split.warm_up = found.memory;
    split.residue = found.residue;
    split.length = std::max(split.length, power_of_two(found.memory));
  }
  split.level = std::countr_zero<std::uint64_t>(split.length);
  split.chunks = ceil_div(length - split.warm_up, split.length);
  return split.chunks > 1 ? split : whole;
}

}  // namespace weft::detail::iir
