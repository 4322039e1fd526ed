#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/secret.h"
#include "cli/sql/sql_command.h"
#include "compat/hadoop/beeline_options.h"

namespace forage {

// The flags of hive and of beeline. Since Hive 3, `hive` starts Beeline, so it takes both.
struct HiveArguments {
  SqlArguments sql;
  BeelineOptions beeline;
  std::optional<std::string> url;
  std::string url_name;  // In beeline-site.xml.
  std::string user;
  Secret password{""};
  std::string password_file;
  bool has_beeline_flag = false;
  bool wants_help = false;
  bool wants_version = false;
};

HiveArguments ParseHiveArguments(std::span<const std::string> words);

}  // namespace forage
