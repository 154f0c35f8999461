/// @file
/// XML whose missing and malformed parts are refused by name.
#pragma once

#include <algorithm>
#include <pugixml.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/command_line.hpp"
#include "dsl/files.hpp"

namespace app {

/// Text from a file, made short and safe for a message.
inline std::string quote(std::string_view content) {
  constexpr std::size_t longest = 60;
  std::string shown(content.substr(0, longest));
  std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  return '\'' + shown + (content.size() > longest ? "...'" : "'");
}

/// An element, or the place of a missing one. Names are compared without their namespace prefix.
class XmlElement {
 public:
  XmlElement(const weft::InputFile& file, pugi::xml_node node, std::string path = {})
      : file_(&file), node_(node), path_(std::move(path)) {}

  bool exists() const { return !node_.empty(); }

  /// The first child of this name.
  XmlElement operator[](std::string_view name) const {
    return child(node_.find_child([&](pugi::xml_node node) { return is_named(node, name); }), name);
  }

  std::vector<XmlElement> all(std::string_view name) const {
    std::vector<XmlElement> found;
    for (const pugi::xml_node node : node_.children()) {
      if (is_named(node, name)) found.push_back(child(node, name));
    }
    return found;
  }

  /// The first child of this name that has this `Identifier`.
  XmlElement identified(std::string_view name, const std::string& identifier) const {
    for (const XmlElement& candidate : all(name)) {
      if (candidate["Identifier"].content() == identifier) return candidate;
    }
    return child({}, name);
  }

  void require() const {
    if (!exists()) file_->fail({"lacks the XML element ", path_});
  }

  /// The element's text, which comments and CDATA sections may cut into parts.
  std::string content() const {
    require();
    std::string whole;
    for (const pugi::xml_node part : node_.children()) whole += part.value();
    return trimmed(whole);
  }

  /// A finite number from `least` to `most`.
  template <class Number>
  Number number(Number least, Number most) const {
    Number value{};
    if (!number_between<Number>(least, most, value)(content())) {
      reject({"it must be a ", std::is_integral_v<Number> ? "whole " : "", "number from ", least, " to ", most});
    }
    return value;
  }

  /// A whole number up to `most`.
  template <class Number>
  Number attribute(const char* name, Number most) const {
    Number value{};
    if (!number_between<Number>(0, most, value)(trimmed(node_.attribute(name).value()))) {
      reject({"its attribute ", name, " must be a whole number from 0 to ", most});
    }
    return value;
  }

  /// Refuses the file for this element's content.
  [[noreturn]] void reject(weft::detail::Message reason) const {
    weft::detail::fail((file_->path() + ": has " + path_ + " = " + quote(content())).c_str(), reason);
  }

 private:
  static std::string trimmed(std::string text) {
    constexpr const char* blanks = " \t\r\n";
    text.erase(text.find_last_not_of(blanks) + 1);
    return text.erase(0, text.find_first_not_of(blanks));
  }

  static bool is_named(pugi::xml_node node, std::string_view name) {
    const std::string_view full = node.name();
    return full.substr(full.find(':') + 1) == name;
  }

  XmlElement child(pugi::xml_node node, std::string_view name) const {
    return {*file_, node, (path_.empty() ? "" : path_ + '/').append(name)};
  }

  const weft::InputFile* file_;
  pugi::xml_node node_;
  std::string path_;
};

}  // namespace app
