#pragma once

#include <optional>
#include <string>
#include <string_view>

// Hive's literals with a character set: _UTF-8 0xE5A5BD and _GBK 'text'.
namespace forage::hiveql {

// Nothing if the count of digits is odd, or if one is not a hexadecimal digit.
std::optional<std::string> BytesOfHexDigits(std::string_view digits);

// As UTF-8. Nothing if there is no such character set.
std::optional<std::string> DecodeLiteral(const std::string& charset, std::string_view bytes);

}  // namespace forage::hiveql
