// `synthesize_poly` on a GPU: one kernel if a tile of rows fits on chip with the rows before it, and otherwise the
// rows' inverse DFTs and then a filter.
#include <algorithm>

#include "channelize/gpu_interpolation.hpp"
#include "channelize/gpu_tiling.hpp"
#include "core/dense.hpp"
#include "kernels/fft/problem.hpp"

namespace weft::detail {
namespace {

/// Queues `blocks` blocks, in several launches if need be.
template <class Arguments>
void launch_blocks(const Evaluation& evaluation, void (*kernel)(Arguments), const Grid& grid, Arguments& arguments) {
  const index_t most = max_launch_threads / grid.threads;
  for (arguments.first_block = 0; arguments.first_block < grid.blocks; arguments.first_block += most) {
    const Grid part{lesser(grid.blocks - arguments.first_block, most), grid.threads, grid.shared_bytes};
    launch(evaluation, kernel, part, arguments);
  }
}

template <class Real>
struct FusedSynthesis {
  Interpolation<Real> filter;
  const AlignedComplex<Real>* in = nullptr;
  Steps<index_t> in_steps{};
  index_t row_stride = 0;
  index_t channel_stride = 0;
  TileTransform transform{};  ///< Of the halo, and then the rows of `runs` runs.
  int runs = 0;
  Count period{};
  Divider<std::uint64_t> tiles_per_member{1};
  index_t first_block = 0;
};

template <class Real>
WEFT_DEVICE void fetch_tile(const FusedSynthesis<Real>& a, index_t member, index_t first_row) {
  const Count channels = a.filter.channels;
  const AlignedComplex<Real>* const in = a.in + offsets_at<1>(a.filter.batch, &a.in_steps, member)[0];
  // A thread keeps its channel, so that each row costs it only additions.
  const int lanes = lesser(channels.value, static_cast<int>(blockDim.x));
  const int together = greater(channels.quotient(static_cast<int>(blockDim.x)), 1);
  const int own_row = channels.quotient(static_cast<int>(threadIdx.x));
  const auto least = static_cast<int>(greater<index_t>(-first_row, 0));
  const auto end = static_cast<int>(lesser<index_t>(a.filter.rows - first_row, a.transform.rows));
  WEFT_NO_UNROLL
  for (int channel = static_cast<int>(threadIdx.x) - own_row * lanes; own_row < together && channel < channels.value;
       channel += lanes) {
    const int pitch = a.transform.fft.row_pitch;
    SharedCursor<AlignedComplex<Real>> to(own_row * pitch + a.transform.input_position(channel), together * pitch);
    int row = own_row;
    for (; row < least; row += together) to.next() = {};
    StridedCursor from(in + ((first_row + row) * a.row_stride + channel * a.channel_stride), together * a.row_stride);
    for (; row < end; row += together) start_copy_of_number(&to.next(), &from.next());
  }
  finish_copies_to_shared();
}

template <class Real>
WEFT_KERNEL(max_channel_threads)
fused_synthesis_kernel(const FusedSynthesis<Real> a) {
  const Interpolation<Real>& filter = a.filter;
  const index_t block = a.first_block + blockIdx.x;
  const auto member = static_cast<index_t>(a.tiles_per_member.quotient(block));
  const index_t first_row =
      (block - member * static_cast<index_t>(a.tiles_per_member.divisor)) * a.runs * filter.run_rows();
  fetch_tile(a, member, first_row - filter.halo());
  __syncthreads();
  transform_tile<Real>(a.transform);

  const int channels = filter.channels.value;
  const int pitch = a.transform.fft.row_pitch;
  WEFT_NO_UNROLL
  for (auto item = static_cast<int>(threadIdx.x); item < a.runs * a.period.value;
       item += static_cast<int>(blockDim.x)) {
    const int run = a.period.quotient(item);
    const int place = item - run * a.period.value;
    const int set = filter.decimation.quotient(place);
    const int phase = place - set * filter.decimation.value;
    const int row = run * filter.run_rows() + set;
    if (first_row + row >= filter.rows) return;
    // Value m of an inverse DFT is value -m of the forward one.
    const int negated = a.period.value + channels - filter.rotation - place;
    const int column = a.transform.output_position(negated - filter.channels.quotient(negated) * channels);
    const StagedWindow<Complex<Real>> window{(filter.halo() + row) * pitch + column, filter.sets.value * pitch};
    filter.run(window, pitch, member, (first_row + row) * filter.decimation.value + phase, phase);
  }
}

/// Returns false, having done nothing, if blocks would mostly repeat each other's DFTs or lack rows.
template <class Real>
bool synthesize_in_tiles(const Evaluation& evaluation, const SynthesisProblem& problem, const BatchLoops& batch) {
  constexpr int least_threads = 128;
  const DeviceProperties& device = device_properties(evaluation);
  const index_t channels = problem.bank.channels;
  if (!fits_block_fft(channels, sizeof(Real), device.shared_per_block, 1, true)) return false;
  FusedSynthesis<Real> a{{problem, batch}};
  const Interpolation<Real>& filter = a.filter;
  const PreparedBlockFft prepared = prepare_tile_fft(evaluation, channels, sizeof(Real));
  const auto row_bytes = static_cast<index_t>(sizeof(Complex<Real>)) * prepared.plan.row_pitch;

  // The smallest block, of those that share a multiprocessor evenly, whose tile has more rows of its own than of halo.
  const auto runs_for = [&](int threads) {
    const index_t rows = static_cast<index_t>(shared_bytes_for(device, threads)) / row_bytes;
    return std::min((rows - filter.halo()) / filter.run_rows(), filter.runs_per_member());
  };
  int threads = least_threads;
  while (threads < max_channel_threads && runs_for(threads) * filter.run_rows() <= filter.halo()) threads *= 2;
  const index_t most_runs = runs_for(threads);
  if (most_runs * filter.run_rows() <= filter.halo() || 2 * most_runs * filter.period < threads) return false;
  // A short input is spread over the device, as far as that leaves each thread a run.
  const index_t spread =
      batch.count * filter.runs_per_member() / (device.multiprocessors * max_channel_threads / threads);
  a.runs = static_cast<int>(std::min(most_runs, std::max(spread, ceil_div<index_t>(threads, filter.period))));

  const Layout& in = problem.in.layout;
  a.in = reinterpret_cast<const AlignedComplex<Real>*>(problem.in.first());
  a.in_steps = batch.steps[BatchLoops::operands - 1];
  a.row_stride = in.strides[in.rank() - 2];
  a.channel_stride = in.strides[in.rank() - 1];
  a.transform.fft = prepared.plan;
  const int rows = filter.halo() + a.runs * filter.run_rows();
  share_tile(a.transform, rows, threads);
  a.period = Count(static_cast<int>(filter.period));
  const index_t tiles = ceil_div<index_t>(filter.runs_per_member(), a.runs);
  a.tiles_per_member = Divider<std::uint64_t>(tiles);
  evaluation.note(Message{"kernel: fused synthesis, ", channels, " channels, tiles of ", a.transform.rows, " rows"});
  const Grid grid{batch.count * tiles, threads, static_cast<std::size_t>(rows * row_bytes)};
  launch_blocks(evaluation, fused_synthesis_kernel<Real>, grid, a);
  return true;
}

constexpr int filter_threads = 256;

/// One member's u in memory, with zeros before and after it.
template <class Real>
struct RowWindow {
  using Offset = index_t;
  const AlignedComplex<Real>* values;
  std::uint64_t length;
  index_t origin;
  index_t step;

  template <int N>
  WEFT_DEVICE void read(Complex<Real>* to, index_t offset) const {
    index_t n = opaque(origin + offset);
    StridedCursor cursor(values + n, step);
    WEFT_UNROLL
    for (int k = 0; k < N; ++k, n += step) {
      const AlignedComplex<Real>& stored = cursor.next();
      AlignedComplex<Real> value{};
      if (static_cast<std::uint64_t>(n) < length) value = stored;
      to[k] = value.value;
    }
  }
};

template <class Real>
struct FilterOnly {
  Interpolation<Real> filter;
  const AlignedComplex<Real>* u = nullptr;  ///< Dense.
  Divider<std::uint64_t> channels{1};
  Divider<std::uint64_t> decimation{1};
  index_t runs = 0;  ///< In all.
  Divider<std::uint64_t> runs_per_member{1};
  Count strip{};  ///< A block takes this many neighbouring samples of a period, in a few runs.
  int runs_per_block = 0;
  Divider<std::uint64_t> strips{1};
  index_t first_block = 0;
};

template <class Real>
WEFT_KERNEL_RESIDENT(filter_threads, max_channel_threads / filter_threads)
filter_kernel(const FilterOnly<Real> a) {
  const Interpolation<Real>& filter = a.filter;
  const int channels = filter.channels.value;
  const index_t block = a.first_block + blockIdx.x;
  const auto block_row = static_cast<index_t>(a.strips.quotient(block));
  const int run_in_block = a.strip.quotient(static_cast<int>(threadIdx.x));
  const index_t place =
      (block - block_row * static_cast<index_t>(a.strips.divisor) - run_in_block) * a.strip.value + threadIdx.x;
  const index_t run = block_row * a.runs_per_block + run_in_block;
  if (run_in_block >= a.runs_per_block || run >= a.runs || place >= filter.period) return;

  const auto member = static_cast<index_t>(a.runs_per_member.quotient(run));
  const index_t first =
      (run - member * static_cast<index_t>(a.runs_per_member.divisor)) * filter.run_length * filter.period + place;
  const auto row = static_cast<index_t>(a.decimation.quotient(first));
  if (row >= filter.rows) return;
  const index_t turned = filter.rotation + place;
  const index_t column = turned - static_cast<index_t>(a.channels.quotient(turned)) * channels;
  const index_t length = filter.rows * channels;
  const RowWindow<Real> window{a.u + member * length, static_cast<std::uint64_t>(length), row * channels + column,
                               index_t{filter.sets.value} * channels};
  filter.run(window, channels, member, first, static_cast<int>(first - row * filter.decimation.value));
}

template <class Real>
void filter_rows(const Evaluation& evaluation, const SynthesisProblem& problem, const BatchLoops& batch,
                 const RawTensor& u) {
  constexpr index_t least_strip = 32;
  const ChannelBank& bank = problem.bank;
  FilterOnly<Real> a{{problem, batch}};
  const Interpolation<Real>& filter = a.filter;
  a.u = reinterpret_cast<const AlignedComplex<Real>*>(u.first());
  a.channels = Divider<std::uint64_t>(bank.channels);
  a.decimation = Divider<std::uint64_t>(bank.decimation);
  a.runs = batch.count * filter.runs_per_member();
  a.runs_per_member = Divider<std::uint64_t>(filter.runs_per_member());
  // Neighbouring runs share rows if the period is short. If it is long, only samples of one period do.
  const index_t period = filter.period;
  const index_t places = lesser(period, problem.rows() * bank.decimation);
  const index_t runs_together = filter.sets.value <= 8 ? lesser<index_t>(a.runs, filter_threads / least_strip) : 1;
  const index_t wanted =
      places <= 2 * least_strip ? places : lesser(places, filter_threads / runs_together / least_strip * least_strip);
  a.strip = Count(static_cast<int>(wanted));
  a.runs_per_block = filter_threads / a.strip.value;
  a.strips = Divider<std::uint64_t>(ceil_div(places, wanted));

  evaluation.note({"kernel: synthesis filter, ", bank.channels, " channels, period ", period});
  const Grid grid{ceil_div<index_t>(a.runs, a.runs_per_block) * ceil_div(places, wanted), filter_threads};
  launch_blocks(evaluation, filter_kernel<Real>, grid, a);
}

}  // namespace

template <class Real>
void synthesize(const GpuEvaluation& evaluation, const SynthesisProblem& problem) {
  const BatchLoops batch({problem.out}, {&problem.out.layout}, {&problem.in.layout, 2});
  if (synthesize_in_tiles<Real>(evaluation, problem, batch)) return;
  const Dims& shape = problem.in.layout.shape;
  const char* const function = evaluation.function();
  const Temporary u(evaluation, shape, sizeof(Complex<Real>), "the rows' inverse DFTs");
  evaluation.use(u, Access::write);
  const FftAxis last_axis{-1, {}};
  run_fft(evaluation, specify_fft(function, FftKind::inverse, sizeof(Real), shape, {last_axis}, Norm::forward), u,
          problem.in);
  filter_rows<Real>(evaluation, problem, batch, u);
}

template void synthesize<float>(const GpuEvaluation&, const SynthesisProblem&);
template void synthesize<double>(const GpuEvaluation&, const SynthesisProblem&);

}  // namespace weft::detail
