#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "base/options.h"
#include "base/text.h"
#include "commit/receipts.h"
#include "compat/sqoop/folder/merge.h"
#include "compat/sqoop/hbase_target.h"
#include "compat/sqoop/hive_target.h"
#include "compat/sqoop/import_flags.h"
#include "compat/sqoop/import_source.h"
#include "compat/sqoop/log.h"
#include "compat/sqoop/merge_keys.h"
#include "compat/sqoop/saved.h"
#include "compat/sqoop/text_flags.h"
#include "compat/sqoop/tools.h"
#include "transfer/table/table_output.h"
#include "transfer/transfer.h"

namespace forage::sqoop {
namespace {

// Sqoop's merge finds a file's columns in the class that an import generated.
void SaveClass(const Arguments& arguments, mysql::JdbcSession& session,
               const mysql::JdbcColumns& columns) {
  Arguments saved = OutputTextFlags(arguments);
  if (arguments.Has("table")) RecordKeyRules(session, arguments.Get("table"), columns, saved);
  for (const mysql::JdbcColumn& column : columns) saved.extra.push_back(column.name);
  const std::string package =
      arguments.Has("package-name") ? arguments.Get("package-name") + '.' : "";
  SavedArguments::Classes().Put(
      arguments.Get("class-name", package + arguments.Get("table", "QueryResult")), saved);
}

Report TransferRows(Context& context, Input& input, Output& output) {
  return Transfer(context.warehouse(), input, output, {.shows_progress = true});
}

Report ImportTyped(Context& context, const ImportRequest& request, const ImportSource& source,
                   const std::optional<Increment>& increment) {
  SqoopInput input(source.read, increment, source.typing);
  try {
    return TransferRows(context, input, *NewTableOutput(request));
  } catch (const Error& error) {
    ErrorText text = error.text();
    if (text.fix.find("escape.delim") == std::string::npos) throw;
    text.fix = "add --hive-drop-import-delims if it is a line break or \\001; or " + text.fix;
    throw Error(text);
  }
}

Report ImportIntoTable(Context& context, const Arguments& arguments, ImportSource& source,
                       const std::optional<Increment>& increment) {
  HiveTarget target = HiveTargetOf(context.warehouse(), arguments);
  FitToTarget(arguments, target, source.typing);
  Report report = ImportTyped(context, target.request, source, increment);
  if (arguments.Has("hcatalog-table") && !target.kept && !arguments.Has("hcatalog-storage-stanza"))
    report.notes.emplace_back("The table is stored as ORC, in place of RCFile.");
  return report;
}

FolderImport FolderImportOf(Context& context, const Arguments& arguments) {
  FolderImport request{.folder = TargetFolder(arguments), .format = FolderFormatOf(arguments)};
  if (Appends(arguments)) {
    request.mode = FolderMode::kAppend;
  } else if (arguments.Has("delete-target-dir")) {
    request.mode = FolderMode::kReplace;
  } else if (MergesFolder(arguments)) {
    request.mode = FolderMode::kReplaceRows;
    request.merge_key = BareColumn(arguments.Get("merge-key"));
  } else if (FollowsChanges(arguments) && context.warehouse().files().Exists(request.folder)) {
    throw Error({request.folder.ToString(), "the folder exists, and the import is lastmodified",
                 "add --merge-key to replace changed rows, or --append to keep every version"});
  }
  request.takes_changes = FollowsChanges(arguments);
  return request;
}

Report ImportIntoFolder(Context& context, const Arguments& arguments, mysql::JdbcSession& session,
                        ImportSource& source, const Splitting& splitting,
                        const std::optional<Increment>& increment) {
  FolderImport request = FolderImportOf(context, arguments);
  mysql::JdbcColumns written = source.typing.columns;
  if (splitting.hides_column) written.pop_back();
  if (!request.merge_key.empty()) {
    Schema names;
    for (const mysql::JdbcColumn& column : written) names.push_back({column.name});
    request.key_comparison =
        SourceKeyComparison(session, source.read.address, SelectionOf(arguments).query,
                            written[SourceColumn(names, request.merge_key)]);
  }
  request.selection = source.read.selection;
  request.splitting = splitting;
  SqoopInput input(source.read, increment, source.typing);
  Report report = TransferRows(context, input, *NewFolderOutput(request, input.typing));
  try {
    SaveClass(arguments, session, written);
  } catch (const std::exception& error) {  // The rows are committed, so the import has not failed.
    report.notes.push_back(fmt::format("The columns are not recorded for merge: {}", error.what()));
  }
  return report;
}

Report ImportIntoHBase(Context& context, const Arguments& arguments, mysql::JdbcSession& session,
                       ImportSource& source, const std::optional<Increment>& increment) {
  SqoopInput input(source.read, increment, source.typing);
  input.typing.delimiter_replacement.reset();  // Sqoop applies it only to lines of text.
  return TransferRows(context, input,
                      *NewSqoopHBaseOutput(HBaseImportOf(arguments, session, source)));
}

void LogImport(const Arguments& arguments, const Report& written, double seconds) {
  constexpr std::string_view kLogger = "mapreduce.ImportJobBase";
  LogWarnings(written.notes);
  LogInfo(kLogger, fmt::format("Transferred {} in {:.4f} seconds",
                               HumanBytes(written.Count("bytes")), seconds));
  LogInfo(kLogger, fmt::format("Retrieved {} records.", written.rows));
  if (arguments.Has("validate"))
    LogInfo("validation.RowCountValidator", "Data successfully validated");
  if (arguments.Has("hive-import")) LogInfo("hive.HiveImport", "Hive import complete.");
}

void LogLastValue(const Context& context, const Arguments& arguments,
                  const std::optional<std::string>& value) {
  constexpr std::string_view kLogger = "tool.ImportTool";
  if (!context.job.empty()) {
    LogInfo(kLogger, "Updated data for job: " + Printable(context.job));
  } else {
    LogInfo(kLogger, "Incremental import complete! To take the rows that follow, run it with:");
    LogInfo(kLogger, " --incremental " + arguments.Get("incremental"));
    LogInfo(kLogger, "  --check-column " + Printable(arguments.Get("check-column")));
  }
  if (value) LogInfo(kLogger, "  --last-value " + *value);
}

// An incremental import's upper bound moves with the source, so its flags identify a rerun.
std::string RerunToken(const Arguments& arguments, const mysql::JdbcUrl& url) {
  std::string request = url.address.ToString();
  for (const char* flag : {"table", "query", "where", "check-column", "last-value", "target-dir",
                           "warehouse-dir", "hive-database", "hive-table", "hive-partition-value",
                           "hcatalog-database", "hcatalog-table", "hcatalog-partition-values"})
    request += '\n' + arguments.Get(flag);
  return fmt::format("{:x}", StableHash(request));
}

void ImportOne(Context& context, const Arguments& arguments, const mysql::JdbcUrl& url) {
  const auto start = std::chrono::steady_clock::now();
  mysql::JdbcSession session(url.address);
  ImportSource source(session, url, arguments);
  const bool is_incremental = arguments.Has("incremental");
  const Splitting splitting = source.PlanSplits(
      !TargetsTable(arguments) && !TargetsHBase(arguments) && !arguments.Has("as-parquetfile"));
  std::optional<Increment> increment;
  if (is_incremental && !context.job.empty()) increment = source.IncrementOf(context);
  if (is_incremental && !increment)
    context.warehouse().store().receipts->token_override = RerunToken(arguments, url);
  if (is_incremental && !increment && !source.BoundByLastValue()) {
    LogInfo("tool.ImportTool", "No new rows detected since last import.");
  } else {
    Report written;
    if (TargetsHBase(arguments)) {
      written = ImportIntoHBase(context, arguments, session, source, increment);
    } else if (TargetsTable(arguments)) {
      written = ImportIntoTable(context, arguments, source, increment);
    } else {
      written =
          ImportIntoFolder(context, arguments, session, source,
                           arguments.Has("as-parquetfile") ? Splitting() : splitting, increment);
    }
    if (written.fields.contains("bookmark"))
      source.last_value = JavaSpelling(written.fields["bookmark"]);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    LogImport(arguments, written, elapsed.count());
  }
  if (is_incremental) LogLastValue(context, arguments, source.last_value);
}

// create-hive-table is a Hive import of no rows, so its partition's value is never used.
Arguments AsHiveImport(Arguments arguments) {
  arguments.flags["hive-import"] = "true";
  if (arguments.Has("hive-partition-key")) arguments.flags.try_emplace("hive-partition-value", "0");
  return arguments;
}

}  // namespace

void RunImport(Context& context, const Arguments& arguments) {
  WarnOfIgnoredImportFlags(arguments);
  ImportOne(context, arguments, SignIn(context, arguments));
}

std::vector<Arguments> ImportsOfAllTables(const mysql::JdbcUrl& url, const Arguments& arguments) {
  const std::vector<std::string> excluded = ColumnList(arguments.Get("exclude-tables"));
  std::vector<Arguments> imports;
  const std::vector<std::string> tables = mysql::JdbcSession(url.address).List("SHOW TABLES");
  for (const std::string& name : excluded) {
    if (!name.empty() && std::ranges::count(tables, name) == 0)
      LogWarning("--exclude-tables names " + Quoted(name) + ", which is no table.");
  }
  for (const std::string& table : tables) {
    if (std::ranges::count(excluded, table) > 0) continue;
    imports.push_back(arguments);
    imports.back().flags["table"] = table;
  }
  return imports;
}

void RunImportAllTables(Context& context, const Arguments& arguments) {
  WarnOfIgnoredImportFlags(arguments);
  const mysql::JdbcUrl url = SignIn(context, arguments);
  for (const Arguments& import : ImportsOfAllTables(url, arguments)) {
    LogInfo("mapreduce.ImportJobBase", "Beginning import of " + Printable(import.Get("table")));
    RunUnlessSkipped([&] { ImportOne(context, import, url); });
  }
}

void CheckCreateHiveTable(const Arguments& arguments) { CheckImportFlags(AsHiveImport(arguments)); }

void RunCreateHiveTable(Context& context, const Arguments& arguments) {
  const Arguments import = AsHiveImport(arguments);
  const mysql::JdbcUrl url = SignIn(context, import);
  mysql::JdbcSession session(url.address);
  ImportSource source(session, url, import);
  const HiveTarget target = HiveTargetOf(context.warehouse(), import);
  if (!target.kept) {
    FitToTarget(import, target, source.typing);
    Narrow(source.read.selection, "1 = 0");
    LogWarnings(ImportTyped(context, target.request, source, std::nullopt).notes);
  }
  LogInfo("hive.HiveImport", "Hive import complete.");
}

void CheckCodegen(const Arguments& arguments) {
  ServerOf(arguments);
  OutputDialect(arguments);
  SelectionOf(arguments);
  arguments.RefuseWith("query", {"table"});
  if (!arguments.Has("query")) arguments.Required("table");
}

void RunCodegen(Context& context, const Arguments& arguments) {
  const mysql::JdbcUrl url = SignIn(context, arguments);
  mysql::JdbcSession session(url.address);
  SaveClass(arguments, session, ImportSource(session, url, arguments).typing.columns);
  LogWarning("No Java is generated. The columns are recorded for 'sqoop merge'.");
}

void CheckMerge(const Arguments& arguments) {
  for (const char* flag : {"new-data", "onto", "target-dir", "merge-key"}) arguments.Required(flag);
}

void RunMerge(Context& context, const Arguments& arguments) {
  MergeRequest request{.new_data = HadoopPath(arguments, arguments.Get("new-data")),
                       .onto = HadoopPath(arguments, arguments.Get("onto")),
                       .target = HadoopPath(arguments, arguments.Get("target-dir")),
                       .layout = {.key = BareColumn(arguments.Get("merge-key")),
                                  .format = FolderFormatOf(arguments)}};
  if (const auto saved = SavedArguments::Classes().Find(arguments.Get("class-name"))) {
    request.layout.names = saved->extra;
    request.layout.comparison = RecordedKeyComparison(*saved, request.layout.key);
    request.layout.format.dialect = OutputDialect(*saved);
  }
  LogInfo("tool.MergeTool",
          fmt::format("Wrote {} records.", MergeFolders(context.warehouse(), request)));
}

}  // namespace forage::sqoop
