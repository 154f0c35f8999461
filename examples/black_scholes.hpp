/// @file
/// The Black-Scholes price of a European call, as a functor for `map`.
#pragma once

#include <weft.hpp>

namespace app {

struct BlackScholes {
  WEFT_FN float operator()(float spot, float strike, float volatility, float rate, float years) const {
    const float spread = volatility * weft::sqrt(years);
    const float d1 = (weft::log(spot / strike) + (rate + 0.5F * volatility * volatility) * years) / spread;
    return spot * weft::normcdf(d1) - strike * weft::exp(-rate * years) * weft::normcdf(d1 - spread);
  }
};

}  // namespace app
