#include "formats/csv/csv_layout.h"

#include "base/error.h"

namespace forage {

CsvLayout CsvLayout::From(const Properties& properties) {
  const auto take_first_character = [&](std::string_view name, std::string& character) {
    const std::string text = FindProperty(properties, name).value_or(character);
    if (text.empty()) throw Error({.cause = std::string(name) + " is empty"});
    std::size_t size = 1;
    while (size < text.size() && (text[size] & 0xC0) == 0x80) ++size;
    character = text.substr(0, size);
  };
  CsvLayout layout;
  take_first_character("separatorChar", layout.separator);
  take_first_character("quoteChar", layout.quote);
  take_first_character("escapeChar", layout.quote_escape);
  if (layout.quote_escape != "\"") layout.escape = layout.quote_escape;
  if (layout.separator == layout.quote || layout.separator == layout.escape ||
      layout.quote == layout.escape) {
    throw Error({.cause = "separatorChar, quoteChar and escapeChar must all differ",
                 .fix = R"(for a tab write '\t', with one backslash)"});
  }
  return layout;
}

}  // namespace forage
