#include <fmt/format.h>

#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "formats/regex/regex_format.h"
#include "types/java_regex.h"
#include "types/value_parse.h"

namespace forage {
namespace {

JavaRegex InputRegexOf(const FileLayout& layout) {
  const auto pattern = FindProperty(layout.properties, "input.regex");
  if (!pattern) {
    throw Error({.cause = "RegexSerDe has no pattern",
                 .fix = "set the SerDe property input.regex, with a group for each column"});
  }
  return JavaRegex(
      *pattern, {.ignores_case = IsTrueProperty(layout.properties, "input.regex.case.insensitive"),
                 .dot_matches_line_breaks = true});
}

// Java's valueOf() methods, which are stricter than delimited text for integers.
bool AppendGroup(std::string_view text, ColumnBuilder& column) {
  if (column.type().kind == TypeKind::kBoolean) {
    column.AppendBoolean(EqualsIgnoreCase(text, "true"));
    return true;
  }
  if (column.type().IsInteger() && text.find('.') != std::string_view::npos) return false;
  return AppendParsed(text, column);
}

// A line that does not match is a row of NULLs.
class RegexDecoder : public SingleLineDecoder {
 public:
  RegexDecoder(const FileRead& read, ColumnPositions positions)
      : SingleLineDecoder(read),
        positions_(std::move(positions)),
        regex_(InputRegexOf(*read.layout)) {
    const Schema& columns = read.layout->columns;
    const bool is_contrib = read.layout->format.serde.find(".contrib.") != std::string::npos;
    if (!is_contrib && regex_.GroupCount() != std::ssize(columns)) {
      throw Error({.cause = fmt::format("input.regex has {}, but the table has {}",
                                        Counted(regex_.GroupCount(), "group"),
                                        Counted(std::ssize(columns), "column")),
                   .fix = "write (?:...) for a group that is no column"});
    }
    for (const Column& column : columns) {
      if (column.type.IsNested() || column.type.kind == TypeKind::kBinary) {
        throw Error({.place = "column " + column.name,
                     .cause = "RegexSerDe does not support " + column.type.ToString()});
      }
    }
  }

 private:
  void DecodeLine(std::string_view line, std::span<ColumnBuilder> columns) override {
    const int group_count = !columns.empty() && regex_.MatchesWhole(line) ? regex_.GroupCount() : 0;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const int number = static_cast<int>(positions_[i]) + 1;
      const auto group = number <= group_count ? regex_.Group(number) : std::nullopt;
      if (!group || !AppendGroup(*group, columns[i])) columns[i].AppendNull();
    }
  }

  ColumnPositions positions_;
  JavaRegex regex_;
};

}  // namespace

std::unique_ptr<LineDecoder> NewRegexDecoder(const FileRead& read, ColumnPositions positions) {
  return std::make_unique<RegexDecoder>(read, std::move(positions));
}

}  // namespace forage
