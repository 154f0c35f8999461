/// @file
/// What the fuzz targets share. A target fails on a sanitizer's report or any exception but `weft::Error`.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <string>

#include "kernels/core/error.hpp"

namespace weft::test {

/// The path of a file in memory that holds these bytes until the next call.
inline std::string file_of(const std::uint8_t* data, std::size_t size) {
  static const int descriptor = ::memfd_create("fuzz", 0);
  if (::ftruncate(descriptor, 0) != 0 || ::pwrite(descriptor, data, size, 0) != static_cast<ssize_t>(size))
    std::abort();
  return "/proc/self/fd/" + std::to_string(descriptor);
}

template <class Work>
void allowing_refusal(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    if (*error.what() == '\0') std::abort();
  }
}

}  // namespace weft::test
