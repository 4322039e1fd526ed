#include "formats/json/json_line.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "formats/read/byte_finder.h"

namespace forage {
namespace {

bool IsJsonNumber(std::string_view text) {
  const auto take = [&](char symbol) {
    const bool found = text.starts_with(symbol);
    if (found) text.remove_prefix(1);
    return found;
  };
  const auto take_digits = [&] {
    const std::size_t before = text.size();
    while (!text.empty() && text[0] >= '0' && text[0] <= '9') text.remove_prefix(1);
    return text.size() < before;
  };
  take('-');
  if (text == "NaN" || text == "Infinity") return true;  // Hive and Python write them.
  if (!take_digits() || (take('.') && !take_digits())) return false;
  if (!take('e') && !take('E')) return text.empty();
  if (!take('+')) take('-');
  return take_digits() && text.empty();
}

constexpr auto kEndsJsonWord = [] {
  std::array<bool, 256> ends{};
  std::fill_n(ends.begin(), ' ', true);
  for (const char symbol : std::string_view(",:]}/\\\"[{;=#")) ends[symbol] = true;
  return ends;
}();

char* WriteCodePoint(std::int32_t code, char* out) {
  return out + utf8proc_encode_char(code, reinterpret_cast<utf8proc_uint8_t*>(out));
}

// Of twelve bits. It looks only at the key's ends, since a collision costs no more than a sort.
std::size_t QuickKeyHash(std::string_view key) {
  const std::size_t size = key.size();
  std::uint64_t ends = 0;
  if (size >= 8) {
    ends = LoadUnaligned<std::uint64_t>(key.data()) * 31 +
           LoadUnaligned<std::uint64_t>(&key[size - 8]);
  } else if (size >= 4) {
    ends = std::uint64_t{LoadUnaligned<std::uint32_t>(key.data())} << 32 |
           LoadUnaligned<std::uint32_t>(&key[size - 4]);
  } else {
    for (const unsigned char byte : key) ends = ends << 8 | byte;
  }
  return (ends + size) * 0x9E3779B97F4A7C15 >> 52;
}

}  // namespace

void RefuseManyValues(std::string place, std::string fix) {
  throw Error({std::move(place),
               fmt::format("one record has over {} values, counting the NULLs of absent fields",
                           WithThousands(kRecordValuesMax)),
               std::move(fix)});
}

bool JsonLineParser::Fail(std::string_view problem) {
  problem_ = next_ == end_ ? "the line ends too early" : problem;
  return false;
}

// The next symbol after any space, or NUL at the end.
[[gnu::always_inline]] inline char JsonLineParser::Peek() {
  if (next_ != end_ && static_cast<unsigned char>(*next_) > ' ') return *next_;
  while (next_ != end_ && *next_ != '\0' && static_cast<unsigned char>(*next_) <= ' ') ++next_;
  return next_ == end_ ? '\0' : *next_;
}

[[gnu::always_inline]] inline bool JsonLineParser::Take(char symbol) {
  if (Peek() != symbol) return false;
  ++next_;
  return true;
}

[[gnu::always_inline]] inline std::string_view JsonLineParser::TakePlain(char quote) {
  const char* const begin = next_;
  const unsigned char stop = quote;
  next_ = FindByte(begin, end_, [stop](auto byte) { return (byte == stop) | (byte == '\\'); });
  return {begin, next_};
}

[[gnu::always_inline]] inline bool JsonLineParser::ParseString(std::string_view& text) {
  const char quote = *next_++;
  text = TakePlain(quote);
  if (next_ == end_ || *next_ != quote) return ParseEscapedRest(quote, text);
  ++next_;
  return true;
}

[[gnu::always_inline]] inline bool JsonLineParser::ParseValue(std::string_view key, int depth) {
  JsonValue& value = values_.emplace_back();
  value.kind = JsonValue::Kind::kScalar;
  value.key = key;
  const char first = Peek();
  if (IsQuote(first)) return ParseString(value.text);
  return first == '{' || first == '[' ? ParseContainer(depth) : ParseWord(value);
}

[[gnu::always_inline]] inline bool JsonLineParser::ParseKey(std::string_view& key) {
  if (IsQuote(Peek())) return ParseString(key);
  JsonValue word;
  if (!options_.is_lenient || !ParseWord(word)) return Fail("expected a key");
  key = word.text;
  return true;
}

const JsonValue* JsonLineParser::Parse(std::string_view line) {
  line_begin_ = next_ = line.data();
  end_ = next_ + line.size();
  values_.clear();
  values_.reserve(std::min(line.size(), kRecordValuesMax));  // Growing would hold two copies.
  // Unescaping never lengthens a string, and lowering lengthens it by half at most.
  free_scratch_ = scratch_.Room(3 * line.size());
  return ParseValue({}, 0) ? values_.data() : nullptr;
}

bool JsonLineParser::ParseContainer(int depth) {
  const std::size_t index = values_.size() - 1;
  const char first = *next_;
  if (depth == kJsonNestingMax) return Fail("it nests over 1,000 levels deep");
  const char* const begin = next_++;
  if (!(first == '{' ? ParseMembers(depth + 1) : ParseItems(depth + 1))) return false;
  JsonValue& value = values_[index];
  value.kind = first == '{' ? JsonValue::Kind::kObject : JsonValue::Kind::kArray;
  value.span = static_cast<std::uint32_t>(values_.size() - index);
  value.text = {begin, next_};
  return first == '[' || CheckKeys(index);
}

bool JsonLineParser::ParseItems(int depth) {
  if (Take(']')) return true;
  do {
    if (options_.is_lenient && Peek() == ']') break;
    if (options_.is_lenient && Peek() == ',') {
      values_.emplace_back();
    } else if (!ParseValue({}, depth)) {
      return false;
    }
  } while (TakeComma());
  return Take(']') || Fail("expected , or ]");
}

bool JsonLineParser::ParseMembers(int depth) {
  if (Take('}')) return true;
  do {
    if (options_.is_lenient && Peek() == '}') break;
    std::string_view key;
    if (!ParseKey(key)) return false;
    if (options_.is_lenient && Take('=')) {
      if (next_ != end_ && *next_ == '>') ++next_;
    } else if (!Take(':')) {
      return Fail("expected : after a key");
    }
    if (!ParseValue(options_.lowers_keys ? Lowered(key) : key, depth)) return false;
  } while (TakeComma());
  return Take('}') || Fail("expected , or }");
}

// Most objects are cleared by a hash of each key.
bool JsonLineParser::CheckKeys(std::size_t object) {
  if (++objects_ == 0) {
    object_of_hash_ = {};
    objects_ = 1;
  }
  for (std::size_t at = object + 1; at < values_.size(); at += values_[at].span) {
    if (std::exchange(object_of_hash_[QuickKeyHash(values_[at].key)], objects_) == objects_)
      return MarkRepeatedKeys(object);
  }
  return true;
}

bool JsonLineParser::MarkRepeatedKeys(std::size_t object) {
  members_.clear();
  for (std::size_t at = object + 1; at < values_.size(); at += values_[at].span)
    members_.push_back(&values_[at]);
  std::ranges::sort(members_, {}, [](JsonValue* member) {
    return std::tuple(member->key.size(), member->key, member);
  });
  for (std::size_t i = 1; i < members_.size(); ++i) {
    if (members_[i - 1]->key != members_[i]->key) continue;
    members_[i - 1]->is_replaced = true;
    if (options_.is_lenient) {
      problem_ = "an object has the same key twice";
      return false;
    }
  }
  return true;
}

bool JsonLineParser::ParseEscapedRest(char quote, std::string_view& text) {
  if (next_ != end_ && *next_ == '\\') {
    char* out = std::ranges::copy(text, free_scratch_).out;
    while (next_ != end_ && *next_ == '\\') {
      if (!ParseEscape(out)) return false;
      out = std::ranges::copy(TakePlain(quote), out).out;
    }
    text = {free_scratch_, out};
    free_scratch_ = out;
  }
  return Take(quote) || Fail("a string is not closed");
}

bool JsonLineParser::ParseEscape(char*& out) {
  const auto take_unit = [&](std::uint32_t least, std::uint32_t most) {
    std::uint32_t unit = 0;
    if (end_ - next_ < 6 || next_[0] != '\\' || next_[1] != 'u' ||
        std::from_chars(next_ + 2, next_ + 6, unit, 16).ptr != next_ + 6 || unit < least ||
        unit > most) {
      return -1;
    }
    next_ += 6;
    return static_cast<std::int32_t>(unit);
  };
  if (std::int32_t code = take_unit(0, 0xFFFF); code >= 0) {
    if (code >= 0xD800 && code <= 0xDFFF) {
      // Java writes half a pair as a question mark.
      const std::int32_t low = code < 0xDC00 ? take_unit(0xDC00, 0xDFFF) : -1;
      code = low < 0 ? '?' : 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
    }
    out = WriteCodePoint(code, out);
    return true;
  }
  constexpr std::string_view kLetters = "\"\\/bfnrt'av";
  constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t'\a\v";
  const std::size_t index = ++next_ == end_ ? kLetters.size() : kLetters.find(*next_);
  if (index >= (options_.is_lenient ? kLetters.size() : kLetters.find('\''))) {
    return Fail("a backslash starts no escape");
  }
  ++next_;
  *out++ = kMeanings[index];
  return true;
}

bool JsonLineParser::ParseWord(JsonValue& value) {
  const char* const begin = next_;
  next_ = std::find_if(next_, end_, [](unsigned char byte) { return kEndsJsonWord[byte]; });
  value.text = {begin, next_};
  while (value.text.ends_with(' ')) value.text.remove_suffix(1);
  if (value.text.empty()) return Fail("expected a value");
  if (value.text[0] > '9') {
    for (const std::string_view word : {"null", "true", "false"}) {
      if (options_.is_lenient ? !EqualsIgnoreCase(value.text, word) : value.text != word) continue;
      value.kind = word == "null" ? JsonValue::Kind::kNull : JsonValue::Kind::kBoolean;
      value.text = word;
      return true;
    }
  }
  if (options_.is_lenient || IsJsonNumber(value.text)) return true;
  next_ = begin;
  return Fail("expected a value");
}

std::string_view JsonLineParser::Lowered(std::string_view key) {
  const auto has_case = [](unsigned char byte) {
    return (byte >= 'A' && byte <= 'Z') || byte > 127;
  };
  if (std::ranges::none_of(key, has_case)) return key;
  const char* const begin = free_scratch_;
  while (!key.empty()) {
    std::int32_t code = static_cast<unsigned char>(key[0]);
    if (code < 128) {
      *free_scratch_++ = static_cast<char>(has_case(code) ? code | 0x20 : code);
      key.remove_prefix(1);
    } else {
      key.remove_prefix(utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(key.data()),
                                         std::ssize(key), &code));
      free_scratch_ = WriteCodePoint(utf8proc_tolower(code), free_scratch_);
    }
  }
  return {begin, free_scratch_};
}

}  // namespace forage
