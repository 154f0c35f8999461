/// @file
/// The steps round the FFTs of a convolution along two axes.
#pragma once

#include "conv/overlap_save_rows.hpp"
#include "conv/planes.hpp"
#include "kernels/host/isa.hpp"

namespace weft::detail::convolution {

WEFT_INLINE void raise_flag(int* flag) {
#if WEFT_DEVICE_PASS
  *flag = 1;
#else
  __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
#endif
}

/// The GPU's threads may meet at an output. The host uses one thread.
template <class Real>
WEFT_INLINE void add_to_output(Real* output, Real term) {
#if WEFT_DEVICE_PASS
  atomicAdd(output, term);
#else
  *output += term;
#endif
}

/// One operand of the `Planes`, as one or two real images.
template <class Real>
struct Parts {
  const char* data;
  SampleFormat format;
  index_t part_size;
  int count;
  Planes::Role operand;
  index_t rows;
  index_t columns;
  index_t row_step;
  index_t step;

  /// A row of the plane at `offset`, which is zero outside the image.
  WEFT_INLINE Samples<Real> line(index_t offset, index_t row, int part) const {
    if (row < 0 || row >= rows || part >= count) return {data, 1, 0, nullptr, 0, format};
    return {data + ((offset + row * row_step) * count + part) * part_size, step * count, columns, nullptr, 0, format};
  }
};

/// Dense tiles of complex numbers, for a range of the grid's numbers.
template <class Real>
struct Tiles {
  Complex<Real>* data;
  index_t first;
  index_t rows;
  index_t columns;
  index_t hop;  ///< If not 0, the real parts hold this many rows of a real problem, and the imaginary parts the next.
};

/// Fills tiles with the tame values of an operand: windows of the signal, or each plane's taps.
template <class Real>
struct Gather {
  Planes planes;
  TileGrid grid;
  Parts<Real> from;
  Tiles<Real> tiles;
  bool windows;
  int* met_wild;

  WEFT_INLINE void operator()(index_t line, index_t lane, index_t lanes) const {
    const index_t number = tiles.first + line / tiles.rows;
    const TilePlace tile = windows ? grid[number] : TilePlace{number, 0, 0, 0, 0};
    const index_t row = line % tiles.rows + (windows ? planes.rows.window(tile.row) : 0);
    const index_t left = windows ? planes.columns.window(tile.column) : 0;
    const index_t offset = planes.offset(from.operand, tile.plane);
    const Samples<Real> real = from.line(offset, row, 0);
    const Samples<Real> imaginary = from.line(offset, row + tiles.hop, tiles.hop > 0 ? 0 : 1);
    const MemorySource<Complex<Real>> to{tiles.data + line * tiles.columns};
    int wild = 0;
    const auto put = [&](index_t column, Real re, Real im) {
      const Complex<Real> value{re, im};
      to.store(column, tamed(value));
      wild |= int{is_wild(value)};
    };
    // Most samples need no bounds test and no conversion.
    const index_t begin = lesser(greater<index_t>(-left, 0), tiles.columns);
    const index_t plain = from.format == SampleFormat::computed ? lesser(real.length, imaginary.length) : 0;
    const index_t end = greater(lesser(plain - left, tiles.columns), begin);
    WEFT_SIMD
    for (index_t column = begin + lane; column < end; column += lanes) {
      put(column, real.plain()[(left + column) * real.stride], imaginary.plain()[(left + column) * real.stride]);
    }
    for (index_t k = lane; k < tiles.columns - (end - begin); k += lanes) {
      const index_t column = k < begin ? k : k + (end - begin);
      put(column, real[left + column], imaginary[left + column]);
    }
    if (wild != 0) raise_flag(met_wild);
  }
};

/// Multiplies the tiles' spectra by those of their taps.
template <class Real>
struct Multiply {
  TileGrid grid;
  Tiles<Real> tiles;
  Tiles<Real> responses;
  bool shared;

  WEFT_INLINE void operator()(index_t line, index_t lane, index_t lanes) const {
    const index_t own = shared ? 0 : grid[tiles.first + line / tiles.rows].plane - responses.first;
    const MemorySource<Complex<Real>> values{tiles.data + line * tiles.columns};
    const MemorySource<Complex<Real>> response{responses.data + (own * tiles.rows + line % tiles.rows) * tiles.columns};
    const Real scale = 1 / static_cast<Real>(tiles.rows * tiles.columns);
    WEFT_SIMD
    for (index_t column = lane; column < tiles.columns; column += lanes) {
      values.store(column, values.load(column) * (response.load(column) * scale));
    }
  }
};

/// Stores the outputs that have not wrapped round.
template <class Real>
struct Scatter {
  Planes planes;
  TileGrid grid;
  Tiles<Real> tiles;

  WEFT_INLINE void operator()(index_t line, index_t lane, index_t lanes) const {
    const TilePlace tile = grid[tiles.first + line / tiles.rows];
    const index_t row = line % tiles.rows - (planes.rows.taps - 1);
    if (row < 0 || row >= tile.rows) return;
    const MemorySource<Complex<Real>> from{tiles.data + (line * tiles.columns + planes.columns.taps - 1)};
    const index_t start = Plane<Real, Real>(planes, tile.plane).out_offset(tile.row + row, tile.column);
    const MemorySource<Complex<Real>> pairs{static_cast<Complex<Real>*>(planes.out)};
    Real* const reals = static_cast<Real*>(planes.out);
    for (index_t column = lane; column < tile.columns; column += lanes) {
      const Complex<Real> value = from.load(column);
      const index_t at = start + column * planes.columns.out_step;
      if (tiles.hop == 0) {
        pairs.store(at, value);
      } else {
        reals[at] = value.re;
        if (row + tiles.hop < tile.rows) reals[at + tiles.hop * planes.rows.out_step] = value.im;
      }
    }
  }
};

/// Adds the terms of the values of one operand that `Gather` left out. A line is a row of that operand.
template <class Real>
struct AddWild {
  Planes planes;
  Parts<Real> wild;
  Parts<Real> other;
  const int* met_wild;

  WEFT_INLINE void operator()(index_t line, index_t lane, index_t lanes) const {
    if (*met_wild == 0) return;
    const index_t plane = line / wild.rows;
    const index_t row = line % wild.rows;
    const index_t offset = planes.offset(wild.operand, plane);
    for (int part = 0; part < wild.count; ++part) {
      const Samples<Real> values = wild.line(offset, row, part);
      index_t last_nan = -other.columns;
      for (index_t column = 0; column < wild.columns; ++column) {
        const Real value = values.inside(column);
        if (!is_wild(value)) continue;
        // Outputs that a NaN to the left or above reaches are settled, so a masked region costs only its outline.
        index_t above = 1;
        while (above < other.rows && !math::isnan(wild.line(offset, row - above, part)[column])) ++above;
        const Interval rows = reaching(planes.rows, row, other.rows, above);
        const Interval columns = reaching(planes.columns, column, other.columns, column - last_nan);
        for (index_t down = rows.begin; down < rows.end; ++down) {
          const index_t start = Plane<Real, Real>(planes, plane)
                                    .out_offset(row + down - planes.rows.first, column - planes.columns.first);
          add_terms(value, part, plane, down, {columns.begin + lane, columns.end}, lanes, start);
        }
        if (math::isnan(value)) last_nan = column;
      }
    }
  }

 private:
  /// Among the last `newest` of the other operand's `count` values, those that meet value `index` in an output.
  static WEFT_INLINE Interval reaching(const Axis& axis, index_t index, index_t count, index_t newest) {
    return {greater(greater<index_t>(count - newest, 0), axis.first - index),
            lesser(count, axis.first + axis.outputs - index)};
  }

  WEFT_INLINE void add_terms(Real value, int part, index_t plane, index_t down, Interval columns, index_t lanes,
                             index_t start) const {
    const int out_parts = greater(wild.count, other.count);
    for (int other_part = 0; other_part < other.count; ++other_part) {
      const Samples<Real> factors = other.line(planes.offset(other.operand, plane), down, other_part);
      const Real signed_value = part + other_part == 2 ? -value : value;
      Real* const out = static_cast<Real*>(planes.out) + (part + other_part) % 2;
      for (index_t k = columns.begin; k < columns.end; k += lanes) {
        add_to_output(out + (start + k * planes.columns.out_step) * out_parts, signed_value * factors.inside(k));
      }
    }
  }
};

}  // namespace weft::detail::convolution
