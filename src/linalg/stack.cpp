#include "linalg/stack.hpp"

#include "kernels/core/view_layouts.hpp"
#include "linalg/vendors.hpp"

namespace weft::detail::solvers {
namespace {

Extents split(const Dims& shape) { return {batch_shape(shape), shape[shape.rank() - 2], shape[shape.rank() - 1]}; }

/// OpenBLAS may read a column past complex matrices: see vendors.hpp.
Handle<Buffer> room_for(const Evaluation& evaluation, const Extents& a, Element element, const char* purpose) {
  const Dims shape = matrices_shape(a.batch, a.rows, a.columns);
  if (!element.complex || evaluation.on_gpu() || evaluation.dry() || a.columns == 0) {
    return evaluation.temporary(shape, element.size, purpose);
  }
  const auto entries = static_cast<index_t>(checked_bytes(evaluation.function(), shape, element.size)) / element.size;
  return evaluation.temporary(Shape<1>{entries + a.rows}, element.size, purpose);
}

}  // namespace

void copy_lower_triangles(const Evaluation& evaluation, const RawTensor& to, const RawTensor& from) {
  constexpr index_t min_order = 2048;  // below which the further calls cost more than they save
  constexpr index_t strips = 8;
  const Extents extents = split(to.layout.shape);
  if (extents.least() < min_order) return evaluation.copy(to, from);
  const index_t width = ceil_div(extents.least(), strips * 64) * 64;
  for (index_t first = 0; first < extents.least(); first += width) {
    const auto strip = [&](RawTensor tensor) {
      const int last = tensor.layout.rank() - 1;
      tensor.layout = sliced_along(tensor.layout, last - 1, {Subscript::Kind::range, first});
      tensor.layout = sliced_along(tensor.layout, last, {Subscript::Kind::range, first, first + width});
      return tensor;
    };
    evaluation.copy(strip(to), strip(from));
  }
}

Dims Extents::with(const Dims& last) const {
  Dims shape = batch;
  for (const index_t extent : last) shape.push_back(extent);
  return shape;
}

Extents extents_of(const char* function, const Dims& shape) {
  const Extents extents = split(shape);
  if (greater<index_t>(extents.rows, 1) > max_vendor_int / greater<index_t>(extents.columns, 1)) {
    fail(function, {"a matrix of ", extents.rows, " x ", extents.columns, " is past the limit of 2^31 elements"});
  }
  return extents;
}

Extents square_extents_of(const char* function, const Dims& shape) {
  const Extents extents = extents_of(function, shape);
  if (extents.rows != extents.columns) fail(function, {"the matrices of shape ", shape, " are not square"});
  return extents;
}

Extents extents_of(const Request& request, const Dims& shape) {
  const bool any_shape = request.method == Method::lu || request.method == Method::qr || request.method == Method::svd;
  return any_shape ? extents_of(request.function, shape) : square_extents_of(request.function, shape);
}

Dims solution_shape(const char* function, const Extents& a, const Dims& b) {
  if (b[greater(b.rank() - 2, 0)] != a.rows) {
    fail(function, {"the matrices have shape ", matrices_shape(a.batch, a.rows, a.columns),
                    ", so the right-hand side must be a vector of ", a.rows, " or matrices of ", a.rows,
                    " rows, but it has shape ", b});
  }
  if (b.rank() == 1) return a.with(Shape<1>{a.columns});
  Dims batch = a.batch;
  broadcast_with(function, batch, batch_shape(b));
  return matrices_shape(batch, a.columns, b[b.rank() - 1]);
}

Stack::Stack(const Evaluation& evaluation, const Extents& extents, Element type, const char* purpose)
    : Extents(extents),
      element(type),
      pitch(rows),
      stride(rows * columns),
      buffer(room_for(evaluation, extents, type, purpose)) {
  data = static_cast<char*>(buffer->data());
}

Stack Stack::copy_of(const Evaluation& evaluation, const RawTensor& matrices, bool complex) {
  Stack stack(evaluation, split(matrices.layout.shape), {matrices.element_size, complex}, "a working copy");
  stack.load(evaluation, matrices);
  return stack;
}

Stack Stack::over_transposes(const RawTensor& dense, bool complex) {
  Stack stack;
  static_cast<Extents&>(stack) = split(transposed(dense).layout.shape);
  stack.element = {dense.element_size, complex};
  stack.pitch = stack.rows;
  stack.stride = stack.rows * stack.columns;
  stack.data = dense.first();
  stack.buffer = Handle<Buffer>(dense.buffer);
  return stack;
}

RawTensor Stack::tensor() const {
  Dims strides = batch;
  index_t step = stride;
  for (int axis = batch.rank() - 1; axis >= 0; step *= batch[axis--]) strides[axis] = step;
  return {data, element.size, {matrices_shape(batch, rows, columns), matrices_shape(strides, 1, pitch)}, buffer.get()};
}

Stack Stack::block(index_t height, index_t width, index_t first_column) const {
  Stack part = *this;
  part.rows = height;
  part.columns = width;
  if (data != nullptr) part.data += first_column * pitch * element.size;
  return part;
}

RawTensor as_columns(RawTensor vectors) {
  vectors.layout.shape.push_back(1);
  vectors.layout.strides.push_back(1);
  return vectors;
}

Sides::Sides(const System& system)
    : a_(split(system.a.layout.shape)), element_{system.a.element_size, system.call.complex}, x_(system.x) {
  if (system.b != nullptr) b_ = *system.b;
  if (b_.layout.rank() == 1) {
    b_ = as_columns(b_);
    x_ = as_columns(x_);
  }
  columns_ = x_.layout.size() / (a_.batch.product() * a_.columns);
}

bool Sides::is_shared(int axis) const {
  const int own = axis - (x_.layout.rank() - 2 - a_.batch.rank());
  return own < 0 || a_.batch[own] == 1;
}

RawTensor Sides::unfolded(const Stack& stack) const {
  const Extents x = split(x_.layout.shape);
  Dims strides = x.batch;
  index_t within = x.columns * stack.pitch;
  index_t between = stack.stride;
  for (int axis = x.batch.rank() - 1; axis >= 0; --axis) {
    index_t& step = is_shared(axis) ? within : between;
    strides[axis] = step;
    step *= x.batch[axis];
  }
  const Layout layout{matrices_shape(x.batch, stack.rows, x.columns), matrices_shape(strides, 1, stack.pitch)};
  return {stack.data, element_.size, layout, stack.buffer.get()};
}

Stack Sides::load(const Evaluation& evaluation) const {
  Stack stack(evaluation, {a_.batch, a_.rows, columns_}, element_, "the right-hand sides");
  if (b_.layout.rank() > 0) evaluation.copy(unfolded(stack), b_);
  return stack;
}

void Sides::store(const Evaluation& evaluation, const Stack& solutions) const {
  evaluation.copy(x_, unfolded(solutions));
}

}  // namespace weft::detail::solvers
