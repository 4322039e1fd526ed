#pragma once

#include <optional>
#include <string_view>

#include "hiveql/statements/statement.h"
#include "hiveql/syntax/cursor.h"
#include "hiveql/syntax/parse_properties.h"

// The parsers of clauses that several statements share, and of each family of statements.
namespace forage::hiveql {

// If the cursor is at `phrase`, throws "<feature> not supported".
void RefuseAt(const TokenCursor& cursor, std::string_view phrase, std::string_view feature,
              std::string_view fix = "");

Name ParseName(TokenCursor& cursor, std::string_view what);
// (a, b)
std::vector<Name> ParseNameList(TokenCursor& cursor);
// At (a) or (a, …, where no type follows the first name.
bool AtNameList(const TokenCursor& cursor);
PathText ParsePath(TokenCursor& cursor);
// [LOCATION '…']
std::optional<PathText> ParseLocation(TokenCursor& cursor);
// name type [COMMENT '…']
Column ParseColumnDefinition(TokenCursor& cursor);
// (definition, …)
Schema ParseColumnDefinitions(TokenCursor& cursor);
// [PARTITION (column [= value], …)]
PartitionSpec ParsePartitionSpec(TokenCursor& cursor, bool takes_comparisons = false);
TablePart ParseTablePart(TokenCursor& cursor);
// What follows STORED AS.
// For RCFILE the SerDe is left empty, because a setting chooses it.
StorageFormat ParseFileFormat(TokenCursor& cursor);
// '…' [WITH SERDEPROPERTIES (…)]
void ParseSerde(TokenCursor& cursor, StorageClause& storage);
// [ROW FORMAT …] [STORED AS …]
StorageClause ParseStorage(TokenCursor& cursor);
// From after PARTITIONED BY SPEC: "(month(at), bucket(16, id))".
std::vector<PartitionTransform> ParsePartitioning(TokenCursor& cursor);
bool AcceptDatabaseWord(TokenCursor& cursor);

// From after PARTITIONED BY: definitions, or names.
void ParsePartitionColumns(TokenCursor& cursor, CreateTable& create);
// The end of CREATE TABLE: [AS] query, or nothing.
void ParseTableQuery(TokenCursor& cursor, CreateTable& create);

// Each starts after the statement's first word.
Statement ParseCreate(TokenCursor& cursor);
Statement ParseAlter(TokenCursor& cursor);
Statement ParseDrop(TokenCursor& cursor);
Show ParseShow(TokenCursor& cursor);
Describe ParseDescribe(TokenCursor& cursor);
LoadData ParseLoad(TokenCursor& cursor);
// A Query or an Insert, which may both start with WITH or FROM.
Statement ParseQueryOrInsert(TokenCursor& cursor);
// At UPDATE, DELETE or MERGE, or at a WITH clause that one of them follows.
bool AtChangeRows(const TokenCursor& cursor);
ChangeRows ParseChangeRows(TokenCursor& cursor);

}  // namespace forage::hiveql
