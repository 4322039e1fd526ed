#pragma once

#include <cstdint>
#include <string_view>

#include "connectors/mysql/innodb/bytes.h"
#include "connectors/mysql/value_rules.h"

// How MySQL packs decimals and times, in rows and in JSON.
namespace forage::innodb {

struct DecimalShape {
  int precision = 0;
  int scale = 0;

  bool IsValid() const {
    return precision >= 1 && precision <= 65 && scale >= 0 && scale <= precision;
  }
  std::size_t Bytes() const;
};

// In both, `packed` has shape.Bytes() bytes. The first takes up to 38 digits.
Int128 UnpackDecimal(std::string_view packed, DecimalShape shape);
void AppendDecimalText(std::string_view packed, DecimalShape shape, bool keeps_leading_zeros,
                       ByteBuffer& out);

// From the bits above the lowest 17 of a DATETIME: 13 months to a year, then 5 bits of the day.
inline CivilDate UnpackDate(std::uint32_t bits) {
  const auto months = static_cast<int>(bits >> 5);
  return {months / 13, months % 13, static_cast<int>(bits & 31)};
}

// From 6 bits of seconds, 6 of minutes, and the hours above them.
inline mysql::Clock UnpackClock(std::uint32_t bits, std::uint32_t micros) {
  const mysql::Clock clock{bits >> 12, bits >> 6 & 63, bits & 63, micros};
  if (clock.minute > 59 || clock.second > 59 || micros > 999'999) [[unlikely]] {
    FailDamaged("a time is out of range");
  }
  return clock;
}

// Each byte after the seconds holds two digits.
inline std::uint32_t ScaleToMicros(std::uint64_t fraction, std::size_t bytes) {
  return static_cast<std::uint32_t>(fraction) * (bytes == 1 ? 10'000 : bytes == 2 ? 100 : 1);
}

// So that keys sort as bytes, a signed number is stored with half its range added.
inline std::int64_t ReadSigned(std::string_view bytes) {
  return static_cast<std::int64_t>(ReadNumber(bytes) -
                                   (std::uint64_t{1} << (8 * bytes.size() - 1)));
}

// An ENUM counts its members from 1, and 0 is the empty text. A SET has a bit for each.
// `append` gets a member's number from 0, and appends its text to `out`.
template <typename Append>
void JoinMembers(std::uint64_t value, bool is_enum, std::size_t member_count, ByteBuffer& out,
                 const Append& append) {
  if ((is_enum ? value : static_cast<std::uint64_t>(std::bit_width(value))) > member_count)
    FailDamaged("a value is none of the column's members");
  if (is_enum && value != 0) append(value - 1);
  if (is_enum) return;
  for (const std::size_t start = out.size(); value != 0; value &= value - 1) {
    if (out.size() > start) out.Append(",");
    append(std::countr_zero(value));
  }
}

}  // namespace forage::innodb
