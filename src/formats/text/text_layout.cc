#include "formats/text/text_layout.h"

#include <utility>

#include "base/text.h"

namespace forage {
namespace {

// Hive takes a number from -128 to 127 as a byte, and otherwise the low byte of the first
// character.
char DelimiterByte(const std::optional<std::string>& text, char otherwise) {
  if (!text || text->empty()) return otherwise;
  const auto number = ParseInteger(*text);
  if (number && std::in_range<std::int8_t>(*number)) return static_cast<char>(*number);
  std::size_t last = 0;
  while (last + 1 < text->size() && ((*text)[last + 1] & 0xC0) == 0x80) ++last;
  return last == 0 ? (*text)[0]
                   : static_cast<char>(((*text)[last - 1] & 3) << 6 | ((*text)[last] & 0x3F));
}

std::optional<std::string> EitherProperty(const Properties& properties, std::string_view name,
                                          std::string_view other_name) {
  const auto value = FindProperty(properties, name);
  return value ? value : FindProperty(properties, other_name);
}

}  // namespace

std::optional<std::string> CollectionDelimiterIn(const Properties& properties) {
  return EitherProperty(properties, kCollectionDelimiter, kOldCollectionDelimiter);
}

TextLayout TextLayout::From(const Properties& properties) {
  TextLayout layout;
  layout.separators = {
      DelimiterByte(EitherProperty(properties, "field.delim", "serialization.format"), 1),
      DelimiterByte(CollectionDelimiterIn(properties), 2),
      DelimiterByte(FindProperty(properties, "mapkey.delim"), 3)};
  // Deeper levels take the control characters that are not tab, line breaks or escape.
  for (char byte = 4; byte < 32; ++byte) {
    if (byte != 9 && byte != 10 && byte != 12 && byte != 13 && byte != 27)
      layout.separators += byte;
  }
  if (IsTrueProperty(properties, "hive.serialization.extend.additional.nesting.levels")) {
    for (int byte = 128; byte < 256; ++byte) layout.separators += static_cast<char>(byte);
  }
  if (const auto text = FindProperty(properties, "serialization.null.format")) {
    layout.null_text = *text;
  }
  if (const auto text = FindProperty(properties, "escape.delim")) {
    layout.escape = DelimiterByte(text, '\\');
    layout.escapes_line_breaks = IsTrueProperty(properties, "serialization.escape.crlf");
  }
  layout.last_column_takes_rest =
      IsTrueProperty(properties, "serialization.last.column.takes.rest");
  return layout;
}

void TurnOnEscaping(Properties& serde_properties) {
  serde_properties.try_emplace("escape.delim", "\\");
  serde_properties["serialization.escape.crlf"] = "true";
}

}  // namespace forage
