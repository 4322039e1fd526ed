#include "types/timestamp_cast.h"

#include "base/text.h"
#include "types/value_parse.h"

namespace forage {

std::optional<Timestamp> CastTextToTimestamp(std::string_view text) {
  if (const auto time = ParseTimestamp(text)) return time;
  text = Trim(text);
  if (const auto days = ParseDate(text)) return Timestamp{*days * kSecondsPerDay};
  const std::size_t point = text.find('.');
  if (point == std::string_view::npos) return std::nullopt;
  return ParseTimestamp(text.substr(0, point + 10));
}

}  // namespace forage
