/// @file
/// Command lines whose mistakes get one clear message, and what every program's `main` does.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/device.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace app {

/// Takes an option's value, and says whether it was acceptable.
using Parser = std::function<bool(const std::string&)>;

/// The finite decimal numbers in a list, or none if anything else is in it.
template <class Number>
std::vector<Number> numbers_in(const std::string& list, const std::string& separators) {
  std::vector<Number> numbers;
  for (std::size_t start = 0; start <= list.size();) {
    const std::size_t stop = std::min(list.find_first_of(separators, start), list.size());
    start = std::min(list.find_first_not_of(" +", start), stop);
    Number number{};
    const auto [end, error] = std::from_chars(list.data() + start, list.data() + stop, number);
    if (error != std::errc{} || end != list.data() + stop || !std::isfinite(number)) return {};
    numbers.push_back(number);
    start = stop + 1;
  }
  return numbers;
}

template <class Number = double, class Target>
Parser number_between(std::type_identity_t<Number> least, std::type_identity_t<Number> most, Target& target) {
  return [least, most, &target](const std::string& value) {
    const auto numbers = numbers_in<Number>(value, "");
    if (numbers.size() != 1 || numbers[0] < least || numbers[0] > most) return false;
    target = numbers[0];
    return true;
  };
}

template <class Target>
Parser one_of(std::map<std::string, Target> choices, Target& target) {
  return [choices = std::move(choices), &target](const std::string& value) {
    if (!choices.contains(value)) return false;
    target = choices.at(value);
    return true;
  };
}

/// A program's options. Whatever they are stored in must outlive it.
class CommandLine {
 public:
  CommandLine(const std::string& program, const std::string& purpose, const std::string& footer);
  ~CommandLine();

  /// Any number of arguments that are not options.
  void add_inputs(const char* help, std::vector<std::string>& paths);

  /// Exactly one.
  void add_input(const char* help, std::string& path);

  /// An option with a value of this `form`. If `parse` refuses it, the message says what was `expected`.
  void add(const char* names, const char* form, const std::string& help, const std::string& expected,
           const Parser& parse);

  void add_flag(const char* names, const char* help, bool& given);
  void add_path(const char* names, const char* help, std::string& path);
  void add_device(const char* help, Device& device);

  /// Reads the arguments, calls `work`, and returns the exit status: 2 for a mistake in the arguments and 1 if `work`
  /// throws, each with a message.
  int run(int argc, const char* const* argv, const std::function<void()>& work);

 private:
  std::unique_ptr<CLI::App> command_;
};

}  // namespace app
