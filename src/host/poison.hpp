/// @file
/// Shows AddressSanitizer which parts of a block no tensor has. In other builds these do nothing.
#pragma once

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define WEFT_POISON(data, bytes) __asan_poison_memory_region(data, bytes)
#define WEFT_UNPOISON(data, bytes) __asan_unpoison_memory_region(data, bytes)
#else
#define WEFT_POISON(data, bytes) static_cast<void>(0)
#define WEFT_UNPOISON(data, bytes) static_cast<void>(0)
#endif
