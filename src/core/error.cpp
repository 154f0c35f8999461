#include "kernels/core/error.hpp"

#include <charconv>

namespace weft::detail {

void Text::append_characters(std::string& message, const void* text) { message += static_cast<const char*>(text); }

void Text::append_shape(std::string& message, const void* shape) {
  const auto& dims = *static_cast<const Dims*>(shape);
  message += '(';
  for (int axis = 0; axis < dims.rank(); ++axis) message += join({axis > 0 ? ", " : "", dims[axis]});
  message += dims.rank() == 1 ? ",)" : ")";
}

void Text::append_value(std::string& message, long double number, bool whole) {
  char digits[32];
  char* const end = digits + sizeof(digits);
  message.append(digits, whole ? std::to_chars(digits, end, number, std::chars_format::fixed).ptr
                               : std::to_chars(digits, end, number, std::chars_format::general, 9).ptr);
}

std::string join(Message message) {
  std::string joined;
  for (const Text& text : message) text.append_to(joined);
  return joined;
}

void fail(const char* function, Message message) { throw Error(join({function, ": ", join(message)})); }

}  // namespace weft::detail
