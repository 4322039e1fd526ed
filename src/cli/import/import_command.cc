#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <chrono>

#include "base/console.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/import/database_arguments.h"
#include "cli/import/mysql_arguments.h"
#include "cli/import/physical_arguments.h"
#include "cli/import/source_choice.h"
#include "cli/kafka/kafka_arguments.h"
#include "cli/pipeline/step_commands.h"
#include "cli/records/record_arguments.h"
#include "transfer/import/import.h"

namespace forage {
namespace {

struct ImportArguments {
  std::string source;
  std::string table;
  std::vector<std::string> partition_by;
  std::string format;
  std::string mode;
  std::string replace_where;
  Increment increment;
  std::string key;
  bool merges = false;
  bool keeps_versions = false;
  std::vector<std::string> renames;
  bool keeps_columns = false;
  MysqlArguments mysql;
  DatabaseArguments database;
  RecordArguments records;
  KafkaArguments kafka;
  std::string once;
  bool force = false;
  bool is_quiet = false;
  bool as_json = false;
};

std::map<std::string, std::string> ParseRenames(const std::vector<std::string>& texts) {
  std::map<std::string, std::string> renames;
  for (const std::string& text : texts) {
    const std::vector<std::string> names = ColumnList(ReplaceAll(ToLower(text), "=", ","));
    if (names.size() != 2 || names[0].empty() || names[1].empty() ||
        text.find('=') == std::string::npos) {
      throw UsageError({.cause = "--rename " + Quoted(text) + " is not OLD=NEW"});
    }
    renames[names[0]] = names[1];
  }
  return renames;
}

bool IsFromKafka(const ImportArguments& arguments) { return SchemeOf(arguments.source) == "kafka"; }

std::string_view ModeName(const ImportArguments& arguments) {
  if (!arguments.mode.empty()) return arguments.mode;
  const bool adds = !arguments.increment.column.empty() || !arguments.key.empty() ||
                    !arguments.replace_where.empty() || IsFromKafka(arguments);
  return adds ? "append" : "create";
}

ImportRequest RequestWithoutSource(const ImportArguments& arguments) {
  ImportRequest request{.target = TableArgument(arguments.table),
                        .consent = {ParseRenames(arguments.renames), arguments.keeps_columns},
                        .replace_where = arguments.replace_where,
                        .key = ColumnList(arguments.key),
                        .force = arguments.force,
                        .once = arguments.once,
                        .shows_progress = !arguments.is_quiet};
  for (const std::string& text : arguments.partition_by) {
    request.shape.partition_by.push_back(PartitionSpec::Parse(text));
  }
  for (const FileFormat format : {FileFormat::kText, FileFormat::kParquet, FileFormat::kOrc}) {
    if (arguments.format == FormatName(format)) request.shape.format = format;
  }
  if (ModeName(arguments) == "append") request.mode = ImportMode::kAppend;
  if (ModeName(arguments) == "overwrite") request.mode = ImportMode::kOverwrite;
  if (arguments.increment.column.empty()) return request;
  request.increment = arguments.increment;
  if (!arguments.keeps_versions) request.increment->changed_rows.reset();
  if (arguments.merges) request.increment->changed_rows = ChangedRows::kMerge;
  return request;
}

ImportRequest BuildImportRequest(const CLI::App& command, const ImportArguments& arguments) {
  ImportRequest request = RequestWithoutSource(arguments);
  RefuseGroup(command, kKafkaGroup, "a source other than Kafka");
  ChooseSource(command, arguments.source, arguments.mysql, arguments.records, request);
  CheckImportRequest(request);
  return request;
}

KafkaRequest BuildKafkaRequest(const CLI::App& command, const ImportArguments& arguments) {
  return KafkaRequestFor(command, arguments.source, arguments.kafka, arguments.records,
                         arguments.mysql.columns, RequestWithoutSource(arguments));
}

void CheckImportStep(const CLI::App& command, const ImportArguments& arguments) {
  if (arguments.kafka.follows) {
    throw UsageError({.cause = "a step with 'follow' would never end",
                      .fix = "leave it out, and each run takes the messages that have come since"});
  }
  if (IsFromKafka(arguments)) {
    BuildKafkaRequest(command, arguments);
  } else {
    DatabaseRequestFor(BuildImportRequest(command, arguments), arguments.table, arguments.database);
  }
}

void PrintImportJson(const ImportSummary& summary, const ImportArguments& arguments,
                     double seconds) {
  const CommitSummary& written = summary.written;
  nlohmann::ordered_json json = {{"table", summary.table.name.ToString()},
                                 {"mode", ModeName(arguments)},
                                 {"format", FormatName(summary.table.format.Kind())},
                                 {"location", summary.table.location.ToString()},
                                 {"rows", written.rows},
                                 {"partitions", written.partitions},
                                 {"files", written.files},
                                 {"bytes", written.bytes},
                                 {"zero_dates", summary.zero_dates},
                                 {"seconds", std::round(seconds * 1000) / 1000},
                                 {"notes", written.notes}};
  if (!summary.key.empty()) {
    json.update({{"key", summary.key},
                 {"replaced", summary.replaced_rows},
                 {"deleted", summary.deleted_rows}});
  }
  if (!summary.replaced_partitions.empty())
    json["replaced_partitions"] = summary.replaced_partitions;
  if (summary.bookmark) json["bookmark"] = *summary.bookmark;
  PrintCommitted(json.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace));
}

void PrintImportSummary(const ImportSummary& summary, double seconds) {
  const CommitSummary& written = summary.written;
  std::string line = fmt::format(
      "Imported {} into {} in {:.1f} s ({} rows/s): {}{}, {} of {}.", Counted(written.rows, "row"),
      summary.table.name.ToString(), seconds,
      WithThousands(static_cast<std::int64_t>(static_cast<double>(written.rows) / seconds)),
      summary.table.partition_columns.empty() ? ""
                                              : Counted(written.partitions, "partition") + ", ",
      Counted(written.files, "file"), HumanBytes(written.bytes),
      FormatName(summary.table.format.Kind()));
  if (summary.bookmark && written.rows == 0)
    line = fmt::format("No new rows for {}.", summary.table.name.ToString());
  if (summary.replaced_rows > 0)
    line += fmt::format(" Replaced {}.", Counted(summary.replaced_rows, "row"));
  if (const std::vector<std::string>& names = summary.replaced_partitions; !names.empty()) {
    line +=
        fmt::format(" Replaced {}.", names.size() == 1 ? "the partition " + names[0]
                                                       : Counted(std::ssize(names), "partition"));
  }
  if (summary.deleted_rows > 0)
    line += fmt::format(" Deleted {}.", Counted(summary.deleted_rows, "row"));
  if (summary.bookmark) line += fmt::format(" The bookmark is at {}.", *summary.bookmark);
  PrintMessage(line);
}

void RunImport(const CLI::App& command, const ImportArguments& arguments) {
  if (IsFromKafka(arguments)) {
    return RunKafkaImport(BuildKafkaRequest(command, arguments), arguments.kafka, arguments.as_json,
                          arguments.is_quiet);
  }
  const auto start = std::chrono::steady_clock::now();
  const ImportRequest request = BuildImportRequest(command, arguments);
  if (const auto whole = DatabaseRequestFor(request, arguments.table, arguments.database)) {
    return RunDatabaseImport(*whole, arguments.as_json, arguments.is_quiet);
  }
  Warehouse warehouse(LoadSettings());
  try {
    const ImportSummary summary = Import(warehouse, request);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    for (const std::string& note : summary.written.notes) PrintMessage(note);
    if (arguments.as_json) {
      PrintImportJson(summary, arguments, elapsed.count());
    } else if (!arguments.is_quiet) {
      PrintImportSummary(summary, elapsed.count());
    }
  } catch (const AlreadyCommitted&) {
    ReportAlreadyCommitted(arguments.as_json);
  }
}

void AddSyncOptions(CLI::App& command, ImportArguments& arguments) {
  CLI::Option* incremental =
      AddText(command, "--incremental", arguments.increment.column, "COLUMN",
              "Take only the rows that are new, by an integer or a time that grows")
          ->group(kSyncGroup);
  AddText(command, "--lookback", arguments.increment.lookback, "SPAN",
          "Look again this far below the bookmark (10000, 2h, or 1d for a date)")
      ->needs(incremental)
      ->group(kSyncGroup);
  command
      .add_flag("--merge", arguments.merges,
                "Replace a changed row by the source's own key (the default for a new table)")
      ->needs(incremental)
      ->group(kSyncGroup);
  command
      .add_flag("--deletes", arguments.increment.deletes,
                "Also remove the rows whose key is gone from the source")
      ->needs(incremental)
      ->group(kSyncGroup);
  command
      .add_flag("--keep-versions", arguments.keeps_versions,
                "Add a changed row beside its old versions")
      ->needs(incremental)
      ->excludes("--merge", "--deletes", "--key")
      ->group(kSyncGroup);
  command.add_option("--rename", arguments.renames, "The source has renamed a column; repeats")
      ->allow_extra_args(false)
      ->type_name("OLD=NEW")
      ->group(kSyncGroup);
  command
      .add_flag("--keep-columns", arguments.keeps_columns,
                "Keep the columns that the source has dropped or narrowed")
      ->group(kSyncGroup);
}

}  // namespace

void AddImportCommand(CLI::App& app) {
  const auto arguments = std::make_shared<ImportArguments>();
  CLI::App& command = *app.add_subcommand(
      "import", "Copy rows from MySQL, Kafka, a web API or files into a Hive table");
  command
      .add_option("source", arguments->source,
                  "mysql://USER@HOST:PORT/DATABASE/TABLE, kafka://HOST:PORT/TOPIC, https://..., or "
                  "a file or glob")
      ->required();
  command.add_option("table", arguments->table, "[DATABASE.]TABLE")->required();
  command
      .add_option("--partition-by", arguments->partition_by,
                  "A column, or NAME=HIVEQL as in \"month=date_format(created,'yyyyMM')\"; repeats")
      ->allow_extra_args(false)
      ->type_name("SPEC");
  command.add_option("--format", arguments->format, "Of a new table (parquet)")
      ->transform(CLI::IsMember({"parquet", "orc", "text"}, CLI::ignore_case));
  command
      .add_option("--mode", arguments->mode, "create (the default) refuses a table that holds rows")
      ->transform(CLI::IsMember({"create", "append", "overwrite"}, CLI::ignore_case));
  AddText(command, "--replace-where", arguments->replace_where, "HIVEQL",
          "Replace the table's rows that match");
  AddText(command, "--key", arguments->key, "A,B",
          "A row replaces the table's row with the same values in these");
  command.add_flag(
      "--force", arguments->force,
      "Allow replacing rows with none, an overwrite with --where, or a new partition expression");
  command.add_flag("-q,--quiet", arguments->is_quiet, "Show no progress and no summary");
  command.add_flag("--json", arguments->as_json, "Print the summary as JSON");
  AddOnceOption(command, arguments->once);
  AddMysqlOptions(command, arguments->mysql);
  command.get_option("--columns")->group(command.get_option("--key")->get_group());
  AddSyncOptions(command, *arguments);
  AddPhysicalOptions(command, arguments->mysql);
  AddDatabaseOptions(command, arguments->database);
  AddRecordOptions(command, arguments->records);
  AddKafkaOptions(command, arguments->kafka);
  AddStepCheck(command, [&command, arguments] { CheckImportStep(command, *arguments); });
  command.callback([&command, arguments] { RunImport(command, *arguments); });
}

}  // namespace forage
