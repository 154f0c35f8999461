// Lays operands out densely, and composes each function from the back ends' sort, selection and steps.
#include "kernels/sort/algorithms.hpp"

#include <numeric>
#include <vector>

#include "core/dense.hpp"
#include "kernels/core/plan.hpp"
#include "sort/back_ends.hpp"

namespace weft::detail::sorting {
namespace {

template <class Step>
void run_step(const Evaluation& evaluation, index_t count, const Step& step) {
  evaluation.note({"kernel: ", Step::name, ", ", count, " times"});
  if (evaluation.dry()) return;
  if constexpr (has_gpu_backend) {
    if (evaluation.on_gpu()) return step_on_gpu(evaluation, count, step);
  }
  step_on_host(evaluation, count, step);
}

void sort_rows(const Evaluation& evaluation, const Rows& rows) {
  if (rows.size() == 0) return;
  if constexpr (has_gpu_backend) {
    if (evaluation.on_gpu()) return sort_on_gpu(evaluation, rows);
  }
  sort_on_host(evaluation, rows);
}

/// Counts the marks, and runs the step that `make_list(count)` returns for each.
template <class Marks, class MakeList>
void select(const Evaluation& evaluation, index_t size, const Marks& marks, const MakeList& make_list) {
  if constexpr (has_gpu_backend) {
    if (evaluation.on_gpu() && size > 0) {
      const NotedMarks noted = note_on_gpu(evaluation, size, marks);
      return list_on_gpu(evaluation, noted, make_list(noted.count));
    }
  }
  const int team = team_for(evaluation, size);
  const auto mark = [marks](index_t i) { return index_t{marks(Array<index_t, 1>{{i}})[0]}; };
  std::vector<index_t> starts(team + 1);
  parallel_ranges(team, size, [&](index_t first, index_t last, int member) {
    index_t count = 0;
    for (index_t i = first; i < last; ++i) count += mark(i);
    starts[member + 1] = count;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const auto list = make_list(starts.back());
  parallel_ranges(team, size, [&](index_t first, index_t last, int member) {
    constexpr index_t block = 256;
    for (index_t rank = starts[member]; first < last; first += block) {
      // Every place is stored, and the next overwrites it unless it is marked, which spares a branch.
      index_t places[block];
      index_t count = 0;
      for (index_t i = first; i < std::min(first + block, last); count += mark(i++)) places[count] = i;
      for (index_t k = 0; k < count; ++k) list(rank++, places[k]);
    }
  });
}

/// Whether it saves a pass over memory to sort signed elements by their bits, and to read them as `SortedRows`.
bool sorts_bits([[maybe_unused]] const Evaluation& evaluation, [[maybe_unused]] const Rows& rows) {
  if constexpr (has_gpu_backend) {
    if (!evaluation.on_gpu() || rows.size() == 0 || rows.indices) return false;
    return rows.format.bytes >= 4 && rows.format.sign != 0 && sorts_by_radix_on_gpu(evaluation, rows);
  }
  return false;
}

/// A tensor as `count` rows, each in order.
class SortedCopy {
 public:
  SortedCopy(const Evaluation& evaluation, const RawTensor& tensor, const Format& format, index_t count,
             [[maybe_unused]] bool may_wait = false)
      : sorted_(evaluation, tensor.layout.shape, tensor.element_size, "sorted rows") {
    const Dense in(evaluation, tensor, Access::read);
    Rows rows{in.data(), sorted_.data, format, count, in.size() / count, false};
    if constexpr (has_gpu_backend) {
      if (may_wait && evaluation.on_gpu()) rows.shared_bits = shared_bits_on_gpu(evaluation, rows);
    }
    const bool by_bits = sorts_bits(evaluation, rows);
    if (by_bits) {
      rows.format = {format.bytes};
      turns_ = Temporary(evaluation, Shape<2>{count, 2}, sizeof(index_t), "the bounds of the negative numbers");
    }
    sort_rows(evaluation, rows);
    rows_ = {sorted_.data, format, rows.length, static_cast<index_t*>(turns_.data)};
    if (by_bits) run_step(evaluation, count, FindTurns{rows_});
  }

  const SortedRows& rows() const { return rows_; }

 private:
  Temporary sorted_;
  Temporary turns_{};
  SortedRows rows_{};
};

/// A guide to a table on the GPU, if there are searches enough to pay for its launch. The host has `HostTable`.
class GuideOnGpu {
 public:
  GuideOnGpu(const Evaluation& evaluation, index_t searches, const void* table, const Format& format, index_t length)
      : places_(evaluation.on_gpu() && repays_guide(searches / 8, 1 << 17, length) ? Cells::most_for(length) + 1 : 0),
        cells_(evaluation, places_ > 0 ? 1 : 0, "the table's cells"),
        starts_(evaluation, places_, "the table's guide") {
    if (places_ > 0) run_step(evaluation, places_, FillGuide{table, format, length, guide()});
  }

  Guide guide() const { return {cells_.data(), starts_.data()}; }

 private:
  index_t places_;
  Work<Cells> cells_;
  Work<std::uint32_t> starts_;
};

void count_in_bins(const Evaluation& evaluation, const RawTensor& counts, const Numbers& in, const void* edges,
                   bool whole_edges, double bins_per_unit) {
  // The order of the elements does not matter, and a GPU reads evenly spaced ones where they are.
  Operand spacing;
  spacing.set(in.tensor.layout, in.tensor.layout.rank(), in.tensor.element_size, nullptr);
  const bool in_place = evaluation.on_gpu() && plan_loops(in.tensor.layout.shape, {&spacing, 1}).rank == 1;
  const Dense values(evaluation, in.tensor, Access::read, !in_place);
  const Dense out(evaluation, counts, Access::write);
  const bool searches = !whole_edges && bins_per_unit == 0;
  const GuideOnGpu guided(evaluation, searches ? values.size() : 0, edges, format_of<double>(), out.size());
  const Binning binning{
      values.data(), in.format,     values.size(),       edges,          whole_edges,
      out.size(),    bins_per_unit, out.data<index_t>(), guided.guide(), in_place ? spacing.strides[0] : 1};
  out.clear();
  evaluation.note({"kernel: histogram of ", binning.size, " elements in ", binning.bins, " bins"});
  if (!evaluation.dry() && !evaluation.on_gpu()) count_on_host(evaluation, binning);
  if constexpr (has_gpu_backend) {
    if (evaluation.on_gpu()) count_on_gpu(evaluation, binning);
  }
  out.finish();
}

void check_order(const Evaluation& evaluation, const Numbers& edges) {
  const Format& format = edges.format;
  const Dims& shape = edges.tensor.layout.shape;
  const Handle<Buffer> copy = allocate_on_host("histogram", checked_bytes("histogram", shape, format.bytes));
  transfer(evaluation.context(), "histogram", {copy->data(), format.bytes, dense_layout("histogram", shape)},
           edges.tensor);
  const auto edge = [&](index_t i) { return format.value(copy->data(), i); };
  const auto key = [&](index_t i) { return format.tied_key(format.load(copy->data(), i)); };
  for (index_t i = 1; i < shape[0]; ++i) {
    if (edge(i - 1) <= edge(i) && key(i - 1) <= key(i)) continue;
    fail("histogram", {"the edges must be in order, but edge ", i, " is ", edge(i), " after ", edge(i - 1)});
  }
}

}  // namespace

void sort(const Evaluation& evaluation, const RawTensor& out, const Numbers& in, int axis, bool indices) {
  const index_t length = out.layout.shape[axis];
  const RawTensor lines = with_axes_last(in.tensor, 1U << axis);
  const Dense to(evaluation, with_axes_last(out, 1U << axis), Access::write);
  Rows rows{nullptr, to.data(), in.format, to.size() / length, length, indices};
  if (sorts_bits(evaluation, rows)) {
    const SortedCopy sorted(evaluation, lines, in.format, rows.count);
    run_step(evaluation, rows.size(), CopySorted{sorted.rows(), Divider<std::uint64_t>(length), to.data()});
  } else {
    const Dense from(evaluation, lines, Access::read);
    rows.in = from.data();
    sort_rows(evaluation, rows);
  }
  to.finish();
}

void percentiles(const Evaluation& evaluation, const Numbers& out, const Numbers& in, unsigned axes,
                 std::span<const double> percents) {
  const auto results = std::max<index_t>(std::ssize(percents), 1);
  const index_t rows = out.tensor.layout.size() / results;
  const index_t length = in.tensor.layout.size() / rows;
  const SortedCopy sorted(evaluation, with_axes_last(in.tensor, axes), in.format, rows);
  const Dense to(evaluation, out.tensor, Access::write);
  for (index_t k = 0; k < results; ++k) {
    const double place = static_cast<double>(length - 1) * (percents.empty() ? 0.5 : percents[k] / 100);
    const double below = std::floor(place);
    char* const first = evaluation.dry() ? nullptr : to.data() + k * rows * out.format.bytes;
    run_step(
        evaluation, rows,
        PickPercentile{sorted.rows(), first, out.format, static_cast<index_t>(below), place - below, percents.empty()});
  }
  to.finish();
}

Found unique(const Evaluation& evaluation, const Numbers& in) {
  const SortedCopy sorted(evaluation, in.tensor, in.format, 1, /*may_wait=*/true);
  Found values;
  select(evaluation, sorted.rows().length, MarkDistinct{sorted.rows()}, [&](index_t count) {
    values = {evaluation.temporary(Shape<1>{count}, in.format.bytes, "the result"), count};
    return ListElements{sorted.rows(), values.buffer->data()};
  });
  return values;
}

void nonzero(const Evaluation& evaluation, const RawTensor& mask, Found* indices) {
  const Dense marks(evaluation, mask, Access::read);
  select(evaluation, marks.size(), MarkTrue{marks.data<bool>()}, [&](index_t count) {
    ListIndices list{mask.layout.rank(), {}, {}};
    for (int axis = 0; axis < list.axes; ++axis) {
      indices[axis] = {evaluation.temporary(Shape<1>{count}, sizeof(index_t), "the result"), count};
      list.extents[axis] = Divider<std::uint64_t>(std::max<index_t>(mask.layout.shape[axis], 1));
      list.indices[axis] = static_cast<index_t*>(indices[axis].buffer->data());
    }
    return list;
  });
}

void searchsorted(const Evaluation& evaluation, const RawTensor& out, const RawTensor& sorted, const Numbers& values,
                  bool after_ties) {
  const Dense table(evaluation, sorted, Access::read);
  const Dense from(evaluation, values.tensor, Access::read);
  const Dense to(evaluation, out, Access::write);
  const GuideOnGpu guided(evaluation, to.size(), table.data(), values.format, table.size());
  run_step(evaluation, to.size(),
           SearchSorted{table.data(), table.size(), from.data(), values.format, to.data<index_t>(), after_ties,
                        guided.guide()});
  to.finish();
}

void interp(const Evaluation& evaluation, const RawTensor& out, const Numbers& x, const RawTensor& xp,
            const RawTensor& fp, Beyond left, Beyond right) {
  const Dense places(evaluation, xp, Access::read);
  const Dense heights(evaluation, fp, Access::read);
  const Dense from(evaluation, x.tensor, Access::read);
  const Dense to(evaluation, out, Access::write);
  const GuideOnGpu guided(evaluation, to.size(), places.data(), format_of<double>(), places.size());
  run_step(evaluation, to.size(),
           Interpolate{from.data(), x.format, places.data<double>(), heights.data<double>(), places.size(), left, right,
                       to.data<double>(), guided.guide()});
  to.finish();
}

EvenBins checked_bins(index_t count, double low, double high) {
  if (count < 1 || count > index_t{1} << 52) fail("histogram", {"there must be from 1 to 2^52 bins, not ", count});
  if (!std::isfinite(high - low)) fail("histogram", {"the range from ", low, " to ", high, " is not finite"});
  if (low > high) fail("histogram", {"the range from ", low, " to ", high, " is reversed"});
  return low < high ? EvenBins{count, low, high} : EvenBins{count, low - 0.5, high + 0.5};
}

Handle<Buffer> histogram(const Evaluation& evaluation, const RawTensor& counts, const Numbers& in,
                         const EvenBins& bins) {
  Handle<Buffer> edges = evaluation.temporary(Shape<1>{bins.count + 1}, sizeof(double), "the edges");
  auto* const edge = static_cast<double*>(edges->data());
  run_step(evaluation, bins.count + 1, SpaceEdges{bins, in.format, edge});
  count_in_bins(evaluation, counts, in, edge, false, static_cast<double>(bins.count) / (bins.high - bins.low));
  return edges;
}

void histogram(const Evaluation& evaluation, const RawTensor& counts, const Numbers& in, const Numbers& edges) {
  if (!evaluation.dry()) check_order(evaluation, edges);
  count_in_bins(evaluation, counts, in, Dense(evaluation, edges.tensor, Access::read).data(),
                edges.format.infinity == 0, 0);
}

}  // namespace weft::detail::sorting
