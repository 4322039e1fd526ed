#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <chrono>
#include <variant>

#include "base/console.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/export/hbase_arguments.h"
#include "cli/pipeline/step_commands.h"
#include "cli/records/file_arguments.h"
#include "hiveql/syntax/parser.h"
#include "transfer/export/export.h"

namespace forage {
namespace {

constexpr const char* kToMysqlGroup = "TO MYSQL";

struct ExportArguments {
  std::string table;  // When it is left out this holds the target, until WithEndsInPlace().
  std::string target;
  std::string query;
  std::string where;
  std::string columns;
  std::string mode;
  std::string replace_where;
  std::string key;
  ConnectionArguments connection;
  FileExportArguments file;
  HBaseArguments hbase;
  std::string once;
  bool force = false;
  bool avoids_xa = false;
  bool is_quiet = false;
  bool as_json = false;
};

using ExportDestination = std::variant<ExportRequest, FileExport, HBaseExport>;

struct ExportJob {
  hiveql::Query query;
  std::string database{kDefaultDatabase};
  ExportDestination target;
};

mysql::WriteRequest MysqlTarget(const std::string& url, const ExportArguments& arguments) {
  mysql::WriteRequest request{.address = MysqlAddress(url, arguments.connection),
                              .replace_where = arguments.replace_where,
                              .key = ColumnList(arguments.key),
                              .time_zone = arguments.connection.time_zone,
                              .force = arguments.force,
                              .allows_xa = !arguments.avoids_xa};
  if (arguments.mode == "overwrite") request.mode = mysql::WriteMode::kOverwrite;
  if (arguments.mode == "upsert") request.mode = mysql::WriteMode::kUpsert;
  if (request.address.database.empty() || request.address.table.empty()) {
    throw UsageError({"the MySQL URL", "it names no table", "end it with /DATABASE/TABLE"});
  }
  if (request.address.HasWildcards()) {
    throw UsageError({"the MySQL URL", "an export goes to one table, but * stands for many",
                      "name the table, and write %2A for a * in its name"});
  }
  if (!request.replace_where.empty() && request.mode != mysql::WriteMode::kAppend) {
    throw UsageError({.cause = "--replace-where does not go with --mode " + arguments.mode,
                      .fix = "leave out --mode to replace only the rows that match"});
  }
  if (!request.key.empty() && request.mode != mysql::WriteMode::kUpsert) {
    throw UsageError({.cause = "--key is the key of an upsert", .fix = "add --mode upsert"});
  }
  if (request.mode == mysql::WriteMode::kOverwrite && !arguments.where.empty() && !request.force) {
    throw UsageError(
        {.cause = "--mode overwrite replaces the whole table, not only the rows that --where picks",
         .fix = "use --replace-where in its place, or add --force if that is meant"});
  }
  return request;
}

HBaseExport HBaseDestination(const CLI::App& command, const ExportArguments& arguments) {
  for (const char* group : {kToMysqlGroup, kConnectionGroup, kFileExportGroup})
    RefuseGroup(command, group, "HBase");
  if (!arguments.hbase.from_hfiles.empty()) RefuseGroup(command, kToHBaseGroup, "--from-hfiles");
  if (!arguments.mode.empty() && arguments.mode != "append") {
    throw UsageError({.cause = fmt::format("--mode {} does not apply to HBase", arguments.mode),
                      .fix = "leave it out: a load adds rows, and replaces the cells that it has"});
  }
  HBaseExport job = HBaseExportFor(arguments.target, arguments.key, arguments.hbase);
  job.column_count = ColumnList(arguments.columns).size();
  job.once = arguments.once;
  job.load.shows_progress = !arguments.is_quiet;
  return job;
}

ExportDestination ExportTarget(const CLI::App& command, const ExportArguments& arguments) {
  const std::string& target = arguments.target;
  const std::string scheme = SchemeOf(target);
  if (scheme == "hbase" || target.empty()) return HBaseDestination(command, arguments);
  if (scheme.empty() || scheme == "file") {
    for (const char* group : {kToMysqlGroup, kConnectionGroup, kToHBaseGroup, kAdoptGroup})
      RefuseGroup(command, group, "a file");
    if (!arguments.key.empty())
      throw UsageError({.cause = "--key does not apply to a file", .fix = "leave it out"});
    if (!arguments.mode.empty() && arguments.mode != "overwrite") {
      throw UsageError({.cause = fmt::format("--mode {} does not apply to a file", arguments.mode),
                        .fix = "export to a new file, or use --mode overwrite"});
    }
    return FileExportFor(target, arguments.file, arguments.mode == "overwrite");
  }
  if (scheme != "mysql" && scheme != "mariadb") {
    throw UsageError(
        {.cause = fmt::format("exporting to {}:// is not supported", Printable(scheme)),
         .fix = "give a mysql:// or hbase:// URL, or a file"});
  }
  for (const char* group : {kFileExportGroup, kToHBaseGroup, kAdoptGroup})
    RefuseGroup(command, group, "MySQL");
  return ExportRequest{
      .target = MysqlTarget(target, arguments),
      .source_identity =
          Join({arguments.table, arguments.columns, arguments.where, arguments.query}, "\n"),
      .once = arguments.once,
      .shows_progress = !arguments.is_quiet};
}

// A lone argument is the target, unless it has to be the table.
ExportArguments WithEndsInPlace(ExportArguments arguments) {
  const bool adopts = !arguments.hbase.from_hfiles.empty();
  const bool needs_table = arguments.query.empty() && !adopts;
  const bool needs_target = arguments.hbase.hfiles.empty();
  if (arguments.target.empty() && !needs_table &&
      (needs_target || !SchemeOf(arguments.table).empty()))
    std::swap(arguments.table, arguments.target);
  const bool names_rows =
      !(arguments.table + arguments.query + arguments.where + arguments.columns + arguments.key)
           .empty();
  if (adopts && (arguments.target.empty() || names_rows)) {
    throw UsageError({.cause = "--from-hfiles takes a target, and no table, query or key",
                      .fix = "write forage export --from-hfiles DIR hbase://HOST/TABLE"});
  }
  if (!SchemeOf(arguments.table).empty() || (needs_table && arguments.table.empty()) ||
      (needs_target && arguments.target.empty())) {
    throw UsageError(
        {.cause = "export takes a table of the warehouse, and then its target",
         .fix = "write forage export TABLE TARGET, or forage export --query SQL TARGET"});
  }
  return arguments;
}

ExportJob BuildExportJob(const CLI::App& command, const ExportArguments& given) {
  const ExportArguments arguments = WithEndsInPlace(given);
  ExportJob job{.target = ExportTarget(command, arguments)};
  if (!arguments.table.empty()) {
    const TableName table = TableArgument(arguments.table);
    job.database = table.database;
    job.query = TableQuery(table, ColumnList(arguments.columns), arguments.where);
  }
  if (!arguments.query.empty()) {
    const std::string text =
        arguments.query.substr(0, arguments.query.find_last_not_of("; \t\r\n") + 1);
    job.query = hiveql::ParseQueryText({.text = text, .name = "--query"});
  }
  return job;
}

// What was done, as the fields of --json and as the end of a sentence.
struct ExportReport {
  nlohmann::ordered_json fields;
  std::string details;
  std::vector<std::string> notes;
};

ExportReport HBaseReport(const HBaseSummary& summary, bool adopts) {
  std::vector<std::string> split_keys(summary.split_keys.size());
  std::ranges::transform(summary.split_keys, split_keys.begin(), hbase::KeyText);
  ExportReport report{
      {{"target", summary.target},
       {"cells", summary.cells},
       {"files", summary.files},
       {"bytes", summary.bytes},
       {"created", summary.created_table}},
      fmt::format(": {}{} of {}{}",
                  adopts ? "" : Counted(std::ssize(summary.region_rows), "region") + ", ",
                  Counted(summary.files, "HFile"), HumanBytes(summary.bytes),
                  summary.created_table ? ", and created the table" : ""),
      summary.notes};
  if (!adopts) {
    report.fields.update({{"rows", summary.rows},
                          {"dropped_rows", summary.dropped_rows},
                          {"split_keys", split_keys},
                          {"region_rows", summary.region_rows}});
  }
  return report;
}

ExportReport RunJob(Warehouse& warehouse, const ExportJob& job, const ExportArguments& arguments) {
  if (const auto* load = std::get_if<HBaseExport>(&job.target)) {
    return HBaseReport(ExportToHBase(warehouse, job.query, job.database, *load),
                       !load->finished_folder.empty());
  }
  if (const auto* file = std::get_if<FileExport>(&job.target)) {
    const CommitSummary summary = ExportToFile(warehouse, job.query, job.database, *file,
                                               arguments.once, !arguments.is_quiet);
    return {{{"target", file->path.absolute()}, {"rows", summary.rows}, {"bytes", summary.bytes}},
            ": " + HumanBytes(summary.bytes),
            summary.notes};
  }
  ExportRequest request = std::get<ExportRequest>(job.target);
  request.target.lock_timeout = warehouse.settings().lock_timeout;
  const ExportSummary summary = ExportQuery(warehouse, job.query, job.database, request);
  return {{{"target", request.target.address.ToString()},
           {"mode", arguments.mode.empty() ? "append" : arguments.mode},
           {"rows", summary.rows},
           {"replaced_rows", summary.replaced_rows},
           {"created", summary.created_table}},
          summary.created_table       ? ", and created the table"
          : summary.replaced_rows > 0 ? ", in place of " + Counted(summary.replaced_rows, "row")
                                      : "",
          summary.notes};
}

void RunExport(const CLI::App& command, const ExportArguments& arguments) {
  const auto start = std::chrono::steady_clock::now();
  ExportReport report;
  bool is_skipped = false;
  const ExportJob job = BuildExportJob(command, arguments);
  WithLittleMemory(LoadSettings(), [&](Warehouse& warehouse) {
    try {
      report = RunJob(warehouse, job, arguments);
    } catch (const AlreadyCommitted&) {  // Caught in here, so that the run counts as ended well.
      is_skipped = true;
    }
  });
  if (is_skipped) return ReportAlreadyCommitted(arguments.as_json);
  const double seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  for (const std::string& note : report.notes) PrintMessage(note);
  if (arguments.as_json) {
    report.fields["seconds"] = std::round(seconds * 1000) / 1000;
    report.fields["notes"] = report.notes;
    PrintCommitted(report.fields.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  } else if (!arguments.is_quiet) {
    const std::string unit = report.fields.contains("rows") ? "row" : "cell";
    const std::int64_t rows = report.fields[unit + 's'];
    PrintMessage(
        fmt::format("Exported {} to {} in {:.1f} s ({} {}s/s){}.", Counted(rows, unit),
                    report.fields["target"].get<std::string>(), seconds,
                    WithThousands(static_cast<std::int64_t>(static_cast<double>(rows) / seconds)),
                    unit, report.details));
  }
}

}  // namespace

void AddExportCommand(CLI::App& app) {
  const auto arguments = std::make_shared<ExportArguments>();
  CLI::App& command =
      *app.add_subcommand("export", "Copy a Hive table or query to MySQL, HBase or a file");
  AddText(command, "table", arguments->table, "TEXT", "[DATABASE.]TABLE");
  AddText(command, "target", arguments->target, "TEXT",
          "mysql://USER@HOST:PORT/DATABASE/TABLE, hbase://HOST/[NAMESPACE:]TABLE, or a file");
  CLI::Option* query = AddText(command, "--query", arguments->query, "HIVEQL",
                               "Export this SELECT's rows; TABLE may then be left out");
  AddText(command, "--where", arguments->where, "HIVEQL", "Only the rows that match")
      ->excludes(query);
  AddText(command, "--columns", arguments->columns, "A,B", "Only these columns")->excludes(query);
  command
      .add_option("--mode", arguments->mode, "append (the default); a file is new, or overwritten")
      ->transform(CLI::IsMember({"append", "overwrite", "upsert"}, CLI::ignore_case));
  AddText(command, "--key", arguments->key, "KEY",
          "HBase's row key: a column or a HiveQL expression; or the columns A,B of an upsert");
  command.add_flag("-q,--quiet", arguments->is_quiet, "Show no progress and no summary");
  command.add_flag("--json", arguments->as_json, "Print the summary as JSON");
  AddOnceOption(command, arguments->once);
  AddText(command, "--replace-where", arguments->replace_where, "SQL",
          "Replace the target's rows that match this MySQL condition")
      ->group(kToMysqlGroup);
  command
      .add_flag("--force", arguments->force,
                "Allow an overwrite with --where or with no rows, or a table that cannot roll back")
      ->group(kToMysqlGroup);
  command
      .add_flag("--no-xa", arguments->avoids_xa,
                "Commit a --once append without XA, which stops a replica that filters the table")
      ->group(kToMysqlGroup);
  AddConnectionOptions(command, arguments->connection);
  AddFileExportOptions(command, arguments->file);
  AddHBaseOptions(command, arguments->hbase);
  AddStepCheck(command, [&command, arguments] { BuildExportJob(command, *arguments); });
  command.callback([&command, arguments] { RunExport(command, *arguments); });
}

}  // namespace forage
