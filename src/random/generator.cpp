// Seeds, and the checks of each distribution's parameters.
#include <cmath>
#include <numbers>
#include <random>

#include "dsl/random.hpp"

namespace weft {
namespace {

std::uint64_t fresh_seed() {
  std::random_device system;
  return std::uniform_int_distribution<std::uint64_t>{}(system);
}

}  // namespace

Random::Random() : Random(fresh_seed()) {}

Random::Random(std::uint64_t seed, std::uint64_t draws) : state_(new State) {
  state_->seed = seed;
  state_->draws = draws;
}

detail::Philox Random::next_draw(const char* function, const detail::Dims& shape) const {
  if (detail::checked_size(function, shape) > index_t{1} << detail::random_index_bits) {
    detail::fail(function, {"shape ", shape, " has more than 2^", detail::random_index_bits, " elements"});
  }
  return {state_->seed, __atomic_fetch_add(&state_->draws, 1, __ATOMIC_RELAXED)};
}

namespace detail {

template <class T>
variates::Uniform<T> uniform_between(double low, double high) {
  const auto first = static_cast<T>(low);
  const auto end = static_cast<T>(high);
  if (!std::isfinite(end - first)) fail("uniform", {"the range from ", low, " to ", high, " is not finite"});
  if (high < low) fail("uniform", {"the upper bound, ", high, ", is below the lower one, ", low});
  return {first, end - first, std::nextafter(end, first)};
}

template <class T>
variates::Normal<T> normal_around(double mean, double deviation) {
  const variates::Normal<T> normal{static_cast<real_t<T>>(mean),
                                   static_cast<real_t<T>>(deviation * (is_complex<T> ? std::numbers::sqrt2 : 2))};
  if (!std::isfinite(normal.mean)) fail("normal", {"the mean must be finite, not ", mean});
  if (!std::isfinite(normal.scale) || deviation < 0) {
    fail("normal", {"the standard deviation must be finite and at least 0, not ", deviation});
  }
  return normal;
}

template <class Word>
variates::Integers<Word> integers_between(__int128_t low, __int128_t high, bool endpoint, int bits, bool is_signed) {
  const auto text = [](__int128_t bound) {
    return bound < 0 ? std::to_string(static_cast<std::int64_t>(bound))
                     : std::to_string(static_cast<std::uint64_t>(bound));
  };
  const __int128_t count = high - low + (endpoint ? 1 : 0);
  if (count <= 0) fail("integers", {"the range from ", text(low), " to ", text(high), " is empty"});
  const __int128_t lowest = is_signed ? -(__int128_t{1} << (bits - 1)) : 0;
  const __int128_t highest = lowest + (__int128_t{1} << bits) - 1;
  if (low < lowest || low + count - 1 > highest) {
    fail("integers", {"the range from ", text(low), " to ", text(high), " does not fit the type, which holds ",
                      text(lowest), " to ", text(highest)});
  }
  return {static_cast<Word>(count - 1), static_cast<Word>((__int128_t{1} << 8 * sizeof(Word)) % count)};
}

template variates::Uniform<float> uniform_between(double, double);
template variates::Uniform<double> uniform_between(double, double);
template variates::Normal<float> normal_around(double, double);
template variates::Normal<double> normal_around(double, double);
template variates::Normal<cf32> normal_around(double, double);
template variates::Normal<cf64> normal_around(double, double);
template variates::Integers<std::uint32_t> integers_between(__int128_t, __int128_t, bool, int, bool);
template variates::Integers<std::uint64_t> integers_between(__int128_t, __int128_t, bool, int, bool);

}  // namespace detail
}  // namespace weft
