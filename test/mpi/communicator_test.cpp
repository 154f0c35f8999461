// Collectives on tensors. Every rank runs every test, and WEFT_TEST_RANKS says how many there should be.
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "dsl/free_memory.hpp"
#include "dsl/mpi.hpp"
#include "dsl/views.hpp"
#include "support/executors.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;

const Communicator& world() {
  static const Communicator communicator;
  return communicator;
}

WEFT_TEST_SUITE(Collectives);

TEST(Ranks, KnowTheirPlaces) {
  const char* const expected = std::getenv("WEFT_TEST_RANKS");
  ASSERT_EQ(world().size(), expected == nullptr ? 1 : std::stoi(expected));
  EXPECT_EQ(world().local_size(), world().size());
  EXPECT_EQ(world().local_rank(), world().rank());
  int seen = 1 << world().rank();
  world().all_reduce(view(&seen, {1}));
  EXPECT_EQ(seen, (1 << world().size()) - 1);
}

TYPED_TEST(Collectives, BroadcastFillsOnlyTheView) {
  const int own = 10 * world().rank();
  for (int root = 0; root < world().size(); ++root) {
    const auto x = vector_on<int>(this->exec(), {own, own + 1, own + 2, own + 3});
    world().broadcast(slice(x, range(0, 4, 2)), root);
    EXPECT_THAT(elements(x), ElementsAre(10 * root, own + 1, 10 * root + 2, own + 3));
    world().broadcast(x, root);
    EXPECT_EQ(elements(x)[3], 10 * root + 3);
  }
}

TYPED_TEST(Collectives, ReduceChangesOnlyTheRoot) {
  const auto own = static_cast<float>(world().rank() + 1);
  const auto size = static_cast<float>(world().size());
  for (int root = 0; root < world().size(); ++root) {
    const auto x = vector_on<cf32>(this->exec(), {{own, 1}, {0, -own}});
    // Elements meet by index, however each rank stores them.
    const bool flipped = world().rank() == 1;
    if (flipped) this->exec().copy(x, flip(x, 0));
    const Tensor<cf32, 1> seen = flipped ? flip(x, 0) : x;
    world().reduce(seen, Combine::sum, root);
    const float total = world().rank() == root ? size * (size + 1) / 2 : own;
    EXPECT_THAT(elements(seen), ElementsAre(cf32(total, world().rank() == root ? size : 1), cf32(0, -total)));
  }
}

TYPED_TEST(Collectives, ExtremesRespectSignsAndKeepNaN) {
  const int rank = world().rank();
  const int last = world().size() - 1;
  for (const Combine combine : {Combine::min, Combine::max}) {
    const int winner = combine == Combine::min ? 0 : last;
    const auto reals = vector_on<double>(this->exec(), {rank - 0.5, rank == 0 ? NAN : 1, rank == last ? NAN : 1});
    world().all_reduce(reals, combine);
    EXPECT_THAT(elements(reals), ElementsAre(winner - 0.5, testing::IsNan(), testing::IsNan()));
    auto byte = static_cast<std::uint8_t>(127 + rank);
    auto word = static_cast<std::int16_t>(rank - 1);
    world().all_reduce(view(&byte, {1}), combine);
    world().all_reduce(view(&word, {1}), combine);
    EXPECT_EQ(byte, 127 + winner);
    EXPECT_EQ(word, winner - 1);
  }
}

TEST(Ranks, SumTensorsOfNoElementsOrOfSeveralMessages) {
  world().all_reduce(Host{}.empty<float>({0, 3}));
  std::vector<std::int64_t> x((1 << 21) + 3);
  std::iota(x.begin(), x.end(), 0);
  world().all_reduce(view(x.data(), {x.size()}));
  index_t wrong = 0;
  for (index_t i = 0; i < std::ssize(x); ++i) wrong += x[i] == i * world().size() ? 0 : 1;
  EXPECT_EQ(wrong, 0);
}

TEST(Ranks, AllRefuseACallThatCannotWork) {
  const auto x = vector_on<cf32>(Host{}, {{1, 2}, {3, 4}});
  EXPECT_ERROR("broadcast: there is no rank -1", world().broadcast(x, -1));
  EXPECT_ERROR("reduce: there is no rank", world().reduce(x, Combine::sum, world().size()));
  EXPECT_ERROR("all_reduce: complex numbers have no min or max", world().all_reduce(x, Combine::max));
  if (world().size() > 1) {
    const bool odd = world().rank() == 1;
    EXPECT_ERROR("the ranks differ", world().all_reduce(slice(x, range(0, odd ? 1 : 2))));
    EXPECT_ERROR("the ranks differ", odd ? world().broadcast(x) : world().reduce(x));
  }
  EXPECT_THAT(elements(x), ElementsAre(cf32(1, 2), cf32(3, 4)));
}

TEST(FreeMemory, CanBeAllocated) {
  if (Gpu::count() == 0) GTEST_SKIP() << "there is no GPU";
  const Gpu gpu;
  const index_t bytes = free_memory(gpu);
  EXPECT_GT(bytes, 1 << 20);
  EXPECT_NO_THROW(gpu.empty<std::uint8_t>({bytes / 64}));
}

}  // namespace
}  // namespace weft::test
