#include "linalg/blas_threads.hpp"

#ifdef WEFT_HAS_OPENBLAS

#include <cblas.h>

#include <mutex>

namespace weft::detail {
namespace {

constinit std::mutex mutex;
constinit BlasThreads* living = nullptr;
constinit int users_threads = 1;

}  // namespace

BlasThreads::BlasThreads(int threads) : threads_(threads) {
  const std::lock_guard lock(mutex);
  if (living == nullptr) users_threads = openblas_get_num_threads();
  next_ = living;
  living = this;
  apply();
}

BlasThreads::~BlasThreads() {
  const std::lock_guard lock(mutex);
  BlasThreads** link = &living;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
  apply();
}

void BlasThreads::apply() {
  int threads = living != nullptr ? living->threads_ : users_threads;
  for (const BlasThreads* guard = living; guard != nullptr; guard = guard->next_) {
    if (guard->threads_ < threads) threads = guard->threads_;
  }
  if (threads != openblas_get_num_threads()) openblas_set_num_threads(threads);
}

}  // namespace weft::detail

#endif
