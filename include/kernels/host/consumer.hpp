/// @file
/// The `Map` around a transform, for host kernels that hand over their results a tile at a time.
#pragma once

#include "kernels/host/elementwise.hpp"

namespace weft::detail {

/// A consumer without its type. `TileWriter` in `src/host` applies it.
struct HostConsumer {
  HostProgram program;                ///< The transform's result is the source that is memory at a null address.
  std::span<const Operand> operands;  ///< One for each source, with the destination's axes.
};

template <class T>
HostSource erase_source(const ResultSource<T>& /*source*/) {
  return {sizeof(T)};
}

}  // namespace weft::detail
