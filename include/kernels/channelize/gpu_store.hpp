/// @file
/// The channelizer's last stage on the GPU: from a transformed tile, through a `Writer`, to the destination.
///
/// A thread keeps one channel, and takes every `runs`th row of its class, so that the block stores neighbouring rows
/// together.
#pragma once

#include "kernels/channelize/gpu_cursors.hpp"
#include "kernels/channelize/gpu_tiles.hpp"
#include "kernels/core/program.hpp"

namespace weft::detail {

/// The writer that stores a result as it is.
template <class T>
using PlainWriter = Writer<MemorySource<T>, Program<Argument<T>, Tuple<ResultSource<T>>>>;

/// A writer, and how each of its operands moves.
template <class Writer>
struct ChannelStore {
  static constexpr int count = Writer::count;
  using Offsets = Array<index_t, count>;

  Writer writer;
  Loops<index_t> batch;
  Steps<index_t> steps[count];
  Offsets per_row;
  Offsets per_channel;
  Offsets per_store;  ///< From one of a thread's rows to the next.
  Offsets per_tile;

  /// `operands` are the writer's, for a result of this shape.
  ChannelStore(const Writer& given, Operand (&operands)[count], const Dims& shape, const ChannelTiling& tiling)
      : writer(given) {
    const int row_axis = shape.rank() - 2;
    for (int k = 0; k < count; ++k) {
      per_row[k] = operands[k].strides[row_axis];
      per_channel[k] = operands[k].strides[row_axis + 1];
      per_store[k] = per_row[k] * tiling.store_step();
      per_tile[k] = per_row[k] * tiling.tile_step;
    }
    batch.set(plan_loops(shape, operands, (1U << row_axis) - 1, keep_order));
    for (int k = 0; k < count; ++k) steps[k].set(operands[k]);
  }

  static WEFT_INLINE void move(Offsets& offsets, const Offsets& strides, index_t times = 1) {
    WEFT_UNROLL
    for (int k = 0; k < count; ++k) offsets[k] += times * strides[k];
  }

  WEFT_INLINE Offsets offsets(index_t signal, index_t row, int channel) const {
    Offsets result = offsets_at<count>(batch, steps, signal);
    move(result, per_row, row);
    move(result, per_channel, channel);
    return result;
  }

#if WEFT_GPU_COMPILER
  /// Stores one channel of `rows` rows, `Batch` at a time.
  template <int Batch, class Value>
  WEFT_DEVICE void store_rows(Offsets offsets, SharedCursor<Value> values, int rows) const {
    WEFT_NO_UNROLL
    for (; rows >= Batch; rows -= Batch) store_batch<Batch>(offsets, values);
    WEFT_NO_UNROLL
    for (; rows > 0; --rows) store_batch<1>(offsets, values);
  }

  template <int Batch, class Value>
  WEFT_DEVICE void store_batch(Offsets& offsets, SharedCursor<Value>& values) const {
    Value held[Batch] = {};
    WEFT_UNROLL
    for (Value& value : held) value = values.next();
    WEFT_UNROLL
    for (const Value& value : held) {
      writer.store(offsets.values, value.value);
      WEFT_UNROLL
      for (int k = 0; k < count; ++k) offsets[k] = opaque(offsets[k] + per_store[k]);
    }
  }
#endif
};

}  // namespace weft::detail
