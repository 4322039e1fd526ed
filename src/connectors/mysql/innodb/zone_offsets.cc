#include "connectors/mysql/innodb/zone_offsets.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "types/time_zone.h"

namespace forage::innodb {

// Looks at each day, and then halves those in which the offset changes, all of them at once.
ZoneOffsets::ZoneOffsets(const std::function<Numbers(const Numbers&)>& offsets_at) {
  constexpr std::int64_t kLastSecond = std::numeric_limits<std::int32_t>::max();
  Numbers days;
  for (std::int64_t second = 1; second < kLastSecond; second += kSecondsPerDay)
    days.push_back(second);
  days.push_back(kLastSecond);
  const Numbers offsets = offsets_at(days);
  periods_.clear();
  for (std::size_t i = 1; i < days.size(); ++i) {
    if (offsets.at(i) != offsets.at(i - 1)) periods_.push_back({days[i], offsets[i - 1]});
  }
  for (std::int64_t step = 1 << 16; step > 0 && !periods_.empty(); step /= 2) {
    Numbers earlier;
    earlier.reserve(periods_.size());
    for (const Period& period : periods_)
      earlier.push_back(std::max<std::int64_t>(period.end - step, 1));
    const Numbers found = offsets_at(earlier);
    for (std::size_t i = 0; i < periods_.size(); ++i) {
      if (found.at(i) != periods_[i].offset) periods_[i].end = earlier[i];
    }
  }
  periods_.push_back({.offset = offsets.back()});
  std::uint32_t period = 0;
  for (std::int64_t span = 0; span < std::ssize(first_periods_); ++span) {
    while (span << kSpanBits >= periods_[period].end) ++period;
    first_periods_[span] = period;
  }
}

bool ZoneOffsets::IsRepeated(std::uint32_t seconds) const {
  const std::size_t own =
      std::ranges::upper_bound(periods_, seconds, {}, &Period::end) - periods_.begin();
  const std::int64_t wall_clock = seconds + periods_[own].offset;
  return (own > 0 && wall_clock - periods_[own - 1].offset < periods_[own - 1].end) ||
         (own + 1 < periods_.size() && wall_clock - periods_[own + 1].offset >= periods_[own].end);
}

ZoneOffsets ZoneOffsets::OfSession(mysql::Connection& connection) {
  constexpr std::size_t kSecondsInQuery = 4000;
  const auto zones = connection.Query("SELECT @@time_zone, @@system_time_zone").at(0);
  if (zones[0] == "SYSTEM" && zones[1] == "UTC") return {};
  if (zones[0].starts_with('+') || zones[0].starts_with('-')) return Named(zones[0]);
  return ZoneOffsets([&](const Numbers& seconds) {
    Numbers offsets;
    while (offsets.size() < seconds.size()) {
      const std::size_t end = std::min(seconds.size(), offsets.size() + kSecondsInQuery);
      std::string sql = "SELECT CONCAT_WS(','";
      for (std::size_t i = offsets.size(); i < end; ++i)
        sql +=
            fmt::format(",TIMESTAMPDIFF(SECOND,'1970-01-01',FROM_UNIXTIME({0}))-{0}", seconds[i]);
      for (const std::string& text : Split(connection.Query(sql + ')').at(0).at(0), ',')) {
        if (const auto offset = ParseInteger(text)) offsets.push_back(*offset);
      }
      if (offsets.size() != end)
        throw Error({.cause = "the server does not give its time zone's offsets"});
    }
    return offsets;
  });
}

ZoneOffsets ZoneOffsets::Named(const std::string& name) {
  const bool is_offset = name.starts_with('+') || name.starts_with('-');
  const std::optional<TimeZone> zone = TimeZone::Find(is_offset                       ? "GMT" + name
                                                      : EqualsIgnoreCase(name, "UTC") ? "UTC"
                                                                                      : name);
  // Java's short names are a trap here: its CST is Chicago, and a server's is often China.
  const bool is_clear =
      is_offset || name.find('/') != std::string::npos || EqualsIgnoreCase(name, "UTC");
  if (!zone || !is_clear) {
    throw UsageError(
        {.cause = "--time-zone " + Quoted(name) + " names no one zone",
         .fix = "give UTC, an offset such as +08:00, or a name such as Asia/Shanghai"});
  }
  return ZoneOffsets([&](Numbers seconds) {
    for (std::int64_t& second : seconds) second = zone->OffsetSecondsAt({second});
    return seconds;
  });
}

}  // namespace forage::innodb
