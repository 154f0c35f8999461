/// @file
/// All of Weft. Each header under `dsl/` also stands alone.
#pragma once

#include "dsl/axes.hpp"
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
#include "dsl/reductions.hpp"
#include "dsl/repeats.hpp"
#include "dsl/sar.hpp"
#include "dsl/shifts.hpp"
#include "dsl/tensor.hpp"
#include "dsl/views.hpp"
