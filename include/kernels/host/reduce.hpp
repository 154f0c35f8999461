/// @file
/// Reductions and scans on the host: the typed loops that `src/host/reduce.cpp` and `src/host/scan.cpp` drive.
#pragma once

#include "kernels/host/column_folds.hpp"
#include "kernels/host/elementwise.hpp"
#include "kernels/host/folds.hpp"
#include "kernels/host/scans.hpp"

namespace weft::detail {

/// Rows of the reader's values, each without gaps.
struct HostBlock {
  const void* values;
  index_t columns;
  index_t rows;
  index_t pitch;
  bool across;    ///< Whether each column belongs to a line of its own, or else each row does.
  Places places;  ///< Along a line.
};

/// A reducer and a writer without their types.
struct HostReduction {
  const void* reducer;
  index_t state_size;
  /// Sets each line's total. No elements give the identity.
  void (*fold)(const void* reducer, void* totals, const HostBlock& block);
  /// Joins `others[i]` to `totals[i]`.
  void (*combine)(const void* reducer, void* totals, const void* others, index_t count);
  const void* writer;
  /// Finishes and stores states from `offsets` on, with a step for each of the writer's operands.
  void (*store)(const void* reducer, const void* writer, const index_t* offsets, const index_t* steps,
                const void* states, index_t count);
  /// Whether later elements can still change any of the totals. Null for reducers that always read everything.
  bool (*any_open)(const void* totals, index_t count);
  bool finds_places;
};

template <class Reducer>
inline constexpr decltype(HostReduction::any_open) any_open = nullptr;
template <int Sign>
inline constexpr auto any_open<ExtremeReducer<bool, Sign>> =
    +[](const void* totals, index_t count) { return __builtin_memchr(totals, Sign < 0, count) != nullptr; };
template <int Sign>
inline constexpr auto any_open<ArgReducer<bool, Sign>> = +[](const void* totals, index_t count) {
  for (index_t i = 0; i < count; ++i) {
    if (static_cast<const Candidate<bool>*>(totals)[i].value == (Sign < 0)) return true;
  }
  return false;
};

/// Fills `states`, in the block's order, with running totals that continue from each line's carry and update it.
using HostScan = void (*)(void* states, void* carries, const HostBlock& block);

void reduce_on_host(const Evaluation& evaluation, const ReductionPlan& plan, const HostProgram& reader,
                    const HostReduction& reduction);

void scan_on_host(const Evaluation& evaluation, const ReductionPlan& plan, const HostProgram& reader,
                  const HostReduction& reduction, HostScan scan);

template <class Reducer, class In>
struct HostFolds {
  using State = typename Reducer::value_type;
  static constexpr std::size_t long_row_bytes = 1024;

  /// Taking several rows at once saves loading and storing the totals for each. Long rows are taken from far apart,
  /// so that each of the processor's prefetch streams runs on into the next row.
  template <int Rows>
  static index_t absorb_rows(const Reducer& reducer, State* totals, const HostBlock& block, index_t row) {
    const auto [values, columns, rows, pitch, across, places] = block;
    const index_t groups = (rows - row) / Rows;
    const bool far = columns * sizeof(In) >= long_row_bytes;
    const index_t spacing = far ? groups : 1;
    for (index_t group = 0; group < groups; ++group) {
      const index_t first = row + (far ? group : group * Rows);
      fold_columns<Rows>(reducer, totals, static_cast<const In*>(values) + first * pitch, columns, spacing * pitch,
                         {places.first + first * places.step, spacing * places.step});
    }
    return row + groups * Rows;
  }

  __attribute__((flatten)) static void fold(const void* erased, void* states, const HostBlock& block) {
    const Reducer& reducer = *static_cast<const Reducer*>(erased);
    auto* const totals = static_cast<State*>(states);
    if (block.across) {
      for (index_t i = 0; i < block.columns; ++i) totals[i] = reducer.identity();
      index_t row = 0;
      if constexpr (takes_eight_rows<Reducer>) row = absorb_rows<8>(reducer, totals, block, 0);
      absorb_rows<1>(reducer, totals, block, absorb_rows<4>(reducer, totals, block, row));
      return;
    }
    const auto [values, columns, rows, pitch, across, places] = block;
    for (index_t row = 0; row < rows; ++row) {
      totals[row] = fold_run(reducer, static_cast<const In*>(values) + row * pitch, columns, places);
    }
  }

  __attribute__((flatten)) static void scan(void* erased_states, void* erased_carries, const HostBlock& block) {
    const auto [values, columns, rows, pitch, across, places] = block;
    auto* const carries = static_cast<State*>(erased_carries);
    for (index_t row = 0; row < rows; ++row) {
      const In* const in = static_cast<const In*>(values) + row * pitch;
      State* const out = static_cast<State*>(erased_states) + row * columns;
      if (across) {
        scan_across(Reducer{}, out, in, columns, carries);
      } else {
        carries[row] = scan_along(Reducer{}, out, in, columns, carries[row]);
      }
    }
  }
};

template <class Reducer>
void combine_states(const void* reducer, void* states, const void* others, index_t count) {
  using State = typename Reducer::value_type;
  auto* const totals = static_cast<State*>(states);
  WEFT_SIMD
  for (index_t i = 0; i < count; ++i) {
    totals[i] = static_cast<const Reducer*>(reducer)->combine(totals[i], static_cast<const State*>(others)[i]);
  }
}

template <class Reducer, class Writer>
void store_states(const void* reducer, const void* writer, const index_t* offsets, const index_t* strides,
                  const void* states, index_t count) {
  // Local copies tell the compiler that stores cannot change them.
  Array<index_t, Writer::count> first;
  Array<index_t, Writer::count> steps;
  bool dense = true;
  for (int k = 0; k < Writer::count; ++k) {
    first[k] = offsets[k];
    steps[k] = strides[k];
    dense = dense && steps[k] == 1;
  }
  const Writer local = *static_cast<const Writer*>(writer);
  const auto store = [&](index_t i, bool unit_steps) {
    index_t at[Writer::count];
    for (int k = 0; k < Writer::count; ++k) at[k] = first[k] + (unit_steps ? i : i * steps[k]);
    local.store(
        at, static_cast<const Reducer*>(reducer)->finish(static_cast<const typename Reducer::value_type*>(states)[i]));
  };
  if (dense) {
    WEFT_SIMD
    for (index_t i = 0; i < count; ++i) store(i, true);
  } else {
    for (index_t i = 0; i < count; ++i) store(i, false);
  }
}

template <class In, class Reducer, class Writer>
HostReduction erase_reduction(const Reducer& reducer, const Writer& writer) {
  return {&reducer,
          sizeof(typename Reducer::value_type),
          Multiversioned<HostFolds<Reducer, In>::fold>::best(),
          Multiversioned<combine_states<Reducer>>::best(),
          &writer,
          Multiversioned<store_states<Reducer, Writer>>::best(),
          any_open<Reducer>,
          NeedsPlaces<Reducer, In>};
}

template <class Reducer, class Reader, class Writer>
void run_reduction(const HostEvaluation& evaluation, const ReductionPlan& plan, const Reducer& reducer,
                   const Reader& reader, const Writer& writer) {
  reduce_on_host(evaluation, plan, ErasedProgram<Reader>(reader).view(),
                 erase_reduction<typename Reader::value_type>(reducer, writer));
}

template <class Reducer, class Reader, class Writer>
void run_scan(const HostEvaluation& evaluation, const ReductionPlan& plan, const Reader& reader, const Writer& writer) {
  using In = typename Reader::value_type;
  const Reducer reducer{};
  scan_on_host(evaluation, plan, ErasedProgram<Reader>(reader).view(), erase_reduction<In>(reducer, writer),
               Multiversioned<HostFolds<Reducer, In>::scan>::best());
}

}  // namespace weft::detail
