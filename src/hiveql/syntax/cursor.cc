#include "hiveql/syntax/cursor.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "hiveql/syntax/parameters.h"

namespace forage::hiveql {

TokenCursor::TokenCursor(SourceText source)
    : source_(std::make_shared<const SourceText>(std::move(source))),
      tokens_(BoundTokens(source_)) {}

const Token& TokenCursor::Peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& TokenCursor::Next() {
  const Token& token = Peek();
  if (!AtEnd()) ++next_;
  tried_here_.clear();
  return token;
}

std::size_t TokenCursor::MatchLength(std::string_view phrase, std::size_t ahead) const {
  for (std::size_t length = 1;; ++length) {
    const Token& token = Peek(ahead + length - 1);
    if (token.kind != TokenKind::kWord && token.kind != TokenKind::kSymbol) return 0;
    // Nearly every try fails, and the first letter shows it.
    if (phrase.empty() || (token.text[0] | 0x20) != (phrase[0] | 0x20)) return 0;
    const std::size_t space = phrase.find(' ');
    if (!EqualsIgnoreCase(token.text, phrase.substr(0, space))) return 0;
    if (space == std::string_view::npos) return length;
    phrase.remove_prefix(space + 1);
  }
}

bool TokenCursor::At(std::string_view phrase, std::size_t ahead) const {
  return MatchLength(phrase, ahead) > 0;
}

bool TokenCursor::JustTook(std::string_view symbol) const {
  return next_ > 0 && tokens_[next_ - 1].kind == TokenKind::kSymbol &&
         tokens_[next_ - 1].text == symbol;
}

bool TokenCursor::Accept(std::string_view phrase) {
  const std::size_t length = MatchLength(phrase, 0);
  for (std::size_t i = 0; i < length; ++i) Next();
  if (length == 0 && Peek().kind == TokenKind::kWord) tried_here_.emplace_back(phrase);
  return length > 0;
}

void TokenCursor::Expect(std::string_view phrase) {
  for (const std::string& part : Split(phrase, ' ')) {
    if (!Accept(part)) throw Unexpected(part.size() == 1 ? Quoted(part) : part);
  }
}

void TokenCursor::ExpectEnd() {
  if (!AtEnd()) throw Unexpected("the end of the statement");
}

bool TokenCursor::AtName(std::size_t ahead) const {
  return Peek(ahead).kind == TokenKind::kWord || Peek(ahead).kind == TokenKind::kQuotedName;
}

std::string TokenCursor::ExpectName(std::string_view what) {
  if (!AtName()) throw Unexpected(what);
  return ToLower(Next().text);
}

std::string TokenCursor::ExpectString(std::string_view what) {
  if (Peek().kind != TokenKind::kString) throw Unexpected(what);
  std::string value;
  while (Peek().kind == TokenKind::kString) value += Next().text;
  return value;
}

std::int64_t TokenCursor::ExpectInteger(std::string_view what) {
  const auto number = Peek().kind == TokenKind::kNumber ? ParseInteger(Peek().text) : std::nullopt;
  if (!number) throw Unexpected(what);
  Next();
  return *number;
}

std::size_t TokenCursor::TakenEnd() const { return next_ == 0 ? 0 : tokens_[next_ - 1].end; }

std::string TokenCursor::TextSince(const Position& start) const {
  return source_->text.substr(start.offset, std::max(TakenEnd(), start.offset) - start.offset);
}

Error TokenCursor::Unexpected(std::string_view what) const {
  std::string fix;
  if (At("$ {")) {
    fix = "this variable is not set: give it with --hivevar, --hiveconf or SET";
  } else if (Peek().kind == TokenKind::kWord) {
    std::vector<std::string> keywords;
    for (const std::string& phrase : tried_here_) {
      const std::string first = Split(phrase, ' ').front();
      if (At(first)) fix = fmt::format("did you mean '{}'?", phrase);
      if (first.size() > 2) keywords.push_back(first);
    }
    if (fix.empty()) fix = NearNameHint(ToUpper(Peek().text), keywords);
  }
  const std::string found = AtEnd() ? "the end of the statement" : Quoted(Peek().text);
  return ErrorAt(Here(), fmt::format("expected {}, found {}", what, found), fix);
}

TokenCursor::Nesting::Nesting(TokenCursor& cursor) : cursor_(cursor) {
  if (cursor.depth_ >= kNestingMax) {
    throw ErrorAt(cursor.Here(), fmt::format("this is nested more than {} deep", kNestingMax),
                  "split the statement into steps");
  }
  ++cursor.depth_;
}

}  // namespace forage::hiveql
