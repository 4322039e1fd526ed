#include "hiveql/statements/parse_maintain.h"

#include <array>
#include <utility>

#include "base/text.h"
#include "hiveql/statements/clauses.h"
#include "hiveql/syntax/parser.h"

namespace forage::hiveql {
namespace {

using MaintainKind = MaintainTable::Kind;

constexpr std::string_view kBranchHint = "forage writes only the main branch; use a tag, or Spark";

// Hive's compactor.* properties size its MapReduce job, and say nothing about the files.
void SkipCompactorTuning(TokenCursor& cursor) {
  const Position position = cursor.Here();
  for (const auto& [name, value] : ParseProperties(cursor)) {
    if (name.starts_with("compactor.") || name.starts_with("compactorthreshold.")) continue;
    throw ErrorAt(position, "the property " + Quoted(name) + " of a compaction is not supported",
                  "remove it");
  }
}

void ParseCompactFilter(TokenCursor& cursor, MaintainTable& compact) {
  if (cursor.Accept("WHERE")) {
    const Position start = cursor.Here();
    ParseExpression(cursor);
    compact.where = cursor.TextSince(start);
  }
  RefuseAt(cursor, "POOL", "pools of compactors are", "remove the clause");
  if (cursor.Accept("WITH OVERWRITE TBLPROPERTIES")) SkipCompactorTuning(cursor);
  RefuseAt(cursor, "ORDER BY", "sorting while compacting is", "use INSERT OVERWRITE ... ORDER BY");
}

void ParseCompact(TokenCursor& cursor, MaintainTable& compact) {
  const Position position = cursor.Here();
  const std::string type = ToLower(cursor.ExpectString("'major' or 'minor'"));
  if (type != "major" && type != "minor") {
    throw ErrorAt(position, "the compaction " + Quoted(type) + " is not supported",
                  "write 'major' or 'minor'");
  }
  compact.kind = MaintainKind::kCompact;
  compact.is_major = type == "major";
  cursor.Accept("AND WAIT");
  ParseCompactFilter(cursor, compact);
}

std::string ExpectTimeText(TokenCursor& cursor) {
  return cursor.ExpectString("a time in quotes, as '2024-03-01 12:00:00'");
}

std::string ExpectTimeInParentheses(TokenCursor& cursor) {
  cursor.Expect("(");
  std::string time = ExpectTimeText(cursor);
  cursor.Expect(")");
  return time;
}

// Unlike other names, a tag's keeps its letter case.
std::string ExpectTagName(TokenCursor& cursor) {
  std::string name = cursor.Peek().text;
  cursor.ExpectName("a tag's name");
  return name;
}

// (id) or ('text')
void ParseSnapshotArgument(TokenCursor& cursor, MaintainTable& execute, std::string& text) {
  cursor.Expect("(");
  execute.position = cursor.Here();
  if (cursor.Peek().kind == TokenKind::kString) {
    text = cursor.ExpectString("");
    if (text.empty()) throw ErrorAt(execute.position, "an empty text names no snapshot");
  } else {
    execute.snapshot_id = cursor.ExpectInteger("a snapshot's id");
  }
  cursor.Expect(")");
}

void ParseExpiry(TokenCursor& cursor, MaintainTable& expire) {
  RefuseAt(cursor, "BETWEEN", "expiring a range of times is",
           "write EXPIRE_SNAPSHOTS('time') or EXPIRE_SNAPSHOTS RETAIN LAST n");
  expire.position = cursor.Here();
  if (cursor.At("(")) {
    expire.time = ExpectTimeInParentheses(cursor);
  } else if (cursor.Accept("RETAIN LAST")) {
    expire.retain_last = cursor.ExpectInteger("the number of snapshots to keep");
    if (*expire.retain_last < 1) throw ErrorAt(expire.position, "keep at least 1 snapshot");
  }
}

void ParseExecute(TokenCursor& cursor, MaintainTable& execute) {
  RefuseAt(cursor, "FAST - FORWARD", "changing branches is", kBranchHint);
  RefuseAt(cursor, "CHERRY - PICK", "CHERRY-PICK is", kBranchHint);
  if (cursor.Accept("ROLLBACK")) {
    execute.kind = MaintainKind::kRollBack;
    std::string time;
    ParseSnapshotArgument(cursor, execute, time);
    if (!execute.snapshot_id) execute.time = time;
  } else if (cursor.Accept("SET_CURRENT_SNAPSHOT")) {
    execute.kind = MaintainKind::kSetCurrentSnapshot;
    ParseSnapshotArgument(cursor, execute, execute.ref);
  } else if (cursor.Accept("EXPIRE_SNAPSHOTS")) {
    execute.kind = MaintainKind::kExpireSnapshots;
    ParseExpiry(cursor, execute);
  } else if (cursor.Accept("DELETE ORPHAN - FILES")) {
    execute.kind = MaintainKind::kDeleteOrphans;
    execute.position = cursor.Here();
    if (cursor.Accept("OLDER THAN")) execute.time = ExpectTimeInParentheses(cursor);
  } else {
    throw cursor.Unexpected(
        "ROLLBACK, SET_CURRENT_SNAPSHOT, EXPIRE_SNAPSHOTS or DELETE ORPHAN-FILES");
  }
}

std::int64_t ParseRetentionMillis(TokenCursor& cursor) {
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, std::int64_t>>(
      {{"DAY", 86'400'000}, {"HOUR", 3'600'000}, {"MINUTE", 60'000}});
  const Position position = cursor.Here();
  const std::int64_t count = cursor.ExpectInteger("a number");
  for (const auto& [unit, millis] : kUnits) {
    if (!cursor.Accept(std::string(unit) + 'S') && !cursor.Accept(unit)) continue;
    if (count < 1 || count > INT64_MAX / millis)
      throw ErrorAt(position, "this time is out of range", "leave RETAIN out to keep the tag");
    return count * millis;
  }
  throw cursor.Unexpected("DAYS, HOURS or MINUTES");
}

void ParseCreateTag(TokenCursor& cursor, MaintainTable& create) {
  create.kind = MaintainKind::kCreateTag;
  create.is_conditional = !create.replaces && cursor.Accept("IF NOT EXISTS");
  create.position = cursor.Here();
  create.tag = ExpectTagName(cursor);
  if (cursor.Accept("FOR SYSTEM_VERSION AS OF")) {
    create.snapshot_id = cursor.ExpectInteger("a snapshot's id");
  } else if (cursor.Accept("FOR SYSTEM_TIME AS OF")) {
    create.time = ExpectTimeText(cursor);
  } else if (cursor.Accept("FOR TAG AS OF")) {
    create.ref = ExpectTagName(cursor);
  }
  if (cursor.Accept("RETAIN")) create.retain_ms = ParseRetentionMillis(cursor);
}

void ParseConvert(TokenCursor& cursor, MaintainTable& convert) {
  convert.kind = MaintainKind::kConvert;
  cursor.Expect("ICEBERG");
  if (cursor.Accept("TBLPROPERTIES")) convert.properties = ParseProperties(cursor);
}

}  // namespace

std::optional<MaintainTable> ParseMaintenance(TokenCursor& cursor, const TablePart& target) {
  MaintainTable statement = {.target = target, .position = cursor.Here()};
  if (cursor.Accept("CONCATENATE")) return statement;
  if (cursor.Accept("COMPACT")) {
    ParseCompact(cursor, statement);
    return statement;
  }
  if (!target.partition.empty()) return std::nullopt;
  for (const char* phrase : {"CREATE BRANCH", "CREATE OR REPLACE BRANCH", "REPLACE BRANCH",
                             "RENAME BRANCH", "DROP BRANCH"}) {
    RefuseAt(cursor, phrase, "changing branches is", kBranchHint);
  }
  RefuseAt(cursor, "REPLACE TAG", "REPLACE TAG is", "write CREATE OR REPLACE TAG");
  statement.replaces = cursor.Accept("CREATE OR REPLACE TAG");
  if (statement.replaces || cursor.Accept("CREATE TAG")) {
    ParseCreateTag(cursor, statement);
  } else if (cursor.Accept("DROP TAG")) {
    statement.kind = MaintainKind::kDropTag;
    statement.is_conditional = cursor.Accept("IF EXISTS");
    statement.position = cursor.Here();
    statement.tag = ExpectTagName(cursor);
  } else if (cursor.Accept("EXECUTE")) {
    ParseExecute(cursor, statement);
  } else if (cursor.Accept("CONVERT TO")) {
    ParseConvert(cursor, statement);
  } else {
    return std::nullopt;
  }
  return statement;
}

MaintainTable ParseOptimize(TokenCursor& cursor) {
  cursor.Expect("TABLE");
  MaintainTable compact = {.target = {ParseTableReference(cursor)}, .is_major = true};
  compact.position = cursor.Here();
  cursor.Expect("REWRITE DATA");
  ParseCompactFilter(cursor, compact);
  return compact;
}

}  // namespace forage::hiveql
