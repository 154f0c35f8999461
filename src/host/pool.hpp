/// @file
/// The large blocks that a `Host` keeps for its next results and temporaries.
#pragma once

#include "kernels/core/evaluation.hpp"

namespace weft::detail {

/// As `allocate_on_host`, but a large block returns to the executor when it is dropped. `malloc` would hand it back to
/// the system, and the page faults of the next one cost more than most kernels.
Handle<Buffer> allocate_from_pool(Context& context, const char* function, std::size_t bytes);

}  // namespace weft::detail
