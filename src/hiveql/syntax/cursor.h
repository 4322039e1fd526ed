#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "hiveql/syntax/lexer.h"
#include "hiveql/syntax/source.h"

namespace forage::hiveql {

// Of parentheses, calls, subqueries and views.
inline constexpr int kNestingMax = 200;

// A recursive-descent parser's place among the tokens of one statement.
//
// A `phrase` is keywords or symbols with one space between them, such as "IF NOT EXISTS" or "(".
// Keywords match in any letter case, and never match a string or a name in backticks.
class TokenCursor {
 public:
  explicit TokenCursor(SourceText source);

  const Token& Peek(std::size_t ahead = 0) const;
  const Token& Next();
  bool AtEnd() const { return Peek().kind == TokenKind::kEnd; }
  Position Here() const { return {source_, Peek().begin}; }

  bool At(std::string_view phrase, std::size_t ahead = 0) const;
  bool JustTook(std::string_view symbol) const;
  // Takes the whole phrase or nothing. Unexpected() hints at the phrases that failed here.
  bool Accept(std::string_view phrase);
  void Expect(std::string_view phrase);
  void ExpectEnd();

  // Any word, keywords included, or a name in backticks.
  bool AtName(std::size_t ahead = 0) const;
  // In lower case. `what` is for the error: "a column name".
  std::string ExpectName(std::string_view what);
  // Adjacent literals are joined.
  std::string ExpectString(std::string_view what);
  // Digits only.
  std::int64_t ExpectInteger(std::string_view what);

  // The end of the last token taken, in bytes.
  std::size_t TakenEnd() const;
  // The text from `start` to the end of the last token taken.
  std::string TextSince(const Position& start) const;

  // "expected <what>, found <the next token>", with a near keyword if there is one.
  Error Unexpected(std::string_view what) const;

  // Counts one level of nesting while it lives, and refuses to go past kNestingMax.
  class Nesting {
   public:
    explicit Nesting(TokenCursor& cursor);
    ~Nesting() { --cursor_.depth_; }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;

   private:
    TokenCursor& cursor_;
  };

  // The height of the tallest expression built since the parser last reset it. An expression
  // counts its subqueries' heights by it.
  int& tallest_expression() { return tallest_expression_; }

 private:
  std::size_t MatchLength(std::string_view phrase, std::size_t ahead) const;

  std::shared_ptr<const SourceText> source_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int depth_ = 0;
  int tallest_expression_ = 0;
  std::vector<std::string> tried_here_;
};

}  // namespace forage::hiveql
