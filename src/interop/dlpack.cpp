/// @file
/// Tensors that are taken from, and handed to, other libraries.
#include <memory>

#include "core/recording.hpp"
#include "gpu/shared_buffer.hpp"
#include "interop/dlpack_abi.hpp"

namespace weft::detail::dlpack {
namespace {

#ifdef __HIP_PLATFORM_AMD__
constexpr DeviceType gpu_type = rocm;
constexpr DeviceType pinned_type = rocm_host;
#else
constexpr DeviceType gpu_type = cuda;
constexpr DeviceType pinned_type = cuda_host;
#endif

constexpr const char* importer = "from_dlpack";
constexpr const char* exporter = "to_dlpack";
constexpr const char* not_at_replay = "the tensor would change hands now, and not at each replay";

template <class Managed>
constexpr bool is_versioned = std::is_same_v<Managed, DLManagedTensorVersioned>;

std::string name_of(const DataType& type) {
  constexpr const char* kinds[] = {"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  const auto code = static_cast<std::size_t>(type.code);
  const std::string one =
      code < std::size(kinds) ? join({kinds[code], type.bits}) : join({"type ", code, " of ", type.bits, " bits"});
  return type.lanes == 1 ? one : join({"vectors of ", type.lanes, " ", one});
}

/// Calls the producer's deleter once no handle is left and the GPU is done.
template <class Managed>
class ImportedBuffer final : public SharedBuffer {
 public:
  using SharedBuffer::SharedBuffer;

  void take_ownership(Managed* managed) { managed_ = managed; }

  ~ImportedBuffer() override {
    if (managed_ == nullptr || fields_of(managed_).deleter == nullptr) return;
    try {
      wait_for_users();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the runtime has failed or shut down, so nothing runs
    }
    fields_of(managed_).deleter(managed_);
  }

 private:
  Managed* managed_ = nullptr;
};

/// CuPy divides a negative stride in bytes as if it were unsigned. Multiplying again, modulo 2^64, restores it.
index_t signed_stride(index_t stride, index_t element_size) {
  const auto bytes = static_cast<index_t>(static_cast<std::uint64_t>(stride) * element_size);
  return stride > 0 && bytes < 0 ? bytes / element_size : stride;
}

RawTensor checked_tensor(const Description& given, const Wanted& wanted) {
  if (!(given.type == wanted.type)) {
    fail(importer, {"the elements are ", name_of(given.type), ", not ", name_of(wanted.type)});
  }
  if (given.rank != wanted.rank) fail(importer, {"the tensor has ", given.rank, " axes, not ", wanted.rank});
  if (given.rank > 0 && given.shape == nullptr) fail(importer, {"the shape is a null pointer"});
  Dims shape;
  for (int axis = 0; axis < given.rank; ++axis) shape.push_back(given.shape[axis]);
  Layout layout = dense_layout(importer, shape);
  for (int axis = 0; given.strides != nullptr && axis < given.rank; ++axis) {
    // The stride of an axis that is never stepped along may be anything.
    if (shape[axis] > 1) layout.strides[axis] = signed_stride(given.strides[axis], given.type.bits / 8);
  }
  char* const data = given.data != nullptr ? static_cast<char*>(given.data) + given.byte_offset : nullptr;
  if (layout.size() > 0 && reinterpret_cast<std::uintptr_t>(data) % wanted.alignment != 0) {
    fail(importer, {"the elements are not aligned to ", wanted.alignment, " bytes"});
  }
  return {data, given.type.bits / 8, layout};
}

Place checked_place_of(const Description& given, const RawTensor& tensor, std::size_t gpu_alignment) {
  const DeviceType type = given.device_type;
  const bool on_gpu = has_gpu_backend && type == gpu_type;
  if (!on_gpu && type != cpu && type != cuda_host && type != rocm_host && type != cuda_managed) {
    fail(importer, {"this build of Weft cannot use the memory of DLPack device type ", static_cast<int>(type)});
  }
  const Handle<Buffer> found = checked_borrow(importer, tensor, gpu_alignment);
  const Place place = found ? Place{found->memory(), found->device()} : Place{};
  if (tensor.layout.size() == 0) return on_gpu ? Place{Memory::device, given.device} : Place{};
  // Some libraries give managed memory as the GPU's, and pinned memory as the processor's.
  if (place.memory == (on_gpu ? Memory::host : Memory::device)) {
    fail(importer, {"the pointer is not in the memory of its DLPack device type, ", static_cast<int>(type)});
  }
  return place;
}

/// What a consumer holds. It keeps the consumer's executor too, so that the memory is freed after that stream's work.
template <class Managed>
class Export {
 public:
  Export(Context& consumer, const RawTensor& tensor, const DataType& type, Access access)
      : consumer_(&consumer), buffer_(tensor.buffer), layout_(tensor.layout), access_(access) {
    const Memory memory = tensor.memory();
    const bool pinned = memory == Memory::pinned && consumer.on_gpu();
    fields_.tensor = {.data = layout_.size() > 0 ? tensor.first() : nullptr,
                      .device_type = memory == Memory::device ? gpu_type : (pinned ? pinned_type : cpu),
                      .device = memory == Memory::device ? tensor.buffer->device() : 0,
                      .rank = layout_.rank(),
                      .type = type,
                      .shape = &layout_.shape[0],
                      .strides = &layout_.strides[0],
                      .byte_offset = 0};
    fields_.manager = this;
    fields_.deleter = release;
    if constexpr (is_versioned<Managed>) {
      fields_.major = major_version;
      fields_.flags = access == Access::read ? read_only_flag : 0;
    }
  }

  Managed* managed() { return reinterpret_cast<Managed*>(&fields_); }

  /// Puts the consumer's stream in line with the others that use the memory.
  void order() {
    if (!buffer_ || buffer_->memory() == Memory::host) return;
    if (!consumer_->on_gpu()) return buffer_->wait_on_host();
    static_cast<SharedBuffer&>(*buffer_).order(exporter, consumer_->stream(), access_);
  }

 private:
  static void release(Managed* managed) noexcept {
    const std::unique_ptr<Export> self(static_cast<Export*>(fields_of(managed).manager));
    try {
      // Other executors may have used the tensor since, which made it forget the consumer's stream.
      if (self->consumer_->on_gpu()) self->order();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the runtime has failed or shut down, so nothing runs
    }
  }

  std::conditional_t<is_versioned<Managed>, Versioned, Legacy> fields_{};
  Handle<Context> consumer_;
  Handle<Buffer> buffer_;
  Layout layout_;
  Access access_;
};

}  // namespace

template <class Managed>
Imported take(Context& context, Managed* managed, const Wanted& wanted) {
  Recording::refuse(importer, not_at_replay);
  if (managed == nullptr) fail(importer, {"the pointer is null"});
  const auto& fields = fields_of(managed);
  if constexpr (is_versioned<Managed>) {
    if (fields.major != major_version) {
      fail(importer, {"the tensor is of DLPack ", fields.major, ".", fields.minor, ", and Weft reads 1.x"});
    }
    if (wanted.writable && (fields.flags & read_only_flag) != 0) {
      fail(importer, {"the tensor is read-only; ask for const elements"});
    }
  }
  const RawTensor tensor = checked_tensor(fields.tensor, wanted);
  const Place place = checked_place_of(fields.tensor, tensor, wanted.gpu_alignment);
  auto* const buffer = new ImportedBuffer<Managed>(tensor.data, place);
  Imported imported{Handle<Buffer>(buffer), tensor.layout};
  if (context.on_gpu() && place.memory != Memory::host) buffer->order(importer, context.stream(), Access::write);
  buffer->take_ownership(managed);
  return imported;
}

template <class Managed>
Managed* give(Context& consumer, const RawTensor& tensor, const DataType& type, Access access) {
  Recording::refuse(exporter, not_at_replay);
  if (tensor.data == nullptr && tensor.layout.size() > 0) fail(exporter, {"the tensor is an empty handle"});
  auto given = std::make_unique<Export<Managed>>(consumer, tensor, type, access);
  given->order();
  return given.release()->managed();
}

template Imported take(Context&, DLManagedTensor*, const Wanted&);
template Imported take(Context&, DLManagedTensorVersioned*, const Wanted&);
template DLManagedTensor* give(Context&, const RawTensor&, const DataType&, Access);
template DLManagedTensorVersioned* give(Context&, const RawTensor&, const DataType&, Access);

}  // namespace weft::detail::dlpack
