#include "hiveql/statements/parse_function.h"

#include "hiveql/syntax/parser.h"

namespace forage::hiveql {
namespace {

FunctionResource ParseFunctionResource(TokenCursor& cursor) {
  FunctionResource resource;
  if (cursor.Accept("FILE")) {
    resource.kind = ResourceKind::kFile;
  } else if (cursor.Accept("ARCHIVE")) {
    resource.kind = ResourceKind::kArchive;
  } else if (!cursor.Accept("JAR")) {
    throw cursor.Unexpected("JAR, FILE or ARCHIVE");
  }
  resource.uri = cursor.ExpectString("a path in quotes");
  return resource;
}

}  // namespace

bool AtFunctionWords(const TokenCursor& cursor) {
  return cursor.At("FUNCTION") || cursor.At("TEMPORARY FUNCTION");
}

ChangeFunction ParseChangeFunction(TokenCursor& cursor, ChangeFunction::Kind kind) {
  const bool drops = kind == ChangeFunction::Kind::kDrop;
  ChangeFunction change = {.kind = kind, .is_temporary = cursor.Accept("TEMPORARY")};
  cursor.Expect("FUNCTION");
  change.is_conditional = cursor.Accept(drops ? "IF EXISTS" : "IF NOT EXISTS");
  change.position = cursor.Here();
  if (!cursor.AtName()) throw cursor.Unexpected("a function's name");
  const TableReference name = ParseTableReference(cursor);
  change.function = {.database = name.database, .name = name.table};
  if (change.is_temporary && !name.database.empty()) {
    throw ErrorAt(change.position, "a temporary function belongs to no database",
                  "remove the database's name, or TEMPORARY");
  }
  if (drops) return change;
  cursor.Expect("AS");
  change.function.class_name = cursor.ExpectString("a class's name in quotes");
  if (!cursor.Accept("USING")) return change;
  do {
    change.function.resources.push_back(ParseFunctionResource(cursor));
  } while (cursor.Accept(","));
  return change;
}

}  // namespace forage::hiveql
