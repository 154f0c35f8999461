/// @file
/// The order in which `einsum` contracts its operands.
#pragma once

#include <vector>

#include "kernels/linalg/subscripts.hpp"

namespace weft::detail {

/// A bit for each label.
using LabelSet = std::uint64_t;

inline LabelSet only(int label) { return LabelSet{1} << label; }

/// The product of the labels' extents, which cannot overflow.
double volume(LabelSet labels, const index_t* extents);

/// The result takes the place of operand `first`, and `second`, which is later, leaves the list.
struct Contraction {
  std::size_t first;
  std::size_t second;
  LabelSet kept;
};

/// The cheapest steps that a bounded search finds: the very cheapest for up to five operands. Each label must be in
/// `result` or in two operands. Throws if every order that it tries needs a tensor of more than `max_rank` axes.
std::vector<Contraction> order_contractions(const std::vector<LabelSet>& operands, LabelSet result,
                                            const index_t* extents);

}  // namespace weft::detail
