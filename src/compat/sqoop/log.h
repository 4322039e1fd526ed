#pragma once

#include <string>
#include <string_view>
#include <vector>

// Lines on standard error in the layout of Sqoop's log, which scripts cut by position.
namespace forage::sqoop {

// `logger` is the end of a Java class's name, such as "tool.ImportTool".
void LogInfo(std::string_view logger, std::string_view message);
void LogWarning(std::string_view message);
void LogWarnings(const std::vector<std::string>& messages);
void LogError(std::string_view message);

}  // namespace forage::sqoop
