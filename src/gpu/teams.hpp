/// @file
/// Seating teams in blocks so that neighbouring threads read neighbouring memory.
#pragma once

#include "gpu/hardware.hpp"
#include "kernels/gpu/teams.hpp"

namespace weft::detail {

/// How the largest operand lies in memory, from its closest elements outwards.
struct Nesting {
  index_t element_size = 1;
  index_t lines = 1;    ///< Lines that come before any step along a line.
  index_t run = 1;      ///< Then elements of a line that come before the next lines.
  bool packed = false;  ///< Whether the innermost reduced loop is dense, and the strides keep it aligned.

  explicit Nesting(const ReductionPlan& plan);
};

index_t floor_power_of_two(index_t n);
index_t ceil_power_of_two(index_t n);

/// Seats `members` for each of `inner` lines, and as many more lines as `threads` allow.
void seat_teams(Teams& teams, Steps<index_t>* steps, const Plan& kept, index_t inner, index_t members, index_t threads);

index_t group_count(const Teams& teams);
int thread_count(const Teams& teams);

/// Runs a block for each group and share. `teams` is part of `arguments`, and `kernel` starts early.
void launch_teams(const Evaluation& evaluation, const void* kernel, const void* arguments, Teams& teams, index_t shares,
                  index_t shared_bytes);

/// Points a `MemorySource` of any type at `data`.
void point_at(void* source, void* data);

}  // namespace weft::detail
