#include "hiveql/analysis/columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace forage::hiveql {
namespace {

constexpr std::string_view kColumnOpening = "\"@";

struct ColumnMention {
  ColumnId column = 0;
  std::size_t begin = 0;
  std::size_t end = 0;
};

// Users' text is only ever in string literals, which this steps over.
std::optional<ColumnMention> NextMention(std::string_view sql, std::size_t from) {
  for (std::size_t at = from; at < sql.size(); ++at) {
    if (sql[at] == '\'') at = std::min(sql.find('\'', at + 1), sql.size() - 1);
    if (sql[at] != '"' || !sql.substr(at).starts_with(kColumnOpening)) continue;
    ColumnMention mention{.begin = at, .end = sql.find('"', at + 1) + 1};
    std::from_chars(&sql[at + kColumnOpening.size()], &sql[mention.end - 1], mention.column);
    return mention;
  }
  return std::nullopt;
}

}  // namespace

std::string ColumnSql(ColumnId column) { return fmt::format("{}{}\"", kColumnOpening, column); }

std::string ColumnsSql(const std::vector<ColumnId>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const ColumnId column : columns) names.push_back(ColumnSql(column));
  return Join(names, ", ");
}

std::optional<ColumnId> AsColumn(std::string_view sql) {
  if (!sql.starts_with(kColumnOpening)) return std::nullopt;
  const auto mention = NextMention(sql, 0);
  return mention->end == sql.size() ? std::optional(mention->column) : std::nullopt;
}

std::vector<ColumnId> MentionedColumns(std::string_view sql) {
  std::vector<ColumnId> columns;
  for (auto mention = NextMention(sql, 0); mention; mention = NextMention(sql, mention->end)) {
    columns.push_back(mention->column);
  }
  return columns;
}

void AddColumnsOf(std::string_view sql, ColumnSet& columns) {
  for (const ColumnId column : MentionedColumns(sql)) columns.insert(column);
}

bool UsesOnly(std::string_view sql, const ColumnSet& columns) {
  return std::ranges::all_of(MentionedColumns(sql),
                             [&](ColumnId column) { return columns.contains(column); });
}

std::optional<std::string> ReplaceColumns(std::string_view sql, const ColumnReplacer& replacer) {
  std::string result;
  std::size_t copied = 0;
  while (const auto mention = NextMention(sql, copied)) {
    const auto replacement = replacer(mention->column);
    if (!replacement) return std::nullopt;
    result.append(sql.substr(copied, mention->begin - copied)).append(*replacement);
    copied = mention->end;
  }
  return result.append(sql.substr(copied));
}

}  // namespace forage::hiveql
