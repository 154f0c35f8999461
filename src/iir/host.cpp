/// @file
/// A pass of a recursive filter on the host. Each lane of a vector runs one chunk, so tiles turn round in the cache.
#include <algorithm>

#include "core/context.hpp"
#include "host/block_copy.hpp"
#include "host/lanes.hpp"
#include "host/parallel.hpp"
#include "host/workspace.hpp"
#include "iir/chunks.hpp"
#include "signal/stretch.hpp"

namespace weft::detail::iir {
namespace {

/// A cache line, whatever the registers' width, because that is what turns round fastest.
constexpr int vector_bytes = 64;
constexpr index_t tile_steps = chunk_granule;

/// Fewer samples than this are not worth a thread.
constexpr index_t samples_per_thread = 1 << 15;

template <std::size_t Bytes>
struct Gap {
  char bytes[Bytes];
};
template <>
struct Gap<0> {};

/// One register's share of `vector_bytes`. The rest belongs to other slices, so a copy leaves it alone.
template <class Real, class Register>
struct Slice {
  Register value;
  [[no_unique_address]] Gap<vector_bytes - sizeof(Register)> gap;

  WEFT_INLINE Slice() : value(0) {}
  WEFT_INLINE explicit Slice(const Register& lanes) : value(lanes) {}
  WEFT_INLINE Slice(const Slice& other) : value(other.value) {}
  WEFT_INLINE Slice& operator=(const Slice& other) {  // NOLINT(bugprone-unhandled-self-assignment,cert-oop54-cpp)
    value = other.value;
    return *this;
  }
  ~Slice() = default;

  friend WEFT_INLINE Slice operator+(const Slice& a, const Slice& b) { return Slice(a.value + b.value); }
  friend WEFT_INLINE Slice operator*(const Slice& a, Real b) { return Slice(a.value * b); }
};

/// Filters `count` steps of a tile. With real coefficients, each part of a complex sample is a signal of its own.
template <class Coefficient, class Register>
void advance_slices(const Recurrence<Coefficient>& given, char* tile, index_t count, char* delays, int parts) {
  using Part = Slice<real_t<Coefficient>, Register>;
  using Value = Either<is_complex<Coefficient>, Complex<Part>, Part>;
  const Recurrence<Coefficient> recurrence = given;
  const index_t signals = is_complex<Coefficient> ? 1 : parts;
  for (index_t byte = 0; byte < signals * vector_bytes; byte += sizeof(Register)) {
    const Strip<Value> samples{reinterpret_cast<Value*>(tile + byte), signals};
    const Strip<Value> state{reinterpret_cast<Value*>(delays + byte), signals};
    index_t t = 0;
    for (; t + block_steps <= count; t += block_steps) recurrence.template advance<block_steps>(samples.from(t), state);
    for (; t < count; ++t) recurrence.template advance<1>(samples.from(t), state);
  }
}

template <class Coefficient>
struct Advance {
  template <class, class Register>
  struct In {
    static constexpr auto run = advance_slices<Coefficient, Register>;
  };
};

/// Runs groups of lanes on one thread.
template <class Sample, class Coefficient>
class Group {
 public:
  using Real = real_t<Sample>;
  static constexpr int width = vector_bytes / sizeof(Real);
  static constexpr int parts = is_complex<Sample> ? 2 : 1;

  /// A sample from each lane.
  struct Value {
    Real reals[parts][width];
  };

  /// The values of a tile, of its stage, and of the state.
  static index_t values_for(const Pass<Sample, Coefficient>& pass) {
    return 2 * tile_steps + pass.recurrence.stored_delays;
  }

  Group(const Pass<Sample, Coefficient>& pass, Value* memory)
      : pass_(pass),
        tile_(memory),
        stage_(reinterpret_cast<Sample*>(memory + tile_steps)),
        state_(memory + 2 * tile_steps) {}

  void run(index_t number) {
    active_ = static_cast<int>(lesser<index_t>(width, pass_.lanes() - number * width));
    index_t longest = 0;
    std::fill_n(state_, pass_.recurrence.stored_delays, Value{});
    for (int k = 0; k < active_; ++k) {
      lanes_[k] = {pass_, number * width + k};
      lanes_[k].start(pass_, delays(k));
      longest = greater(longest, lanes_[k].count);
    }
    if (active_ < width) std::fill_n(tile_, lesser(tile_steps, longest), Value{});
    for (index_t time = 0; time < longest; time += tile_steps) {
      const index_t steps = lesser(tile_steps, longest - time);
      load(time, steps);
      filter(time, steps);
      if (pass_.writes()) store(time, steps);
    }
  }

 private:
  /// One lane of the state.
  struct Delays {
    Real* first;

    Sample load(index_t k) const {
      if constexpr (is_complex<Sample>) {
        return {first[2 * k * width], first[(2 * k + 1) * width]};
      } else {
        return first[k * width];
      }
    }

    void store(index_t k, const Sample& value) const {
      const auto z = convert<Complex<Real>>(value);
      first[parts * k * width] = z.re;
      if constexpr (is_complex<Sample>) first[(2 * k + 1) * width] = z.im;
    }
  };

  Delays delays(int lane) const { return {reinterpret_cast<Real*>(state_) + lane}; }

  /// It stops wherever a lane ends.
  void filter(index_t time, index_t steps) {
    for (int k = 0; k < active_; ++k) {
      if (time < lanes_[k].count) lanes_[k].reach(pass_, time, delays(k));
    }
    for (index_t now = time; now < time + steps;) {
      index_t stop = time + steps;
      for (int k = 0; k < active_; ++k) stop = lanes_[k].count > now ? lesser(stop, lanes_[k].count) : stop;
      advance_(pass_.recurrence, reinterpret_cast<char*>(tile_ + (now - time)), stop - now,
               reinterpret_cast<char*>(state_), parts);
      for (int k = 0; k < active_; ++k) {
        if (lanes_[k].count == stop) lanes_[k].finish(pass_, delays(k));
      }
      now = stop;
    }
  }

  /// Copies between the tile and lines that are `pitch` apart, each with this `stride`.
  void turn(bool into_tile, const Sample* lines, index_t pitch, index_t stride, index_t steps) const {
    const int together = stride == 1 ? parts : 1;
    for (int part = 0; part < parts; part += together) {
      auto* const tile = reinterpret_cast<char*>(tile_) + index_t{part} * vector_bytes;
      auto* const memory = reinterpret_cast<char*>(const_cast<Sample*>(lines)) + part * sizeof(Real);
      const BlockSteps in_tile{1, index_t{width} * parts / together};
      const BlockSteps in_memory{pitch * parts, stride * parts / together};
      const BlockSize size{active_, steps * together};
      into_tile ? copy_block(tile, in_tile, memory, in_memory, size, sizeof(Real))
                : copy_block(memory, in_memory, tile, in_tile, size, sizeof(Real));
    }
  }

  /// Whether every lane has the whole tile, and their lines are equally far apart.
  template <class Line>
  bool is_regular(const Line& line, index_t end, index_t& pitch) const {
    pitch = active_ > 1 ? line(1) - line(0) : 0;
    for (int k = 0; k < active_; ++k) {
      if (lanes_[k].count < end || line(k) - line(0) != k * pitch) return false;
    }
    return true;
  }

  /// The processor does not follow so many streams by itself.
  static void prefetch_next(const Sample* line) {
    for (std::size_t byte = 0; byte < tile_steps * sizeof(Sample); byte += 64) {
      __builtin_prefetch(reinterpret_cast<const char*>(line + tile_steps) + byte, 0, 2);
    }
  }

  void load(index_t time, index_t steps) const {
    const Samples<Sample>& first = lanes_[0].samples;
    const auto line = [&](int k) { return lanes_[k].samples.plain() + (lanes_[k].begin + time) * first.stride; };
    index_t pitch = 0;
    if (first.format == SampleFormat::computed && is_regular(line, time + steps, pitch)) {
      turn(true, line(0), pitch, first.stride, steps);
    } else {
      for (int k = 0; k < active_; ++k)
        copy_stretch(lanes_[k].samples, lanes_[k].begin + time, steps, stage_ + k * tile_steps);
      turn(true, stage_, tile_steps, 1, steps);
    }
    for (int k = 0; k < active_; ++k) {
      if (time + tile_steps >= lanes_[k].count) continue;
      if (first.is_plain()) prefetch_next(line(k));
      if (pass_.out_stride == 1 && pass_.writes() && time >= lanes_[k].silent) prefetch_next(lanes_[k].out + time);
    }
  }

  void store(index_t time, index_t steps) const {
    const auto line = [&](int k) { return lanes_[k].out + time * pass_.out_stride; };
    const bool warming = pass_.guesses && time < pass_.split.warm_up;
    index_t pitch = 0;
    if (!warming && is_regular(line, time + steps, pitch)) return turn(false, line(0), pitch, pass_.out_stride, steps);
    turn(false, stage_, tile_steps, 1, steps);
    for (int k = 0; k < active_; ++k) {
      const index_t count = time < lanes_[k].silent ? 0 : lesser(steps, lanes_[k].count - time);
      if (count <= 0) continue;
      copy_block(reinterpret_cast<char*>(line(k)), {pass_.out_stride}, reinterpret_cast<char*>(stage_ + k * tile_steps),
                 {}, {count}, sizeof(Sample));
    }
  }

  const Pass<Sample, Coefficient>& pass_;
  Value* tile_;
  Sample* stage_;
  Value* state_;
  void (*advance_)(const Recurrence<Coefficient>&, char*, index_t, char*,
                   int) = with_widest_lanes<Advance<Coefficient>::template In, Real>();
  Lane<Sample, Coefficient> lanes_[width];
  int active_ = 0;
};

}  // namespace

template <class Sample, class Coefficient>
void run_on_host(const Evaluation& evaluation, const Pass<Sample, Coefficient>& pass) {
  using Worker = Group<Sample, Coefficient>;
  if (!pass.is_needed()) return;
  const index_t groups = ceil_div<index_t>(pass.lanes(), Worker::width);
  const index_t worth = pass.rows.count() * pass.length / samples_per_thread + 1;
  const index_t members = std::min({index_t{evaluation.context().threads()}, groups, worth});
  const index_t values = Worker::values_for(pass);
  const Workspace memory(evaluation, members * values * sizeof(typename Worker::Value));
  parallel_ranges(static_cast<int>(members), members, [&](index_t first, index_t last) {
    Worker worker(pass, reinterpret_cast<typename Worker::Value*>(memory.data()) + first * values);
    for (index_t group = groups * first / members; group < groups * last / members; ++group) worker.run(group);
  });
}

void correct_on_host(const Carries& carries, const Split& split, index_t rows) {
  if (split.warm_up > 0 && *carries.doubt == 0) return;
  for (index_t at = 0; at < rows * split.chunks; ++at) {
    const index_t chunk = at % split.chunks;
    for (int k = 0; chunk > 0 && k < carries.width; ++k) {
      carries.errors[at * carries.width + k] -= carries.guesses[at * carries.width + k];
      if (chunk > 1) carries.carry(split.level, at - 1, at, k);
    }
  }
}

#define WEFT_INSTANTIATE(Sample, Coefficient) \
  template void run_on_host(const Evaluation&, const Pass<Sample, Coefficient>&);
WEFT_FOR_EACH_RECURSION(WEFT_INSTANTIATE)

}  // namespace weft::detail::iir
