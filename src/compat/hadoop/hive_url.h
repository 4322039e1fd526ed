#pragma once

#include <optional>
#include <string_view>

#include "cli/sql/sql_command.h"
#include "hive2/hive2_url.h"

namespace forage {

struct BeelineDestination {
  std::optional<Hive2Url> server;  // None where forage stands in for it.
  SqlArguments arguments;          // What the URL asks of the session.
};

// Refuses other drivers' URLs.
BeelineDestination DestinationOfHiveUrl(std::string_view url);

}  // namespace forage
