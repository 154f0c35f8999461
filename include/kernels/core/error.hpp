/// @file
/// The exception that every run-time failure throws.
#pragma once

#include <initializer_list>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "kernels/core/layout.hpp"

namespace weft {

/// A run-time failure. The message starts with the function's name and gives the offending shapes or values.
/// @ingroup executors
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

/// One part of a message. It only points at its value, so a message costs nothing until it is joined.
class Text {
 public:
  Text(const char* text) : value_(text), append_(append_characters) {}
  Text(const std::string& text) : Text(text.c_str()) {}
  Text(const Dims& shape) : value_(&shape), append_(append_shape) {}

  template <class Number>
    requires std::is_arithmetic_v<Number>
  Text(const Number& number) : value_(&number), append_(append_number<Number>) {}

  void append_to(std::string& message) const { append_(message, value_); }

 private:
  static void append_characters(std::string& message, const void* text);
  static void append_shape(std::string& message, const void* shape);
  static void append_value(std::string& message, long double number, bool whole);

  template <class Number>
  static void append_number(std::string& message, const void* number) {
    append_value(message, static_cast<long double>(*static_cast<const Number*>(number)), std::is_integral_v<Number>);
  }

  const void* value_;
  void (*append_)(std::string&, const void*);
};

using Message = std::initializer_list<Text>;

std::string join(Message message);

/// Throws `Error("function: message")`. For example `fail("fft", {"shape ", Dims(x.shape()), " is empty"})`.
[[noreturn]] void fail(const char* function, Message message);

}  // namespace detail
}  // namespace weft
