#include "compat/hadoop/beeline_printers.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/environment.h"

#include "base/text.h"
#include "formats/records/csv_quoting.h"
#include "types/value_text.h"

namespace forage {
namespace {

using Cells = std::vector<std::string>;

std::string Blanks(std::size_t width, std::string_view beside) {
  std::string blanks(width - std::min(width, CountCharacters(beside)), ' ');
  return blanks;
}

// Sees each row as the text of its values.
class CellPrinter : public RowPrinter {
 public:
  CellPrinter(const BeelineOptions& its_options, Cells its_headings)
      : options(its_options), headings(std::move(its_headings)), cells_(headings.size()) {}

  void Print(std::span<const ColumnView> columns, std::int64_t row, ByteBuffer& out) final {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      value_.Truncate(0);
      if (!columns[i].IsNull(row) || !options.prints_null_as_empty) {
        AppendHiveText(columns[i], row, value_);
      }
      cells_[i] = value_.view();
      if (options.escapes_line_breaks) {
        cells_[i] = ReplaceAll(ReplaceAll(cells_[i], "\r", "\\r"), "\n", "\\n");
      }
    }
    PrintCells(cells_, out);
  }

 protected:
  virtual void PrintCells(const Cells& cells, ByteBuffer& out) = 0;

  const BeelineOptions options;
  const Cells headings;

 private:
  Cells cells_;
  ByteBuffer value_;
};

// Each page of rows has its own widths, and the heading keeps those of the first.
class BoxPrinter : public CellPrinter {
 public:
  using CellPrinter::CellPrinter;

  std::string Finish(ByteBuffer& out) override {
    PrintPage(out);
    out.Append(rule_);
    return "";
  }

 private:
  static constexpr std::size_t kPageBytes = 8 << 20;

  void PrintCells(const Cells& cells, ByteBuffer& out) override {
    for (const std::string& cell : page_.emplace_back(cells))
      page_bytes_ += sizeof(Cells::value_type) + cell.size();
    if (page_.size() >= options.page_rows || page_bytes_ > kPageBytes) PrintPage(out);
  }

  void PrintPage(ByteBuffer& out) {
    std::vector<std::size_t> widths;
    for (std::size_t i = 0; i < headings.size(); ++i) {
      std::size_t longest = CountCharacters(headings[i]);
      for (const Cells& cells : page_) longest = std::max(longest, CountCharacters(cells[i]));
      widths.push_back(std::min(longest + 1, options.column_width_max));
    }
    if (rule_.empty()) PrintTop(widths, out);
    for (Cells& cells : page_) {
      const std::size_t interval = options.header_interval_rows;
      if (rows_ > 0 && interval > 0 && rows_ % interval == 0) out.Append(header_);
      for (std::size_t i = 0; i < cells.size(); ++i) cells[i] += Blanks(widths[i], cells[i]);
      out.Append("| " + Fitted(Join(cells, " | ")) + " |\n");
      ++rows_;
    }
    page_.clear();
    page_bytes_ = 0;
  }

  void PrintTop(const std::vector<std::size_t>& widths, ByteBuffer& out) {
    Cells dashes;
    Cells centred;
    for (std::size_t i = 0; i < widths.size(); ++i) {
      dashes.emplace_back(widths[i], '-');
      std::string blanks = Blanks(widths[i], headings[i]);
      centred.push_back(blanks.insert(blanks.size() / 2, headings[i]));
    }
    rule_ = "+-" + Fitted(Join(dashes, "-+-")) + "-+\n";
    if (options.shows_header)
      header_ = rule_ + "| " + Fitted(Join(centred, " | ")) + " |\n" + rule_;
    out.Append(options.shows_header ? header_ : rule_);
  }

  std::string Fitted(std::string line) const {
    constexpr std::size_t kFrameWidth = 4;
    std::size_t width = kFrameWidth;
    for (std::size_t i = 0; options.truncates_table && i < line.size(); ++i) {
      const bool starts_character = (line[i] & 0xC0) != 0x80;
      if (starts_character && ++width > options.table_width_max) line.resize(i);
    }
    return line;
  }

  std::vector<Cells> page_;
  std::size_t page_bytes_ = 0;
  std::size_t rows_ = 0;
  std::string rule_;
  std::string header_;
};

class VerticalPrinter : public CellPrinter {
 public:
  using CellPrinter::CellPrinter;

 private:
  void PrintCells(const Cells& cells, ByteBuffer& out) override {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      out.Append(headings[i] + Blanks(width_, headings[i]) + cells[i] + '\n');
    }
    out.Append("\n");
  }

  const std::size_t width_ = CountCharacters(std::ranges::max(headings, {}, CountCharacters)) + 2;
};

// Unless told to, Beeline quotes nothing in csv2 and its kin, and a value that holds the separator
// shifts the columns. Here such a value is quoted. A lone column is not: scripts build whole lines
// in one.
class SeparatedPrinter : public CellPrinter {
 public:
  SeparatedPrinter(const BeelineOptions& its_options, const Cells& its_headings, char separator)
      : CellPrinter(its_options, its_headings), separator_(separator) {
    const bool is_told = (VariableOrEmpty("HADOOP_CLIENT_OPTS") + VariableOrEmpty("HADOOP_OPTS"))
                             .find("disable.quoting.for.sv=false") != std::string::npos;
    if (is_told || headings.size() > 1) special_ = {separator, '\r', '\n'};
    if (is_told) special_ += '"';
  }

  void Start(ByteBuffer& out) override {
    if (options.shows_header) PrintCells(headings, out);
  }

 private:
  void PrintCells(const Cells& cells, ByteBuffer& out) override {
    for (const std::string& cell : cells) {
      if (options.format == BeelineFormat::kCsv || options.format == BeelineFormat::kTsv) {
        out.Append('\'' + cell + '\'');
      } else if (cell.find_first_of(special_) != std::string::npos) {
        AppendQuotedCsvField(cell, out);
      } else {
        out.Append(cell);
      }
      out.AppendValue(&cell == &cells.back() ? '\n' : separator_);
    }
  }

  char separator_;
  std::string special_;
};

class XmlPrinter : public CellPrinter {
 public:
  using CellPrinter::CellPrinter;

  void Start(ByteBuffer& out) override { out.Append("<resultset>\n"); }

  std::string Finish(ByteBuffer& out) override {
    out.Append("</resultset>\n");
    return "";
  }

 private:
  void PrintCells(const Cells& cells, ByteBuffer& out) override {
    const bool uses_attributes = options.format == BeelineFormat::kXmlAttributes;
    out.Append(uses_attributes ? "  <result" : "  <result>\n");
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string text = ReplaceAll(
          ReplaceAll(ReplaceAll(ReplaceAll(cells[i], "&", "&amp;"), "<", "&lt;"), ">", "&gt;"),
          "\"", "&quot;");
      out.Append(uses_attributes ? fmt::format(" {}=\"{}\"", headings[i], text)
                                 : fmt::format("    <{0}>{1}</{0}>\n", headings[i], text));
    }
    out.Append(uses_attributes ? "/>\n" : "  </result>\n");
  }
};

// One document, or with `as_lines` an object on each line. JDBC gives a nested value as text.
class ResultSetJsonPrinter : public RowPrinter {
 public:
  ResultSetJsonPrinter(Cells headings, bool as_lines)
      : headings_(std::move(headings)), as_lines_(as_lines) {}

  void Start(ByteBuffer& out) override {
    if (!as_lines_) out.Append(R"({"resultset":[)");
  }

  void Print(std::span<const ColumnView> columns, std::int64_t row, ByteBuffer& out) override {
    if (std::exchange(has_rows_, true) && !as_lines_) out.Append(",");
    for (std::size_t i = 0; i < columns.size(); ++i) {
      out.Append(i == 0 ? "{" : ",");
      AppendJsonText(headings_[i], out);
      out.Append(":");
      if (columns[i].type().IsNested() && !columns[i].IsNull(row)) {
        ByteBuffer text;
        AppendHiveText(columns[i], row, text);
        AppendJsonText(text.view(), out);
      } else {
        AppendJsonValue(columns[i], row, out);
      }
    }
    out.Append(as_lines_ ? "}\n" : "}");
  }

  std::string Finish(ByteBuffer& out) override {
    if (!as_lines_) out.Append("]}\n");
    return "";
  }

 private:
  Cells headings_;
  bool as_lines_;
  bool has_rows_ = false;
};

}  // namespace

std::unique_ptr<RowPrinter> NewBeelinePrinter(const BeelineOptions& options,
                                              const std::vector<std::string>& headings) {
  using enum BeelineFormat;
  switch (options.format) {
    case kVertical:
      return std::make_unique<VerticalPrinter>(options, headings);
    case kCsv:
    case kCsv2:
      return std::make_unique<SeparatedPrinter>(options, headings, ',');
    case kTsv:
    case kTsv2:
      return std::make_unique<SeparatedPrinter>(options, headings, '\t');
    case kDsv:
      return std::make_unique<SeparatedPrinter>(options, headings, options.dsv_delimiter);
    case kJson:
    case kJsonFile:
      return std::make_unique<ResultSetJsonPrinter>(headings, options.format == kJsonFile);
    case kXmlAttributes:
    case kXmlElements:
      return std::make_unique<XmlPrinter>(options, headings);
    case kTable:
      break;
  }
  return std::make_unique<BoxPrinter>(options, headings);
}

}  // namespace forage
