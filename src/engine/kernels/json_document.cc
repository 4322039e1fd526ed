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

// 0 for what is malformed.
std::size_t JsonNumberSize(std::string_view text) {
  std::size_t size = 0;
  const auto take = [&](auto... choices) {
    const bool found = size < text.size() && ((text[size] == choices) || ...);
    size += found ? 1 : 0;
    return found;
  };
  const auto take_digits = [&] {
    const std::size_t start = size;
    while (size < text.size() && text[size] >= '0' && text[size] <= '9') ++size;
    return size > start;
  };
  take('-');
  const bool is_zero = take('0');
  if (take_digits() == is_zero || (take('.') && !take_digits())) return 0;
  if (!take('e', 'E')) return size;
  take('+', '-');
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
  const auto needs_escape = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; };
  while (true) {
    const std::size_t plain = std::ranges::find_if(text, needs_escape) - text.begin();
    out.Append(text.substr(0, plain));
    if (plain == text.size()) break;
    const char byte = text[plain];
    text.remove_prefix(plain + 1);
    out.AppendValue('\\');
    if (const std::size_t known = kJsonEscapedBytes.find(byte); known != std::string_view::npos) {
      out.AppendValue(kJsonEscapeLetters[known]);
    } else if (byte < ' ') {
      out.Append(fmt::format("u{:04X}", static_cast<int>(byte)));
    } else {
      out.AppendValue(byte);
    }
  }
  out.AppendValue('"');
}

bool JsonDocument::Parse(std::string_view text) {
  nodes_.clear();
  return Add(text).has_value();
}

std::optional<JsonDocument::Node> JsonDocument::Add(std::string_view text) {
  const Node root = size();
  end_ = text.data() + text.size();
  if (!text.empty() && ParseValue(text.data(), 0) != nullptr) return root;
  Truncate(root);
  return std::nullopt;
}

[[gnu::always_inline]] inline const char* JsonDocument::SkipSpace(const char* at) const {
  while (at != end_ && *at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r'))
    ++at;
  return at;
}

[[gnu::always_inline]] inline const char* JsonDocument::AddScalar(const char* at, std::size_t size,
                                                                  bool has_escapes) {
  nodes_.push_back({{at, size}, static_cast<Node>(nodes_.size() + 1), has_escapes});
  return size > 0 ? at + size : nullptr;
}

const char* JsonDocument::ParseString(const char* at) {
  if (!IsAt(at, '"') && !(quotes_ == Quotes::kDoubleOrSingle && IsAt(at, '\''))) return nullptr;
  const char quote = *at;
  bool has_escapes = false;
  for (const char* next = at + 1; next != end_; ++next) {
    if (*next == quote) return AddScalar(at, next + 1 - at, has_escapes);
    if (*next != '\\') continue;
    has_escapes = true;
    ++next;
    if (next == end_ || (*next == 'u' && !Utf16UnitAt({next + 1, end_}))) break;
  }
  return nullptr;
}

const char* JsonDocument::ParseValue(const char* at, int depth) {
  at = SkipSpace(at);
  if (at == end_) return nullptr;
  if (*at == '"' || *at == '\'') return ParseString(at);
  if (*at == '{' || *at == '[') return ParseMembers(at, depth + 1);
  const std::string_view rest(at, end_);
  if (*at <= '9') return AddScalar(at, JsonNumberSize(rest));
  for (const std::string_view word : {"true", "false", "null"}) {
    if (rest.starts_with(word)) return AddScalar(at, word.size());
  }
  return nullptr;
}

const char* JsonDocument::ParseMembers(const char* at, int depth) {
  if (depth > kJsonNestingMax) {
    throw Error({.cause = fmt::format("a JSON value nests over {} deep", kJsonNestingMax)});
  }
  const char close = *at == '{' ? '}' : ']';
  const Node node = size();
  at = SkipSpace(AddScalar(at, 1));
  for (bool has_more = !IsAt(at, close); has_more;) {
    if (close == '}') {
      at = ParseString(SkipSpace(at));
      if (at == nullptr) return nullptr;
      at = SkipSpace(at);
      if (!IsAt(at, ':')) return nullptr;
      ++at;
    }
    at = ParseValue(at, depth);
    if (at == nullptr) return nullptr;
    at = SkipSpace(at);
    has_more = IsAt(at, ',');
    if (has_more) ++at;
  }
  nodes_[node].end = size();
  return IsAt(at, close) ? at + 1 : nullptr;
}

void JsonDocument::AppendElements(Node array, std::vector<Node>& elements) const {
  for (Node element = array + 1; element < nodes_[array].end; element = nodes_[element].end) {
    elements.push_back(element);
  }
}

std::string_view JsonDocument::StringOf(Node node, ByteBuffer& scratch) const {
  const std::string_view inside = nodes_[node].text.substr(1, nodes_[node].text.size() - 2);
  if (!nodes_[node].has_escapes) return inside;
  scratch.Truncate(0);
  AppendUnescaped(inside, scratch);
  return scratch.view();
}

std::optional<JsonDocument::Node> JsonDocument::FindMember(Node object,
                                                           std::string_view key) const {
  std::optional<Node> found;
  ByteBuffer scratch;
  for (Node name = object + 1; name < nodes_[object].end; name = nodes_[name + 1].end) {
    if (!nodes_[name].has_escapes && nodes_[name].text.size() != key.size() + 2) continue;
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

// True also where it would take long to tell.
bool JsonDocument::MayRepeatKeys(Node object) const {
  constexpr int kComparisonsMax = 200;
  const auto next = [&](Node name) { return nodes_[name + 1].end; };
  const auto unquoted = [&](Node name) {
    return nodes_[name].text.substr(1, nodes_[name].text.size() - 2);
  };
  int comparisons = 0;
  for (Node name = object + 1; name < nodes_[object].end; name = next(name)) {
    if (nodes_[name].has_escapes) return true;
    for (Node earlier = object + 1; earlier < name; earlier = next(earlier)) {
      if (++comparisons > kComparisonsMax || unquoted(earlier) == unquoted(name)) return true;
    }
  }
  return false;
}

void JsonDocument::AppendDistinctMembers(Node object, std::vector<Node>& members) const {
  if (!MayRepeatKeys(object)) return AppendElements(object, members);
  std::unordered_map<std::string, std::size_t> places;
  ByteBuffer scratch;
  for (Node name = object + 1; name < nodes_[object].end; name = nodes_[name + 1].end) {
    const auto [place, is_new] = places.emplace(StringOf(name, scratch), members.size());
    if (is_new) members.insert(members.end(), 2, name);
    members[place->second + 1] = name + 1;
  }
}

void JsonDocument::AppendMembers(Node parent, ByteBuffer& out) const {
  const bool is_object = IsObject(parent);
  std::size_t count = 0;
  const auto append = [&](Node member) {
    if (count++ > 0) out.AppendValue(is_object && count % 2 == 0 ? ':' : ',');
    AppendJson(member, out);
  };
  out.AppendValue(is_object ? '{' : '[');
  if (is_object && MayRepeatKeys(parent)) {
    std::vector<Node> members;
    AppendDistinctMembers(parent, members);
    std::ranges::for_each(members, append);
  } else {
    for (Node at = parent + 1; at < nodes_[parent].end; at = nodes_[at].end) append(at);
  }
  out.AppendValue(is_object ? '}' : ']');
}

void JsonDocument::AppendJson(Node node, ByteBuffer& out) const {
  const std::string_view text = nodes_[node].text;
  if (IsObject(node) || IsArray(node)) return AppendMembers(node, out);
  if (IsString(node)) {
    ByteBuffer scratch;
    return AppendJsonString(StringOf(node, scratch), out);
  }
  if (text[0] > '9' || std::ranges::none_of(text, [](char c) { return c == '.' || c > '9'; })) {
    return out.Append(text == "-0" ? "0" : text);
  }
  out.Keep(WriteDouble(*ParseDouble(text), out.Room(kScalarTextMaxBytes)));
}

}  // namespace forage::engine
