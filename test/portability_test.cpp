// The device side of the portability layer, and the ordering between streams.
#include <algorithm>

#include "gpu/shared_buffer.hpp"
#include "support/executors.hpp"

namespace weft::test {
namespace {

using namespace detail;
using testing::ElementsAre;
using testing::IsEmpty;

/// Records what it is asked to do.
class RecordingStream final : public Stream {
 public:
  RecordingStream(const char* name, std::vector<std::string>& log) : name_(name), log_(log) {}

  NativeStream native() const override { return nullptr; }
  int device() const override { return 0; }
  const DeviceProperties& properties() const override { return properties_; }
  void* allocate(const char* /*function*/, std::size_t /*bytes*/, Memory /*memory*/) override { return this; }
  void free(void* /*data*/, Memory /*memory*/) noexcept override { log_.push_back(name_ + " frees"); }
  void launch(const char* /*function*/, const void* /*kernel*/, const Grid& /*grid*/,
              const void* /*arguments*/) override {}
  void transfer(const char* /*function*/, void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) override {}
  void synchronize(const char* /*function*/) override { log_.push_back("host waits for " + name_); }
  void synchronize_device(const char* /*function*/) override {}
  Handle<Mark> mark() noexcept override { return {}; }
  void close() noexcept override { closed_ = true; }
  bool closed() const override { return closed_; }

  void wait_for(const char* /*function*/, Stream& other) override {
    log_.push_back(name_ + " waits for " + static_cast<RecordingStream&>(other).name_);
  }

 private:
  std::string name_;
  std::vector<std::string>& log_;
  DeviceProperties properties_;
  bool closed_ = false;
};

class StreamOrder : public testing::Test {
 protected:
  std::vector<std::string> after(const Handle<Stream>& stream, Access access) {
    log.clear();
    buffer->order("test", *stream, access);
    return log;
  }

  std::vector<std::string> log;
  Handle<Stream> a{new RecordingStream("a", log)};
  Handle<Stream> b{new RecordingStream("b", log)};
  Handle<Stream> c{new RecordingStream("c", log)};
  Handle<SharedBuffer> buffer{new SharedBuffer("test", *a, 1, Memory::device)};
};

TEST_F(StreamOrder, ReadersWaitOnceForTheWriterAndAWriterForEveryone) {
  EXPECT_THAT(after(a, Access::write), IsEmpty());
  EXPECT_THAT(after(b, Access::read), ElementsAre("b waits for a"));
  EXPECT_THAT(after(c, Access::read), ElementsAre("c waits for a"));
  EXPECT_THAT(after(b, Access::read), IsEmpty());
  EXPECT_THAT(after(b, Access::write), ElementsAre("b waits for a", "b waits for c"));
  EXPECT_THAT(after(a, Access::read), ElementsAre("a waits for b"));
}

TEST_F(StreamOrder, MemoryIsFreedAfterTheStreamsThatStillUseIt) {
  after(b, Access::read);
  after(c, Access::read);
  c->close();
  log.clear();
  buffer = {};
  EXPECT_THAT(log, ElementsAre("a waits for b", "a frees"));
}

#if WEFT_GPU_COMPILER

struct LaneReport {
  int lanes;
  cf64 from_above;
  std::uint64_t votes;
};

WEFT_KERNEL(64) report_lanes(LaneReport* reports) {
  const auto lane = static_cast<int>(threadIdx.x);
  reports[lane] = {lane_count(), shuffle_down(cf64(lane, -lane), 5), ballot(lane % 3 == 0)};
}

struct Lanes {
  using value_type = LaneReport;
  static constexpr int rank = 1;
  Shape<1> shape{64};

  static void run(const Evaluation& evaluation, const Tensor<LaneReport, 1>& out) {
    const int lanes = device_properties(evaluation).lanes;
    evaluation.clear(raw(out));
    launch(evaluation, report_lanes, {1, lanes}, out.data());
  }
};

using Portability = OnExecutor<Gpu>;

TEST_F(Portability, ShufflesStayInTheirGroupAndBallotsSpanTheLanes) {
  const auto reports = values(exec(), transform(Lanes{}));
  const int lanes = reports[0].lanes;
  ASSERT_THAT(lanes, testing::AnyOf(32, 64));
  EXPECT_EQ(std::ranges::count(reports, lanes, &LaneReport::lanes), lanes);
  for (int lane = 0; lane < lanes; ++lane) {
    const int above = lane % shuffle_threads + 5 < shuffle_threads ? lane + 5 : lane;
    EXPECT_EQ(reports[lane].from_above, cf64(above, -above));
    EXPECT_EQ(reports[lane].votes, 0x9249249249249249U & ~0ULL >> (64 - lanes));
  }
}

#endif

}  // namespace
}  // namespace weft::test
