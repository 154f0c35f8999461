/// @file
/// Between rows and planes.
#pragma once

#include "host/block_copy.hpp"

namespace weft::detail {

/// `to[column * to_pitch + row] = from[row * from_pitch + column]`, for floats or doubles that are in the cache. There
/// the shuffles set the pace, so unlike `copy_block` it uses the widest registers.
template <class Real>
void transpose_into(Real* to, index_t to_pitch, const Real* from, index_t from_pitch, BlockSize size);

}  // namespace weft::detail
