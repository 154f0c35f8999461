#include "linalg/einsum_order.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "kernels/core/error.hpp"

namespace weft::detail {
namespace {

/// A depth-first search that tries the cheapest step first, so that its first answer is the greedy one.
class Search {
 public:
  Search(LabelSet result, const index_t* extents) : result_(result), extents_(extents) {}

  const std::vector<Contraction>& best() const { return best_; }

  void extend(const std::vector<LabelSet>& operands, double spent) {
    if (operands.size() == 1) {
      best_ = path_;
      best_cost_ = spent;
      return;
    }
    for (const Option& option : options(operands)) {
      if (spent + option.cost >= best_cost_) continue;
      std::vector<LabelSet> rest = operands;
      rest[option.step.first] = option.step.kept;
      rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(option.step.second));
      path_.push_back(option.step);
      extend(rest, spent + option.cost);
      path_.pop_back();
      if (pairs_priced_ > max_pairs_priced) return;
    }
  }

 private:
  static constexpr int max_pairs_priced = 2000;

  struct Option {
    bool is_outer;
    double cost;
    Contraction step;
  };

  std::vector<Option> options(const std::vector<LabelSet>& operands) {
    LabelSet once = 0;
    LabelSet twice = 0;
    LabelSet thrice = 0;
    for (const LabelSet labels : operands) {
      thrice |= twice & labels;
      twice |= once & labels;
      once |= labels;
    }
    std::vector<Option> found;
    for (std::size_t second = 1; second < operands.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first, ++pairs_priced_) {
        const LabelSet both = operands[first] & operands[second];
        const LabelSet either = operands[first] | operands[second];
        const LabelSet kept = either & (~both | thrice | result_);
        // Storing an element takes about as long as 16 multiplications in a matrix product.
        const double cost = volume(either, extents_) + 16 * volume(kept, extents_);
        if (std::popcount(kept) <= max_rank) found.push_back({both == 0, cost, {first, second, kept}});
      }
    }
    // An outer product looks cheap, but makes later steps dear.
    std::ranges::sort(found, {}, [](const Option& option) { return std::pair(option.is_outer, option.cost); });
    return found;
  }

  LabelSet result_;
  const index_t* extents_;
  std::vector<Contraction> path_;
  std::vector<Contraction> best_;
  double best_cost_ = std::numeric_limits<double>::infinity();
  index_t pairs_priced_ = 0;
};

}  // namespace

double volume(LabelSet labels, const index_t* extents) {
  double product = 1;
  for (; labels != 0; labels &= labels - 1) product *= static_cast<double>(extents[std::countr_zero(labels)]);
  return product;
}

std::vector<Contraction> order_contractions(const std::vector<LabelSet>& operands, LabelSet result,
                                            const index_t* extents) {
  Search search(result, extents);
  search.extend(operands, 0);
  if (search.best().size() + 1 != operands.size()) {
    fail("einsum", {"no order of contractions was found that keeps every partial result within ", max_rank, " axes"});
  }
  return search.best();
}

}  // namespace weft::detail
