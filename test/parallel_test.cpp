/// @file
/// Dividing work among the host's threads.
#include "host/parallel.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <set>
#include <stdexcept>
#include <thread>
#include <vector>

#include "host/scratch.hpp"

namespace weft::test {
namespace {

using detail::parallel_ranges;

/// Whether each index is visited once.
bool covers(int threads, index_t count) {
  std::vector<int> visits(count);
  parallel_ranges(threads, count, [&](index_t first, index_t last) {
    for (index_t i = first; i < last; ++i) ++visits[i];
  });
  return std::ranges::count(visits, 1) == count;
}

/// Whether that many parts are ever under way at once, within a time that only a failure uses up.
bool meet(int parts, const std::function<void(index_t part)>& action = [](index_t /*part*/) {}) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  std::atomic<int> arrived = 0;
  parallel_ranges(parts, parts, [&](index_t part, index_t /*last*/) {
    action(part);
    ++arrived;
    while (arrived < parts && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  });
  return std::chrono::steady_clock::now() < deadline;
}

TEST(ParallelRanges, CoversEachIndexOnceFromSeveralCallers) {
  const auto call = [] {
    for (int trial = 0; trial < 2000; ++trial) ASSERT_TRUE(covers(trial % 7 + 1, trial % 23)) << trial;
  };
  const std::jthread other(call);
  call();
}

TEST(ParallelRanges, NumbersItsRangesInOrder) {
  index_t starts[3] = {};
  parallel_ranges(3, 11, [&](index_t first, index_t /*last*/, int part) { starts[part] = first; });
  EXPECT_EQ(starts[1], 4);
  EXPECT_EQ(starts[2], 8);
}

TEST(ParallelRanges, WakesThreadsThatHaveGoneToSleep) {
  EXPECT_TRUE(meet(3));
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_TRUE(meet(4));
}

TEST(ParallelRanges, RunsNestedCallsOnTheThreadThatMakesThem) {
  parallel_ranges(3, 3, [](index_t /*first*/, index_t /*last*/) {
    const std::thread::id outer = std::this_thread::get_id();
    parallel_ranges(4, 4, [&](index_t /*first*/, index_t /*last*/) { EXPECT_EQ(std::this_thread::get_id(), outer); });
    EXPECT_TRUE(covers(4, 9));
  });
}

TEST(ParallelRanges, GivesARangeTheSameScratchOnAnyThread) {
  constexpr int parts = 4;
  // Ranges that meet have a thread each. Others are mostly over, on the caller, before the workers wake.
  const auto blocks = [](bool on_own_threads) {
    std::vector<void*> taken(parts);
    const auto take = [&](index_t part) { taken[part] = detail::Scratch().take<char>(300'000); };
    if (on_own_threads) {
      EXPECT_TRUE(meet(parts, take));
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      parallel_ranges(parts, parts, [&](index_t part, index_t /*last*/) { take(part); });
    }
    return taken;
  };
  const std::vector<void*> first = blocks(false);
  EXPECT_EQ(std::set(first.begin(), first.end()).size(), parts);
  for (int round = 0; round < 4; ++round) EXPECT_EQ(blocks(round % 2 == 0), first);
}

// Kept blocks would outlive an arena that a program installs for a while.
TEST(ParallelRanges, TakesNoScratchFromTheProgramsDefaultResource) {
  auto* const before = std::pmr::set_default_resource(std::pmr::null_memory_resource());
  const auto take = [](index_t /*first*/, index_t /*last*/) { detail::Scratch().take<char>(300'000); };
  std::thread([&] { EXPECT_NO_THROW(parallel_ranges(2, 2, take)); }).join();
  std::pmr::set_default_resource(before);
}

TEST(ParallelRanges, PassesOnAnExceptionAndCarriesOn) {
  for (index_t bad = 0; bad < 3; ++bad) {
    const auto body = [&](index_t first, index_t /*last*/) {
      if (first == bad) throw std::range_error("bad");
    };
    EXPECT_THROW(parallel_ranges(3, 3, body), std::range_error);
  }
  EXPECT_TRUE(meet(3));
}

TEST(ParallelRanges, StartsNewThreadsAfterAFork) {
  ASSERT_TRUE(meet(2));
  const pid_t child = fork();
  if (child == 0) _exit(meet(2) ? 0 : 1);
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace weft::test
