// What a profile sees. Times are only checked to be there, since their sizes depend on the machine.
#include "dsl/profile.hpp"

#include <sstream>
#include <thread>

#include "dsl/fft.hpp"
#include "dsl/sar.hpp"
#include "dsl/sorting.hpp"
#include "dsl/views.hpp"
#include "support/executors.hpp"

namespace weft::test {
namespace {

WEFT_TEST_SUITE(Profiles);

TYPED_TEST(Profiles, CountEachPhase) {
  auto& exec = this->exec();
  const auto x = vector_on(exec, std::vector<float>(1000, 1));
  const Profile profile(exec);
  exec.assign(x, flip(x));
  const ProfileReport computed = profile.report();
  EXPECT_EQ(computed.kernels.count, this->on_gpu ? 2 : 1);
  EXPECT_GT(computed.kernels.seconds, 0);
  EXPECT_EQ(computed.temporaries.count, 1);
  EXPECT_EQ(computed.temporaries.bytes, 4000);
  EXPECT_EQ(computed.waits.count + computed.transfers.count, 0);

  exec.copy(Host{}.empty<float>({1000}), x);
  exec.sync();
  const ProfileReport copied = profile.report();
  EXPECT_EQ(copied.kernels.count, computed.kernels.count);
  EXPECT_EQ(copied.transfers.count, 1);
  EXPECT_EQ(copied.transfers.bytes, 4000);
  EXPECT_GT(copied.transfers.seconds, 0);
  EXPECT_EQ(copied.waits.count, this->on_gpu ? 2 : 0);
}

TYPED_TEST(Profiles, SeeLibrariesAndBackprojection) {
  auto& exec = this->exec();
  const Tensor<cf32, 2> samples = reshape(vector_on(exec, std::vector<cf32>(256)), {4, 64});
  const Tensor<double, 2> positions = reshape(vector_on(exec, std::vector<double>(12, 1000)), {4, 3});
  const auto long_row = vector_on(exec, std::vector<float>(20000));
  const auto expect_seen = [&](const auto& x) {
    const Profile profile(exec);
    exec.eval(x);
    EXPECT_EQ(profile.report().kernels.count, this->on_gpu ? count_lines(exec.explain(x), "kernel: ") : 1);
    EXPECT_GT(profile.report().kernels.seconds, 0);
  };
  expect_seen(fft(samples));
  expect_seen(ifft(samples));
  expect_seen(sort(long_row));
  expect_seen(sar_bp(samples, positions, 1732.0, PixelGrid{8, 8, {}, {1, 0, 0}, {0, 1, 0}}, SarParams{1e9, 1}));
}

TYPED_TEST(Profiles, SeeOnlyTheirOwnExecutorAndLifetime) {
  auto& exec = this->exec();
  const auto x = vector_on(exec, std::vector<float>(8));
  const auto y = exec.eval(x);
  const Profile outer(exec);
  exec.assign(y, x);
  {
    const Profile inner(exec);
    TypeParam{}.assign(y, x);
    exec.explain(y, x);
    EXPECT_EQ(inner.report().kernels.count, 0);
    EXPECT_EQ(inner.report().kernels.seconds, 0);
  }
  EXPECT_ERROR("broadcast", exec.assign(slice(y, range(0, 3)), x));
  const index_t before = outer.report().kernels.count;
  std::thread other([copy = exec, x] { copy.eval(x); });
  exec.assign(y, x);
  other.join();
  EXPECT_EQ(outer.report().kernels.count, before + 2);
}

TEST(ProfileReports, PrintAsATable) {
  std::ostringstream out;
  out << ProfileReport{{0.0125, 3, 0}, {0.00002, 1, 4000000}, {}, {1.5, 2, 1000}};
  EXPECT_EQ(out.str(),
            "phase           count           ms          MB\n"
            "kernels             3       12.500\n"
            "temporaries         1        0.020       4.000\n"
            "waits               0        0.000\n"
            "transfers           2     1500.000       0.001\n");
}

}  // namespace
}  // namespace weft::test
