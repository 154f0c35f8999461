#include "gpu/native_graph.hpp"

#include <mutex>
#include <utility>
#include <vector>

// HIP on NVIDIA declares its graph calls only for nvcc, so that build calls CUDA's.
#ifdef __HIP_PLATFORM_AMD__
#include <hip/hip_runtime.h>
#define VENDOR(name) hip##name
#else
#include <cuda_runtime_api.h>
#define VENDOR(name) cuda##name
#endif

namespace weft::detail {
namespace {

/// Clean-up cannot report a failure.
void discard(VENDOR(Error_t) status) {
  if (status != VENDOR(Success)) static_cast<void>(VENDOR(GetLastError)());
}

class VendorGraph final : public NativeGraph {
 public:
  explicit VendorGraph(int device) : device_(device) {}

  /// Apart from the constructor, so that the destructor undoes a start that fails halfway.
  void start(const char* function) {
    const DeviceGuard guard(device_);
    // Plans are made, and memory is allocated, in the middle of a capture. That takes the relaxed mode, and a stream
    // that the default one does not wait for.
    check_status(VENDOR(StreamCreateWithFlags)(&stream_, VENDOR(StreamNonBlocking)), function, {"create a stream"});
    begin_capture(function);
  }

  ~VendorGraph() override {
    abandon();
    if (executable_ != nullptr) discard(VENDOR(GraphExecDestroy)(executable_));
    if (graph_ != nullptr) discard(VENDOR(GraphDestroy)(graph_));
    if (stream_ != nullptr) discard(VENDOR(StreamDestroy)(stream_));
  }

  NativeStream stream() const override { return stream_; }

#if defined(CUDART_VERSION) && CUDART_VERSION >= 12030
  void suspend(const char* function) override {
    const DeviceGuard guard(device_);
    auto state = cudaStreamCaptureStatusNone;
    const cudaGraphNode_t* nodes = nullptr;
    std::size_t count = 0;
#if CUDART_VERSION >= 13000
    discard(cudaStreamGetCaptureInfo(stream_, &state, nullptr, nullptr, &nodes, nullptr, &count));
#else
    discard(cudaStreamGetCaptureInfo(stream_, &state, nullptr, nullptr, &nodes, &count));
#endif
    if (state != cudaStreamCaptureStatusActive) fail(function, {"an earlier call has invalidated the capture"});
    last_nodes_.assign(nodes, nodes + count);
    const cudaError_t status = end_capture();
    if (status == cudaSuccess) return;
    interruption_ = status;
    // The graph is lost. A pipeline that carries on regardless must still run nothing.
    begin_capture(function);
    check_status(status, function, {"interrupt the capture to make a plan"});
  }

  void resume() noexcept override {
    const DeviceGuard guard(device_);
    const cudaError_t status = cudaStreamBeginCaptureToGraph(stream_, graph_, last_nodes_.data(), nullptr,
                                                             last_nodes_.size(), cudaStreamCaptureModeRelaxed);
    discard(status);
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
    check_status(interruption_, function, {"complete the graph"});
    check_status(end_capture(), function, {"complete the graph"});
    check_status(VENDOR(GraphInstantiateWithFlags)(&executable_, graph_, 0), function, {"instantiate the graph"});
  }

  void abandon() noexcept override { discard(end_capture()); }

  void launch(const char* function, Stream& stream) override {
    const DeviceGuard guard(device_);
    const std::lock_guard lock(mutex_);
    check_status(VENDOR(GraphLaunch)(executable_, stream.native()), function, {"launch the graph"});
  }

 private:
  void begin_capture(const char* function) {
    check_status(VENDOR(StreamBeginCapture)(stream_, VENDOR(StreamCaptureModeRelaxed)), function, {"begin a graph"});
    capturing_ = true;
  }

  VENDOR(Error_t) end_capture() {
    return std::exchange(capturing_, false) ? VENDOR(StreamEndCapture)(stream_, &graph_) : VENDOR(Success);
  }

  int device_;
  bool capturing_ = false;
  NativeStream stream_ = nullptr;
  VENDOR(Graph_t) graph_ = nullptr;
  VENDOR(GraphExec_t) executable_ = nullptr;
  std::vector<VENDOR(GraphNode_t)> last_nodes_;  // what a resumed capture comes after
  VENDOR(Error_t) interruption_ = VENDOR(Success);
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
