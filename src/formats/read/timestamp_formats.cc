#include "formats/read/timestamp_formats.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/error.h"
#include "base/text.h"
#include "types/value_parse.h"

namespace forage {
namespace {

using JodaPart = TimestampFormats::Part;

constexpr auto kJodaMonths =
    std::to_array<std::string_view>({"January", "February", "March", "April", "May", "June", "July",
                                     "August", "September", "October", "November", "December"});
constexpr auto kJodaWeekdays = std::to_array<std::string_view>(
    {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"});
constexpr auto kJodaHalfDays = std::to_array<std::string_view>({"AM", "PM"});

std::vector<JodaPart> CompileJodaPattern(std::string_view pattern) {
  std::vector<JodaPart> parts;
  bool is_quoted = false;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const char symbol = pattern[i];
    if (pattern.substr(i).starts_with("''")) {
      parts.push_back({pattern[i++], 0});
    } else if (symbol == '\'') {
      is_quoted = !is_quoted;
    } else if (is_quoted || (symbol | 0x20) < 'a' || (symbol | 0x20) > 'z') {
      parts.push_back({symbol, 0});
    } else if (std::string_view("yYMdHhmsSaEZ").find(symbol) == std::string_view::npos) {
      throw Error({.cause = fmt::format("the letter {} in timestamp.formats {} is not supported",
                                        symbol, Quoted(pattern)),
                   .fix = "declare the column as a string, and use unix_timestamp()"});
    } else if (i > 0 && pattern[i - 1] == symbol) {
      ++parts.back().count;
    } else {
      parts.push_back({symbol, 1});
    }
  }
  return parts;
}

// Gives the digits taken.
std::size_t TakeUpToDigits(std::string_view& text, std::size_t most, int& number) {
  std::size_t count = 0;
  for (number = 0;
       count < std::min(most, text.size()) && text[count] >= '0' && text[count] <= '9';) {
    number = number * 10 + (text[count++] - '0');
  }
  text.remove_prefix(count);
  return count;
}

class JodaParser {
 public:
  explicit JodaParser(std::string_view text) : text_(text) {}

  std::optional<Timestamp> Parse(std::span<const JodaPart> pattern, LocalClock& clock) {
    for (std::size_t i = 0; i < pattern.size(); ++i) {
      const bool abuts_next = i + 1 < pattern.size() && pattern[i + 1].count > 0;
      if (!Take(pattern[i], abuts_next)) return std::nullopt;
    }
    if (!text_.empty() || !IsRealDate(date_) || date_.year > 9999 || hour_ > 23 || minute_ > 59 ||
        second_ > 59) {
      return std::nullopt;
    }
    const int hour = half_day_ > 0 ? hour_ % 12 + (half_day_ - 1) * 12 : hour_;
    const Timestamp time = {DaysFromCivil(date_) * kSecondsPerDay + hour * 3600 + minute_ * 60 +
                                second_ - offset_seconds_.value_or(0),
                            nanos_};
    return offset_seconds_ ? clock.At(time) : time;
  }

 private:
  // The number counts from 1.
  bool TakeName(std::span<const std::string_view> names, int& number) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      for (const std::string_view name : {names[i], names[i].substr(0, 3)}) {
        if (!EqualsIgnoreCase(text_.substr(0, name.size()), name)) continue;
        text_.remove_prefix(name.size());
        number = static_cast<int>(i) + 1;
        return true;
      }
    }
    return false;
  }

  bool TakeField(int& number) { return TakeUpToDigits(text_, 2, number) > 0; }

  bool Take(JodaPart part, bool abuts_next) {
    if (part.count == 0) {
      if (!EqualsIgnoreCase(text_.substr(0, 1), {&part.symbol, 1})) return false;
      text_.remove_prefix(1);
      return true;
    }
    int weekday = 0;
    switch (part.symbol) {
      case 'M':
        return part.count >= 3 ? TakeName(kJodaMonths, date_.month) : TakeField(date_.month);
      case 'd':
        return TakeField(date_.day);
      case 'H':
        return TakeField(hour_);
      case 'h':
        half_day_ = std::max(half_day_, 1);
        return TakeField(hour_) && hour_ >= 1 && hour_ <= 12;
      case 'm':
        return TakeField(minute_);
      case 's':
        return TakeField(second_);
      case 'S': {
        const std::size_t digits =
            TakeUpToDigits(text_, std::min<std::size_t>(part.count, 9), nanos_);
        nanos_ *= static_cast<int>(PowerOfTen(9 - static_cast<int>(digits)));
        return digits > 0;
      }
      case 'a':
        return TakeName(kJodaHalfDays, half_day_);
      case 'E':
        return TakeName(kJodaWeekdays, weekday);
      case 'Z':
        return (offset_seconds_ = TakeZoneOffset(text_)).has_value();
      default: {
        const std::size_t most = abuts_next ? std::min<std::size_t>(part.count, 5) : 5;
        const std::size_t digits = TakeUpToDigits(text_, most, date_.year);
        if (part.count == 2 && digits == 2) date_.year += date_.year < 50 ? 2000 : 1900;
        return digits > 0;
      }
    }
  }

  std::string_view text_;
  CivilDate date_;
  int hour_ = 0;
  int half_day_ = 0;
  int minute_ = 0;
  int second_ = 0;
  int nanos_ = 0;
  std::optional<int> offset_seconds_;
};

}  // namespace

TimestampFormats::TimestampFormats(const FileLayout& layout) : clock_(layout.timezone) {
  const auto list = FindProperty(layout.properties, "timestamp.formats");
  if (!list) return;
  // Commas part the patterns, unless a backslash comes first.
  for (const std::string& escaped : Split(ReplaceAll(*list, "\\,", "\n"), ',')) {
    if (EqualsIgnoreCase(escaped, "millis")) {
      takes_millis_ = true;
    } else if (!escaped.empty()) {
      patterns_.push_back(CompileJodaPattern(ReplaceAll(escaped, "\n", ",")));
    }
  }
}

std::optional<Timestamp> TimestampFormats::Parse(std::string_view text) {
  for (const std::vector<Part>& pattern : patterns_) {
    if (const auto time = JodaParser(text).Parse(pattern, clock_)) return time;
  }
  if (const auto millis = takes_millis_ ? ParseBigInt(text) : std::nullopt) {
    if (!IsPlausibleTime(*millis / 1000)) return std::nullopt;
    return clock_.At(Timestamp::FromNanos(Int128{*millis} * 1'000'000));
  }
  return ParseTimestamp(text);
}

std::optional<int> TakeZoneOffset(std::string_view& text) {
  if (text.empty()) return std::nullopt;
  const char sign = text[0];
  text.remove_prefix(1);
  if (sign == 'Z') return 0;
  int hours = 0;
  int minutes = 0;
  if ((sign != '+' && sign != '-') || TakeUpToDigits(text, 2, hours) != 2) return std::nullopt;
  if (text.starts_with(':')) text.remove_prefix(1);
  if (TakeUpToDigits(text, 2, minutes) == 1 || hours > 23 || minutes > 59) return std::nullopt;
  return (sign == '-' ? -60 : 60) * (hours * 60 + minutes);
}

}  // namespace forage
