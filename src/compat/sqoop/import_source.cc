#include "compat/sqoop/import_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "compat/sqoop/import_flags.h"
#include "compat/sqoop/log.h"
#include "types/value_format.h"
#include "types/value_parse.h"

namespace forage::sqoop {
namespace {

constexpr std::string_view kImportLogger = "tool.ImportTool";

std::string TimeText(Timestamp time) {
  std::array<char, kScalarTextMaxBytes> text;
  return {text.data(), WriteTimestamp(time, text.data())};
}

// Nothing for 0 and 0000-00-00, with which scripts ask for all rows.
std::optional<Timestamp> ParseLastTime(const std::string& given) {
  if (given.find_first_not_of("0-:. ") == std::string::npos) return std::nullopt;
  std::string text = ReplaceAll(ReplaceAll(Trim(given), "/", "-"), "T", " ");
  if (ParseInteger(text) && (text.size() == 8 || text.size() == 14)) {
    text.resize(14, '0');
    text = fmt::format("{}-{}-{} {}:{}:{}", text.substr(0, 4), text.substr(4, 2), text.substr(6, 2),
                       text.substr(8, 2), text.substr(10, 2), text.substr(12));
  }
  if (text.find(' ') == std::string::npos) text += " 00";
  while (std::ranges::count(text, ':') < 2) text += ":00";
  if (const auto time = ParseTimestamp(text)) return time;
  throw UsageError({"--last-value", Quoted(given) + " is not a date or a time",
                    "write it as '2024-01-31 23:59:59', in quotes"});
}

// --last-value as MySQL spells a value of the column, with `micros` added to a time.
std::optional<std::string> LowerBound(const Arguments& arguments, const mysql::JdbcColumn& column,
                                      std::int64_t micros = 0) {
  if (!arguments.Has("last-value")) return std::nullopt;
  std::string given(Trim(arguments.Get("last-value")));
  if (column.IsTime()) {
    const auto time = ParseLastTime(given);
    if (!time) return std::nullopt;
    return TimeText(Timestamp::FromNanos(time->ToNanos() + Int128{micros} * 1000));
  }
  if (given.find_first_not_of("+-.0123456789Ee") == std::string::npos && ParseDouble(given))
    return given;
  throw UsageError({"--last-value", Quoted(given) + " is not a number",
                    "give the value that the last run printed"});
}

std::string BoundLiteral(const mysql::JdbcColumn& column, const std::string& value) {
  return column.IsTime() ? '\'' + value + '\'' : value;
}

}  // namespace

ImportSource::ImportSource(mysql::JdbcSession& session, const mysql::JdbcUrl& url,
                           const Arguments& arguments)
    : typing(TypingOf(arguments)), session_(session), arguments_(arguments) {
  read.address = url.address;
  read.address.table = arguments.Get("table");
  read.selection = SelectionOf(arguments);
  read.zero_dates = url.zero_dates;
  typing.tiny_int_is_bit = url.tiny_int_is_bit;
  typing.timezone = LoadSettings().timezone;
  DescribeColumns();
  for (const auto* types : {&typing.java_types, &typing.declared_types}) {
    for (const auto& [name, type] : *types) {
      if (IndexOf(name)) continue;
      throw Error({types == &typing.java_types ? "--map-column-java" : "--map-column-hive",
                   "no imported column is named " + Quoted(name), "correct the name"});
    }
  }
  if (!arguments.Has("validate")) return;
  typing.validate = [this](std::int64_t rows) {
    const std::string count = session_.List(SelectFromRows("COUNT(*)", "")).at(0);
    if (count == std::to_string(rows)) return;
    throw Error({"--validate",
                 fmt::format("{} rows were read, and the table now has {}", rows, count),
                 "run it again while nothing writes to the table"});
  };
}

void ImportSource::DescribeColumns() {
  mysql::Selection& selection = read.selection;
  const std::string& table = read.address.table;
  if (table.empty()) {
    typing.columns = session_.Describe(selection.query);
    return;
  }
  typing.columns = session_.DescribeTable(table, selection.columns);
  if (!selection.columns.empty()) return;
  for (const std::string& name : session_.List("SHOW COLUMNS FROM " + QuoteName(table))) {
    if (IndexOf(name)) {
      selection.columns.push_back(name);
    } else {
      LogWarning(
          fmt::format("As in Sqoop, the invisible column {} is left out unless --columns "
                      "names it.",
                      Printable(name)));
    }
  }
}

std::optional<std::size_t> ImportSource::IndexOf(const std::string& name) const {
  for (std::size_t i = 0; i < typing.columns.size(); ++i) {
    if (EqualsIgnoreCase(typing.columns[i].name, name)) return i;
  }
  return std::nullopt;
}

mysql::JdbcColumn ImportSource::ColumnNamed(const std::string& name, const std::string& flag) {
  if (const auto index = IndexOf(name)) return typing.columns[*index];
  if (!read.address.table.empty()) return session_.DescribeTable(read.address.table, {name}).at(0);
  throw Error({"--" + flag, "the query has no column " + Quoted(name), "select it in --query"});
}

std::string ImportSource::SelectFromRows(const std::string& list,
                                         const std::string& condition) const {
  const std::string where = BothConditions(read.selection.where, condition);
  return fmt::format("SELECT {} FROM {}{}{}", list,
                     read.address.table.empty() ? '(' + read.selection.query + "\n) AS t1"
                                                : QuoteName(read.address.table),
                     where.empty() ? "" : " WHERE ", where);
}

Splitting ImportSource::PlanSplits(bool places_rows) {
  Splitting splitting{.count = std::max<std::int64_t>(arguments_.Count("num-mappers", 4), 1),
                      .width_max = arguments_.Count("split-limit", 0)};
  if (splitting.count == 1) return {};
  const std::string& table = read.address.table;
  const std::string name = arguments_.Has("split-by") ? BareColumn(arguments_.Get("split-by"))
                                                      : session_.FirstKeyColumn(read.address);
  if (name.empty()) {
    if (arguments_.Has("autoreset-to-one-mapper")) return {};
    throw Error({.cause = "No primary key could be found for table " + Printable(table),
                 .fix = "add --split-by, -m 1 or --autoreset-to-one-mapper"});
  }
  // An expression, or a column that the query does not return, only decides the number of files.
  const bool is_expression = arguments_.Get("split-by").find_first_of("(%") != std::string::npos ||
                             ParseInteger(name).has_value();
  splitting.column = IndexOf(name);
  if (!splitting.column && (is_expression || table.empty())) return splitting;
  const mysql::JdbcColumn column = ColumnNamed(name, "split-by");
  if (!places_rows) return {};
  if (!splitting.column && column.origin == mysql::JdbcColumn::Origin::kOther) {
    splitting.column = typing.columns.size();
    splitting.hides_column = true;
    typing.columns.push_back(column);
    read.selection.columns.push_back(name);
  }
  splitting.bounds = CheapBounds(name);
  return splitting;
}

// Without an index, MIN() and MAX() would be a second scan.
std::vector<std::string> ImportSource::CheapBounds(const std::string& column) {
  const std::string& table = read.address.table;
  std::string sql = arguments_.Get("boundary-query");
  if (sql.empty()) {
    if (table.empty() || !read.selection.where.empty() || arguments_.Has("incremental") ||
        !session_.LeadsAnIndex(read.address, column)) {
      return {};
    }
    sql = SelectFromRows(fmt::format("MIN({0}), MAX({0})", QuoteName(column)), "");
  }
  const auto rows = session_.Query(ReplaceAll(sql, "$CONDITIONS", "(1 = 1)"));
  return rows.empty() ? std::vector<std::string>() : rows[0];
}

mysql::JdbcColumn ImportSource::CheckColumn() {
  mysql::JdbcColumn column =
      ColumnNamed(BareColumn(arguments_.Get("check-column")), "check-column");
  if (column.IsTime() || (column.type.IsNumeric() && !FollowsChanges(arguments_))) return column;
  throw Error(
      {.place = "--check-column",
       .cause = fmt::format("{} is of type {}", Printable(column.name), column.type.ToString()),
       .fix =
           FollowsChanges(arguments_) ? "use a date or a time" : "use a number, a date or a time"});
}

bool ImportSource::BoundByLastValue() {
  const mysql::JdbcColumn column = CheckColumn();
  const std::string name = QuoteName(column.name);
  const bool follows_changes = FollowsChanges(arguments_);
  LogInfo(kImportLogger, "Incremental import based on column " + name);
  // No bound tells whether such a row is new, but where rows have keys it can be taken every time.
  const bool takes_nulls = column.is_nullable && follows_changes &&
                           (MergesFolder(arguments_) || TargetsHBase(arguments_));
  if (column.is_nullable && !takes_nulls &&
      !session_.Query(SelectFromRows("1", name + " IS NULL") + " LIMIT 1").empty()) {
    throw Error({"--check-column",
                 fmt::format("{} is NULL in some rows, which no --last-value would take",
                             Printable(column.name)),
                 fmt::format("run the import as a saved job, which takes them; or leave them out "
                             "with '{} IS NOT NULL' in {}",
                             Printable(name), read.address.table.empty() ? "--query" : "--where")});
  }
  std::string lower;
  if (const auto value = LowerBound(arguments_, column)) {
    LogInfo(kImportLogger, "Lower bound value: " + BoundLiteral(column, *value));
    lower =
        fmt::format("{} {} {}", name, follows_changes ? ">=" : ">", BoundLiteral(column, *value));
  }
  // A FLOAT's shortest digits may be less than its value.
  const std::string greatest =
      fmt::format("MAX({}){}", name, column.type.IsFloating() ? "+0e0" : "");
  const std::string upper =
      session_.List(follows_changes ? "SELECT NOW()" : SelectFromRows(greatest, lower)).at(0);
  if (upper.empty()) {
    if (arguments_.Has("last-value")) last_value = arguments_.Get("last-value");
    return false;
  }
  last_value = JavaSpelling(upper);
  LogInfo(kImportLogger, "Upper bound value: " + BoundLiteral(column, *last_value));
  const std::string bounds = BothConditions(
      lower,
      fmt::format("{} {} {}", name, follows_changes ? "<" : "<=", BoundLiteral(column, upper)));
  Narrow(read.selection, takes_nulls ? fmt::format("({} OR {} IS NULL)", bounds, name) : bounds);
  return true;
}

Increment ImportSource::IncrementOf(const Context& context) {
  const mysql::JdbcColumn column = CheckColumn();
  // lastmodified takes the last value itself too.
  return {.column = column.name,
          .job = context.job,
          .start = LowerBound(arguments_, column, FollowsChanges(arguments_) ? -1 : 0),
          .restarts = context.restarts_job};
}

std::string JavaSpelling(const std::string& value) {
  const auto time = ParseTimestamp(value);
  return time ? TimeText(*time) + (time->nanos == 0 ? ".0" : "") : value;
}

std::string BothConditions(const std::string& left, const std::string& right) {
  if (left.empty() || right.empty()) return left + right;
  // The user's SQL may end in a comment.
  const bool may_hide_rest =
      left.find('#') != std::string::npos || left.find("--") != std::string::npos;
  return fmt::format("({}{}) AND {}", left, may_hide_rest ? "\n" : "", right);
}

void Narrow(mysql::Selection& selection, const std::string& condition) {
  if (selection.query.empty()) {
    selection.where = BothConditions(selection.where, condition);
  } else {
    selection.query =
        fmt::format("SELECT * FROM ({}\n) AS t1 WHERE {}", selection.query, condition);
  }
}

}  // namespace forage::sqoop
