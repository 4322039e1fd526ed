#include "formats/records/delimited_parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace forage {
namespace {

class DelimitedParser {
 public:
  DelimitedParser(RowLayout layout, const RecordOptions& options)
      : layout_(std::move(layout)),
        options_(options),
        splitter_(layout_.dialect),
        has_unnamed_columns_(std::ranges::count(layout_.field_names, "") > 0) {
    record_.push_back(
        {TextValue::Kind::kObject, static_cast<std::uint32_t>(layout_.keys.size() + 1)});
    for (const std::string& key : layout_.keys) record_.push_back({.key = key});
  }

  void Parse(RecordChunk& chunk, const TakeRecord& take) {
    const bool may_be_dump = !options_.HasHeader() && !layout_.dialect.has_escapes &&
                             layout_.dialect.null_texts.empty() &&
                             chunk.text.view().find('\\') != std::string_view::npos;
    const std::span<TextValue> cells = std::span(record_).subspan(1);
    chunk.ForEachRecord(!options_.spelling.has_raw_bytes, [&](std::string_view row) {
      std::size_t count = 0;
      try {
        count = splitter_.Split(row, cells);
      } catch (const Error& error) {
        // A stray quote has joined lines, and the next row may start inside a field.
        if (row.find_first_of("\r\n") != std::string_view::npos) throw TextInDoubt(error.text());
        throw;
      }
      if (may_be_dump && row.find('\\') != std::string_view::npos) CheckIsNoDump(row);
      if (count != cells.size()) throw Ragged(count, row);
      take(has_unnamed_columns_ ? WithoutEmptyUnnamedCells() : record_[0]);
    });
  }

 private:
  Error Ragged(std::size_t field_count, std::string_view row) const {
    const bool may_be_escaped =
        !layout_.dialect.has_escapes && row.find('\\') != std::string_view::npos;
    return Error(
        {.cause = fmt::format("the row {} has {}, where {} {}", Quoted(row),
                              Counted(static_cast<std::int64_t>(field_count), "field"),
                              layout_.has_usual_width ? "most have" : "the first has",
                              layout_.keys.size()),
         .fix = may_be_escaped
                    ? "mend it, or add --source-format mysql if backslashes escape its text"
                    : fmt::format("mend it, name another --delimiter than {}, pass over a title "
                                  "with --skip-lines, or take a log with --source-format lines",
                                  Quoted(layout_.dialect.delimiter))});
  }

  void CheckIsNoDump(std::string_view row) const {
    const std::string& delimiter = layout_.dialect.delimiter;
    if (delimiter == "\t" && !options_.format &&
        (row.ends_with('\\') || row.find("\\\\") != std::string_view::npos)) {
      throw TextInDoubt({.cause = "its backslashes may be escapes, as MySQL writes them",
                         .fix = "add --source-format mysql for the text of INTO OUTFILE, or else "
                                "--source-format tsv"});
    }
    const std::string fenced = fmt::format("{0}{1}{0}", delimiter, row);
    if (fenced.find(fmt::format("{0}\\N{0}", delimiter)) == std::string::npos) return;
    throw TextInDoubt(
        {.cause = "a field is \\N, which MySQL and Hive write for NULL",
         .fix = "add --source-format mysql for the text of INTO OUTFILE, --null '\\N' for "
                "Hive's, or --null '' if it is a value"});
  }

  // So an unnamed column that has only empty cells is left out.
  const TextValue& WithoutEmptyUnnamedCells() {
    kept_.assign(1, record_[0]);
    for (std::size_t i = 1; i < record_.size(); ++i) {
      if (!layout_.field_names[i - 1].empty() || !Trim(record_[i].text).empty())
        kept_.push_back(record_[i]);
    }
    kept_[0].span = static_cast<std::uint32_t>(kept_.size());
    return kept_[0];
  }

  const RowLayout layout_;
  const RecordOptions& options_;
  CellSplitter splitter_;
  const bool has_unnamed_columns_;
  std::vector<TextValue> record_;  // An object, followed by its cells.
  std::vector<TextValue> kept_;
};

}  // namespace

ChunkParser NewDelimitedParser(RowLayout layout, const RecordOptions& options) {
  return [parser = std::make_shared<DelimitedParser>(std::move(layout), options)](
             RecordChunk& chunk, const TakeRecord& take) { parser->Parse(chunk, take); };
}

}  // namespace forage
