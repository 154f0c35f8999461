/// @file
/// The errors of the chunks' guesses on a GPU, by Brent and Kung's scan, whose order of additions is fixed.
#include <bit>

#include "iir/chunks.hpp"
#include "kernels/gpu/launch.hpp"
#include "kernels/gpu/portability.hpp"

namespace weft::detail::iir {
namespace {

constexpr int sweep_threads = 512;

/// The levels of the tree that one block takes, below the top.
constexpr int block_levels = 7;

/// Chunk 0 has no error, so the others are numbered from 1. At level k of the tree, chunk `i - 2^k` is carried to
/// chunk i: on the way up where i is an even multiple of 2^k, and on the way down where it is an odd one.
struct Sweep {
  Carries carries;
  Split split;
  int low;
  int high;  ///< A block has 2^high chunks, and the levels from `low` to below this.
  bool up;
  bool down;
};

WEFT_KERNEL(sweep_threads) sweep_errors(const Sweep sweep) {
  const Carries& carries = sweep.carries;
  if (sweep.split.warm_up > 0 && *carries.doubt == 0) return;
  const auto last = static_cast<int>(sweep.split.chunks - 1);
  const auto width = static_cast<int>(carries.width);
  const int row_blocks = ceil_div(last, 1 << sweep.high);
  const index_t row = blockIdx.x / row_blocks * sweep.split.chunks;
  const int base = static_cast<int>(blockIdx.x % row_blocks) << sweep.high;
  const int span = lesser(1 << sweep.high, last - base);
  const auto me = static_cast<int>(threadIdx.x);

  if (sweep.up && sweep.low == 0) {
    const index_t first = (row + base + 1) * width;
    for (int i = me; i < span * width; i += sweep_threads) carries.errors[first + i] -= carries.guesses[first + i];
  }
  const int levels = sweep.high - sweep.low;
  for (int turn = sweep.up ? 0 : levels; turn < (sweep.down ? 2 : 1) * levels; ++turn) {
    const bool up = turn < levels;
    const int level = up ? sweep.low + turn : sweep.high - 1 - (turn - levels);
    const int first = up ? 2 << level : 1 << level;
    const int count = (span - first + (2 << level)) >> (level + 1);
    __syncthreads();
    for (int i = me; i < count * width; i += sweep_threads) {
      const int to = base + first + (i / width << (level + 1));
      if (to > 1 << level) carries.carry(sweep.split.level + level, row + to - (1 << level), row + to, i % width);
    }
  }
}

}  // namespace

void correct_on_gpu(const Evaluation& evaluation, const Carries& carries, const Split& split, index_t rows) {
  const auto run = [&](int low, int high, bool up, bool down) {
    const Sweep sweep{carries, split, low, high, up, down};
    launch(evaluation, sweep_errors, {rows * ceil_div(split.chunks - 1, index_t{1} << high), sweep_threads}, sweep);
  };
  const auto levels = static_cast<int>(std::bit_width<std::uint64_t>(split.chunks - 1));
  if (levels <= block_levels + 2) return run(0, levels, true, true);
  run(0, block_levels, true, false);
  run(block_levels, levels, true, true);
  run(0, block_levels, false, true);
}

}  // namespace weft::detail::iir
