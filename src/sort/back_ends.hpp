/// @file
/// What each executor provides for sorting and searching. All arrays are dense.
#pragma once

#include "core/dense.hpp"
#include "host/parallel.hpp"
#include "sort/search_steps.hpp"
#include "sort/steps.hpp"

namespace weft::detail::sorting {

/// How many host threads `size` elements are worth.
int team_for(const Evaluation& evaluation, index_t size);

/// The sort is stable. There is at least one element.
void sort_on_host(const Evaluation& evaluation, const Rows& rows);
void sort_on_gpu(const Evaluation& evaluation, const Rows& rows);

/// Whether rows go to the GPU's radix sort, which takes unsigned words as they are.
bool sorts_by_radix_on_gpu(const Evaluation& evaluation, const Rows& rows);

/// Waits to learn `Rows::shared_bits`, if that may pay.
int shared_bits_on_gpu(const Evaluation& evaluation, const Rows& rows);

/// What the GPU has noted of some marks.
struct NotedMarks {
  index_t size = 0;
  index_t count = 0;
  index_t blocks = 0;
  index_t stretch = 0;
  Temporary bits;
  Temporary counts;
};

/// Waits for the count. There is at least one element.
template <class Marks>
NotedMarks note_on_gpu(const Evaluation& evaluation, index_t size, const Marks& marks);
template <class List>
void list_on_gpu(const Evaluation& evaluation, const NotedMarks& noted, const List& list);

/// Adds to the counts.
void count_on_host(const Evaluation& evaluation, const Binning& binning);
void count_on_gpu(const Evaluation& evaluation, const Binning& binning);

/// Calls a step for each index below `count`.
template <class Step>
void step_on_gpu(const Evaluation& evaluation, index_t count, const Step& step);

template <class Step>
void step_on_host(const Evaluation& evaluation, index_t count, const Step& step) {
  parallel_ranges(team_for(evaluation, count), count, [&](index_t first, index_t last) {
    const Step own = step;  // which no store can alias
    for (index_t i = first; i < last; ++i) own(i);
  });
}

/// The searches take several elements at once.
void step_on_host(const Evaluation& evaluation, index_t count, const SearchSorted& step);
void step_on_host(const Evaluation& evaluation, index_t count, const Interpolate& step);

}  // namespace weft::detail::sorting
