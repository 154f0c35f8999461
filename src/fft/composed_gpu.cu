/// @file
/// The kernels of composed transforms.
#include "fft/back_ends.hpp"
#include "fft/composed.hpp"
#include "kernels/fft/block_fft.hpp"

namespace weft::detail {
namespace {

constexpr int for_each_threads = 256;

template <class Functor>
struct ForEachArguments {
  index_t count;
  Functor functor;
};

template <class Functor>
WEFT_KERNEL(for_each_threads)
for_each_kernel(const ForEachArguments<Functor> arguments) {
  const index_t step = index_t{gridDim.x} * for_each_threads;
  for (index_t index = index_t{blockIdx.x} * for_each_threads + threadIdx.x; index < arguments.count; index += step) {
    arguments.functor(index);
  }
}

struct GpuMachine {
  static PreparedBlockFft prepare(const Evaluation& evaluation, const BlockFftRequest& request) {
    return prepare_block_fft(evaluation, request);
  }

  template <class Real, class Reader, class Writer>
  static void transform(const Evaluation& evaluation, const BlockFft& plan, index_t rows, const Reader& reader,
                        const Writer& writer) {
    launch_block_fft<Real>(evaluation, plan, rows, reader, writer);
  }

  template <class Functor>
  static void for_each(const Evaluation& evaluation, index_t count, const Functor& functor) {
    const index_t blocks = ceil_div<index_t>(lesser(count, max_launch_threads / 2), for_each_threads);
    launch(evaluation, for_each_kernel<Functor>, {blocks, for_each_threads}, {count, functor});
  }
};

}  // namespace

void add_composed_fft(FftSteps& steps, const FftProblem& problem, std::size_t shared_bytes) {
  add_composed_fft_on<GpuMachine>(steps, problem, shared_bytes);
}

}  // namespace weft::detail
