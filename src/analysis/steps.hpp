/// @file
/// The forms of `for_each_index` that the host vectorises.
#pragma once

#include "core/dense.hpp"
#include "gpu/for_each.hpp"
#include "kernels/core/divider.hpp"
#include "kernels/gpu/portability.hpp"
#include "kernels/host/isa.hpp"

namespace weft::detail::analysis {

/// `for_each_index` for a step with loops of its own for the host to vectorise, which costs as much as `weight`
/// elements.
template <class Step>
void run_vector_step(const Evaluation& evaluation, index_t count, index_t weight, const Step& step) {
  if (run_unless_on_host(evaluation, Step::name, count, step)) return;
  share_among_threads(evaluation, count, weight, [&](index_t first, index_t last) {
    Multiversioned<run_range<Step>>::best()(&step, first, last);
  });
}

/// A group of elements that go through a loop of unknown length together: vectors on the host, and a few independent
/// chains in each of a GPU's threads.
struct Lanes {
  static constexpr int on_host = 64;
  static constexpr int on_gpu = 4;
  static constexpr int count = WEFT_DEVICE_PASS ? on_gpu : on_host;

  /// Calls `visit(lane, index)` for the group's elements that lie below `size`.
  template <class Visit>
  static WEFT_INLINE void for_elements(index_t group, index_t size, const Visit& visit) {
#if WEFT_DEVICE_PASS
    const index_t member = group & (shuffle_threads - 1);
    const index_t first = (group - member) * count + member;
    WEFT_UNROLL
    for (int lane = 0; lane < count; ++lane) {
      if (first + lane * shuffle_threads < size) visit(lane, first + lane * shuffle_threads);
    }
#else
    const index_t first = group * count;
    const index_t live = size - first;
    if (live >= count) {
      WEFT_SIMD
      for (index_t lane = 0; lane < count; ++lane) visit(lane, first + lane);
    } else {
      for (index_t lane = 0; lane < live; ++lane) visit(lane, first + lane);
    }
#endif
  }

  template <class Visit>
  static WEFT_INLINE void for_all(const Visit& visit) {
    WEFT_UNROLL
    for (int lane = 0; lane < count; ++lane) visit(lane);
  }
};

/// Calls `step(group)` for the groups of `Lanes` that cover `size` elements, each of which costs `weight`.
template <class Step>
void run_in_lanes(const Evaluation& evaluation, index_t size, index_t weight, const Step& step) {
  const index_t groups = evaluation.on_gpu()
                             ? ceil_div<index_t>(size, index_t{Lanes::on_gpu} * shuffle_threads) * shuffle_threads
                             : ceil_div<index_t>(size, Lanes::on_host);
  run_vector_step(evaluation, groups, weight * Lanes::on_host, step);
}

template <class Step>
struct InRows {
  static constexpr const char* name = Step::name;
  Step step;
  index_t length;
  Divider<std::uint64_t> places;  ///< The length, or 1 if that is 0.

  WEFT_INLINE void operator()(index_t flat) const {
    const auto row = static_cast<index_t>(places.quotient(flat));
    const index_t i = flat - row * static_cast<index_t>(places.divisor);
    if (i < length) step(row, i);
    if (i == 0) step.ends(row);
  }

  static void on_host(const InRows* shared, index_t first, index_t last) {
    const InRows job = *shared;
    const auto width = static_cast<index_t>(job.places.divisor);
    for (index_t row = first / width; row * width < last; ++row) {
      const index_t start = greater<index_t>(first - row * width, 0);
      const index_t stop = lesser(last - row * width, job.length);
      WEFT_SIMD
      for (index_t i = start; i < stop; ++i) job.step(row, i);
      if (start == 0) job.step.ends(row);
    }
  }
};

/// For each row, calls `step(row, i)` for each i below `length`, and `step.ends(row)` for the elements that do not
/// follow the rule. The former vectorises.
template <class Step>
void run_in_rows(const Evaluation& evaluation, index_t rows, index_t length, const Step& step) {
  const index_t places = greater<index_t>(length, 1);
  const InRows<Step> job{step, length, Divider<std::uint64_t>(places)};
  if (run_unless_on_host(evaluation, Step::name, rows * places, job)) return;
  share_among_threads(evaluation, rows * places, 1, [&](index_t first, index_t last) {
    Multiversioned<InRows<Step>::on_host>::best()(&job, first, last);
  });
}

}  // namespace weft::detail::analysis
