#include "compat/hadoop/hive_url.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/console.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/old_cluster.h"
#include "base/settings.h"
#include "base/text.h"

namespace forage {
namespace {

bool ForageStandsInFor(const std::string& authority) {
  constexpr int kHiveServerPort = 10000;
  try {
    CheckStandsInFor("jdbc:hive2", authority, kHiveServerPort);
    return true;
  } catch (const Error&) {
    return false;
  }
}

// Only its start is shown, as the rest may hold a password.
UsageError NotAHiveUrl(std::string_view url) {
  const std::vector<std::string> parts = Split(url, ':');
  if (parts.size() < 3 || parts[0] != "jdbc" || parts[1] == "hive2") {
    return UsageError({.cause = "the URL does not start with jdbc:hive2://",
                       .fix = "write jdbc:hive2:// for forage's own warehouse"});
  }
  return UsageError(
      {.cause = fmt::format("jdbc:{} URLs are not supported here", Printable(parts[1])),
       .fix = "write jdbc:hive2:// for the warehouse, or use sqoop eval for MySQL"});
}

}  // namespace

BeelineDestination DestinationOfHiveUrl(std::string_view url) {
  constexpr std::string_view kPrefix = "jdbc:hive2://";
  const std::string named = VariableOrEmpty("BEELINE_URL_" + ToUpper(url));
  if (!named.empty()) url = named;
  // Beeline drops the quotes that cautious scripts add inside their own.
  while (url.size() > 1 && url.front() == url.back() && (url[0] == '\'' || url[0] == '"')) {
    url = url.substr(1, url.size() - 2);
  }
  if (!url.starts_with(kPrefix)) throw NotAHiveUrl(url);

  Hive2Url parsed = Hive2Url::Parse(url);
  SqlArguments arguments;
  if (const auto file = parsed.parameters.find("initFile"); file != parsed.parameters.end()) {
    arguments.init_files.push_back(file->second);
  }
  if (!std::ranges::all_of(parsed.authorities, ForageStandsInFor)) {
    return {std::move(parsed), arguments};
  }
  for (const std::string& authority : parsed.authorities) {
    if (IsReplacedHost(authority)) continue;
    const Settings settings = LoadSettings();
    PrintMessage(fmt::format("No HiveServer2 listens at {}, so this runs on {}",
                             Printable(authority),
                             settings.catalog.empty() && settings.engine.empty()
                                 ? "forage's own warehouse"
                                 : "the cluster that forage's settings name"));
  }
  arguments.hivevars = parsed.hivevars;
  arguments.hiveconfs = parsed.hiveconfs;
  arguments.database = parsed.database.empty() ? std::string(kDefaultDatabase) : parsed.database;
  return {.arguments = arguments};
}

}  // namespace forage
