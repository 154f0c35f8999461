#include "channelize/hertz.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <vector>

#include "common/command_line.hpp"
#include "common/text.hpp"

namespace app {
namespace {

constexpr const char* digits = "0123456789";

bool remove_suffix(std::string& word, std::string_view suffix) {
  if (!word.ends_with(suffix)) return false;
  word.erase(word.size() - suffix.size());
  return true;
}

}  // namespace

std::optional<double> parse_hertz(const std::string& word) {
  std::string number = lower_case(word);
  if (!remove_suffix(number, "hz") && !remove_suffix(number, "sps")) remove_suffix(number, "s/s");
  if (const std::size_t at = number.find_first_of("kmg"); at != std::string::npos) {
    const char* exponent = number[at] == 'k' ? "e3" : number[at] == 'm' ? "e6" : "e9";
    number = text(number.substr(0, at), at + 1 < number.size() ? "." : "", number.substr(at + 1), exponent);
  }
  std::erase(number, ' ');
  const auto values = numbers_in<double>(number, "");
  return values.empty() ? std::nullopt : std::optional(values[0]);
}

Tuning tuning_in_name(const std::string& path) {
  std::string name = std::filesystem::path(path).stem();
  std::ranges::replace_if(name, [](char c) { return c == '_' || c == '-'; }, ' ');
  Tuning tuning;
  std::vector<double> frequencies;
  std::istringstream words(name);
  for (std::string written; words >> written;) {
    const std::string word = lower_case(written);
    // Plain numbers are dates and counts, and "20m" is more often a band or a duration than a frequency.
    const bool has_unit = written.find_first_of(digits) == 0 && written.find_first_of("kKMGzZsS") != std::string::npos;
    const double value = has_unit ? parse_hertz(word).value_or(0) : 0;
    if (value <= 0) continue;
    if (word.ends_with("sps")) {
      tuning.rate = value;
      continue;
    }
    frequencies.push_back(value);
    if (word.ends_with("hz")) tuning.center = value;
  }
  if (tuning.rate && frequencies.size() == 1) return {tuning.rate, frequencies[0]};
  if (!tuning.rate && frequencies.size() == 2) return {std::ranges::min(frequencies), std::ranges::max(frequencies)};
  return frequencies.size() > 1 ? Tuning{tuning.rate, {}} : tuning;
}

std::string with_prefix(double value, const char* unit) {
  constexpr const char* prefixes[] = {"", "k", "M", "G"};
  const auto thousands = static_cast<int>(std::clamp(std::log10(std::abs(value)) / 3, 0.0, 3.0));
  return text(value / std::pow(1000.0, thousands), " ", prefixes[thousands], unit);
}

}  // namespace app
