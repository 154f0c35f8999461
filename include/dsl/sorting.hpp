/// @file
/// Sorting, and what follows from it: medians, percentiles and distinct values.
#pragma once

#include "dsl/executors.hpp"
#include "dsl/reduction_options.hpp"
#include "kernels/sort/algorithms.hpp"

namespace weft {
namespace detail {

template <class T, int Rank>
sorting::Numbers numbers_of(const Tensor<T, Rank>& tensor) {
  return {raw(tensor), sorting::format_of<std::remove_const_t<T>>()};
}

/// `x` in memory, as its own type.
template <class Run, class E>
auto stored(Run& evaluation, const E& x) {
  return materialize<typename E::value_type>(evaluation, x, "the input");
}

template <class T>
Tensor<T, 1> vector_of(const sorting::Found& found) {
  return dense_tensor<T, 1>(Shape<1>{found.count}, found.buffer);
}

template <class Result, int Rank>
struct Sort {
  static_assert(Rank > 0, "weft: sorting needs an axis");
  using value_type = Result;
  static constexpr int rank = Rank;
  Shape<Rank> shape;
  int axis;
  bool indices;

  template <class Run, class Input>
  void run(Run& evaluation, const Tensor<Result, Rank>& out, const Input& input) const {
    sorting::sort(evaluation, raw(out), numbers_of(stored(evaluation, input)), axis, indices);
  }
};

/// `Count` percentiles, or the median if that is 0.
template <class Result, int Rank, std::size_t Count>
struct Percentiles {
  using value_type = Result;
  static constexpr int rank = Rank;
  Shape<Rank> shape;
  unsigned axes;
  std::array<double, Count> percents;

  template <class Run, class Input>
  void run(Run& evaluation, const Tensor<Result, Rank>& out, const Input& input) const {
    sorting::percentiles(evaluation, numbers_of(out), numbers_of(stored(evaluation, input)), axes, percents);
  }
};

/// `Listed` gives the result a first axis for the percents.
template <bool Listed, std::size_t Count, class E, class... Options>
auto percentiles_of(const E& x, const double* list, const Options&... options) {
  using T = typename E::value_type;
  using Asked = Request<E::rank, Options...>;
  static_assert(!Asked::has_ddof, "weft: only var and stddev take Ddof");
  const Asked request(Count == 0 ? "median" : "percentile", x.shape(), options...);
  Percentiles<Either<Whole<T>, double, T>, int{Listed} + Asked::rank, Count> op{{}, request.bits, {}};
  for (double& percent : op.percents) {
    percent = *list++;
    if (!(percent >= 0 && percent <= 100)) fail("percentile", {"the percent must be from 0 to 100, not ", percent});
  }
  if constexpr (Listed) op.shape[0] = Count;
  for (int axis = 0; axis < Asked::rank; ++axis) op.shape[int{Listed} + axis] = request.result[axis];
  return transform(op, x);
}

}  // namespace detail

/// @addtogroup sorting
/// @{

/// The elements in ascending order along an axis, with NaN last.
template <Expression E>
auto sort(const E& x, index_t axis = -1) {
  const int along = detail::checked_axis("sort", axis, x.shape());
  return detail::transform(detail::Sort<typename E::value_type, E::rank>{x.shape(), along, false}, x);
}

/// The indices that put an axis in order. Equal elements keep their order, and so do zeros of either sign, and NaNs.
template <Expression E>
auto argsort(const E& x, index_t axis = -1) {
  const int along = detail::checked_axis("argsort", axis, x.shape());
  if (x.shape()[along] > detail::sorting::max_argsort_length) {
    detail::fail("argsort", {"axis ", axis, " of shape ", detail::Dims(x.shape()), " has 2^32 elements or more"});
  }
  return detail::transform(detail::Sort<index_t, E::rank>{x.shape(), along, true}, x);
}

/// The middle element, or the mean of the middle two. It takes axes and `keepdims` as `sum` does.
/// It is NaN if any element is, or if there are none. Integers give double.
template <Expression E, detail::ReductionOption... Options>
auto median(const E& x, const Options&... options) {
  return detail::percentiles_of<false, 0>(x, nullptr, options...);
}

/// The same, with a braced list of axes.
template <Expression E, std::size_t N, detail::ReductionOption... Options>
auto median(const E& x, const Extent (&axes)[N], const Options&... options) {
  return weft::median(x, detail::to_shape(axes), options...);
}

/// The value `percent` of the way through the sorted elements, with linear interpolation. Otherwise as `median`.
template <Expression E, detail::Number Percent, detail::ReductionOption... Options>
auto percentile(const E& x, Percent percent, const Options&... options) {
  const auto only = static_cast<double>(percent);
  return detail::percentiles_of<false, 1>(x, &only, options...);
}

/// The same, with a braced list of axes.
template <Expression E, detail::Number Percent, std::size_t N, detail::ReductionOption... Options>
auto percentile(const E& x, Percent percent, const Extent (&axes)[N], const Options&... options) {
  return weft::percentile(x, percent, detail::to_shape(axes), options...);
}

/// Several percentiles from one sort. The result has a first axis for them.
template <Expression E, std::size_t Count, detail::ReductionOption... Options>
auto percentile(const E& x, const double (&percents)[Count], const Options&... options) {
  return detail::percentiles_of<true, Count>(x, percents, options...);
}

/// The same, with a braced list of axes.
template <Expression E, std::size_t Count, std::size_t N, detail::ReductionOption... Options>
auto percentile(const E& x, const double (&percents)[Count], const Extent (&axes)[N], const Options&... options) {
  return weft::percentile(x, percents, detail::to_shape(axes), options...);
}

/// The distinct elements in ascending order, in a new tensor. Both zeros count as one element, and so do all NaNs.
template <class Run, Expression E>
Tensor<typename E::value_type, 1> unique(const Executor<Run>& executor, const E& x) {
  Run evaluation = executor.start("unique");
  return detail::vector_of<typename E::value_type>(
      detail::sorting::unique(evaluation, detail::numbers_of(detail::stored(evaluation, x))));
}

/// @}

}  // namespace weft
