/// @file
/// The unrolling pragma, under the name that the library's sources use.
#pragma once

#include "kernels/host/unroll.hpp"
