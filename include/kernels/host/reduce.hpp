/// @file
/// Reductions on the host: the typed loops that `src/host/reduce.cpp` drives.
#pragma once

#include "kernels/host/elementwise.hpp"

namespace weft::detail {

/// A reducer and a writer without their types.
struct HostReduction {
  /// `*total = values[0] + ... + values[count - 1]`, with the reducer for `+`. No values give its identity.
  void (*fold)(void* total, const void* values, index_t count);
  /// `totals[i] += values[i]`.
  void (*combine)(void* totals, const void* values, index_t count);
  const void* writer;
  /// Stores results from `offsets` on, along each operand's innermost loop.
  void (*store)(const void* writer, const index_t* offsets, const Operand* operands, const void* totals, index_t count);
};

void reduce_on_host(const Evaluation& evaluation, const ReductionPlan& plan, const HostProgram& reader,
                    const HostReduction& reduction);

template <class Reducer>
struct HostReducer {
  using T = typename Reducer::value_type;

  static void absorb(T* totals, const T* values, index_t i) { totals[i] = Reducer::combine(totals[i], values[i]); }

  static void combine(void* totals, const void* values, index_t count) {
    WEFT_SIMD
    for (index_t i = 0; i < count; ++i) absorb(static_cast<T*>(totals), static_cast<const T*>(values), i);
  }

  /// The number of running totals is the same for every instruction set, and so is the result.
  static void fold(void* total, const void* erased, index_t count) {
    constexpr index_t lanes = sizeof(T) <= 16 && (sizeof(T) & (sizeof(T) - 1)) == 0 ? 256 / sizeof(T) : 1;
    const T* values = static_cast<const T*>(erased);
    T totals[lanes];
    for (T& lane : totals) lane = Reducer::identity();
    for (; count >= lanes; count -= lanes, values += lanes) combine(totals, values, lanes);
    combine(totals, values, count);
    halve<lanes / 2>(totals);
    *static_cast<T*>(total) = totals[0];
  }

  template <index_t Half>
  static void halve([[maybe_unused]] T* totals) {
    if constexpr (Half > 0) {
      combine(totals, totals + Half, Half);
      halve<Half / 2>(totals);
    }
  }
};

template <class Reducer, class Reader, class Writer>
void run_reduction(const HostEvaluation& evaluation, const ReductionPlan& plan, const Reader& reader,
                   const Writer& writer) {
  const auto store = [](const void* erased, const index_t* first, const Operand* operands, const void* totals,
                        index_t count) {
    for (index_t i = 0; i < count; ++i) {
      index_t offsets[Writer::count];
      for (int k = 0; k < Writer::count; ++k) offsets[k] = first[k] + i * operands[k].strides[0];
      static_cast<const Writer*>(erased)->store(offsets, static_cast<const typename Reducer::value_type*>(totals)[i]);
    }
  };
  using Loops = HostReducer<Reducer>;
  reduce_on_host(evaluation, plan, ErasedProgram<Reader>(reader).view(),
                 {Multiversioned<Loops::fold>::best(), Multiversioned<Loops::combine>::best(), &writer, store});
}

}  // namespace weft::detail
