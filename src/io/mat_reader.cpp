#include "io/archive.hpp"
#include "io/common.hpp"
#include "io/deflate.hpp"
#include "io/mat_framing.hpp"
#include "io/mat_values.hpp"
#include "io/npy_header.hpp"

namespace weft {
namespace detail {
namespace {

/// Takes over the real values that matio has allocated.
class VariableBuffer : public Buffer {
 public:
  explicit VariableBuffer(matvar_t& variable) : Buffer(std::exchange(variable.data, nullptr), Memory::host, -1) {}
  ~VariableBuffer() override { std::free(data()); }
};

class MatArchive : public Archive {
 public:
  explicit MatArchive(const std::string& path) : Archive("load_mat", path), elements_(read_mat_elements(file())) {
    const MatioTurn turn;
    mat_.reset(Mat_Open(path.c_str(), MAT_ACC_RDONLY));
    if (mat_ == nullptr && !is_mat_file(file())) file().fail({"is not a MAT-file"});
    check(mat_ != nullptr);
    while (matvar_t* const variable = Mat_VarReadNextInfo(mat_.get())) {
      variables_.emplace_back(variable);
      const std::size_t root = variables_.size() - 1;
      std::string name = variable->name != nullptr ? variable->name : "";
      if (name.empty() && root < elements_.size()) name = elements_[root].object_name;
      // MATLAB keeps the insides of objects in a variable with no name.
      if (!name.empty() && !contains(name)) list(name, {variable, root});
    }
    if (!is_mat_file(file()) && variables_.empty()) file().fail({"is not a MAT-file"});
    // A complaint about one variable does not spoil the others, unless it cut the search short.
    if (variables_.size() < elements_.size() || variables_.empty()) check(variables_.size() == elements_.size());
  }

  ArrayInfo info(const std::string& name) const override {
    const MatioTurn turn;
    return describe(label(name), variable_of(name));
  }

  NpyArray read(const std::string& name, NpyType type, int rank) const override {
    const MatioTurn turn;
    const Entry& entry = entries_[number_of(name)];
    const std::string where = label(name);
    if (entry.structs != 1) {
      fail(where.c_str(), {"is a field of an array of ", entry.structs, " structs; only single structs are read"});
    }
    matvar_t& variable = variable_of(name);
    const ArrayInfo about = describe(where, variable);
    if (numeric_class_of(variable) == nullptr) fail(where.c_str(), {"is ", about.type, ", not a full numeric array"});
    if (variable.isComplex != 0 && type.kind != 'c') {
      fail(where.c_str(), {"is complex, so it does not load as ", type_name(code_of(type))});
    }
    const Layout layout = column_major_layout(where.c_str(), shape_at_rank(where, about.shape, rank));
    check_count(where, entry, variable, layout.size());

    const auto converted = [&](const MatValues& values) {
      return NpyArray{convert_values(where, values, layout.size(), type), layout};
    };
    if (layout.size() == 0) return converted({});
    if (!entry.is_field && entry.root < elements_.size()) {
      const MatElement& element = elements_[entry.root];
      check(element.count == layout.size());
      return converted(read_mat_values(file(), element));
    }

    // matio can read a variable only once. A struct keeps its fields, and any other variable is found again.
    const MatVariable spent = entry.is_field ? nullptr : std::move(variables_[entry.root]);
    if (!entry.has_values) check(Mat_VarReadDataAll(mat_.get(), &variable) == 0 && variable.data != nullptr);
    entry.has_values = entry.is_field;
    MatValues values = values_in(variable);
    if (spent != nullptr && variable.isComplex == 0) values.real.owner = Handle<Buffer>(new VariableBuffer(variable));
    return converted(values);
  }

 private:
  struct Entry {
    matvar_t* variable;
    std::size_t root;  ///< The number of the file's variable that it is, or is within.
    bool is_field = false;
    std::size_t structs = 1;  ///< In the array that it is a field of.
    mutable bool has_values = false;
  };

  void list(const std::string& name, const Entry& entry) {
    constexpr std::size_t longest_name = 4096;
    if (name.size() > longest_name) file().fail({"has a name of more than ", longest_name, " bytes"});
    add(name, entries_.size());
    entries_.push_back(entry);
    matvar_t* const parent = entry.variable;
    char* const* const fields = Mat_VarGetStructFieldnames(parent);
    if (fields == nullptr || parent->data == nullptr || entry.structs != 1) return;
    std::size_t structs = 1;
    for (int axis = 0; axis < parent->rank; ++axis) structs *= parent->dims[axis];
    for (unsigned i = 0; structs > 0 && i < Mat_VarGetNumberOfFields(parent); ++i) {
      matvar_t* const field = Mat_VarGetStructFieldByIndex(parent, i, 0);
      if (field != nullptr && fields[i] != nullptr) {
        list(join({name, ".", fields[i]}), {field, entry.root, true, structs});
      }
    }
  }

  std::string label(const std::string& name) const { return join({file().path(), ": ", in_quotes(name)}); }

  void check(bool succeeded) const {
    if (!MatioTurn::complaint().empty()) file().fail({MatioTurn::complaint()});
    if (!succeeded) file().fail({"is truncated or damaged: matio cannot read it"});
  }

  matvar_t& variable_of(const std::string& name) const {
    const Entry& entry = entries_[number_of(name)];
    if (entry.is_field) return *entry.variable;
    MatVariable& variable = variables_[entry.root];
    if (variable == nullptr) variable.reset(Mat_VarReadInfo(mat_.get(), name.c_str()));
    if (variable == nullptr) check(false);
    return *variable;
  }

  /// An element takes at least a byte before it is compressed.
  void check_count(const std::string& where, const Entry& entry, const matvar_t& variable, index_t count) const {
    const bool framed = entry.root < elements_.size();
    const index_t bytes = framed ? elements_[entry.root].bytes : file().size();
    const bool compressed = framed ? elements_[entry.root].compressed : Mat_GetVersion(mat_.get()) != MAT_FT_MAT4;
    if (count / (compressed ? highest_deflate_ratio : 1) > bytes) {
      fail(where.c_str(), {"claims ", count, " elements, more than the file can hold"});
    }
    // This touches nothing, and refuses what exceeds the machine, as matio's own allocation would not.
    const std::size_t size = Mat_SizeOfClass(variable.class_type) * (variable.isComplex != 0 ? 2 : 1);
    allocate_on_host(where.c_str(), checked_bytes(where.c_str(), Shape<1>{count}, size));
  }

  std::vector<MatElement> elements_;
  MatHandle mat_;
  mutable std::vector<MatVariable> variables_;
  std::vector<Entry> entries_;
};

}  // namespace
}  // namespace detail

ArrayFile open_mat(const std::string& path) {
  using namespace detail;
  return on_behalf_of("open_mat", [&] { return ArrayFile(Handle<Counted>(new MatArchive(path))); });
}

}  // namespace weft
