#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "hiveql/syntax/grammar.h"
#include "hiveql/syntax/parser.h"

namespace forage::hiveql {
namespace {

HiveType ParseTypeAtDepth(TokenCursor& cursor, int depth);

HiveType ParseStructFields(TokenCursor& cursor, int depth) {
  HiveType type{.kind = TypeKind::kStruct};
  do {
    const Position position = cursor.Here();
    std::string spelling(cursor.Peek().text);
    const std::string name = cursor.ExpectName("a field name");
    if (std::ranges::count(type.field_names, name, ToLower) > 0) {
      throw ErrorAt(position, fmt::format("the struct has two fields named {}", Quoted(name)));
    }
    type.field_names.push_back(std::move(spelling));
    cursor.Expect(":");
    type.children.push_back(ParseTypeAtDepth(cursor, depth));
    if (cursor.Accept("COMMENT")) cursor.ExpectString("a comment");
  } while (cursor.Accept(","));
  return type;
}

HiveType ParsePrimitiveType(TokenCursor& cursor) {
  const Position position = cursor.Here();
  std::string spelling = cursor.ExpectName("a type");
  if (spelling == "uniontype") throw ErrorAt(position, "UNIONTYPE is not supported");
  if (spelling == "datetime") throw ErrorAt(position, "there is no DATETIME", "use TIMESTAMP");
  if (spelling == "double") cursor.Accept("PRECISION");
  if (cursor.At("(")) {
    const auto sizes = ParseParenthesizedList(
        cursor, [](TokenCursor& at) { return std::to_string(at.ExpectInteger("a number")); });
    spelling += '(' + Join(sizes, ",") + ')';
  }
  try {
    return ParseHiveType(spelling);
  } catch (const Error& error) {
    throw ErrorAt(position, error.text().place + ": " + error.text().cause, error.text().fix);
  }
}

HiveType ParseTypeAtDepth(TokenCursor& cursor, int depth) {
  const Position position = cursor.Here();
  if (++depth > kTypeNestingMax) {
    throw ErrorAt(position, fmt::format("this type is nested more than {} deep", kTypeNestingMax));
  }
  HiveType type;
  if (cursor.Accept("ARRAY <")) {
    type = HiveType::Array(ParseTypeAtDepth(cursor, depth));
  } else if (cursor.Accept("MAP <")) {
    HiveType key = ParseTypeAtDepth(cursor, depth);
    if (key.IsNested()) throw ErrorAt(position, "a map's key must have a primitive type");
    cursor.Expect(",");
    type = HiveType::Map(std::move(key), ParseTypeAtDepth(cursor, depth));
  } else if (cursor.Accept("STRUCT <")) {
    type = ParseStructFields(cursor, depth);
  } else {
    return ParsePrimitiveType(cursor);
  }
  cursor.Expect(">");
  return type;
}

}  // namespace

HiveType ParseType(TokenCursor& cursor) { return ParseTypeAtDepth(cursor, 0); }

}  // namespace forage::hiveql
