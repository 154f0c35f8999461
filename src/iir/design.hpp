/// @file
/// All that is worked out once for a set of coefficients.
#pragma once

#include <mutex>
#include <vector>

#include "iir/chunks.hpp"

namespace weft::detail::iir {

/// Coefficients that have been divided by a[0] and rounded, and are laid out as a `Recurrence` reads them.
struct Normalized {
  std::vector<cf64> pairs;
  int sections = 0;
  int order = 2;  ///< Of a stage.
  bool single = false;
  bool complex = false;

  /// Bit for bit, so that a NaN equals itself.
  bool operator==(const Normalized& other) const;

  int stages() const { return greater(sections, 1); }
  int delays() const { return stages() * order; }
  int stored_delays() const { return sections > 0 ? 2 * sections : static_cast<int>(pairs.size() / 2 - 1); }

  /// The coefficients a[k] past the first that are not zero.
  int feedback_terms() const;
};

/// A filter as a convolution and then a recurrence. One of them may have no pairs, and is then left out.
struct Factors {
  Normalized numerator;
  Normalized recurrence;
};

/// Throws if an a[0] is zero.
template <class Coefficient>
Factors read_factors(const Evaluation& evaluation, const Coefficients& coefficients);

class Design : public Counted {
 public:
  Design(const Evaluation& evaluation, Normalized coefficients);

  const Normalized& coefficients() const { return coefficients_; }

  /// In the executor's memory.
  template <class Coefficient>
  Recurrence<Coefficient> recurrence() const {
    return {static_cast<const Coefficient*>(pairs_->data()), coefficients_.sections, coefficients_.stored_delays()};
  }

  /// The coefficients b[k] of a single stage, in the executor's memory.
  RawTensor numerator(index_t element_size) const {
    return {pairs_->data(), element_size, {Shape<1>{coefficients_.order + 1}, Shape<1>{2}}, pairs_.get()};
  }

  /// How to cut rows so that the executor is busy.
  Split split(const Evaluation& evaluation, index_t rows, index_t length);

  /// In the executor's memory. Only for a split into several chunks.
  Powers powers(const Evaluation& evaluation);

 private:
  const Transitions& transitions();

  Normalized coefficients_;
  Handle<Buffer> pairs_;
  std::once_flag found_;
  Transitions transitions_;
  std::once_flag placed_;
  Handle<Buffer> entries_;
};

}  // namespace weft::detail::iir
