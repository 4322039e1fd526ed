#include "formats/json/json_parser.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "formats/infer/number_text.h"
#include "formats/infer/symbols.h"
#include "formats/json/json_line.h"
#include "formats/read/byte_finder.h"

namespace forage {
namespace {

TextValue::Kind KindOfWord(std::string_view word) {
  if (!word.empty() && word[0] != '0' &&
      std::ranges::all_of(word, [](char symbol) { return IsDigitSymbol(symbol); }))
    return TextValue::Kind::kNumber;
  if (word == "null") return TextValue::Kind::kNull;
  if (word == "true" || word == "false") return TextValue::Kind::kBoolean;
  const std::optional<NumberText> number = ScanNumber(word);
  if (number ? !number->HasLeadingZero() : ScanNonFinite(word).has_value()) {
    return TextValue::Kind::kNumber;
  }
  throw MalformedJson(Quoted(word) + " stands where a value should");
}

Error ErrorOfCode(simdjson::error_code code) {
  switch (code) {
    case simdjson::UTF8_ERROR:
      return WrongEncoding();
    case simdjson::UNCLOSED_STRING:
      return MalformedJson("a string is not closed");
    case simdjson::UNESCAPED_CHARS:
      return MalformedJson("a string is not closed, or holds a bare line break or tab");
    case simdjson::STRING_ERROR:
      return MalformedJson("a string has a wrong escape, or half of a character");
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
      return MalformedJson("an object or an array is not closed, or other text follows it");
    default:
      return MalformedJson("a comma, colon, quote or bracket is missing or spare");
  }
}

[[noreturn, gnu::noinline]] void RefuseLargeRecord() {
  RefuseManyValues("", "if it holds the records, give their path with --records");
}

}  // namespace

class JsonParser::State {
 public:
  std::span<TextValue> Parse(std::string_view json) {
    static_assert(simdjson::SIMDJSON_PADDING <= kMaskBytes);
    PaddedCopy(json, padded_);
    values_.clear();
    // Untouched room costs no memory, but growing would hold two copies.
    values_.reserve(std::min(json.size() / 2, kRecordValuesMax) + 1);
    try {
      simdjson::ondemand::document document =
          parser_.iterate(padded_.data(), padded_.size(), padded_.capacity());
      Add(document.get_value(), {}, 1);
      if (!document.at_end()) throw MalformedJson("more text follows a value on its line");
    } catch (const simdjson::simdjson_error& error) {
      throw ErrorOfCode(error.error());
    }
    return values_;
  }

 private:
  [[gnu::always_inline]] void Add(simdjson::ondemand::value value, std::string_view key,
                                  int depth) {
    if (values_.size() == kRecordValuesMax) RefuseLargeRecord();
    std::string_view token = value.raw_json_token();
    const char first = token.empty() ? '\0' : token[0];
    if (first == '{' || first == '[') return AddContainer(value, first == '{', key, depth);
    if (first == '"') {
      return Push(TextValue::Kind::kString, key, value.get_string().value());
    }
    if (!token.empty() && token.back() <= ' ') token = Trim(token);
    Push(KindOfWord(token), key, token);
  }

  // Field by field: copying a whole value that was only just written stalls the processor.
  void Push(TextValue::Kind kind, std::string_view key, std::string_view text) {
    TextValue& value = values_.emplace_back();
    value.kind = kind;
    value.key = key;
    value.text = text;
  }

  void AddContainer(simdjson::ondemand::value& value, bool is_object, std::string_view key,
                    int depth) {
    if (depth > kJsonNestingMax) {
      throw Error({.cause = fmt::format("the JSON nests over {} deep", kJsonNestingMax),
                   .fix = "flatten it at its source"});
    }
    const std::size_t index = values_.size();
    values_.push_back({is_object ? TextValue::Kind::kObject : TextValue::Kind::kArray, 1, key});
    if (is_object) {
      for (simdjson::ondemand::field member : value.get_object()) {
        const std::string_view name = member.unescaped_key(false);
        Add(member.value(), name, depth + 1);
      }
    } else {
      for (auto item : value.get_array()) Add(item.value(), {}, depth + 1);
    }
    values_[index].span = static_cast<std::uint32_t>(values_.size() - index);
  }

  simdjson::ondemand::parser parser_;
  ByteBuffer padded_;
  std::vector<TextValue> values_;
};

JsonParser::JsonParser() : state_(std::make_unique<State>()) {}
JsonParser::JsonParser(JsonParser&&) noexcept = default;
JsonParser::~JsonParser() = default;

std::span<TextValue> JsonParser::Parse(std::string_view json) { return state_->Parse(json); }

Error MalformedJson(std::string_view detail) {
  return Error({.cause = fmt::format("the JSON is malformed or cut off: {}", detail),
                .fix = "mend it, or fetch it again"});
}

Error WrongEncoding() {
  return Error({.cause = "the bytes are not text in the expected encoding",
                .fix = "name the right one, as in --encoding GBK or --encoding UTF-16"});
}

}  // namespace forage
