#include "hiveql/statements/clauses.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "catalog/storage_handler.h"
#include "formats/format_table.h"
#include "hiveql/statements/parse_hints.h"
#include "hiveql/syntax/parser.h"

namespace forage::hiveql {
namespace {

// Hive reads the number first, so month=01 names the partition 1 even in a string column.
std::string PartitionNumberText(std::string text) {
  if (text.find_first_of("eE") != std::string::npos) return text;
  text = WithoutTrailingZeros(text.substr(0, text.find_last_of("0123456789") + 1));
  text.erase(0, text.find_first_not_of('0'));
  return text.empty() || text.starts_with('.') ? '0' + text : text;
}

std::string ParsePartitionValue(TokenCursor& cursor) {
  constexpr std::string_view kWhat = "a partition value in quotes";
  if (cursor.At("TRUE") || cursor.At("FALSE")) return ToLower(cursor.Next().text);
  if (cursor.At("DATE") || cursor.At("TIMESTAMP")) {
    cursor.Next();
    return cursor.ExpectString(kWhat);
  }
  const bool is_negative = cursor.At("-") && cursor.Peek(1).kind == TokenKind::kNumber;
  if (is_negative) cursor.Next();
  if (cursor.Peek().kind != TokenKind::kNumber) return cursor.ExpectString(kWhat);
  return (is_negative ? "-" : "") + PartitionNumberText(cursor.Next().text);
}

// Returns the place of LINES TERMINATED BY.
Position ParseDelimiters(TokenCursor& cursor, Properties& properties) {
  const auto take = [&](std::string_view phrase, const char* property) {
    if (!cursor.Accept(phrase)) return false;
    properties[property] = cursor.ExpectString("a character in quotes");
    return true;
  };
  if (take("FIELDS TERMINATED BY", "field.delim")) {
    properties["serialization.format"] = properties["field.delim"];
    take("ESCAPED BY", "escape.delim");
  }
  take("COLLECTION ITEMS TERMINATED BY", "colelction.delim");  // Hive's own spelling.
  take("MAP KEYS TERMINATED BY", "mapkey.delim");
  const Position lines = cursor.Here();
  take("LINES TERMINATED BY", "line.delim");
  take("NULL DEFINED AS", "serialization.null.format");
  return lines;
}

PartitionTransform ParseTransform(TokenCursor& cursor) {
  const Position start = cursor.Here();
  std::string name = cursor.At("TRUNCATE (") && cursor.Accept("TRUNCATE")
                         ? "truncate"
                         : cursor.ExpectName("a column or a transform");
  if (!cursor.Accept("(")) return {"identity", name};
  if (name == "bucket" || name == "truncate") {
    const Position at = cursor.Here();
    const std::int64_t number = cursor.ExpectInteger("a number, as in " + name + "(16, id)");
    if (number < 1 || number > INT32_MAX) throw ErrorAt(at, "this must be from 1 to 2147483647");
    name += fmt::format("[{}]", number);
    cursor.Expect(",");
  } else {
    if (name.ends_with('s')) name.pop_back();
    if (name != "year" && name != "month" && name != "day" && name != "hour" &&
        name != "identity") {
      throw ErrorAt(start, "this is not one of Iceberg's partition transforms",
                    "use a column, year, month, day, hour, bucket or truncate");
    }
  }
  PartitionTransform field = {name, cursor.ExpectName("a column name")};
  cursor.Expect(")");
  return field;
}

// From after STORED BY. The class may stand without quotes.
void ParseStorageHandler(TokenCursor& cursor, StorageClause& storage) {
  const Position start = cursor.Here();
  std::string name;
  if (cursor.AtName()) {
    do {
      name += (name.empty() ? "" : ".") + cursor.ExpectName("a class name");
    } while (cursor.Accept("."));
  } else {
    name = cursor.ExpectString("a class name in quotes");
  }
  const StorageHandler* handler = HandlerNamed(name);
  if (handler == nullptr) {
    std::vector<std::string> known;
    for (const StorageHandler* each : StorageHandlers())
      known.push_back(each->keyword.empty() ? each->class_name : each->keyword);
    throw ErrorAt(start, fmt::format("STORED BY {} is not supported", Quoted(name)),
                  "use " + Join(known, " or "));
  }
  if (!storage.serde.empty() && storage.serde != handler->serde) {
    throw ErrorAt(storage.position, fmt::format("a table in {} has its own SerDe", handler->name),
                  "remove ROW FORMAT SERDE");
  }
  storage.stored_as = StorageFormat{.serde = handler->serde};
  storage.serde_properties.erase("line.delim");  // Only native tables have lines.
  if (!cursor.Accept("WITH SERDEPROPERTIES")) return;
  for (const auto& [name, value] : ParseProperties(cursor)) storage.serde_properties[name] = value;
}

}  // namespace

void RefuseAt(const TokenCursor& cursor, std::string_view phrase, std::string_view feature,
              std::string_view fix) {
  if (!cursor.At(phrase)) return;
  throw ErrorAt(cursor.Here(), fmt::format("{} not supported", feature), std::string(fix));
}

Name ParseName(TokenCursor& cursor, std::string_view what) {
  return {cursor.Here(), cursor.ExpectName(what)};
}

std::vector<Name> ParseNameList(TokenCursor& cursor) {
  std::vector<Name> names;
  cursor.Expect("(");
  do {
    names.push_back(ParseName(cursor, "a column name"));
  } while (cursor.Accept(","));
  cursor.Expect(")");
  return names;
}

bool AtNameList(const TokenCursor& cursor) {
  return cursor.At("(") && (cursor.At(",", 2) || cursor.At(")", 2));
}

PathText ParsePath(TokenCursor& cursor) {
  return {cursor.Here(), cursor.ExpectString("a path in quotes")};
}

std::optional<PathText> ParseLocation(TokenCursor& cursor) {
  if (!cursor.Accept("LOCATION")) return std::nullopt;
  return ParsePath(cursor);
}

Column ParseColumnDefinition(TokenCursor& cursor) {
  Column column = {.name = cursor.ExpectName("a column name")};
  column.type = ParseType(cursor);
  SkipColumnConstraints(cursor);
  if (cursor.Accept("COMMENT")) column.comment = cursor.ExpectString("a comment in quotes");
  return column;
}

Schema ParseColumnDefinitions(TokenCursor& cursor) {
  Schema columns;
  cursor.Expect("(");
  do {
    if (columns.empty() || !AcceptTableConstraint(cursor))
      columns.push_back(ParseColumnDefinition(cursor));
  } while (cursor.Accept(","));
  cursor.Expect(")");
  return columns;
}

PartitionSpec ParsePartitionSpec(TokenCursor& cursor, bool takes_comparisons) {
  PartitionSpec spec;
  if (!cursor.Accept("PARTITION (")) return spec;
  do {
    PartitionTerm term = {.column = ParseName(cursor, "a partition column")};
    const auto comparisons = {"<", "<=", ">", ">=", "<>", "!="};
    if (takes_comparisons &&
        std::ranges::any_of(comparisons, [&](const char* symbol) { return cursor.At(symbol); })) {
      term.comparison = cursor.Next().text;
      term.value = ParsePartitionValue(cursor);
    } else if (cursor.Accept("=") || cursor.Accept("==")) {
      term.value = ParsePartitionValue(cursor);
    } else if (takes_comparisons) {
      throw cursor.Unexpected("a comparison with a value");
    }
    spec.push_back(std::move(term));
  } while (cursor.Accept(","));
  cursor.Expect(")");
  return spec;
}

TablePart ParseTablePart(TokenCursor& cursor) {
  return {ParseTableReference(cursor), ParsePartitionSpec(cursor)};
}

StorageFormat ParseFileFormat(TokenCursor& cursor) {
  std::vector<std::string> keywords;
  for (const FormatSpec* spec : AllFormats()) {
    for (const std::string_view keyword : spec->keywords) {
      if (keyword.empty()) continue;
      keywords.emplace_back(keyword);
      if (!cursor.Accept(keyword)) continue;
      StorageFormat format = StorageFormat::Of(spec->format);
      if (keyword == "RCFILE") format.serde.clear();  // A setting chooses it.
      return format;
    }
  }
  if (!cursor.Accept("INPUTFORMAT")) {
    constexpr std::string_view kChoices =
        "TEXTFILE, PARQUET, ORC, AVRO, SEQUENCEFILE, RCFILE or INPUTFORMAT";
    if (!cursor.AtName()) throw cursor.Unexpected(kChoices);
    const std::string& word = cursor.Peek().text;
    throw ErrorAt(cursor.Here(), "the format " + Quoted(word) + " is not supported",
                  NearNameHint(ToUpper(word), keywords, fmt::format("use {}", kChoices)));
  }
  StorageFormat format = StorageFormat::Of(FileFormat::kText);
  format.input_format = cursor.ExpectString("a class name in quotes");
  cursor.Expect("OUTPUTFORMAT");
  format.output_format = cursor.ExpectString("a class name in quotes");
  if (cursor.Accept("SERDE")) format.serde = cursor.ExpectString("a class name in quotes");
  RefuseAt(cursor, "INPUTDRIVER", "storage drivers are", "remove INPUTDRIVER and OUTPUTDRIVER");
  return format;
}

void ParseSerde(TokenCursor& cursor, StorageClause& storage) {
  storage.serde = cursor.ExpectString("a class name in quotes");
  if (cursor.Accept("WITH SERDEPROPERTIES")) storage.serde_properties = ParseProperties(cursor);
}

StorageClause ParseStorage(TokenCursor& cursor) {
  StorageClause storage = {.position = cursor.Here()};
  std::optional<Position> lines;
  if (cursor.Accept("ROW FORMAT")) {
    if (cursor.Accept("SERDE")) {
      ParseSerde(cursor, storage);
    } else {
      cursor.Expect("DELIMITED");
      lines = ParseDelimiters(cursor, storage.serde_properties);
    }
  }
  if (cursor.Accept("STORED BY")) {
    ParseStorageHandler(cursor, storage);
    if (cursor.Accept("STORED AS") && !cursor.Accept("PARQUET") && !cursor.Accept("PARQUETFILE"))
      throw ErrorAt(cursor.Here(), "a table with STORED BY can only be STORED AS PARQUET");
    return storage;
  }
  const std::string line_end = FindProperty(storage.serde_properties, "line.delim").value_or("\n");
  if (lines && line_end != "\n" && line_end != "10") {
    throw ErrorAt(*lines, "lines can only be terminated by '\\n'",
                  "write that; files with Windows line breaks read well with it");
  }
  if (cursor.Accept("STORED AS")) storage.stored_as = ParseFileFormat(cursor);
  return storage;
}

std::vector<PartitionTransform> ParsePartitioning(TokenCursor& cursor) {
  std::vector<PartitionTransform> partitioning;
  cursor.Expect("(");
  if (cursor.Accept(")")) return partitioning;
  do {
    partitioning.push_back(ParseTransform(cursor));
  } while (cursor.Accept(","));
  cursor.Expect(")");
  return partitioning;
}

bool AcceptDatabaseWord(TokenCursor& cursor) {
  return cursor.Accept("DATABASE") || cursor.Accept("SCHEMA");
}

}  // namespace forage::hiveql
