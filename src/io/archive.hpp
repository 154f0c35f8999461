/// @file
/// What a format of several named arrays implements.
#pragma once

#include <map>
#include <vector>

#include "dsl/archives.hpp"

namespace weft::detail {

class Archive : public Counted {
 public:
  /// `function` is what errors in loading start with.
  Archive(const char* function, const std::string& path) : function_(function), file_(path) {}

  const char* function() const { return function_; }
  const InputFile& file() const { return file_; }
  const std::vector<std::string>& names() const { return names_; }
  bool contains(const std::string& name) const { return numbers_.contains(name); }

  /// What was added under `name`. Throws with the names that there are, if it is not one of them.
  std::size_t number_of(const std::string& name) const;

  virtual ArrayInfo info(const std::string& name) const = 0;
  virtual NpyArray read(const std::string& name, NpyType type, int rank) const = 0;

 protected:
  /// Of several arrays with one name, the last counts.
  void add(const std::string& name, std::size_t number);

 private:
  const char* function_;
  InputFile file_;
  std::vector<std::string> names_;
  std::map<std::string, std::size_t> numbers_;
};

/// Throws if two arrays have the same name.
void check_distinct_names(const OutputFile& file, std::span<const NamedArray> arrays);

}  // namespace weft::detail
