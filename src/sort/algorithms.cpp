// Lays operands out densely, and composes each function from the back ends' sort, selection and steps.
#include "kernels/sort/algorithms.hpp"

#include "core/dense.hpp"
#include "host/parallel.hpp"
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
  parallel_ranges(team_for(evaluation, count), count, [&](index_t first, index_t last) {
    const Step own = step;  // which no store can alias
    for (index_t i = first; i < last; ++i) own(i);
  });
}

void sort_rows(const Evaluation& evaluation, const Rows& rows) {
  if (rows.size() == 0) return;
  if constexpr (has_gpu_backend) {
    if (evaluation.on_gpu()) return sort_on_gpu(evaluation, rows);
  }
  sort_on_host(evaluation, rows);
}

Found select(const Evaluation& evaluation, const bool* marks, index_t size) {
  if constexpr (has_gpu_backend) {
    if (evaluation.on_gpu() && size > 0) return select_on_gpu(evaluation, marks, size);
  }
  return select_on_host(evaluation, marks, size);
}

/// The tensor as `count` rows, each in order.
Handle<Buffer> sorted_copy(const Evaluation& evaluation, const RawTensor& tensor, const Format& format, index_t count) {
  const Dense in(evaluation, tensor, Access::read);
  Handle<Buffer> sorted = evaluation.temporary(tensor.layout.shape, tensor.element_size, "sorted rows");
  sort_rows(evaluation, {in.data(), sorted->data(), format, count, in.size() / count, false});
  return sorted;
}

void count_in_bins(const Evaluation& evaluation, const RawTensor& counts, const Numbers& in, const void* edges,
                   bool whole_edges, double bins_per_unit) {
  const Dense values(evaluation, in.tensor, Access::read);
  const Dense out(evaluation, counts, Access::write);
  const Binning binning{values.data(), in.format,  values.size(), edges,
                        whole_edges,   out.size(), bins_per_unit, out.data<index_t>()};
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
  const Dense from(evaluation, with_axes_last(in.tensor, 1U << axis), Access::read);
  const Dense to(evaluation, with_axes_last(out, 1U << axis), Access::write);
  sort_rows(evaluation, {from.data(), to.data(), in.format, to.size() / length, length, indices});
  to.finish();
}

void percentiles(const Evaluation& evaluation, const Numbers& out, const Numbers& in, unsigned axes,
                 std::span<const double> percents) {
  const auto results = std::max<index_t>(std::ssize(percents), 1);
  const index_t rows = out.tensor.layout.size() / results;
  const index_t length = in.tensor.layout.size() / rows;
  const Handle<Buffer> sorted = sorted_copy(evaluation, with_axes_last(in.tensor, axes), in.format, rows);
  const Dense to(evaluation, out.tensor, Access::write);
  for (index_t k = 0; k < results; ++k) {
    const double place = static_cast<double>(length - 1) * (percents.empty() ? 0.5 : percents[k] / 100);
    const double below = std::floor(place);
    char* const first = evaluation.dry() ? nullptr : to.data() + k * rows * out.format.bytes;
    run_step(evaluation, rows,
             PickPercentile{sorted->data(), in.format, first, out.format, length, static_cast<index_t>(below),
                            place - below, percents.empty()});
  }
  to.finish();
}

Found unique(const Evaluation& evaluation, const Numbers& in) {
  const index_t size = in.tensor.layout.size();
  const Handle<Buffer> sorted = sorted_copy(evaluation, in.tensor, in.format, 1);
  const Work<bool> marks(evaluation, size, "marks");
  run_step(evaluation, size, MarkDistinct{sorted->data(), in.format, marks.data()});
  const Found firsts = select(evaluation, marks.data(), size);
  Found values{evaluation.temporary(Shape<1>{firsts.count}, in.format.bytes, "the result"), firsts.count};
  run_step(evaluation, values.count,
           GatherAt{sorted->data(), in.format, static_cast<index_t*>(firsts.buffer->data()), values.buffer->data()});
  return values;
}

void nonzero(const Evaluation& evaluation, const RawTensor& mask, Found* indices) {
  const Dense marks(evaluation, mask, Access::read);
  indices[0] = select(evaluation, marks.data<bool>(), marks.size());
  const index_t count = indices[0].count;
  const auto data = [&](int axis) { return static_cast<index_t*>(indices[axis].buffer->data()); };
  for (int axis = mask.layout.rank() - 1; axis > 0; --axis) {
    indices[axis] = {evaluation.temporary(Shape<1>{count}, sizeof(index_t), "the result"), count};
    if (count == 0) continue;
    run_step(evaluation, count, SplitIndex{data(0), data(axis), Divider<std::uint64_t>(mask.layout.shape[axis])});
  }
}

void searchsorted(const Evaluation& evaluation, const RawTensor& out, const RawTensor& sorted, const Numbers& values,
                  bool after_ties) {
  const Dense table(evaluation, sorted, Access::read);
  const Dense from(evaluation, values.tensor, Access::read);
  const Dense to(evaluation, out, Access::write);
  run_step(evaluation, to.size(),
           SearchSorted{table.data(), table.size(), from.data(), values.format, to.data<index_t>(), after_ties});
  to.finish();
}

void interp(const Evaluation& evaluation, const RawTensor& out, const Numbers& x, const RawTensor& xp,
            const RawTensor& fp, Beyond left, Beyond right) {
  const Dense places(evaluation, xp, Access::read);
  const Dense heights(evaluation, fp, Access::read);
  const Dense from(evaluation, x.tensor, Access::read);
  const Dense to(evaluation, out, Access::write);
  run_step(evaluation, to.size(),
           Interpolate{from.data(), x.format, places.data<double>(), heights.data<double>(), places.size(), left, right,
                       to.data<double>()});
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
