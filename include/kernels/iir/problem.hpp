/// @file
/// A recursive filter, without its types, and the entry to its compiled kernels.
#pragma once

#include "kernels/signal/segment.hpp"

namespace weft::detail::iir {

/// The state of one signal.
struct StateShape {
  index_t stages = 1;
  index_t delays = 0;  ///< In each stage.
};

/// For coefficients of these shapes. They throw if there can be no such filter.
StateShape state_shape(const char* function, const Dims& b, const Dims& a);
StateShape state_shape(const char* function, const Dims& sections);

/// Throws unless `zi` is an initial state for `signal`, in SciPy's form.
void check_state(const char* function, const StateShape& state, const Dims& signal, int axis, const Dims& zi);

/// Coefficients as they were given, in any memory.
struct Coefficients {
  const char* function = "";
  RawTensor forward;     ///< `b`, or a table of sections.
  RawTensor feedback{};  ///< `a`, beside `b`.
};

/// The tensors of one run. Time is their last axis.
struct Signals {
  RawTensor out;  ///< Not empty. It overlaps nothing else.
  Segment in;
  /// The batch's axes, then the stage, then the delay, with any strides. Of rank 0 for a filter at rest.
  RawTensor initial_state{};
  RawTensor final_state{};  ///< Likewise and dense, in a stream.
};

/// From tensors with time along `axis`, and a state in SciPy's form or of rank 0.
Signals signals_along(int axis, const RawTensor& out, const Segment& in, const RawTensor& zi);

/// A filter that is ready to run on one executor. It keeps its working memory from one run to the next.
///
/// A numerator that is long, or alone, is a convolution. What is left of the filter then runs on its result.
class Filter {
 public:
  /// Reads coefficients of this type, whose shapes have been checked. Throws if an a[0] is zero.
  template <class Coefficient>
  static Filter from(const Evaluation& evaluation, const Coefficients& coefficients);

  /// What a stream must keep: samples for the convolution, and the state of the recurrence.
  index_t history() const;
  StateShape state_shape() const;

  /// `Coefficient` is the one that it was made from. `Sample` has its precision, and is complex if that is.
  template <class Sample, class Coefficient>
  void run(const Evaluation& evaluation, const Signals& signals);

 private:
  template <class Sample, class Coefficient>
  void recur(const Evaluation& evaluation, const Signals& signals);

  Handle<Counted> numerator_;  // Each is a `Design`, or null.
  Handle<Counted> recurrence_;
};

}  // namespace weft::detail::iir
