/// @file
/// What each executor provides for sorting and searching. All arrays are dense.
#pragma once

#include "core/dense.hpp"
#include "sort/steps.hpp"

namespace weft::detail::sorting {

/// The sort is stable. There is at least one element.
void sort_on_host(const Evaluation& evaluation, const Rows& rows);
void sort_on_gpu(const Evaluation& evaluation, const Rows& rows);

/// The positions of the true marks, in order.
Found select_on_host(const Evaluation& evaluation, const bool* marks, index_t size);
Found select_on_gpu(const Evaluation& evaluation, const bool* marks, index_t size);

/// Adds to the counts.
void count_on_host(const Evaluation& evaluation, const Binning& binning);
void count_on_gpu(const Evaluation& evaluation, const Binning& binning);

/// Calls one of `steps.hpp` for each index below `count`.
template <class Step>
void step_on_gpu(const Evaluation& evaluation, index_t count, const Step& step);

/// How many host threads `size` elements are worth.
int team_for(const Evaluation& evaluation, index_t size);

}  // namespace weft::detail::sorting
