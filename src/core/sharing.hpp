/// @file
/// Giving work as many of an executor's threads as it is worth.
#pragma once

#include "kernels/core/evaluation.hpp"

namespace weft::detail {

void share_among_threads(const Evaluation& evaluation, index_t count, index_t weight,
                         void (*run)(const void* body, index_t first, index_t last), const void* body);

/// Calls `body(first, last)` with ranges that cover `[0, count)`, if each index costs as much as `weight` plain
/// elements.
template <class Body>
void share_among_threads(const Evaluation& evaluation, index_t count, index_t weight, const Body& body) {
  const auto run = [](const void* own, index_t first, index_t last) { (*static_cast<const Body*>(own))(first, last); };
  share_among_threads(evaluation, count, weight, run, &body);
}

}  // namespace weft::detail
