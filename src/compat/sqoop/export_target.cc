#include "compat/sqoop/export_target.h"

#include <algorithm>

#include "base/options.h"
#include "base/text.h"
#include "compat/sqoop/import_flags.h"
#include "connectors/mysql/write/target_table.h"

namespace forage::sqoop {
namespace {

ExportedColumn::Kind ExportedKindOf(const mysql::TargetColumn& column) {
  using enum mysql::StoredKind;
  using Kind = ExportedColumn::Kind;
  switch (column.kind) {
    case kBit:
      return Kind::kFlag;
    case kInteger:
      return column.bits == 8 ? Kind::kFlag : Kind::kOther;
    case kDate:
    case kDateTime:
      return Kind::kTime;
    case kBinary:
    case kBytes:
      return Kind::kBytes;
    case kYear:
    case kDecimal:
    case kFloat:
    case kDouble:
      return Kind::kOther;
    case kTime:
      return Kind::kTimeOfDay;
    default:
      return Kind::kString;
  }
}

}  // namespace

mysql::WriteRequest WriteRequestOf(const Arguments& arguments) {
  arguments.RefuseWith("staging-table", {"update-key"});
  arguments.RefuseWithout("clear-staging-table", "staging-table");
  if (arguments.Get("staging-table") == arguments.Get("table")) {
    throw UsageError({.cause = "--staging-table is the table itself", .fix = "leave it out"});
  }
  const std::string mode = arguments.Get("update-mode", "updateonly");
  if (mode != "updateonly" && mode != "allowinsert") {
    throw UsageError(
        {"--update-mode", "there is no mode " + Quoted(mode), "use updateonly or allowinsert"});
  }
  mysql::WriteRequest request;
  request.key = ColumnList(arguments.Get("update-key"));
  if (!request.key.empty())
    request.mode = mode == "allowinsert" ? mysql::WriteMode::kUpsert : mysql::WriteMode::kUpdate;
  request.last_row_wins = true;
  request.matches_by_position = true;
  request.must_exist = true;
  // With a staging table Sqoop counts only that one, which holds exactly the exported rows.
  request.validates_row_count = arguments.Has("validate") && !arguments.Has("staging-table");
  request.force = arguments.Has("force");
  return request;
}

std::vector<ExportedColumn> ExportedColumnsOf(const mysql::Address& address,
                                              const Arguments& arguments) {
  mysql::Connection connection(address, mysql::Access::kWrite);
  const std::optional<mysql::TargetTable> table = DescribeTarget(connection, address.table);
  if (!table) {
    throw Error({address.ToString(), "the table does not exist",
                 "create it first, and check the name's letter case"});
  }
  Schema names;
  std::vector<ExportedColumn> columns;
  for (const mysql::TargetColumn& column : table->columns) {
    names.push_back({column.name});
    // HCatalog goes by name, so a generated column needs no field to hold its place.
    const bool is_skipped =
        column.is_invisible || (column.is_generated && arguments.Has("hcatalog-table"));
    if (!is_skipped && !arguments.Has("columns"))
      columns.push_back({column.name, ExportedKindOf(column)});
  }
  for (const std::string& name : ColumnList(arguments.Get("columns"))) {
    const auto index = FindColumn(names, name);
    if (!index) {
      throw Error({address.ToString(), "there is no column " + Quoted(name),
                   NearNameHint(name, ColumnNames(names), "correct --columns")});
    }
    columns.push_back({names[*index].name, ExportedKindOf(table->columns[*index])});
  }
  // Text that Java holds as a String goes to MySQL as it is, even into a binary column.
  const auto java_types = TypingOf(arguments).java_types;
  for (ExportedColumn& column : columns) {
    const auto java = java_types.find(ToLower(column.name));
    if (java != java_types.end() && java->second.IsText())
      column.kind = ExportedColumn::Kind::kString;
  }
  return columns;
}

}  // namespace forage::sqoop
