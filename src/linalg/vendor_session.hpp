/// @file
/// An executor's handle to one of the GPU vendor's libraries.
#pragma once

#include "core/context.hpp"
#include "gpu/process_exit.hpp"

namespace weft::detail {

/// While it lives, this thread has the executor's handle to itself, on the executor's device and stream.
/// The handle is made on first use, so a dry run must not open a session. Sessions of one library do not nest.
///
/// A `Library` has the types `Native` and `Status`, and `open(function, stream)`, `close(native)` and
/// `check(function, status, action)`.
template <class Library>
class VendorSession {
 public:
  explicit VendorSession(const Evaluation& evaluation)
      : function_(evaluation.function()),
        kept_(evaluation.context().cache<Kept>()),
        guard_(evaluation.context().stream().device()),
        lock_(kept_.mutex) {
    if (kept_.native != nullptr) return;
    kept_.device = evaluation.context().stream().device();
    kept_.native = Library::open(function_, evaluation.context().stream().native());
    watch_for_exit<Library>();
  }

  typename Library::Native handle() const { return kept_.native; }

  /// Throws unless a call succeeded. `action` completes "cuBLAS could not ...".
  void check(typename Library::Status status, const char* action) const { Library::check(function_, status, action); }

 private:
  struct Kept {
    std::mutex mutex;
    typename Library::Native native = nullptr;
    int device = 0;

    ~Kept() {
      if (native == nullptr || process_is_exiting) return;
      const DeviceGuard guard(device);
      Library::close(native);
    }
  };

  const char* function_;
  Kept& kept_;
  DeviceGuard guard_;
  std::lock_guard<std::mutex> lock_;
};

}  // namespace weft::detail
