#include "compat/sqoop/text_flags.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.h"
#include "compat/sqoop/log.h"

namespace forage::sqoop {
namespace {

constexpr std::string_view kEscapeLetters = "btnr\"'\\";
constexpr std::string_view kEscapeMeanings = "\b\t\n\r\"'\\";

const std::vector<std::string> kDelimiterFlags = {
    "fields-terminated-by", "lines-terminated-by",    "escaped-by",
    "enclosed-by",          "optionally-enclosed-by", "mysql-delimiters"};

// The character whose code all of `digits` spell.
std::optional<std::string> CharacterOfCode(std::string_view digits, int base) {
  std::uint16_t code = 0;
  const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), code, base);
  if (failure != std::errc() || end != digits.end() || !utf8proc_codepoint_valid(code))
    return std::nullopt;
  std::array<utf8proc_uint8_t, 4> bytes;
  return std::string(bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data()));
}

std::optional<std::string> ParseCharacter(std::string_view text) {
  if (text.empty() || !IsValidUtf8(text)) return std::nullopt;
  if (text.starts_with("\\0x") || text.starts_with("\\0X"))
    return CharacterOfCode(text.substr(3), 16);
  if (text.starts_with("\\0")) return CharacterOfCode(text.substr(1), 8);
  if (text.size() > 1 && text[0] == '\\') {
    const std::size_t letter = kEscapeLetters.find(text[1]);
    if (text.size() > 2 || letter == std::string_view::npos) return std::nullopt;
    return std::string(1, kEscapeMeanings[letter]);
  }
  std::size_t size = 1;
  while (size < text.size() && (text[size] & 0xC0) == 0x80) ++size;
  return std::string(text.substr(0, size));
}

void ReadCharacter(const Arguments& arguments, const std::string& flag, std::string& character) {
  if (!arguments.Has(flag)) return;
  const auto parsed = ParseCharacter(arguments.Get(flag));
  if (!parsed) {
    throw UsageError({"--" + flag,
                      "Cannot understand character argument: " + Quoted(arguments.Get(flag)),
                      R"(write one character, an escape such as '\t', or a code as in '\001')"});
  }
  character = *parsed;
}

// `prefix` is "input-" or empty.
SqoopDialect WithDelimiters(SqoopDialect dialect, const Arguments& arguments,
                            const std::string& prefix) {
  ReadCharacter(arguments, prefix + "fields-terminated-by", dialect.field);
  ReadCharacter(arguments, prefix + "lines-terminated-by", dialect.line);
  ReadCharacter(arguments, prefix + "escaped-by", dialect.escape);
  ReadCharacter(arguments, prefix + "optionally-enclosed-by", dialect.quote);
  ReadCharacter(arguments, prefix + "enclosed-by", dialect.quote);
  for (std::string* character : {&dialect.escape, &dialect.quote}) {
    if (character->starts_with('\0')) character->clear();
  }
  dialect.quotes_all = arguments.Has(prefix + "enclosed-by") && !dialect.quote.empty();
  dialect.null_string = FromJavaLiteral(arguments.Get(prefix + "null-string", "null"));
  dialect.null_non_string = FromJavaLiteral(arguments.Get(prefix + "null-non-string", "null"));
  const std::array others = {dialect.escape, dialect.quote};
  if (dialect.field == dialect.line || std::ranges::count(others, dialect.field) > 0 ||
      std::ranges::count(others, dialect.line) > 0) {
    throw UsageError({.cause = "one character has two roles among the delimiters",
                      .fix = "choose another for the fields, the lines, the escape or the quote"});
  }
  return dialect;
}

std::string CodecSuffixOf(const Arguments& arguments) {
  const bool compresses = arguments.Has("compress") || arguments.Has("compression-codec") ||
                          arguments.Property({"mapreduce.output.fileoutputformat.compress",
                                              "mapred.output.compress"}) == "true";
  const bool is_parquet = arguments.Has("as-parquetfile");
  const std::string codec = arguments.Get(
      "compression-codec", arguments
                               .Property({"mapreduce.output.fileoutputformat.compress.codec",
                                          "mapred.output.compression.codec"})
                               .value_or(is_parquet ? "snappy" : "gzip"));
  if (!compresses || EqualsIgnoreCase(codec, "none") || EqualsIgnoreCase(codec, "uncompressed"))
    return "";
  const std::string_view suffix = CodecSuffix(codec).value_or("");
  if (arguments.Has("as-avrodatafile") && (suffix.empty() || !avro::CodecOfSuffix(suffix))) {
    throw UsageError(
        {.cause = fmt::format("the codec {} is not supported for Avro", Printable(codec)),
         .fix = "use deflate, snappy, bzip2 or zstd"});
  }
  if (suffix.empty() ||
      (is_parquet && (suffix == ".bz2" || suffix == ".lzo" || suffix == ".lz4"))) {
    throw UsageError({.cause = fmt::format("the codec {} is not supported{}", Printable(codec),
                                           is_parquet ? " for Parquet" : ""),
                      .fix = is_parquet ? "use snappy, gzip or zstd"
                                        : "use gzip, snappy, bzip2, deflate, lz4, zstd or lzop"});
  }
  return std::string(suffix);
}

}  // namespace

bool HasOutputDelimiters(const Arguments& arguments) {
  return std::ranges::any_of(kDelimiterFlags,
                             [&](const auto& flag) { return arguments.Has(flag); });
}

Arguments OutputTextFlags(const Arguments& arguments) {
  Arguments kept{.tool = arguments.tool, .flags = arguments.flags};
  std::erase_if(kept.flags, [](const auto& flag) {
    return !flag.first.starts_with("null-") && std::ranges::count(kDelimiterFlags, flag.first) == 0;
  });
  return kept;
}

SqoopDialect OutputDialect(const Arguments& arguments) {
  SqoopDialect dialect;
  if (arguments.Has("mysql-delimiters")) dialect = {.escape = "\\", .quote = "'"};
  return WithDelimiters(dialect, arguments, "");
}

SqoopDialect InputDialect(const Arguments& arguments) {
  return WithDelimiters(OutputDialect(arguments), arguments, "input-");
}

FolderFormat FolderFormatOf(const Arguments& arguments) {
  arguments.RefuseWith("as-parquetfile", {"as-textfile"});
  arguments.RefuseWith("as-avrodatafile", {"as-textfile", "as-parquetfile"});
  arguments.RefuseWith("as-avrodatafile", {"hive-import", "hcatalog-table", "hbase-table"},
                       "as in Sqoop, import into a folder, and put a table STORED AS AVRO on it");
  arguments.RefuseWith("as-sequencefile", {"as-textfile", "as-parquetfile", "as-avrodatafile"});
  arguments.RefuseWith("as-sequencefile", {"hive-import", "hcatalog-table", "hbase-table"},
                       "Hive cannot read Sqoop's records: leave it out, or import into a folder");
  if (arguments.Property({"sqoop.bigdecimal.format.string"}) == "false") {
    throw UsageError({.cause = "sqoop.bigdecimal.format.string=false is not supported",
                      .fix = "leave it out: decimals are written with no exponent"});
  }
  FolderFormat format{
      .kind = arguments.Has("as-parquetfile")    ? FileFormat::kParquet
              : arguments.Has("as-avrodatafile") ? FileFormat::kAvro
              : arguments.Has("as-sequencefile") ? FileFormat::kSequenceFile
                                                 : FileFormat::kText,
      .dialect = OutputDialect(arguments),
      .codec_suffix = CodecSuffixOf(arguments),
      .base_name = arguments.Property({"mapreduce.output.basename"}).value_or("part"),
      .marks_success =
          arguments.Property({"mapreduce.fileoutputcommitter.marksuccessfuljobs"}) != "false"};
  if (format.base_name.find('/') != std::string::npos || IsHiddenName(format.base_name)) {
    throw UsageError({.cause = "mapreduce.output.basename cannot name a file that readers see",
                      .fix = "use no '/', and start with a letter"});
  }
  return format;
}

void WarnOfLongDelimiters(const Arguments& arguments) {
  for (const auto& [flag, value] : arguments.flags) {
    if (!flag.ends_with("ed-by") || value.starts_with('\\') || CountCharacters(value) < 2) continue;
    LogWarning(
        fmt::format("Character argument {} has multiple characters; only the first will be "
                    "used.",
                    Printable(value)));
  }
}

// A backslash that starts no escape stays, so '\N' means what its writer meant.
std::string FromJavaLiteral(std::string_view text) {
  std::string value;
  while (!text.empty()) {
    std::optional<std::string> meaning;
    std::size_t size = 2;
    if (text.starts_with("\\u") && text.size() >= 6) {
      meaning = CharacterOfCode(text.substr(2, 4), 16);
      size = 6;
    } else if (text.size() > 1 && text[0] == '\\' && text[1] >= '0' && text[1] <= '7') {
      size = std::min({text.find_first_not_of("01234567", 1), text.size(),
                       std::size_t{text[1] <= '3' ? 4U : 3U}});
      meaning = CharacterOfCode(text.substr(1, size - 1), 8);
    } else if (text.size() > 1 && text[0] == '\\' &&
               kEscapeLetters.find(text[1]) != std::string_view::npos) {
      meaning = std::string(1, kEscapeMeanings[kEscapeLetters.find(text[1])]);
    }
    value += meaning.value_or(std::string(1, text[0]));
    text.remove_prefix(meaning ? size : 1);
  }
  return value;
}

}  // namespace forage::sqoop
