#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "compat/sqoop/export_target.h"
#include "compat/sqoop/folder/export_folder.h"
#include "compat/sqoop/hive_target.h"
#include "compat/sqoop/import_flags.h"
#include "compat/sqoop/jdbc/jdbc_session.h"
#include "compat/sqoop/log.h"
#include "compat/sqoop/text_flags.h"
#include "compat/sqoop/tools.h"
#include "connectors/mysql/write/mysql_output.h"
#include "transfer/table/table_input.h"
#include "transfer/transfer.h"

namespace forage::sqoop {
namespace {

constexpr std::string_view kExportLogger = "mapreduce.ExportJobBase";

RecordClass ClassOfTarget(const Arguments& arguments, const mysql::JdbcUrl& url,
                          const std::vector<ExportedColumn>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const ExportedColumn& column : columns) names.push_back(column.name);
  SqoopTyping typing = TypingOf(arguments);
  typing.columns = mysql::JdbcSession(url.address).DescribeTable(url.address.table, names);
  typing.tiny_int_is_bit = url.tiny_int_is_bit;
  typing.timezone = LoadSettings().timezone;
  return RecordClass::Of(url.address.table, typing);
}

std::unique_ptr<Input> FolderToExport(const Arguments& arguments, const mysql::JdbcUrl& url,
                                      const std::vector<ExportedColumn>& columns) {
  const FolderRead read{
      .path = HadoopPath(arguments, arguments.Get("export-dir")),
      .text = {.dialect = InputDialect(arguments),
               .has_chosen_null_string = arguments.Has("input-null-string"),
               .has_chosen_null_non_string = arguments.Has("input-null-non-string")},
      .has_chosen_delimiter =
          arguments.Has("input-fields-terminated-by") || arguments.Has("fields-terminated-by"),
      .columns = columns,
      .has_chosen_columns = arguments.Has("columns"),
      .record_class = [=] { return ClassOfTarget(arguments, url, columns); }};
  return NewFolderInput(read);
}

std::unique_ptr<Input> TableToExport(Warehouse& warehouse, const Arguments& arguments,
                                     const std::vector<std::string>& columns) {
  const Table table = warehouse.catalog().GetTable(HiveTableOf(arguments));
  for (const std::string& name : columns) {
    if (FindColumn(table.columns, name) || FindColumn(table.partition_columns, name)) continue;
    throw Error({table.name.ToString(), "it has no column " + Quoted(name) + ", which MySQL has",
                 "name the columns that both have with --columns"});
  }
  return NewTableInput(table.name, columns, ConditionOf(StaticPartitionOf(arguments)));
}

// One transaction needs no staging table, which is only left as Sqoop leaves it: empty.
// Returns whether it has rows to clear.
bool CheckStagingTable(const mysql::Address& address, const Arguments& arguments) {
  if (!arguments.Has("staging-table")) return false;
  const std::string table = QuoteName(arguments.Get("staging-table"));
  if (mysql::JdbcSession(address).Query("SELECT 1 FROM " + table + " LIMIT 1").empty())
    return false;
  if (arguments.Has("clear-staging-table")) return true;
  throw Error({.cause = fmt::format("the staging table {} is not empty", Printable(table)),
               .fix = "empty it, or add --clear-staging-table"});
}

void ClearStagingTable(const mysql::Address& address, const std::string& table) {
  try {
    mysql::Connection(address, mysql::Access::kStatement)
        .Execute("DELETE FROM " + QuoteName(table));
  } catch (const Error& error) {
    LogWarning(fmt::format("The staging table was not cleared: {}", error.what()));
  }
}

}  // namespace

void CheckExport(const Arguments& arguments) {
  arguments.Required("table");
  ServerOf(arguments);
  CheckTransferFlags(arguments);
  CheckHiveFlags(arguments);
  InputDialect(arguments);
  TypingOf(arguments);
  WriteRequestOf(arguments);
  arguments.Count("num-mappers", 0);
  if (!arguments.Has("hcatalog-table")) arguments.Required("export-dir");
}

void RunExport(Context& context, const Arguments& arguments) {
  if (arguments.Has("direct"))
    LogWarning(
        "--direct has no effect here: a bad value or a repeated key still fails the export.");
  mysql::WriteRequest target = WriteRequestOf(arguments);
  const mysql::JdbcUrl url = SignIn(context, arguments);
  target.address = url.address;
  const std::vector<ExportedColumn> columns = ExportedColumnsOf(target.address, arguments);
  for (const ExportedColumn& column : columns) target.columns.push_back(column.name);
  const bool clears_staging = CheckStagingTable(target.address, arguments);
  Warehouse& warehouse = context.warehouse();

  LogInfo(kExportLogger, "Beginning export of " + Printable(target.address.table));
  const std::unique_ptr<Input> input = arguments.Has("hcatalog-table")
                                           ? TableToExport(warehouse, arguments, target.columns)
                                           : FolderToExport(arguments, url, columns);
  const Report report = Transfer(warehouse, *input, *mysql::NewOutput(target),
                                 {.shows_progress = true, .appends_by_default = true});
  if (clears_staging) ClearStagingTable(target.address, arguments.Get("staging-table"));
  LogWarnings(report.notes);
  if (report.Count("unmatched_rows") > 0) {
    LogWarning(fmt::format("{} matched no row by --update-key, and changed nothing.",
                           Counted(report.Count("unmatched_rows"), "record")));
  }
  LogInfo(kExportLogger, fmt::format("Exported {} records.", report.rows));
  if (arguments.Has("validate"))
    LogInfo("validation.RowCountValidator", "Data successfully validated");
}

}  // namespace forage::sqoop
