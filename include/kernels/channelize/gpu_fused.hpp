/// @file
/// The fused channelizer kernels: a block filters a tile of rows into shared memory, transforms them there, and stores
/// them.
#pragma once

#include "kernels/channelize/gpu_plan.hpp"
#include "kernels/channelize/gpu_store.hpp"

namespace weft::detail {

template <class T, class Writer>
struct FusedChannelArguments {
  ChannelShape shape;
  FilterRows<T> signals;
  ChannelStore<Writer> store;
};

#if WEFT_GPU_COMPILER

/// The slots of a run's rows in shared memory.
template <class Real>
struct TileSlots {
  const ChannelShape& shape;
  int first_row;

  WEFT_DEVICE SharedCursor<AlignedComplex<Real>> from(int slot, int row) const {
    return {first_row + row * shape.class_pitch + shape.transform.input_position(slot), shape.class_pitch};
  }
};

/// Where the `index`th row of a thread's class starts in shared memory.
WEFT_DEVICE int row_start(const ChannelShape& shape, const ChannelPlace& place, int index) {
  return shape.tiling.tile_row(place, index) * shape.transform.fft.row_pitch;
}

/// For narrow rows. A thread has one column, and a block takes consecutive tiles of one signal with all their classes.
/// It fetches the samples of the next tile into shared memory while it transforms and stores one.
template <class T, class Writer>
WEFT_KERNEL(max_channel_threads)
staged_channels_kernel(const FusedChannelArguments<T, Writer> arguments) {
  using Real = real_t<T>;
  constexpr int run_rows = long_run_rows(sizeof(Real));
  const ChannelShape& shape = arguments.shape;
  const ChannelTiling& tiling = shape.tiling;
  const BranchFilter& filter = shape.filter;
  const auto thread = static_cast<int>(threadIdx.x);
  const ChannelShare share = tiling.share(static_cast<int>(blockIdx.x), thread);
  const Samples<T> samples = arguments.signals[share.first_signal].samples;

  // Rows are counted from the block's first.
  const auto tile_step = static_cast<int>(tiling.tile_step);
  const auto rows =
      static_cast<int>(lesser<index_t>(tiling.rows - share.block_row, tiling.tiles_per_block * tiling.tile_step));
  const int run_row =
      share.idle ? rows : static_cast<int>(tiling.row_offset(share.place, share.place.run * tiling.run_rows));
  const bool stores = !share.idle && share.column < shape.kept;
  const int store_row = stores ? static_cast<int>(tiling.row_offset(share.place, share.place.run)) : rows;
  const int run_origin =
      shape.staged_from / int{sizeof(T)} + filter.reach + run_row * static_cast<int>(filter.decimation);
  const TileSlots<Real> slots{shape, row_start(shape, share.place, share.place.run * tiling.run_rows)};
  const int result = row_start(shape, share.place, share.place.run) + shape.transform.output_position(share.column);
  const KeptButterflies butterflies(shape.transform, thread);
  const Real* taps = stage_taps(static_cast<const Real*>(filter.taps), shape.taps_from, shape.staged_taps);
  auto offsets = arguments.store.offsets(share.first_signal, share.block_row + store_row, share.column);
  int rotation = filter.rotation(share.block_row + run_row);
  index_t next_sample = filter.newest(share.block_row) - filter.reach;
  int early = 0;

  // The first round only fetches.
  WEFT_NO_UNROLL
  for (int row = -tile_step; row < rows; row += tile_step) {
    if (row >= 0) {
      finish_copies_to_shared();
      __syncthreads();
      if (row + run_row < rows) {
        const StagedWindow<T> window{run_origin + early, static_cast<int>(filter.step)};
        filter_column<T, run_rows>(filter, taps, window, rotation, tiling.run_rows, share.column, slots);
      }
      rotation = filter.turned(rotation, filter.tile_turn);
      __syncthreads();
    }
    if (row + tile_step < rows) {
      early = stage_samples(shape.staged_from, samples, next_sample, shape.staged_samples);
      next_sample += tile_step * filter.decimation;
    }
    if (row < 0) continue;
    butterflies.transform_tile<Real>(shape.transform);
    if (stores) {
      const int count = row + tile_step <= rows
                            ? tiling.run_rows
                            : tiling.rows_from(share.block_row + row + store_row, tiling.store_step());
      const SharedCursor<AlignedComplex<Real>> values(result, shape.store_pitch);
      arguments.store.template store_rows<4>(offsets, values, count);
    }
    arguments.store.move(offsets, arguments.store.per_tile);
  }
}

/// Asks the cache for the samples of a later block's tile, so that memory works while this block computes.
template <class T>
WEFT_DEVICE void prefetch_ahead(const ChannelShape& shape, const Samples<T>& samples, index_t block_row) {
  const ChannelPrefetch& prefetch = shape.prefetch;
  if (prefetch.piece == 0 || threadIdx.x % shuffle_threads != 0) return;
  const std::uintptr_t own =
      reinterpret_cast<std::uintptr_t>(samples.block) + shape.filter.newest(block_row) * prefetch.sample_size;
  const std::uintptr_t first =
      (own + prefetch.ahead + std::uintptr_t{threadIdx.x / shuffle_threads} * prefetch.piece) / 16 * 16;
  if (first + prefetch.piece <= prefetch.end) prefetch_words(first, prefetch.piece);
}

/// For wide rows, long filters and short signals. A block has one tile, and a thread takes several columns.
template <class T, int Rows, class Writer>
WEFT_KERNEL(max_channel_threads)
direct_channels_kernel(const FusedChannelArguments<T, Writer> arguments) {
  using Real = real_t<T>;
  const ChannelShape& shape = arguments.shape;
  const ChannelTiling& tiling = shape.tiling;
  const BranchFilter& filter = shape.filter;
  const ChannelShare share = tiling.share(static_cast<int>(blockIdx.x), static_cast<int>(threadIdx.x));
  const index_t signal = share.first_signal + share.place.signal;
  const int lanes = tiling.threads.columns.value;

  const index_t run_row = share.block_row + tiling.row_offset(share.place, share.place.run * tiling.run_rows);
  if (!share.idle && run_row < tiling.rows) {
    const DirectWindow<T> window = direct_window<Rows>(filter, arguments.signals[signal].samples, run_row);
    const TileSlots<Real> slots{shape, row_start(shape, share.place, share.place.run * tiling.run_rows)};
    const int rotation = filter.rotation(run_row);
    WEFT_NO_UNROLL
    for (int column = share.column; column < filter.channels; column += lanes) {
      filter_column<T, Rows>(filter, static_cast<const Real*>(filter.taps), window, rotation, tiling.run_rows, column,
                             slots);
    }
  }
  prefetch_ahead(shape, arguments.signals[share.first_signal].samples, share.block_row);
  __syncthreads();
  if constexpr (Rows == short_run_rows(sizeof(Real))) {
    shape.transform.chirp.length > 0 ? convolve_tile<Real>(shape.transform) : transform_tile<Real>(shape.transform);
  } else {
    transform_tile<Real>(shape.transform);
  }

  if (share.idle) return;
  const index_t store_row = share.block_row + tiling.row_offset(share.place, share.place.run);
  const int count = tiling.rows_from(store_row, tiling.store_step());
  const int first_row = row_start(shape, share.place, share.place.run);
  auto offsets = arguments.store.offsets(signal, store_row, share.column);
  WEFT_NO_UNROLL
  for (int channel = share.column; channel < shape.kept; channel += lanes) {
    const SharedCursor<AlignedComplex<Real>> values(first_row + shape.transform.output_position(channel),
                                                    shape.store_pitch);
    arguments.store.template store_rows<Rows % 4 == 0 ? 4 : 3>(offsets, values, count);
    arguments.store.move(offsets, arguments.store.per_channel, lanes);
  }
}

/// Runs a plan that is `fused`. `operands` are the writer's.
template <class T, class Writer>
void launch_fused_channels(const Evaluation& evaluation, const ChannelizeProblem& problem, const ChannelPlan& plan,
                           const Writer& writer, Operand (&operands)[Writer::count]) {
  const Batched out{&problem.out.layout, 2};
  const FilterRows<T> signals(problem.signal, out);
  const ChannelStore<Writer> store(writer, operands, problem.out.layout.shape, plan.shape.tiling);
  FusedChannelArguments<T, Writer> arguments{plan.shape, signals, store};
  auto kernel = direct_channels_kernel<T, long_run_rows(sizeof(real_t<T>)), Writer>;
  if (plan.short_runs) kernel = direct_channels_kernel<T, short_run_rows(sizeof(real_t<T>)), Writer>;
  if (plan.shape.staged_samples > 0) kernel = staged_channels_kernel<T, Writer>;
  launch_channel_blocks(evaluation, plan, reinterpret_cast<const void*>(kernel), &arguments, arguments.shape.tiling);
}

#endif

}  // namespace weft::detail
