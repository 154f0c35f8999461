#include "linalg/product_tiling.hpp"

namespace weft::detail {
namespace {

constexpr int max_tile_depth = 32;
constexpr int max_tile_columns = 64;
constexpr int usual_threads = 128;
constexpr int shared_budget = 40000;  // bytes

int round_up(int value, int step) { return ceil_div(value, step) * step; }

/// An odd number of words, so that neighbours start in different banks.
int spread(int elements, int word) { return (ceil_div(elements, word) | 1) * word; }

/// The panel for tiles of `rows` by `columns`, all but its start.
Panel plan_panel(const RawTensor& tensor, const Batch& batch, int part, int rows, int columns) {
  Panel panel{};
  panel.data = tensor.first();
  panel.layout = matrix_layout(tensor);
  panel.by_rows = follows_rows(panel.layout);
  const MatrixLayout whole = panel.by_rows ? panel.layout : panel.layout.transposed();
  const int lines = panel.by_rows ? rows : columns;
  const int length = panel.by_rows ? columns : rows;
  const int word = word_bytes / static_cast<int>(tensor.element_size);

  const bool contiguous = whole.column_stride == 1 || whole.columns == 1;
  bool in_words = contiguous && whole.columns % word == 0 && length % word == 0 &&
                  (whole.rows == 1 || whole.row_stride % word == 0) &&
                  reinterpret_cast<std::uintptr_t>(panel.data) % word_bytes == 0;
  for (const Batch::Offsets& strides : batch.strides) in_words = in_words && strides.of[part] % word == 0;
  const bool is_span = contiguous && length == whole.columns && (whole.rows == 1 || whole.row_stride == length) &&
                       (batch.rank == 0 || (batch.rank == 1 && batch.strides[0].of[part] == index_t{lines} * length));

  panel.moves = in_words ? Panel::Moves::words : is_span ? Panel::Moves::span : Panel::Moves::elements;
  if (panel.moves == Panel::Moves::words) {
    panel.line_pitch = length >= 4 * word ? spread(length, word) : length;
    panel.tile_pitch = spread(lines * panel.line_pitch, word);
  } else {
    const int odd = is_span ? 0 : 1;
    panel.line_pitch = length | odd;
    panel.tile_pitch = lines * panel.line_pitch | odd;
  }
  const int moves = in_words ? length / word : length;
  panel.moves_per_line = Divider<std::uint32_t>(moves);
  panel.moves_per_tile = Divider<std::uint32_t>(index_t{moves} * lines);
  return panel;
}

/// Plans the panels for the tile that is set, and returns the bytes of shared memory that one matrix takes.
int plan_panels(ProductTiling& tiling, const MatrixProduct& product) {
  Panel* const panels = tiling.panels;
  panels[part_out] = plan_panel(product.out, tiling.batch, part_out, tiling.tile_rows, tiling.tile_columns);
  panels[part_a] = plan_panel(product.a.tensor, tiling.batch, part_a, tiling.tile_rows, tiling.tile_depth);
  panels[part_b] = plan_panel(product.b.tensor, tiling.batch, part_b, tiling.tile_depth, tiling.tile_columns);
  const int elements = greater(panels[part_out].tile_pitch, panels[part_a].tile_pitch + panels[part_b].tile_pitch);
  return elements * static_cast<int>(product.out.element_size) + int{sizeof(Batch::Offsets)};
}

/// The results take the place of the factors.
void lay_out_shared_memory(ProductTiling& tiling, int element_size) {
  const auto room = [&](int part) {
    return round_up(tiling.group * tiling.panels[part].tile_pitch, word_bytes / element_size);
  };
  tiling.panels[part_b].start = room(part_a);
  tiling.offsets_start = greater(room(part_out), room(part_a) + room(part_b)) * element_size;
  tiling.grid.shared_bytes = tiling.offsets_start + tiling.group * sizeof(Batch::Offsets);
}

}  // namespace

ProductTiling plan_tiles(const MatrixProduct& product, const DeviceProperties& device) {
  const ProductSize size(product);
  if (size.columns > max_tile_columns && size.columns > size.rows) return plan_tiles(transposed(product), device);
  ProductTiling tiling{batch_of(product)};
  tiling.accumulates = product.accumulates;
  tiling.a_sign = product.a.conjugated ? -1 : 1;
  tiling.b_sign = product.b.conjugated ? -1 : 1;

  // The tile is as tall as the threads and the shared memory allow.
  const int threads = size.columns > max_tile_columns / 2 ? max_product_threads : usual_threads;
  tiling.tile_depth = static_cast<int>(lesser<index_t>(size.depth, max_tile_depth));
  tiling.tile_columns = static_cast<int>(lesser<index_t>(size.columns, max_tile_columns));
  const int across = ceil_div(tiling.tile_columns, thread_side);
  tiling.tile_rows = static_cast<int>(lesser<index_t>(size.rows, threads / across / 2 * 2 * thread_side));
  int bytes = plan_panels(tiling, product);
  while (bytes > shared_budget && tiling.tile_rows > 32) {
    tiling.tile_rows = round_up(tiling.tile_rows / 2, 8);
    bytes = plan_panels(tiling, product);
  }
  const int down = ceil_div(tiling.tile_rows, thread_side);
  tiling.threads_across = Divider<std::uint32_t>(across);
  tiling.threads_down = Divider<std::uint32_t>(down);

  // A group of whole words keeps every span aligned.
  const int element_size = static_cast<int>(product.out.element_size);
  const int word = word_bytes / element_size;
  const int fitting = greater(lesser(threads / (across * down), shared_budget / bytes), 1);
  tiling.group =
      static_cast<int>(lesser<index_t>(fitting >= word ? fitting / word * word : fitting, tiling.batch.count));
  lay_out_shared_memory(tiling, element_size);

  const index_t row_tiles = ceil_div<index_t>(size.rows, tiling.tile_rows);
  const index_t column_tiles = ceil_div<index_t>(size.columns, tiling.tile_columns);
  const index_t tiles = ceil_div<index_t>(tiling.batch.count, tiling.group) * row_tiles * column_tiles;
  const index_t steps = ceil_div<index_t>(size.depth, tiling.tile_depth);
  const index_t wanted = is_whole(product.type) ? index_t{8} * device.multiprocessors / tiles : 1;
  tiling.slice_depth = ceil_div(steps, greater<index_t>(lesser(wanted, steps / 4), 1)) * tiling.tile_depth;
  const index_t slices = ceil_div(size.depth, tiling.slice_depth);
  tiling.row_tiles = Divider<std::uint64_t>(row_tiles);
  tiling.column_tiles = Divider<std::uint64_t>(column_tiles);
  tiling.slices = Divider<std::uint64_t>(slices);
  tiling.grid.blocks = tiles * slices;
  tiling.grid.threads = threads;
  return tiling;
}

}  // namespace weft::detail
