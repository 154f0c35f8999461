/// @file
/// What the host's transforms and chains share: the shape of a tile of rows, and the work on either side of FFTW.
#pragma once

#include "fft/row_fft.hpp"

namespace weft::detail {

/// The rows that share the first-level cache, or that fill a cache line if they are read or written `across`.
index_t rows_in_tile(index_t pitch, index_t complex_size, bool across);

/// Whether there are so few rows, and so long, that each should be divided among the threads.
bool shares_one_row(index_t rows, index_t length, int threads);

/// How many threads whole rows are worth.
int team_for(index_t rows, index_t length, int threads);

/// Makes a row of `count` values what FFTW takes: padded with zeros, and real in the bins that must be.
void pad_input(char* row, index_t count, const FftSpec& spec);

/// Turns `count` real numbers into complex ones.
void widen(char* to, const char* from, index_t count, std::size_t real_size);

/// Multiplies rows of the transform's results, `pitch` bytes apart, by its scale.
void scale_outputs(char* first, index_t pitch, index_t rows, const FftSpec& spec);

}  // namespace weft::detail
