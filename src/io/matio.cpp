#include "io/matio.hpp"

#include "io/common.hpp"

namespace weft::detail {
namespace {

// Neither is ever destroyed, since a static object may hold a file.

std::recursive_mutex& matio_mutex() {
  static auto* const mutex = new std::recursive_mutex;
  return *mutex;
}

std::string& first_complaint() {
  static auto* const complaint = new std::string;
  return *complaint;
}

void record_complaint(int level, char* message) {
  if (level > (MATIO_LOG_LEVEL_CRITICAL)) return;
  const std::scoped_lock lock(matio_mutex());
  // HDF5 sends a stack of messages, and the cause is at the bottom.
  const std::string_view line = message;
  if (line.find("truncated") != std::string::npos) {
    first_complaint() = "is truncated: HDF5 finds it shorter than its header says";
  } else if (first_complaint().empty()) {
    first_complaint() =
        "is damaged, or in a form that matio cannot read: " + in_quotes(line.substr(0, line.find('\n')));
  }
}

}  // namespace

void MatRelease::operator()(mat_t* file) const {
  const std::scoped_lock lock(matio_mutex());
  Mat_Close(file);
}

void MatRelease::operator()(matvar_t* variable) const {
  const std::scoped_lock lock(matio_mutex());
  Mat_VarFree(variable);
}

MatioTurn::MatioTurn() : lock_(matio_mutex()) {
  Mat_LogInitFunc("matio", record_complaint);
  first_complaint().clear();
}

const std::string& MatioTurn::complaint() { return first_complaint(); }

}  // namespace weft::detail
