#include "gpu/native_graph.hpp"

#include <mutex>
#include <utility>
#include <vector>

#include "gpu/vendor.hpp"

namespace weft::detail {
namespace {

class VendorGraph final : public NativeGraph {
 public:
  explicit VendorGraph(int device) : device_(device) {}

  /// Apart from the constructor, so that the destructor undoes a start that fails halfway.
  void start(const char* function) {
    const DeviceGuard guard(device_);
    // Plans are made, and memory is allocated, in the middle of a capture. That takes the relaxed mode, and a stream
    // that the default one does not wait for.
    check(VENDOR(StreamCreateWithFlags)(&stream_, VENDOR(StreamNonBlocking)), function, {"create a stream"});
    begin_capture(function);
  }

  ~VendorGraph() override {
    abandon();
    if (executable_ != nullptr) ignore(VENDOR(GraphExecDestroy)(executable_));
    if (graph_ != nullptr) ignore(VENDOR(GraphDestroy)(graph_));
    if (stream_ != nullptr) ignore(VENDOR(StreamDestroy)(stream_));
  }

  NativeStream stream() const override { return stream_; }

#if defined(CUDART_VERSION) && CUDART_VERSION >= 12030
  void suspend(const char* function) override {
    const DeviceGuard guard(device_);
    auto state = cudaStreamCaptureStatusNone;
    const cudaGraphNode_t* nodes = nullptr;
    std::size_t count = 0;
#if CUDART_VERSION >= 13000
    ignore(cudaStreamGetCaptureInfo(stream_, &state, nullptr, nullptr, &nodes, nullptr, &count));
#else
    ignore(cudaStreamGetCaptureInfo(stream_, &state, nullptr, nullptr, &nodes, &count));
#endif
    if (state != cudaStreamCaptureStatusActive) fail(function, {"an earlier call has invalidated the capture"});
    last_nodes_.assign(nodes, nodes + count);
    const cudaError_t status = end_capture();
    if (status == cudaSuccess) return;
    interruption_ = status;
    // The graph is lost. A pipeline that carries on regardless must still run nothing.
    begin_capture(function);
    check(status, function, {"interrupt the capture to make a plan"});
  }

  void resume() noexcept override {
    const DeviceGuard guard(device_);
    const cudaError_t status = cudaStreamBeginCaptureToGraph(stream_, graph_, last_nodes_.data(), nullptr,
                                                             last_nodes_.size(), cudaStreamCaptureModeRelaxed);
    ignore(status);
    capturing_ = status == cudaSuccess;
    if (!capturing_) interruption_ = status;
  }
#else
  // These runtimes cannot resume a capture. Weft's own plans do not need them to.
  void suspend(const char* /*function*/) override {}
  void resume() noexcept override {}
#endif

  void finish(const char* function) override {
    const DeviceGuard guard(device_);
    check(interruption_, function, {"complete the graph"});
    check(end_capture(), function, {"complete the graph"});
    check(VENDOR(GraphInstantiateWithFlags)(&executable_, graph_, 0), function, {"instantiate the graph"});
  }

  void abandon() noexcept override { ignore(end_capture()); }

  void launch(const char* function, Stream& stream) override {
    const DeviceGuard guard(device_);
    const std::lock_guard lock(mutex_);
    check(VENDOR(GraphLaunch)(executable_, stream.native()), function, {"launch the graph"});
  }

 private:
  void begin_capture(const char* function) {
    check(VENDOR(StreamBeginCapture)(stream_, VENDOR(StreamCaptureModeRelaxed)), function, {"begin a graph"});
    capturing_ = true;
  }

  Status end_capture() {
    return std::exchange(capturing_, false) ? VENDOR(StreamEndCapture)(stream_, &graph_) : VENDOR(Success);
  }

  int device_;
  bool capturing_ = false;
  NativeStream stream_ = nullptr;
  VENDOR(Graph_t) graph_ = nullptr;
  VENDOR(GraphExec_t) executable_ = nullptr;
  std::vector<VENDOR(GraphNode_t)> last_nodes_;  // what a resumed capture comes after
  Status interruption_ = VENDOR(Success);
  std::mutex mutex_;  // the runtime does not lock graphs
};

}  // namespace

Handle<NativeGraph> begin_native_graph(const char* function, int device) {
  auto* const graph = new VendorGraph(device);
  Handle<NativeGraph> handle(graph);
  graph->start(function);
  return handle;
}

}  // namespace weft::detail
