#include "sarbp/mat_file.hpp"

#include "common/memory.hpp"
#include "common/text.hpp"
#include "dsl/views.hpp"

namespace app {

using namespace weft;

MatRecord::MatRecord(const InputFile& file, const std::string& preferred_name, const std::string& key)
    : file_(file), arrays_(open_mat(file.path())), prefix_(preferred_name + ".") {
  if (arrays_.contains(prefix_ + key)) return;
  prefix_.clear();
  for (const std::string& name : arrays_) {
    if (!name.ends_with("." + key)) continue;
    if (!prefix_.empty()) {
      file.fail({"has several structs with a field '", key, "'; name the one to image '", preferred_name, "'"});
    }
    prefix_ = name.substr(0, name.size() - key.size());
  }
  if (!arrays_.contains(prefix_ + key)) {
    file.fail({"is a MAT-file, but has no struct '", preferred_name, "' with a field '", key, "'"});
  }
}

ArrayInfo MatRecord::checked_info(const char* name) const {
  if (!arrays_.contains(prefix_ + name)) file_.fail({"has no field '", name, "'"});
  ArrayInfo info = arrays_.info(prefix_ + name);
  if (info.shape.product() == 0) file_.fail({"'", name, "' is empty"});
  // The stored values are in memory beside the converted ones.
  const double stored_bytes = info.type == "complex128" ? sizeof(cf64) : sizeof(double);
  require_memory(static_cast<double>(info.shape.product()) * (stored_bytes + sizeof(cf32)),
                 text(file_.path(), ": '", name, "'"));
  return info;
}

Tensor<double, 1> MatRecord::vector(const char* name) const {
  const auto [type, shape] = checked_info(name);
  if (type.starts_with("complex")) file_.fail({"'", name, "' is complex, but must be real"});
  if (shape[0] != shape.product() && shape[1] != shape.product()) {
    file_.fail({"'", name, "' has shape ", shape, ", but must be a vector"});
  }
  return arrays_.load<double, 1>(prefix_ + name);
}

Tensor<cf32, 2> MatRecord::transposed_matrix(const char* name) const {
  checked_info(name);
  return transpose(arrays_.load_strided<cf32, 2>(prefix_ + name));
}

}  // namespace app
