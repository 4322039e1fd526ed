#include "base/settings.h"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>
#include <yaml-cpp/yaml.h>

#include <cstdlib>
#include <fstream>
#include <map>
#include <optional>
#include <vector>

#include "base/error.h"
#include "base/site_settings.h"
#include "base/text.h"

namespace forage {
namespace {

const std::vector<std::string> kSettingNames = {
    "filesystem",   "warehouse",    "catalog",     "engine",     "hbase",     "timezone",
    "lock_timeout", "memory_limit", "trash_hours", "lease_time", "java_home", "hive_home"};

std::optional<std::string> Variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::filesystem::path FindHome() {
  if (const auto home = Variable("FORAGE_HOME")) return std::filesystem::absolute(*home);
  const std::filesystem::path below_user_home = ".local/share/forage";
  if (const auto user_home = Variable("HOME")) return *user_home / below_user_home;
  if (const passwd* user = getpwuid(getuid())) return user->pw_dir / below_user_home;
  throw Error({.cause = "this user has no home folder", .fix = "set FORAGE_HOME"});
}

std::map<std::string, GivenSetting> ReadConfigFile(const std::filesystem::path& file) {
  std::map<std::string, GivenSetting> given;
  if (!std::filesystem::exists(file)) return given;
  const auto place_of = [&](const YAML::Mark& mark) {
    return fmt::format("{}, line {}", file.string(), mark.line + 1);
  };
  constexpr const char* kShape = "write one 'name: value' on each line";
  try {
    const YAML::Node root = YAML::LoadFile(file);
    if (!root.IsMap() && !root.IsNull()) {
      throw Error({.place = file, .cause = "this is not a list of settings", .fix = kShape});
    }
    for (const auto& entry : root) {
      const std::string name = ToLower(entry.first.as<std::string>());
      const std::string place = place_of(entry.first.Mark());
      if (std::ranges::find(kSettingNames, name) == kSettingNames.end()) {
        throw Error({.place = place,
                     .cause = "there is no setting " + Quoted(name),
                     .fix = NearNameHint(name, kSettingNames, "use " + Join(kSettingNames, ", "))});
      }
      if (entry.second.IsNull()) continue;
      if (!given.emplace(name, GivenSetting{entry.second.as<std::string>(), place}).second) {
        throw Error({.place = place, .cause = name + " is set twice", .fix = "keep one"});
      }
    }
  } catch (const YAML::Exception& error) {
    throw Error({.place = place_of(error.mark), .cause = error.msg, .fix = kShape});
  }
  return given;
}

std::int64_t ParseMemorySize(const std::string& value) {
  const std::size_t digits = std::min(value.find_first_not_of("0123456789"), value.size());
  const std::int64_t count = ParseInteger(value.substr(0, digits)).value_or(0);
  const std::string unit = ToLower(Trim(value.substr(digits)));
  const int shift = unit == "mb" || unit == "m" ? 20 : unit == "gb" || unit == "g" ? 30 : 0;
  if (shift == 0 || count > 1 << 20 || count << shift < 64 << 20) {
    throw Error({.cause = Quoted(value) + " is not a size of at least 64MB",
                 .fix = "write it like 512MB or 8GB"});
  }
  return count << shift;
}

// Empty for `own`, the word for forage's own kind of that server.
std::string ServerUrl(const std::string& value, std::string_view own,
                      const std::vector<std::string>& schemes) {
  if (value == own) return "";
  const std::string scheme = value.substr(0, value.find("://"));
  if (scheme != value && std::ranges::count(schemes, scheme) > 0) return value;
  throw Error({.cause = Quoted(scheme) + " is not supported here",
               .fix = fmt::format("write {}, or a URL that starts with {}://", own,
                                  Join(schemes, ":// or "))});
}

template <typename Unit>
Unit ParseSpan(const std::string& value, std::string_view unit, std::int64_t least) {
  const auto count = ParseInteger(value);
  if (count && *count >= least && *count <= std::chrono::days(365) / Unit(1)) return Unit(*count);
  throw Error({.cause = fmt::format("{} is not a number of {}, from {} up to a year's",
                                    Quoted(value), unit, least)});
}

void ApplyFileSystem(const std::string& value, Settings& settings) {
  constexpr std::string_view kFileScheme = "file://";
  const std::filesystem::path folder =
      value.starts_with(kFileScheme) ? value.substr(kFileScheme.size()) : value;
  if (folder.is_absolute()) {
    settings.filesystem_root = folder;
  } else if (value.starts_with("hdfs://")) {
    throw Error({.cause = "forage reaches HDFS through WebHDFS, not its RPC port",
                 .fix = "write webhdfs://NAMENODE:9870, or set HADOOP_CONF_DIR"});
  } else {
    settings.filesystem = ServerUrl(
        value, "home", {"file", "webhdfs", "swebhdfs", "s3", "s3a", "oss", "cosn", "obs"});
    if (settings.filesystem.starts_with("file:"))
      throw Error({.cause = "the folder is not absolute", .fix = "write file:///some/folder"});
  }
}

void ApplySetting(const std::string& name, const std::string& value, Settings& settings) {
  if (name == "filesystem") {
    ApplyFileSystem(value, settings);
  } else if (name == "warehouse") {
    settings.warehouse = value;
  } else if (name == "timezone") {
    settings.timezone = value;
  } else if (name == "java_home") {
    settings.java_home = value;
  } else if (name == "hive_home") {
    settings.hive_home = value;
  } else if (name == "memory_limit") {
    settings.memory_limit_bytes = ParseMemorySize(value);
  } else if (name == "lock_timeout") {
    settings.lock_timeout = ParseSpan<std::chrono::seconds>(value, "seconds", 0);
  } else if (name == "lease_time") {
    settings.lease_time = ParseSpan<std::chrono::seconds>(value, "seconds", 2);
  } else if (name == "trash_hours") {
    settings.trash_hours = ParseSpan<std::chrono::hours>(value, "hours", 0);
  } else if (name == "catalog") {
    settings.catalog = ServerUrl(value, "sqlite", {"thrift", "http", "https"});
  } else if (name == "engine") {
    settings.engine = ServerUrl(value, "embedded", {"hive2", "jdbc:hive2"});
  } else if (name == "hbase") {
    settings.hbase = ServerUrl(value, "none", {"hbase"});
  }
}

std::int64_t AvailableMemoryBytes() {
  std::int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE);
  for (const char* file :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    std::int64_t container_bytes = 0;
    if (std::ifstream(file) >> container_bytes) bytes = std::min(bytes, container_bytes);
  }
  return bytes;
}

}  // namespace

const std::vector<std::string>& SettingNames() { return kSettingNames; }

Settings DefaultSettings(const std::filesystem::path& home) {
  return {.home = home, .filesystem_root = home / "fs"};
}

std::int64_t MemoryLimitBytes(const Settings& settings) {
  if (settings.memory_limit_bytes) return *settings.memory_limit_bytes;
  static const std::int64_t available_bytes = AvailableMemoryBytes();
  return available_bytes / 2;
}

Settings LoadSettings() {
  Settings settings = DefaultSettings(FindHome());
  if (Variable("FORAGE_HOME")) settings.origins["home"] = "FORAGE_HOME";
  std::map<std::string, GivenSetting> given = ReadConfigFile(settings.home / "config.yaml");
  for (const std::string& name : kSettingNames) {
    const std::string variable = "FORAGE_" + ToUpper(name);
    if (const auto value = Variable(variable)) given[name] = {*value, variable};
  }
  ReadSiteFiles(settings, given);
  for (const auto& [name, setting] : given) {
    try {
      ApplySetting(name, setting.value, settings);
      settings.origins[name] = setting.place;
    } catch (const Error& error) {
      error.ThrowAt(setting.place);
    }
  }
  return settings;
}

}  // namespace forage
