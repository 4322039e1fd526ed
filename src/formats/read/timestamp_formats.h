#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/read/file_reader.h"
#include "formats/read/local_clock.h"

namespace forage {

// Reads a timestamp by the Joda patterns in the property timestamp.formats, or else in Hive's own
// form. One per thread.
class TimestampFormats {
 public:
  // Refuses by name a pattern letter that it does not know.
  explicit TimestampFormats(const FileLayout& layout);

  bool HasPatterns() const { return !patterns_.empty() || takes_millis_; }
  std::optional<Timestamp> Parse(std::string_view text);

  struct Part {
    char symbol;
    std::size_t count;  // Of a pattern letter; 0 for a literal byte.
  };

 private:
  std::vector<std::vector<Part>> patterns_;
  bool takes_millis_ = false;
  LocalClock clock_;
};

// Takes "Z", "+08", "+0800" or "+08:00" off the front, and gives it in seconds.
std::optional<int> TakeZoneOffset(std::string_view& text);

}  // namespace forage
