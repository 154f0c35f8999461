#include "io/archive.hpp"

#include <set>

#include "io/common.hpp"

namespace weft {
namespace detail {
namespace {

const Archive& archive_of(const Handle<Counted>& handle) { return static_cast<const Archive&>(*handle); }

}  // namespace

std::size_t Archive::number_of(const std::string& name) const {
  if (const auto found = numbers_.find(name); found != numbers_.end()) return found->second;
  constexpr std::size_t most_listed = 12;
  std::string list = names_.empty() ? "none at all" : "";
  for (std::size_t i = 0; i < names_.size() && i <= most_listed; ++i) {
    list += join({i > 0 ? ", " : "", i < most_listed ? in_quotes(names_[i]) : "..."});
  }
  file_.fail({"has no array called ", in_quotes(name), "; it has ", list});
}

void Archive::add(const std::string& name, std::size_t number) {
  if (numbers_.insert_or_assign(name, number).second) names_.push_back(name);
}

void check_distinct_names(const OutputFile& file, std::span<const NamedArray> arrays) {
  std::set<std::string_view> names;
  for (const NamedArray& array : arrays) {
    if (!names.insert(array.name()).second) file.fail({"two arrays are called ", in_quotes(array.name())});
  }
}

}  // namespace detail

const std::string* ArrayFile::begin() const { return detail::archive_of(archive_).names().data(); }
const std::string* ArrayFile::end() const { return begin() + detail::archive_of(archive_).names().size(); }
bool ArrayFile::contains(const std::string& name) const { return detail::archive_of(archive_).contains(name); }

ArrayInfo ArrayFile::info(const std::string& name) const {
  const detail::Archive& archive = detail::archive_of(archive_);
  return detail::on_behalf_of("info", [&] { return archive.info(name); });
}

detail::NpyArray ArrayFile::read(const std::string& name, detail::NpyType type, int rank) const {
  const detail::Archive& archive = detail::archive_of(archive_);
  return detail::on_behalf_of(archive.function(), [&] { return archive.read(name, type, rank); });
}

}  // namespace weft
