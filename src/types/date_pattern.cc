#include "types/date_pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/error.h"
#include "base/text.h"

namespace forage {
namespace {

constexpr std::string_view kPatternLetters = "GyYMLwWDdFEuaHkKhmsSzZX";
constexpr auto kMonthNames =
    std::to_array<std::string_view>({"January", "February", "March", "April", "May", "June", "July",
                                     "August", "September", "October", "November", "December"});
constexpr auto kWeekdayNames = std::to_array<std::string_view>(
    {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"});

void AppendPadded(int number, int width, ByteBuffer& out) {
  std::array<char, 12> digits;
  const std::string_view text(digits.data(),
                              std::to_chars(digits.begin(), digits.end(), number).ptr);
  for (auto size = std::ssize(text); size < width; ++size) out.AppendValue('0');
  out.Append(text);
}

// 0 is Sunday.
int WeekdayOf(std::int32_t days) {
  return static_cast<int>(days + 4 - FloorDivide(days + 4, 7) * 7);
}

// A week belongs to the year of its Saturday.
CivilDate SaturdayOf(std::int32_t days) { return CivilFromDays(days + 6 - WeekdayOf(days)); }

int DayOfYear(CivilDate date) { return DaysFromCivil(date) - DaysFromCivil({date.year, 1, 1}) + 1; }

void AppendYear(int year, int count, ByteBuffer& out) {
  if (year <= 0) year = 1 - year;
  AppendPadded(count == 2 ? year % 100 : year, count, out);
}

void AppendOffset(char letter, int count, std::int32_t offset_seconds, ByteBuffer& out) {
  if (letter == 'X' && offset_seconds == 0) {
    out.Append("Z");
    return;
  }
  const int minutes = std::abs(offset_seconds) / 60;
  out.Append(offset_seconds < 0 ? "-" : "+");
  AppendPadded(minutes / 60, 2, out);
  if (letter == 'X' && count == 1) return;
  if (letter == 'X' && count == 3) out.Append(":");
  AppendPadded(minutes % 60, 2, out);
}

int NumericField(char letter, Timestamp time, CivilDate date) {
  const int weekday = WeekdayOf(time.Days());
  const int hour = time.SecondOfDay() / 3600;
  switch (letter) {
    case 'M':
    case 'L':
      return date.month;
    case 'w':
      return (DayOfYear(SaturdayOf(time.Days())) + 6) / 7;
    case 'W':
      return (date.day + 12 - weekday) / 7;
    case 'D':
      return DayOfYear(date);
    case 'd':
      return date.day;
    case 'F':
      return (date.day + 6) / 7;
    case 'u':
      return weekday == 0 ? 7 : weekday;
    case 'H':
      return hour;
    case 'k':
      return hour == 0 ? 24 : hour;
    case 'K':
      return hour % 12;
    case 'h':
      return (hour + 11) % 12 + 1;
    case 'm':
      return time.SecondOfDay() / 60 % 60;
    case 's':
      return time.SecondOfDay() % 60;
    default:
      return time.nanos / 1'000'000;
  }
}

}  // namespace

DatePattern::DatePattern(std::string_view pattern) {
  const auto fail = [&](std::string cause, std::string fix) {
    return Error({"date pattern " + Quoted(pattern), std::move(cause), std::move(fix)});
  };
  bool quoted = false;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const char c = pattern[i];
    const bool is_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    if (c == '\'' && !pattern.substr(i).starts_with("''")) {
      quoted = !quoted;
    } else if (quoted || !is_letter) {
      if (fields_.empty() || fields_.back().letter != 0) fields_.push_back({});
      fields_.back().literal += c;
      if (c == '\'') ++i;
    } else if (kPatternLetters.find(c) == std::string_view::npos) {
      throw fail(fmt::format("'{}' is not a pattern letter", c),
                 "use Java's letters, as in yyyy-MM-dd HH:mm:ss, and quote other text");
    } else if (i > 0 && pattern[i - 1] == c) {
      if (++fields_.back().count > 3 && c == 'X') throw fail("X repeats too often", "use XXX");
    } else {
      fields_.push_back({.letter = c, .count = 1});
    }
  }
  if (quoted) throw fail("a quote is not closed", "write '' for a quote itself");
}

void DatePattern::Format(Timestamp wall_clock, ByteBuffer& out, const Zone& zone) const {
  const CivilDate date = CivilFromDays(wall_clock.Days());
  for (const auto& [letter, count, literal] : fields_) {
    const std::size_t name_length = count >= 4 ? std::string_view::npos : 3;
    if (letter == 0) {
      out.Append(literal);
    } else if (letter == 'y' || letter == 'Y') {
      AppendYear(letter == 'y' ? date.year : SaturdayOf(wall_clock.Days()).year, count, out);
    } else if ((letter == 'M' || letter == 'L') && count >= 3) {
      out.Append(kMonthNames[date.month - 1].substr(0, name_length));
    } else if (letter == 'E') {
      out.Append(kWeekdayNames[WeekdayOf(wall_clock.Days())].substr(0, name_length));
    } else if (letter == 'G') {
      out.Append(date.year > 0 ? "AD" : "BC");
    } else if (letter == 'a') {
      out.Append(wall_clock.SecondOfDay() < kSecondsPerDay / 2 ? "AM" : "PM");
    } else if (letter == 'z') {
      out.Append(zone.name);
    } else if (letter == 'Z' || letter == 'X') {
      AppendOffset(letter, count, zone.offset_seconds, out);
    } else {
      AppendPadded(NumericField(letter, wall_clock, date), count, out);
    }
  }
}

bool DatePattern::DependsOnDayOnly() const { return !HasLetterOf("aHkKhmsSzZX"); }

bool DatePattern::ShowsZone() const { return HasLetterOf("zZX"); }

bool DatePattern::HasLetterOf(std::string_view letters) const {
  return std::ranges::any_of(fields_, [&](const Field& field) {
    return letters.find(field.letter) != std::string_view::npos;
  });
}

}  // namespace forage
