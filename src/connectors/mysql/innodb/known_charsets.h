#pragma once

#include <cstdint>
#include <memory>

#include "connectors/mysql/charset.h"

// MySQL's character sets, for when there is no server to ask.
namespace forage::innodb {

struct KnownCharset {
  const char* name = nullptr;
  const char* collations = nullptr;  // Their numbers.
  int width_min = 1;                 // Of a character, in bytes.
  int width_max = 1;
  const char* iconv_name = nullptr;  // The nearest. Null for binary and the forms of Unicode.
  const char* differences = "";      // CODE[-CODE]=CHARACTER in hex, where 0 is no character.
};

// Null for a collation that MySQL does not come with.
const KnownCharset* FindCharset(std::uint32_t collation);
// Null for a name that MySQL does not come with. UTF-8's are utf8mb3 and utf8mb4.
const KnownCharset* FindCharsetNamed(std::string_view name);

// For one thread. Null for UTF-8 and binary.
std::shared_ptr<mysql::Charset> OpenCharset(const KnownCharset& known);

}  // namespace forage::innodb
