#include "hiveql/statements/parse_hints.h"

#include <fmt/format.h>

#include <utility>

#include "hiveql/statements/clauses.h"
#include "hiveql/syntax/parser.h"

namespace forage::hiveql {
namespace {

constexpr std::string_view kIndexReport = "forage needs no index, and keeps none";

// A constraint that Hive would enforce is refused, as forage would let rows break it.
void ExpectNotEnforced(TokenCursor& cursor, const Position& start, std::string_view kind) {
  if (!cursor.Accept("DISABLE") && !cursor.Accept("NOT ENFORCED")) {
    throw ErrorAt(start, fmt::format("enforcing the constraint {} is not supported", kind),
                  "remove it, or write DISABLE NOVALIDATE after it");
  }
  cursor.Accept("NOVALIDATE");
  if (!cursor.Accept("RELY")) cursor.Accept("NORELY");
}

void SkipReference(TokenCursor& cursor) {
  ParseTableReference(cursor);
  ParseNameList(cursor);
}

// Hive 2 has no CHECK or UNIQUE, so columns may have those names. A type never starts with "(".
bool AtTableConstraint(const TokenCursor& cursor, std::size_t ahead) {
  return cursor.At("PRIMARY KEY", ahead) || cursor.At("FOREIGN KEY", ahead) ||
         cursor.At("UNIQUE (", ahead) || cursor.At("CHECK (", ahead);
}

// The skewed values: constants, or tuples of them.
void SkipSkewedValues(TokenCursor& cursor) {
  cursor.Expect("(");
  do {
    ParseExpression(cursor);
  } while (cursor.Accept(","));
  cursor.Expect(")");
}

PlannerHint ParseStatistics(TokenCursor& cursor, const TablePart& target) {
  PlannerHint hint = {.target = target, .report = "forage plans from the files themselves"};
  if (cursor.Accept("FOR COLUMN") || cursor.Accept("FOR"))
    hint.columns = {ParseName(cursor, "a column name")};
  cursor.Expect("SET");
  ParseProperties(cursor);
  if (cursor.Accept("COMMENT")) cursor.ExpectString("a comment in quotes");
  return hint;
}

PlannerHint ParseIndexedTable(TokenCursor& cursor) {
  cursor.ExpectName("an index name");
  cursor.Expect("ON");
  cursor.Accept("TABLE");
  return {.target = ParseTablePart(cursor), .report = std::string(kIndexReport)};
}

}  // namespace

std::optional<std::vector<Name>> AcceptTableConstraint(TokenCursor& cursor) {
  if (cursor.At("CONSTRAINT") && AtTableConstraint(cursor, 2)) {
    cursor.Next();
    cursor.Next();
  }
  if (!AtTableConstraint(cursor, 0)) return std::nullopt;
  const Position start = cursor.Here();
  if (cursor.Accept("CHECK")) {
    ParseExpression(cursor);
    ExpectNotEnforced(cursor, start, "CHECK");
    return std::vector<Name>();
  }
  const std::string_view kind = cursor.At("UNIQUE")    ? "UNIQUE"
                                : cursor.At("PRIMARY") ? "PRIMARY KEY"
                                                       : "FOREIGN KEY";
  cursor.Expect(kind);
  std::vector<Name> columns = ParseNameList(cursor);
  if (kind == "FOREIGN KEY") {
    cursor.Expect("REFERENCES");
    SkipReference(cursor);
  }
  ExpectNotEnforced(cursor, start, kind);
  return columns;
}

void SkipColumnConstraints(TokenCursor& cursor) {
  while (true) {
    if (cursor.Accept("CONSTRAINT")) cursor.ExpectName("a constraint's name");
    RefuseAt(cursor, "DEFAULT", "the column constraint DEFAULT is", "remove it");
    const Position start = cursor.Here();
    std::string_view kind;
    for (const char* phrase : {"NOT NULL", "PRIMARY KEY", "UNIQUE", "CHECK", "REFERENCES"}) {
      if (kind.empty() && cursor.Accept(phrase)) kind = phrase;
    }
    if (kind.empty()) return;
    if (kind == "CHECK") {
      cursor.Expect("(");
      ParseExpression(cursor);
      cursor.Expect(")");
    }
    if (kind == "REFERENCES") SkipReference(cursor);
    ExpectNotEnforced(cursor, start, kind);
  }
}

std::optional<std::vector<Name>> AcceptSkew(TokenCursor& cursor) {
  if (!cursor.Accept("SKEWED BY")) return std::nullopt;
  std::vector<Name> columns = ParseNameList(cursor);
  cursor.Expect("ON");
  SkipSkewedValues(cursor);
  cursor.Accept("STORED AS DIRECTORIES");
  return columns;
}

std::optional<PlannerHint> AcceptAlterHint(TokenCursor& cursor, const TablePart& target) {
  if (cursor.Accept("UPDATE STATISTICS")) return ParseStatistics(cursor, target);
  // Hive would then read the rows of those values from another folder.
  RefuseAt(cursor, "SET SKEWED LOCATION", "SET SKEWED LOCATION is",
           "put the files in the partition's own folder");
  if (!target.partition.empty()) return std::nullopt;

  PlannerHint hint = {.target = target, .report = "forage needs no hint of skew, and keeps none"};
  if (cursor.Accept("NOT SKEWED") || cursor.Accept("NOT STORED AS DIRECTORIES")) return hint;
  if (auto columns = AcceptSkew(cursor)) {
    hint.columns = *std::move(columns);
    return hint;
  }
  hint.report = "forage keeps no constraints";
  if (cursor.Accept("DROP CONSTRAINT")) {
    cursor.ExpectName("a constraint's name");
    return hint;
  }
  if (cursor.At("ADD CONSTRAINT") || (cursor.At("ADD") && AtTableConstraint(cursor, 1))) {
    cursor.Next();
    auto columns = AcceptTableConstraint(cursor);
    if (!columns) throw cursor.Unexpected("a named PRIMARY KEY, FOREIGN KEY, UNIQUE or CHECK");
    hint.columns = *std::move(columns);
    return hint;
  }
  if (!cursor.Accept("TOUCH")) return std::nullopt;
  hint = {.target = {target.table, ParsePartitionSpec(cursor)},
          .report = "The files stay as they are"};
  RefuseAt(cursor, "PARTITION", "TOUCH of several partitions is", "write a statement for each");
  return hint;
}

PlannerHint ParseCreateIndex(TokenCursor& cursor) {
  PlannerHint hint = ParseIndexedTable(cursor);
  hint.columns = ParseNameList(cursor);
  cursor.Expect("AS");
  cursor.ExpectString("the kind of index in quotes");
  cursor.Accept("WITH DEFERRED REBUILD");
  if (cursor.Accept("IDXPROPERTIES")) ParseProperties(cursor);
  if (cursor.Accept("IN TABLE")) ParseTableReference(cursor);
  ParseStorage(cursor);
  ParseLocation(cursor);
  if (cursor.Accept("TBLPROPERTIES")) ParseProperties(cursor);
  if (cursor.Accept("COMMENT")) cursor.ExpectString("a comment in quotes");
  return hint;
}

PlannerHint ParseAlterIndex(TokenCursor& cursor) {
  PlannerHint hint = ParseIndexedTable(cursor);
  if (!cursor.Accept("REBUILD")) {
    cursor.Expect("SET IDXPROPERTIES");
    ParseProperties(cursor);
  }
  return hint;
}

PlannerHint ParseDropIndex(TokenCursor& cursor) {
  cursor.Accept("IF EXISTS");
  PlannerHint hint = ParseIndexedTable(cursor);
  hint.needs_table = false;
  return hint;
}

}  // namespace forage::hiveql
