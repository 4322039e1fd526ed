#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hiveql/syntax/cursor.h"
#include "hiveql/syntax/tree.h"

// The rules that the parser's files share.
namespace forage::hiveql {

template <typename ParseItem>
auto ParseCommaSeparated(TokenCursor& cursor, ParseItem parse_item) {
  std::vector<decltype(parse_item(cursor))> items;
  do {
    items.push_back(parse_item(cursor));
  } while (cursor.Accept(","));
  return items;
}

template <typename ParseItem>
auto ParseParenthesizedList(TokenCursor& cursor, ParseItem parse_item) {
  cursor.Expect("(");
  auto items = ParseCommaSeparated(cursor, parse_item);
  cursor.Expect(")");
  return items;
}

// At a keyword that gives a query its structure, and so names nothing without backticks.
bool AtStructuralKeyword(const TokenCursor& cursor, std::size_t ahead = 0);
// At a "(" that holds a query and nothing else.
bool AtParenthesizedQuery(const TokenCursor& cursor);
Query ParseParenthesizedQuery(TokenCursor& cursor);

// Whether an expression may start after the next word. If not, that word is an alias.
bool ExpressionFollows(const TokenCursor& cursor);
// [AS] name, or empty.
std::string ParseOptionalAlias(TokenCursor& cursor);
std::string ParseColumnAlias(TokenCursor& cursor);

// An expression, * or t.*.
Expression ParseExpressionOrStar(TokenCursor& cursor);
// The same, where an alias may follow.
Expression ParseSelected(TokenCursor& cursor);
// a, b or (a, b).
std::vector<Expression> ParseKeys(TokenCursor& cursor);
std::vector<SortKey> ParseSortKeys(TokenCursor& cursor);
// What follows GROUP BY.
GroupBy ParseGroupBy(TokenCursor& cursor);
// What follows OVER.
Window ParseWindow(TokenCursor& cursor);
std::vector<LateralView> ParseLateralViews(TokenCursor& cursor);
// What follows the USING of MERGE.
FromItem ParseMergeSource(TokenCursor& cursor);

}  // namespace forage::hiveql
