/// @file
/// The layout of DLPack 1.x's structs. Distributions still ship headers from before the versioned one, and this way
/// Weft needs none. `test/interop_test.cpp` checks it against the installed header.
#pragma once

#include "dsl/dlpack.hpp"

namespace weft::detail::dlpack {

inline constexpr std::uint32_t major_version = 1;
inline constexpr std::uint64_t read_only_flag = 1;

enum DeviceType : std::int32_t {  // NOLINT(performance-enum-size): the ABI's
  none = 0,
  cpu = 1,
  cuda = 2,
  cuda_host = 3,
  rocm = 10,
  rocm_host = 11,
  cuda_managed = 13,
};

struct Description {
  void* data;
  DeviceType device_type;
  std::int32_t device;
  std::int32_t rank;
  DataType type;
  std::int64_t* shape;
  std::int64_t* strides;  ///< In elements. Null means row-major.
  std::uint64_t byte_offset;
};

/// `DLManagedTensor`.
struct Legacy {
  Description tensor;
  void* manager;
  void (*deleter)(DLManagedTensor*);
};

/// `DLManagedTensorVersioned`. What follows the deleter may differ in another major version.
struct Versioned {
  std::uint32_t major;
  std::uint32_t minor;
  void* manager;
  void (*deleter)(DLManagedTensorVersioned*);
  std::uint64_t flags;
  Description tensor;
};

inline Legacy& fields_of(DLManagedTensor* managed) { return *reinterpret_cast<Legacy*>(managed); }
inline Versioned& fields_of(DLManagedTensorVersioned* managed) { return *reinterpret_cast<Versioned*>(managed); }

}  // namespace weft::detail::dlpack
