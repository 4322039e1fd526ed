#include "cli/records/file_arguments.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "formats/infer/symbols.h"
#include "formats/read/codecs.h"
#include "hiveql/syntax/lexer.h"

namespace forage {
namespace {

void RefuseForFormat(bool is_given, std::string_view flag, RecordFormat format) {
  if (!is_given) return;
  throw UsageError({.cause = fmt::format("{} does not apply to {}", flag, RecordFormatName(format)),
                    .fix = "leave it out"});
}

RecordFormat ExportFormat(const std::string& target, const FileExportArguments& arguments) {
  const auto format =
      arguments.format.empty() ? RecordFormatOfFile(target) : FindRecordFormat(arguments.format);
  if (format) return *format;
  throw UsageError(
      {.place = Printable(target),
       .cause = "its name does not say which format to write",
       .fix = "end it in .csv, .tsv, .json, .jsonl, .parquet or .orc, or add --format"});
}

}  // namespace

std::string MachinePathArgument(const std::string& text) {
  return text.starts_with("file:") ? Path::Parse(text).absolute() : text;
}

std::string DelimiterArgument(const std::string& text) {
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

CLI::Option* AddRecordFormat(CLI::App& command, const std::string& flag, std::string& value,
                             const std::string& help, const std::vector<std::string>& other_names) {
  const auto check = [other_names](const std::string& name) -> std::string {
    if (FindRecordFormat(name) || std::ranges::count(other_names, ToLower(name)) > 0) return "";
    return fmt::format("give csv, tsv, json, jsonl, {}{}parquet or orc", Join(other_names, ", "),
                       other_names.empty() ? "" : ", ");
  };
  return command.add_option(flag, value, help)->type_name("FORMAT")->check(check);
}

void AddFileExportOptions(CLI::App& command, FileExportArguments& arguments) {
  for (CLI::Option* option : {
           AddRecordFormat(command, "--format", arguments.format,
                           "csv, tsv, json, jsonl, parquet or orc (by the file's name)"),
           AddText(command, "--encoding", arguments.encoding, "NAME", "Such as GBK (UTF-8)"),
           command.add_flag("--bom", arguments.bom, "Start with a byte order mark, for Excel"),
           command.add_option("--delimiter", arguments.delimiter, "Between fields")
               ->type_name("TEXT"),
           command.add_flag("--no-header", arguments.no_header, "Write no line of column names"),
           command.add_option("--null", arguments.null_text, "Stands for NULL (nothing)"),
           command
               .add_option("--formulas", arguments.formulas,
                           "Text that a spreadsheet would run (refuse)")
               ->transform(CLI::IsMember({"refuse", "keep", "escape"}, CLI::ignore_case)),
       }) {
    option->group(kFileExportGroup);
  }
}

FileExport FileExportFor(const std::string& target, const FileExportArguments& arguments,
                         bool replaces) {
  if (target == "-") {
    throw UsageError({.cause = "an export cannot go to standard output",
                      .fix = "name a file, or print the rows with forage sql"});
  }
  const RecordFormat format = ExportFormat(target, arguments);
  FileStyle style{
      .format = format,
      .is_gzip = ToLower(target).ends_with(".gz"),
      .encoding = arguments.encoding,
      .has_byte_order_mark = arguments.bom || EqualsIgnoreCase(arguments.encoding, "utf-8-sig"),
      .delimited = {.delimiter = format == RecordFormat::kTsv ? "\t" : ",",
                    .has_header = !arguments.no_header,
                    .null_text = arguments.null_text}};
  if (!style.is_gzip && HasCodecSuffix(target)) {
    throw UsageError({Printable(target), "only gzip can be written", "end the name in .gz"});
  }
  if (IsColumnar(format)) {
    RefuseForFormat(style.is_gzip, "the suffix .gz", format);
    RefuseForFormat(!arguments.encoding.empty(), "--encoding", format);
    RefuseForFormat(arguments.bom, "--bom", format);
  }
  if (!IsDelimited(format)) {
    RefuseForFormat(!arguments.delimiter.empty(), "--delimiter", format);
    RefuseForFormat(arguments.no_header, "--no-header", format);
    RefuseForFormat(!arguments.null_text.empty(), "--null", format);
    RefuseForFormat(!arguments.formulas.empty(), "--formulas", format);
  }
  if (!arguments.delimiter.empty())
    style.delimited.delimiter = DelimiterArgument(arguments.delimiter);
  if (style.delimited.null_text.find_first_of(std::string("\"\r\n") +
                                              style.delimited.delimiter[0]) != std::string::npos) {
    throw UsageError({.cause = "--null cannot hold a quote, a line break or the delimiter",
                      .fix = "give a word such as NULL"});
  }
  if (arguments.formulas == "keep") style.delimited.formulas = Formulas::kKeep;
  if (arguments.formulas == "escape") style.delimited.formulas = Formulas::kEscape;
  return {Path::OnMachine(MachinePathArgument(target)), replaces, style};
}

}  // namespace forage
