#include "cli/records/record_arguments.h"

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "cli/records/file_arguments.h"
#include "types/time_zone.h"

namespace forage {
namespace {

constexpr const char* kLinesFormat = "lines";
constexpr const char* kMysqlFormat = "mysql";

Column AskedColumn(const std::string& text) {
  const std::string place = "--type " + Quoted(text);
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos)
    throw UsageError({place, "it has no '='", "write it as NAME=TYPE"});
  try {
    return {WithoutBackticks(Trim(text.substr(0, equals))), ParseHiveType(text.substr(equals + 1))};
  } catch (const Error& error) {
    throw UsageError(error.At(place).text());
  }
}

Spelling SpellingFor(const RecordArguments& arguments) {
  if (!arguments.zone.empty() && !TimeZone::Find(arguments.zone)) {
    throw UsageError({.cause = "there is no time zone " + Quoted(arguments.zone),
                      .fix = "name one such as UTC or Asia/Shanghai"});
  }
  Spelling spelling{.decimal_mark = arguments.decimal_mark[0], .zone = arguments.zone};
  if (arguments.date_order == "dmy") spelling.date_order = DateOrder::kDayFirst;
  if (arguments.date_order == "mdy") spelling.date_order = DateOrder::kMonthFirst;
  return spelling;
}

// What a pair of opposite flags says.
std::optional<bool> StatedBy(bool yes, bool no) {
  return yes || no ? std::optional(yes) : std::nullopt;
}

RecordOptions OptionsOfAnySource(const RecordArguments& arguments) {
  RecordOptions options{
      .format = FindRecordFormat(arguments.format),
      .encoding = arguments.encoding,
      .null_texts = arguments.null_texts,
      .spelling = SpellingFor(arguments),
      .records_path = ParseJsonPath(arguments.records),
      .skipped_lines = arguments.skip_lines,
      .footer_rows = arguments.skip_footer,
      .has_header = StatedBy(arguments.has_header, arguments.no_header),
      .has_quotes = StatedBy(arguments.quotes, arguments.no_quotes),
      .keeps_empty_rows = StatedBy(arguments.keep_empty_rows, arguments.skip_empty_rows)};
  if (EqualsIgnoreCase(arguments.format, kLinesFormat)) options.layout = RecordLayout::kLines;
  if (EqualsIgnoreCase(arguments.format, kMysqlFormat)) options.layout = RecordLayout::kMysql;
  if (options.layout != RecordLayout::kCsv) options.format = RecordFormat::kTsv;
  if (!arguments.delimiter.empty()) options.delimiter = DelimiterArgument(arguments.delimiter);
  if (!arguments.line_end.empty()) options.line_end = arguments.line_end == "lf" ? "\n" : "\r\n";
  return options;
}

// Whether --next or --total names a place in the JSON around the records.
bool LooksBesideRecords(const std::string& path) {
  const JsonPath steps = ParseJsonPath(path);
  return !steps.empty() && steps[0] != "-1" && !path.starts_with(http::kHeaderMark);
}

}  // namespace

void AddRecordOptions(CLI::App& command, RecordArguments& arguments) {
  for (CLI::Option* option : {
           AddText(command, "--records", arguments.records, "PATH",
                   "Where the records are in the JSON, as in data.items"),
           AddRecordFormat(command, "--source-format", arguments.format,
                           "csv, tsv, json, jsonl, parquet or orc (by name and content), lines, or "
                           "mysql for the text of INTO OUTFILE; for Kafka, "
                           "json (the default), csv, tsv or raw",
                           {kLinesFormat, kMysqlFormat, kRawFormat}),
           AddText(command, "--encoding", arguments.encoding, "NAME", "Such as GBK (UTF-8)"),
           command.add_option("--type", arguments.types, "Instead of the inferred type; repeats")
               ->allow_extra_args(false)
               ->type_name("NAME=TYPE"),
           command
               .add_option("--null", arguments.null_texts, "Stands for NULL, as NA may; repeats")
               ->allow_extra_args(false),
           command.add_option("--date-order", arguments.date_order, "Of dates such as 01/02/2024")
               ->transform(CLI::IsMember({"dmy", "mdy"}, CLI::ignore_case)),
           command
               .add_option("--decimal-mark", arguments.decimal_mark,
                           "'.' for numbers such as 1,234.5, or ',' for 1.234,5")
               ->type_name("CHAR")
               ->check(CLI::IsMember({".", ","}).description("")),
           AddText(command, "--to-zone", arguments.zone, "ZONE",
                   "Convert times that have a zone to this one"),
           command
               .add_option("--delimiter", arguments.delimiter, "Between CSV's fields (detected)")
               ->type_name("TEXT"),
           command.add_option("--skip-lines", arguments.skip_lines, "The lines above the header")
               ->type_name("N")
               ->check(CLI::NonNegativeNumber.description("")),
           command.add_option("--skip-footer", arguments.skip_footer, "The rows below the data")
               ->type_name("N")
               ->check(CLI::Range(0, 1000).description("")),
           command.add_flag("--no-header", arguments.no_header,
                            "The fields are those of --columns, or the table's"),
           command
               .add_flag("--has-header", arguments.has_header,
                         "The first row names the columns, whatever it looks like")
               ->excludes("--no-header"),
           command.add_flag("--no-quotes", arguments.no_quotes,
                            "A double quote is a character like any other"),
           command
               .add_flag("--quotes", arguments.quotes,
                         "MySQL's text was written with ENCLOSED BY '\"'")
               ->excludes("--no-quotes"),
           command.add_option("--line-end", arguments.line_end, "Of MySQL's text (lf)")
               ->transform(CLI::IsMember({"lf", "crlf"}, CLI::ignore_case)),
           command.add_flag("--keep-empty-rows", arguments.keep_empty_rows,
                            "A row of nothing but delimiters is a row of NULLs"),
           command.add_flag("--skip-empty-rows", arguments.skip_empty_rows, "Such a row is no row")
               ->excludes("--keep-empty-rows"),
           command.add_flag("--ignore-folders", arguments.ignore_folders,
                            "Folders such as dt=2024-01-31 give no columns"),
       }) {
    option->group(kRecordGroup);
  }
  AddWebOptions(command, arguments.web);
}

RecordOptions RecordOptionsFor(const RecordArguments& arguments) {
  RecordOptions options = OptionsOfAnySource(arguments);
  if (options.layout == RecordLayout::kCsv) return options;
  throw UsageError({.cause = "messages cannot be read as " + arguments.format,
                    .fix = "give --source-format json, csv, tsv or raw"});
}

bool IsHadoopUrl(const std::string& source) {
  static const std::set<std::string> kSchemes = {"hdfs", "webhdfs", "swebhdfs", "viewfs", "s3",
                                                 "s3a",  "s3n",     "oss",      "cosn",   "obs"};
  const std::size_t end = source.find(":/");
  return end != std::string::npos && kSchemes.contains(ToLower(source.substr(0, end)));
}

Schema AskedTypes(const RecordArguments& arguments) {
  Schema types;
  for (const std::string& text : arguments.types) types.push_back(AskedColumn(text));
  return types;
}

RecordRequest RecordRequestFor(const std::string& source, const RecordArguments& arguments) {
  if (EqualsIgnoreCase(arguments.format, kRawFormat)) {
    throw UsageError({.cause = "--source-format raw applies only to Kafka",
                      .fix = "give lines to take each line whole"});
  }
  RecordRequest request{.options = OptionsOfAnySource(arguments),
                        .types = AskedTypes(arguments),
                        .ignores_folders = arguments.ignore_folders};
  if (IsHadoopUrl(source)) {
    request.location = Path::Parse(source).absolute();
    request.is_on_machine = false;
    return request;
  }
  if (!SchemeOf(source).starts_with("http")) {
    request.location = MachinePathArgument(source);
    return request;
  }
  request.web = WebRequestFor(source, arguments.web);
  request.options.allows_null_records = true;
  const http::Paging& paging = request.web->paging;
  if (request.options.records_path.empty() &&
      (LooksBesideRecords(paging.next_path) || LooksBesideRecords(paging.total_path))) {
    throw UsageError({.cause = "--next and --total look beside the records",
                      .fix = "give their path with --records"});
  }
  return request;
}

}  // namespace forage
