/// @file
/// Capturing a pipeline as a CUDA or HIP graph.
#pragma once

#include "dsl/executors.hpp"

namespace weft {

/// A pipeline that `capture` has recorded. Copies share it, and threads may share one.
///
/// It keeps its executor alive, and every tensor, temporary and plan that it uses. Destroying the last copy waits for
/// the executor's stream.
/// @ingroup interop
class Graph {
 public:
  /// @cond
  // No move operations, so that no graph is ever left without its state.
  Graph(const Graph&) = default;
  Graph& operator=(const Graph&) = default;
  ~Graph() = default;
  /// @endcond

  /// Queues the whole pipeline on its executor in one launch. It reads what its tensors hold by then, and is ordered
  /// against other executors as any call is.
  void replay() const;

 private:
  template <class Pipeline>
  friend Graph capture(const Gpu& gpu, Pipeline&& pipeline);

  explicit Graph(const Gpu& gpu);
  void finish() const;

  detail::Handle<detail::Counted> recording_;
};

/// Calls `pipeline()` once, and records the work that it queues on `gpu` or on `gpu.stream()` without running it.
///
/// Shapes, scalars and the choice of tensors are fixed from then on. Other threads can use `gpu` meanwhile. A call that
/// needs the host at each replay, such as `item`, throws; nothing has then run, and `gpu` works as before.
/// @ingroup interop
template <class Pipeline>
Graph capture(const Gpu& gpu, Pipeline&& pipeline) {
  const Graph graph(gpu);
  static_cast<Pipeline&&>(pipeline)();
  graph.finish();
  return graph;
}

}  // namespace weft
