#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace forage {

// "500ms", "30s", "1.5h", "1h30m", "7d", or a bare number of seconds. Nothing for other text, and
// for a span longer than `max`.
std::optional<std::chrono::milliseconds> ParseDuration(std::string_view text,
                                                       std::chrono::milliseconds max);

// In the form that ParseDuration() takes.
std::string DurationText(std::chrono::milliseconds duration);

}  // namespace forage
