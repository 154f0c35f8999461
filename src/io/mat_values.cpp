#include "io/mat_values.hpp"

#include <algorithm>

#include "io/common.hpp"
#include "io/npy_header.hpp"

namespace weft::detail {
namespace {

std::string kind_of_variable(const matvar_t& variable) {
  if (const MatClass* const numeric = numeric_class_of(variable)) {
    if (variable.isLogical != 0) return "bool";
    if (variable.isComplex == 0) return type_name(code_of(numeric->type));
    return numeric->type.kind == 'f' ? type_name(code_of({'c', 2 * numeric->type.size}))
                                     : "complex " + type_name(code_of(numeric->type));
  }
  switch (variable.class_type) {
    case MAT_C_CELL:
      return "a cell array";
    case MAT_C_STRUCT:
      return "a struct";
    case MAT_C_CHAR:
      return "text";
    case MAT_C_SPARSE:
      return "a sparse matrix";
    case MAT_C_FUNCTION:
      return "a function handle";
    case MAT_C_EMPTY:
      return "in a form that matio cannot read";
    default:
      return "an object";
  }
}

/// Calls `visit` with a pointer to the values.
template <class Visit>
void visit_values(const MatPart& part, const Visit& visit) {
  visit_type(part.type, [&]<class From>(From) {
    if constexpr (std::is_arithmetic_v<From> && !std::is_same_v<From, bool>) {
      visit(static_cast<const From*>(part.values));
    }
  });
}

/// Fills every `step`th element of `to`.
template <Real To>
void round_values(const MatPart& part, index_t count, To* to, index_t step) {
  if (part.values == nullptr) {
    for (index_t i = 0; i < count; ++i) to[i * step] = 0;
    return;
  }
  visit_values(part, [&](const auto* from) {
    for (index_t i = 0; i < count; ++i) to[i * step] = static_cast<To>(from[i]);
  });
}

/// One path for all the pairs of types that are rarely asked for.
long double value_at(const MatPart& part, index_t i) {
  long double value = 0;
  visit_values(part, [&](const auto* from) { value = from[i]; });
  return value;
}

}  // namespace

const MatClass* numeric_class_of(const matvar_t& variable) {
  const auto* const found = std::ranges::find(numeric_classes, variable.class_type, &MatClass::array_class);
  return found != std::end(numeric_classes) ? found : nullptr;
}

ArrayInfo describe(const std::string& label, const matvar_t& variable) {
  if (variable.rank > max_rank) fail(label.c_str(), {"has ", variable.rank, " dimensions; the limit is ", max_rank});
  ArrayInfo info{kind_of_variable(variable), {}};
  for (int axis = 0; axis < variable.rank && variable.dims != nullptr; ++axis) {
    info.shape.push_back(static_cast<index_t>(variable.dims[axis]));
  }
  return info;
}

Dims shape_at_rank(const std::string& label, const Dims& shape, int rank) {
  Dims result;
  if (rank == 1 && shape.product() == 0) return Shape<1>{0};  // MATLAB's [] is 0 x 0
  int surplus = shape.rank() - rank;
  for (const index_t extent : shape) {
    if (extent == 1 && surplus > 0) {
      --surplus;
    } else {
      result.push_back(extent);
    }
  }
  if (surplus > 0) fail(label.c_str(), {"has shape ", shape, ", which does not fit rank ", rank});
  while (result.rank() < rank) result.push_back(1);
  return result;
}

MatValues values_in(const matvar_t& variable) {
  const NpyType type = numeric_class_of(variable)->type;
  if (variable.isComplex == 0) return {{variable.data, type}};
  const auto& parts = *static_cast<const mat_complex_split_t*>(variable.data);
  return {{parts.Re, type}, {parts.Im, type}};
}

Handle<Buffer> convert_values(const std::string& label, const MatValues& values, index_t count, NpyType type) {
  if (values.real.owner && code_of(values.real.type) == code_of(type)) return values.real.owner;
  Handle<Buffer> buffer = allocate_on_host(label.c_str(), checked_bytes(label.c_str(), Shape<1>{count}, type.size));
  visit_type(type, [&]<class To>(To) {
    auto* const to = static_cast<real_t<To>*>(buffer->data());
    if constexpr (is_complex<To>) {
      round_values(values.real, count, to, 2);
      round_values(values.imaginary, count, to + 1, 2);
    } else if constexpr (Real<To>) {
      round_values(values.real, count, to, 1);
    } else if constexpr (is_half<To>) {
      for (index_t i = 0; i < count; ++i) to[i] = To(static_cast<double>(value_at(values.real, i)));
    } else {
      for (index_t i = 0; i < count; ++i) {
        const long double value = value_at(values.real, i);
        if (!is_whole_value<To>(value)) {
          fail(label.c_str(), {"holds ", value, ", which is not a value of ", type_name(code_of(type))});
        }
        to[i] = static_cast<To>(value);
      }
    }
  });
  return buffer;
}

}  // namespace weft::detail
