/// @file
/// The kernels of composed transforms.
#include "fft/back_ends.hpp"
#include "fft/composed.hpp"
#include "fft/quickest_kernel.hpp"
#include "gpu/for_each.hpp"
#include "kernels/fft/chirp.hpp"

namespace weft::detail {
namespace {

struct GpuMachine {
  static PreparedBlockFft prepare(const Evaluation& evaluation, const BlockFftRequest& request) {
    return prepare_block_fft(evaluation, request);
  }

  static PreparedChirpFft prepare_chirp(const Evaluation& evaluation, index_t length, std::size_t real_size,
                                        bool inverse) {
    return prepare_chirp_fft(evaluation, length, real_size, inverse);
  }

  template <class Real, class Reader, class Writer>
  static void transform(const Evaluation& evaluation, const ChirpFft& plan, index_t rows, const Reader& reader,
                        const Writer& writer) {
    launch_chirp_fft<Real>(evaluation, plan, rows, reader, writer);
  }

  template <class Real, class Reader, class Writer>
  static void transform(const Evaluation& evaluation, const BlockFft& plan, index_t rows, const Reader& reader,
                        const Writer& writer) {
    launch_block_fft<Real>(evaluation, plan, rows, reader, writer);
  }

  template <class Real, RowForm From, RowForm To>
  static void transform(const Evaluation& evaluation, const BlockFft& plan, index_t rows,
                        const DirectReader<Real, From>& reader, const DirectWriter<Real, To>& writer) {
    launch_quickest_fft<Real>(evaluation, plan, rows, reader, writer);
  }

  template <class Functor>
  static void for_each(const Evaluation& evaluation, index_t count, const Functor& functor) {
    launch_each_index(evaluation, count, functor);
  }
};

}  // namespace

void add_composed_fft(FftSteps& steps, const FftProblem& problem, std::size_t shared_bytes) {
  add_composed_fft_on<GpuMachine>(steps, problem, shared_bytes);
}

}  // namespace weft::detail
