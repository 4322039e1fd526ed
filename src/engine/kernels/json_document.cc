#include "engine/kernels/json_document.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <string>
#include <unordered_map>

#include "base/error.h"
#include "engine/kernels/characters.h"
#include "types/value_format.h"
#include "types/value_parse.h"

namespace forage::engine {
namespace {

constexpr int kJsonNestingMax = 1000;
constexpr std::string_view kJsonEscapeLetters = "btnfr";
constexpr std::string_view kJsonEscapedBytes = "\b\t\n\f\r";

// After "\u".
std::optional<char32_t> Utf16UnitAt(std::string_view text) {
  std::uint16_t unit = 0;
  text = text.substr(0, 4);
  const char* end = std::from_chars(text.data(), text.data() + text.size(), unit, 16).ptr;
  return end - text.data() == 4 ? std::optional<char32_t>(unit) : std::nullopt;
}

// These two give 0 for what is malformed.
std::size_t JsonStringSize(std::string_view text) {
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i] == text[0]) return i + 1;
    if (text[i] != '\\') continue;
    ++i;
    if (text.substr(i, 1) == "u" && !Utf16UnitAt(text.substr(i + 1))) return 0;
  }
  return 0;
}

std::size_t JsonNumberSize(std::string_view text) {
  std::size_t size = 0;
  const auto take = [&](std::string_view choices) {
    const bool found = size < text.size() && choices.find(text[size]) != std::string_view::npos;
    size += found ? 1 : 0;
    return found;
  };
  const auto take_digits = [&] {
    const std::size_t start = size;
    while (size < text.size() && DigitValue(text[size]) < 10) ++size;
    return size > start;
  };
  take("-");
  const bool is_zero = take("0");
  if (take_digits() == is_zero || (take(".") && !take_digits())) return 0;
  if (!take("eE")) return size;
  take("+-");
  return take_digits() ? size : 0;
}

void AppendUnescaped(std::string_view text, ByteBuffer& out) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\') {
      out.AppendValue(text[i]);
    } else if (text[++i] != 'u') {
      const std::size_t letter = kJsonEscapeLetters.find(text[i]);
      out.AppendValue(letter == std::string_view::npos ? text[i] : kJsonEscapedBytes[letter]);
    } else {
      char32_t code = *Utf16UnitAt(text.substr(i + 1));
      i += 4;
      const char32_t low = text.substr(i + 1, 2) == "\\u" ? *Utf16UnitAt(text.substr(i + 3)) : 0;
      if (code >> 10 == 0xD800 >> 10 && low >> 10 == 0xDC00 >> 10) {
        code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
        i += 6;
      }
      AppendCodePoint(code, out);
    }
  }
}

}  // namespace

void AppendJsonString(std::string_view text, ByteBuffer& out) {
  out.AppendValue('"');
  for (const char byte : text) {
    const std::size_t escaped = kJsonEscapedBytes.find(byte);
    if (escaped != std::string_view::npos) {
      out.Append(std::string{'\\', kJsonEscapeLetters[escaped]});
    } else if (static_cast<unsigned char>(byte) < ' ') {
      out.Append(fmt::format("\\u{:04X}", static_cast<int>(byte)));
    } else {
      if (byte == '"' || byte == '\\') out.AppendValue('\\');
      out.AppendValue(byte);
    }
  }
  out.AppendValue('"');
}

bool JsonDocument::Parse(std::string_view text) {
  rest_ = text;
  nodes_.clear();
  return ParseValue(0);
}

// Also skips the space before it.
bool JsonDocument::Take(char symbol) {
  const auto is_space = [](char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; };
  while (!rest_.empty() && is_space(rest_[0])) rest_.remove_prefix(1);
  if (!rest_.starts_with(symbol)) return false;
  rest_.remove_prefix(1);
  return true;
}

bool JsonDocument::TakeScalar(std::size_t size) {
  nodes_.push_back({rest_.substr(0, size), static_cast<Node>(nodes_.size() + 1)});
  rest_.remove_prefix(size);
  return size > 0;
}

bool JsonDocument::ParseValue(int depth) {
  if (Take('{')) return ParseMembers('}', depth + 1);
  if (Take('[')) return ParseMembers(']', depth + 1);
  if (rest_.starts_with('"') || (quotes_ == Quotes::kDoubleOrSingle && rest_.starts_with('\''))) {
    return TakeScalar(JsonStringSize(rest_));
  }
  for (const std::string_view word : {"true", "false", "null"}) {
    if (rest_.starts_with(word)) return TakeScalar(word.size());
  }
  return TakeScalar(JsonNumberSize(rest_));
}

bool JsonDocument::ParseMembers(char close, int depth) {
  if (depth > kJsonNestingMax) {
    throw Error({.cause = fmt::format("a JSON value nests over {} deep", kJsonNestingMax)});
  }
  const std::size_t node = nodes_.size();
  nodes_.push_back({close == '}' ? "{" : "["});
  if (!Take(close)) {
    do {
      const std::size_t key = nodes_.size();
      if (close == '}' && !(ParseValue(depth) && IsString(key) && Take(':'))) return false;
      if (!ParseValue(depth)) return false;
    } while (Take(','));
    if (!Take(close)) return false;
  }
  nodes_[node].end = static_cast<Node>(nodes_.size());
  return true;
}

void JsonDocument::AppendElements(Node array, std::vector<Node>& elements) const {
  for (Node element = array + 1; element < nodes_[array].end; element = nodes_[element].end) {
    elements.push_back(element);
  }
}

std::string_view JsonDocument::StringOf(Node node, ByteBuffer& scratch) const {
  const std::string_view inside = nodes_[node].text.substr(1, nodes_[node].text.size() - 2);
  if (inside.find('\\') == std::string_view::npos) return inside;
  scratch.Truncate(0);
  AppendUnescaped(inside, scratch);
  return scratch.view();
}

std::optional<JsonDocument::Node> JsonDocument::FindMember(Node object,
                                                           std::string_view key) const {
  std::optional<Node> found;
  ByteBuffer scratch;
  for (Node name = object + 1; name < nodes_[object].end; name = nodes_[name + 1].end) {
    if (StringOf(name, scratch) == key) found = name + 1;
  }
  return found;
}

void JsonDocument::AppendText(Node node, ByteBuffer& out) const {
  if (!IsString(node)) return AppendJson(node, out);
  ByteBuffer scratch;
  out.Append(StringOf(node, scratch));
}

void JsonDocument::AppendArray(std::span<const Node> elements, ByteBuffer& out) const {
  out.AppendValue('[');
  for (const Node& element : elements) {
    if (&element != elements.data()) out.AppendValue(',');
    AppendJson(element, out);
  }
  out.AppendValue(']');
}

void JsonDocument::AppendDistinctMembers(Node object, std::vector<Node>& members) const {
  std::unordered_map<std::string, std::size_t> places;
  ByteBuffer scratch;
  for (Node name = object + 1; name < nodes_[object].end; name = nodes_[name + 1].end) {
    const auto [place, is_new] = places.emplace(StringOf(name, scratch), members.size());
    if (is_new) members.insert(members.end(), 2, name);
    members[place->second + 1] = name + 1;
  }
}

void JsonDocument::AppendObject(Node object, ByteBuffer& out) const {
  std::vector<Node> members;
  AppendDistinctMembers(object, members);
  out.AppendValue('{');
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (i > 0) out.AppendValue(i % 2 == 0 ? ',' : ':');
    AppendJson(members[i], out);
  }
  out.AppendValue('}');
}

void JsonDocument::AppendJson(Node node, ByteBuffer& out) const {
  const std::string_view text = nodes_[node].text;
  if (IsObject(node)) return AppendObject(node, out);
  if (IsArray(node)) {
    std::vector<Node> elements;
    AppendElements(node, elements);
    return AppendArray(elements, out);
  }
  if (IsString(node)) {
    ByteBuffer scratch;
    return AppendJsonString(StringOf(node, scratch), out);
  }
  if (text[0] > '9' || text.find_first_of(".eE") == std::string_view::npos) {
    return out.Append(text == "-0" ? "0" : text);
  }
  out.Keep(WriteDouble(*ParseDouble(text), out.Room(kScalarTextMaxBytes)));
}

}  // namespace forage::engine
