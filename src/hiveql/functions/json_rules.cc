#include <array>

#include "base/error.h"
#include "base/text.h"
#include "hiveql/functions/constructors.h"
#include "hiveql/functions/native.h"
#include "hiveql/functions/rule.h"
#include "hiveql/syntax/parser.h"

// Spark's JSON functions.
namespace forage::hiveql {
namespace builders {
namespace {

HiveType ParseSchemaType(TokenCursor& cursor, int depth);

// "a INT, b: STRING". The names keep their capitals, since JSON's keys must match them.
HiveType ParseSchemaFields(TokenCursor& cursor, int depth) {
  HiveType type{TypeKind::kStruct};
  do {
    type.field_names.push_back(cursor.Peek().text);
    cursor.ExpectName("a field name");
    CheckFieldName(type.field_names.back());
    cursor.Accept(":");
    type.children.push_back(ParseSchemaType(cursor, depth));
  } while (cursor.Accept(","));
  return type;
}

HiveType ParseSchemaType(TokenCursor& cursor, int depth) {
  using enum TypeKind;
  constexpr auto kSparkNames = std::to_array<std::pair<std::string_view, TypeKind>>(
      {{"BYTE", kTinyInt}, {"SHORT", kSmallInt}, {"LONG", kBigInt}, {"REAL", kFloat}});
  if (++depth > kTypeNestingMax) throw Error({.cause = "it is nested too deep"});
  for (const auto& [name, kind] : kSparkNames) {
    if (cursor.Accept(name)) return {kind};
  }
  HiveType type;
  if (cursor.Accept("ARRAY <")) {
    type = HiveType::Array(ParseSchemaType(cursor, depth));
  } else if (cursor.Accept("MAP <")) {
    cursor.Expect("STRING ,");
    type = HiveType::Map({kString}, ParseSchemaType(cursor, depth));
  } else if (cursor.Accept("STRUCT <")) {
    type = ParseSchemaFields(cursor, depth);
  } else {
    type = ParseType(cursor);
    if (type.kind == kVoid || type.kind > kTimestamp)
      throw Error({.cause = "JSON cannot hold " + type.ToString()});
    return type.IsText() ? HiveType{kString} : type;
  }
  cursor.Expect(">");
  return type;
}

HiveType ParseJsonSchema(const std::string& text) {
  try {
    TokenCursor cursor({text});
    HiveType type = cursor.At("<", 1) ? ParseSchemaType(cursor, 0) : ParseSchemaFields(cursor, 1);
    cursor.ExpectEnd();
    return type;
  } catch (const Error& error) {
    throw Error({.cause = "the schema of from_json: " + error.text().cause,
                 .fix = "write one like 'id BIGINT, tags ARRAY<STRING>' or 'MAP<STRING,INT>'"});
  }
}

// In the order of the type's text. A kernel's own types have no names.
void AppendFieldNames(const HiveType& type, std::string& names) {
  for (std::size_t i = 0; i < type.children.size(); ++i) {
    if (type.kind == TypeKind::kStruct) names += ReplaceAll(type.field_names[i], ",", "_") + ',';
    AppendFieldNames(type.children[i], names);
  }
}

Typed OfJsonConversion(const RuleCall& call) {
  const Typed& value = call.arguments[0];
  const bool reads = call.name == "from_json";
  const HiveType type = reads ? ParseJsonSchema(ConstantText(call, 1)) : value.type;
  if (!type.IsNested() && type.kind != TypeKind::kVoid) {
    throw Error({.cause = "to_json needs a struct, a map or an array, not " + type.ToString()});
  }
  std::string names;
  AppendFieldNames(type, names);
  return CallNative(call.name, {value, StringLiteral(names)},
                    reads ? type : HiveType{TypeKind::kString});
}

constexpr auto kJsonRules = std::to_array<FunctionRule>({
    {"from_json", "string, string", "the type that the second argument names", "",
     OfJsonConversion},
    {"json_array_length", "string", "int"},
    {"json_object_keys", "string", "array<string>"},
    {"to_json", "any", "string", "", OfJsonConversion},
});

}  // namespace
}  // namespace builders

std::span<const FunctionRule> JsonRules() { return builders::kJsonRules; }

}  // namespace forage::hiveql
