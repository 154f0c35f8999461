/// @file
/// Filtering a signal that arrives in chunks.
#pragma once

#include "dsl/executors.hpp"
#include "dsl/segments.hpp"

namespace weft {
namespace detail {

/// Throws unless a chunk's leading axes are those of the stream's `history`.
void check_chunk(const char* name, const Dims& chunk, const Dims& history);

/// Throws unless `room` is `outputs` but for having as many or more along `time_axis`.
void check_room(const char* name, const Dims& room, const Dims& outputs, int time_axis);

/// Throws during a capture, whose replays would not advance the stream.
void check_not_captured(const char* name);

/// The values of `h`, which may be a tensor in any memory, as `T`s in a new tensor of the executor's.
template <class T, class Exec, class H>
Tensor<T, H::rank> kept_copy(const Exec& exec, const H& h) {
  const auto kept = exec.template empty<T>(h.shape());
  if constexpr (is_stored<H>) {
    exec.assign(kept, exec.copy(h));
  } else {
    exec.assign(kept, h);
  }
  return kept;
}

template <class Filter, class... Arguments>
concept Starts = requires(Filter& filter, const Arguments&... arguments) { filter.start(arguments...); };

}  // namespace detail

/// What the streaming filters share. Time is the last axis of a chunk, and the others are a batch.
///
/// However a signal is cut into chunks, the outputs of `process` followed by those of `flush` are the one-shot
/// function's result, to rounding. The first chunk fixes the batch's shape. After an error, the stream is unchanged.
/// One thread at a time may use a stream.
/// @ingroup streaming
//
// A `Filter` has:
// - `name`, `sample_type` (float, double, `cf32` or `cf64`), `value_type` and `output_rank`;
// - `history()`, the most samples before a chunk that its outputs read;
// - `ready(n)`, how many outputs the first `n` samples settle, and `total(n)`, how many a signal of `n` has;
// - `output_shape(shape)`, from the shape of a chunk with the count of outputs in place of its length;
// - `run(evaluation, out, segment)`, where `out` is checked, is not empty and does not overlap the segment;
// - if it has state of its own, `start(executor, shape)`, which is called before a stream's first chunk.
template <class Exec, class Filter, int Rank>
class Streaming {
  static_assert(Rank >= 1, "weft: a stream's chunks need a time axis");

 public:
  using sample_type = typename Filter::sample_type;        ///< What chunks are converted to.
  using value_type = typename Filter::value_type;          ///< The type of an output.
  using Output = Tensor<value_type, Filter::output_rank>;  ///< Outputs, with time on the same axis as in a chunk.

  /// @cond
  // A copy would share the history.
  Streaming(const Streaming&) = delete;
  Streaming& operator=(const Streaming&) = delete;
  Streaming(Streaming&&) noexcept = default;
  Streaming& operator=(Streaming&&) noexcept = default;
  ~Streaming() = default;
  /// @endcond

  /// The samples taken since the stream began.
  index_t position() const { return position_; }

  /// Exactly how many outputs the next chunk gives, if it has this many samples.
  index_t outputs_for(index_t samples) const {
    if (samples < 0 || samples > most_samples - position_) {
      detail::fail(Filter::name, {"a stream at sample ", position_, " cannot take ", samples, " more"});
    }
    return filter_.ready(position_ + samples) - outputs_;
  }

  /// Exactly how many outputs `flush` would give now.
  index_t outputs_on_flush() const { return position_ > 0 ? filter_.total(position_) - outputs_ : 0; }

  /// Takes the next chunk, of any length, and returns the outputs that it completes in a new tensor.
  template <Expression X>
  Output process(const X& chunk) {
    check_type<X>();
    return process(empty_output(chunk.shape(), outputs_for(chunk.shape()[time_axis])), chunk);
  }

  /// The same into the start of `room`, whose filled part is returned. In steady state it allocates nothing: only the
  /// first chunks of a new size may allocate a plan or working memory, which is then kept.
  template <Expression X>
  Output process(const Output& room, const X& chunk) {
    check_type<X>();
    const index_t samples = chunk.shape()[time_axis];
    const index_t count = outputs_for(samples);
    if (position_ > 0) detail::check_chunk(Filter::name, chunk.shape(), history_.shape());
    const Output out = filled_part(room, chunk.shape(), count);
    auto evaluation = new_evaluation();
    evaluation.use(detail::raw(out), detail::Access::write);
    detail::HeldSegment segment = detail::segment_of<sample_type>(evaluation, chunk);
    if (position_ == 0) start(evaluation, chunk.shape());
    if (samples == 0) return out;
    continue_stream(evaluation, segment);
    evaluation.use(detail::raw(next_history_), detail::Access::write);
    detail::keep_history<sample_type>(evaluation, detail::raw(next_history_), segment);
    run(evaluation, out, segment);
    std::swap(history_, next_history_);
    position_ += samples;
    outputs_ += count;
    return out;
  }

  /// Ends the signal, and returns its remaining outputs in a new tensor. The next chunk begins a new stream.
  Output flush() { return flush(empty_output(history_.shape(), outputs_on_flush())); }

  /// The same into the start of `room`, whose filled part is returned.
  Output flush(const Output& room) {
    if (position_ == 0) return first_along_time(room, 0);
    const Output out = filled_part(room, history_.shape(), outputs_on_flush());
    auto evaluation = new_evaluation();
    evaluation.use(detail::raw(out), detail::Access::write);
    detail::Segment segment{detail::raw(first_along_time(history_, 0))};
    continue_stream(evaluation, segment);
    run(evaluation, out, segment);
    reset();
    return out;
  }

  /// Forgets the signal so far. The next chunk begins a new stream.
  void reset() { position_ = outputs_ = 0; }

 protected:
  /// @cond
  Streaming(const Exec& exec, Filter filter) : exec_(exec), filter_(std::move(filter)) {}

  const Filter& filter() const { return filter_; }
  /// @endcond

 private:
  static constexpr int time_axis = Rank - 1;
  static constexpr index_t most_samples = index_t{1} << 62U;

  template <class X>
  static void check_type() {
    static_assert(X::rank == Rank, "weft: a chunk must have the rank that the stream was declared with");
    static_assert(detail::Convertible<sample_type, typename X::value_type>,
                  "weft: a stream of real samples cannot take a complex chunk");
  }

  template <class T, int R>
  static Tensor<T, R> first_along_time(const Tensor<T, R>& tensor, index_t count) {
    Shape<R> shape = tensor.shape();
    shape[time_axis] = count;
    return {tensor.data(), shape, tensor.strides(), tensor.buffer()};
  }

  decltype(std::declval<Exec>().start("")) new_evaluation() {
    detail::check_not_captured(Filter::name);
    auto evaluation = exec_.start(Filter::name);
    evaluation.borrow_from(spares_);
    return evaluation;
  }

  auto output_shape(Shape<Rank> shape, index_t count) const {
    shape[time_axis] = count;
    return filter_.output_shape(shape);
  }

  Output empty_output(const Shape<Rank>& shape, index_t count) const {
    return exec_.template empty<value_type>(output_shape(shape, count));
  }

  Output filled_part(const Output& room, const Shape<Rank>& shape, index_t count) const {
    detail::check_room(Filter::name, room.shape(), output_shape(shape, count), time_axis);
    return first_along_time(room, count);
  }

  void start(const detail::Evaluation& evaluation, Shape<Rank> shape) {
    if constexpr (detail::Starts<Filter, Exec, Shape<Rank>>) filter_.start(exec_, shape);
    shape[time_axis] = filter_.history();
    if (history_.shape() != shape || !history_.buffer()) {
      const auto next = exec_.template empty<sample_type>(shape);
      history_ = exec_.template empty<sample_type>(shape);
      next_history_ = next;
    }
    evaluation.use(detail::raw(history_), detail::Access::write);
    evaluation.clear(detail::raw(history_));
  }

  void continue_stream(const detail::Evaluation& evaluation, detail::Segment& segment) const {
    segment.history = detail::raw(history_);
    segment.position = position_;
    segment.first_output = outputs_;
    evaluation.use(segment.history, detail::Access::read);
  }

  template <class Run>
  void run(Run& evaluation, const Output& out, const detail::Segment& segment) {
    if (out.size() == 0) return;
    if (!detail::may_overlap(detail::raw(out), segment.block)) return filter_.run(evaluation, out, segment);
    const auto result = detail::temporary<value_type>(evaluation, out.shape(), "a result that overlaps its inputs");
    filter_.run(evaluation, result, segment);
    evaluation.copy(detail::raw(out), detail::raw(result));
  }

  Exec exec_;
  Filter filter_;
  Tensor<sample_type, Rank> history_;
  Tensor<sample_type, Rank> next_history_;  // Swapped in once a chunk has succeeded.
  detail::Spares spares_;
  index_t position_ = 0;
  index_t outputs_ = 0;
};

}  // namespace weft
