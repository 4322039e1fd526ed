#pragma once

#include <cstdint>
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
