/// @file
/// Working memory that an executor keeps between calls, so that a stream's steady state allocates nothing.
#pragma once

#include "kernels/core/evaluation.hpp"

namespace weft::detail {

/// Uninitialised host memory for one call, aligned to a cache line. It returns to the executor when it is destroyed.
class Workspace {
 public:
  Workspace(const Evaluation& evaluation, index_t bytes);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  char* data() const { return static_cast<char*>(block_.buffer->data()); }

 private:
  struct Block {
    Handle<Buffer> buffer;
    index_t bytes = 0;
  };
  struct Pool;

  Pool& pool_;
  Block block_;
};

/// Lays arrays out one after another, before the memory for them exists.
class WorkspaceLayout {
 public:
  template <class T>
  struct Array {
    index_t offset = 0;

    T* in(char* memory) const { return reinterpret_cast<T*>(memory + offset); }
  };

  /// Each array starts a cache line.
  template <class T>
  Array<T> add(index_t count) {
    const Array<T> array{bytes_};
    bytes_ += ceil_div<index_t>(count * sizeof(T), 64) * 64;
    return array;
  }

  index_t bytes() const { return bytes_; }

 private:
  index_t bytes_ = 0;
};

}  // namespace weft::detail
