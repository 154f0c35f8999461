/// @file
/// The transforms behind every reduction and scan: one for any reducer, and one for structs that add component by
/// component.
#pragma once

#include "dsl/evaluate.hpp"
#include "dsl/reduction_options.hpp"
#include "kernels/gpu/reduce.hpp"
#include "kernels/gpu/scan.hpp"
#include "kernels/host/reduce.hpp"

namespace weft::detail {

/// `T`, or `Otherwise` if the caller named no type.
template <class T, class Otherwise>
using named_t = Either<std::is_void_v<T>, Otherwise, T>;

/// NumPy's type for a sum or a product of `T`s.
template <class T>
using total_t = Either<Whole<T>, Either<Integer<T> && std::is_unsigned_v<T>, std::uint64_t, std::int64_t>,
                       Either<is_half<T>, T, computed_t<T>>>;

/// NumPy's type for a mean of `T`s.
template <class T>
using mean_t = Either<Whole<T>, double, total_t<T>>;

/// Makes `row` count in row-major order within `axes`.
void list_places(const Dims& shape, unsigned axes, Operand& row);

/// Takes the strides of `axes` out of rows of `rank` axes.
void drop_axes(std::span<Operand> rows, int rank, unsigned axes);

/// The `Map` that stores a transform's result as it is.
template <class T, std::size_t Rank>
auto plain_consumer(const Shape<Rank>& shape) {
  return as_map(dense_leaf<Rank>("assign", Pending<T>{}, shape));
}

template <class Out, class Consumer>
auto writer_of(const Out& out, const Consumer& consumer) {
  return Writer<decltype(source_of(out)), decltype(program_of(consumer))>{source_of(out), program_of(consumer)};
}

/// One kernel reads through the input's program and stores through the consumer's. A `Running` reduction, or scan,
/// stores the total so far at each element.
template <class Reducer, class Result, int Rank, bool Running = false>
struct Reduction {
  using value_type = Result;
  static constexpr int rank = Rank;
  Shape<Rank> shape;
  unsigned axes;
  Reducer reducer;

  template <class Run, class Input>
  void run(Run& evaluation, const Tensor<Result, Rank>& out, const Input& input) const {
    write(evaluation, out, plain_consumer<Result>(shape), input);
  }

  template <class Run, class Out, class Consumer, class Input>
  void write(Run& evaluation, const Out& out, const Consumer& consumer, const Input& input) const {
    const auto values = as_map(resolve(evaluation, input));
    declare_reads(evaluation, values);
    declare_reads(evaluation, consumer);
    const auto reader = program_of(values);
    const auto writer = writer_of(out, consumer);

    constexpr bool has_places = NeedsPlaces<Reducer, typename Input::value_type>;
    constexpr int reads = decltype(reader)::count + int{has_places};
    constexpr int writes = decltype(writer)::count;
    Operand kept[reads + writes];
    constexpr int moving = Running ? reads + writes : reads;  // along the axes
    Array<Operand, moving> reduced;
    list_operands(values, Input::rank, kept);
    if constexpr (has_places) list_places(input.shape(), axes, kept[reads - 1]);
    list_operand(out, Rank, kept[reads]);
    list_operands(consumer, Rank, kept + reads + 1);
    if constexpr (Rank == Input::rank && !Running) drop_axes({kept + reads, writes}, Rank, axes);
    const ReductionPlan plan = plan_reduction(input.shape(), axes, kept, {reduced.values, moving});
    if constexpr (Running) {
      run_scan<Reducer>(evaluation, plan, reader, writer);
    } else {
      run_reduction(evaluation, plan, reducer, reader, writer);
    }
  }
};

template <class Result, class Reducer, class E, class Asked>
auto reduction(const Reducer& reducer, const E& x, const Asked& request) {
  static_assert(!Asked::has_ddof || requires { reducer.divisor; }, "weft: only var and stddev take Ddof");
  constexpr int rank = Asked::rank;
  return transform(Reduction<Reducer, Result, rank>{request.result.template fixed<rank>(), request.bits, reducer}, x);
}

/// A struct that declares itself to be nothing but numbers of one type.
template <class T>
concept Componentwise = requires { typename T::component_type; };

/// The real numbers that such a struct is made of, which need no more alignment than it has.
template <class T>
using part_t = real_t<typename std::remove_const_t<T>::component_type>;
template <class T>
inline constexpr index_t part_count = sizeof(T) / sizeof(part_t<T>);

/// A tensor of structs as a tensor of their parts, along one more axis.
template <class T, int Rank>
auto parts_of(const Tensor<T, Rank>& structs) {
  using Part = Either<std::is_const_v<T>, const part_t<T>, part_t<T>>;
  Layout layout = layout_of(structs);
  for (int axis = 0; axis < Rank; ++axis) layout.strides[axis] *= part_count<T>;
  layout.shape.push_back(part_count<T>);
  layout.strides.push_back(1);
  return make_tensor<Part, Rank + 1>(reinterpret_cast<Part*>(structs.data()), layout, structs.buffer());
}

template <class Result, int Rank>
struct ComponentSum {
  using value_type = Result;
  static constexpr int rank = Rank;
  Shape<Rank> shape;
  unsigned axes;

  template <class Run, class Input>
  void run(Run& evaluation, const Tensor<Result, Rank>& out, const Input& input) const {
    using Part = part_t<Result>;
    const auto structs = materialize<typename Input::value_type>(evaluation, input, "the structs to add");
    const auto totals = parts_of(out);
    Reduction<SumReducer<computed_t<Part>>, Part, Rank + 1>{totals.shape(), axes, {}}.run(evaluation, totals,
                                                                                          parts_of(structs));
  }
};

template <class Result, class E, class Asked>
auto component_sum(const E& x, const Asked& request) {
  using T = typename E::value_type;
  static_assert(Number<part_t<T>> && sizeof(T) % sizeof(typename T::component_type) == 0,
                "weft: a struct with a component_type must hold only numbers of that type");
  static_assert(part_count<T> == part_count<Result> &&
                    is_complex<typename T::component_type> == is_complex<typename Result::component_type>,
                "weft: a struct's accumulator must have the same number and kind of components");
  static_assert(!Asked::has_ddof, "weft: only var and stddev take Ddof");
  constexpr int rank = Asked::rank;
  return transform(ComponentSum<Result, rank>{request.result.template fixed<rank>(), request.bits}, x);
}

}  // namespace weft::detail
