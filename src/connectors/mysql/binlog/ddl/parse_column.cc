#include "connectors/mysql/binlog/ddl/parse_column.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.h"
#include "connectors/mysql/innodb/known_charsets.h"
#include "connectors/mysql/innodb/packed_values.h"

namespace forage::binlog {
namespace {

struct TypeName {
  std::string_view phrase;
  ColumnType type;
  std::uint32_t length = 0;  // If none is given.
  std::string_view charset;
};

// A phrase comes before those that it starts with.
constexpr auto kTypeNames = std::to_array<TypeName>({
    {"INT", ColumnType::kInt},
    {"INTEGER", ColumnType::kInt},
    {"BIGINT", ColumnType::kBigInt},
    {"MEDIUMINT", ColumnType::kMediumInt},
    {"SMALLINT", ColumnType::kSmallInt},
    {"TINYINT", ColumnType::kTinyInt},
    {"BOOL", ColumnType::kTinyInt},
    {"BOOLEAN", ColumnType::kTinyInt},
    {"VARCHAR", ColumnType::kVarchar},
    {"CHARACTER VARYING", ColumnType::kVarchar},
    {"CHAR VARYING", ColumnType::kVarchar},
    {"CHARACTER", ColumnType::kChar, 1},
    {"CHAR", ColumnType::kChar, 1},
    {"VARBINARY", ColumnType::kVarchar, 0, "binary"},
    {"BINARY", ColumnType::kChar, 1, "binary"},
    {"TINYTEXT", ColumnType::kBlob, 1},
    {"TEXT", ColumnType::kBlob, 2},
    {"MEDIUMTEXT", ColumnType::kBlob, 3},
    {"LONGTEXT", ColumnType::kBlob, 4},
    {"TINYBLOB", ColumnType::kBlob, 1, "binary"},
    {"BLOB", ColumnType::kBlob, 2, "binary"},
    {"MEDIUMBLOB", ColumnType::kBlob, 3, "binary"},
    {"LONGBLOB", ColumnType::kBlob, 4, "binary"},
    {"DECIMAL", ColumnType::kDecimal, 10},
    {"NUMERIC", ColumnType::kDecimal, 10},
    {"DEC", ColumnType::kDecimal, 10},
    {"FIXED", ColumnType::kDecimal, 10},
    {"FLOAT", ColumnType::kFloat},
    {"DOUBLE PRECISION", ColumnType::kDouble},
    {"DOUBLE", ColumnType::kDouble},
    {"REAL", ColumnType::kDouble},
    {"BIT", ColumnType::kBit, 1},
    {"YEAR", ColumnType::kYear, 4},
    {"DATE", ColumnType::kDate},
    {"DATETIME", ColumnType::kDateTime},
    {"TIMESTAMP", ColumnType::kTimestamp},
    {"TIME", ColumnType::kTime},
    {"ENUM", ColumnType::kEnum},
    {"SET", ColumnType::kSet},
    {"JSON", ColumnType::kJson},
    {"GEOMETRY", ColumnType::kGeometry},
    {"POINT", ColumnType::kGeometry},
    {"LINESTRING", ColumnType::kGeometry},
    {"POLYGON", ColumnType::kGeometry},
    {"MULTIPOINT", ColumnType::kGeometry},
    {"MULTILINESTRING", ColumnType::kGeometry},
    {"MULTIPOLYGON", ColumnType::kGeometry},
    {"GEOMETRYCOLLECTION", ColumnType::kGeometry},
    {"GEOMCOLLECTION", ColumnType::kGeometry},
    {"VECTOR", ColumnType::kVector, 2048},
    {"UUID", ColumnType::kUuid},
    {"INET4", ColumnType::kInet4},
    {"INET6", ColumnType::kInet6},
});

void ParseMembers(Tokens& tokens, ColumnDefinition& column) {
  do {
    std::string member = tokens.TakeString();
    if (!IsValidUtf8(member)) throw UnknownSyntax(member);
    column.members.push_back(std::move(member));
  } while (tokens.Accept(","));
}

void ParseLengths(Tokens& tokens, ColumnDefinition& column) {
  if (column.type == ColumnType::kBlob) tokens.Fail();
  column.length = tokens.TakeNumber();
  if (tokens.Accept(",")) {
    column.scale = tokens.TakeNumber();
  } else if (column.type == ColumnType::kFloat) {  // It is a number of bits.
    column.type = std::exchange(column.length, 0) > 24 ? ColumnType::kDouble : ColumnType::kFloat;
  }
  if (IntegerBytes(column.type) != 0) column.length = 0;  // A display width changes no value.
}

bool HasValidLengths(const ColumnDefinition& column) {
  switch (column.type) {
    case ColumnType::kDecimal:
      return innodb::DecimalShape{static_cast<int>(column.length), static_cast<int>(column.scale)}
          .IsValid();
    case ColumnType::kBit:
      return column.length >= 1 && column.length <= 64;
    case ColumnType::kYear:
      return column.length == 4;
    case ColumnType::kDateTime:
    case ColumnType::kTimestamp:
    case ColumnType::kTime:
      return column.length <= 6;
    default:
      return true;
  }
}

void ParseType(Tokens& tokens, ColumnDefinition& column) {
  const bool is_real = tokens.Is("REAL");
  const auto* name = std::ranges::find_if(
      kTypeNames, [&](const TypeName& each) { return tokens.Accept(each.phrase); });
  if (name == kTypeNames.end() || tokens.dialect().HasForeignTypes()) tokens.Fail();
  column.type = is_real && tokens.dialect().RealIsFloat() ? ColumnType::kFloat : name->type;
  column.length = name->length;
  column.charset = name->charset;
  if (tokens.Accept("(")) {
    column.type == ColumnType::kEnum || column.type == ColumnType::kSet
        ? ParseMembers(tokens, column)
        : ParseLengths(tokens, column);
    tokens.Expect(")");
  }
  if (!HasValidLengths(column)) throw UnknownSyntax(name->phrase);
  if (column.type == ColumnType::kTimestamp)
    column.is_nullable = tokens.dialect().has_explicit_defaults;
  if (!tokens.dialect().is_mariadb) return;
  if (column.type == ColumnType::kJson)
    column = {.name = column.name, .type = ColumnType::kBlob, .length = 4, .charset = "utf8mb4"};
  if (column.type == ColumnType::kVector)
    column = {.name = column.name,
              .type = ColumnType::kVarchar,
              .length = 4 * column.length,
              .charset = "binary"};
}

// Those that change neither the column's values nor how they are logged.
bool SkipIdleAttribute(Tokens& tokens) {
  if (tokens.AcceptAny({"SIGNED", "BINARY", "VISIBLE", "INVISIBLE", "VIRTUAL", "STORED",
                        "PERSISTENT", "GENERATED ALWAYS", "NOT SECONDARY", "NOT ENFORCED",
                        "ENFORCED"})) {
    return true;
  }
  if (!tokens.AcceptAny({"CHECK", "COLUMN_FORMAT", "STORAGE", "SRID", "REF_SYSTEM_ID",
                         "ENGINE_ATTRIBUTE", "SECONDARY_ENGINE_ATTRIBUTE"})) {
    return false;
  }
  tokens.Accept("=");
  tokens.Skip();
  return true;
}

void ParseAttribute(Tokens& tokens, ParsedColumn& parsed) {
  ColumnDefinition& column = parsed.column;
  if (tokens.Accept("NOT NULL")) {
    column.is_nullable = false;
  } else if (tokens.Accept("NULL")) {
    column.is_nullable = true;
  } else if (tokens.Accept("DEFAULT")) {
    ParseDefault(tokens, column);
  } else if (tokens.Accept("ON UPDATE")) {
    ColumnDefinition unused;
    ParseDefault(tokens, unused);
  } else if (tokens.Accept("UNSIGNED")) {
    column.is_unsigned = true;
  } else if (tokens.Accept("ZEROFILL")) {
    column.is_unsigned = column.is_zero_filled = true;
  } else if (tokens.Accept("AUTO_INCREMENT")) {
    column.is_auto_increment = true;
    column.is_nullable = false;
  } else if (tokens.Accept("COMMENT")) {
    column.comment = tokens.TakeString();
    if (!IsValidUtf8(column.comment)) column.comment.clear();
  } else if (tokens.Accept("AS")) {
    column.is_generated = true;
    if (!tokens.Is("(")) tokens.Fail();
    tokens.Skip();
  } else if (tokens.AcceptAny({"UNIQUE KEY", "UNIQUE"})) {
    parsed.is_unique = true;
  } else if (tokens.AcceptAny({"PRIMARY KEY", "KEY"})) {
    parsed.is_primary_key = true;
  } else if (!AcceptCharset(tokens, column.charset) && !SkipIdleAttribute(tokens)) {
    tokens.Fail();
  }
}

std::optional<std::string> BitsAsNumber(std::string_view digits) {
  std::uint64_t number = 0;
  if (std::from_chars(digits.begin(), digits.end(), number, 2).ec != std::errc()) return {};
  return std::to_string(number);
}

// Empty for what is not a plain literal, which it skips.
std::optional<std::string> TakeLiteral(Tokens& tokens) {
  if (tokens.kind() == Tokens::Kind::kString) return tokens.TakeString();
  if (tokens.Accept("TRUE")) return "1";
  if (tokens.Accept("FALSE")) return "0";
  const std::string sign = tokens.Accept("-") ? "-" : "";
  tokens.Accept("+");
  const std::string first = tokens.text();
  const Tokens::Kind kind = tokens.kind();
  if (tokens.AtItemEnd()) tokens.Fail();
  tokens.Skip();
  if (kind == Tokens::Kind::kNumber) return sign + first;
  if (kind != Tokens::Kind::kWord) return std::nullopt;
  if (tokens.Is("(")) tokens.Skip();
  if (tokens.kind() != Tokens::Kind::kString) return std::nullopt;
  const std::string text = tokens.TakeString();
  return EqualsIgnoreCase(first, "b") ? BitsAsNumber(text) : std::nullopt;
}

}  // namespace

ParsedColumn ParseColumn(Tokens& tokens) {
  ParsedColumn parsed;
  ColumnDefinition& column = parsed.column;
  column.name = tokens.TakeName();
  ParseType(tokens, column);
  while (!tokens.AtItemEnd() && !tokens.IsAny({"FIRST", "AFTER"})) ParseAttribute(tokens, parsed);
  if (!column.HasCharset()) column.charset.clear();
  if (column.charset != "binary") {
    for (std::string& member : column.members) member.erase(member.find_last_not_of(' ') + 1);
  }
  return parsed;
}

void ParseDefault(Tokens& tokens, ColumnDefinition& column) {
  using enum ColumnDefinition::Default;
  column.default_text.clear();
  column.default_kind = kNone;
  if (tokens.Accept("NULL")) return;
  const bool is_text = tokens.kind() == Tokens::Kind::kString;
  const std::optional<std::string> literal = TakeLiteral(tokens);
  // A number is no text as it is written, and '1' is the character's code to a BIT.
  const bool fits = column.HasCharset() ? is_text : !is_text || column.type != ColumnType::kBit;
  column.default_kind = literal && fits && IsValidUtf8(*literal) ? kLiteral : kComputed;
  if (column.default_kind == kLiteral) column.default_text = *literal;
}

bool AcceptCharset(Tokens& tokens, std::string& charset) {
  const bool is_collation = tokens.Accept("COLLATE");
  if (!is_collation && !tokens.AcceptAny({"CHARACTER SET", "CHARSET", "CHAR SET"})) return false;
  tokens.Accept("=");
  std::string name = ToLower(tokens.text());
  tokens.Advance();
  if (is_collation && name.starts_with("uca1400")) return true;  // MariaDB's, for any of Unicode.
  if (is_collation) name = name.substr(0, name.find('_'));
  if (name == "utf8") name = "utf8mb3";
  if (innodb::FindCharsetNamed(name) == nullptr) throw UnknownSyntax(name);
  charset = name;
  return true;
}

}  // namespace forage::binlog
