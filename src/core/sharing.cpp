#include "core/sharing.hpp"

#include "core/context.hpp"
#include "host/parallel.hpp"

namespace weft::detail {

void share_among_threads(const Evaluation& evaluation, index_t count, index_t weight,
                         void (*run)(const void* body, index_t first, index_t last), const void* body) {
  constexpr index_t elements_per_thread = index_t{1} << 14;
  const index_t worthwhile = count / ceil_div(elements_per_thread, greater<index_t>(weight, 1));
  parallel_ranges(static_cast<int>(std::clamp<index_t>(worthwhile, 1, evaluation.context().threads())), count,
                  [=](index_t first, index_t last) { run(body, first, last); });
}

}  // namespace weft::detail
