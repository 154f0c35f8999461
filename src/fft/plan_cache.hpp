/// @file
/// A bounded cache of plans.
#pragma once

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>
#include <utility>

#include "core/recording.hpp"

namespace weft::detail {

/// Keeps the plans that were used last. A plan that is dropped lives on until those who are using it let go.
template <class Key, class Plan>
class PlanCache {
 public:
  static constexpr std::size_t capacity = 32;

  /// The plan for `key`. A missing one is constructed from `arguments`, at once even during a capture.
  template <class... Arguments>
  std::shared_ptr<Plan> get(const Key& key, const Arguments&... arguments) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(entries_, key, &Entry::first);
    if (found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
    } else {
      [[maybe_unused]] Recording::Pause pause;
      entries_.emplace_front(key, std::make_shared<Plan>(key, pause.redirect(arguments)...));
      if (entries_.size() > capacity) entries_.pop_back();
    }
    if (Recording* const recording = Recording::current()) recording->keep(entries_.front().second);
    return entries_.front().second;
  }

 private:
  using Entry = std::pair<Key, std::shared_ptr<Plan>>;

  std::mutex mutex_;
  std::list<Entry> entries_;
};

}  // namespace weft::detail
