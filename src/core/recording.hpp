/// @file
/// What `capture` records: a native graph, and everything that the graph's nodes point to.
#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "core/context.hpp"
#include "gpu/native_graph.hpp"

namespace weft::detail {

/// While a thread records, its calls of the executor go to a stand-in, whose stream is being captured and whose caches
/// belong to the graph. Other threads use the executor as before.
class Recording : public Counted {
 public:
  /// Starts recording on this thread.
  explicit Recording(Context& executor);
  ~Recording() override;

  /// What this thread is recording, or null.
  static Recording* current() { return on_this_thread; }

  /// Throws if this thread is recording. `reason` follows "cannot be captured, since".
  static void refuse(const char* function, const char* reason);

  void finish();
  void replay();

  /// The context that takes the calls of `executor`.
  Context& context_for(Context& executor) const { return &executor == executor_.get() ? *stand_in_ : executor; }
  bool records(const Context& context) const { return &context == stand_in_.get(); }

  // In place of the functions of the same names.
  Handle<Buffer> allocate(const char* function, std::size_t bytes);
  Handle<Buffer> allocate_for_user(const char* function, std::size_t bytes, bool pinned);
  void use(const Context& context, const char* function, Buffer& buffer, Access access);
  void copy_for_user(Context& context, const char* function, const RawTensor& to, const RawTensor& from);
  void transfer(Context& context, const char* function, const RawTensor& to, const RawTensor& from);

  /// Keeps a plan for as long as the graph lives.
  void keep(std::shared_ptr<void> plan) { plans_.insert(std::move(plan)); }

  /// Work in its scope runs at once, as the making of a plan's tables should. Outside a capture it does nothing.
  class Pause {
   public:
    Pause();
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();

    /// Moves an evaluation from the stand-in to the executor itself, and passes anything else through.
    template <class Argument>
    const auto& redirect(const Argument& argument) {
      if constexpr (std::is_base_of_v<Evaluation, Argument>) {
        const Evaluation& evaluation = argument;
        if (paused_ == nullptr || !paused_->records(evaluation.context())) return evaluation;
        return std::as_const(direct_.emplace(*paused_->executor_, evaluation.function()));
      } else {
        return argument;
      }
    }

   private:
    Recording* paused_ = on_this_thread;
    std::optional<Evaluation> direct_;
  };

 private:
  struct Use {
    Handle<Buffer> buffer;
    Access access;
    /// The size of a buffer that later calls may have once nothing else holds it, and otherwise 0.
    std::size_t reusable_bytes = 0;
  };

  void check_executor(const Context& context, const char* function) const;
  void copy_in_graph(Context& context, const char* function, const RawTensor& to, const RawTensor& from);
  Use& use_of(Buffer& buffer);

  static inline thread_local Recording* on_this_thread = nullptr;

  Handle<Context> executor_;
  Handle<NativeGraph> graph_;
  Handle<Context> stand_in_;
  std::vector<Use> uses_;
  std::unordered_map<const Buffer*, std::size_t> places_in_uses_;
  std::unordered_set<std::shared_ptr<void>> plans_;
};

}  // namespace weft::detail
