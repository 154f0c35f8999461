/// @file
/// The Black-Scholes prices of random options.
#pragma once

#include "../examples/black_scholes.hpp"
#include "support.hpp"

namespace weft::bench {

template <class Exec>
auto black_scholes(const Exec& exec, index_t count) {
  return map(app::BlackScholes{}, uniform(exec, {count}, 1, 50, 150), uniform(exec, {count}, 2, 50, 150),
             uniform(exec, {count}, 3, 0.1F, 0.5F), uniform(exec, {count}, 4, 0.01F, 0.05F),
             uniform(exec, {count}, 5, 0.25F, 2));
}

}  // namespace weft::bench
