#include <algorithm>
#include <utility>

#include "base/text.h"
#include "hiveql/statements/clauses.h"
#include "hiveql/syntax/grammar.h"
#include "hiveql/syntax/parser.h"

namespace forage::hiveql {
namespace {

void ParseChangedTable(TokenCursor& cursor, ChangeRows& change) {
  if (AtStructuralKeyword(cursor)) throw cursor.Unexpected("a table name");
  change.target.table = ParseTableReference(cursor);
  for (const char* start : {".", "FOR"}) {
    RefuseAt(cursor, start, "changing a branch, a tag or an earlier snapshot is",
             "name only the table; an earlier snapshot may be the source of a MERGE");
  }
  RefuseAt(cursor, "PARTITION (", "PARTITION (...) in this statement is",
           "test the partition columns in WHERE or ON");
  if (!cursor.At("SET")) change.alias = ParseOptionalAlias(cursor);
  if (change.alias.empty()) change.alias = change.target.table.table;
}

// column or alias.column
Name ParseAssignedColumn(TokenCursor& cursor, const std::string& alias) {
  Name name = ParseName(cursor, "a column name");
  if (name.text == alias && cursor.Accept(".")) name = ParseName(cursor, "a column name");
  if (cursor.At(".") || cursor.At("[")) {
    throw ErrorAt(name.position,
                  "only a whole column of " + Quoted(alias) + " can be given a value",
                  "build a struct, array or map anew, as with named_struct()");
  }
  return name;
}

void ParseAssignments(TokenCursor& cursor, const std::string& alias, RowAction& action) {
  do {
    action.columns.push_back(ParseAssignedColumn(cursor, alias));
    cursor.Expect("=");
    action.values.push_back(ParseExpression(cursor));
  } while (cursor.Accept(","));
}

void ParseInsertAction(TokenCursor& cursor, const std::string& alias, RowAction& action) {
  action.kind = RowAction::Kind::kInsert;
  action.copies_source = cursor.Accept("*");
  if (action.copies_source) return;
  if (cursor.At("(")) {
    action.columns = ParseParenthesizedList(
        cursor, [&](TokenCursor& at) { return ParseAssignedColumn(at, alias); });
  }
  cursor.Expect("VALUES");
  action.values = ParseParenthesizedList(cursor, ParseExpression);
}

RowAction ParseWhenClause(TokenCursor& cursor, const std::string& alias) {
  using enum RowAction::When;
  RowAction action = {.position = cursor.Here()};
  cursor.Expect("WHEN");
  if (cursor.Accept("NOT MATCHED")) {
    action.when = cursor.Accept("BY SOURCE") ? kNotMatchedBySource : kNotMatched;
    if (action.when == kNotMatched) cursor.Accept("BY TARGET");
  } else if (!cursor.Accept("MATCHED")) {
    throw cursor.Unexpected("MATCHED or NOT MATCHED");
  }
  if (cursor.Accept("AND")) action.condition = ParseExpression(cursor);
  cursor.Expect("THEN");
  if (action.when == kNotMatched) {
    cursor.Expect("INSERT");
    ParseInsertAction(cursor, alias, action);
  } else if (cursor.Accept("DELETE")) {
    action.kind = RowAction::Kind::kDelete;
  } else if (cursor.Accept("UPDATE")) {
    cursor.Expect("SET");
    action.copies_source = action.when == kMatched && cursor.Accept("*");
    if (!action.copies_source) ParseAssignments(cursor, alias, action);
  } else {
    throw cursor.Unexpected("UPDATE or DELETE");
  }
  return action;
}

void ParseMerge(TokenCursor& cursor, ChangeRows& merge) {
  cursor.Expect("INTO");
  ParseChangedTable(cursor, merge);
  cursor.Expect("USING");
  merge.source = ParseMergeSource(cursor);
  cursor.Expect("ON");
  merge.condition = ParseExpression(cursor);
  do {
    RowAction action = ParseWhenClause(cursor, merge.alias);
    if (std::ranges::any_of(merge.actions, [&](const RowAction& earlier) {
          return earlier.when == action.when && !earlier.condition;
        })) {
      throw ErrorAt(action.position,
                    "no row can reach this clause, as an earlier one takes them all",
                    "give the earlier one a condition, with AND");
    }
    merge.actions.push_back(std::move(action));
  } while (cursor.At("WHEN"));
}

}  // namespace

bool AtChangeRows(const TokenCursor& cursor) {
  const auto at_verb = [&](std::size_t ahead) {
    return cursor.At("UPDATE", ahead) || cursor.At("DELETE", ahead) || cursor.At("MERGE", ahead);
  };
  if (!cursor.At("WITH")) return at_verb(0);
  // The clause ends at the first closing parenthesis that neither AS nor a comma follows.
  int depth = 0;
  for (std::size_t ahead = 0; cursor.Peek(ahead).kind != TokenKind::kEnd; ++ahead) {
    if (cursor.At("(", ahead)) ++depth;
    if (cursor.At(")", ahead) && --depth == 0 && !cursor.At("AS", ahead + 1) &&
        !cursor.At(",", ahead + 1)) {
      return at_verb(ahead + 1);
    }
  }
  return false;
}

ChangeRows ParseChangeRows(TokenCursor& cursor) {
  ChangeRows change = {.with = ParseWith(cursor)};
  RowAction action = {.position = cursor.Here()};
  if (cursor.Accept("MERGE")) {
    ParseMerge(cursor, change);
    return change;
  }
  if (cursor.Accept("DELETE")) {
    action.kind = RowAction::Kind::kDelete;
    cursor.Expect("FROM");
    ParseChangedTable(cursor, change);
  } else {
    cursor.Expect("UPDATE");
    ParseChangedTable(cursor, change);
    cursor.Expect("SET");
    ParseAssignments(cursor, change.alias, action);
  }
  change.actions.push_back(std::move(action));
  for (const char* word : {"FROM", "USING"}) {
    RefuseAt(cursor, word, "a second table in UPDATE or DELETE is", "use MERGE, or a subquery");
  }
  if (cursor.Accept("WHERE")) change.condition = ParseExpression(cursor);
  return change;
}

}  // namespace forage::hiveql
