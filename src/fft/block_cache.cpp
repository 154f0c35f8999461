/// @file
/// Block FFT plans with their twiddles on the GPU.
#include "core/context.hpp"
#include "fft/block_plan.hpp"
#include "fft/plan_cache.hpp"

namespace weft::detail {
namespace {

/// Null for no values.
template <class Value>
Handle<Buffer> uploaded(const Evaluation& evaluation, const std::vector<Value>& values) {
  if (values.empty()) return {};
  Handle<Buffer> table = evaluation.temporary(Shape<1>{std::ssize(values)}, sizeof(Value), "twiddles");
  Stream& stream = evaluation.context().stream();
  stream.transfer(evaluation.function(), table->data(), values.data(), values.size() * sizeof(Value));
  stream.synchronize(evaluation.function());
  return table;
}

struct CachedBlockFft : PreparedBlockFft {
  CachedBlockFft(const BlockFftRequest& request, const Evaluation& evaluation)
      : PreparedBlockFft{plan_block_fft(request), {}} {
    table = request.real_size == sizeof(float) ? uploaded(evaluation, twiddle_table<float>(plan))
                                               : uploaded(evaluation, twiddle_table<double>(plan));
    if (table.get() != nullptr) plan.twiddles = table->data();
  }
};

struct ChirpRequest {
  index_t length;
  std::size_t real_size;
  bool inverse;

  bool operator==(const ChirpRequest&) const = default;
};

struct CachedChirpFft : PreparedChirpFft {
  CachedChirpFft(const ChirpRequest& request, const Evaluation& evaluation)
      : PreparedChirpFft{plan_chirp_fft(request.length), {}, {}} {
    const PreparedPowerOfTwoFft inner = prepare_power_of_two_fft(evaluation, plan.inner.length(), request.real_size);
    plan.inner = inner.plan;
    twiddles = inner.table;
    table = request.real_size == sizeof(float)
                ? uploaded(evaluation, chirp_table<float>(plan, request.inverse, evaluation.function()))
                : uploaded(evaluation, chirp_table<double>(plan, request.inverse, evaluation.function()));
    plan.spectrum = table->data();
    plan.chirp = static_cast<const char*>(plan.spectrum) + 2 * request.real_size * plan.inner.length();
  }
};

}  // namespace

PreparedBlockFft prepare_block_fft(const Evaluation& evaluation, const BlockFftRequest& request) {
  if (evaluation.dry()) return {plan_block_fft(request), {}};
  return *evaluation.context().cache<PlanCache<BlockFftRequest, CachedBlockFft>>().get(request, evaluation);
}

PreparedPowerOfTwoFft prepare_power_of_two_fft(const Evaluation& evaluation, index_t length, std::size_t real_size) {
  PowerOfTwoFft plan = power_of_two_plan(length);
  const PreparedBlockFft general =
      prepare_block_fft(evaluation, {.length = plan.length(),
                                     .real_size = real_size,
                                     .shared_bytes = device_properties(evaluation).shared_per_block,
                                     .sixteens = true});
  plan.twiddles = general.plan.twiddles;
  return {plan, general.table};
}

PreparedChirpFft prepare_chirp_fft(const Evaluation& evaluation, index_t length, std::size_t real_size, bool inverse) {
  if (evaluation.dry()) return {plan_chirp_fft(length), {}, {}};
  const ChirpRequest request{length, real_size, inverse};
  return *evaluation.context().cache<PlanCache<ChirpRequest, CachedChirpFft>>().get(request, evaluation);
}

}  // namespace weft::detail
