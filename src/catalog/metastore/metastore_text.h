#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "formats/storage_format.h"

// How comments and forage's own properties are fitted into a Metastore's database. Hive's script
// for MySQL makes that latin1, and before Hive 2.3 a property holds 4,000 characters.
namespace forage {

// A table or a database with this flag has every character outside ASCII spelled as Java does,
// with a backslash, a u and four digits, in its comments and in forage's own properties.
inline constexpr const char* kEscapedProperty = "forage.escaped";
inline bool IsEscaped(const Properties& properties) {
  return IsTrueProperty(properties, kEscapedProperty);
}

inline constexpr std::size_t kStoredTextMax = 4000;

bool IsAsciiText(std::string_view text);

// Cut to the whole characters that fit, as Java counts them.
std::string StoredComment(std::string_view comment, bool is_escaped,
                          std::size_t length_max = kStoredTextMax);
std::string PlainComment(const std::string& stored, bool is_escaped);

// A long property of forage's own is stored in several parts.
Properties StoredProperties(const Properties& plain);
Properties PlainProperties(Properties stored);

}  // namespace forage
