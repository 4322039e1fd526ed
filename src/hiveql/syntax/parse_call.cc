#include "hiveql/syntax/parse_call.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <utility>

#include "base/text.h"
#include "hiveql/syntax/grammar.h"
#include "hiveql/syntax/parser.h"

namespace forage::hiveql {
namespace {

bool IsCallOf(const Expression& call, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, call.text) > 0;
}

void AddLiteralArgument(Expression& call, ExpressionKind kind, std::string text) {
  call.operands.push_back({.kind = kind, .text = std::move(text), .position = call.position});
}

// In the singular, or empty at a unit that Hive 2.3 lacks.
std::string HiveTimeUnitAt(const TokenCursor& cursor) {
  constexpr auto kUnits = std::to_array<std::string_view>(
      {"year", "quarter", "month", "week", "day", "dayofweek", "hour", "minute", "second"});
  if (cursor.Peek().kind != TokenKind::kWord) return "";
  std::string word = ToLower(cursor.Peek().text);
  if (word.ends_with('s')) word.pop_back();
  return std::ranges::count(kUnits, word) > 0 ? word : "";
}

void ParseExtractArguments(TokenCursor& cursor, Expression& call) {
  const std::string unit = HiveTimeUnitAt(cursor);
  const std::string word = cursor.ExpectName("a unit of time, such as MONTH");
  if (!unit.empty()) call.text = unit == "week" ? "weekofyear" : unit;
  if (unit.empty()) AddLiteralArgument(call, ExpressionKind::kString, word);
  cursor.Expect("FROM");
  call.operands.push_back(ParseExpression(cursor));
}

void ParseTrimArguments(TokenCursor& cursor, Expression& call) {
  // Before a symbol, these words name columns.
  const bool may_be_side = cursor.Peek(1).kind != TokenKind::kSymbol || cursor.At("(", 1);
  const bool leads = may_be_side && cursor.Accept("LEADING");
  const bool trails = may_be_side && !leads && cursor.Accept("TRAILING");
  const bool has_side = leads || trails || (may_be_side && cursor.Accept("BOTH"));
  if (leads || trails) call.text = leads ? "ltrim" : "rtrim";
  if (!cursor.At("FROM")) call.operands = ParseCommaSeparated(cursor, ParseExpressionOrStar);
  if (!has_side && !cursor.At("FROM")) return;
  cursor.Expect("FROM");
  call.operands.insert(call.operands.begin(), ParseExpression(cursor));
}

// Spark's x -> x + 1 and (k, v) -> v are calls of "->", with the names as strings and then the
// body.
Expression ParseArgument(TokenCursor& cursor) {
  const bool has_list = cursor.At("(");
  std::size_t last = has_list ? 1 : 0;
  while (has_list && cursor.AtName(last) && cursor.At(",", last + 1)) last += 2;
  if (!cursor.AtName(last) || !cursor.At(has_list ? ") - >" : "- >", last + 1)) {
    return ParseExpressionOrStar(cursor);
  }
  Expression lambda{.kind = ExpressionKind::kCall, .text = "->", .position = cursor.Here()};
  if (has_list) cursor.Next();
  do {
    const std::string name = cursor.ExpectName("a name");
    if (std::ranges::count(lambda.operands, name, &Expression::text) > 0) {
      throw ErrorAt(lambda.position, "two parameters are named " + Quoted(name));
    }
    AddLiteralArgument(lambda, ExpressionKind::kString, name);
  } while (has_list && cursor.Accept(","));
  cursor.Expect(has_list ? ") - >" : "- >");
  lambda.operands.push_back(ParseExpression(cursor));
  lambda.height = lambda.operands.back().height + 1;
  return lambda;
}

void ParsePlainArguments(TokenCursor& cursor, Expression& call) {
  call.distinct = cursor.Accept("DISTINCT");
  if (!call.distinct && !cursor.At("ALL )")) cursor.Accept("ALL");
  if (!call.distinct && cursor.At(")")) return;
  call.operands = ParseCommaSeparated(cursor, ParseArgument);
}

// Spark's struct(a, b + 1 AS c) is named_struct('a', a, 'c', b + 1). With no AS it stays Hive's.
void ParseStructAliases(TokenCursor& cursor, Expression& call) {
  std::vector<Expression> fields = std::exchange(call.operands, {});
  std::vector<std::string> aliases(fields.size());
  for (bool goes_on = true; goes_on;) {
    if (cursor.Accept("AS")) {
      aliases.back() = cursor.Peek().text;
      cursor.ExpectName("a field name");
    }
    goes_on = cursor.Accept(",");
    if (goes_on) fields.push_back(ParseExpression(cursor));
    aliases.resize(fields.size());
  }
  call.text = "named_struct";
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const ExpressionKind kind = fields[i].kind;
    if (kind == ExpressionKind::kStar) {
      throw ErrorAt(fields[i].position, "struct() cannot hold both * and AS", "name each column");
    }
    const bool is_column = kind == ExpressionKind::kName || kind == ExpressionKind::kField;
    if (aliases[i].empty()) aliases[i] = is_column ? fields[i].text : "col" + std::to_string(i + 1);
    AddLiteralArgument(call, ExpressionKind::kString, aliases[i]);
    call.operands.push_back(std::move(fields[i]));
  }
}

// Each of the keywords that is there brings one more argument.
void ParseKeywordArguments(TokenCursor& cursor, Expression& call,
                           std::initializer_list<std::string_view> keywords) {
  for (const std::string_view keyword : keywords) {
    if (!cursor.Accept(keyword)) return;
    call.operands.push_back(ParseExpression(cursor));
  }
}

void ParseInsideParentheses(TokenCursor& cursor, Expression& call) {
  if (call.text == "extract") return ParseExtractArguments(cursor, call);
  if (call.text == "trim" && !cursor.At(")")) return ParseTrimArguments(cursor, call);
  if (call.text == "position" && !cursor.At(")")) {
    call.operands.push_back(ParseComparedValue(cursor));
    if (cursor.At("IN")) return ParseKeywordArguments(cursor, call, {"IN"});
    while (cursor.Accept(",")) call.operands.push_back(ParseExpression(cursor));
    return;
  }
  ParsePlainArguments(cursor, call);
  if (call.text == "struct" && cursor.At("AS")) return ParseStructAliases(cursor, call);
  if (call.operands.size() != 1) return;
  if (IsCallOf(call, {"substr", "substring"})) ParseKeywordArguments(cursor, call, {"FROM", "FOR"});
  if (call.text == "overlay") ParseKeywordArguments(cursor, call, {"PLACING", "FROM", "FOR"});
  if (call.text == "floor" && cursor.Accept("TO")) {
    const std::string unit = HiveTimeUnitAt(cursor);
    if (unit.empty()) throw cursor.Unexpected("a unit of time, such as MONTH");
    cursor.Next();
    call.text += '_' + unit;
  }
  if (call.text == "try_cast" && !call.distinct) {
    cursor.Expect("AS");
    call.kind = ExpressionKind::kCast;
    call.text = "try";
    call.type = ParseType(cursor);
  }
}

// IGNORE NULLS becomes a last argument of TRUE.
void ParseNullTreatment(TokenCursor& cursor, Expression& call) {
  const bool offsets = IsCallOf(call, {"lag", "lead"});
  if (!offsets &&
      !IsCallOf(call, {"first_value", "last_value", "nth_value", "first", "last", "any_value"})) {
    return;
  }
  if (cursor.Accept("RESPECT NULLS") || !cursor.Accept("IGNORE NULLS")) return;
  if (offsets && call.operands.size() == 1) AddLiteralArgument(call, ExpressionKind::kNumber, "1");
  if (offsets && call.operands.size() == 2) AddLiteralArgument(call, ExpressionKind::kNull, "");
  AddLiteralArgument(call, ExpressionKind::kBoolean, "true");
}

// f(fraction) WITHIN GROUP (ORDER BY x DESC) becomes f(x, fraction, TRUE). For listagg, each key
// becomes three further arguments: the key, DESC and NULLS FIRST.
void ParseWithinGroup(TokenCursor& cursor, Expression& call) {
  if (!cursor.At("WITHIN GROUP")) return;
  const bool lists = IsCallOf(call, {"listagg", "string_agg"});
  if (!lists && !IsCallOf(call, {"percentile_cont", "percentile_disc"})) {
    throw ErrorAt(cursor.Here(), call.text + "() with WITHIN GROUP is not supported");
  }
  cursor.Expect("WITHIN GROUP ( ORDER BY");
  if (lists) {
    if (call.operands.size() == 1) AddLiteralArgument(call, ExpressionKind::kString, "");
    for (SortKey& key : ParseSortKeys(cursor)) {
      call.operands.push_back(std::move(key.expression));
      for (const bool flag : {key.descending, key.nulls_first}) {
        AddLiteralArgument(call, ExpressionKind::kBoolean, flag ? "true" : "false");
      }
    }
  } else {
    call.operands.insert(call.operands.begin(), ParseExpression(cursor));
    if (!cursor.Accept("ASC") && cursor.Accept("DESC")) {
      AddLiteralArgument(call, ExpressionKind::kBoolean, "true");
    }
  }
  cursor.Expect(")");
}

}  // namespace

void ParseCallArguments(TokenCursor& cursor, Expression& call) {
  cursor.Expect("(");
  ParseInsideParentheses(cursor, call);
  ParseNullTreatment(cursor, call);
  cursor.Expect(")");
  ParseNullTreatment(cursor, call);
  ParseWithinGroup(cursor, call);
}

}  // namespace forage::hiveql
