#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "base/error.h"

namespace forage::binlog {

// What decides how a statement reads.
struct Dialect {
  std::uint64_t sql_mode = 0;
  bool is_mariadb = false;
  bool has_explicit_defaults = false;  // It is known that explicit_defaults_for_timestamp is on.

  bool RealIsFloat() const { return (sql_mode & 1) != 0; }
  bool HasAnsiQuotes() const { return (sql_mode & 1 << 2) != 0; }
  bool HasBackslashEscapes() const { return (sql_mode & 1 << 20) == 0; }
  bool IsStrict() const { return (sql_mode & (1 << 21 | 1 << 22)) != 0; }
  // ORACLE and MAXDB give some types' names other meanings.
  bool HasForeignTypes() const { return (sql_mode & (1 << 9 | 1 << 12)) != 0; }
};

// The statement has something whose effect we do not know for certain.
class UnknownSyntax : public Error {
 public:
  explicit UnknownSyntax(std::string_view near);
};

// Reads MySQL's SQL, in UTF-8, a token at a time. A copy is a way to look ahead.
// The server blanks the versioned comments that it did not run, so those that remain are code.
class Tokens {
 public:
  enum class Kind : std::uint8_t { kEnd, kWord, kQuotedName, kString, kNumber, kSymbol };

  Tokens(std::string_view sql, Dialect dialect);

  const Dialect& dialect() const { return dialect_; }
  Kind kind() const { return kind_; }
  const std::string& text() const { return text_; }  // Without quotes and escapes.
  bool AtEnd() const { return kind_ == Kind::kEnd; }
  bool AtName() const { return kind_ == Kind::kWord || kind_ == Kind::kQuotedName; }
  // The end of an item in a list.
  bool AtItemEnd() const { return AtEnd() || Is(",") || Is(")"); }
  void Advance();

  // These take keywords and symbols, which spaces separate, as in "IF NOT EXISTS".
  bool Is(std::string_view phrase) const;
  bool Accept(std::string_view phrase);
  bool IsAny(std::initializer_list<std::string_view> phrases) const;
  bool AcceptAny(std::initializer_list<std::string_view> phrases);

  // These throw UnknownSyntax at anything else.
  void Expect(std::string_view phrase);
  std::string TakeName();
  std::string TakeString();  // With those that follow it.
  std::uint32_t TakeNumber();
  [[noreturn]] void Fail() const { throw UnknownSyntax(text_); }

  // One token, or all of a parenthesis.
  void Skip();
  void SkipItem();

 private:
  void SkipSpace();
  void ReadQuoted();
  std::size_t NumberLength() const;
  bool IsOne(std::string_view word) const;

  std::string_view rest_;
  Dialect dialect_;
  bool is_in_versioned_comment_ = false;
  Kind kind_ = Kind::kEnd;
  std::string text_;
};

}  // namespace forage::binlog
