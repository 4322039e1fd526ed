#include "types/hive_type.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace forage {
namespace {

// A kind's first name is the one that Hive prints.
constexpr auto kTypeNames = std::to_array<std::pair<std::string_view, TypeKind>>({
    {"void", TypeKind::kVoid},
    {"boolean", TypeKind::kBoolean},
    {"tinyint", TypeKind::kTinyInt},
    {"smallint", TypeKind::kSmallInt},
    {"int", TypeKind::kInt},
    {"integer", TypeKind::kInt},
    {"bigint", TypeKind::kBigInt},
    {"float", TypeKind::kFloat},
    {"double", TypeKind::kDouble},
    {"decimal", TypeKind::kDecimal},
    {"numeric", TypeKind::kDecimal},
    {"string", TypeKind::kString},
    {"varchar", TypeKind::kVarchar},
    {"char", TypeKind::kChar},
    {"binary", TypeKind::kBinary},
    {"date", TypeKind::kDate},
    {"timestamp", TypeKind::kTimestamp},
    {"interval_year_month", TypeKind::kIntervalYearMonth},
    {"interval_day_time", TypeKind::kIntervalDayTime},
    {"array", TypeKind::kArray},
    {"map", TypeKind::kMap},
    {"struct", TypeKind::kStruct},
});

class TypeParser {
 public:
  explicit TypeParser(std::string_view text) : whole_(text), rest_(text) {}

  HiveType ParseWhole() {
    HiveType type = ParseType(0);
    if (!Trim(rest_).empty()) Fail("text follows the type");
    return type;
  }

 private:
  HiveType ParseType(int depth) {
    if (depth > kTypeNestingMax) Fail(fmt::format("it nests over {} deep", kTypeNestingMax));
    const std::string name = ToLower(Word());
    const auto entry =
        std::ranges::find_if(kTypeNames, [&](const auto& known) { return known.first == name; });
    if (entry == kTypeNames.end()) Fail(Quoted(name) + " is not a supported type");
    HiveType type{.kind = entry->second};
    if (type.kind == TypeKind::kDecimal) {
      ParsePrecision(type);
    } else if (type.kind == TypeKind::kChar || type.kind == TypeKind::kVarchar) {
      Expect('(');
      type.length = Number("the length", 1, type.kind == TypeKind::kChar ? 255 : 65535);
      Expect(')');
    } else if (type.IsNested()) {
      ParseChildren(type, depth);
    }
    return type;
  }

  void ParsePrecision(HiveType& type) {
    type.precision = 10;
    if (!Accept('(')) return;
    type.precision = Number("the precision", 1, kDecimalPrecisionMax);
    if (Accept(',')) type.scale = Number("the scale", 0, type.precision);
    Expect(')');
  }

  void ParseChildren(HiveType& type, int depth) {
    Expect('<');
    do {
      if (type.kind == TypeKind::kStruct) {
        type.field_names.emplace_back(Word());
        Expect(':');
      }
      type.children.push_back(ParseType(depth + 1));
    } while (Accept(','));
    Expect('>');
    if (type.kind == TypeKind::kArray && type.children.size() != 1) Fail("an array takes one type");
    if (type.kind == TypeKind::kMap && type.children.size() != 2) Fail("a map takes two types");
  }

  std::string_view Word() {
    const std::string_view word = rest_.substr(0, rest_.find_first_of("<>(),:"));
    rest_.remove_prefix(word.size());
    return Trim(word);
  }

  int Number(std::string_view meaning, int least, int most) {
    const auto number = ParseInteger(Word());
    if (!number || *number < least || *number > most) {
      Fail(fmt::format("{} must be from {} to {}", meaning, least, most));
    }
    return static_cast<int>(*number);
  }

  bool Accept(char symbol) {
    rest_ = Trim(rest_);
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void Expect(char symbol) {
    if (!Accept(symbol)) Fail(fmt::format("'{}' is missing", symbol));
  }

  [[noreturn]] void Fail(std::string cause) const {
    throw Error({.place = "type " + Quoted(whole_), .cause = std::move(cause)});
  }

  std::string_view whole_;
  std::string_view rest_;
};

}  // namespace

HiveType HiveType::Decimal(int precision, int scale) {
  return {.kind = TypeKind::kDecimal, .precision = precision, .scale = scale};
}

HiveType HiveType::Array(HiveType element) {
  return {.kind = TypeKind::kArray, .children = {std::move(element)}};
}

HiveType HiveType::Map(HiveType key, HiveType value) {
  return {.kind = TypeKind::kMap, .children = {std::move(key), std::move(value)}};
}

HiveType HiveType::Struct(std::vector<std::string> names, std::vector<HiveType> fields) {
  return {
      .kind = TypeKind::kStruct, .children = std::move(fields), .field_names = std::move(names)};
}

std::string HiveType::ToString() const {
  const std::string_view name = std::ranges::find_if(kTypeNames, [&](const auto& known) {
                                  return known.second == kind;
                                })->first;
  if (kind == TypeKind::kDecimal) return fmt::format("{}({},{})", name, precision, scale);
  if (kind == TypeKind::kChar || kind == TypeKind::kVarchar) {
    return fmt::format("{}({})", name, length);
  }
  if (!IsNested()) return std::string(name);
  std::vector<std::string> parts;
  parts.reserve(children.size());
  for (std::size_t i = 0; i < children.size(); ++i) {
    parts.push_back((kind == TypeKind::kStruct ? field_names[i] + ':' : "") +
                    children[i].ToString());
  }
  return fmt::format("{}<{}>", name, Join(parts, ","));
}

HiveType ParseHiveType(std::string_view text) { return TypeParser(text).ParseWhole(); }

std::optional<std::size_t> FindColumn(const Schema& schema, std::string_view name) {
  for (std::size_t i = 0; i < schema.size(); ++i) {
    if (EqualsIgnoreCase(schema[i].name, name)) return i;
  }
  return std::nullopt;
}

std::vector<std::string> ColumnNames(const Schema& schema) {
  std::vector<std::string> names;
  names.reserve(schema.size());
  for (const Column& column : schema) names.push_back(column.name);
  return names;
}

}  // namespace forage
