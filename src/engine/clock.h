#pragma once

#include "base/settings.h"
#include "types/time_zone.h"

namespace forage::engine {

// The time as one query sees it.
struct QueryClock {
  explicit QueryClock(const Settings& settings);

  TimeZone zone;
  Timestamp now_utc;
};

}  // namespace forage::engine
