// Nothing here or in its callers asks the device or looks at an address, so every run combines in the same order.
#include "gpu/teams.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cstdlib>
#include <cstring>

namespace weft::detail {
namespace {

/// How far apart an operand's elements are along a loop. A loop that does not move through memory is the furthest.
index_t distance(const Plan& plan, std::size_t operand, int loop) {
  const index_t stride = loop < plan.rank && plan.extents[loop] > 1 ? plan.operands[operand].strides[loop] : 0;
  return stride == 0 ? INT64_MAX : std::abs(stride);
}

}  // namespace

void Walk::set(const Plan& plan) {
  items = plan.size();
  narrow.rank = 0;
  if (items <= INT_MAX) {
    narrow.set(plan);
  } else {
    wide.set(plan);
  }
}

Nesting::Nesting(const ReductionPlan& plan) {
  const Plan& kept = plan.kept;
  const Plan& reduced = plan.reduced;
  if (reduced.operands.empty()) return;
  const std::size_t lead = plan.lead;
  element_size = std::max<index_t>(reduced.operands[lead].element_size, 1);
  int next = 0;
  while (distance(kept, lead, next) < distance(reduced, lead, 0)) lines *= kept.extents[next++];
  for (int loop = 0; loop < reduced.rank && distance(reduced, lead, loop) <= distance(kept, lead, next); ++loop) {
    run *= reduced.extents[loop];
  }
  const auto aligned_from = [&](const Plan& loops, int first) {
    const index_t* const strides = loops.operands[lead].strides;
    return std::all_of(strides + first, strides + loops.rank,
                       [&](index_t stride) { return stride * element_size % access_bytes == 0; });
  };
  packed = reduced.operands[lead].strides[0] == 1 && element_size < access_bytes && aligned_from(reduced, 1) &&
           (kept.size() == 1 || aligned_from(kept, 0));
}

index_t floor_power_of_two(index_t n) {
  return static_cast<index_t>(std::bit_floor<std::uint64_t>(std::max<index_t>(n, 1)));
}

index_t ceil_power_of_two(index_t n) { return floor_power_of_two(2 * n - 1); }

void seat_teams(Teams& teams, Steps<index_t>* steps, const Plan& kept, index_t inner, index_t members,
                index_t threads) {
  teams.lines.set(kept);
  for (std::size_t k = 0; k < kept.operands.size(); ++k) steps[k].set(kept.operands[k]);
  teams.inner = Divider<std::uint32_t>(inner);
  teams.members = Divider<std::uint32_t>(members);
  teams.lines_per_block = static_cast<int>(inner * std::max<index_t>(1, threads / (inner * members)));
  teams.shuffles = inner == 1 && members == floor_power_of_two(members) && thread_count(teams) % team_threads == 0;
}

index_t group_count(const Teams& teams) { return ceil_div<index_t>(teams.lines.items, teams.lines_per_block); }

int thread_count(const Teams& teams) { return teams.lines_per_block * static_cast<int>(teams.members.divisor); }

void launch_teams(const Evaluation& evaluation, const void* kernel, const void* arguments, Teams& teams, index_t shares,
                  index_t shared_bytes) {
  const int threads = thread_count(teams);
  const index_t most_groups = std::max<index_t>(1, INT_MAX / threads / shares);
  for (teams.first_group = 0; teams.first_group < group_count(teams); teams.first_group += most_groups) {
    const index_t groups = std::min(most_groups, group_count(teams) - teams.first_group);
    teams.groups = Divider<std::uint32_t>(groups);
    const Grid grid{groups * shares, threads, static_cast<std::size_t>(shared_bytes)};
    launch_erased(evaluation, kernel, grid.early(), arguments);
  }
}

void point_at(void* source, void* data) {
  static_assert(sizeof(MemorySource<char>) == sizeof(data));
  std::memcpy(source, static_cast<const void*>(&data), sizeof(data));
}

}  // namespace weft::detail
