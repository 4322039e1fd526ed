#include "base/duration.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.h"

namespace forage {
namespace {

constexpr auto kDurationUnits = std::to_array<std::pair<std::string_view, std::int64_t>>(
    {{"d", 86'400'000}, {"h", 3'600'000}, {"m", 60'000}, {"s", 1000}, {"ms", 1}});

}  // namespace

std::optional<std::chrono::milliseconds> ParseDuration(std::string_view text,
                                                       std::chrono::milliseconds max) {
  std::string plain = ReplaceAll(ReplaceAll(ToLower(text), " ", ""), "min", "m");
  if (plain.find_first_not_of("0123456789.") == std::string::npos) plain += 's';
  double millis = 0;
  for (std::string_view rest = plain; !rest.empty();) {
    double count = -1;
    const char* end = rest.data() + rest.size();
    rest = {std::from_chars(rest.data(), end, count, std::chars_format::fixed).ptr, end};
    const std::string_view name = rest.substr(0, rest.find_first_of("0123456789"));
    const auto unit = std::ranges::find(kDurationUnits, name, [](auto each) { return each.first; });
    if (unit == kDurationUnits.end() || count < 0) return std::nullopt;
    millis += count * static_cast<double>(unit->second);
    if (!(millis <= static_cast<double>(max.count()))) return std::nullopt;
    rest.remove_prefix(name.size());
  }
  return std::chrono::milliseconds(static_cast<std::int64_t>(millis));
}

std::string DurationText(std::chrono::milliseconds duration) {
  std::string text;
  std::int64_t left = duration.count();
  for (const auto& [name, millis] : kDurationUnits) {
    if (left >= millis) text += fmt::format("{}{}", left / millis, name);
    left %= millis;
  }
  return text.empty() ? "0s" : text;
}

}  // namespace forage
