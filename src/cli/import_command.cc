#include <fmt/format.h>
#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <charconv>
#include <chrono>

#include "base/console.h"
#include "base/text.h"
#include "cli/commands.h"
#include "connectors/mysql/credentials.h"
#include "transfer/import.h"

namespace forage {
namespace {

struct ImportArguments {
  std::string source;
  std::string table;
  std::vector<std::string> partition_by;
  std::string format;
  std::string mode = "create";
  std::string query;
  std::string where;
  std::string columns;
  std::string time_zone;
  std::string max_rate;
  int read_timeout_seconds = 600;
  std::string password_file;
  mysql::ClientOptions client_options;
  bool force = false;
  bool is_quiet = false;
  bool as_json = false;
};

// An unset shell variable must not turn a partial import into a whole one.
CLI::Option* AddText(CLI::App& command, const std::string& flag, std::string& value,
                     const std::string& kind, const std::string& help) {
  const auto refuse_empty = [](const std::string& text) -> std::string {
    return Trim(text).empty() ? "the value is empty, perhaps from an unset variable" : "";
  };
  return command.add_option(flag, value, help)->type_name(kind)->check(refuse_empty);
}

mysql::RateLimit ParseRate(const std::string& text) {
  static const std::map<std::string, mysql::RateLimit> units = {
      {"", {1}},           {"k", {1e3}},        {"m", {1e6}},       {"b", {1, true}},
      {"kb", {1e3, true}}, {"mb", {1e6, true}}, {"gb", {1e9, true}}};
  double number = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  const auto unit = units.find(ReplaceAll(ToLower(Trim(end)), "/s", ""));
  if (unit == units.end() || !(number * unit->second.per_second >= 1)) {
    throw UsageError(
        {.cause = "--max-rate " + Quoted(text) + " is not a rate of at least 1 a second",
         .fix = "give rows, as in 50000, or bytes, as in 20MB"});
  }
  return {number * unit->second.per_second, unit->second.counts_bytes};
}

mysql::Address SourceAddress(const ImportArguments& arguments) {
  const std::string scheme = ToLower(arguments.source.substr(0, arguments.source.find("://")));
  if (scheme == "http" || scheme == "https" || scheme == "kafka" || scheme == "file") {
    throw UsageError({.cause = "importing from " + scheme + ":// is not supported",
                      .fix = "give a mysql:// URL"});
  }
  mysql::ClientOptions flags = arguments.client_options;
  if (!arguments.password_file.empty())
    flags["password"] = mysql::ReadPasswordFile(arguments.password_file);
  mysql::Address address = mysql::ParseAddress(arguments.source, flags, mysql::UserDefaults());
  address.read_timeout = std::chrono::seconds(arguments.read_timeout_seconds);
  if (arguments.query.empty() && (address.database.empty() || address.table.empty())) {
    throw UsageError({.place = "the MySQL URL",
                      .cause = "it names no table",
                      .fix = "end it with /DATABASE/TABLE, or give --query"});
  }
  return address;
}

TableName TargetName(const std::string& text) {
  try {
    return TableName::Parse(text);
  } catch (const Error& error) {
    throw UsageError(error.text());
  }
}

ImportRequest BuildImportRequest(const ImportArguments& arguments) {
  ImportRequest request{.target = TargetName(arguments.table),
                        .force = arguments.force,
                        .shows_progress = !arguments.is_quiet};
  request.source = {.address = SourceAddress(arguments),
                    .selection = {.query = arguments.query, .where = arguments.where},
                    .time_zone = arguments.time_zone};
  if (!arguments.columns.empty()) {
    for (const std::string& name : Split(arguments.columns, ',')) {
      request.source.selection.columns.push_back(WithoutBackticks(Trim(name)));
    }
  }
  if (!arguments.max_rate.empty()) request.source.rate_limit = ParseRate(arguments.max_rate);
  for (const std::string& text : arguments.partition_by) {
    request.shape.partition_by.push_back(PartitionSpec::Parse(text));
  }
  for (const FileFormat format : {FileFormat::kText, FileFormat::kParquet, FileFormat::kOrc}) {
    if (arguments.format == FormatName(format)) request.shape.format = format;
  }
  request.shape.has_chosen_columns = !arguments.query.empty() || !arguments.columns.empty();
  if (arguments.mode == "append") request.mode = ImportMode::kAppend;
  if (arguments.mode == "overwrite") request.mode = ImportMode::kOverwrite;
  return request;
}

void PrintImportSummary(const ImportSummary& summary, const ImportArguments& arguments,
                        double seconds) {
  const CommitSummary& written = summary.written;
  const std::string_view format = FormatName(summary.table.format.Kind());
  for (const std::string& note : written.notes) PrintMessage(note);
  if (arguments.as_json) {
    const nlohmann::ordered_json json = {{"table", summary.table.name.ToString()},
                                         {"mode", arguments.mode},
                                         {"format", format},
                                         {"location", summary.table.location.ToString()},
                                         {"rows", written.rows},
                                         {"partitions", written.partitions},
                                         {"files", written.files},
                                         {"bytes", written.bytes},
                                         {"zero_dates", summary.zero_dates},
                                         {"seconds", std::round(seconds * 1000) / 1000},
                                         {"notes", written.notes}};
    // Not PrintResult(), whose failure would end a committed import with another code than 0.
    std::puts(json.dump().c_str());
  } else if (!arguments.is_quiet) {
    PrintMessage(fmt::format(
        "Imported {} into {} in {:.1f} s ({} rows/s): {}{}, {} of {}.",
        Counted(written.rows, "row"), summary.table.name.ToString(), seconds,
        WithThousands(static_cast<std::int64_t>(static_cast<double>(written.rows) / seconds)),
        summary.table.partition_columns.empty() ? ""
                                                : Counted(written.partitions, "partition") + ", ",
        Counted(written.files, "file"), HumanBytes(written.bytes), format));
  }
}

void RunImport(const ImportArguments& arguments) {
  const auto start = std::chrono::steady_clock::now();
  const ImportRequest request = BuildImportRequest(arguments);
  Warehouse warehouse(LoadSettings());
  const ImportSummary summary = Import(warehouse, request);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  PrintImportSummary(summary, arguments, elapsed.count());
}

void AddConnectionOptions(CLI::App& command, ImportArguments& arguments) {
  constexpr const char* kGroup = "CONNECTION";
  AddText(command, "--password-file", arguments.password_file, "FILE",
          "Read the password from a file")
      ->group(kGroup);
  for (const auto& [name, kind, help] : std::initializer_list<std::array<std::string, 3>>{
           {"socket", "FILE", "Connect through a Unix socket"},
           {"ssl-mode", "MODE",
            "DISABLED, PREFERRED (the default), REQUIRED, VERIFY_CA or VERIFY_IDENTITY"},
           {"ssl-ca", "FILE", "The certificate of the server's authority"},
           {"ssl-cert", "FILE", "The client's certificate"},
           {"ssl-key", "FILE", "The client's key"}}) {
    command
        .add_option_function<std::string>(
            "--" + name,
            [&arguments, name](const std::string& value) {
              arguments.client_options[name] = value;
            },
            help)
        ->type_name(kind)
        ->group(kGroup);
  }
  AddText(command, "--max-rate", arguments.max_rate, "RATE",
          "At most this many rows a second, or bytes as in 20MB")
      ->group(kGroup);
  command
      .add_option("--read-timeout", arguments.read_timeout_seconds,
                  "Give up on a server this long silent (600)")
      ->check(CLI::Range(1, 604800).description(""))
      ->type_name("SECONDS")
      ->group(kGroup);
  AddText(command, "--time-zone", arguments.time_zone, "ZONE",
          "Show TIMESTAMP values in this zone, not the server's")
      ->group(kGroup);
}

}  // namespace

void AddImportCommand(CLI::App& app) {
  const auto arguments = std::make_shared<ImportArguments>();
  CLI::App& command =
      *app.add_subcommand("import", "Copy a MySQL table or query into a Hive table");
  command.add_option("source", arguments->source, "mysql://USER@HOST:PORT/DATABASE/TABLE")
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
  CLI::Option* query =
      AddText(command, "--query", arguments->query, "SQL", "Import this SELECT's rows");
  AddText(command, "--where", arguments->where, "SQL", "Only the rows that match")->excludes(query);
  AddText(command, "--columns", arguments->columns, "A,B", "Only these columns")->excludes(query);
  command.add_flag(
      "--force", arguments->force,
      "Allow an overwrite with --where or with no rows, or a new partition expression");
  command.add_flag("-q,--quiet", arguments->is_quiet, "Show no progress and no summary");
  command.add_flag("--json", arguments->as_json, "Print the summary as JSON");
  AddConnectionOptions(command, *arguments);
  command.callback([arguments] { RunImport(*arguments); });
}

}  // namespace forage
