/// @file
/// A pass of a recursive filter on a GPU. A thread runs one chunk, and its block moves their samples a tile at a time.
#include "iir/chunks.hpp"
#include "kernels/gpu/launch.hpp"
#include "kernels/gpu/portability.hpp"

namespace weft::detail::iir {
namespace {

constexpr int block_lanes = 64;

/// What a lane has of a tile. Memory is slow to serve shorter pieces from so many places.
constexpr int line_bytes = 256;

/// The extra pack puts neighbouring lines in different banks.
constexpr int pack_bytes = 16;
constexpr int pitch_bytes = line_bytes + pack_bytes;

/// The most bytes of a lane's delays that stay in shared memory, which then fits in 64 KiB.
constexpr int most_shared_state = 384;

/// Where a lane's samples or outputs lie, and the time at which they end.
struct alignas(pack_bytes) Track {
  char* memory;
  index_t end;
};

constexpr std::size_t tile_bytes = std::size_t{block_lanes} * pitch_bytes;
constexpr std::size_t states_at = 2 * (tile_bytes + block_lanes * sizeof(Track));

template <class Sample, class Coefficient>
struct Job {
  Pass<Sample, Coefficient> pass;
  Sample* spill;
  bool across;  ///< Whether memory is followed from lane to lane, and not along time.
};

template <class Sample>
struct Delays : Strip<Sample> {
  WEFT_INLINE Sample load(int k) const { return (*this)[k]; }
  WEFT_INLINE void store(int k, const Sample& value) const { (*this)[k] = value; }
};

/// Moves tiles between memory and shared memory.
template <class Sample>
class Mover {
 public:
  static constexpr int steps = line_bytes / sizeof(Sample);

  /// `format` has the stride and the format of every lane's samples.
  WEFT_DEVICE Mover(const Samples<Sample>& format, index_t out_stride, bool across)
      : format_(format), out_stride_(out_stride), across_(across) {}

  static WEFT_DEVICE Track* sources() { return reinterpret_cast<Track*>(shared_memory<char>() + 2 * tile_bytes); }
  static WEFT_DEVICE Track* targets() { return sources() + block_lanes; }

  /// Tiles take turns in two buffers.
  static WEFT_DEVICE Sample* line(index_t time, int lane) {
    const int byte = ((time & steps) != 0 ? block_lanes + lane : lane) * pitch_bytes;
    return reinterpret_cast<Sample*>(shared_memory<char>() + byte);
  }

  WEFT_DEVICE void start_load(index_t time, bool packed) const {
    if (packed) {
      for_each<pack>(sources(), time, [&](const Track& from, Sample* to, index_t n) {
        start_copy_to_shared(reinterpret_cast<Pack*>(to),
                             reinterpret_cast<const Pack*>(from.memory + n * sizeof(Sample)));
      });
    } else if (format_.format == SampleFormat::computed) {
      for_each<1>(sources(), time, [&](const Track& from, Sample* to, index_t n) {
        start_copy_of_number(to, reinterpret_cast<const Sample*>(from.memory) + n * format_.stride);
      });
    } else {
      for_each<1>(sources(), time, [&](const Track& from, Sample* to, index_t n) {
        Samples<Sample> samples = format_;
        samples.block = from.memory;
        *to = samples.inside(n);
      });
    }
  }

  WEFT_DEVICE void store(index_t time, bool packed) const {
    if (packed) {
      for_each<pack>(targets(), time, [&](const Track& to, const Sample* from, index_t n) {
        *reinterpret_cast<Pack*>(to.memory + n * sizeof(Sample)) = *reinterpret_cast<const Pack*>(from);
      });
    } else {
      for_each<1>(targets(), time, [&](const Track& to, const Sample* from, index_t n) {
        reinterpret_cast<Single*>(to.memory)[n * out_stride_] = *reinterpret_cast<const Single*>(from);
      });
    }
  }

 private:
  static constexpr int pack = pack_bytes / sizeof(Sample);

  struct alignas(pack_bytes) Pack {
    Sample values[pack];
  };
  struct alignas(sizeof(Sample)) Single {
    Sample value;
  };

  /// Calls `move(track, place in the tile, time)` for this thread's share of a tile, in units of `Count` samples.
  template <int Count, class Move>
  WEFT_DEVICE void for_each(const Track* tracks, index_t time, const Move& move) const {
    constexpr int units = steps / Count;
    constexpr int batch = 8;
    const bool across = across_ && Count == 1;
    int lane = across ? threadIdx.x : threadIdx.x / units;
    int t = across ? 0 : threadIdx.x % units * Count;
    const int lane_step = across ? 0 : block_lanes / units;
    const int t_step = across ? 1 : 0;
    WEFT_NO_UNROLL
    for (int first = 0; first < units; first += batch) {
      // The compiler would not move these loads ahead of the copies.
      Track batched[batch];
      WEFT_UNROLL
      for (int i = 0; i < batch; ++i) batched[i] = tracks[lane + i * lane_step];
      WEFT_UNROLL
      for (int i = 0; i < batch; ++i, lane += lane_step, t += t_step) {
        if (time + t < batched[i].end) move(batched[i], line(time, lane) + t, time + t);
      }
    }
  }

  Samples<Sample> format_;
  index_t out_stride_;
  bool across_;
};

struct StoredAt {
  index_t offset;

  template <class Stored>
  WEFT_INLINE char* operator()(const Stored* samples) const {
    return reinterpret_cast<char*>(const_cast<Stored*>(samples) + offset);
  }
};

template <class Sample>
WEFT_DEVICE bool whole_packs(const void* first, index_t count) {
  return (reinterpret_cast<std::size_t>(first) | count * sizeof(Sample)) % pack_bytes == 0;
}

template <class Sample, class Coefficient>
WEFT_KERNEL(block_lanes)
run_chunks(const Job<Sample, Coefficient> job) {
  using Tiles = Mover<Sample>;
  constexpr int run_steps = lesser<int>(Tiles::steps, greater<int>(block_steps, 128 / sizeof(Sample)));
  const Pass<Sample, Coefficient>& pass = job.pass;
  if (!pass.is_needed()) return;
  const auto me = static_cast<int>(threadIdx.x);
  const index_t number = index_t{blockIdx.x} * block_lanes + me;
  Lane<Sample, Coefficient> lane(pass, number);
  Delays<Sample> state{{reinterpret_cast<Sample*>(shared_memory<char>() + states_at) + me, block_lanes}};
  if (job.spill != nullptr) state.first = job.spill + (number - me) * pass.recurrence.stored_delays + me;
  lane.start(pass, state);

  const StoredAt at{lane.begin * lane.samples.stride};
  char* const source = lane.samples.with_stored(at);
  Tiles::sources()[me] = Track{source, lane.count};
  const bool packed_in = __syncthreads_and(lane.samples.is_plain() && whole_packs<Sample>(source, lane.count)) != 0;
  const bool packed_out = __syncthreads_and(pass.out_stride == 1 && whole_packs<Sample>(lane.out, lane.count)) != 0;

  const Tiles tiles(lane.samples, pass.out_stride, job.across);
  index_t time = -Tiles::steps;
  do {
    tiles.start_load(time + Tiles::steps, packed_in);
    if (time >= 0) {
      if (time < lane.count) {
        lane.reach(pass, time, state);
        const Strip<Sample> line{Tiles::line(time, me), 1};
        const auto count = static_cast<int>(lesser<index_t>(lane.count - time, Tiles::steps));
        int t = 0;
        WEFT_NO_UNROLL
        for (; t + run_steps <= count; t += run_steps) pass.recurrence.template advance<run_steps>(line.from(t), state);
        WEFT_NO_UNROLL
        for (; t < count; ++t) pass.recurrence.template advance<1>(line.from(t), state);
      }
      Tiles::targets()[me] = Track{reinterpret_cast<char*>(lane.out), time < lane.silent ? 0 : lane.count};
      __syncthreads();
      if (pass.writes()) tiles.store(time, packed_out);
    }
    time += Tiles::steps;
    finish_copies_to_shared();
  } while (__syncthreads_or(time < lane.count) != 0);
  if (lane.count > 0) lane.finish(pass, state);
}

}  // namespace

index_t spill_bytes(index_t lanes, index_t state_bytes) {
  return state_bytes > most_shared_state ? ceil_div<index_t>(lanes, block_lanes) * block_lanes * state_bytes : 0;
}

template <class Sample, class Coefficient>
void run_on_gpu(const Evaluation& evaluation, const Pass<Sample, Coefficient>& pass, void* spill) {
  const index_t state_bytes = pass.recurrence.stored_delays * sizeof(Sample);
  const bool spills = spill_bytes(1, state_bytes) > 0;
  const Job<Sample, Coefficient> job{pass, spills ? static_cast<Sample*>(spill) : nullptr,
                                     pass.rows_first && pass.rows.count() * sizeof(Sample) >= 32};
  const Grid grid{ceil_div<index_t>(pass.lanes(), block_lanes), block_lanes,
                  static_cast<std::size_t>(states_at + (spills ? 0 : block_lanes * state_bytes))};
  launch(evaluation, run_chunks<Sample, Coefficient>, grid, job);
}

#define WEFT_INSTANTIATE(Sample, Coefficient) \
  template void run_on_gpu(const Evaluation&, const Pass<Sample, Coefficient>&, void*);
WEFT_FOR_EACH_RECURSION(WEFT_INSTANTIATE)

}  // namespace weft::detail::iir
