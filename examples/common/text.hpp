/// @file
/// Messages built from parts.
#pragma once

#include <sstream>
#include <string>

#include "kernels/core/error.hpp"

namespace app {

/// The parts as a stream would print them. Manipulators such as `std::fixed` are parts too.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.precision(10);
  (stream << ... << parts);
  return stream.str();
}

/// With its ASCII letters in lower case.
inline std::string lower_case(std::string word) {
  for (char& c : word) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return word;
}

/// Ends the run with a message for the user.
template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw weft::Error(text(parts...));
}

}  // namespace app
