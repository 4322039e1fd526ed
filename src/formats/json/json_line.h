#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_buffer.h"

namespace forage {

inline constexpr int kJsonNestingMax = 1000;

// Of one record in a user's file, so that it takes a few hundred megabytes at most. A table's lines
// have no such limit, since whatever was stored must be readable.
inline constexpr std::size_t kRecordValuesMax = 5'000'000;

[[noreturn]] void RefuseManyValues(std::string place, std::string fix);

// A container is followed in memory by all that it holds.
struct JsonValue {
  enum class Kind : std::uint8_t { kNull, kBoolean, kScalar, kArray, kObject };

  Kind kind = Kind::kNull;
  bool is_replaced = false;  // By a later member with the same key.
  std::uint32_t span = 1;    // Itself and all that it holds.
  std::string_view key;      // Of an object's member.
  std::string_view text;     // A string's value, a number as written, or a container's JSON.

  bool IsContainer() const { return kind >= Kind::kArray; }

  template <typename Visit>
  void ForEachItem(Visit visit) const {
    for (const JsonValue* item = this + 1; item != this + span; item += item->span) {
      if (!item->is_replaced) visit(*item);
    }
  }
};

// Parses the object or array that a line starts with, and ignores what follows it. Numbers stay
// text, so none loses a digit.
class JsonLineParser {
 public:
  struct Options {
    // As the OpenX SerDe: single quotes, bare words, = and => for a colon, ; for a comma, and
    // spare commas are taken, but a repeated key is not.
    bool is_lenient = false;
    bool lowers_keys = false;
  };

  explicit JsonLineParser(Options options) : options_(options) {}

  // Valid until the next call. Null if the line is malformed, which problem() then describes.
  const JsonValue* Parse(std::string_view line);
  std::string_view problem() const { return problem_; }
  std::size_t problem_offset() const { return next_ - line_begin_; }

 private:
  bool Fail(std::string_view problem);
  char Peek();
  bool Take(char symbol);
  bool TakeComma() { return Take(',') || (options_.is_lenient && Take(';')); }
  bool ParseValue(std::string_view key, int depth);
  bool ParseContainer(int depth);
  bool ParseItems(int depth);
  bool ParseMembers(int depth);
  bool ParseKey(std::string_view& key);
  bool CheckKeys(std::size_t object);
  bool MarkRepeatedKeys(std::size_t object);
  bool ParseString(std::string_view& text);
  std::string_view TakePlain(char quote);
  bool ParseEscapedRest(char quote, std::string_view& text);
  bool ParseEscape(char*& out);
  bool ParseWord(JsonValue& value);
  bool IsQuote(char symbol) const {
    return symbol == '"' || (symbol == '\'' && options_.is_lenient);
  }
  std::string_view Lowered(std::string_view key);

  Options options_;
  const char* line_begin_ = nullptr;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  std::string_view problem_;
  std::vector<JsonValue> values_;
  std::vector<JsonValue*> members_;
  // For each hash of a key, the number of the last object that had it.
  std::array<std::uint16_t, 4096> object_of_hash_ = {};
  std::uint16_t objects_ = 0;
  ByteBuffer scratch_;
  char* free_scratch_ = nullptr;
};

}  // namespace forage
