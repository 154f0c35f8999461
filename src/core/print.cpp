#include "dsl/print.hpp"

#include <cmath>
#include <iomanip>
#include <sstream>
#include <vector>

#include "core/context.hpp"

namespace weft::detail {
namespace {

constexpr index_t most_in_full = 1000;
constexpr index_t edge = 3;

class Printer {
 public:
  Printer(std::ostream& out, const RawTensor& tensor, void (*print)(std::ostream&, const void*))
      : out_(out), tensor_(tensor), print_(print), summarised_(tensor.layout.size() > most_in_full) {}

  void run() {
    if (tensor_.layout.size() == 0) {
      out_ << "[]";
      return;
    }
    width_ = static_cast<std::size_t>(out_.width(0));
    format(0, tensor_.layout.offset);
    write(0);
  }

 private:
  bool has_gap(int axis) const { return summarised_ && tensor_.layout.shape[axis] > 2 * edge; }
  index_t shown(int axis) const { return has_gap(axis) ? 2 * edge : tensor_.layout.shape[axis]; }

  /// Turns the shown elements into text, a row at a time.
  void format(int axis, index_t offset) {
    const Layout& layout = tensor_.layout;
    if (layout.rank() == 0) return format_run(offset, 1, 1);
    const index_t stride = layout.strides[axis];
    const index_t skipped = layout.shape[axis] - shown(axis);
    if (axis + 1 < layout.rank()) {
      for (index_t i = 0; i < shown(axis); ++i) format(axis + 1, offset + (i < edge ? i : i + skipped) * stride);
    } else if (has_gap(axis)) {
      format_run(offset, edge, stride);
      format_run(offset + (edge + skipped) * stride, edge, stride);
    } else {
      format_run(offset, shown(axis), stride);
    }
  }

  void format_run(index_t offset, index_t count, index_t stride) {
    const Shape<1> shape{count};
    const Handle<Buffer> run = allocate_on_host("print", count * tensor_.element_size);
    transfer(host_, "print", {run->data(), tensor_.element_size, dense_layout("print", shape)},
             {tensor_.data, tensor_.element_size, {shape, Shape<1>{stride}, offset}, tensor_.buffer});
    for (index_t i = 0; i < count; ++i) {
      std::ostringstream text;
      text.copyfmt(out_);
      print_(text, static_cast<const char*>(run->data()) + i * tensor_.element_size);
      texts_.push_back(text.str());
      width_ = std::max(width_, texts_.back().size());
    }
  }

  void write(int axis) {
    const int below = tensor_.layout.rank() - axis;
    if (below == 0) {
      out_ << std::setw(static_cast<int>(width_)) << texts_[next_++];
      return;
    }
    const std::string separator =
        below == 1 ? ", " : join({",", std::string(below - 1, '\n'), std::string(axis + 1, ' ')});
    out_ << '[';
    for (index_t i = 0; i < shown(axis); ++i) {
      if (i > 0) out_ << separator;
      if (i == edge && has_gap(axis)) out_ << "..." << separator;
      write(axis + 1);
    }
    out_ << ']';
  }

  std::ostream& out_;
  const RawTensor& tensor_;
  void (*print_)(std::ostream&, const void*);
  bool summarised_;
  Context host_{1};
  std::vector<std::string> texts_;
  std::size_t next_ = 0;
  std::size_t width_ = 0;
};

}  // namespace

void print_complex(std::ostream& out, double re, double im) {
  std::ostringstream text;
  text.copyfmt(out);
  text << std::setw(0) << re << std::showpos << im << 'j';
  out << text.str();
}

void print_tensor(std::ostream& out, const RawTensor& tensor, void (*print)(std::ostream&, const void*)) {
  Printer(out, tensor, print).run();
}

}  // namespace weft::detail
