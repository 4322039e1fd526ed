#include "formats/infer/time_text.h"

#include <array>

#include "base/text.h"
#include "formats/infer/symbols.h"
#include "formats/read/timestamp_formats.h"
#include "types/eight_symbols.h"

namespace forage {
namespace {

bool ToField(std::string_view digits, std::size_t least, std::size_t most, int& field) {
  if (digits.size() < least || digits.size() > most) return false;
  field = 0;
  for (const char digit : digits) field = field * 10 + (digit - '0');
  return true;
}

bool TakeField(Symbols& rest, std::size_t least, std::size_t most, int& field) {
  return ToField(rest.TakeDigits(), least, most, field);
}

bool TakeMonthName(Symbols& rest, int& month) {
  static constexpr auto kMonths = std::to_array<std::string_view>(
      {"january", "february", "march", "april", "may", "june", "july", "august", "september",
       "october", "november", "december"});
  const std::string_view name = rest.TakeLetters();
  if (name.size() < 3) return false;
  for (month = 1; month <= 12; ++month) {
    if (EqualsIgnoreCase(name, kMonths[month - 1].substr(0, name.size()))) return true;
  }
  return false;
}

bool TakeAfterYear(Symbols& rest, CivilDate& date) {
  if (const char mark = rest.TakeOneOf("-/."); mark != 0) {
    const std::size_t least = mark == '.' ? 2 : 1;  // 2024.1.2 is as often a version.
    return TakeField(rest, least, 2, date.month) && rest.TakeOneOf({&mark, 1}) != 0 &&
           TakeField(rest, least, 2, date.day);
  }
  return rest.Take("年") && TakeField(rest, 1, 2, date.month) && rest.Take("月") &&
         TakeField(rest, 1, 2, date.day) && rest.Take("日");
}

[[gnu::noinline]] bool TakeWrittenDate(Symbols& rest, TimeText& time) {
  CivilDate& date = time.date;
  const std::string_view first = rest.TakeDigits();
  if (ToField(first, 4, 4, date.year)) return TakeAfterYear(rest, date);
  if (first.empty()) {
    return TakeMonthName(rest, date.month) && rest.Take(" ") && TakeField(rest, 1, 2, date.day) &&
           (rest.Take(", ") || rest.Take(" ")) && TakeField(rest, 4, 4, date.year);
  }
  const char mark = rest.TakeOneOf("-/. ");
  if (mark == 0) return false;
  time.needs_order = mark != ' ' && TakeField(rest, 1, 2, date.day);
  return ToField(first, 1, 2, time.needs_order ? date.month : date.day) &&
         (time.needs_order || TakeMonthName(rest, date.month)) && rest.TakeOneOf({&mark, 1}) != 0 &&
         TakeField(rest, 4, 4, date.year);
}

// Nearly every date is exactly yyyy-mm-dd, and every time hh:mm:ss.
bool TakeUsualDate(Symbols& rest, CivilDate& date) {
  constexpr std::size_t kSize = 10;
  const std::string_view text = rest.text();
  if (text.size() < kSize) return false;
  const EightSymbols front(&text.front(), "0000-00-");
  const EightSymbols back(&text[2], "00-00-00");
  if (!front.Matches() || !back.Matches()) return false;
  date = {front.PairAt(0) * 100 + front.PairAt(2), back.PairAt(3), back.PairAt(6)};
  rest.Skip(kSize);
  return true;
}

bool TakeClock(Symbols& rest, Timestamp& clock) {
  constexpr std::size_t kUsualSize = 8;
  int hour = 0;
  int minute = 0;
  int second = 0;
  bool has_seconds = true;
  const std::string_view text = rest.text();
  if (const EightSymbols usual(text.size() < kUsualSize ? "too short" : &text.front(), "00:00:00");
      usual.Matches()) {
    hour = usual.PairAt(0);
    minute = usual.PairAt(3);
    second = usual.PairAt(6);
    rest.Skip(kUsualSize);
  } else {
    if (!TakeField(rest, 1, 2, hour) || !rest.Take(":") || !TakeField(rest, 2, 2, minute))
      return false;
    has_seconds = rest.Take(":");
    if (has_seconds && !TakeField(rest, 2, 2, second)) return false;
  }
  if (has_seconds && rest.TakeOneOf(".,") != 0) {
    const std::string_view digits = rest.TakeDigits();
    if (!ToField(digits, 1, 9, clock.nanos)) return false;
    for (std::size_t i = digits.size(); i < 9; ++i) clock.nanos *= 10;
  }
  const bool is_afternoon = rest.Take(" PM") || rest.Take(" pm");
  if (is_afternoon || rest.Take(" AM") || rest.Take(" am")) {
    if (hour < 1 || hour > 12) return false;
    hour = hour % 12 + (is_afternoon ? 12 : 0);
  }
  clock.seconds = hour * 3600 + minute * 60 + second;
  return hour < 24 && minute < 60 && second < 60;
}

bool TakeTime(Symbols rest, TimeText& time) {
  if (!TakeUsualDate(rest, time.date) && !TakeWrittenDate(rest, time)) return false;
  if (rest.IsEmpty()) return true;
  time.has_clock = (rest.TakeOneOf(" T") != 0 || rest.Take(", ")) && TakeClock(rest, time.clock);
  if (!time.has_clock || rest.IsEmpty()) return time.has_clock;
  rest.Take(" ");
  std::string_view zone = rest.text() == "UTC" || rest.text() == "GMT" ? "Z" : rest.text();
  time.offset_seconds = TakeZoneOffset(zone);
  return time.offset_seconds && zone.empty();
}

}  // namespace

[[gnu::flatten]] std::optional<TimeText> ScanTime(std::string_view text) {
  constexpr std::size_t kShortest = std::string_view("2024-1-2").size();
  constexpr std::size_t kLongest = 56;
  std::optional<TimeText> time(std::in_place);  // Filled in place, as a copy would stall.
  if (text.size() < kShortest || text.size() > kLongest || !TakeTime(Symbols(text), *time))
    time.reset();
  return time;
}

}  // namespace forage
