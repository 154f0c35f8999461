#include "gpu/double_ratio.hpp"
#include "kernels/gpu/portability.hpp"

namespace weft::detail {
namespace {

// One block with enough independent work to fill a multiprocessor, and long enough to dwarf its launch.
constexpr int threads = 1024;
constexpr int chains = 8;
constexpr int steps = 2048;

template <class Real>
struct Chains {
  Real factor;
  Real* unused;  ///< For a store that never happens, without which the compiler would drop the work.
};

template <class Real>
WEFT_KERNEL(threads)
multiply_add(const Chains<Real> arguments) {
  Real values[chains];
  for (int chain = 0; chain < chains; ++chain) values[chain] = static_cast<Real>(threadIdx.x + chain);
  for (int step = 0; step < steps; ++step) {
    for (Real& value : values) value = value * arguments.factor + 1;
  }
  for (const Real value : values) {
    if (value < 0) *arguments.unused = value;
  }
}

/// The least of a few runs, since the first loads the kernel and other work may interrupt any.
template <class Real>
index_t nanoseconds_for(Stream& stream) {
  const Chains<Real> arguments{0.5, nullptr};
  index_t least = INT64_MAX;
  for (int run = 0; run < 4; ++run) {
    const Handle<Mark> start = stream.mark();
    stream.launch("Gpu", reinterpret_cast<const void*>(multiply_add<Real>), {1, threads}, &arguments);
    const Handle<Mark> end = stream.mark();
    stream.synchronize("Gpu");
    least = lesser(least, start && end ? end->nanoseconds_since(*start) : 0);
  }
  return greater<index_t>(least, 1);
}

}  // namespace

int measure_double_ratio(Stream& stream) {
  const index_t in_float = nanoseconds_for<float>(stream);
  return static_cast<int>(greater<index_t>((nanoseconds_for<double>(stream) + in_float / 2) / in_float, 1));
}

}  // namespace weft::detail
