/// @file
/// The Black-Scholes price of a European call, as a functor for `map`.
#pragma once

#include "support.hpp"

namespace weft::bench {

struct BlackScholes {
  WEFT_FN float operator()(float spot, float strike, float volatility, float rate, float years) const {
    const float spread = volatility * weft::sqrt(years);
    const float d1 = (weft::log(spot / strike) + (rate + 0.5F * volatility * volatility) * years) / spread;
    return spot * weft::normcdf(d1) - strike * weft::exp(-rate * years) * weft::normcdf(d1 - spread);
  }
};

template <class Exec>
auto black_scholes(const Exec& exec, index_t count) {
  return map(BlackScholes{}, uniform(exec, {count}, 1, 50, 150), uniform(exec, {count}, 2, 50, 150),
             uniform(exec, {count}, 3, 0.1F, 0.5F), uniform(exec, {count}, 4, 0.01F, 0.05F),
             uniform(exec, {count}, 5, 0.25F, 2));
}

}  // namespace weft::bench
