#include "transfer/verify/canonical_json.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <vector>

#include "base/text.h"
#include "formats/json/json_layout.h"

namespace forage {
namespace {

// A JSON column of a database stops at about 100.
constexpr int kJsonDepthMax = 128;

void AppendCanonicalValue(simdjson::ondemand::value value, int depth, ByteBuffer& out);

void AppendCanonicalMembers(simdjson::ondemand::object object, int depth, ByteBuffer& out) {
  const std::size_t start = out.size();
  std::vector<std::string> members;
  for (auto member : object) {
    AppendJsonLiteral(member.unescaped_key(), out);
    out.AppendValue(':');
    AppendCanonicalValue(member.value(), depth, out);
    members.emplace_back(out.view().substr(start));
    out.Truncate(start);
  }
  std::ranges::sort(members);
  out.AppendValue('{');
  out.Append(Join(members, ","));
  out.AppendValue('}');
}

void AppendCanonicalValue(simdjson::ondemand::value value, int depth, ByteBuffer& out) {
  using simdjson::ondemand::json_type;
  if (depth > kJsonDepthMax) throw simdjson::simdjson_error(simdjson::DEPTH_ERROR);
  const json_type type = value.type();
  if (type == json_type::object) return AppendCanonicalMembers(value.get_object(), depth + 1, out);
  if (type == json_type::string) return AppendJsonLiteral(value.get_string(), out);
  if (type != json_type::array) {
    const std::string_view token = Trim(value.raw_json_token());
    const bool is_plain = type != json_type::number || token.find_first_of("eE.") == token.npos;
    if (is_plain) return out.Append(token);
    if (token.find_first_of("eE") != token.npos) return out.Append(WithoutExponent<double>(token));
    return out.Append(WithoutTrailingZeros(std::string(token)));
  }
  out.AppendValue('[');
  const std::size_t empty_size = out.size();
  for (auto element : value.get_array()) {
    if (out.size() > empty_size) out.AppendValue(',');
    AppendCanonicalValue(element.value(), depth + 1, out);
  }
  out.AppendValue(']');
}

}  // namespace

std::string CanonicalJson(std::string_view text) {
  thread_local simdjson::ondemand::parser parser;
  // In an array, a scalar is read as it is anywhere else.
  std::string wrapped;
  wrapped.reserve(text.size() + 2 + simdjson::SIMDJSON_PADDING);
  wrapped.append("[").append(text).append("]");
  try {
    simdjson::ondemand::document document =
        parser.iterate(wrapped.data(), wrapped.size(), wrapped.capacity());
    ByteBuffer out;
    AppendCanonicalValue(document.get_value(), 0, out);
    return std::string(document.at_end() ? out.view().substr(1, out.size() - 2) : text);
  } catch (const simdjson::simdjson_error&) {
    return std::string(text);
  }
}

template <typename Floating>
std::string WithoutExponent(std::string_view text) {
  Floating value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (text.find_first_of("eE") == text.npos || end != text.end() || error != std::errc()) {
    return std::string(text);
  }
  std::array<char, 512> digits;
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed).ptr};
}

template std::string WithoutExponent<float>(std::string_view text);
template std::string WithoutExponent<double>(std::string_view text);

}  // namespace forage
