#include "connectors/mysql/select_statement.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "connectors/mysql/table_facts.h"

namespace forage::mysql {
namespace {

// Unlike SELECT *, this lists invisible columns too. `names` are those that will be read, or none
// for all.
Schema ListColumns(Connection& connection, const Address& table,
                   const std::vector<std::string>& names) {
  constexpr std::size_t kCommentField = 8;
  // Doris and StarRocks send NULL for every value of these types.
  static const std::set<std::string> opaque_types = {"agg_state", "bitmap", "hll", "percentile",
                                                     "quantile_state"};
  Schema columns;
  for (const auto& row : connection.Query("SHOW FULL COLUMNS FROM " + QuoteTable(table))) {
    const std::string& comment = row.at(kCommentField);
    const std::string type = ToLower(row[1].substr(0, row[1].find_first_of("(<")));
    const auto is_this = [&](const std::string& name) { return EqualsIgnoreCase(name, row[0]); };
    if (opaque_types.contains(type) && (names.empty() || std::ranges::any_of(names, is_this))) {
      throw Error({fmt::format("{}, column {}", table.ToString(), Printable(row[0])),
                   fmt::format("the server does not send values of the type {}", type),
                   "leave it out with --columns, or convert it in --query"});
    }
    columns.push_back({.name = row[0], .comment = IsValidUtf8(comment) ? comment : ""});
  }
  return columns;
}

// Line breaks keep a comment at the end of the user's SQL from swallowing what follows.
std::string Enclosed(std::string_view sql) {
  sql = Trim(sql);
  while (sql.ends_with(';')) sql = Trim(sql.substr(0, sql.size() - 1));
  return fmt::format("(\n{}\n)", sql);
}

}  // namespace

std::string RowFilter(const Address& shard, const Selection& selection) {
  std::vector<std::string> conditions;
  if (!selection.where.empty()) conditions.push_back(Enclosed(selection.where));
  const auto bound = selection.bounds.find(selection.query.empty() ? ShardName(shard) : "");
  if (bound != selection.bounds.end() && !bound->second.empty()) {
    conditions.push_back(Enclosed(bound->second));
  }
  return Join(conditions, " AND ");
}

std::string SelectFrom(const Address& shard, const Selection& selection, std::string_view list,
                       const TablePart& part) {
  std::vector<std::string> conditions = {RowFilter(shard, selection), part.condition};
  std::erase(conditions, "");
  return fmt::format(
      "SELECT {} FROM {}{}{} WHERE {}", list,
      selection.query.empty() ? QuoteTable(shard) : Enclosed(selection.query) + " AS query_rows",
      part.after_name.empty() ? "" : " ", part.after_name,
      conditions.empty() ? "TRUE" : Join(conditions, " AND "));
}

std::string QueryStatement(const Selection& selection) {
  // A derived table loses its ORDER BY, and not every statement can be one.
  if (selection.extra_columns.empty() && RowFilter({}, selection).empty()) return selection.query;
  std::string list = "query_rows.*";
  for (const std::string& column : selection.extra_columns) list += ", " + column;
  return SelectFrom({}, selection, list);
}

std::string WithoutRows(std::string_view query) {
  return fmt::format("SELECT * FROM {} AS query_rows LIMIT 0", Enclosed(query));
}

Schema ChooseColumns(const Schema& all, const std::vector<std::string>& names,
                     const std::string& place) {
  Schema chosen;
  for (const std::string& name : names) {
    const auto index = FindColumn(all, name);
    if (!index) {
      throw Error(
          {.place = place,
           .cause = "there is no column " + Quoted(name),
           .fix = NearNameHint(name, ColumnNames(all), "it has " + Join(ColumnNames(all), ", "))});
    }
    chosen.push_back(all[*index]);
  }
  return chosen;
}

ColumnPlan PlanColumns(Connection& connection, const Address& table,
                       const std::vector<std::string>& names) {
  const std::string quoted_table = QuoteTable(table);
  Schema columns = ListColumns(connection, table, names);
  if (names.empty()) {
    // The list leaves out columns that the user may not read; this refuses instead.
    connection.Query(fmt::format("SELECT * FROM {} LIMIT 0", quoted_table));
  } else {
    columns = ChooseColumns(columns, names, table.ToString());
  }

  std::vector<std::string> list = ColumnNames(columns);
  for (std::string& name : list) name = QuoteName(name);
  std::vector<ResultColumn> results;
  connection.Query(fmt::format("SELECT {} FROM {} LIMIT 0", Join(list, ", "), quoted_table),
                   &results);
  for (std::size_t i = 0; i < list.size(); ++i) {
    columns[i].type = results[i].column.type;
    // A view's BIT column may come as bits or as digits; a number is the same either way.
    if (results[i].width_bits != 0) list[i] = fmt::format("CAST({0} AS UNSIGNED) AS {0}", list[i]);
  }
  return {columns, Join(list, ", "), results};
}

}  // namespace forage::mysql
