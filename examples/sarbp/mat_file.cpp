#include "sarbp/mat_file.hpp"

#include <matio.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "common/memory.hpp"
#include "common/text.hpp"
#include "dsl/executors.hpp"

namespace app {
namespace {

using namespace weft;

constexpr index_t header_bytes = 128;
constexpr index_t hdf5_offset = 512;
constexpr index_t hdf5_superblock_bytes = 96;

/// The last four bytes of the header: a version and a mark of the byte order.
std::string version_mark(const InputFile& file) { return file.peek(header_bytes - 4, 4); }
bool is_level_5(const std::string& mark) {
  return mark == std::string("\0\1IM", 4) || mark == std::string("\1\0MI", 4);
}

/// Whether the zlib stream in these bytes reaches its end, with the right checksum.
bool inflates(const InputFile& file, index_t offset, index_t bytes) {
  constexpr index_t chunk = 1 << 18;
  std::vector<Bytef> scratch(chunk);
  z_stream stream{};
  int status = inflateInit(&stream);
  const std::unique_ptr<z_stream, int (*)(z_stream*)> cleanup(&stream, inflateEnd);
  for (index_t done = 0; status == Z_OK && done < bytes; done += chunk) {
    std::string input = file.peek(offset + done, std::min(chunk, bytes - done));
    stream.next_in = reinterpret_cast<Bytef*>(input.data());
    stream.avail_in = static_cast<uInt>(input.size());
    while (status == Z_OK && stream.avail_in > 0) {
      stream.next_out = scratch.data();
      stream.avail_out = chunk;
      status = inflate(&stream, Z_NO_FLUSH);
    }
  }
  return status == Z_STREAM_END;
}

/// matio reports success on a level 5 file that is cut short, and stops inflating before the checksum. So this walks
/// the variables, each of which starts with its type and its length.
void check_level_5_variables(const InputFile& file) {
  const bool big_endian = version_mark(file).ends_with("MI");
  for (index_t offset = header_bytes; offset < file.size();) {
    std::array<std::uint32_t, 2> tag{};
    file.read(offset, tag.data(), sizeof(tag));
    if (big_endian) tag = {__builtin_bswap32(tag[0]), __builtin_bswap32(tag[1])};
    const auto [type, bytes] = tag;
    offset += sizeof(tag);
    file.require(offset, bytes);
    if (type == MAT_T_COMPRESSED && !inflates(file, offset, bytes)) {
      file.fail({"is damaged: the compressed variable at offset ", offset, " fails its check"});
    }
    offset += bytes;
  }
}

/// matio reports many failures only to its log, whose callback takes no context.
std::string& matio_complaint() {
  static std::string complaint;
  return complaint;
}

void record_complaint(int level, char* message) {
  if (level > (MATIO_LOG_LEVEL_CRITICAL)) return;
  // HDF5 sends a stack of messages, and the cause is at the bottom.
  const std::string line = message;
  if (line.find("truncated") != std::string::npos) {
    matio_complaint() = "is truncated: HDF5 finds it shorter than its header says";
  } else if (matio_complaint().empty()) {
    matio_complaint() = "is damaged, or in a form that matio cannot read: " + line.substr(0, line.find('\n'));
  }
}

/// Calls `visit` with a zero of the C++ type of a numeric class. Returns false for other classes.
template <class Visit>
bool visit_class(matio_classes type, Visit visit) {
  const auto as = [&](matio_classes candidate, auto zero) { return type == candidate && (visit(zero), true); };
  return as(MAT_C_DOUBLE, double{}) || as(MAT_C_SINGLE, float{}) || as(MAT_C_INT8, std::int8_t{}) ||
         as(MAT_C_UINT8, std::uint8_t{}) || as(MAT_C_INT16, std::int16_t{}) || as(MAT_C_UINT16, std::uint16_t{}) ||
         as(MAT_C_INT32, std::int32_t{}) || as(MAT_C_UINT32, std::uint32_t{}) || as(MAT_C_INT64, std::int64_t{}) ||
         as(MAT_C_UINT64, std::uint64_t{});
}

double element_count(const matvar_t& variable) {
  double count = 1;
  for (int axis = 0; axis < variable.rank; ++axis) count *= static_cast<double>(variable.dims[axis]);
  return count;
}

bool is_called(const matvar_t& variable, const std::string& name) {
  return variable.name != nullptr && variable.name == name;
}

bool has_field(matvar_t& variable, const char* name) {
  char* const* fields = Mat_VarGetStructFieldnames(&variable);
  return fields != nullptr && std::any_of(fields, fields + Mat_VarGetNumberOfFields(&variable), [&](const char* field) {
           return field != nullptr && std::strcmp(field, name) == 0;
         });
}

}  // namespace

bool is_mat_file(const InputFile& file) {
  const std::string mark = version_mark(file);
  const bool cut_short = file.size() < header_bytes && file.peek(0, 6) == "MATLAB";
  return cut_short || is_level_5(mark) || mark == std::string("\0\2IM", 4) || mark == std::string("\2\0MI", 4);
}

void MatRecord::Release::operator()(_mat_t* file) const { Mat_Close(file); }
void MatRecord::Release::operator()(matvar_t* variable) const { Mat_VarFree(variable); }

MatRecord::MatRecord(const InputFile& file, const std::string& preferred_name, const char* key) : file_(file) {
  file.require(0, header_bytes);
  if (is_level_5(version_mark(file))) {
    check_level_5_variables(file);
  } else {
    file.require(hdf5_offset, hdf5_superblock_bytes);  // which gives the length that HDF5 then checks
  }

  Mat_LogInitFunc("matio", record_complaint);
  matio_complaint().clear();
  mat_.reset(Mat_Open(file.path().c_str(), MAT_ACC_RDONLY));
  check_matio(mat_ != nullptr);

  std::vector<matvar_t*> candidates;
  while (matvar_t* variable = Mat_VarReadNextInfo(mat_.get())) {
    variables_.emplace_back(variable);
    if (!has_field(*variable, key)) continue;
    if (is_called(*variable, preferred_name)) {
      candidates = {variable};
      break;
    }
    candidates.push_back(variable);
  }

  if (candidates.size() > 1) {
    file.fail({"has several structs with a field '", key, "'; name the one to image '", preferred_name, "'"});
  }
  if (!candidates.empty()) struct_ = candidates.front();
  if (struct_ != nullptr && element_count(*struct_) != 1) {
    file.fail({"holds an array of ", element_count(*struct_), " structs; save each in a file of its own"});
  }
  if (find(key) == nullptr) {
    check_matio(true);  // the search may have ended early
    file.fail({"is a MAT-file, but has no struct '", preferred_name, "' with a field '", key, "'"});
  }
}

void MatRecord::check_matio(bool succeeded) const {
  if (!matio_complaint().empty()) file_.fail({matio_complaint()});
  if (!succeeded) file_.fail({"is truncated or damaged: matio cannot read it"});
}

matvar_t* MatRecord::find(const char* name) const {
  if (struct_ != nullptr) return Mat_VarGetStructFieldByName(struct_, name, 0);
  const auto found = std::ranges::find_if(variables_, [&](const auto& variable) { return is_called(*variable, name); });
  return found != variables_.end() ? found->get() : nullptr;
}

const matvar_t& MatRecord::load(const char* name) const {
  matvar_t* variable = find(name);
  if (variable == nullptr) file_.fail({"has no field '", name, "'"});
  const double count = element_count(*variable);
  if (count == 0) file_.fail({"'", name, "' is empty"});
  if (variable->class_type == MAT_C_EMPTY) file_.fail({"'", name, "' is in a form that matio cannot read"});
  if (!visit_class(variable->class_type, [](auto) {})) file_.fail({"'", name, "' is not a full numeric array"});
  if (variable->rank != 2) file_.fail({"'", name, "' has ", variable->rank, " dimensions instead of 2"});

  // An element takes at least a byte, and deflate shrinks by 1032 at most.
  const bool plain = Mat_GetVersion(mat_.get()) == MAT_FT_MAT5 && variable->compression == MAT_COMPRESSION_NONE;
  if (count > static_cast<double>(file_.size()) * (plain ? 1 : 1032)) {
    file_.fail({"is damaged: '", name, "' claims ", count, " elements, more than the file can hold"});
  }
  const auto stored_bytes = Mat_SizeOfClass(variable->class_type) * (variable->isComplex != 0 ? 2 : 1);
  require_memory(count * static_cast<double>(stored_bytes + sizeof(cf32)), text(file_.path(), ": '", name, "'"));

  matio_complaint().clear();  // anything so far was about other variables
  check_matio(Mat_VarReadDataAll(mat_.get(), variable) == 0 && variable->data != nullptr);
  return *variable;
}

Tensor<double, 1> MatRecord::vector(const char* name) const {
  const matvar_t& variable = load(name);
  if (variable.isComplex != 0) file_.fail({"'", name, "' is complex, but must be real"});
  if (variable.dims[0] != 1 && variable.dims[1] != 1) {
    file_.fail({"'", name, "' is a ", variable.dims[0], " x ", variable.dims[1], " matrix, but must be a vector"});
  }
  auto result = Host{}.empty<double>({static_cast<index_t>(element_count(variable))});
  visit_class(variable.class_type, [&]<class T>(T) {
    const auto* values = static_cast<const T*>(variable.data);
    std::transform(values, values + result.size(), result.data(), [](T value) { return static_cast<double>(value); });
  });
  return result;
}

Tensor<cf32, 2> MatRecord::transposed_matrix(const char* name) const {
  const matvar_t& variable = load(name);
  const auto parts = variable.isComplex != 0 ? *static_cast<const mat_complex_split_t*>(variable.data)
                                             : mat_complex_split_t{variable.data, nullptr};
  auto result = Host{}.empty<cf32>({static_cast<index_t>(variable.dims[1]), static_cast<index_t>(variable.dims[0])});
  visit_class(variable.class_type, [&]<class T>(T) {
    const auto* real = static_cast<const T*>(parts.Re);
    const auto* imaginary = static_cast<const T*>(parts.Im);
    for (index_t i = 0; i < result.size(); ++i) {
      result.data()[i] = {static_cast<float>(real[i]), imaginary != nullptr ? static_cast<float>(imaginary[i]) : 0};
    }
  });
  return result;
}

}  // namespace app
