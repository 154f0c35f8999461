#include <algorithm>
#include <charconv>
#include <cstring>

#include "dsl/file_streams.hpp"
#include "host/parallel.hpp"
#include "io/common.hpp"
#include "io/csv_dialect.hpp"
#include "io/npy_header.hpp"

namespace weft::detail {
namespace {

/// Bytes that grow at their end, in memory that is neither cleared nor in small pages.
class GrowingBytes {
 public:
  GrowingBytes(const std::string& name, index_t capacity)
      : name_(name.c_str()), buffer_(allocate_on_host(name_, capacity)), capacity_(capacity) {}

  char* data() const { return static_cast<char*>(buffer_->data()); }
  index_t size() const { return size_; }
  index_t spare() const { return capacity_ - size_; }
  void grow(index_t bytes) { size_ += bytes; }

  /// The end, with room for this many bytes after it.
  char* room_for(index_t bytes) {
    if (bytes > spare()) {
      capacity_ = 2 * (size_ + bytes);
      const Handle<Buffer> old = std::exchange(buffer_, allocate_on_host(name_, capacity_));
      std::memcpy(data(), old->data(), size_);
    }
    return data() + size_;
  }

 private:
  const char* name_;
  Handle<Buffer> buffer_;
  index_t capacity_;
  index_t size_ = 0;
};

GrowingBytes read_all(InputStream& stream) {
  GrowingBytes bytes(stream.name(), stream.remaining().value_or(1 << 16) + 1);
  stream.use_threads(threads_for(bytes.spare(), copying_share));
  for (index_t count = 1; count > 0; bytes.grow(count)) {
    char* const end = bytes.room_for(1);
    count = stream.read(end, bytes.spare());
  }
  return bytes;
}

/// Whole lines for each thread. Within quotes a line may end and a row go on, so a file with any is not cut.
std::vector<std::string_view> share_out(std::string_view rows) {
  const int threads = rows.find('"') == std::string_view::npos ? threads_for(std::ssize(rows), parsing_share) : 1;
  std::vector<std::string_view> shares;
  for (int left = threads; left > 1; --left) {
    const std::string_view rest = next_line(rows.substr(rows.size() / left));
    shares.push_back(rows.substr(0, rows.size() - rest.size()));
    rows = rest;
  }
  shares.push_back(rows);
  return shares;
}

class RowParser {
 public:
  RowParser(const CsvText& file, const CsvDialect& dialect, NpyType type, const CsvOptions& options)
      : file_(file), dialect_(dialect), type_(type), parse_(parser_for(type)), by_name_(!options.columns.empty()) {
    for (const index_t column : dialect.columns) needed_ = std::max(needed_, column + 1);
    // Between spaces, an empty cell moves those after it to other columns.
    if (dialect.delimiter == ' ') needed_ = dialect.width;
    if (!options.missing) return;
    char text[32];
    const std::string_view number(text, std::to_chars(text, std::end(text), *options.missing).ptr);
    has_missing_ = parse_(number, '.', &missing_);
    if (!has_missing_)
      throw Error(join({"missing is ", std::string(number), ", which is no ", type_name(code_of(type))}));
  }

  GrowingBytes parse(std::string_view rows) const {
    const index_t row_bytes = std::ssize(dialect_.columns) * type_.size;
    GrowingBytes values(file_.name, std::ssize(rows));
    for_each_csv_row(file_, dialect_, rows, [&](const Cells& cells) {
      if (by_name_) check_quotes(cells);
      check_width(cells);
      char* to = values.room_for(row_bytes);
      for (const index_t column : dialect_.columns) {
        if (!parse_(cells[column], dialect_.decimal, to)) fill_or_refuse(cells[column], column, to);
        to += type_.size;
      }
      values.grow(row_bytes);
      return true;
    });
    return values;
  }

 private:
  /// A column that is not read could otherwise swallow rows unseen.
  void check_quotes(const Cells& cells) const {
    const auto open = std::ranges::find_if(cells, has_open_quote);
    if (open != cells.end()) file_.fail_at(*open, open - cells.begin(), {"the quote is not closed"});
  }

  void check_width(const Cells& cells) const {
    const index_t width = used_width(cells);
    if ((dialect_.delimiter == ' ' ? width : std::ssize(cells)) >= needed_ && width <= dialect_.width) return;
    file_.fail_at(cells[0], -1,
                  {"the row that starts ", in_quotes(cells[0]), " has ", width, width == 1 ? " cell" : " cells",
                   ", but the ", by_name_ ? "headings have " : "first row has ", dialect_.width});
  }

  void fill_or_refuse(std::string_view cell, index_t column, char* to) const {
    if (is_missing(cell)) {
      if (!has_missing_) file_.fail_at(cell, column, {"there is no value; set missing to give such cells one"});
      std::memcpy(to, &missing_, type_.size);
      return;
    }
    if (is_number(cell, dialect_.decimal)) {
      file_.fail_at(cell, column, {in_quotes(cell), " is not a value of ", type_name(code_of(type_))});
    }
    file_.fail_at(cell, column, {in_quotes(cell), objection_to(cell)});
  }

  const char* objection_to(std::string_view cell) const {
    if (is_too_large(cell)) return " is out of range";
    if (cell.find_first_not_of("+-0123456789.,' \xC2\xA0") == std::string_view::npos &&
        cell.find_first_of(dialect_.decimal == '.' ? ",' \xA0" : ".' \xA0") != std::string_view::npos) {
      return " is not a number; numbers must share one decimal mark, and have none between thousands";
    }
    return by_name_ ? " is not a number" : " is not a number; columns can leave out text, and skip_rows a title";
  }

  static bool is_too_large(std::string_view cell) {
    double value = 0;
    return std::from_chars(cell.data(), cell.data() + cell.size(), value).ec == std::errc::result_out_of_range;
  }

  const CsvText& file_;
  const CsvDialect& dialect_;
  NpyType type_;
  CellParser parse_;
  bool by_name_;
  index_t needed_ = 0;  // cells in each row
  bool has_missing_ = false;
  cf64 missing_{};  // room for any type
};

void check_options(const CsvOptions& options) {
  if (options.skip_rows < 0) fail("load_csv", {"skip_rows must not be negative, but is ", options.skip_rows});
  if (options.decimal != 0 && options.decimal != '.' && options.decimal != ',') {
    fail("load_csv", {"decimal must be a point or a comma, not ", in_quotes({&options.decimal, 1})});
  }
  if (std::string_view("0123456789.+-eE\"\r\n").find(options.delimiter) != std::string_view::npos) {
    fail("load_csv", {in_quotes({&options.delimiter, 1}), " cannot be a delimiter"});
  }
}

NpyArray parse_table(const CsvText& file, NpyType type, const CsvOptions& options) {
  const CsvDialect dialect = find_dialect(file, options);
  const RowParser parser(file, dialect, type, options);
  const std::vector<std::string_view> shares = share_out(dialect.rows);
  const auto for_each_share = [&](const auto& work) {
    parallel_ranges(static_cast<int>(shares.size()), std::ssize(shares), [&](index_t first, index_t last) {
      for (index_t i = first; i < last; ++i) work(i);
    });
  };

  std::vector<GrowingBytes> parts(shares.size(), {file.name, 0});
  std::vector<std::exception_ptr> failures(shares.size());
  for_each_share([&](index_t i) {
    try {
      parts[i] = parser.parse(shares[i]);
    } catch (const Error&) {
      failures[i] = std::current_exception();  // so that the first in the file is the one to be thrown
    }
  });
  std::vector<index_t> starts{0};
  for (std::size_t i = 0; i < shares.size(); ++i) {
    if (failures[i]) std::rethrow_exception(failures[i]);
    starts.push_back(starts.back() + parts[i].size());
  }

  const index_t columns = std::ssize(dialect.columns);
  const Shape<2> shape{starts.back() / type.size / std::max<index_t>(columns, 1), columns};
  NpyArray table{allocate_on_host(file.name.c_str(), starts.back()), dense_layout(file.name.c_str(), shape)};
  for_each_share([&](index_t i) {
    std::memcpy(static_cast<char*>(table.buffer->data()) + starts[i], parts[i].data(), parts[i].size());
  });
  return table;
}

}  // namespace

NpyArray read_csv(const std::string& path, NpyType type, int rank, const CsvOptions& options) {
  check_options(options);
  return on_behalf_of("load_csv", [&] {
    InputStream stream(path);
    const GrowingBytes text = read_all(stream);
    NpyArray table = parse_table({stream.name(), std::string_view(text.data(), text.size())}, type, options);
    if (rank == 2) return table;
    const Dims& shape = table.layout.shape;
    if (shape[0] > 1 && shape[1] > 1)
      stream.fail({"has ", shape[0], " rows of ", shape[1], " cells, so it is no vector"});
    return NpyArray{table.buffer, dense_layout("load_csv", Shape<1>{shape.product()})};
  });
}

}  // namespace weft::detail
