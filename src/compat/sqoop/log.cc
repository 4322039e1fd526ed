#include "compat/sqoop/log.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <ctime>

#include "base/console.h"

namespace forage::sqoop {
namespace {

void LogLine(std::string_view level, std::string_view logger, std::string_view message) {
  const std::time_t now = std::time(nullptr);
  std::tm local = {};
  localtime_r(&now, &local);
  PrintMessage(fmt::format("{:%y/%m/%d %H:%M:%S} {} {}: {}", local, level, logger, message));
}

}  // namespace

void LogInfo(std::string_view logger, std::string_view message) {
  LogLine("INFO", logger, message);
}

void LogWarning(std::string_view message) { LogLine("WARN", "sqoop.Sqoop", message); }

void LogWarnings(const std::vector<std::string>& messages) {
  for (const std::string& message : messages) LogWarning(message);
}

void LogError(std::string_view message) { LogLine("ERROR", "sqoop.Sqoop", message); }

}  // namespace forage::sqoop
