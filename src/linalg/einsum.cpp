// Runs an einsum as sums over single operands, and then contractions of pairs.
#include "kernels/linalg/einsum.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "core/dense.hpp"
#include "linalg/einsum_order.hpp"

namespace weft::detail {
namespace {

using Extents = std::array<index_t, label_count>;

/// Labels in the order of some tensor's axes, outermost first.
using Order = std::vector<int>;

Order operator+(Order outer, const Order& inner) {
  outer.insert(outer.end(), inner.begin(), inner.end());
  return outer;
}

/// A tensor whose axes go by label. It lacks those of extent 1, and a label that it repeats is its diagonal.
struct Term {
  Factor stored;
  Handle<Buffer> temporary;
  LabelSet labels = 0;
  Extents strides = {};

  Term(const Factor& factor, const Labels& axes) : stored(factor) {
    for (int axis = 0; axis < axes.rank; ++axis) {
      if (factor.tensor.layout.shape[axis] == 1) continue;
      labels |= only(axes.of[axis]);
      strides[axes.of[axis]] += factor.tensor.layout.strides[axis];
    }
  }

  bool has(int label) const { return (labels & only(label)) != 0; }

  /// Some of its labels, in the order of its memory.
  Order order_of(LabelSet chosen) const {
    Order order;
    for (int label = 0; label < label_count; ++label) {
      if ((chosen & only(label)) == 0) continue;
      const auto is_inner = [&](int other) { return std::abs(strides[other]) < std::abs(strides[label]); };
      order.insert(std::ranges::find_if(order, is_inner), label);
    }
    return order;
  }
};

class Contractor {
 public:
  Contractor(const Evaluation& evaluation, const EinsumProblem& problem, const EinsumKernels& kernels)
      : evaluation_(evaluation), problem_(problem), kernels_(kernels), out_({problem.out}, problem.out_labels) {
    extents_.fill(1);
    for (std::size_t k = 0; k < problem.operands.size(); ++k) {
      const Dims& shape = problem.operands[k].tensor.layout.shape;
      for (int axis = 0; axis < shape.rank(); ++axis) {
        if (shape[axis] != 1) extents_[problem.labels[k].of[axis]] = shape[axis];
      }
      terms_.emplace_back(problem.operands[k], problem.labels[k]);
    }
  }

  void run() {
    if (std::ranges::count(extents_, 0) > 0) return evaluation_.clear(problem_.out);
    if (terms_.size() == 1) return sum_pairs(out_, terms_[0], terms_[0]);

    LabelSet seen = out_.labels;
    LabelSet shared = 0;
    for (const Term& term : terms_) {
      shared |= seen & term.labels;
      seen |= term.labels;
    }
    std::vector<LabelSet> kept;
    kept.reserve(terms_.size());
    for (const Term& term : terms_) kept.push_back(term.labels & shared);
    const std::vector<Contraction> steps = order_contractions(kept, out_.labels, extents_.data());

    for (Term& term : terms_) {
      if ((term.labels & ~shared) == 0) continue;
      const Term total = temporary(term.order_of(term.labels & shared));
      sum_pairs(total, term, term);
      term = total;
    }
    for (const Contraction& step : steps) {
      terms_[step.first] = contract(terms_[step.first], terms_[step.second], step.kept);
      terms_.erase(terms_.begin() + static_cast<std::ptrdiff_t>(step.second));
    }
  }

 private:
  Term temporary(const Order& order) const {
    Dims shape;
    Labels axes;
    for (const int label : order) {
      shape.push_back(extents_[label]);
      axes.of[axes.rank++] = label;
    }
    const Temporary dense(evaluation_, shape, problem_.out.element_size, "a step of einsum");
    Term term({dense}, axes);
    term.temporary = dense.owner();
    return term;
  }

  /// The term with these axes, which have extent 1 where it lacks a label, after enough others to make `rank`.
  Factor viewed(const Term& term, const Order& order, std::size_t rank = 0) const {
    Factor factor = term.stored;
    Layout& layout = factor.tensor.layout;
    layout = {{}, {}, layout.offset};
    for (std::size_t axis = order.size(); axis < rank; ++axis) add_axis(layout, {1, 0});
    for (const int label : order) add_axis(layout, {term.has(label) ? extents_[label] : 1, term.strides[label]});
    return factor;
  }

  struct Axis {
    index_t extent;
    index_t stride;
  };

  static void add_axis(Layout& layout, Axis axis) {
    layout.shape.push_back(axis.extent);
    layout.strides.push_back(axis.stride);
  }

  /// Several labels as one axis, if they are evenly spaced in this order.
  std::optional<Axis> merged(const Term& term, const Order& order) const {
    Axis axis{1, 1};
    for (const int label : order) {
      if (axis.extent > 1 && axis.stride != term.strides[label] * extents_[label]) return std::nullopt;
      axis = {axis.extent * extents_[label], term.strides[label]};
    }
    return axis;
  }

  /// The axes of a batch of matrices.
  struct Grouping {
    const Order& batch;
    const Order& rows;
    const Order& columns;

    Order all() const { return batch + rows + columns; }
  };

  bool fits(const Term& term, const Grouping& axes) const {
    return merged(term, axes.rows) && merged(term, axes.columns);
  }

  Factor matrices(const Term& term, const Grouping& axes) const {
    Factor factor = viewed(term, axes.batch);
    for (const Order* order : {&axes.rows, &axes.columns})
      add_axis(factor.tensor.layout, merged(term, *order).value_or(Axis{}));
    return factor;
  }

  /// The term, or a copy of it, that fits.
  Term fitted(const Term& term, const Grouping& axes) const {
    if (fits(term, axes)) return term;
    Term copied = temporary(axes.all());
    copy(copied, term);
    copied.stored.conjugated = term.stored.conjugated;
    return copied;
  }

  void copy(const Term& to, const Term& from) const {
    const Order order = to.order_of(to.labels);
    evaluation_.copy(viewed(to, order).tensor, viewed(from, order).tensor);
  }

  /// `b` is `a` itself for the sum of one term.
  void sum_pairs(const Term& out, const Term& a, const Term& b) const {
    const bool is_lone = &a == &b;
    if (is_lone && a.labels == out.labels && !a.stored.conjugated) return copy(out, a);
    const Order summed = a.order_of(a.labels & ~out.labels);
    const Order order = out.order_of(out.labels) + summed;
    const unsigned axes = ((1U << summed.size()) - 1) << (max_rank - summed.size());
    kernels_.sum_pairs(
        {viewed(out, order, max_rank).tensor, viewed(a, order, max_rank), viewed(b, order, max_rank), is_lone, axes});
  }

  /// The last step writes the result itself.
  Term contract(const Term& a, const Term& b, LabelSet kept) const {
    const bool is_last = terms_.size() == 2;
    const LabelSet both = a.labels & b.labels;
    const Term& larger = volume(a.labels, extents_.data()) >= volume(b.labels, extents_.data()) ? a : b;
    if ((both & ~kept) == 0 || a.labels == b.labels) {
      Term out = is_last ? out_
                         : temporary((&larger == &a ? b : a).order_of(kept & ~larger.labels) +
                                     larger.order_of(kept & larger.labels));
      sum_pairs(out, a, b);
      return out;
    }
    const Order batch = larger.order_of(both & kept);
    const Order rows = a.order_of(a.labels & ~both);
    const Order columns = b.order_of(b.labels & ~both);
    const Order depth = larger.order_of(both & ~kept);
    const Grouping a_axes{batch, rows, depth};
    const Grouping b_axes{batch, depth, columns};
    const Grouping out_axes{batch, rows, columns};
    const Term left = fitted(a, a_axes);
    const Term right = fitted(b, b_axes);
    const bool is_direct = is_last && fits(out_, out_axes);
    Term out = is_direct ? out_ : temporary(out_axes.all());
    kernels_.multiply({problem_.type, matrices(out, out_axes).tensor, matrices(left, a_axes), matrices(right, b_axes)});
    if (is_last && !is_direct) copy(out_, out);
    return out;
  }

  const Evaluation& evaluation_;
  const EinsumProblem& problem_;
  const EinsumKernels& kernels_;
  Term out_;
  Extents extents_ = {};
  std::vector<Term> terms_;
};

}  // namespace

Dims specify_einsum(std::string_view subscripts, std::span<const Dims> shapes, int rank, std::span<Labels> operands,
                    Labels& result) {
  const auto refuse = [&](const std::string& problem) {
    std::string listed;
    for (const Dims& shape : shapes) listed += join({" ", shape});
    fail("einsum", {"in \"", std::string(subscripts), "\" with shapes", listed, ", ", problem});
  };
  for (std::size_t k = 0; k < shapes.size(); ++k) operands[k].rank = shapes[k].rank();
  if (const char* problem = read_subscripts(subscripts, operands, result)) refuse(problem);
  if (result.rank != rank) refuse(join({"the result has ", result.rank, " axes, not ", rank}));

  Extents extents;
  extents.fill(1);
  for (std::size_t k = 0; k < shapes.size(); ++k) {
    for (int axis = 0; axis < shapes[k].rank(); ++axis) {
      // Operands broadcast against each other, but a diagonal must be square.
      const int label = operands[k].of[axis];
      const index_t extent = shapes[k][axis];
      const auto first = static_cast<int>(std::ranges::find(operands[k].of, label) - operands[k].of);
      const index_t other = first < axis ? shapes[k][first] : extents[label];
      if (extent != other && (first < axis || (extent != 1 && other != 1))) {
        refuse(join({"one subscript stands for both ", other, " and ", extent, " elements"}));
      }
      if (extent != 1) extents[label] = extent;
    }
  }
  Dims shape;
  for (int axis = 0; axis < rank; ++axis) shape.push_back(extents[result.of[axis]]);
  checked_size("einsum", shape);
  return shape;
}

void run_einsum(const Evaluation& evaluation, const EinsumProblem& problem, const EinsumKernels& kernels) {
  Contractor(evaluation, problem, kernels).run();
}

}  // namespace weft::detail
