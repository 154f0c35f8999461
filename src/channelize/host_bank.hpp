/// @file
/// What analysis and synthesis share on the host.
///
/// Each works on tiles of rows, in one of two ways. By planes, vectors run along time, which suits any small bank but
/// costs two transpositions and needs many rows. By rows, vectors run along the channels, and FFTW does the DFTs.
#pragma once

#include <algorithm>
#include <bit>

#include "channelize/host_sums.hpp"
#include "channelize/plane_dft.hpp"
#include "core/context.hpp"
#include "fft/plan_cache.hpp"
#include "fft/row_fft.hpp"
#include "host/parallel.hpp"
#include "host/scratch.hpp"
#include "host/tile_writer.hpp"
#include "host/wide_transpose.hpp"
#include "host/workspace.hpp"
#include "kernels/channelize/problem.hpp"
#include "kernels/fft/plan.hpp"

namespace weft::detail {

constexpr index_t round_up(index_t count, index_t unit) { return ceil_div(count, unit) * unit; }

/// The values in a tile, which keep its buffers near the first-level cache.
template <class Real>
inline constexpr index_t tile_values = 8192 / sizeof(Real);

/// Whether to work by planes on signals of this many rows.
template <class Real>
bool suits_planes(const ChannelBank& bank, index_t rows) {
  const index_t widest = std::max(bank.channels, bank.decimation);
  const index_t least_rows = std::min(plane_block<Real> / 4, widest + 2);
  if (rows < least_rows || widest > 8192 || bank.taps / bank.decimation * widest >= 1 << 24) return false;
  // FFTW is slow on awkward lengths, and at its best on powers of two. Otherwise planes must stay in the cache.
  if (rough_factor(bank.channels) > 1 && bank.decimation <= 8 * bank.channels) return true;
  const bool suits_fftw = std::has_single_bit<std::uint64_t>(bank.channels) && bank.channels >= 64;
  return !suits_fftw && widest <= 256;
}

template <class Real>
class Taps {
 public:
  Taps(const RawTensor& taps, bool complex)
      : data_(reinterpret_cast<const Real*>(taps.first())),
        parts_(complex ? 2 : 1),
        stride_(taps.layout.strides[0] * parts_) {}

  int parts() const { return parts_; }
  Real operator()(index_t l, int part) const { return data_[l * stride_ + part]; }

  /// Appends the terms that tap `l` adds to one part of a sum, whose samples have their real parts at `offset`, and
  /// their imaginary parts, if any, `imaginary` further on.
  Term<Real>* add_terms(Term<Real>* terms, index_t l, Real gain, index_t part, index_t offset,
                        index_t imaginary) const {
    for (int tap_part = 0; tap_part < parts_; ++tap_part) {
      const bool sample_part = part != tap_part;
      if (sample_part && imaginary == 0) continue;
      const Real weight = (*this)(l, tap_part) * (sample_part && tap_part == 1 ? -gain : gain);
      *terms++ = {static_cast<std::int32_t>(sample_part ? offset + imaginary : offset), weight};
    }
    return terms;
  }

 private:
  const Real* data_;
  int parts_;
  index_t stride_;
};

/// `a += j b`, which joins the sums over the real and the imaginary parts of complex taps.
template <class Real>
void add_times_j(Complex<Real>* a, const Complex<Real>* b, index_t count) {
#pragma omp simd
  for (index_t i = 0; i < count; ++i) a[i] = {a[i].re - b[i].im, a[i].im + b[i].re};
}

/// Nothing if the values would push the work in hand out of the second-level cache.
template <class T>
Upcoming upcoming_values(const T* first, index_t count) {
  const index_t bytes = count * index_t{sizeof(T)};
  return {first, bytes <= index_t{256} << 10 ? bytes : 0};
}

/// Some rows of one member of the batch, and the memory of the thread that computes them.
struct BankTile {
  index_t member;
  index_t first_row;
  index_t rows;
  bool follows;  ///< Whether this thread's previous tile ended where this one starts.
  char* memory;
};

/// Where a tile's results are computed: in the destination if they can be, and otherwise in `buffer`.
template <class Real>
class TileResults {
 public:
  TileResults(TileWriter& writer, index_t member, index_t row, index_t column, BlockSize size, void* buffer)
      : writer_(writer),
        member_(member),
        row_(row),
        column_(column),
        size_(size),
        place_(writer.place(member, row, column, size)),
        data_(place_ != nullptr ? place_ : buffer) {}

  Complex<Real>* values() const { return static_cast<Complex<Real>*>(data_); }
  Real* parts() const { return static_cast<Real*>(data_); }
  Upcoming upcoming() const {
    return upcoming_values(static_cast<Complex<Real>*>(place_), place_ != nullptr ? size_.columns * size_.rows : 0);
  }
  void finish() const { writer_.write(member_, row_, column_, data_, size_); }

 private:
  TileWriter& writer_;
  index_t member_;
  index_t row_;
  index_t column_;
  BlockSize size_;
  void* place_;
  void* data_;
};

/// A way to compute tiles. Each also has a `name`, `prepare(evaluation)`, which fills the shared memory, and
/// `compute(tile, writer)`.
class BankMethod {
 public:
  explicit BankMethod(const ChannelBank& bank) : bank_(bank) {}

  const ChannelBank& bank() const { return bank_; }
  index_t tile_rows() const { return tile_rows_; }

  index_t bytes_for(int threads) const { return shared_.bytes() + threads * own_.bytes(); }
  void use_memory(char* memory) { memory_ = memory; }
  char* memory_of(int thread) const { return memory_ + bytes_for(thread); }

 protected:
  ChannelBank bank_;
  index_t tile_rows_ = 0;
  WorkspaceLayout shared_;
  WorkspaceLayout own_;  ///< Of each thread.
  char* memory_ = nullptr;
};

/// Divides the tiles of `members` signals of `rows` rows among threads.
template <class Method>
void run_tiles(const Evaluation& evaluation, Method method, index_t members, index_t rows, const RawTensor& out,
               int own_axes, const HostConsumer* consumer) {
  const ChannelBank& bank = method.bank();
  constexpr double least_work_per_thread = 1 << 19;
  const index_t tile_rows = method.tile_rows();
  const index_t tiles_per_member = ceil_div(rows, tile_rows);
  const index_t tiles = members * tiles_per_member;
  const double work = static_cast<double>(members * rows) * static_cast<double>(bank.taps + 16 * bank.channels);
  const auto most_threads = static_cast<double>(std::min<index_t>(evaluation.context().threads(), tiles));
  const auto team = static_cast<int>(std::clamp(work / least_work_per_thread, 1.0, most_threads));
  if (evaluation.dry()) {
    return evaluation.note({"kernel: ", Method::name, ", ", bank.channels, " channels, tiles of ", tile_rows, " rows, ",
                            name_of(host_isa()), ", ", team, team == 1 ? " thread" : " threads"});
  }

  const Workspace workspace(evaluation, method.bytes_for(team));
  method.use_memory(workspace.data());
  method.prepare(evaluation);
  parallel_ranges(team, tiles, [&](index_t first, index_t last, int part) {
    char* const memory = method.memory_of(part);
    Scratch scratch;
    TileWriter writer(out, own_axes, consumer, scratch);
    for (index_t tile = first; tile < last; ++tile) {
      const index_t row = tile % tiles_per_member * tile_rows;
      method.compute({tile / tiles_per_member, row, std::min(tile_rows, rows - row), tile > first && row > 0, memory},
                     writer);
    }
  });
}

}  // namespace weft::detail
