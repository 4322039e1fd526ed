#include <memory>
#include <utility>

#include "hiveql/statements/clauses.h"
#include "hiveql/syntax/parser.h"

namespace forage::hiveql {
namespace {

// From after the word INSERT to before the query.
InsertBranch ParseInsertTarget(TokenCursor& cursor) {
  InsertBranch branch = {.position = cursor.Here(), .overwrites = cursor.Accept("OVERWRITE")};
  if (branch.overwrites) {
    const bool is_local = cursor.Accept("LOCAL DIRECTORY");
    if (is_local || cursor.Accept("DIRECTORY")) {
      branch.directory = ParsePath(cursor);
      branch.directory->is_local = is_local;
      RefuseAt(cursor, "USING", "Spark's USING after a directory is",
               "write ROW FORMAT and STORED AS, or run forage export");
      branch.storage = ParseStorage(cursor);
      return branch;
    }
  } else if (!cursor.Accept("INTO")) {
    throw cursor.Unexpected("INTO or OVERWRITE");
  }
  cursor.Accept("TABLE");
  branch.target = ParseTablePart(cursor);
  RefuseAt(cursor, ".", "writing to a branch, or to a table in another catalog, is",
           "write DATABASE.TABLE");
  branch.if_not_exists =
      branch.overwrites && !branch.target.partition.empty() && cursor.Accept("IF NOT EXISTS");
  if (cursor.At("(") && !AtQuery(cursor)) branch.columns = ParseNameList(cursor);
  return branch;
}

// Whether the statement has the word INSERT where only a keyword can stand.
bool HoldsInsert(const TokenCursor& cursor) {
  for (std::size_t ahead = 0; cursor.Peek(ahead).kind != TokenKind::kEnd; ++ahead) {
    if (cursor.At("INSERT INTO", ahead) || cursor.At("INSERT OVERWRITE", ahead)) return true;
  }
  return cursor.At("INSERT");
}

}  // namespace

Statement ParseQueryOrInsert(TokenCursor& cursor) {
  if (!(cursor.At("INSERT") || cursor.At("WITH") || cursor.At("FROM")) || !HoldsInsert(cursor)) {
    return ParseQuery(cursor);
  }
  const Position start = cursor.Here();
  const std::vector<CommonTable> with = ParseWith(cursor);
  Insert insert;
  std::shared_ptr<const From> from;
  if (cursor.At("FROM")) {
    from = ParseFrom(cursor);
    insert.shared_text = cursor.TextSince(start);
  }
  do {
    cursor.Expect("INSERT");
    InsertBranch branch = ParseInsertTarget(cursor);
    if (from) {
      branch.query = ParseSelectOver(cursor, from);
    } else {
      branch.query = cursor.At("VALUES") ? ParseValues(cursor) : ParseQuery(cursor);
    }
    branch.query.with.insert(branch.query.with.begin(), with.begin(), with.end());
    insert.branches.push_back(std::move(branch));
  } while (from && cursor.At("INSERT"));
  return insert;
}

LoadData ParseLoad(TokenCursor& cursor) {
  LoadData load;
  cursor.Expect("DATA");
  const bool is_local = cursor.Accept("LOCAL");
  cursor.Expect("INPATH");
  load.source = ParsePath(cursor);
  load.source.is_local = is_local;
  load.overwrites = cursor.Accept("OVERWRITE");
  cursor.Expect("INTO TABLE");
  load.target = ParseTablePart(cursor);
  return load;
}

}  // namespace forage::hiveql
