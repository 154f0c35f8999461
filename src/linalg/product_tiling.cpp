#include "linalg/product_tiling.hpp"

#include <numeric>

#include "kernels/core/view_layouts.hpp"

namespace weft::detail {
namespace {

constexpr int max_tile_depth = 32;
constexpr int max_tile_columns = 64;
constexpr int shared_budget = 40'000;  // bytes for one block, so that several fit a multiprocessor

int round_up(int value, int step) { return ceil_div(value, step) * step; }

/// The panel for tiles of `rows` by `columns`, all but its start.
Panel plan_panel(const RawTensor& tensor, const BatchRuns& runs, int part, int rows, int columns) {
  Panel panel{};
  panel.data = tensor.first();
  panel.layout = matrix_layout(tensor);
  panel.by_rows = follows_rows(panel.layout);
  const MatrixLayout whole = panel.by_rows ? panel.layout : panel.layout.transposed();
  const int lines = panel.by_rows ? rows : columns;
  const int length = panel.by_rows ? columns : rows;
  const int word = word_bytes / static_cast<int>(tensor.element_size);

  const bool contiguous = whole.column_stride == 1 || whole.columns == 1;
  const bool is_span = contiguous && length == whole.columns && (whole.rows == 1 || whole.row_stride == length) &&
                       (runs.length == 1 || (lines == whole.rows && runs.strides.of[part] == index_t{lines} * length));
  bool in_words = contiguous && whole.columns % word == 0 && length % word == 0 &&
                  (whole.rows == 1 || whole.row_stride % word == 0) && runs.strides.of[part] % word == 0 &&
                  reinterpret_cast<std::uintptr_t>(panel.data) % word_bytes == 0;
  for (const Batch::Offsets& strides : runs.starts.strides) in_words = in_words && strides.of[part] % word == 0;
  panel.moves = is_span ? Panel::Moves::span : in_words ? Panel::Moves::words : Panel::Moves::elements;

  // Gaps make neighbouring lines, or else neighbouring tiles, start in different banks.
  const int gap = panel.moves == Panel::Moves::elements ? 1 : word;
  const bool parts_lines = length % (2 * gap) == 0 && length >= (lines > 16 ? 4 : 8) * gap;
  const bool parts_tiles = !parts_lines && lines * length % (2 * gap) == 0;
  const int line_pitch = length + (parts_lines ? gap : 0);
  panel.tile_pitch = lines * line_pitch + (parts_tiles ? gap : 0);
  panel.row_pitch = panel.by_rows ? line_pitch : 1;
  panel.column_pitch = panel.by_rows ? 1 : line_pitch;
  panel.words_per_gap = Divider<std::uint32_t>(parts_lines   ? length / gap
                                               : parts_tiles ? lines * length / gap
                                                             : 1 << 30);
  panel.moves_per_line = Divider<std::uint32_t>(ceil_div(length, gap));
  panel.moves_per_tile = Divider<std::uint32_t>(index_t{lines} * panel.moves_per_line.divisor);
  return panel;
}

/// Plans the panels for the tile that is set, and returns the bytes of shared memory that one matrix takes.
int plan_panels(ProductTiling& tiling, const MatrixProduct& product) {
  Panel* const panels = tiling.panels;
  panels[part_out] = plan_panel(product.out, tiling.runs, part_out, tiling.tile_rows, tiling.tile_columns);
  panels[part_a] = plan_panel(product.a.tensor, tiling.runs, part_a, tiling.tile_rows, tiling.tile_depth);
  panels[part_b] = plan_panel(product.b.tensor, tiling.runs, part_b, tiling.tile_depth, tiling.tile_columns);
  const int elements = greater(panels[part_out].tile_pitch, panels[part_a].tile_pitch + panels[part_b].tile_pitch);
  return elements * static_cast<int>(product.out.element_size);
}

/// As many matrices as `threads` and shared memory hold, and if possible whole words of them, so that spans stay
/// aligned.
int choose_group(const ProductTiling& tiling, int threads, int threads_each, int bytes_each, int word) {
  const int fitting = greater(lesser(threads / threads_each, shared_budget / bytes_each), 1);
  int aligned = word;
  for (const Panel& panel : tiling.panels) {
    if (panel.moves == Panel::Moves::span) aligned = std::gcd(aligned, panel.tile_pitch);
  }
  const int whole = greater(fitting / (word / aligned), 1) * (word / aligned);
  const bool fits = whole * threads_each <= max_product_threads && whole * bytes_each <= shared_budget;
  return static_cast<int>(lesser<index_t>(fits ? whole : fitting, tiling.runs.length));
}

/// The results take the place of the factors.
void lay_out_shared_memory(ProductTiling& tiling, int element_size) {
  const auto room = [&](int part) {
    return round_up(tiling.group * tiling.panels[part].tile_pitch, word_bytes / element_size);
  };
  tiling.panels[part_b].start = room(part_a);
  tiling.grid.shared_bytes =
      static_cast<std::size_t>(greater(room(part_out), room(part_a) + room(part_b))) * element_size;
}

}  // namespace

ProductTiling plan_tiles(const MatrixProduct& product) {
  const ProductSize size(product);
  if (size.columns > max_tile_columns && size.columns > size.rows) return plan_tiles(transposed(product));
  ProductTiling tiling{BatchRuns(product, false)};
  tiling.accumulates = product.accumulates;
  tiling.conjugates_b = product.a.conjugated != product.b.conjugated;
  tiling.conjugates_out = product.a.conjugated;

  // The tile is as tall as the threads and the shared memory allow.
  const int threads = greater(size.rows, size.columns) > small_side ? max_product_threads : max_product_threads / 2;
  tiling.tile_depth = static_cast<int>(lesser<index_t>(size.depth, max_tile_depth));
  tiling.tile_columns = static_cast<int>(lesser<index_t>(size.columns, max_tile_columns));
  const int across = ceil_div(tiling.tile_columns, thread_side);
  const int tallest = threads / across / 2 * 2 * thread_side;  // whole words of any type
  tiling.tile_rows = static_cast<int>(lesser<index_t>(size.rows, tallest));
  int bytes = plan_panels(tiling, product);
  while (bytes > shared_budget && tiling.tile_rows > 32) {
    tiling.tile_rows = round_up(tiling.tile_rows / 2, 8);
    bytes = plan_panels(tiling, product);
  }
  const int down = ceil_div(tiling.tile_rows, thread_side);
  tiling.threads_across = Divider<std::uint32_t>(across);
  tiling.threads_down = Divider<std::uint32_t>(down);

  const int element_size = static_cast<int>(product.out.element_size);
  tiling.group = choose_group(tiling, threads, across * down, bytes, word_bytes / element_size);
  lay_out_shared_memory(tiling, element_size);

  const index_t row_tiles = ceil_div<index_t>(size.rows, tiling.tile_rows);
  const index_t column_tiles = ceil_div<index_t>(size.columns, tiling.tile_columns);
  const index_t groups = ceil_div<index_t>(tiling.runs.length, tiling.group);
  tiling.row_tiles = Divider<std::uint64_t>(row_tiles);
  tiling.column_tiles = Divider<std::uint64_t>(column_tiles);
  tiling.groups = Divider<std::uint64_t>(groups);
  tiling.grid.blocks = tiling.runs.starts.count * groups * row_tiles * column_tiles;
  tiling.grid.threads = round_up(tiling.group * across * down, 64);
  return tiling;
}

index_t slice_depth(const MatrixProduct& product, const DeviceProperties& device) {
  const ProductSize size(product);
  // Partial sums of halves would be rounded.
  if (product.out.element_size == 2 || product.out.layout.rank() == max_rank) return size.depth;
  const index_t threads = product.out.layout.size() / (size.rows * size.columns) *
                          ceil_div<index_t>(size.rows, thread_side) * ceil_div<index_t>(size.columns, thread_side);
  const index_t slices = ceil_div(index_t{1024} * device.multiprocessors, threads);
  const index_t depth = greater<index_t>(ceil_div(size.depth, slices * max_tile_depth), 4) * max_tile_depth;
  return size.depth >= 2 * depth ? depth : size.depth;
}

MatrixProduct part_of_sums(MatrixProduct product, index_t first, index_t count) {
  const Subscript terms{Subscript::Kind::range, first, first + count};
  Layout& a = product.a.tensor.layout;
  Layout& b = product.b.tensor.layout;
  a = sliced_along(a, a.rank() - 1, terms);
  b = sliced_along(b, b.rank() - 2, terms);
  return product;
}

MatrixProduct sliced_product(const MatrixProduct& product, index_t slices, index_t depth, const RawTensor& partial) {
  MatrixProduct sliced = part_of_sums(product, 0, depth);
  const auto add_slices = [&](Layout& layout, index_t stride) {
    layout = expanded("matmul", layout, Shape<1>{0});
    layout.shape[0] = slices;
    layout.strides[0] = depth * stride;
  };
  add_slices(sliced.a.tensor.layout, matrix_layout(product.a.tensor).column_stride);
  add_slices(sliced.b.tensor.layout, matrix_layout(product.b.tensor).row_stride);
  sliced.out = partial;
  sliced.accumulates = false;
  return sliced;
}

}  // namespace weft::detail
