#pragma once

#include <optional>
#include <string>

#include "formats/storage_format.h"

namespace forage {

// The settings of Hive's LazySimpleSerDe, which its reader and its writer share.
struct TextLayout {
  // By nesting level: fields, then a collection's items, then a map's keys, and so on.
  std::string separators;
  std::string null_text = "\\N";
  std::optional<char> escape;
  bool escapes_line_breaks = false;
  bool last_column_takes_rest = false;

  static TextLayout From(const Properties& properties);
};

// Sets the SerDe properties under which Hive reads any value whole.
void TurnOnEscaping(Properties& serde_properties);

// Hive 3 corrected the property's name, and each version reads only its own spelling.
inline constexpr const char* kOldCollectionDelimiter = "colelction.delim";
inline constexpr const char* kCollectionDelimiter = "collection.delim";
// Under either name.
std::optional<std::string> CollectionDelimiterIn(const Properties& properties);

}  // namespace forage
