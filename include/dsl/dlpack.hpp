/// @file
/// Sharing tensors with other libraries through DLPack. Weft needs no `dlpack.h`, and works beside any version of it.
#pragma once

#include "dsl/executors.hpp"

/// @cond
struct DLManagedTensor;
struct DLManagedTensorVersioned;
/// @endcond

namespace weft {
namespace detail::dlpack {

enum class TypeCode : std::uint8_t {
  integer = 0,
  unsigned_integer = 1,
  real = 2,
  bfloat = 4,
  complex = 5,
  boolean = 6
};

/// `DLDataType`.
struct DataType {
  TypeCode code;
  std::uint8_t bits;
  std::uint16_t lanes;

  bool operator==(const DataType&) const = default;
};

template <class T>
constexpr DataType type_of() {
  using Part = real_t<T>;
  constexpr bool ieee = std::is_same_v<Part, f16> || std::is_same_v<Part, float> || std::is_same_v<Part, double>;
  static_assert(ieee || std::is_same_v<T, bf16> || std::is_integral_v<T>,
                "weft: DLPack has no such element type; convert complex integers and structs first");
  TypeCode code = std::is_signed_v<T> ? TypeCode::integer : TypeCode::unsigned_integer;
  if (ieee) code = is_complex<T> ? TypeCode::complex : TypeCode::real;
  if (std::is_same_v<T, bf16>) code = TypeCode::bfloat;
  if (std::is_same_v<T, bool>) code = TypeCode::boolean;
  return {code, static_cast<std::uint8_t>(8 * sizeof(T)), 1};
}

template <class Managed>
inline constexpr bool is_managed =
    std::is_same_v<Managed, DLManagedTensor> || std::is_same_v<Managed, DLManagedTensorVersioned>;

struct Wanted {
  DataType type;
  int rank;
  bool writable;
  std::size_t alignment;
  std::size_t gpu_alignment;
};

struct Imported {
  Handle<Buffer> buffer;
  Layout layout;
};

template <class Managed>
Imported take(Context& context, Managed* managed, const Wanted& wanted);

template <class Managed>
Managed* give(Context& consumer, const RawTensor& tensor, const DataType& type, Access access);

}  // namespace detail::dlpack

/// Takes over another library's tensor, a `DLManagedTensorVersioned` or a `DLManagedTensor`, without a copy.
///
/// The producer's work on it must be ahead on the stream of `exec`, or complete if that is a `Host`. Its deleter runs
/// when the last handle goes, which first waits for the streams that used it. A read-only tensor needs a const `T`.
/// After an error, the tensor is still the caller's.
/// @ingroup interop
template <class T, int Rank, class Run, class Managed>
Tensor<T, Rank> from_dlpack(const Executor<Run>& exec, Managed* managed) {
  namespace dlpack = detail::dlpack;
  static_assert(dlpack::is_managed<Managed>, "weft: from_dlpack takes a DLManagedTensorVersioned or a DLManagedTensor");
  using Element = std::remove_const_t<T>;
  const dlpack::Wanted wanted{dlpack::type_of<Element>(), Rank, !std::is_const_v<T>, alignof(T),
                              detail::gpu_alignment<Element>};
  const dlpack::Imported imported = dlpack::take(detail::context_of(*exec.state()), managed, wanted);
  return detail::make_tensor<T, Rank>(static_cast<T*>(imported.buffer->data()), imported.layout, imported.buffer);
}

/// Shares a tensor, or a view of one, with another library, which must call the result's deleter once.
///
/// The elements are ready in the order of the stream of `consumer`, or at once if that is a `Host`. The result keeps
/// them and `consumer` alive, and they are freed after the work that is on that stream when the deleter runs.
/// `to_dlpack<DLManagedTensor>` gives the older struct, which cannot say that a tensor is read-only.
/// @ingroup interop
template <class Managed = DLManagedTensorVersioned, class Run, Expression X>
[[nodiscard]] Managed* to_dlpack(const Executor<Run>& consumer, const X& x) {
  namespace dlpack = detail::dlpack;
  constexpr bool writable = detail::is_writable_view<X>;
  static_assert(dlpack::is_managed<Managed>, "weft: to_dlpack makes a DLManagedTensorVersioned or a DLManagedTensor");
  static_assert(detail::is_stored<X>, "weft: to_dlpack shares a tensor's memory; run an expression with eval()");
  static_assert(writable || !detail::is_stored<X> || !std::is_same_v<Managed, DLManagedTensor>,
                "weft: a DLManagedTensor cannot be read-only; use the versioned struct, or share a copy()");
  if constexpr (detail::is_stored<X>) {
    const Tensor<const typename X::value_type, X::rank>& tensor = x;
    return dlpack::give<Managed>(detail::context_of(*consumer.state()), detail::raw(tensor),
                                 dlpack::type_of<typename X::value_type>(),
                                 writable ? detail::Access::write : detail::Access::read);
  } else {
    return nullptr;
  }
}

}  // namespace weft
