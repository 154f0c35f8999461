/// @file
/// Folding a few rows of elements into a state for each column, in vectors.
#pragma once

#include "kernels/host/isa.hpp"
#include "kernels/math/reducers.hpp"

namespace weft::detail {

/// Whether joining a total is dear enough to repay a loop for more rows.
template <class Reducer>
inline constexpr bool takes_eight_rows = false;
template <class T>
  requires Real<real_t<T>>
inline constexpr bool takes_eight_rows<ProductReducer<T>> = true;

template <int Rows, class Reducer, class State, class In>
void summarize_columns(const Reducer& reducer, State* totals, const In* in, index_t columns, index_t pitch,
                       Places places) {
  WEFT_SIMD
  for (index_t i = 0; i < columns; ++i)
    totals[i] = reducer.combine(totals[i], summarize<Rows>(reducer, in + i, pitch, Rows, places));
}

/// Joins `Rows` rows to the columns' totals.
template <int Rows, class Reducer, class State, class In>
void fold_columns(const Reducer& reducer, State* totals, const In* in, index_t columns, index_t pitch, Places places) {
  summarize_columns<Rows>(reducer, totals, in, columns, pitch, places);
}

/// Scales each factor only near a column whose plain product leaves the range.
template <int Rows, class T, Number In>
  requires(Rows > 1 && Real<real_t<T>>)
void fold_columns(const ProductReducer<T>& reducer, Scaled<T>* totals, const In* in, index_t columns, index_t pitch,
                  Places /*places*/) {
  constexpr index_t piece = 256;
  for (index_t first = 0; first < columns; first += piece) {
    const index_t count = lesser(piece, columns - first);
    T products[piece];
    WordOf<real_t<T>> strayed = 0;
    WEFT_SIMD
    for (index_t i = 0; i < count; ++i) {
      const UnscaledProduct<T> product = unscaled_product<Rows, T>(in + first + i, pitch, Rows);
      products[i] = by_parts(product.value);
      strayed |= product.stayed_in_range() ? 0 : 1;
    }
    if (strayed != 0) {
      summarize_columns<Rows>(reducer, totals + first, in + first, count, pitch, {});
    } else {
      summarize_columns<1>(reducer, totals + first, products, count, 0, {});
    }
  }
}

}  // namespace weft::detail
