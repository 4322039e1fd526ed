#include "hiveql/statements/parse_export.h"

#include "hiveql/statements/clauses.h"

namespace forage::hiveql {

ExportTable ParseExport(TokenCursor& cursor) {
  cursor.Expect("TABLE");
  ExportTable statement = {.source = ParseTablePart(cursor)};
  cursor.Expect("TO");
  statement.folder = ParsePath(cursor);
  RefuseAt(cursor, "FOR", "EXPORT ... FOR REPLICATION is", "remove that clause");
  return statement;
}

ImportTable ParseImport(TokenCursor& cursor) {
  ImportTable statement = {.is_external = cursor.Accept("EXTERNAL")};
  if (cursor.Accept("TABLE")) statement.into = ParseTablePart(cursor);
  cursor.Expect("FROM");
  statement.folder = ParsePath(cursor);
  statement.location = ParseLocation(cursor);
  return statement;
}

}  // namespace forage::hiveql
