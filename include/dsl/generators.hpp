/// @file
/// Expressions that are computed from their indices, and occupy no memory.
#pragma once

#include "dsl/ufunc.hpp"
#include "kernels/core/impulse.hpp"

namespace weft {

namespace detail {

/// `function(0), function(1), ...`. Throws unless `count` is from 0 to 2^52.
template <class Function>
auto generate(const char* name, const Function& function, index_t count) {
  if (count < 0 || count > index_t{1} << 52) fail(name, {"the length must be from 0 to 2^52, not ", count});
  return apply(name, function, dense_leaf<1>(name, Counter{}, Shape<1>{count}));
}

/// Before AVX-512, no vector instruction converts 64-bit integers.
template <class Real>
WEFT_INLINE Real index_as(index_t index) {
  if constexpr (WEFT_DEVICE_PASS) return static_cast<Real>(index);
  return static_cast<Real>(bit_cast<double>(index | bit_cast<index_t>(0x1p52)) - 0x1p52);
}

template <class T, class Step>
struct Ramp {
  Step start;
  Step step;

  WEFT_INLINE T operator()(index_t i) const {
    if constexpr (Whole<Step>) {
      return convert<T>(math::add(start, math::multiply(i, step)));
    } else {
      return convert<T>(start + index_as<double>(i) * step);
    }
  }
};

template <class T>
struct Linspace {
  Ramp<double, double> ramp;
  double stop;
  index_t last;  ///< The index that gives exactly `stop`, or -1.

  WEFT_INLINE T operator()(index_t i) const {
    const double between = ramp(i);
    const double value = i == last ? stop : between;
    return convert<T>(Whole<T> ? math::floor(value) : value);
  }
};

template <class T, int Rank>
Impulse<T> source_of(const Strided<Impulse<T>, Rank>& leaf) {
  return leaf.base;
}

/// The length of `arange(start, stop, step)`. Throws for a step of 0, or a length that is not finite.
index_t range_length(double start, double stop, double step);
index_t range_length(index_t start, index_t stop, index_t step);

}  // namespace detail

/// @addtogroup generators
/// @{

/// `value` at every index. The element type is `T` if that is given, and otherwise the value's, with int64 for `int`.
template <class T = void, detail::AnyShape S = Shape<0>, class Value>
auto full(const S& shape, const Value& value) {
  constexpr int rank = std::tuple_size_v<S>;
  using Deduced = detail::Either<std::is_same_v<Value, int>, std::int64_t, detail::element_t<Value>>;
  using Element = detail::Either<std::is_void_v<T>, Deduced, T>;
  detail::checked_size("full", shape);
  return detail::make_map<rank>(detail::Constant<Element>{detail::scalar_as<Element>("full", value)}, shape,
                                detail::Tuple<>{});
}

/// The same, from a braced list.
template <class T = void, std::size_t Rank, class Value>
auto full(const Extent (&shape)[Rank], const Value& value) {
  return full<T>(detail::to_shape(shape), value);
}

/// 0 at every index.
template <class T = double, detail::AnyShape S = Shape<0>>
auto zeros(const S& shape) {
  return full<T>(shape, T{});
}

/// The same, from a braced list.
template <class T = double, std::size_t Rank>
auto zeros(const Extent (&shape)[Rank]) {
  return zeros<T>(detail::to_shape(shape));
}

/// 1 at every index.
template <class T = double, detail::AnyShape S = Shape<0>>
auto ones(const S& shape) {
  return full<T>(shape, 1);
}

/// The same, from a braced list.
template <class T = double, std::size_t Rank>
auto ones(const Extent (&shape)[Rank]) {
  return ones<T>(detail::to_shape(shape));
}

/// `start, start + step, ...`, up to but not including `stop`. Without `T`, integers give int64 and others double.
template <class T = void, detail::Ordered Start, detail::Ordered Stop, detail::Ordered Step = int>
auto arange(Start start, Stop stop, Step step = 1) {
  using Wide = detail::Either<detail::Whole<Start> && detail::Whole<Stop> && detail::Whole<Step>, index_t, double>;
  const detail::Ramp<detail::Either<std::is_void_v<T>, Wide, T>, Wide> ramp{static_cast<Wide>(start),
                                                                            static_cast<Wide>(step)};
  return detail::generate("arange", ramp, detail::range_length(ramp.start, static_cast<Wide>(stop), ramp.step));
}

/// `0, 1, ...`, up to but not including `stop`.
template <class T = void, detail::Ordered Stop>
auto arange(Stop stop) {
  return arange<T>(0, stop);
}

/// `count` evenly spaced values from `start` to `stop`, which is left out unless `endpoint` is true.
template <class T = double>
auto linspace(double start, double stop, index_t count, bool endpoint = true) {
  const index_t intervals = count <= 1 ? 1 : endpoint ? count - 1 : count;
  const double step = (stop - start) / static_cast<double>(intervals);
  return detail::generate("linspace", detail::Linspace<T>{{start, step}, stop, endpoint ? intervals : -1}, count);
}

/// A matrix of zeros, with ones where the column exceeds the row by `offset`.
template <class T = double>
auto eye(index_t rows, index_t columns, index_t offset = 0) {
  detail::Layout column_less_row{Shape<2>{rows, columns}, Shape<2>{-1, 1}};
  detail::checked_size("eye", column_less_row.shape);
  column_less_row.offset = -detail::lesser(detail::greater(offset, -rows), columns);
  return detail::Strided<detail::Impulse<T>, 2>{{}, {}, column_less_row};
}

/// The identity matrix.
template <class T = double>
auto eye(index_t size) {
  return eye<T>(size, size);
}

/// @}

}  // namespace weft
