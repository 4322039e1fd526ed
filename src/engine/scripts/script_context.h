#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "formats/storage_format.h"

namespace forage {

// What the scripts of TRANSFORM, MAP and REDUCE run with. The engine uses the functions only while
// it starts a query that has a script, but keeps them until that ends.
struct ScriptContext {
  // Hive's settings, with no secret among them. A script gets them as environment variables.
  Properties settings;
  // By default, forage's own.
  std::function<std::filesystem::path()> working_folder;
  // Makes a program on this machine of one that the command names by its URL.
  std::function<std::filesystem::path(const std::string& url)> fetch;
};

}  // namespace forage
