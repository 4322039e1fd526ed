#include "types/time_zone.h"

#include <fmt/format.h>
#include <unicode/basictz.h>
#include <unicode/locid.h>
#include <unicode/timezone.h>
#include <unicode/tztrans.h>

#include <algorithm>

#include "base/text.h"

namespace forage {
namespace {

constexpr std::int64_t kYear1900 = DaysFromCivil({1900, 1, 1}) * kSecondsPerDay;

}  // namespace

struct TimeZone::Rules {
  struct Offsets {
    std::int32_t standard_millis = 0;
    std::int32_t summer_millis = 0;

    std::int32_t Seconds() const { return (standard_millis + summer_millis) / 1000; }
  };

  Offsets At(Timestamp time, bool is_wall_clock) const {
    Offsets offsets;
    UErrorCode status = U_ZERO_ERROR;
    if (is_utc) return offsets;
    // java.util.TimeZone knows no history before 1900, and uses today's standard time there.
    if (!has_early_history &&
        time.seconds - (is_wall_clock ? standard_millis / 1000 : 0) < kYear1900) {
      return {standard_millis};
    }
    zone->getOffset(static_cast<double>(time.seconds) * 1000, static_cast<UBool>(is_wall_clock),
                    offsets.standard_millis, offsets.summer_millis, status);
    return offsets;
  }

  std::shared_ptr<const icu::TimeZone> zone;
  bool is_utc = false;
  bool has_early_history = false;
  std::int32_t standard_millis = zone->getRawOffset();
};

std::optional<TimeZone> TimeZone::Find(std::string_view name) {
  std::unique_ptr<icu::TimeZone> zone(
      name.empty() ? icu::TimeZone::createDefault()
                   : icu::TimeZone::createTimeZone(icu::UnicodeString::fromUTF8(name)));
  if (!name.empty() && *zone == icu::TimeZone::getUnknown()) return std::nullopt;
  icu::UnicodeString id;
  const bool is_utc = zone->getID(id) == u"UTC" || id == u"Etc/UTC";
  TimeZone found;
  found.rules_ = std::make_shared<const Rules>(Rules{std::move(zone), is_utc});
  return found;
}

TimeZone TimeZone::WithEarlyHistory() const {
  TimeZone copy;
  copy.rules_ = std::make_shared<const Rules>(Rules{rules_->zone, rules_->is_utc, true});
  return copy;
}

std::string TimeZone::Name() const {
  if (rules_->is_utc) return "UTC";
  icu::UnicodeString id;
  std::string name;
  rules_->zone->getID(id).toUTF8String(name);
  // With TZ=CST-8, the machine's zone is called CST, which is also a name of Chicago's.
  const std::optional<TimeZone> named = name.empty() ? std::nullopt : Find(name);
  const std::int32_t offset = StandardOffsetSeconds();
  if (!named || named->StandardOffsetSeconds() != offset) {
    return fmt::format("GMT{}{:02}:{:02}", offset < 0 ? '-' : '+', std::abs(offset) / 3600,
                       std::abs(offset) / 60 % 60);
  }
  if (name.find('/') != std::string::npos) return name;
  // Hive takes no short name, such as PST.
  icu::UnicodeString canonical;
  UErrorCode status = U_ZERO_ERROR;
  name.clear();
  return icu::TimeZone::getCanonicalID(id, canonical, status).toUTF8String(name);
}

std::int32_t TimeZone::StandardOffsetSeconds() const { return rules_->standard_millis / 1000; }

Timestamp TimeZone::LastChange() const {
  constexpr double kFarFutureMillis = DaysFromCivil({40'000, 1, 1}) * kSecondsPerDay * 1000;
  icu::TimeZoneTransition last;
  const auto& zone = static_cast<const icu::BasicTimeZone&>(*rules_->zone);
  if (zone.getPreviousTransition(kFarFutureMillis, /*inclusive=*/1, last) == 0) return {kYear1900};
  return {std::max(kYear1900, static_cast<std::int64_t>(last.getTime() / 1000))};
}

std::int32_t TimeZone::OffsetSecondsAt(Timestamp utc) const {
  return rules_->At(utc, false).Seconds();
}

Timestamp TimeZone::ToWallClock(Timestamp utc) const {
  return {utc.seconds + OffsetSecondsAt(utc), utc.nanos};
}

Timestamp TimeZone::ToUtc(Timestamp wall_clock) const {
  return {wall_clock.seconds - rules_->At(wall_clock, true).Seconds(), wall_clock.nanos};
}

// ICU has short names only for American zones. Most others are the initials of the long name.
std::string TimeZone::AbbreviationAt(Timestamp utc) const {
  if (rules_->is_utc) return "UTC";
  icu::UnicodeString name;
  std::string words;
  rules_->zone
      ->getDisplayName(static_cast<UBool>(rules_->At(utc, false).summer_millis != 0),
                       icu::TimeZone::LONG, icu::Locale::getUS(), name)
      .toUTF8String(words);
  if (words.starts_with("GMT")) return words;
  std::string initials;
  for (const char letter : ReplaceAll(words, "European Standard", "European")) {
    if (letter >= 'A' && letter <= 'Z') initials += letter;
  }
  return initials;
}

}  // namespace forage
