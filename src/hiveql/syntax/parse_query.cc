#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "hiveql/statements/clauses.h"
#include "hiveql/syntax/grammar.h"
#include "hiveql/syntax/parser.h"
#include "hiveql/syntax/transform.h"

namespace forage::hiveql {
namespace {

constexpr auto kStructuralPhrases = std::to_array<std::string_view>({
    "AND",   "AS",     "BETWEEN",   "CLUSTER BY", "DISTINCT",      "DISTRIBUTE BY",
    "ELSE",  "EXCEPT", "FROM",      "GROUP BY",   "GROUPING SETS", "HAVING",
    "IN",    "INSERT", "INTERSECT", "IS",         "JOIN",          "LATERAL VIEW",
    "ON",    "OR",     "ORDER BY",  "SELECT",     "SORT BY",       "THEN",
    "UNION", "USING",  "WHEN",      "WHERE",      "WITH",
});

// These may name a column, but are an alias only after AS.
constexpr auto kPhrasesAfterAlias = std::to_array<std::string_view>({
    "ANTI JOIN",
    "CROSS",
    "END",
    "FULL",
    "GROUP",
    "INNER",
    "INTO",
    "LATERAL",
    "LEFT",
    "MINUS",
    "NOT",
    "NULL",
    "ORDER",
    "OUTER",
    "RIGHT",
    "TABLESAMPLE",
});

bool AtQueryKeyword(const TokenCursor& cursor, std::size_t ahead) {
  return cursor.At("SELECT", ahead) || cursor.At("WITH", ahead) || cursor.At("FROM", ahead) ||
         AtMapOrReduce(cursor, ahead);
}

bool AtPhraseAfterAlias(const TokenCursor& cursor, std::size_t ahead) {
  return AtStructuralKeyword(cursor, ahead) || AtMapOrReduce(cursor, ahead) ||
         std::ranges::any_of(kPhrasesAfterAlias,
                             [&](std::string_view phrase) { return cursor.At(phrase, ahead); });
}

// Hive 2.3 reserves neither NATURAL nor QUALIFY, so each is an alias unless its clause follows.
bool AtNaturalJoinOrQualify(const TokenCursor& cursor) {
  const auto follows = [&](std::string_view phrase) { return cursor.At(phrase, 1); };
  if (cursor.At("NATURAL")) {
    return std::ranges::any_of(
        std::array{"JOIN", "CROSS", "INNER", "LEFT", "RIGHT", "FULL", "ANTI JOIN"}, follows);
  }
  return cursor.At("QUALIFY") && ExpressionFollows(cursor);
}

std::size_t CountOpeningParentheses(const TokenCursor& cursor) {
  std::size_t count = 0;
  while (count <= kNestingMax && cursor.At("(", count)) ++count;
  return count;
}

SelectItem ParseSelectItem(TokenCursor& cursor) {
  SelectItem item{.position = cursor.Here(), .expression = ParseSelected(cursor)};
  item.end_offset = cursor.TakenEnd();
  if (item.expression.kind == ExpressionKind::kStar) return item;
  if (cursor.At("AS (")) {
    cursor.Next();
    item.aliases = ParseParenthesizedList(cursor, ParseColumnAlias);
  } else if (std::string alias = ParseOptionalAlias(cursor); !alias.empty()) {
    item.aliases.push_back(std::move(alias));
  }
  return item;
}

NamedWindow ParseNamedWindow(TokenCursor& cursor) {
  std::string name = cursor.ExpectName("a window's name");
  cursor.Expect("AS");
  return {std::move(name), ParseWindow(cursor)};
}

// "SELECT a FORM t" reads as an alias and a stray word, so look at the alias too.
void RefuseMisspelledFrom(const TokenCursor& cursor, const Select& select) {
  const std::vector<std::string>& aliases = select.items.back().aliases;
  if (aliases.empty() || !cursor.AtName() || AtStructuralKeyword(cursor)) return;
  if (!std::ranges::is_permutation(aliases.front(), std::string_view("from"))) return;
  throw ErrorAt(cursor.Here(), "expected FROM before this", "did you mean 'FROM'?");
}

// With no `from`, takes the FROM that follows the list, if there is one.
Select ParseSelect(TokenCursor& cursor, std::shared_ptr<const From> from) {
  Select select{.from = std::move(from)};
  if (!ParseScriptClause(cursor, select)) {
    cursor.Expect("SELECT");
    select.distinct = cursor.Accept("DISTINCT");
    if (!select.distinct) cursor.Accept("ALL");
    select.items = ParseCommaSeparated(cursor, ParseSelectItem);
  }
  if (select.from) {
    select.lateral_views = ParseLateralViews(cursor);
  } else if (cursor.At("FROM")) {
    select.from = ParseFrom(cursor);
  } else {
    RefuseMisspelledFrom(cursor, select);
  }
  if (cursor.Accept("WHERE")) select.where = ParseExpression(cursor);
  if (cursor.Accept("GROUP BY")) select.group_by = ParseGroupBy(cursor);
  if (cursor.Accept("HAVING")) select.having = ParseExpression(cursor);
  // Dialects differ on whether QUALIFY comes before WINDOW or after it.
  if (cursor.Accept("QUALIFY")) select.qualify = ParseExpression(cursor);
  if (cursor.Accept("WINDOW")) select.windows = ParseCommaSeparated(cursor, ParseNamedWindow);
  if (!select.qualify && cursor.Accept("QUALIFY")) select.qualify = ParseExpression(cursor);
  return select;
}

Query ParseQueryOperand(TokenCursor& cursor, std::shared_ptr<const From> from) {
  Query query{.position = cursor.Here()};
  if (!from && cursor.At("(")) {
    query.operands.push_back(ParseParenthesizedQuery(cursor));
  } else {
    if (!from && cursor.At("FROM")) from = ParseFrom(cursor);
    query.select = ParseSelect(cursor, std::move(from));
  }
  query.end_offset = cursor.TakenEnd();
  return query;
}

std::optional<SetOperator> ParseSetOperator(TokenCursor& cursor) {
  SetOperator set_operator;
  if (cursor.Accept("INTERSECT")) {
    set_operator.kind = SetOperator::Kind::kIntersect;
  } else if (cursor.Accept("EXCEPT") || cursor.Accept("MINUS")) {
    set_operator.kind = SetOperator::Kind::kExcept;
  } else if (!cursor.Accept("UNION")) {
    return std::nullopt;
  }
  set_operator.all = !cursor.Accept("DISTINCT") && cursor.Accept("ALL");
  return set_operator;
}

void ParseOrderAndLimit(TokenCursor& cursor, Query& query) {
  const Position start = cursor.Here();
  if (cursor.Accept("ORDER BY")) {
    query.order_by = ParseSortKeys(cursor);
  } else if (cursor.Accept("CLUSTER BY")) {
    for (Expression& key : ParseKeys(cursor)) query.order_by.push_back({std::move(key)});
  } else {
    if (cursor.Accept("DISTRIBUTE BY")) query.distribute_by = ParseKeys(cursor);
    if (cursor.Accept("SORT BY")) query.order_by = ParseSortKeys(cursor);
  }
  for (const char* clause : {"CLUSTER BY", "DISTRIBUTE BY", "SORT BY"}) {
    if (!cursor.At(clause)) continue;
    throw ErrorAt(cursor.Here(), std::string(clause) + " cannot follow this clause",
                  "write only one of ORDER BY, CLUSTER BY and DISTRIBUTE BY ... SORT BY");
  }
  if (cursor.Accept("LIMIT")) {
    query.limit = cursor.ExpectInteger("a number of rows");
    if (cursor.Accept(",")) {
      query.offset = std::exchange(*query.limit, cursor.ExpectInteger("a number of rows"));
    } else if (cursor.Accept("OFFSET")) {
      query.offset = cursor.ExpectInteger("a number of rows");
    }
  }
  RefuseAt(cursor, "FETCH", "FETCH is", "write LIMIT");
  if (ParseSetOperator(cursor)) {
    throw ErrorAt(start, "ORDER BY and LIMIT belong after a set operation's last query",
                  "put this query in parentheses");
  }
}

Query ParseQueryBody(TokenCursor& cursor, std::shared_ptr<const From> from) {
  Query query = ParseQueryOperand(cursor, std::move(from));
  if (auto set_operator = ParseSetOperator(cursor)) {
    Query chain{.position = query.position};
    chain.operands.push_back(std::move(query));
    for (; set_operator; set_operator = ParseSetOperator(cursor)) {
      chain.operators.push_back(*set_operator);
      chain.operands.push_back(ParseQueryOperand(cursor, nullptr));
    }
    query = std::move(chain);
  }
  ParseOrderAndLimit(cursor, query);
  query.end_offset = cursor.TakenEnd();
  return query;
}

CommonTable ParseCommonTable(TokenCursor& cursor) {
  CommonTable table{.position = cursor.Here(), .name = cursor.ExpectName("a name for the query")};
  if (cursor.At("(") && !AtQuery(cursor))
    table.column_aliases = ParseParenthesizedList(cursor, ParseColumnAlias);
  if (!cursor.At("(")) cursor.Expect("AS");  // Spark lets it be left out.
  table.query = std::make_shared<const Query>(ParseParenthesizedQuery(cursor));
  return table;
}

}  // namespace

bool AtStructuralKeyword(const TokenCursor& cursor, std::size_t ahead) {
  const auto at = [&](std::string_view phrase) { return cursor.At(phrase, ahead); };
  return std::ranges::any_of(kStructuralPhrases, at) ||
         (at("LIMIT") &&
          (cursor.Peek(ahead + 1).kind == TokenKind::kNumber || cursor.At("$", ahead + 1))) ||
         (at("WINDOW") && cursor.AtName(ahead + 1) && cursor.At("AS", ahead + 2));
}

bool ExpressionFollows(const TokenCursor& cursor) {
  const auto follows = [&](std::string_view phrase) { return cursor.At(phrase, 1); };
  if (cursor.Peek(1).kind == TokenKind::kEnd || follows(",") || follows(")")) return false;
  return !AtPhraseAfterAlias(cursor, 1) ||
         std::ranges::any_of(std::array{"NOT", "NULL", "LEFT (", "RIGHT (", "MAP ("}, follows);
}

std::string ParseOptionalAlias(TokenCursor& cursor) {
  if (cursor.Accept("AS")) {
    if (cursor.At("FROM")) throw cursor.Unexpected("an alias");
    return cursor.ExpectName("an alias, plain or in backticks");
  }
  if (!cursor.AtName() || AtPhraseAfterAlias(cursor, 0) || AtNaturalJoinOrQualify(cursor))
    return "";
  return cursor.ExpectName("an alias");
}

std::string ParseColumnAlias(TokenCursor& cursor) { return cursor.ExpectName("a column name"); }

bool AtQuery(const TokenCursor& cursor) {
  const std::size_t opened = CountOpeningParentheses(cursor);
  return opened > kNestingMax || AtQueryKeyword(cursor, opened);
}

bool AtParenthesizedQuery(const TokenCursor& cursor) {
  std::size_t unclosed = CountOpeningParentheses(cursor);
  if (unclosed == 0 || !AtQueryKeyword(cursor, unclosed)) return false;
  // In "((SELECT 1) + 2)" and "((SELECT 1) a JOIN b)" only the inner pair holds a query.
  std::size_t depth = unclosed;
  for (std::size_t i = unclosed; unclosed > 1 && cursor.Peek(i).kind != TokenKind::kEnd; ++i) {
    if (cursor.At("(", i)) ++depth;
    if (!cursor.At(")", i) || --depth >= unclosed) continue;
    unclosed = depth;
    const auto follows = [&](std::string_view word) { return cursor.At(word, i + 1); };
    constexpr std::array kContinuations = {")",     "UNION",    "INTERSECT", "EXCEPT",
                                           "MINUS", "ORDER BY", "LIMIT"};
    if (std::ranges::none_of(kContinuations, follows)) return false;
  }
  return true;
}

Query ParseParenthesizedQuery(TokenCursor& cursor) {
  cursor.Expect("(");
  Query query = ParseQuery(cursor);
  cursor.Expect(")");
  return query;
}

std::vector<CommonTable> ParseWith(TokenCursor& cursor) {
  if (!cursor.Accept("WITH")) return {};
  const bool may_recurse = cursor.AtName(1) && !cursor.At("AS", 1) && cursor.Accept("RECURSIVE");
  std::vector<CommonTable> tables = ParseCommaSeparated(cursor, ParseCommonTable);
  for (CommonTable& table : tables) table.may_recurse = may_recurse;
  return tables;
}

Query ParseQuery(TokenCursor& cursor) {
  const TokenCursor::Nesting nesting(cursor);
  const Position position = cursor.Here();
  std::vector<CommonTable> with = ParseWith(cursor);
  Query query = ParseQueryBody(cursor, nullptr);
  query.position = position;
  query.with = std::move(with);
  return query;
}

Query ParseSelectOver(TokenCursor& cursor, std::shared_ptr<const From> from) {
  return ParseQueryBody(cursor, std::move(from));
}

Query ParseValues(TokenCursor& cursor) {
  Query query{.position = cursor.Here()};
  cursor.Expect("VALUES");
  query.values = ParseCommaSeparated(
      cursor, [](TokenCursor& at) { return ParseParenthesizedList(at, ParseExpression); });
  query.end_offset = cursor.TakenEnd();
  return query;
}

Query ParseQueryText(SourceText source) {
  TokenCursor cursor(std::move(source));
  Query query = ParseQuery(cursor);
  cursor.ExpectEnd();
  return query;
}

}  // namespace forage::hiveql
