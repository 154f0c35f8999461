/// @file
/// The input of a synthesis bank on the host.
#pragma once

#include "channelize/host_bank.hpp"
#include "kernels/channelize/synthesis.hpp"

namespace weft::detail {

/// The rows of channels in each member of the batch.
template <class Real>
class ChannelRows {
 public:
  using Value = Complex<Real>;

  explicit ChannelRows(const SynthesisProblem& problem)
      : channels_(problem.bank.channels),
        stride_(problem.in.layout.strides[problem.in.layout.rank() - 1]),
        members_(first_channel(problem.in), {&problem.out.layout}) {}

  index_t members() const { return members_.count(); }

  /// Dense rows: where they lie if they are dense already, and otherwise in `buffer`.
  const Value* read(index_t member, index_t first, index_t count, Value* buffer) const {
    const Samples<Value> column = members_[member].samples;
    const bool dense = (stride_ == 1 || channels_ == 1) && (column.stride == channels_ || count == 1);
    const Value* const start = column.plain() + first * column.stride;
    if (dense) return start;
    copy_block(reinterpret_cast<char*>(buffer), {1, channels_}, reinterpret_cast<const char*>(start),
               {stride_, column.stride}, {channels_, count}, sizeof(Value));
    return buffer;
  }

  /// The rows after the tile, if they are dense.
  Upcoming after(const BankTile& tile) const {
    const Samples<Value> column = members_[tile.member].samples;
    const index_t first = tile.first_row + tile.rows;
    if (stride_ != 1 || column.stride != channels_) return {};
    return upcoming_values(column.plain() + first * channels_, std::min(tile.rows, column.length - first) * channels_);
  }

 private:
  static Segment first_channel(const RawTensor& in) {
    Segment segment{in};
    segment.block.layout = {{}, {}, in.layout.offset};
    for (int axis = 0; axis + 1 < in.layout.rank(); ++axis) {
      segment.block.layout.shape.push_back(in.layout.shape[axis]);
      segment.block.layout.strides.push_back(in.layout.strides[axis]);
    }
    return segment;
  }

  index_t channels_;
  index_t stride_;
  FilterRows<Value> members_;
};

}  // namespace weft::detail
