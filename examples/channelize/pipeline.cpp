// The signal processing. It is written once, and `weft_sources` compiles it for the CPU and for the GPU.
//
// Three blocks are under way at once, each with a thread. On a GPU, copies have streams of their own:
//
//     block n + 1    read
//     block n        copy to the device as it is stored, convert, channelize, and sum the power
//     block n - 1    copy from the device, and write
#include "channelize/pipeline.hpp"

#include <algorithm>
#include <bit>
#include <future>
#include <thread>

#include "common/ferry.hpp"
#include "common/memory.hpp"
#include "common/progress.hpp"
#include "common/text.hpp"
#include "dsl/channelize.hpp"
#include "dsl/filter_design.hpp"
#include "dsl/functions.hpp"
#include "dsl/operators.hpp"
#include "dsl/reductions.hpp"
#include "dsl/views.hpp"

namespace app {
namespace {

using namespace weft;

constexpr double stopband_decibels = 80;

/// A low-pass filter with a gain of 1, which falls to a half midway between two channels.
Tensor<float, 1> prototype(const Bank& bank) {
  if (bank.channels == 1) return Host{}.eval(ones<float>({1}));
  const auto window = kaiser(bank.taps, kaiser_beta(stopband_decibels));
  return Host{}.eval(firwin<float>(window, 1 / static_cast<double>(bank.channels)));
}

/// `Sample` is float or `cf32`.
template <class Exec, class Sample>
class Pipeline {
 public:
  Pipeline(const Exec& exec, Recording& recording, const Bank& bank, index_t block_rows, OutputFile* array)
      : exec_(exec),
        recording_(recording),
        bank_(bank),
        block_rows_(block_rows),
        columns_(array != nullptr ? bank.channels : bank.shown()),
        channelizer_(exec, prototype(bank), bank.channels, bank.decimation,
                     columns_ < bank.channels ? Channels::non_negative : Channels::all),
        parts_(exec.template empty<float>({block_parts()})),
        inputs_{{exec, block_parts() * part_bytes()}, {exec, block_parts() * part_bytes()}} {
    if (array == nullptr) return;
    const auto length = recording.length();
    writer_.emplace(*array, Shape<1>{columns_}, length ? std::optional(bank.rows_for(*length)) : std::nullopt);
  }

  void run(Survey& survey, Progress& progress) {
    // Without a writer, the rows stay where they are.
    const index_t block_outputs = block_rows_ * columns_;
    const Ferry<Exec, cf32> outputs[2]{{exec_, writer_ ? block_outputs : 0}, {exec_, writer_ ? block_outputs : 0}};
    const auto unwritten = exec_.template empty<cf32>({writer_ ? 0 : block_outputs});

    const auto read = [this](int slot) {
      return std::async(std::launch::async,
                        [this, slot] { return recording_.read(inputs_[slot].here(), block_rows_ * bank_.decimation); });
    };
    // The longer the waterfall's lines are from the start, the more summing is left to the executor.
    if (const auto length = recording_.length()) survey.prepare(bank_.rows_for(*length));
    std::future<void> writing;
    std::future<index_t> reading = read(0);
    index_t samples = 0;
    for (int slot = 0;; slot = 1 - slot) {
      const index_t count = reading.get();
      samples += count;
      // Zeros follow the recording, until its last sample has reached the middle of the filter.
      const index_t rows = std::min(block_rows_, bank_.rows_for(samples + bank_.delay()) - survey.rows());
      if (rows == 0) break;
      reading = read(1 - slot);

      inputs_[slot].send(count * recording_.encoding().parts() * part_bytes());
      const auto result = recast<cf32, 2>(writer_ ? outputs[slot].there() : unwritten, {rows, columns_});
      channelizer_.process(result, decode(inputs_[slot].there(), count, rows * bank_.decimation));
      if (writer_ && count > 0) {
        if (writing.valid()) writing.get();
        writing = std::async(std::launch::async,
                             [this, &ferry = outputs[slot], count] { write_block(ferry, bank_.rows_for(count)); });
      } else if (writing.valid()) {
        writing.get();
      }
      measure(result, survey);
      progress.update(static_cast<double>(samples), recording_.length());
    }
    if (writing.valid()) writing.get();
    if (writer_) writer_->finish();
  }

 private:
  index_t block_parts() const { return block_rows_ * bank_.decimation * recording_.encoding().parts(); }
  index_t part_bytes() const { return recording_.encoding().unpacked_bytes(); }

  /// The `count` samples in `bytes`, and then zeros up to `length`.
  Tensor<Sample, 1> decode(const Tensor<std::uint8_t, 1>& bytes, index_t count, index_t length) const {
    const Encoding& encoding = recording_.encoding();
    const index_t parts = encoding.parts();
    const auto floats = encoding.is_narrow() ? parts_ : recast<float, 1>(bytes, {block_parts()});
    if (encoding.is_narrow()) {
      const auto to = recast<float, 1>(floats, {count * parts});
      if (encoding.part_bytes == 1) widen<std::uint8_t>(to, bytes);
      if (encoding.part_bytes == 2) widen<std::uint16_t>(to, bytes);
    }
    if (length > count) exec_.assign(slice(floats, range(count * parts, length * parts)), 0.F);
    return recast<Sample, 1>(floats, {length});
  }

  /// Flipping the sign bit makes a signed integer unsigned, so one kernel serves both.
  template <class Unsigned>
  void widen(const Tensor<float, 1>& to, const Tensor<std::uint8_t, 1>& bytes) const {
    const Encoding& encoding = recording_.encoding();
    const auto flip = static_cast<Unsigned>(encoding.kind == 'i' ? 1U << (8 * sizeof(Unsigned) - 1) : 0);
    const auto stored = astype<float>(recast<Unsigned, 1>(bytes, to.shape()) ^ flip);
    exec_.assign(to, (stored - static_cast<float>(encoding.zero + flip)) * static_cast<float>(encoding.scale));
  }

  /// Sums the power over groups of rows where it lies, so that little of it travels.
  void measure(const Tensor<cf32, 2>& result, Survey& survey) {
    const index_t rows = result.shape()[0];
    const index_t shown = bank_.shown();
    const index_t most = survey.prepare(rows);
    for (index_t done = 0; done < rows;) {
      const index_t size = std::min(most, rows - done);
      const index_t count = (rows - done) / size;
      const Tensor<cf32, 3> groups(result.data() + done * columns_, {count, size, shown},
                                   {size * columns_, columns_, 1}, result.buffer());
      sums_.resize(count * shown);
      const Shape<2> shape{count, shown};
      exec_.copy(view(sums_.data(), shape), exec_.eval(sum(abs2(groups), {1})));
      for (index_t i = 0; i < count; ++i) survey.add(sums_.data() + i * shown, size);
      done += count * size;
    }
  }

  void write_block(const Ferry<Exec, cf32>& ferry, index_t rows) {
    ferry.fetch(rows * columns_);
    const Shape<2> shape{rows, columns_};
    if (writer_) writer_->append(view(ferry.here(), shape));
  }

  Exec exec_;
  Recording& recording_;
  Bank bank_;
  index_t block_rows_;
  index_t columns_;
  Channelizer<Exec, Sample> channelizer_;
  Tensor<float, 1> parts_;
  Ferry<Exec, std::uint8_t> inputs_[2];
  std::vector<float> sums_;
  std::optional<NpyWriter<cf32, 2>> writer_;
};

/// A power of two, so that blocks line up with the survey's groups. A block has about `values` samples or outputs.
index_t rows_per_block(const Recording& recording, const Bank& bank, index_t values) {
  constexpr index_t most_values = 1 << 24;
  const index_t row = std::max(bank.channels, bank.decimation);
  // A block that is not much longer than the filter would spend its time on the history.
  const index_t rows = std::max<index_t>(std::clamp(8 * bank.taps, values, most_values) / row, 1);
  const auto length = recording.length();
  const index_t needed = length ? bank.rows_for(*length + bank.delay()) : rows;
  return static_cast<index_t>(std::min(std::bit_floor<std::uint64_t>(rows), std::bit_ceil<std::uint64_t>(needed)));
}

template <class Exec>
void run_on(const Exec& exec, index_t block_values, Recording& recording, const Bank& bank, Survey& survey,
            OutputFile* array, Progress& progress) {
  const index_t rows = rows_per_block(recording, bank, block_values);
  if (bank.complex) return Pipeline<Exec, cf32>(exec, recording, bank, rows, array).run(survey, progress);
  Pipeline<Exec, float>(exec, recording, bank, rows, array).run(survey, progress);
}

/// Starting a GPU takes longer than the CPU needs for a short recording.
bool repays_a_gpu(const Recording& recording, const Bank& bank, int threads) {
  const double outputs_per_sample = static_cast<double>(bank.channels) / static_cast<double>(bank.decimation);
  const auto length = recording.length();
  return !length || static_cast<double>(*length) * outputs_per_sample > 1e8 * threads;
}

}  // namespace

Effort channelize(Recording& recording, const Bank& bank, Device device, Survey& survey, OutputFile* array) {
  constexpr double bytes_per_tap = 48;  // the design in double, the bank's copies, and two histories
  require_memory(bytes_per_tap * static_cast<double>(bank.taps), text("a filter of ", bank.taps, " taps"));
  Progress progress("channelizing");
  const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  const int readers = std::clamp(cores / 8, 1, 8);
  // Threads that compute wait for each other, so all slow down if one must share its core with reading or writing.
  const int spare_cores = cores > 4 ? cores - readers - 1 : Host{}.threads();
  const Host cpu(std::min(Host{}.threads(), spare_cores));
  if ((device == Device::gpu || repays_a_gpu(recording, bank, cpu.threads())) && wants_gpu(device)) {
    recording.use_threads(std::clamp(cores / 2, 1, 8));
    run_on(Gpu{}, 1 << 23, recording, bank, survey, array, progress);
    return {"GPU", progress.seconds()};
  }
  recording.use_threads(readers);
  run_on(cpu, std::min(index_t{cpu.threads()} << 18, index_t{1} << 23), recording, bank, survey, array, progress);
  return {"CPU", progress.seconds()};
}

}  // namespace app
