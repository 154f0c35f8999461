#include "gpu/for_each.hpp"
#include "signal/history.hpp"

namespace weft::detail {
namespace {

template <class T>
struct KeepSample {
  HistoryUpdate<T> update;

  WEFT_DEVICE void operator()(index_t i) const { update.keep(update.rows[i / update.length], i % update.length); }
};

}  // namespace

template <class T>
void update_on_gpu(const Evaluation& evaluation, const HistoryUpdate<T>& update) {
  const KeepSample<T> keep{update};
  launch_each_index(evaluation, update.rows.count() * update.length, keep);
}

template void update_on_gpu(const Evaluation&, const HistoryUpdate<float>&);
template void update_on_gpu(const Evaluation&, const HistoryUpdate<double>&);
template void update_on_gpu(const Evaluation&, const HistoryUpdate<cf32>&);
template void update_on_gpu(const Evaluation&, const HistoryUpdate<cf64>&);

}  // namespace weft::detail
