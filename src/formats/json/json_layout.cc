#include "formats/json/json_layout.h"

#include <fmt/format.h>

#include "base/text.h"
#include "formats/read/byte_finder.h"

namespace forage {

JsonLayout JsonLayout::From(FileFormat format, const Properties& properties) {
  if (format != FileFormat::kOpenXJson) return {};
  JsonLayout layout = {
      .is_openx = true,
      .ignores_malformed = IsTrueProperty(properties, "ignore.malformed.json"),
      .is_case_sensitive = properties.contains("case.insensitive") &&
                           !IsTrueProperty(properties, "case.insensitive"),
      .has_dots_in_keys = IsTrueProperty(properties, "dots.in.keys"),
      .writes_nulls = IsTrueProperty(properties, "explicit.null"),
  };
  constexpr std::string_view kPrefix = "mapping.";
  for (const auto& [name, key] : properties) {
    if (name.starts_with(kPrefix)) layout.mappings[ToLower(name.substr(kPrefix.size()))] = key;
  }
  return layout;
}

std::string JsonLayout::KeyOf(std::string_view name) const {
  const std::string lowered = ToLower(name);
  const std::string key = FindProperty(mappings, lowered).value_or(lowered);
  return is_case_sensitive ? key : ToLower(key);
}

void AppendJsonLiteral(std::string_view text, ByteBuffer& out) {
  constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  out.AppendValue('"');
  while (true) {
    const char* const end = text.data() + text.size();
    const char* const special = FindByte(
        text.data(), end, [](auto byte) { return (byte < ' ') | (byte == '"') | (byte == '\\'); });
    out.Append({text.data(), special});
    if (special == end) break;
    const std::size_t index = kEscaped.find(*special);
    out.AppendValue('\\');
    index < kLetters.size() ? out.AppendValue(kLetters[index])
                            : out.Keep(fmt::format_to(out.Room(5), "u{:04x}", int{*special}));
    text = {special + 1, end};
  }
  out.AppendValue('"');
}

}  // namespace forage
