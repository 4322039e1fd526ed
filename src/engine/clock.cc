#include "engine/clock.h"

#include <chrono>

#include "base/error.h"
#include "base/text.h"

namespace forage::engine {

QueryClock::QueryClock(const Settings& settings) {
  const auto found = TimeZone::Find(settings.timezone);
  if (!found) {
    throw Error({.place = "setting timezone",
                 .cause = "there is no time zone " + Quoted(settings.timezone),
                 .fix = "use a name such as Asia/Shanghai or UTC"});
  }
  zone = *found;
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  now_utc = Timestamp::FromNanos(std::chrono::nanoseconds(now.time_since_epoch()).count());
}

}  // namespace forage::engine
