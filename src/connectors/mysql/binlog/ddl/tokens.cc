#include "connectors/mysql/binlog/ddl/tokens.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace forage::binlog {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";

bool IsWordByte(char byte) {
  const auto code = static_cast<unsigned char>(byte);
  return code >= 0x80 || std::isalnum(code) != 0 || byte == '_' || byte == '$';
}

bool IsBlank(char byte) { return static_cast<unsigned char>(byte) <= ' '; }

std::size_t DigitsEnd(std::string_view text, std::size_t from) {
  return std::min(text.find_first_not_of(kDecimalDigits, from), text.size());
}

void AppendEscaped(char code, std::string& text) {
  constexpr std::string_view kCodes = "0bnrtZ";
  constexpr std::string_view kMeanings("\0\b\n\r\t\x1A", 6);
  if (code == '%' || code == '_') text += '\\';
  const std::size_t known = kCodes.find(code);
  text += known == std::string_view::npos ? code : kMeanings[known];
}

}  // namespace

UnknownSyntax::UnknownSyntax(std::string_view near)
    : Error({.cause = "forage cannot follow the SQL near " + Quoted(near)}) {}

Tokens::Tokens(std::string_view sql, Dialect dialect) : rest_(sql), dialect_(dialect) { Advance(); }

void Tokens::Advance() {
  const bool follows_name = AtName() && rest_.starts_with('.');
  const bool follows_dot = kind_ == Kind::kSymbol && text_ == ".";
  SkipSpace();
  text_.clear();
  if (rest_.empty() || Trim(rest_) == ";") {
    kind_ = Kind::kEnd;
    return;
  }
  if (rest_[0] == '\'' || rest_[0] == '"' || rest_[0] == '`') return ReadQuoted();
  // In db.1st and t.2e3, the digits start a name.
  std::size_t length = follows_name || follows_dot ? 0 : NumberLength();
  kind_ = length > 0 ? Kind::kNumber : IsWordByte(rest_[0]) ? Kind::kWord : Kind::kSymbol;
  if (kind_ == Kind::kWord) length = std::ranges::find_if_not(rest_, IsWordByte) - rest_.begin();
  if (kind_ == Kind::kSymbol) length = 1;
  text_ = rest_.substr(0, length);
  rest_.remove_prefix(length);
}

void Tokens::SkipSpace() {
  const auto skip_past = [&](std::string_view closing, std::size_t from) {
    const std::size_t at = rest_.find(closing, from);
    rest_.remove_prefix(at == std::string_view::npos ? rest_.size() : at + closing.size());
  };
  while (!rest_.empty()) {
    if (IsBlank(rest_[0])) {
      rest_.remove_prefix(1);
    } else if (rest_[0] == '#' ||
               (rest_.starts_with("--") && (rest_.size() == 2 || IsBlank(rest_[2])))) {
      skip_past("\n", 0);
    } else if (rest_.starts_with("/*!") || (dialect_.is_mariadb && rest_.starts_with("/*M!"))) {
      skip_past("!", 0);
      const std::size_t digits = DigitsEnd(rest_, 0);
      if (digits >= 5) rest_.remove_prefix(std::min<std::size_t>(digits, 6));
      is_in_versioned_comment_ = true;
    } else if (rest_.starts_with("/*")) {
      skip_past("*/", 2);
    } else if (is_in_versioned_comment_ && rest_.starts_with("*/")) {
      rest_.remove_prefix(2);
      is_in_versioned_comment_ = false;
    } else {
      return;
    }
  }
}

void Tokens::ReadQuoted() {
  const char quote = rest_[0];
  const bool is_name = quote == '`' || (quote == '"' && dialect_.HasAnsiQuotes());
  const bool has_escapes = !is_name && dialect_.HasBackslashEscapes();
  kind_ = is_name ? Kind::kQuotedName : Kind::kString;
  std::size_t at = 1;
  for (; at < rest_.size(); ++at) {
    const bool has_next = at + 1 < rest_.size();
    if (rest_[at] == '\\' && has_escapes && has_next) {
      AppendEscaped(rest_[++at], text_);
    } else if (rest_[at] != quote) {
      text_ += rest_[at];
    } else if (has_next && rest_[at + 1] == quote) {
      text_ += rest_[++at];
    } else {
      break;
    }
  }
  rest_.remove_prefix(std::min(at + 1, rest_.size()));
}

std::size_t Tokens::NumberLength() const {
  const auto byte_at = [&](std::size_t at) { return at < rest_.size() ? rest_[at] : ' '; };
  std::size_t end = DigitsEnd(rest_, 0);
  if (byte_at(end) == '.') end = DigitsEnd(rest_, end + 1);
  if (end == 0 || rest_.substr(0, end) == ".") return 0;
  if (byte_at(end) == 'e' || byte_at(end) == 'E') {
    const std::size_t digits = end + (byte_at(end + 1) == '-' || byte_at(end + 1) == '+' ? 2 : 1);
    if (DigitsEnd(rest_, digits) > digits) end = DigitsEnd(rest_, digits);
  }
  return IsWordByte(byte_at(end)) ? 0 : end;
}

bool Tokens::IsOne(std::string_view word) const {
  return (kind_ == Kind::kWord || kind_ == Kind::kSymbol) && EqualsIgnoreCase(text_, word);
}

bool Tokens::Is(std::string_view phrase) const {
  const std::size_t space = phrase.find(' ');
  if (!IsOne(phrase.substr(0, space))) return false;
  if (space == std::string_view::npos) return true;
  Tokens ahead = *this;
  ahead.Advance();
  return ahead.Is(phrase.substr(space + 1));
}

bool Tokens::Accept(std::string_view phrase) {
  if (!Is(phrase)) return false;
  for (auto words = std::ranges::count(phrase, ' ') + 1; words > 0; --words) Advance();
  return true;
}

bool Tokens::IsAny(std::initializer_list<std::string_view> phrases) const {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return Is(phrase); });
}

bool Tokens::AcceptAny(std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return Accept(phrase); });
}

void Tokens::Expect(std::string_view phrase) {
  if (!Accept(phrase)) Fail();
}

std::string Tokens::TakeName() {
  if (!AtName()) Fail();
  std::string name = text_;
  Advance();
  return name;
}

std::string Tokens::TakeString() {
  if (kind_ != Kind::kString) Fail();
  std::string joined;
  for (; kind_ == Kind::kString; Advance()) joined += text_;
  return joined;
}

std::uint32_t Tokens::TakeNumber() {
  const auto number = kind_ == Kind::kNumber ? ParseInteger(text_) : std::nullopt;
  if (!number || *number > 1 << 24) Fail();
  Advance();
  return static_cast<std::uint32_t>(*number);
}

void Tokens::Skip() {
  std::int64_t depth = 0;
  do {
    depth += Is("(") ? 1 : Is(")") ? -1 : 0;
    Advance();
  } while (depth > 0 && !AtEnd());
}

void Tokens::SkipItem() {
  while (!AtItemEnd()) Skip();
}

}  // namespace forage::binlog
