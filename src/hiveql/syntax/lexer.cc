#include "hiveql/syntax/lexer.h"

#include <utf8proc.h>

#include <array>
#include <charconv>
#include <optional>
#include <utility>

#include "base/text.h"
#include "hiveql/syntax/charset_literal.h"

namespace forage::hiveql {
namespace {

constexpr auto kLongSymbols =
    std::to_array<std::string_view>({"<=>", "<=", ">=", "<>", "!=", "==", "||"});

// The number that the first `digits` characters spell, if they all are digits in `base`.
std::optional<std::int32_t> EscapedCode(std::string_view text, std::size_t digits, int base) {
  if (text.size() < digits) return std::nullopt;
  std::uint16_t code = 0;
  const char* first = &text.front();
  const char* end = first + digits;
  if (std::from_chars(first, end, code, base).ptr != end) return std::nullopt;
  return code;
}

// Takes \uXXXX, or two of them that Java would pair into one character.
std::optional<std::int32_t> TakeUnicodeEscape(std::string_view& rest) {
  const auto unit_at = [&](std::size_t at) {
    return rest.substr(at).starts_with("\\u") ? EscapedCode(rest.substr(at + 2), 4, 16)
                                              : std::nullopt;
  };
  const auto high = unit_at(0);
  if (!high) return std::nullopt;
  const std::int32_t low = unit_at(6).value_or(0);
  if ((*high & 0xFC00) == 0xD800 && (low & 0xFC00) == 0xDC00) {
    rest.remove_prefix(12);
    return 0x10000 + ((*high & 0x3FF) << 10) + (low & 0x3FF);
  }
  rest.remove_prefix(6);
  return (*high & 0xF800) == 0xD800 ? '?' : *high;
}

std::string UnescapeLetter(char letter) {
  constexpr std::string_view kLetters = "0bnrtZ";
  constexpr std::string_view kValues("\0\b\n\r\t\x1A", kLetters.size());
  if (letter == '%' || letter == '_') return {'\\', letter};  // Left for LIKE.
  const std::size_t found = kLetters.find(letter);
  return {found == std::string_view::npos ? letter : kValues[found]};
}

class Lexer {
 public:
  explicit Lexer(std::shared_ptr<const SourceText> source)
      : source_(std::move(source)), text_(source_->text) {}

  std::vector<Token> ReadAll() && {
    for (SkipBlanks(); at_ < text_.size(); SkipBlanks()) {
      const std::size_t begin = at_;
      Token token = ReadToken();
      token.begin = begin;
      token.end = at_;
      tokens_.push_back(std::move(token));
    }
    const std::size_t end = tokens_.empty() ? 0 : tokens_.back().end;
    tokens_.push_back({.begin = end, .end = end});
    return std::move(tokens_);
  }

 private:
  struct Character {
    utf8proc_int32_t code = -1;
    std::size_t bytes = 1;
  };

  Character CharacterAt(std::size_t at) const {
    utf8proc_int32_t code = -1;
    const auto bytes =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text_.data()) + at,
                         static_cast<utf8proc_ssize_t>(text_.size() - at), &code);
    return bytes > 0 ? Character{code, static_cast<std::size_t>(bytes)} : Character{};
  }

  bool HasAt(std::size_t at, std::string_view characters) const {
    return at < text_.size() && characters.find(text_[at]) != std::string_view::npos;
  }

  std::size_t DigitsEnd(std::size_t at) const {
    return std::min(text_.find_first_not_of("0123456789", at), text_.size());
  }

  std::size_t WordEnd(std::size_t at) const {
    while (at < text_.size()) {
      const Character character = CharacterAt(at);
      if (character.code < 0) break;
      const auto category = utf8proc_category(character.code);
      const bool letter_or_digit =
          category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ND;
      if (!letter_or_digit && character.code != '_') break;
      at += character.bytes;
    }
    return at;
  }

  // Scripts copied from web pages hold no-break and ideographic spaces.
  void SkipBlanks() {
    while (at_ < text_.size()) {
      const std::string_view rest = text_.substr(at_);
      const auto [code, bytes] = CharacterAt(at_);
      if (HasAt(at_, " \t\r\n\f") || code == 0xA0 || code == 0x3000 || code == 0xFEFF) {
        at_ += bytes;
      } else if (rest.starts_with("--")) {
        at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
      } else if (rest.starts_with("/*")) {
        const std::size_t close = rest.find("*/", 2);
        if (close == std::string_view::npos) throw Failure("this comment is never closed");
        at_ += close + 2;
      } else {
        return;
      }
    }
  }

  Token ReadToken() {
    if (HasAt(at_, "'\"")) return ReadString();
    if (HasAt(at_, "`")) return ReadQuotedName();
    if (auto literal = ReadCharsetLiteral()) return std::move(*literal);
    if (const std::size_t end = NumberEnd(); end > at_) return Take(TokenKind::kNumber, end);
    if (const std::size_t end = WordEnd(at_); end > at_) return Take(TokenKind::kWord, end);
    for (const std::string_view symbol : kLongSymbols) {
      if (text_.substr(at_).starts_with(symbol)) {
        return Take(TokenKind::kSymbol, at_ + symbol.size());
      }
    }
    if (text_[at_] > ' ' && text_[at_] <= '~') return Take(TokenKind::kSymbol, at_ + 1);
    throw Failure("the character " + Quoted(text_.substr(at_, CharacterAt(at_).bytes)) +
                      " is not allowed here",
                  "use ASCII punctuation outside strings");
  }

  // _UTF-8 0xE5A5BD or _GBK 'text'. Nothing for a name that only starts with an underscore.
  std::optional<Token> ReadCharsetLiteral() {
    constexpr std::size_t kCharsetBytesMax = 48;
    if (!HasAt(at_, "_")) return std::nullopt;
    const std::size_t begin = at_;
    std::size_t end = WordEnd(begin);
    while (end - begin < kCharsetBytesMax && HasAt(end, "-.:")) end = WordEnd(end + 1);
    const std::string charset(text_.substr(begin + 1, end - begin - 1));
    const std::size_t value = text_.find_first_not_of(" \t\r\n", end);
    const bool is_hex = HasAt(value, "0") && HasAt(value + 1, "xX");
    if (charset.empty() || (!is_hex && !HasAt(value, "'\""))) return std::nullopt;

    at_ = value;
    const auto bytes = is_hex
                           ? BytesOfHexDigits(Take(TokenKind::kWord, WordEnd(value)).text.substr(2))
                           : ReadString().text;
    if (auto text = bytes ? DecodeLiteral(charset, *bytes) : std::nullopt) {
      return Token{.kind = TokenKind::kString, .text = std::move(*text)};
    }
    at_ = begin;
    if (!bytes) throw Failure("this literal needs two hexadecimal digits for each byte");
    if (!is_hex) return std::nullopt;  // As in _c0-date '2021-01-01'.
    throw Failure("there is no character set " + Quoted(charset), "name one such as UTF-8 or GBK");
  }

  // at_ when no number starts there.
  std::size_t NumberEnd() const {
    const std::size_t whole_end = DigitsEnd(at_);
    std::size_t end = whole_end;
    if (HasAt(end, ".")) end = DigitsEnd(end + 1);
    if (whole_end == at_ && (end <= at_ + 1 || FollowsName())) return at_;
    if (HasAt(end, "eE")) {
      const std::size_t digits = end + (HasAt(end + 1, "+-") ? 2 : 1);
      if (DigitsEnd(digits) > digits) end = DigitsEnd(digits);
    }
    const std::size_t word_end = WordEnd(end);
    const std::string suffix = ToLower(text_.substr(end, word_end - end));
    const bool integer_suffix = suffix == "l" || suffix == "s" || suffix == "y";
    if (suffix.empty() || suffix == "d" || suffix == "bd" || (integer_suffix && end == whole_end)) {
      return word_end;
    }
    // 7day is a name, but 1.5as is a number and a word.
    return HasAt(whole_end, ".") ? end : at_;
  }

  // Tells the dot of t.1st from that of .5.
  bool FollowsName() const {
    return !tokens_.empty() && tokens_.back().end == at_ &&
           (tokens_.back().kind != TokenKind::kSymbol || HasAt(at_ - 1, ")]"));
  }

  Token ReadString() {
    std::size_t close = at_ + 1;
    while (close < text_.size() && text_[close] != text_[at_]) {
      close += text_[close] == '\\' ? 2 : 1;
    }
    if (close >= text_.size()) throw Failure("this string is never closed");
    const std::string_view body = text_.substr(at_ + 1, close - at_ - 1);
    at_ = close + 1;
    return {.kind = TokenKind::kString, .text = UnescapeString(body)};
  }

  Token ReadQuotedName() {
    std::size_t close = text_.find('`', at_ + 1);
    while (close != std::string_view::npos && HasAt(close + 1, "`")) {
      close = text_.find('`', close + 2);
    }
    if (close == std::string_view::npos) throw Failure("this backtick is never closed");
    if (close == at_ + 1) throw Failure("a name cannot be empty");
    const std::string_view body = text_.substr(at_ + 1, close - at_ - 1);
    at_ = close + 1;
    return {.kind = TokenKind::kQuotedName, .text = ReplaceAll(body, "``", "`")};
  }

  Token Take(TokenKind kind, std::size_t end) {
    const std::size_t begin = std::exchange(at_, end);
    return {.kind = kind, .text = std::string(text_.substr(begin, end - begin))};
  }

  Error Failure(std::string cause, std::string fix = "") const {
    return ErrorAt({source_, at_}, std::move(cause), std::move(fix));
  }

  std::shared_ptr<const SourceText> source_;
  std::string_view text_;
  std::size_t at_ = 0;
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> Tokenize(const std::shared_ptr<const SourceText>& source) {
  return Lexer(source).ReadAll();
}

std::string UnescapeString(std::string_view body) {
  std::string value;
  while (!body.empty()) {
    if (body.front() != '\\' || body.size() == 1) {
      value += body.front();
      body.remove_prefix(1);
    } else if (const auto code = TakeUnicodeEscape(body)) {
      std::array<utf8proc_uint8_t, 4> bytes{};
      value.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(*code, bytes.data()));
    } else if (const auto octal = EscapedCode(body.substr(1), 3, 8); octal && *octal < 0x80) {
      value += static_cast<char>(*octal);
      body.remove_prefix(4);
    } else {
      value += UnescapeLetter(body[1]);
      body.remove_prefix(2);
    }
  }
  return value;
}

}  // namespace forage::hiveql
