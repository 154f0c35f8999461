/// @file
/// The working form of a batch of matrices: column-major, as LAPACK takes them, and evenly spaced.
#pragma once

#include "kernels/linalg/solvers.hpp"
#include "kernels/math/complex.hpp"
#include "linalg/matrices.hpp"

namespace weft::detail::solvers {

/// Float, double, `cf32` or `cf64`.
struct Element {
  index_t size;
  bool complex;

  Element real() const { return {complex ? size / 2 : size, false}; }
  bool single() const { return real().size == sizeof(float); }

  /// `action(T{})` for this type.
  template <class Action>
  auto visit(const Action& action) const {
    if (complex) return single() ? action(cf32{}) : action(cf64{});
    return visit_real(action);
  }

  /// The same for the type of each part.
  template <class Action>
  auto visit_real(const Action& action) const {
    return single() ? action(float{}) : action(double{});
  }
};

/// `Evaluation::copy` for matrices, which may leave out entries above the diagonal.
void copy_lower_triangles(const Evaluation& evaluation, const RawTensor& to, const RawTensor& from);

/// A stack as kernels see it.
template <class T>
struct Entries {
  T* data;
  index_t pitch;
  index_t stride;

  WEFT_INLINE T& operator()(index_t matrix, index_t row = 0, index_t column = 0) const {
    return data[matrix * stride + column * pitch + row];
  }
};

/// A handle to matrices in the executor's memory, which has none in a dry run. A vector is one column.
struct Stack : Extents {
  Element element = {};
  index_t pitch = 0;   ///< From one column to the next.
  index_t stride = 0;  ///< From one matrix to the next.
  char* data = nullptr;
  Handle<Buffer> buffer;

  Stack() : Extents{} {}
  /// Uninitialised, without gaps.
  Stack(const Evaluation& evaluation, const Extents& extents, Element type, const char* purpose);

  /// A copy of any tensor of matrices.
  static Stack copy_of(const Evaluation& evaluation, const RawTensor& matrices, bool complex);
  /// The memory of dense, row-major matrices, which holds their transposes.
  static Stack over_transposes(const RawTensor& dense, bool complex);

  /// Another stack of this batch and type.
  Stack another(const Evaluation& evaluation, index_t height, index_t width, const char* purpose) const {
    return {evaluation, {batch, height, width}, element, purpose};
  }

  index_t count() const { return batch.product(); }
  bool empty() const { return rows == 0 || columns == 0; }
  RawTensor tensor() const;

  void load(const Evaluation& evaluation, const RawTensor& from) const { evaluation.copy(tensor(), from); }
  void store(const Evaluation& evaluation, const RawTensor& to) const { evaluation.copy(to, tensor()); }

  // As the libraries take them.
  int m() const { return static_cast<int>(rows); }
  int n() const { return static_cast<int>(columns); }
  int ld() const { return static_cast<int>(pitch); }

  /// A view of part of each matrix.
  Stack block(index_t height, index_t width, index_t first_column = 0) const;

  template <class T>
  Entries<T> entries() const {
    return {reinterpret_cast<T*>(data), pitch, stride};
  }

  template <class T>
  T* matrix(index_t index) const {
    return reinterpret_cast<T*>(data) + index * stride;
  }
};

/// The condition number below which no singular value is near the cut, or lost in rounding.
inline double clear_of_cut(const Extents& a, double rcond) { return 0.25 / greater(rcond, default_rcond(a)); }

/// A tensor of vectors as one of single columns.
RawTensor as_columns(RawTensor vectors);

/// Lays the right-hand sides of a `System` out so that each matrix of `a` is factorised once: the batch axes along
/// which `a` is broadcast count further columns.
class Sides {
 public:
  explicit Sides(const System& system);

  /// Throws if one matrix has more sides or solutions than the libraries can count.
  void check_limit(const char* function) const {
    extents_of(function, Shape<2>{greater(a_.rows, a_.columns), columns_});
  }

  /// How many each matrix has.
  index_t columns() const { return columns_; }

  /// A copy of `b`, or without one only the room for it.
  Stack load(const Evaluation& evaluation) const;
  void store(const Evaluation& evaluation, const Stack& solutions) const;

 private:
  RawTensor unfolded(const Stack& stack) const;
  bool is_shared(int axis) const;

  Extents a_;
  Element element_;
  RawTensor x_;
  RawTensor b_;
  index_t columns_;
};

}  // namespace weft::detail::solvers
