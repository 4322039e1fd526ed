#include "types/date_pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <span>
#include <utility>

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

// Takes the fields of one text in turn, and then works out the time that they name.
class DateFieldReader {
 public:
  DateFieldReader(std::string_view text, int this_year) : rest_(text), this_year_(this_year) {}

  bool TakeLiteral(std::string_view literal) {
    if (!rest_.starts_with(literal)) return false;
    rest_.remove_prefix(literal.size());
    return true;
  }

  // A number that another field follows at once has at most `count` characters.
  bool TakeField(char letter, int count, bool abuts) {
    const std::size_t spaces = std::min(rest_.find_first_not_of(" \t"), rest_.size());
    const bool is_cut_short = abuts && std::cmp_less(rest_.size(), count);
    const std::size_t width = abuts ? count - std::min<std::size_t>(spaces, count) : rest_.size();
    rest_.remove_prefix(spaces);
    if ((letter == 'M' || letter == 'L') && count >= 3) return TakeName('M', kMonthNames, 1);
    if (letter == 'E') return TakeName('u', kWeekdayNames, 0);
    if (letter == 'a') return TakeName('a', std::to_array<std::string_view>({"AM", "PM"}), 0);
    if (letter == 'G') return TakeName('G', std::to_array<std::string_view>({"AD", "BC"}), 0);
    if (letter == 'X') return TakeLiteral("Z") ? SetOffset(0) : TakeOffset(count > 1, count == 3);
    if (letter == 'z' || letter == 'Z') return TakeZone();
    return !is_cut_short && TakeNumber(letter, count, width);
  }

  std::optional<DatePattern::Parsed> Finish() {
    constexpr std::int64_t kYearMax = 1'000'000;
    const bool by_weeks = Has('Y') && !Has('y');
    std::int64_t year = Has('y') || by_weeks ? Value(by_weeks ? 'Y' : 'y') : 1970;
    if (Value('G') == 1) year = 1 - year;
    const std::int64_t months = year * 12 + (Has('M') && !by_weeks ? Value('M') - 1 : 0);
    year = FloorDivide(months, 12);
    if (std::abs(year) > kYearMax) return std::nullopt;
    const std::int64_t days =
        DaysOf(static_cast<int>(year), static_cast<int>(months - year * 12) + 1, by_weeks);
    const std::int64_t hour = Has('H') ? Value('H') : Value('K') + 12 * Value('a');
    const Int128 seconds = days * kSecondsPerDay + hour * 3600 + Value('m') * 60 + Value('s');
    parsed_.wall_clock = Timestamp::FromNanos((seconds * 1000 + Value('S')) * 1'000'000);
    return parsed_;
  }

 private:
  bool Has(char letter) const { return fields_[letter - 'A'].has_value(); }
  std::int64_t Value(char letter) const { return fields_[letter - 'A'].value_or(0); }

  std::int64_t DaysOf(int year, int month, bool by_weeks) const {
    const std::int64_t weekday = Value('u') - FloorDivide(Value('u'), 7) * 7;
    const std::int32_t new_year = DaysFromCivil({year, 1, 1});
    const std::int32_t first = DaysFromCivil({year, month, 1});
    if (by_weeks || (Has('w') && !Has('d') && !Has('D'))) {
      return new_year - WeekdayOf(new_year) + (Has('w') ? Value('w') - 1 : 0) * 7 + weekday;
    }
    if (Has('d')) return first + Value('d') - 1;
    if (Has('D')) return new_year + Value('D') - 1;
    if (Has('W')) return first - WeekdayOf(first) + (Value('W') - 1) * 7 + weekday;
    if (!Has('u') && !Has('F')) return first;
    return first + (weekday - WeekdayOf(first) + 7) % 7 + (Has('F') ? Value('F') - 1 : 0) * 7;
  }

  bool TakeWord(std::string_view word) {
    if (!EqualsIgnoreCase(rest_.substr(0, word.size()), word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  bool TakeName(char letter, std::span<const std::string_view> names, int first_value) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (!TakeWord(names[i]) && !TakeWord(names[i].substr(0, 3))) continue;
      fields_[letter - 'A'] = first_value + static_cast<int>(i);
      return true;
    }
    return false;
  }

  bool TakeNumber(char letter, int count, std::size_t width) {
    const std::string_view text = rest_.substr(0, width);
    int value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc()) return false;
    rest_.remove_prefix(end - text.data());
    if ((letter == 'y' || letter == 'Y') && count <= 2 && end - text.data() == 2 &&
        text[0] != '-') {
      const int earliest = this_year_ - 80;
      value += earliest / 100 * 100 + (value < earliest % 100 ? 100 : 0);
    }
    if ((letter == 'k' && value == 24) || (letter == 'h' && value == 12)) value = 0;
    fields_[(letter == 'k'   ? 'H'
             : letter == 'h' ? 'K'
             : letter == 'L' ? 'M'
                             : letter) -
            'A'] = value;
    return true;
  }

  std::optional<int> TakeDigits(std::size_t least, std::size_t most) {
    const std::size_t size = std::min({rest_.find_first_not_of("0123456789"), rest_.size(), most});
    if (size < least) return std::nullopt;
    return ParseInteger(std::exchange(rest_, rest_.substr(size)).substr(0, size));
  }

  bool SetOffset(int seconds) {
    parsed_.offset_seconds = seconds;
    return true;
  }

  bool TakeOffset(bool has_minutes, bool has_colon, std::size_t hour_digits_min = 2) {
    const bool is_west = TakeLiteral("-");
    if (!is_west && !TakeLiteral("+")) return false;
    const auto hours = TakeDigits(hour_digits_min, 2);
    if (!hours || *hours > 23 || (has_colon && !TakeLiteral(":"))) return false;
    const auto minutes = has_minutes ? TakeDigits(2, 2) : 0;
    return minutes && *minutes < 60 && SetOffset((*hours * 60 + *minutes) * (is_west ? -60 : 60));
  }

  bool TakeZone() {
    if (TakeWord("GMT"))
      return rest_.find_first_of("+-") == 0 ? TakeOffset(true, true, 1) : SetOffset(0);
    if (rest_.find_first_of("+-") == 0) return TakeOffset(true, false);
    const auto is_letter = [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; };
    parsed_.zone_name = {rest_.begin(), std::ranges::find_if_not(rest_, is_letter)};
    return !parsed_.zone_name.empty() && TakeLiteral(parsed_.zone_name);
  }

  std::string_view rest_;
  int this_year_;
  std::array<std::optional<int>, 'z' - 'A' + 1> fields_;  // By pattern letter.
  DatePattern::Parsed parsed_;
};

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

std::optional<DatePattern::Parsed> DatePattern::Parse(std::string_view text, int this_year) const {
  DateFieldReader reader(text, this_year);
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    const auto& [letter, count, literal] = fields_[i];
    const bool abuts = i + 1 < fields_.size() && fields_[i + 1].letter != 0;
    if (letter == 0 ? !reader.TakeLiteral(literal) : !reader.TakeField(letter, count, abuts)) {
      return std::nullopt;
    }
  }
  return fields_.empty() ? std::nullopt : reader.Finish();
}

bool DatePattern::DependsOnDayOnly() const { return !HasLetterOf("aHkKhmsSzZX"); }

bool DatePattern::ShowsZone() const { return HasLetterOf("zZX"); }

bool DatePattern::HasLetterOf(std::string_view letters) const {
  return std::ranges::any_of(fields_, [&](const Field& field) {
    return letters.find(field.letter) != std::string_view::npos;
  });
}

}  // namespace forage
