/// @file
/// Random numbers that are computed from their indices, and occupy no memory.
#pragma once

#include "dsl/map.hpp"
#include "kernels/random/gpu_fill.hpp"

namespace weft {

namespace detail {

template <class Distribution, int Rank>
RandomSource<Distribution> source_of(const Strided<RandomSource<Distribution>, Rank>& leaf) {
  return leaf.base;
}

template <class T, class Word>
struct AddToLowest {
  Word lowest;

  WEFT_INLINE T operator()(Word above) const { return static_cast<T>(static_cast<Word>(lowest + above)); }
};

// These check their arguments.

template <class T>
variates::Uniform<T> uniform_between(double low, double high);

template <class T>
variates::Normal<T> normal_around(double mean, double deviation);

/// `bits` and `is_signed` describe the element type.
template <class Word>
variates::Integers<Word> integers_between(__int128_t low, __int128_t high, bool endpoint, int bits, bool is_signed);

}  // namespace detail

/// Makes random expressions. Each call is a new draw, independent of all the others.
///
/// A draw is an array like any other: it has the same elements however often, through whichever view and on whichever
/// executor it is read. Copies of a generator share its count of draws, and threads may share one.
/// @ingroup generators
class Random {
 public:
  /// Takes a seed from the operating system, so that each run differs.
  Random();

  /// The same seed gives the same draws. `draws` passes over that many, to resume a run.
  explicit Random(std::uint64_t seed, std::uint64_t draws = 0);

  /// @cond
  // No move operations, so that no generator is ever left without its state.
  Random(const Random&) = default;
  Random& operator=(const Random&) = default;
  ~Random() = default;
  /// @endcond

  /// The seed, with which a run can be repeated.
  std::uint64_t seed() const { return state_->seed; }

  /// The number of draws so far.
  std::uint64_t draws() const { return __atomic_load_n(&state_->draws, __ATOMIC_RELAXED); }

  /// Uniform values from `low` up to, but never at, `high`. `T` is `float` or `double`.
  template <class T = double, detail::AnyShape S = Shape<0>>
  auto uniform(const S& shape, double low = 0, double high = 1) const {
    static_assert(detail::Real<T>, "weft: uniform draws float or double; use integers() or astype() for others");
    if constexpr (detail::Real<T>) return draw("uniform", shape, detail::uniform_between<T>(low, high));
  }

  /// The same, from a braced list.
  template <class T = double, std::size_t Rank>
  auto uniform(const Extent (&shape)[Rank], double low = 0, double high = 1) const {
    return uniform<T>(detail::to_shape(shape), low, high);
  }

  /// Normal values with this mean and standard deviation. `T` is `float`, `double`, `cf32` or `cf64`.
  ///
  /// Complex values are circular, and their power is the square of `deviation`: each part has half of it.
  template <class T = double, detail::AnyShape S = Shape<0>>
  auto normal(const S& shape, double mean = 0, double deviation = 1) const {
    constexpr bool supported = detail::Real<detail::real_t<T>>;
    static_assert(supported, "weft: normal draws float, double, cf32 or cf64; use astype() for others");
    if constexpr (supported) return draw("normal", shape, detail::normal_around<T>(mean, deviation));
  }

  /// The same, from a braced list.
  template <class T = double, std::size_t Rank>
  auto normal(const Extent (&shape)[Rank], double mean = 0, double deviation = 1) const {
    return normal<T>(detail::to_shape(shape), mean, deviation);
  }

  /// Equally likely integers, or bools, from `low` to `high`, which is left out unless `endpoint` is true.
  template <class T = std::int64_t, detail::AnyShape S = Shape<0>, class Low, class High>
  auto integers(const S& shape, Low low, High high, bool endpoint = false) const {
    constexpr bool whole = detail::Whole<T> && detail::Whole<Low> && detail::Whole<High>;
    static_assert(whole, "weft: integers needs an integer type and integer bounds; use uniform() for real numbers");
    if constexpr (whole) {
      using Word = detail::Either<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
      constexpr int bits = std::is_same_v<T, bool> ? 1 : 8 * sizeof(T);
      const auto above = detail::integers_between<Word>(low, high, endpoint, bits, std::is_signed_v<T>);
      const detail::AddToLowest<T, Word> add{static_cast<Word>(low)};
      return detail::apply("integers", add, draw("integers", shape, above));
    }
  }

  /// The same, from a braced list.
  template <class T = std::int64_t, std::size_t Rank, class Low, class High>
  auto integers(const Extent (&shape)[Rank], Low low, High high, bool endpoint = false) const {
    return integers<T>(detail::to_shape(shape), low, high, endpoint);
  }

 private:
  struct State : detail::Counted {
    std::uint64_t seed = 0;
    std::uint64_t draws = 0;
  };

  template <std::size_t Rank, class Distribution>
  auto draw(const char* function, const Shape<Rank>& shape, const Distribution& distribution) const {
    const detail::RandomSource<Distribution> source{next_draw(function, shape), distribution};
    return detail::dense_leaf<Rank>(function, source, shape);
  }

  detail::Philox next_draw(const char* function, const detail::Dims& shape) const;

  detail::Handle<State> state_;
};

}  // namespace weft
