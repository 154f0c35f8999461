#include "io/mat_signature.hpp"

#include "dsl/archives.hpp"

namespace weft {

detail::MatSignature detail::mat_signature(const InputFile& file) {
  const std::string mark = file.peek(mat_header_bytes - 4, 4);
  for (const char version : {'\1', '\2'}) {
    if (mark == std::string{'\0', version, 'I', 'M'}) return {version, false};
    if (mark == std::string{version, '\0', 'M', 'I'}) return {version, true};
  }
  return {};
}

bool is_mat_file(const InputFile& file) {
  const bool cut_short = file.size() < detail::mat_header_bytes && file.peek(0, 6) == "MATLAB";
  return cut_short || detail::mat_signature(file).version != 0;
}

}  // namespace weft
