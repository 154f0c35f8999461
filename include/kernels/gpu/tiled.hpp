/// @file
/// The tiled elementwise kernel, for every layout whose rows are short or lie across each other.
///
/// The planner deals the loops to two sides, columns and rows, each of which counts through several of them. So an
/// element's offset is its column's plus its row's, whatever the rank. A block tabulates both for its tile, and then
/// pays one addition an element. Lanes run along the columns, which follow the destination. A source that lies along
/// the rows is staged: read that way, and turned round in shared memory.
#pragma once

#include "kernels/gpu/packs.hpp"
#include "kernels/traversal/thread_tile.hpp"
#include "kernels/traversal/tile_order.hpp"

namespace weft::detail {

inline constexpr int elementwise_thread_bits = 8;
inline constexpr int elementwise_threads = 1 << elementwise_thread_bits;

/// Elements in an access of the tiled kernel, given the packed kernel's.
constexpr int tile_width(int width) { return lesser(width, 4); }

/// Elements of a tile for each thread.
constexpr int tile_share(int width, int operands) { return operands > 16 ? 4 : lesser(4 * width, 32); }

/// How threads cover a tile. Each keeps its place on one side, and steps along the other.
struct TileWalk {
  int moving;       ///< The side that a thread steps along.
  int step_bits;    ///< Its step is 2^step_bits, which is also the number of threads along that side.
  bool lanes_move;  ///< Whether neighbouring lanes differ on the moving side, and not on the fixed one.
};

/// Side 0 is the columns, and side 1 the rows.
struct TileShape {
  int first_loop[3];  ///< A side's loops end where the next one's begin.
  int extents[2];
  int bits[2];        ///< A tile has 2^bits elements along a side.
  TileWalk walks[2];  ///< With lanes along that side.
  TileOrder order;
  std::uint64_t staged;   ///< A bit for each operand that goes through shared memory.
  std::uint64_t vectors;  ///< A bit for each operand whose accesses are contiguous and aligned.

  WEFT_INLINE int table_entries() const { return (1 << bits[0]) + (1 << bits[1]); }

  /// A spare word in each staged row spreads a column over the banks.
  WEFT_INLINE int pitch(int element_size) const { return (1 << bits[0]) + greater(1, 4 / element_size); }

  WEFT_INLINE int staged_bytes(int element_size) const {
    return ceil_div((pitch(element_size) << bits[1]) * element_size, access_bytes) * access_bytes;
  }
};

#if WEFT_GPU_COMPILER

/// A window for `ThreadTile` whose offsets come from a block's tables. Axis 0 is the moving side, and 1 the fixed.
///
/// Past the edge, the tables repeat their last access. So reads need no mask, and a formula never sees stray data.
template <class Source, int Width, int Group, bool Vector>
struct TabledWindow {
  using T = typename Source::value_type;
  const Source& source;
  index_t origin;
  Pack<int, Width> fixed;
  const Pack<int, Group>* moving;
  int group_step;
  int steps_inside;
  int position = 0;

  WEFT_DEVICE void move(const TileIndex<2>& step) { position += step[0]; }

  WEFT_DEVICE int offset(int element) const {
    const int place = position / Group * group_step;
    const Pack<int, Group> group = moving[place];
    return fixed.values[element] + group.values[position % Group];
  }

  WEFT_DEVICE void read(T (&values)[Width], const TileIndex<2> (& /*places*/)[Width]) const {
    Pack<T, Width> pack;
    if constexpr (Vector) pack = *reinterpret_cast<const Pack<T, Width>*>(source.data + origin + offset(0));
    WEFT_UNROLL
    for (int i = 0; i < Width; ++i) {
      if constexpr (Vector) {
        values[i] = pack.values[i];
      } else if constexpr (is_plain_memory<Source>) {
        values[i] = Source{source.data + origin}.load(offset(i));
      } else {
        values[i] = source.load(origin + offset(i));
      }
    }
  }

  WEFT_DEVICE void write(const T (&values)[Width], const TileIndex<2> (& /*places*/)[Width]) const {
    const int first = offset(0);
    if (position >= steps_inside) return;
    if constexpr (Vector) {
      Pack<T, Width> pack;
      WEFT_UNROLL
      for (int i = 0; i < Width; ++i) pack.values[i] = values[i];
      *reinterpret_cast<Pack<T, Width>*>(source.data + origin + first) = pack;
    } else if constexpr (is_plain_memory<Source>) {
      Source{source.data + origin}.store(first, values[0]);
    } else {
      source.store(origin + first, values[0]);
    }
  }
};

/// One block's work. A thread makes `Share` elements, `Batch` at a time, in accesses of `Width`.
template <int Width, int Batch, int Share, class Arguments>
class TileBlock {
 public:
  WEFT_DEVICE explicit TileBlock(const Arguments& arguments) : a_(arguments), shape_(arguments.shape.tile) {}

  template <std::size_t... I, class... Sources>
  WEFT_DEVICE void run(const Slots<Indices<I...>, Sources...>& sources) const {
    const auto [tile_row, tile_column] = shape_.order(static_cast<unsigned>(blockIdx.x));
    const int left = static_cast<int>(tile_column) << shape_.bits[0];
    const int top = static_cast<int>(tile_row) << shape_.bits[1];
    tabulate(left, top);
    await_earlier_kernels();
    __syncthreads();

    [[maybe_unused]] int used = Arguments::count * shape_.table_entries() * int{sizeof(int)};
    [[maybe_unused]] const Tuple<typename Sources::value_type*...> stages{{stage<I + 1>(get<I>(sources), used)}...};
    if (shape_.staged != 0) __syncthreads();

    const Seat seat = seat_along(0);
    const int columns = shape_.extents[0] - left;
    const int rows = shape_.extents[1] - top;
    if (seat.fixed >= (seat.walk.moving == 0 ? rows : columns)) return;
    const int steps = (((seat.walk.moving == 0 ? columns : rows) - seat.moving - 1) >> seat.walk.step_bits) + 1;
    WEFT_NO_UNROLL
    for (int step = 0; step < lesser(steps, Share / Width); step += Batch / Width) {
      const Tuple<Pack<typename Sources::value_type, Batch>...> in{
          {fetch<I + 1>(get<I>(sources), get<I>(stages), seat, step)}...};
      const auto out = compute_pack<Batch>(a_.program.formula, in);
      Registers<typename decltype(a_.destination)::value_type, Batch> tile;
      WEFT_UNROLL
      for (int i = 0; i < Batch; ++i) tile.values[i] = out.values[i];
      tile.store(window<0, (Width > 1)>(a_.destination, seat, step, steps - step));
    }
  }

 private:
  /// A thread's entries in the moving side's table lie in groups that it reads in one access.
  static constexpr int group = lesser(4, Batch / Width);

  template <int Count>
  static constexpr SpaceFillingCurve<2> curve{{Count / Width, Width}, {0, 1}, {1, Width}};

  template <class T, int Count>
  using Registers = ThreadTile<T, curve<Count>>;

  /// Where this thread starts on a walk.
  struct Seat {
    TileWalk walk;
    int fixed;
    int moving;
  };

  WEFT_DEVICE Seat seat_along(int side) const {
    const TileWalk walk = shape_.walks[side];
    const int lane_bits = walk.lanes_move ? walk.step_bits : elementwise_thread_bits - walk.step_bits;
    const int low = static_cast<int>(threadIdx.x) & ((1 << lane_bits) - 1);
    const int high = static_cast<int>(threadIdx.x) >> lane_bits;
    return {walk, (walk.lanes_move ? high : low) * Width, walk.lanes_move ? low : high};
  }

  static WEFT_DEVICE bool has_bit(std::uint64_t bits, int k) { return k < 64 && (bits >> (k % 64) & 1U) != 0; }

  WEFT_DEVICE int* table(int operand, int side) const {
    return shared_memory<int>() + (operand * shape_.table_entries() + (side << shape_.bits[0]));
  }

  static WEFT_DEVICE int table_place(TileWalk walk, int side, int entry) {
    const int step = entry >> walk.step_bits;
    const int thread = entry - (step << walk.step_bits);
    return walk.moving == side ? ((step / group << walk.step_bits) + thread) * group + step % group : entry;
  }

  WEFT_DEVICE void tabulate(int left, int top) const {
    WEFT_NO_UNROLL
    for (auto item = static_cast<int>(threadIdx.x); item < shape_.table_entries(); item += elementwise_threads) {
      const int side = item >> shape_.bits[0] != 0 ? 1 : 0;
      const int entry = item - (side << shape_.bits[0]);
      const int index = entry + (side == 0 ? left : top);
      const int in_last_access = greater(shape_.extents[side] - Width + entry % Width, 0);
      auto rest = static_cast<unsigned>(index < shape_.extents[side] ? index : in_last_access);
      int offsets[Arguments::count] = {};
      WEFT_NO_UNROLL
      for (int loop = shape_.first_loop[side]; loop < shape_.first_loop[side + 1]; ++loop) {
        const auto& extent = a_.shape.loops.extents[loop];
        const unsigned outer = extent.quotient(rest);
        WEFT_UNROLL
        for (int k = 0; k < Arguments::count; ++k) {
          offsets[k] += static_cast<int>(rest - outer * extent.divisor) * a_.steps[k].strides[loop];
        }
        rest = outer;
      }
      const int direct = table_place(shape_.walks[0], side, entry);
      const int staged = table_place(shape_.walks[1], side, entry);
      WEFT_UNROLL
      for (int k = 0; k < Arguments::count; ++k)
        table(k, side)[has_bit(shape_.staged, k) ? staged : direct] = offsets[k];
    }
  }

  template <int K, bool Vector, class Source>
  WEFT_DEVICE TabledWindow<Source, Width, group, Vector> window(const Source& source, const Seat& seat, int step,
                                                                int steps_inside = 0) const {
    const int* const fixed = table(K, 1 - seat.walk.moving) + seat.fixed;
    const int* const moving = table(K, seat.walk.moving) + ((step << seat.walk.step_bits) + seat.moving * group);
    return {source,
            a_.steps[K].origin,
            *reinterpret_cast<const Pack<int, Width>*>(fixed),
            reinterpret_cast<const Pack<int, group>*>(moving),
            1 << seat.walk.step_bits,
            steps_inside};
  }

  template <class T>
  WEFT_DEVICE StridedWindow<T, 2, TileEdges::whole> staged_window(T* stage, const Seat& seat, int step) const {
    const int along_moving = seat.walk.moving == 0 ? 1 : shape_.pitch(sizeof(T));
    const int along_fixed = seat.walk.moving == 0 ? shape_.pitch(sizeof(T)) : 1;
    return {stage + (seat.fixed * along_fixed + (seat.moving + (step << seat.walk.step_bits)) * along_moving),
            {{along_moving << seat.walk.step_bits, along_fixed}}};
  }

  template <int K, class Source, class Tile>
  WEFT_DEVICE void load(Tile& tile, const Source& source, const Seat& seat, int step) const {
    if constexpr (Width > 1 && is_reshaped_memory<Source>) {
      load<K>(tile, source.inner, seat, step);  // This kernel gets only reshapes that are transparent.
    } else {
      if constexpr (Width > 1) {
        if (has_bit(shape_.vectors, K)) return tile.load(window<K, true>(source, seat, step));
      }
      tile.load(window<K, false>(source, seat, step));
    }
  }

  /// Reads operand `K` along the rows into shared memory, if it is staged, and returns where it is.
  template <int K, class Source, class T = typename Source::value_type>
  WEFT_DEVICE T* stage(const Source& source, int& used) const {
    T* const memory = reinterpret_cast<T*>(shared_memory<char>() + used);
    if constexpr (sizeof(T) <= access_bytes) {
      if (!has_bit(shape_.staged, K)) return memory;
      used += shape_.staged_bytes(sizeof(T));
      constexpr int count = Width > 1 || is_plain_memory<Source> ? Share : Batch;
      const Seat seat = seat_along(1);
      WEFT_NO_UNROLL
      for (int step = 0; step < Share / Width; step += count / Width) {
        Registers<T, count> tile;
        load<K>(tile, source, seat, step);
        tile.store(staged_window(memory, seat, step));
      }
    }
    return memory;
  }

  template <int K, class Source, class T>
  WEFT_DEVICE Pack<T, Batch> fetch(const Source& source, T* stage, const Seat& seat, int step) const {
    Registers<T, Batch> tile;
    if (sizeof(T) <= access_bytes && has_bit(shape_.staged, K)) {
      tile.load(staged_window(stage, seat, step));
    } else {
      load<K>(tile, source, seat, step);
    }
    Pack<T, Batch> pack;
    WEFT_UNROLL
    for (int i = 0; i < Batch; ++i) pack.values[i] = tile.values[i];
    return pack;
  }

  const Arguments& a_;
  const TileShape& shape_;
};

template <int Width, int Batch, int Share, class Arguments>
WEFT_KERNEL(elementwise_threads)
tiled_kernel(const Arguments a) {
  TileBlock<Width, Batch, Share, Arguments>(a).run(a.program.sources);
}

#endif

}  // namespace weft::detail
