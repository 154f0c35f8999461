/// @file
/// One call of `assign`, `eval`, `item` or `explain`, as the kernels and transforms that it runs see it.
#pragma once

#include <string>

#include "kernels/core/buffer.hpp"
#include "kernels/core/error.hpp"

namespace weft::detail {

/// What the copies of one executor share: threads or a stream, and caches. Defined in `src/core/context.hpp`.
class Context;

/// Uninitialised memory of the context's own kind, or pinned memory.
Handle<Buffer> allocate(Context& context, const char* function, std::size_t bytes, bool pinned);

/// Copies between tensors of one shape and element size, in any memories and with any overlap.
/// A copy that involves the host is complete on return.
void transfer(Context& context, const char* function, const RawTensor& to, const RawTensor& from);

/// Times a call until the handle is dropped. Null unless a `Profile` is watching.
Handle<Counted> time_call(Context& context, const char* function);

/// A number that no other transform has.
std::uint64_t new_identity();

/// Memory that one evaluation after another on the same executor takes its temporaries from.
class Spares {
 public:
  /// A buffer that nothing else holds, which is allocated only if none is large enough.
  Handle<Buffer> take(Context& context, const char* function, std::size_t bytes);

 private:
  struct Spare : Counted {
    Handle<Buffer> buffer;
    std::size_t bytes = 0;
    Handle<Spare> next;
  };

  Handle<Spare> first_;
};

/// The check of indices that an evaluation has yet to hear from. Defined in `src/core/indices.cpp`.
class LateCheck;

/// Checks operands, orders them against other streams, and makes temporaries.
///
/// `explain` runs the same code as `assign` with `dry()` set: steps then call `note`, and touch no memory.
class Evaluation {
 public:
  Evaluation(Context& context, const char* function, std::string* explanation = nullptr)
      : context_(&context),
        function_(function),
        explanation_(explanation),
        timer_(dry() ? Handle<Counted>() : time_call(context, function)) {}

  Context& context() const { return *context_; }
  const char* function() const { return function_; }
  bool on_gpu() const;
  bool dry() const { return explanation_ != nullptr; }

  /// Adds a line to the explanation, if one is being written.
  void note(Message line) const;

  /// Dense, uninitialised memory that is ordered on the executor's stream. A dry run notes it and gets no memory.
  Handle<Buffer> temporary(const Dims& shape, std::size_t element_size, const char* purpose) const;

  /// From now on, temporaries come from `spares` and return there.
  void borrow_from(Spares& spares) { spares_ = &spares; }

  /// Calls `write()`, whose writes the user cannot see until this returns. So a GPU's gathers need not wait for the
  /// checks of their indices, which still throw from here.
  template <class Write>
  void write_unseen(const Write& write) {
    write_unseen([](const void* erased) { (*static_cast<const Write*>(erased))(); }, &write);
  }

  /// Null outside `write_unseen`.
  LateCheck* late_check() const { return late_check_; }

  /// Declares an access before it is made. Throws if the tensor is in the wrong memory, or is to be written and
  /// overlaps itself; otherwise orders this executor after the others that used it.
  void use(const RawTensor& tensor, Access access) const;

  /// Copies elements of one size within the executor's memory, broadcasting `from`. The two must not overlap.
  void copy(const RawTensor& to, const RawTensor& from) const;

  /// Sets every byte of every element to zero.
  void clear(const RawTensor& tensor) const;

  /// The result of the transform with this identity if it has run in this evaluation, or else null.
  Handle<Buffer> recall(std::uint64_t identity) const;
  void remember(std::uint64_t identity, Handle<Buffer> result);

 private:
  void write_unseen(void (*call)(const void*), const void* write);

  struct Result : Counted {
    std::uint64_t identity = 0;
    Handle<Buffer> buffer;
    Handle<Result> next;
  };

  Context* context_;
  const char* function_;
  std::string* explanation_;
  Spares* spares_ = nullptr;
  LateCheck* late_check_ = nullptr;
  Handle<Counted> timer_;
  Handle<Result> results_;
};

/// An evaluation's static type selects the kernels that a template instantiates.
struct HostEvaluation : Evaluation {};
struct GpuEvaluation : Evaluation {};

}  // namespace weft::detail
