/// @file
/// A CUDA or HIP graph, and the stream that it is captured from.
#pragma once

#include "gpu/stream.hpp"

namespace weft::detail {

class NativeGraph : public Counted {
 public:
  /// Until `finish`, work that is queued here joins the graph and does not run.
  virtual NativeStream stream() const = 0;

  /// Between these two, the whole device can be waited for, as cuFFT does when it plans. Nothing may be queued.
  virtual void suspend(const char* function) = 0;
  virtual void resume() noexcept = 0;

  /// Ends the capture, and makes the graph ready to launch.
  virtual void finish(const char* function) = 0;

  /// Ends a capture that has not been finished.
  virtual void abandon() noexcept = 0;

  virtual void launch(const char* function, Stream& stream) = 0;
};

Handle<NativeGraph> begin_native_graph(const char* function, int device);

}  // namespace weft::detail
