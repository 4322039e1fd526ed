#include "connectors/interface/position.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "types/value_format.h"
#include "types/value_parse.h"

namespace forage {
namespace {

std::optional<Position> ParseTimePosition(std::string text) {
  for (const std::string_view zone : {"Z", " UTC"}) {
    if (text.ends_with(zone)) text.resize(text.size() - zone.size());
  }
  std::ranges::replace(text, 'T', ' ');
  if (text.find(' ') == std::string::npos) text += " 00:00:00";
  const std::optional<Timestamp> time = ParseTimestamp(text);
  // Hive's parser lets the 31st of February run on into March.
  const std::vector<std::string> date = Split(text.substr(0, text.find(' ')), '-');
  if (!time || ParseInteger(date.back()) != CivilFromDays(time->Days()).day) return std::nullopt;
  return time->seconds * kMicrosPerSecond + time->nanos / 1000;
}

}  // namespace

std::string PositionText(CursorKind kind, Position position) {
  if (kind == CursorKind::kInteger) return std::to_string(position);
  const Timestamp time = Timestamp::FromNanos(Int128{position} * 1000);
  std::array<char, kScalarTextMaxBytes> text;
  return {text.data(), kind == CursorKind::kDate ? WriteDate(time.Days(), text.data())
                                                 : WriteTimestamp(time, text.data())};
}

Position ParsePosition(CursorKind kind, std::string_view text) {
  const bool is_integer = kind == CursorKind::kInteger;
  const auto position =
      is_integer ? ParseInteger(Trim(text)) : ParseTimePosition(std::string(Trim(text)));
  if (position && *position != std::numeric_limits<Position>::max()) return *position;
  throw Error({.cause = fmt::format("the bookmark's value {} is not {}", Quoted(text),
                                    is_integer ? "an integer" : "a time"),
               .fix = is_integer ? "write it like 1500" : "write it like '2021-03-15 08:30:00'"});
}

}  // namespace forage
