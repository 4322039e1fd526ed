#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "fake_resolver.h"
#include "hiveql/syntax/parser.h"
#include "support/errors.h"

namespace forage::hiveql {
namespace {

std::vector<std::string> TokenTexts(const std::string& text) {
  std::vector<std::string> texts;
  for (TokenCursor cursor({text}); !cursor.AtEnd();) {
    const Token& token = cursor.Next();
    texts.push_back((token.kind == TokenKind::kNumber ? "#" : "") + token.text);
  }
  return texts;
}

// The tree in prefix form.
std::string Shape(const Expression& expression) {
  static const std::map<ExpressionKind, std::string> names = {
      {ExpressionKind::kAnd, "and"},         {ExpressionKind::kOr, "or"},
      {ExpressionKind::kIsNull, "isnull"},   {ExpressionKind::kIn, "in"},
      {ExpressionKind::kBetween, "between"}, {ExpressionKind::kSubquery, "query"},
      {ExpressionKind::kSubscript, "at"},    {ExpressionKind::kInSubquery, "inquery"}};
  std::string text = names.contains(expression.kind) ? names.at(expression.kind) : expression.text;
  for (const Expression& operand : expression.operands) text += ' ' + Shape(operand);
  return expression.operands.empty() ? text : '(' + text + ')';
}

TEST(Lexer, TellsNumbersFromNames) {
  EXPECT_THAT(TokenTexts("1 1.5 .5 1e-3 7L 1.0BD 7day t.1st 2020_a.b 销量"),
              testing::ElementsAre("#1", "#1.5", "#.5", "#1e-3", "#7L", "#1.0BD", "7day", "t", ".",
                                   "1st", "2020_a", ".", "b", "销量"));
}

TEST(Lexer, DropsCommentsHintsAndWideSpaces) {
  EXPECT_THAT(TokenTexts("\uFEFFa -- b's\r\n/*+ MAPJOIN(c) */\u3000`x``y`<=>'--'"),
              testing::ElementsAre("a", "x`y", "<=>", "--"));
}

TEST(Lexer, UndoesHivesEscapes) {
  EXPECT_EQ(UnescapeString(R"(\t\d\%\_\\\'\101\201\u4e2d\ud83d\ude00\ud83d\u12)"),
            "\td\\%\\_\\'A201中😀?u12");
  EXPECT_EQ(UnescapeString(R"(\0\Z)"), std::string("\0\x1A", 2));
}

TEST(Lexer, RefusesWhatIsUnclosedOrFullWidth) {
  EXPECT_THAT([] { TokenTexts("a 'b\\'"); }, FailsWith("column 3: this string is never closed"));
  EXPECT_THAT([] { TokenTexts("`a"); }, FailsWith("never closed"));
  EXPECT_THAT([] { TokenTexts("/*/"); }, FailsWith("never closed"));
  EXPECT_THAT([] { TokenTexts("a，b"); }, FailsWith("use ASCII punctuation"));
}

TEST(Parser, FollowsHivesPrecedence) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"a or b and not c = d or e", "(or a (and b (not (= c d))) e)"},
      {"a - b - c * d ^ e", "(- (- a b) (* c (^ d e)))"},
      {"a | b & c || d + e", "(| a (& b (|| c (+ d e))))"},
      {"a = b < c", "(= a (< b c))"},
      {"a = b is not null", "(= a (not (isnull b)))"},
      {"a not between b and c and d", "(and (not (between a b c)) d)"},
      {"-a[1].b", "(- (b (at a 1)))"},
      {"(a, b) in ((1, 2))", "(in (struct a b) (struct 1 2))"},
      {"((select 1) + 2)", "(+ query 2)"},
      {"a in ((select 1) union (select 2))", "(inquery a)"},
      {"d - 1 days + interval -2 hour", "(+ (- d (day 1)) (- (hour 2)))"},
      {"extract(week from date) + floor(d to day)", "(+ (weekofyear date) (floor_day d))"},
  };
  for (const auto& [text, shape] : cases) EXPECT_EQ(Shape(ParseExpressionText({text})), shape);
}

TEST(Parser, ReadsTypes) {
  TokenCursor cursor({"Map<string, array<struct<`A b`:decimal(9,2) comment 'c', d:integer>>> x"});
  EXPECT_EQ(ParseType(cursor).ToString(), "map<string,array<struct<A b:decimal(9,2),d:int>>>");
  EXPECT_TRUE(cursor.At("x"));
}

TEST(Parser, ShowsThePlaceOfAnError) {
  EXPECT_THAT([] { ParseQueryText({"select a\nfrom 表 t wehre b", "x.hql", 10}); },
              FailsWith("x.hql, line 11, column 10: expected the end of the statement, found "
                        "'wehre'; did you mean 'WHERE'?\n  from 表 t wehre b\n            ^"));
  EXPECT_THAT([] { ParseQueryText({"select a form t"}); }, FailsWith("did you mean 'FROM'?"));
  EXPECT_THAT([] { ParseQueryText({"select a, from t"}); }, FailsWith("expected an expression"));
  EXPECT_THAT([] { ParseQueryText({"select ${day}"}); }, FailsWith("variable is not set"));
}

TEST(Parser, RefusesDeepNesting) {
  for (const char* opening : {"(", "f(", "- ", "not ", "a[", "case when ", "(select ", "interval (",
                              "1 from (select ", "f() over (order by ", "a + ", "a."}) {
    EXPECT_THAT([&] { ParseQueryText({"select " + Repeated(opening, 20'000) + "a"}); },
                FailsWith("nested more than"))
        << opening;
  }
  EXPECT_THAT([] { ParseQueryText({"select 1 from " + Repeated("(", 20'000)}); },
              FailsWith("nested more than"));
  const std::string tall = Repeated("(select ", 20) + "1" + Repeated(")" + Repeated("+1", 400), 20);
  EXPECT_THAT([&] { ParseExpressionText({tall}); }, FailsWith("nested more than"));
}

TEST(Parser, TakesLongLists) {
  EXPECT_EQ(ParseExpressionText({Repeated("a = 1 or ", 5000) + "b"}).operands.size(), 5001);
  EXPECT_EQ(ParseQueryText({Repeated("select 1 union all ", 5000) + "select 2"}).operands.size(),
            5001);
}

}  // namespace
}  // namespace forage::hiveql
