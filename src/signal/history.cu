#include "kernels/gpu/launch.hpp"
#include "kernels/gpu/portability.hpp"
#include "signal/history.hpp"

namespace weft::detail {
namespace {

constexpr int threads = 256;
constexpr index_t most_blocks = 1 << 16;

template <class T>
WEFT_KERNEL(threads)
history_kernel(const HistoryUpdate<T> a) {
  const index_t count = a.rows.count() * a.length;
  for (index_t i = index_t{blockIdx.x} * threads + threadIdx.x; i < count; i += index_t{gridDim.x} * threads) {
    a.keep(a.rows[i / a.length], i % a.length);
  }
}

}  // namespace

template <class T>
void update_on_gpu(const Evaluation& evaluation, const HistoryUpdate<T>& update) {
  const index_t blocks = ceil_div<index_t>(update.rows.count() * update.length, threads);
  launch(evaluation, history_kernel<T>, {lesser(blocks, most_blocks), threads}, update);
}

template void update_on_gpu(const Evaluation&, const HistoryUpdate<float>&);
template void update_on_gpu(const Evaluation&, const HistoryUpdate<double>&);
template void update_on_gpu(const Evaluation&, const HistoryUpdate<cf32>&);
template void update_on_gpu(const Evaluation&, const HistoryUpdate<cf64>&);

}  // namespace weft::detail
