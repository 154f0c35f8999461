#include "dsl/generators.hpp"

#include <cmath>

#include "kernels/host/elementwise.hpp"

namespace weft::detail {
namespace {

template <class Number>
index_t checked_length(Number start, Number stop, Number step, double length) {
  if (step == 0) fail("arange", {"the step must not be 0"});
  if (!(length <= 0x1p52))
    fail("arange", {"the range from ", start, " to ", stop, " in steps of ", step, " is too long, or not finite"});
  return length > 0 ? static_cast<index_t>(length) : 0;
}

void count_from(index_t first, index_t step, index_t count, index_t* to) {
  for (index_t i = 0; i < count; ++i) to[i] = first + i * step;
}

}  // namespace

void read_run(CounterSource /*source*/, index_t offset, index_t step, index_t count, index_t* to) {
  Multiversioned<count_from>::best()(offset, step, count, to);
}

index_t range_length(double start, double stop, double step) {
  return checked_length(start, stop, step, std::ceil((stop - start) / step));
}

index_t range_length(index_t start, index_t stop, index_t step) {
  const __int128_t distance = __int128_t{stop} - start;
  const __int128_t length = step == 0 ? 0 : (distance + step - (step > 0 ? 1 : -1)) / step;
  return checked_length(start, stop, step, static_cast<double>(length));
}

}  // namespace weft::detail
