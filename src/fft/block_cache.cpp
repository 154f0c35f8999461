/// @file
/// Block FFT plans with their twiddles on the GPU.
#include "core/context.hpp"
#include "fft/block_plan.hpp"
#include "fft/plan_cache.hpp"

namespace weft::detail {
namespace {

struct CachedBlockFft : PreparedBlockFft {
  CachedBlockFft(const BlockFftRequest& request, const Evaluation& evaluation)
      : PreparedBlockFft{plan_block_fft(request), {}} {
    request.real_size == sizeof(float) ? upload<float>(evaluation) : upload<double>(evaluation);
  }

  template <class Real>
  void upload(const Evaluation& evaluation) {
    const std::vector<AlignedComplex<Real>> values = twiddle_table<Real>(plan);
    if (values.empty()) return;
    table = evaluation.temporary(Shape<1>{std::ssize(values)}, sizeof values[0], "twiddles");
    Stream& stream = evaluation.context().stream();
    stream.transfer(evaluation.function(), table->data(), values.data(), values.size() * sizeof values[0]);
    stream.synchronize(evaluation.function());
    plan.twiddles = table->data();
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

}  // namespace weft::detail
