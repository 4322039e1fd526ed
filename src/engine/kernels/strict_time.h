#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "types/time_zone.h"

// Text as Spark reads times: a day or an hour that does not exist gives nothing. A time with a zone
// becomes the wall-clock time in `zone`.
namespace forage::engine {

// yyyy[-M[-d]], and after a space or a T anything.
std::optional<std::int32_t> ParseIsoDate(std::string_view text);
// yyyy[-M[-d[ H[:m[:s[.fraction][zone]]]]]], also with a T for the space.
std::optional<Timestamp> ParseIsoTimestamp(std::string_view text, const TimeZone& zone);

struct TimeFields {
  CivilDate date;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int nanos = 0;

  // Nothing unless each is in its range, and the year from 0 to 9999.
  std::optional<Timestamp> ToTimestamp() const;
};

// A pattern of java.time's DateTimeFormatter, which must match the whole text.
class StrictTimePattern {
 public:
  // Throws on a letter that cannot be read.
  explicit StrictTimePattern(std::string_view pattern);

  std::optional<Timestamp> Parse(std::string_view text, const TimeZone& zone) const;

 private:
  struct Part {
    char letter;  // 0 for literal text; [ and ] surround an optional section.
    int count = 0;
    std::string literal;
  };

  std::vector<Part> parts_;
};

}  // namespace forage::engine
