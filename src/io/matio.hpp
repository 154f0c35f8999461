/// @file
/// matio's objects, errors and types.
#pragma once

#include <matio.h>

#include <memory>
#include <mutex>
#include <string>

#include "dsl/npy.hpp"

namespace weft::detail {

struct MatRelease {
  void operator()(mat_t* file) const;
  void operator()(matvar_t* variable) const;
};

using MatHandle = std::unique_ptr<mat_t, MatRelease>;
using MatVariable = std::unique_ptr<matvar_t, MatRelease>;

/// One thread's turn with matio, whose log is global, and whose HDF5 may not be safe for threads.
class MatioTurn {
 public:
  MatioTurn();

  /// The first failure that matio has logged in this turn, as a phrase about a file. Many are reported nowhere else.
  static const std::string& complaint();

 private:
  std::scoped_lock<std::recursive_mutex> lock_;
};

/// A numeric class of MATLAB's, and the type of its real values.
struct MatClass {
  matio_classes array_class;
  matio_types data_type;
  NpyType type;
};

inline constexpr MatClass numeric_classes[] = {
    {MAT_C_DOUBLE, MAT_T_DOUBLE, {'f', 8}}, {MAT_C_SINGLE, MAT_T_SINGLE, {'f', 4}},
    {MAT_C_INT8, MAT_T_INT8, {'i', 1}},     {MAT_C_UINT8, MAT_T_UINT8, {'u', 1}},
    {MAT_C_INT16, MAT_T_INT16, {'i', 2}},   {MAT_C_UINT16, MAT_T_UINT16, {'u', 2}},
    {MAT_C_INT32, MAT_T_INT32, {'i', 4}},   {MAT_C_UINT32, MAT_T_UINT32, {'u', 4}},
    {MAT_C_INT64, MAT_T_INT64, {'i', 8}},   {MAT_C_UINT64, MAT_T_UINT64, {'u', 8}}};

}  // namespace weft::detail
