// Cross products, on either executor.
#include "gpu/for_each.hpp"
#include "linalg/product.hpp"

namespace weft::detail {
namespace {

template <class T>
struct CrossStep {
  static constexpr const char* name = "cross products";
  Batch batch;
  T* out;
  const T* a;
  const T* b;
  Batch::Offsets along;  ///< The strides within a vector.

  WEFT_INLINE void operator()(index_t vector) const {
    const Batch::Offsets at = batch.offsets(vector);
    const auto place = [&](int part, int i) { return at.of[part] + i * along.of[part]; };
    const T u[] = {a[place(part_a, 0)], a[place(part_a, 1)], a[place(part_a, 2)]};
    const T v[] = {b[place(part_b, 0)], b[place(part_b, 1)], b[place(part_b, 2)]};
    out[place(part_out, 0)] = u[1] * v[2] - u[2] * v[1];
    out[place(part_out, 1)] = u[2] * v[0] - u[0] * v[2];
    out[place(part_out, 2)] = u[0] * v[1] - u[1] * v[0];
  }
};

}  // namespace

Dims cross_shape(const Dims& a, const Dims& b) {
  if (a[a.rank() - 1] != 3 || b[b.rank() - 1] != 3) {
    fail("cross", {"shapes ", a, " and ", b, " must both end in an axis of 3 elements"});
  }
  Dims shape = a;
  broadcast_with("cross", shape, b);
  return shape;
}

void run_cross(const Evaluation& evaluation, ProductType type, const RawTensor& out, const RawTensor& a,
               const RawTensor& b) {
  RawTensor rows[] = {out, a, b};
  Batch::Offsets along = {};
  for (const int part : {part_out, part_a, part_b}) {
    rows[part].layout = expanded("cross", rows[part].layout, Shape<1>{-2});
    along.of[part] = matrix_layout(rows[part]).column_stride;
  }
  const Batch batch(rows);
  with_full_type(type, [&]<class T>(T /*type*/) {
    const CrossStep<T> step{batch, reinterpret_cast<T*>(out.first()), reinterpret_cast<const T*>(a.first()),
                            reinterpret_cast<const T*>(b.first()), along};
    for_each_index(evaluation, batch.count, step);
  });
}

}  // namespace weft::detail
