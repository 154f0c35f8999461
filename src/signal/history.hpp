/// @file
/// Carrying the end of one chunk over to the next.
#pragma once

#include "kernels/signal/segment.hpp"

namespace weft::detail {

template <class T>
struct HistoryUpdate {
  FilterRows<T> rows;
  T* next;
  index_t length;

  WEFT_INLINE void keep(const typename FilterRows<T>::Row& row, index_t k) const {
    next[row.out + k] = row.samples[row.samples.length - length + k];
  }
};

template <class T>
void update_on_gpu(const Evaluation& evaluation, const HistoryUpdate<T>& update);

}  // namespace weft::detail
