#include "cli/sql/sql_printers.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "base/text.h"
#include "formats/records/csv_quoting.h"
#include "types/value_format.h"
#include "types/value_parse.h"
#include "types/value_text.h"

namespace forage {
namespace {

class HivePrinter : public RowPrinter {
 public:
  explicit HivePrinter(std::string_view header) : header_(header) {}

  void Start(ByteBuffer& out) override { out.Append(header_); }

  void Print(std::span<const ColumnView> columns, std::int64_t row, ByteBuffer& out) override {
    for (const ColumnView& column : columns) {
      AppendHiveText(column, row, out);
      out.AppendValue(&column == &columns.back() ? '\n' : '\t');
    }
  }

 private:
  std::string header_;
};

// Columns are as wide as the rows of a page need. If a later page needs more, the heading comes
// again.
class TablePrinter : public RowPrinter {
 public:
  explicit TablePrinter(const Schema& schema) {
    for (const Column& column : schema) {
      widths_.push_back(DisplayWidth(names_.emplace_back(Printable(column.name))));
      aligns_right_.push_back(column.type.IsNumeric());
    }
  }

  void Print(std::span<const ColumnView> columns, std::int64_t row, ByteBuffer& out) override {
    std::vector<std::string>& cells = page_.emplace_back();
    for (const ColumnView& column : columns) {
      cell_.Truncate(0);
      AppendHiveText(column, row, cell_);
      std::size_t& width = widths_[cells.size()];
      page_bytes_ += cells.emplace_back(Printable(cell_.view())).size();
      const std::size_t needed = std::min(DisplayWidth(cells.back()), kWidthMax);
      needs_heading_ |= needed > width;
      width = std::max(width, needed);
    }
    if (page_.size() == kPageRows || page_bytes_ > kPageBytes) PrintPage(out);
  }

  std::string Finish(ByteBuffer& out) override {
    const bool has_rows = !page_.empty() || !needs_heading_;
    PrintPage(out);
    if (has_rows) PrintRule(out);
    return "";
  }

 private:
  static constexpr std::size_t kPageRows = 1000;
  static constexpr std::size_t kPageBytes = 1 << 20;
  // A longer value runs past its column, rather than widen every row.
  static constexpr std::size_t kWidthMax = 200;

  void PrintPage(ByteBuffer& out) {
    if (std::exchange(needs_heading_, false)) {
      PrintRule(out);
      PrintLine(names_, out);
      PrintRule(out);
    }
    for (const std::vector<std::string>& cells : page_) PrintLine(cells, out);
    page_.clear();
    page_bytes_ = 0;
  }

  void PrintRule(ByteBuffer& out) const {
    for (const std::size_t width : widths_) out.Append('+' + std::string(width + 2, '-'));
    out.Append("+\n");
  }

  void PrintLine(const std::vector<std::string>& cells, ByteBuffer& out) const {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string padding(widths_[i] - std::min(widths_[i], DisplayWidth(cells[i])), ' ');
      out.Append("| " + (aligns_right_[i] ? padding + cells[i] : cells[i] + padding) + ' ');
    }
    out.Append("|\n");
  }

  std::vector<std::string> names_;
  std::vector<std::size_t> widths_;
  std::vector<bool> aligns_right_;
  std::vector<std::vector<std::string>> page_;
  std::size_t page_bytes_ = 0;
  bool needs_heading_ = true;
  ByteBuffer cell_;
};

// NULL is an empty field, and empty text is "".
class CsvPrinter : public RowPrinter {
 public:
  explicit CsvPrinter(const Schema& schema) : names_(ColumnNames(schema)) {}

  void Start(ByteBuffer& out) override {
    for (const std::string& name : names_) {
      PrintText(name, out);
      out.AppendValue(&name == &names_.back() ? '\n' : ',');
    }
  }

  void Print(std::span<const ColumnView> columns, std::int64_t row, ByteBuffer& out) override {
    for (const ColumnView& column : columns) {
      if (!column.IsNull(row)) PrintValue(column, row, out);
      out.AppendValue(&column == &columns.back() ? '\n' : ',');
    }
  }

  std::string Finish(ByteBuffer& /*out*/) override {
    if (formula_count_ == 0) return "";
    return fmt::format(
        "put ' before {} that a spreadsheet would run as a formula; --output json changes none",
        Counted(formula_count_, "value"));
  }

 private:
  void PrintValue(const ColumnView& column, std::int64_t row, ByteBuffer& out) {
    if (column.type().IsText()) return PrintText(column.Bytes(row), out);
    if (!column.type().IsNested() && column.kind() != TypeKind::kBinary) {
      return AppendHiveText(column, row, out);
    }
    cell_.Truncate(0);
    if (column.type().IsNested()) {
      AppendJsonValue(column, row, cell_);
    } else {
      AppendBase64(column.Bytes(row), cell_);
    }
    PrintText(cell_.view(), out);
  }

  void PrintText(std::string_view text, ByteBuffer& out) {
    const bool is_formula =
        text.size() > 1 && text.substr(0, 1).find_first_of("=+-@\t\r") == 0 && !ParseDouble(text);
    if (!is_formula && !text.empty() && text.find_first_of(",\"\r\n") == std::string_view::npos) {
      return out.Append(text);
    }
    if (!is_formula) return AppendQuotedCsvField(text, out);
    ++formula_count_;
    AppendQuotedCsvField('\'' + std::string(text), out);
  }

  std::vector<std::string> names_;
  std::int64_t formula_count_ = 0;
  ByteBuffer cell_;
};

// An object on each line. A name that comes again gets a number.
class JsonLinesPrinter : public RowPrinter {
 public:
  explicit JsonLinesPrinter(const Schema& schema) {
    std::set<std::string> used;
    for (const Column& column : schema) {
      std::string name = column.name;
      for (int number = 2; !used.insert(name).second; ++number) {
        name = fmt::format("{}_{}", column.name, number);
      }
      ByteBuffer key;
      AppendJsonText(name, key);
      keys_.push_back(fmt::format("{}{}:", keys_.empty() ? '{' : ',', key.view()));
    }
  }

  void Print(std::span<const ColumnView> columns, std::int64_t row, ByteBuffer& out) override {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      out.Append(keys_[i]);
      AppendJsonValue(columns[i], row, out);
    }
    out.Append("}\n");
  }

 private:
  std::vector<std::string> keys_;
};

}  // namespace

std::unique_ptr<RowPrinter> NewRowPrinter(OutputStyle style, const Schema& schema,
                                          std::string_view hive_header) {
  if (style == OutputStyle::kTable) return std::make_unique<TablePrinter>(schema);
  if (style == OutputStyle::kCsv) return std::make_unique<CsvPrinter>(schema);
  if (style == OutputStyle::kJson) return std::make_unique<JsonLinesPrinter>(schema);
  return std::make_unique<HivePrinter>(hive_header);
}

}  // namespace forage
