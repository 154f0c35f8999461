/// @file
/// All of Weft. Each header under `dsl/` also stands alone.
#pragma once

#include "dsl/axes.hpp"
<<<<<<< HEAD
#include "dsl/channelize.hpp"
=======
#include "dsl/conv.hpp"
>>>>>>> 5182580 (Add conv, corr and conv2d with direct kernels)
#include "dsl/destinations.hpp"
#include "dsl/executors.hpp"
#include "dsl/fft.hpp"
#include "dsl/functions.hpp"
#include "dsl/gathers.hpp"
#include "dsl/generators.hpp"
#include "dsl/joins.hpp"
#include "dsl/map.hpp"
#include "dsl/npy.hpp"
#include "dsl/operators.hpp"
#include "dsl/print.hpp"
#include "dsl/profile.hpp"
#include "dsl/reductions.hpp"
#include "dsl/repeats.hpp"
#include "dsl/sar.hpp"
#include "dsl/scans.hpp"
#include "dsl/searching.hpp"
#include "dsl/shifts.hpp"
#include "dsl/sorting.hpp"
#include "dsl/statistics.hpp"
#include "dsl/tensor.hpp"
#include "dsl/views.hpp"
#include "kernels/traversal/thread_tile.hpp"
#include "kernels/traversal/tile_order.hpp"
