#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "hiveql/syntax/source.h"

namespace forage::hiveql {

enum class TokenKind {
  kWord,        // A keyword or a name, as written. It may start with a digit, as in 7day.
  kQuotedName,  // In backticks, which `text` is without.
  kString,      // In single or double quotes. `text` is the value, with its escapes undone.
  kNumber,      // As written, with any suffix: 1, 1.5, 1e3, 10L, 1.0BD.
  kSymbol,
  kEnd,
};

struct Token {
  TokenKind kind = TokenKind::kEnd;
  std::string text;
  std::size_t begin = 0;  // Bytes into the source's text.
  std::size_t end = 0;
};

// Drops comments and hints. The last token is a kEnd.
std::vector<Token> Tokenize(const std::shared_ptr<const SourceText>& source);

// Undoes the backslash escapes of what stands between a string literal's quotes.
std::string UnescapeString(std::string_view body);

}  // namespace forage::hiveql
