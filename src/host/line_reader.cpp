#include "host/line_reader.hpp"

#include <bit>

#include "core/context.hpp"

namespace weft::detail {
namespace {

/// Elements in the smallest task.
constexpr index_t task_elements = index_t{1} << 15;
/// The fewest neighbouring lines that are worth a vector.
constexpr index_t vector_lines = 12;
/// The bytes of a strip's states, which stay in the first-level cache.
constexpr index_t strip_bytes = index_t{16} << 10;
/// The most rows that are added in sequence.
constexpr index_t run_rows = 128;

bool reads_in_place(const HostProgram& program, const Plan& inner) {
  return program.loop == nullptr && program.sources[0].is_memory() && inner.operands[0].strides[0] == 1;
}

}  // namespace

LineBlocks::LineBlocks(const ReductionPlan& loops, const HostProgram& reader, index_t state_size, bool writes_lines)
    : plan(loops), program(reader) {
  const index_t lines = plan.kept.extents[0];
  const index_t length = std::max<index_t>(plan.reduced.extents[0], 1);
  across = plan.kept_is_inner && (writes_lines || lines >= std::min(vector_lines, length));
  in_place = reads_in_place(program, across ? plan.kept : plan.reduced);

  // A run is added in sequence, or in a few sequences side by side, so its length bounds the rounding error.
  const index_t tile = staged_tile_elements(program);
  const bool buffered = writes_lines || !in_place;
  const index_t most_lines = std::clamp<index_t>(strip_bytes / state_size, 1, lines);
  if (across) {
    strip = buffered ? std::min(most_lines, tile) : most_lines;
    run = std::min(length, writes_lines ? ceil_div(tile, strip)
                           : buffered   ? std::max<index_t>(8, std::min(tile / strip, run_rows))
                                        : run_rows);
  } else {
    run = std::min(length, buffered ? tile : 2 * tile);
    const index_t filling = std::max<index_t>(1, (buffered ? tile : task_elements) / run);
    strip = std::min(most_lines, plan.kept_is_inner ? std::max(filling, vector_lines) : filling);
  }
  group = strip;
  strips = Cursor(plan.kept, {strip}).count();
  runs = Cursor(plan.reduced, {run}).count();
  share = std::max<index_t>(runs, 1);
}

void LineBlocks::allow_heads() {
  constexpr index_t head_elements = 16;
  if (in_place || plan.kept_is_inner || run < 16 * head_elements) return;
  head = head_elements;
  strip = std::min(group * (run / head), plan.kept.extents[0]);
  strips = Cursor(plan.kept, {strip}).count();
}

void LineBlocks::allow_stacks(index_t state_size) {
  constexpr index_t least_width = 64;
  constexpr index_t least_rows = 8;
  const index_t lines = plan.kept.extents[0];
  // Each line ends with a fixed cost. It is repaid soonest where lines would be gathered from far apart.
  const index_t paying_rows = across || lines <= 4 ? 64 : 16;
  const bool needs_places = program.sources.size() < plan.reduced.operands.size();
  if (!plan.kept_is_inner || lines >= least_width || needs_places) return;
  for (std::size_t k = 0; k < program.sources.size(); ++k) {
    const index_t between = plan.kept.operands[k].strides[0];
    const index_t along = plan.reduced.operands[k].strides[0];
    if (along != lines * between && (along != 0 || k == plan.lead)) return;
  }
  const auto height = static_cast<index_t>(std::bit_ceil<std::uint64_t>(ceil_div(2 * least_width, lines)));
  const index_t width = height * lines;
  if (plan.reduced.extents[0] < paying_rows * height || width * state_size > strip_bytes) return;

  across = true;
  in_place = reads_in_place(program, plan.kept);
  stack = height;
  group = strip = lines;
  run = stack * (in_place ? run_rows : std::max(least_rows, staged_tile_elements(program) / width / 4 * 4));
  strips = Cursor(plan.kept, {strip}).count();
  runs = Cursor(plan.reduced, {run}).count();
}

void LineBlocks::split(index_t tasks) {
  // A share's total is stored and read again, which a long enough share makes negligible.
  const index_t least = std::max(ceil_div<index_t>(256, run), task_elements / (run * strip));
  share = std::max(least, ceil_div(runs, ceil_div(tasks, strips)));
  shares = std::max<index_t>(1, ceil_div(runs, share));
}

int LineBlocks::threads(const Evaluation& evaluation) const {
  const double work = static_cast<double>(plan.kept.size()) * static_cast<double>(plan.reduced.size());
  return static_cast<int>(std::clamp<double>(work / task_elements, 1, evaluation.context().threads()));
}

LineReader::LineReader(const LineBlocks& blocks, Scratch& scratch)
    : blocks_(blocks),
      reader_(blocks.program, blocks.group * blocks.run, scratch),
      strip_(blocks.plan.kept, {blocks.strip}),
      run_(blocks.plan.reduced, {blocks.run}),
      line_offsets_(scratch.take<index_t>(std::ssize(blocks.plan.kept.operands))),
      values_(scratch.take<char>(blocks.in_place ? 0 : blocks.group * blocks.run * blocks.program.element_size)) {
  for (std::size_t k = 0; k < blocks.program.sources.size(); ++k) reader_.steps(k) = steps(k);
}

BlockSteps LineReader::steps(std::size_t k) const {
  const index_t between = blocks_.plan.kept.operands[k].strides[0];
  const index_t along = blocks_.plan.reduced.operands[k].strides[0];
  return blocks_.across ? BlockSteps{between, along} : BlockSteps{along, between};
}

index_t LineReader::seek(index_t strip, index_t share) {
  strip_.seek(strip);
  run_.seek(share * blocks_.share);
  for (std::size_t k = 0; k < blocks_.plan.kept.operands.size(); ++k) line_offsets_[k] = strip_.offset(k);
  runs_ = std::min(blocks_.share, blocks_.runs - share * blocks_.share);
  return lines_ = strip_.size().columns;
}

HostBlock LineReader::read(index_t first_line, index_t lines, index_t length) {
  const HostProgram& program = blocks_.program;
  const auto start = [&](std::size_t k) { return offset(k) + first_line * blocks_.plan.kept.operands[k].strides[0]; };
  const BlockSize size = blocks_.across ? BlockSize{lines, length} : BlockSize{length, lines};
  HostBlock block{values_, size.columns, size.rows, size.columns, blocks_.across, {}};
  // A reducer that needs places has an operand for them, after the sources.
  const std::size_t sources = program.sources.size();
  if (sources < blocks_.plan.reduced.operands.size()) {
    block.places = {run_.offset(sources), blocks_.plan.reduced.operands[sources].strides[0]};
  }
  if (blocks_.in_place) {
    block.values = static_cast<const char*>(program.sources[0].object) + start(0) * program.element_size;
    block.pitch = steps(0).row;
  } else {
    for (std::size_t k = 0; k < sources; ++k) reader_.offset(k) = start(k);
    reader_.read_into(values_, size.columns, size);
  }
  return block;
}

}  // namespace weft::detail
