#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

// Each column of a plan has a number of its own, by which the SQL names it. So the SQL needs no
// table aliases, no name can hide another, and a piece of SQL tells which columns it reads.
namespace forage::hiveql {

using ColumnId = std::size_t;
using ColumnSet = std::set<ColumnId>;

std::string ColumnSql(ColumnId column);
// Separated by commas.
std::string ColumnsSql(const std::vector<ColumnId>& columns);

// The column, if the SQL is a column and nothing more.
std::optional<ColumnId> AsColumn(std::string_view sql);

// In order, with repeats.
std::vector<ColumnId> MentionedColumns(std::string_view sql);
void AddColumnsOf(std::string_view sql, ColumnSet& columns);
// Whether it reads none but these.
bool UsesOnly(std::string_view sql, const ColumnSet& columns);

// Gives a column's new SQL, or nothing if it has none.
using ColumnReplacer = std::function<std::optional<std::string>(ColumnId)>;

// Nothing if any of its columns has no replacement.
std::optional<std::string> ReplaceColumns(std::string_view sql, const ColumnReplacer& replacer);

}  // namespace forage::hiveql
