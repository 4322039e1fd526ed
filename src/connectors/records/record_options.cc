#include "connectors/records/record_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "formats/infer/symbols.h"
#include "hiveql/syntax/lexer.h"
#include "types/time_zone.h"

namespace forage {
namespace {

constexpr const char* kRecordsTitle = "FROM A FILE OR THE WEB";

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

Spelling SpellingOf(const Options& options) {
  const std::string zone = options.Text("to-zone");
  if (!zone.empty() && !TimeZone::Find(zone)) {
    throw UsageError({.cause = "there is no time zone " + Quoted(zone),
                      .fix = "name one such as UTC or Asia/Shanghai"});
  }
  Spelling spelling{.decimal_mark = options.Text("decimal-mark")[0], .zone = zone};
  if (options.Text("date-order") == "dmy") spelling.date_order = DateOrder::kDayFirst;
  if (options.Text("date-order") == "mdy") spelling.date_order = DateOrder::kMonthFirst;
  return spelling;
}

// What a pair of opposite flags says.
std::optional<bool> StatedBy(const Options& options, std::string_view yes, std::string_view no) {
  return options.Has(yes) || options.Has(no) ? std::optional(options.Has(yes)) : std::nullopt;
}

}  // namespace

const OptionGroup& FieldOptions() {
  static const OptionGroup kGroup = {
      kRecordsTitle,
      {OptionSpec::Text(
           "source-format", "FORMAT",
           "csv, tsv, json, jsonl, parquet, orc or avro (by name and content), lines, or "
           "mysql for the text of INTO OUTFILE; for Kafka, json (the default), csv, "
           "tsv, avro or raw"),
       OptionSpec::Text("type", "NAME=TYPE", "Instead of the inferred type; repeats").Repeats(),
       OptionSpec::Text("null", "TEXT", "Stands for NULL, as NA may; repeats")
           .Repeats()
           .MayBeBlank(),
       OptionSpec::Choice("date-order", {"dmy", "mdy"}, "Of dates such as 01/02/2024"),
       OptionSpec::Choice("decimal-mark", {".", ","},
                          "'.' for numbers such as 1,234.5, or ',' for 1.234,5"),
       OptionSpec::Text("to-zone", "ZONE", "Convert times that have a zone to this one"),
       OptionSpec::Text("delimiter", "TEXT", "Between CSV's fields (detected)").MayBeBlank(),
       OptionSpec::Switch("no-header", "The fields are those of --columns, or the table's"),
       OptionSpec::Switch("no-quotes", "A double quote is a character like any other")}};
  return kGroup;
}

const OptionGroup& DocumentOptions() {
  static const OptionGroup kGroup = {
      kRecordsTitle,
      {OptionSpec::Text("records", "PATH", "Where the records are in the JSON, as in data.items"),
       OptionSpec::Text("encoding", "NAME", "Such as GBK (UTF-8)"),
       OptionSpec::Integer("skip-lines", "N", 0, std::numeric_limits<std::int64_t>::max(),
                           "The lines above the header"),
       OptionSpec::Integer("skip-footer", "N", 0, 1000, "The rows below the data"),
       OptionSpec::Switch("has-header", "The first row names the columns, whatever it looks like")
           .Excludes({"no-header"}),
       OptionSpec::Switch("quotes", "MySQL's text was written with ENCLOSED BY '\"'")
           .Excludes({"no-quotes"}),
       OptionSpec::Choice("line-end", {"lf", "crlf"}, "Of MySQL's text (lf)"),
       OptionSpec::Switch("keep-empty-rows", "A row of nothing but delimiters is a row of NULLs"),
       OptionSpec::Switch("skip-empty-rows", "Such a row is no row")
           .Excludes({"keep-empty-rows"})}};
  return kGroup;
}

RecordOptions FieldOptionsOf(const Options& options) {
  RecordOptions result;
  result.null_texts = options.Texts("null");
  result.spelling = SpellingOf(options);
  if (options.Has("no-header")) result.has_header = false;
  if (options.Has("no-quotes")) result.has_quotes = false;
  if (!options.Text("delimiter").empty())
    result.delimiter = DelimiterNamed(options.Text("delimiter"));

  const std::string format = ToLower(options.Text("source-format"));
  if (format == "lines" || format == "mysql") {
    result.layout = format == "lines" ? RecordLayout::kLines : RecordLayout::kMysql;
    result.format = RecordFormat::kTsv;
  } else if (!format.empty() && format != kRawFormat) {
    result.format = RecordFormatNamed(
        options, "source-format", "csv, tsv, json, jsonl, lines, mysql, raw, parquet, orc or avro");
  }
  return result;
}

Schema AskedTypes(const Options& options) {
  Schema types;
  for (const std::string& text : options.Texts("type")) types.push_back(AskedColumn(text));
  return types;
}

RecordRequest RecordRequestOf(const Options& options) {
  if (EqualsIgnoreCase(options.Text("source-format"), kRawFormat)) {
    throw UsageError({.cause = "--source-format raw applies only to Kafka",
                      .fix = "give lines to take each line whole"});
  }
  RecordRequest request;
  RecordOptions& reading = request.options = FieldOptionsOf(options);
  reading.encoding = options.Text("encoding");
  reading.records_path = ParseJsonPath(options.Text("records"));
  reading.skipped_lines = options.Integer("skip-lines");
  reading.footer_rows = options.Integer("skip-footer");
  reading.has_header = StatedBy(options, "has-header", "no-header");
  reading.has_quotes = StatedBy(options, "quotes", "no-quotes");
  reading.keeps_empty_rows = StatedBy(options, "keep-empty-rows", "skip-empty-rows");
  if (options.Has("line-end")) reading.line_end = options.Text("line-end") == "lf" ? "\n" : "\r\n";
  request.types = AskedTypes(options);
  request.columns = options.Names("columns");
  return request;
}

std::string DelimiterNamed(const std::string& text) {
  if (EqualsIgnoreCase(text, "tab")) return "\t";
  std::string delimiter = text;
  if (text.size() > 1 && text.find('\\') != std::string::npos)
    delimiter = hiveql::UnescapeString(ReplaceAll(text, "\\x", "\\u00"));
  // A word such as "comma" is a mistake.
  const bool is_word = delimiter.size() > 1 && std::ranges::all_of(delimiter, IsLetterSymbol);
  if (!is_word && !delimiter.empty() && IsValidUtf8(delimiter) &&
      delimiter.find_first_of(std::string_view("\"\r\n\0", 4)) == std::string::npos) {
    return delimiter;
  }
  throw UsageError(
      {.cause = "--delimiter " + Quoted(text) + " cannot part fields",
       .fix = "give the characters themselves, such as ';' or '|+|', or the word tab"});
}

RecordFormat RecordFormatNamed(const Options& options, std::string_view option,
                               std::string_view choices) {
  if (const auto format = FindRecordFormat(options.Text(option))) return *format;
  throw UsageError({options.Flag(option), "there is no format " + Quoted(options.Text(option)),
                    fmt::format("give {}", choices)});
}

}  // namespace forage
