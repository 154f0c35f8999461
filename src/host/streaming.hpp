/// @file
/// Unit-stride work that is too large for the cache.
#pragma once

#include "kernels/host/elementwise.hpp"

namespace weft::detail {

/// Whether the plan's rows are long and contiguous, and its results would leave the cache before anything reads them.
bool is_worth_streaming(const Plan& plan, const HostSource& destination, const HostProgram& program);

/// Evaluates one row without reading the destination into the cache first, which saves a quarter of the traffic of
/// `a = b + c`. It moves `in`, the address of each source's row, along as it goes.
void stream_row(const HostProgram& program, char* to, const void** in, index_t count);

/// Makes this thread's streamed rows visible to the others.
void finish_streaming();

}  // namespace weft::detail
