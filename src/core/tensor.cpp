#include "dsl/tensor.hpp"

#include <cstdlib>

#include "gpu/shared_buffer.hpp"

namespace weft::detail {

index_t element_offset(const void* data, Buffer* buffer, const index_t* shape, const index_t* strides,
                       const index_t* indices, int rank) {
  Dims extents;
  for (int axis = 0; axis < rank; ++axis) extents.push_back(shape[axis]);
  index_t offset = 0;
  for (int axis = 0; axis < rank; ++axis) {
    const index_t index = indices[axis];
    if (index < -shape[axis] || index >= shape[axis]) {
      fail("Tensor", {"index ", index, " is out of range for axis ", axis, " of shape ", extents});
    }
    offset += (index < 0 ? index + shape[axis] : index) * strides[axis];
  }
  if (data == nullptr) fail("Tensor", {"the handle is empty"});
  if (buffer != nullptr && buffer->memory() == Memory::device) {
    fail("Tensor",
         {"the elements of shape ", extents, " are in GPU memory; read them through Host's copy() or Gpu's item()"});
  }
  if (buffer != nullptr) buffer->wait_on_host();
  return offset;
}

Handle<Buffer> checked_borrow(const char* function, const RawTensor& tensor, std::size_t gpu_alignment) {
  const Layout& layout = tensor.layout;
  if (checked_bytes(function, layout.shape, tensor.element_size) == 0) return {};
  if (tensor.data == nullptr) fail(function, {"the pointer is null, but the shape is ", layout.shape});
  double reach = 0;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    reach += static_cast<double>(layout.shape[axis] - 1) * std::abs(static_cast<double>(layout.strides[axis]));
  }
  if (reach * static_cast<double>(tensor.element_size) >= 0x1p60) {
    fail(function, {"strides ", layout.strides, " with shape ", layout.shape, " reach past any memory"});
  }
  Handle<Buffer> buffer = borrow(tensor.data);
  if (buffer && reinterpret_cast<std::uintptr_t>(tensor.data) % gpu_alignment != 0) {
    fail(function, {"a GPU needs these elements aligned to ", gpu_alignment, " bytes, and the pointer is not"});
  }
  return buffer;
}

Handle<Buffer> checked_borrow(const RawTensor& tensor, std::size_t gpu_alignment) {
  return checked_borrow("view", tensor, gpu_alignment);
}

}  // namespace weft::detail
