#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_buffer.h"
#include "types/calendar.h"

namespace forage {

// A pattern of Java's SimpleDateFormat, in the US locale: weeks start on Sunday, and week 1 holds
// 1 January.
class DatePattern {
 public:
  // Throws on a letter that Java does not know and on an unclosed quote.
  explicit DatePattern(std::string_view pattern);

  // What the letters z, Z and X show.
  struct Zone {
    std::int32_t offset_seconds;
    std::string_view name;
  };

  void Format(Timestamp wall_clock, ByteBuffer& out, const Zone& zone = {0, "UTC"}) const;

  struct Parsed {
    Timestamp wall_clock;
    std::optional<std::int32_t> offset_seconds;
    std::string_view zone_name;  // Such as PST, when the text gives no offset.
  };

  // Lenient, as Java is: 30 February is 2 March, and text after the last field is ignored.
  // A year of two digits falls from 80 years before `this_year` to 20 after.
  std::optional<Parsed> Parse(std::string_view text, int this_year) const;

  // True when all times of one day give the same text.
  bool DependsOnDayOnly() const;
  bool ShowsZone() const;

 private:
  struct Field {
    char letter;  // 0 for literal text.
    int count;
    std::string literal;
  };

  bool HasLetterOf(std::string_view letters) const;

  std::vector<Field> fields_;
};

}  // namespace forage
