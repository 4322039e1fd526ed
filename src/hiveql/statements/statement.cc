#include "hiveql/statements/statement.h"

#include <memory>
#include <utility>

#include "base/text.h"
#include "hiveql/statements/clauses.h"
#include "hiveql/statements/parse_export.h"
#include "hiveql/statements/parse_maintain.h"
#include "hiveql/statements/parse_spark.h"
#include "hiveql/statements/script.h"
#include "hiveql/syntax/parser.h"

namespace forage::hiveql {
namespace {

UseDatabase ParseUse(TokenCursor& cursor) {
  if (cursor.AtEnd()) {
    throw ErrorAt(cursor.Here(), "USE names no database, as happens with an unset shell variable",
                  "set the variable, or write the name: USE name");
  }
  return {ParseName(cursor, "a database name")};
}

Statement ParseTruncate(TokenCursor& cursor) {
  cursor.Accept("TABLE");
  const TablePart target = ParseTablePart(cursor);
  if (cursor.Accept("COLUMNS")) return TruncateColumns{target, ParseNameList(cursor)};
  return Truncate{target};
}

RepairTable ParseRepair(TokenCursor& cursor) {
  const bool repairs = cursor.Accept("REPAIR");
  cursor.Expect("TABLE");
  RepairTable repair = {.name = ParseTableReference(cursor), .adds = repairs};
  RefuseAt(cursor, "PARTITION (", "MSCK of chosen partitions is", "leave PARTITION out");
  if (cursor.Accept("DROP PARTITIONS")) {
    std::swap(repair.adds, repair.drops);
  } else if (cursor.Accept("SYNC PARTITIONS")) {
    repair.drops = repairs;
  } else {
    cursor.Accept("ADD PARTITIONS");
  }
  return repair;
}

Analyze ParseAnalyze(TokenCursor& cursor) {
  cursor.Expect("TABLE");
  Analyze analyze = {ParseTablePart(cursor)};
  RefuseAt(cursor, "CACHE METADATA", "CACHE METADATA is", "remove the statement");
  cursor.Expect("COMPUTE STATISTICS");
  if (cursor.Accept("FOR COLUMNS") && !cursor.AtEnd()) {
    do {
      cursor.ExpectName("a column name");
    } while (cursor.Accept(","));
  }
  analyze.scans = !cursor.Accept("NOSCAN") && !cursor.Accept("PARTIALSCAN");
  return analyze;
}

Explain ParseExplain(TokenCursor& cursor) {
  // Hive takes these in any order.
  while (cursor.Accept("EXTENDED") || cursor.Accept("FORMATTED") || cursor.Accept("LOGICAL")) {
  }
  for (const char* word : {"ANALYZE", "AST", "AUTHORIZATION", "CBO", "DEPENDENCY", "LOCKS",
                           "REWRITE", "VECTORIZATION"}) {
    RefuseAt(cursor, word, "EXPLAIN " + std::string(word) + " is", "use plain EXPLAIN");
  }
  const Position start = cursor.Here();
  if (AtChangeRows(cursor)) return {.change = ParseChangeRows(cursor)};
  Statement statement;
  if (cursor.Accept("CREATE")) {
    statement = ParseCreate(cursor);
  } else if (cursor.At("INSERT") || cursor.At("(") || AtQuery(cursor)) {
    statement = ParseQueryOrInsert(cursor);
  }
  Explain explain;
  if (auto* query = std::get_if<Query>(&statement)) {
    explain.queries.push_back(std::move(*query));
  } else if (auto* insert = std::get_if<Insert>(&statement)) {
    for (InsertBranch& branch : insert->branches)
      explain.queries.push_back(std::move(branch.query));
  } else if (auto* create = std::get_if<CreateTable>(&statement); create && create->query) {
    explain.queries.push_back(*std::move(create->query));
  } else {
    throw ErrorAt(start,
                  "EXPLAIN takes a query, INSERT, UPDATE, DELETE, MERGE or CREATE TABLE ... AS");
  }
  return explain;
}

void RefuseUnsupportedStatements(const TokenCursor& cursor) {
  for (const char* phrase : {"START TRANSACTION", "BEGIN", "COMMIT", "ROLLBACK", "ABORT"}) {
    RefuseAt(cursor, phrase, "ACID transactions are", "each statement commits by itself");
  }
  for (const char* word : {"LOCK", "UNLOCK"}) {
    RefuseAt(cursor, word, std::string(word) + " is", "each statement takes its own locks");
  }
  for (const char* word : {"GRANT", "REVOKE", "REPL", "COMPILE"}) {
    RefuseAt(cursor, word, std::string(word) + " is");
  }
}

void RefuseOtherEncodings(const SourceText& source) {
  if (IsValidUtf8(source.text)) return;
  std::size_t offset = 0;
  for (const std::string& word : Split(ReplaceAll(source.text, "\n", " "), ' ')) {
    if (!IsValidUtf8(word)) break;
    offset += word.size() + 1;
  }
  throw ErrorAt({std::make_shared<const SourceText>(source), offset}, "this text is not UTF-8",
                "convert the script, as with iconv -f GBK -t UTF-8");
}

Statement ParseSqlStatement(TokenCursor& cursor) {
  if (cursor.Accept("CREATE")) return ParseCreate(cursor);
  if (cursor.Accept("ALTER")) return ParseAlter(cursor);
  if (cursor.Accept("DROP")) return ParseDrop(cursor);
  if (cursor.Accept("SHOW")) return ParseShow(cursor);
  if (cursor.Accept("DESCRIBE") || cursor.Accept("DESC")) return ParseDescribe(cursor);
  if (cursor.Accept("USE")) return ParseUse(cursor);
  if (cursor.Accept("LOAD")) return ParseLoad(cursor);
  if (cursor.Accept("EXPORT")) return ParseExport(cursor);
  if (cursor.Accept("IMPORT")) return ParseImport(cursor);
  if (cursor.Accept("TRUNCATE")) return ParseTruncate(cursor);
  if (cursor.Accept("MSCK")) return ParseRepair(cursor);
  if (cursor.Accept("ANALYZE")) return ParseAnalyze(cursor);
  if (cursor.Accept("CACHE")) return ParseCache(cursor);
  if (cursor.Accept("UNCACHE")) return ParseUncache(cursor);
  if (cursor.Accept("OPTIMIZE")) return ParseOptimize(cursor);
  if (cursor.Accept("EXPLAIN")) return ParseExplain(cursor);
  if (cursor.Accept("RELOAD FUNCTION") || cursor.Accept("RELOAD FUNCTIONS") ||
      cursor.Accept("RELOAD"))
    return ChangeFunction{.kind = ChangeFunction::Kind::kReload};
  if (cursor.Accept("QUIT") || cursor.Accept("EXIT")) return Command{.word = "quit"};
  if (AtChangeRows(cursor)) return ParseChangeRows(cursor);
  if (cursor.At("INSERT") || cursor.At("(") || AtQuery(cursor)) return ParseQueryOrInsert(cursor);
  RefuseUnsupportedStatements(cursor);
  if (cursor.At("#")) throw ErrorAt(cursor.Here(), "# starts no comment", "write -- instead");
  // Tried only so that the error can name the nearest one.
  for (const char* word :
       {"SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "WITH", "SET", "SOURCE"})
    cursor.Accept(word);
  throw cursor.Unexpected("a statement");
}

}  // namespace

Statement ParseStatement(const SourceText& source) {
  RefuseOtherEncodings(source);
  const std::string_view text = Trim(source.text);
  const std::string word = CommandWord(text);
  if (!word.empty()) return Command{word, std::string(Trim(text.substr(word.size())))};
  TokenCursor cursor(source);
  Statement statement = ParseSqlStatement(cursor);
  cursor.ExpectEnd();
  return statement;
}

}  // namespace forage::hiveql
