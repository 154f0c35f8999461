/// @file
/// From a MATLAB variable to a tensor's shape and values.
#pragma once

#include "dsl/archives.hpp"
#include "io/mat_framing.hpp"
#include "io/matio.hpp"

namespace weft::detail {

/// Null unless the variable is a full numeric or logical array.
const MatClass* numeric_class_of(const matvar_t& variable);

/// Errors in these start with `label`.
ArrayInfo describe(const std::string& label, const matvar_t& variable);

/// `shape` at this rank, through axes of extent 1. Throws if that is not enough.
Dims shape_at_rank(const std::string& label, const Dims& shape, int rank);

/// The values that matio has read into a numeric variable, which goes on owning them.
MatValues values_in(const matvar_t& variable);

/// `count` values as `type`. Throws if an integer type does not hold one of them.
Handle<Buffer> convert_values(const std::string& label, const MatValues& values, index_t count, NpyType type);

}  // namespace weft::detail
