#pragma once

#include <optional>
#include <string_view>

#include "types/calendar.h"

namespace forage {

// As CAST reads it: the time may be missing, and digits past the ninth are dropped.
std::optional<Timestamp> CastTextToTimestamp(std::string_view text);

}  // namespace forage
