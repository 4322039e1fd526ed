#include "engine/kernels/strict_time.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "engine/kernels/characters.h"
#include "engine/kernels/numbers.h"

namespace forage::engine {
namespace {

// Each Take function gives false if the text does not go on with its part.
struct TimeReader {
  bool TakeText(std::string_view text) {
    if (!EqualsIgnoreCase(rest.substr(0, text.size()), text)) return false;
    rest.remove_prefix(text.size());
    return true;
  }

  bool TakeNumber(int& number, std::size_t digits_min, std::size_t digits_max) {
    std::size_t size = 0;
    int value = 0;
    for (; size < std::min(digits_max, rest.size()) && DigitValue(rest[size]) < 10; ++size) {
      value = value * 10 + DigitValue(rest[size]);
    }
    if (size < digits_min) return false;
    rest.remove_prefix(size);
    number = value;
    return true;
  }

  bool TakeFraction(std::size_t digits_max) {
    const std::size_t before = rest.size();
    if (!TakeNumber(fields.nanos, 1, std::min<std::size_t>(digits_max, 9))) return false;
    fields.nanos *= static_cast<int>(kPowersOfTen[9 - (before - rest.size())]);
    return true;
  }

  bool TakeMonthName(bool is_short) {
    constexpr auto kNames = std::to_array<std::string_view>(
        {"january", "february", "march", "april", "may", "june", "july", "august", "september",
         "october", "november", "december"});
    fields.date.month = 1;
    for (const std::string_view name : kNames) {
      if (TakeText(is_short ? name.substr(0, 3) : name)) return true;
      ++fields.date.month;
    }
    return false;
  }

  // Z, +8, -0130, +08:00 or a zone's name.
  bool TakeZone() {
    const int sign = TakeText("+") ? 1 : TakeText("-") ? -1 : 0;
    if (sign == 0) {
      zone_name = rest.substr(0, rest.find_first_of(" ,)]"));
      rest.remove_prefix(zone_name.size());
      if (EqualsIgnoreCase(zone_name, "Z")) offset_seconds = 0;
      return !zone_name.empty();
    }
    int hours = 0;
    int minutes = 0;
    if (!TakeNumber(hours, 1, 2)) return false;
    const bool has_colon = TakeText(":");
    if (!TakeNumber(minutes, has_colon ? 1 : 2, 2) && has_colon) return false;
    offset_seconds = sign * (hours * 3600 + minutes * 60);
    return hours <= 18 && minutes < 60;
  }

  bool TakeField(char letter, std::size_t count) {
    switch (letter) {
      case 'y':
        if (!TakeNumber(fields.date.year, count, count == 2 ? 2 : 4)) return false;
        if (count == 2) fields.date.year += 2000;
        return true;
      case 'M':
      case 'L':
        return count > 2 ? TakeMonthName(count == 3) : TakeNumber(fields.date.month, count, 2);
      case 'd':
        return TakeNumber(fields.date.day, count, 2);
      case 'D':
        return TakeNumber(day_of_year, count, 3) && day_of_year > 0;
      case 'H':
        return TakeNumber(fields.hour, count, 2);
      case 'h':
        if (!TakeNumber(fields.hour, count, 2) || fields.hour < 1 || fields.hour > 12) return false;
        fields.hour %= 12;
        return true;
      case 'a':
        is_afternoon = TakeText("PM");
        return is_afternoon || TakeText("AM");
      case 'm':
        return TakeNumber(fields.minute, count, 2);
      case 's':
        return TakeNumber(fields.second, count, 2);
      case 'S':
        return TakeFraction(count);
      default:
        return TakeZone();
    }
  }

  // Whether it had a day. What follows a year or a month is left in `rest`.
  bool TakeIsoDate() {
    if (!TakeNumber(fields.date.year, 4, 4)) fields.date.year = -1;
    for (int* field : {&fields.date.month, &fields.date.day}) {
      if (!TakeText("-")) return false;
      if (!TakeNumber(*field, 1, 2)) *field = 0;
    }
    return true;
  }

  bool TakeIsoTime() {
    if (!TakeNumber(fields.hour, 1, 2)) return false;
    for (int* field : {&fields.minute, &fields.second}) {
      if (!TakeText(":")) return true;
      if (!TakeNumber(*field, 1, 2)) return false;
    }
    const bool has_fraction = TakeText(".") && TakeFraction(9);
    while (has_fraction && !rest.empty() && DigitValue(rest[0]) < 10) rest.remove_prefix(1);
    rest = Trim(rest);
    return rest.empty() || TakeZone();
  }

  std::optional<Timestamp> Finish(const TimeZone& zone) {
    if (is_afternoon && fields.hour < 12) fields.hour += 12;
    if (day_of_year > 0) {
      const CivilDate date = CivilFromDays(DaysFromCivil({fields.date.year, 1, day_of_year}));
      if (date.year != fields.date.year) return std::nullopt;
      fields.date = date;
    }
    const auto time = rest.empty() ? fields.ToTimestamp() : std::nullopt;
    if (!time || (!offset_seconds && zone_name.empty())) return time;
    if (offset_seconds) return zone.ToWallClock({time->seconds - *offset_seconds, time->nanos});
    // Finding a zone is slow, and a column nearly always names one.
    thread_local std::pair<std::string, std::optional<TimeZone>> last;
    if (last.first != zone_name) last = {std::string(zone_name), TimeZone::Find(zone_name)};
    return last.second ? std::optional(zone.ToWallClock(last.second->ToUtc(*time))) : std::nullopt;
  }

  std::string_view rest;
  TimeFields fields;
  int day_of_year = 0;
  bool is_afternoon = false;
  std::optional<int> offset_seconds;
  std::string_view zone_name;
};

}  // namespace

std::optional<Timestamp> TimeFields::ToTimestamp() const {
  const auto is_below = [](int value, int limit) { return value >= 0 && value < limit; };
  if (!is_below(date.year, 10'000) || !IsRealDate(date) || !is_below(hour, 24) ||
      !is_below(minute, 60) || !is_below(second, 60) || nanos < 0) {
    return std::nullopt;
  }
  return Timestamp{DaysFromCivil(date) * kSecondsPerDay + hour * 3600 + minute * 60 + second,
                   nanos};
}

std::optional<std::int32_t> ParseIsoDate(std::string_view text) {
  TimeReader reader{Trim(text)};
  const bool goes_on = reader.TakeIsoDate() && reader.rest.find_first_of(" T") == 0;
  const auto midnight = goes_on || reader.rest.empty() ? reader.fields.ToTimestamp() : std::nullopt;
  return midnight ? std::optional(midnight->Days()) : std::nullopt;
}

std::optional<Timestamp> ParseIsoTimestamp(std::string_view text, const TimeZone& zone) {
  TimeReader reader{Trim(text)};
  const bool has_time = reader.TakeIsoDate() && (reader.TakeText(" ") || reader.TakeText("T"));
  return has_time && !reader.TakeIsoTime() ? std::nullopt : reader.Finish(zone);
}

StrictTimePattern::StrictTimePattern(std::string_view pattern) {
  const auto refuse = [&](std::string_view why) {
    throw Error({.cause = fmt::format("the time pattern {} {}", Quoted(pattern), why),
                 .fix = "use y M d D H h a m s S X Z z V, with other letters in quotes"});
  };
  int depth = 0;
  for (std::string_view rest = pattern; !rest.empty();) {
    const char first = rest[0];
    std::size_t size = 1;
    if (first == '\'') {
      const std::size_t close = rest.find('\'', 1);
      if (close == std::string_view::npos) refuse("has an unclosed quote");
      size = close + 1;
      parts_.push_back(
          {.letter = 0, .literal = close == 1 ? "'" : std::string(rest.substr(1, close - 1))});
    } else if (first == '[' || first == ']') {
      depth += first == '[' ? 1 : -1;
      if (depth < 0 || depth > 16) refuse("has unmatched or too many brackets");
      parts_.push_back({first});
    } else if (DigitValue(first) >= 10 && DigitValue(first) < 36) {
      if (rest.find_first_of("yMLdDHhamsSXxZzV") != 0) refuse(fmt::format("cannot read {}", first));
      size = std::min(rest.find_first_not_of(first), rest.size());
      parts_.push_back({first, static_cast<int>(size)});
    } else {
      parts_.push_back({.letter = 0, .literal = {first}});
    }
    rest.remove_prefix(size);
  }
}

std::optional<Timestamp> StrictTimePattern::Parse(std::string_view text,
                                                  const TimeZone& zone) const {
  TimeReader reader{text};
  std::vector<TimeReader> section_starts;
  for (auto part = parts_.begin(); part != parts_.end(); ++part) {
    if (part->letter == '[') section_starts.push_back(reader);
    if (part->letter == ']') section_starts.pop_back();
    if (part->letter == '[' || part->letter == ']' ||
        (part->letter == 0 ? reader.TakeText(part->literal)
                           : reader.TakeField(part->letter, part->count))) {
      continue;
    }
    if (section_starts.empty()) return std::nullopt;
    reader = section_starts.back();
    section_starts.pop_back();
    for (int depth = 1; depth > 0 && part + 1 != parts_.end();) {
      ++part;
      depth += part->letter == '[' ? 1 : part->letter == ']' ? -1 : 0;
    }
  }
  return reader.Finish(zone);
}

}  // namespace forage::engine
