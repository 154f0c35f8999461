/// @file
/// Working memory that all the threads of one call share.
#pragma once

#include "kernels/core/evaluation.hpp"

namespace weft::detail {

/// A temporary of plain bytes, aligned to a cache line. Only the calling thread may make one, and not in a dry run.
class Workspace {
 public:
  Workspace(const Evaluation& evaluation, index_t bytes)
      : buffer_(evaluation.temporary(Shape<1>{bytes}, 1, "working memory")) {}

  char* data() const { return static_cast<char*>(buffer_->data()); }

 private:
  Handle<Buffer> buffer_;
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
