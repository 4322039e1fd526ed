#include "compat/hadoop/hive_arguments.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "base/environment.h"
#include "base/error.h"
#include "base/old_cluster.h"
#include "base/text.h"

namespace forage {
namespace {

struct HiveFlag {
  std::string name;  // With no dashes, of which either program takes one or two.
  std::optional<std::string> value;
};

const std::set<std::string, std::less<>> kValuedHiveFlags = {
    "a",        "auxpath", "c", "config", "d", "database",      "define",  "e", "f",
    "hiveconf", "hivevar", "i", "n",      "p", "password-file", "service", "u", "w"};
// These configure only Hive's own Java.
const std::set<std::string, std::less<>> kLauncherFlags = {"skiphadoopversion", "skiphbasecp"};

HiveFlag TakeHiveFlag(std::span<const std::string>& words) {
  const std::string& word = words.front();
  words = words.subspan(1);
  const std::size_t dashes = word.find_first_not_of('-');
  if (dashes != 1 && dashes != 2) {
    throw UsageError({.cause = "a word follows no flag (not shown, as it may be a password)",
                      .fix = "put quotes around the SQL after -e, and write -f before a script"});
  }
  const std::size_t equals = word.find('=');
  HiveFlag flag = {word.substr(dashes, equals - dashes)};
  if (equals != std::string::npos) flag.value = word.substr(equals + 1);
  if (!kValuedHiveFlags.contains(flag.name)) {
    const bool is_joined = dashes == 1 && kValuedHiveFlags.contains(word.substr(1, 1)) &&
                           !BeelineOptions::Has(flag.name);
    return is_joined ? HiveFlag{word.substr(1, 1), word.substr(2)} : flag;
  }
  // Alone, -p asks for the password.
  if (flag.value || (flag.name == "p" && (words.empty() || words.front().starts_with('-')))) {
    return flag;
  }
  if (words.empty()) {
    throw UsageError({.cause = word + " needs a value", .fix = "check for an unset variable"});
  }
  flag.value = words.front();
  words = words.subspan(1);
  return flag;
}

// False for a flag that Hive's own command does not have.
bool TakeCommonFlag(const HiveFlag& flag, HiveArguments& arguments) {
  SqlArguments& sql = arguments.sql;
  const std::string& name = flag.name;
  const std::string value = flag.value.value_or("");
  if (name == "e") {
    sql.texts.push_back(value);
  } else if (name == "f") {
    if (sql.file) throw UsageError({.cause = "-f is given twice", .fix = "run one at a time"});
    sql.file = value;
  } else if (name == "i") {
    sql.init_files.push_back(value);
  } else if (name == "hiveconf") {
    sql.hiveconfs.push_back(value);
  } else if (name == "hivevar" || name == "define" || name == "d") {
    const bool is_beeline_driver = name == "d" && value.ends_with("HiveDriver");
    if (!is_beeline_driver) sql.hivevars.push_back(value);
  } else if (name == "database") {
    sql.database = value;
  } else if (name == "S" || (name == "silent" && !flag.value)) {
    sql.is_silent = arguments.beeline.is_silent = true;
  } else if (name == "v" || (name == "verbose" && !flag.value)) {
    sql.echoes = true;
  } else if (name == "H" || name == "h" || name == "help") {
    arguments.wants_help = true;
  } else if (name == "version") {
    arguments.wants_version = true;
  } else if (name == "config") {
    TakeConfigurationFolder("HIVE_CONF_DIR", value);
    setenv(kHivercFolderVariable, value.c_str(), /*replace=*/1);
  } else if (name == "auxpath") {
    setenv("HIVE_AUX_JARS_PATH", (VariableOrEmpty("HIVE_AUX_JARS_PATH") + ',' + value).c_str(),
           /*replace=*/1);
  } else {
    return kLauncherFlags.contains(name);
  }
  return true;
}

void TakeService(const std::string& service, HiveArguments& arguments) {
  arguments.has_beeline_flag |= service == "beeline";
  arguments.wants_version |= service == "version";
  if (service == "cli" || service == "beeline" || service == "version") return;
  throw UsageError({.cause = fmt::format("hive --service {} is not supported", Printable(service)),
                    .fix = "forage needs no metastore or server running: remove the line"});
}

}  // namespace

HiveArguments ParseHiveArguments(std::span<const std::string> words) {
  HiveArguments arguments;
  while (!words.empty()) {
    const HiveFlag flag = TakeHiveFlag(words);
    if (flag.name == "h" && !words.empty()) {
      throw UsageError(
          {.cause = "-h, for a server on another host, is not supported",
           .fix = "write -u jdbc:hive2://HOST:PORT for a server, or leave out -h and -p"});
    }
    if (TakeCommonFlag(flag, arguments)) continue;
    if (flag.name == "service") {
      TakeService(*flag.value, arguments);
      continue;
    }
    arguments.has_beeline_flag = true;
    if (flag.name == "u") {
      arguments.url = flag.value;
    } else if (flag.name == "c") {
      arguments.url_name = *flag.value;
    } else if (flag.name == "n") {
      arguments.user = *flag.value;
    } else if (flag.name == "p") {
      arguments.password = Secret(flag.value.value_or(""));
    } else if (flag.name == "w" || flag.name == "password-file") {
      arguments.password_file = *flag.value;
    } else if (flag.name != "a") {
      arguments.beeline.Set(flag.name, flag.value.value_or("true"));
    }
  }
  if (arguments.sql.file && !arguments.sql.texts.empty()) {
    throw UsageError({.cause = "-e and -f cannot be given together", .fix = "keep one"});
  }
  return arguments;
}

}  // namespace forage
