#include <utility>

#include "hiveql/syntax/grammar.h"
#include "hiveql/syntax/parser.h"

namespace forage::hiveql {
namespace {

SortKey ParseSortKey(TokenCursor& cursor) {
  SortKey key{.expression = ParseExpression(cursor)};
  key.descending = !cursor.Accept("ASC") && cursor.Accept("DESC");
  key.nulls_first =
      cursor.Accept("NULLS FIRST") || (!cursor.Accept("NULLS LAST") && !key.descending);
  return key;
}

// At "(a, b)" or "(a DESC)" as a whole list of keys, unlike "(a + b) * c" or "(a, b), c".
bool AtKeysInParentheses(const TokenCursor& cursor) {
  if (!cursor.At("(") || AtParenthesizedQuery(cursor)) return false;
  bool is_list = false;
  std::size_t ahead = 1;
  for (int depth = 1; depth > 0 && cursor.Peek(ahead).kind != TokenKind::kEnd; ++ahead) {
    if (cursor.At("(", ahead)) ++depth;
    if (cursor.At(")", ahead)) --depth;
    is_list |= depth == 1 &&
               (cursor.At(",", ahead) || cursor.At("ASC )", ahead) || cursor.At("DESC )", ahead));
  }
  return is_list && !cursor.At(",", ahead) && !cursor.At("DESC", ahead) && !cursor.At("ASC", ahead);
}

FrameBound ParseFrameBound(TokenCursor& cursor) {
  using enum FrameBound::Kind;
  if (cursor.Accept("UNBOUNDED PRECEDING")) return {kUnboundedPreceding};
  if (cursor.Accept("UNBOUNDED FOLLOWING")) return {kUnboundedFollowing};
  if (cursor.Accept("CURRENT ROW")) return {kCurrentRow};
  const std::int64_t amount = cursor.ExpectInteger("UNBOUNDED, CURRENT ROW or a whole number");
  if (cursor.Accept("PRECEDING")) return {kPreceding, amount};
  if (cursor.Accept("FOLLOWING")) return {kFollowing, amount};
  throw cursor.Unexpected("PRECEDING or FOLLOWING");
}

std::optional<Frame> ParseFrame(TokenCursor& cursor) {
  using enum FrameBound::Kind;
  const Position position = cursor.Here();
  Frame frame{.range = cursor.Accept("RANGE")};
  if (!frame.range && !cursor.Accept("ROWS")) return std::nullopt;
  const bool has_end = cursor.Accept("BETWEEN");
  frame.start = ParseFrameBound(cursor);
  if (has_end) {
    cursor.Expect("AND");
    frame.end = ParseFrameBound(cursor);
  }
  if (frame.start.kind > frame.end.kind || frame.start.kind == kUnboundedFollowing ||
      frame.end.kind == kUnboundedPreceding) {
    throw ErrorAt(position, "this window frame ends before it starts");
  }
  return frame;
}

}  // namespace

std::vector<Expression> ParseKeys(TokenCursor& cursor) {
  return AtKeysInParentheses(cursor) ? ParseParenthesizedList(cursor, ParseExpression)
                                     : ParseCommaSeparated(cursor, ParseExpression);
}

std::vector<SortKey> ParseSortKeys(TokenCursor& cursor) {
  return AtKeysInParentheses(cursor) ? ParseParenthesizedList(cursor, ParseSortKey)
                                     : ParseCommaSeparated(cursor, ParseSortKey);
}

Window ParseWindow(TokenCursor& cursor) {
  Window window{.position = cursor.Here()};
  if (!cursor.Accept("(")) {
    window.base = cursor.ExpectName("'(' or a window's name");
    return window;
  }
  if (cursor.AtName() && !cursor.At("BY", 1) && !cursor.At("ROWS") && !cursor.At("RANGE")) {
    window.base = cursor.ExpectName("a window's name");
  }
  if (cursor.Accept("PARTITION BY") || cursor.Accept("DISTRIBUTE BY") ||
      cursor.Accept("CLUSTER BY")) {
    window.partition_by = ParseKeys(cursor);
  }
  if (cursor.Accept("ORDER BY") || cursor.Accept("SORT BY")) {
    window.order_by = ParseSortKeys(cursor);
  }
  window.frame = ParseFrame(cursor);
  cursor.Expect(")");
  return window;
}

}  // namespace forage::hiveql
