/// @file
/// What the readers and writers of all formats share.
#pragma once

#include <functional>
#include <limits>
#include <string>
#include <string_view>

#include "dsl/npy.hpp"

namespace weft::detail {

/// Runs `work`, and puts the function's name ahead of any error that lacks it.
template <class Work>
auto on_behalf_of(const char* function, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (std::string_view(error.what()).starts_with(join({function, ": "}))) throw;
    fail(function, {error.what()});
  }
}

/// Has `write` fill a file, which then takes the place of `path`.
void replace_file(const char* function, const std::string& path, const std::function<void(OutputFile&)>& write);

/// Text from a file, made short and safe for a terminal, and put in quotes.
std::string in_quotes(std::string_view text);

/// The layout without gaps in which the first axis varies fastest.
Layout column_major_layout(const char* function, const Dims& shape);

/// Makes stored bytes into valid C++ values.
void to_native(void* values, index_t bytes, NpyType type, bool big_endian);

/// What pays for a thread: of bytes that are only copied or summed, and of those that are parsed or inflated.
inline constexpr index_t copying_share = 32 << 20;
inline constexpr index_t parsing_share = 256 << 10;

int threads_for(index_t bytes, index_t share);

/// `file.read`, shared among threads.
void read_in_parallel(const InputFile& file, index_t offset, char* to, index_t bytes);

/// Writes `make(0)` to `make(count - 1)` in order, and returns their length. Threads make a few at a time.
index_t write_pieces(OutputFile& file, index_t count, const std::function<void(index_t, std::string&)>& make);

/// Calls `visit(T{})` for the element type that `type` describes.
template <class Visit>
void visit_type(NpyType type, const Visit& visit) {
  const auto among = [&]<class... T>(T... zeros) {
    return ((npy_type<T>().kind == type.kind && sizeof(T) == type.size && (visit(zeros), true)) || ...);
  };
  among(bool{}, std::int8_t{}, std::int16_t{}, std::int32_t{}, std::int64_t{}, std::uint8_t{}, std::uint16_t{},
        std::uint32_t{}, std::uint64_t{}, f16{}, float{}, double{}, cf32{}, cf64{});
}

/// Whether `value` is exactly a value of the integer type, or bool, `T`.
template <class T>
bool is_whole_value(long double value) {
  return value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max() &&
         static_cast<long double>(static_cast<T>(value)) == value;
}

}  // namespace weft::detail
