#include "java/launch.h"

#include <fmt/format.h>
#include <langinfo.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <clocale>
#include <fstream>

#include "base/environment.h"
#include "base/error.h"
#include "base/process_group.h"
#include "base/text.h"
#include "java/worker_jar.h"

namespace forage::java {
namespace {

constexpr std::array kOptionVariables = {"JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS"};

bool IsProgram(const std::filesystem::path& file) { return access(file.c_str(), X_OK) == 0; }

std::vector<std::string> SpeedOptions(std::size_t channel_count) {
  // By default, the optimising compiler spends more on the code that opens jars than all the rest
  // of the start takes, and is still busy with it when the rows come.
  std::vector<std::string> options = {"-XX:-UsePerfData", "-XX:Tier4InvocationThreshold=60000",
                                      "-XX:Tier4CompileThreshold=200000",
                                      "-XX:Tier4BackEdgeThreshold=400000"};
  // Java refuses to start if the user names a second collector.
  for (const char* name : kOptionVariables) {
    if (VariableOrEmpty(name).find("GC") != std::string::npos) return options;
  }
  // New objects are quickest in a space that fits the cache, and one thread clears a small space
  // sooner than several. Without UseCondCardMark, all threads write to one line of the card table.
  constexpr std::size_t kSerialChannelsMax = 9;
  options.insert(options.end(),
                 {channel_count <= kSerialChannelsMax ? "-XX:+UseSerialGC" : "-XX:+UseParallelGC",
                  fmt::format("-Xmn{}m", 4 * channel_count), "-XX:+UseCondCardMark"});
  return options;
}

// False also for a locale that is not installed. "" is that of the environment.
bool GoesBeyondAscii(const char* locale_name) {
  locale_t locale = newlocale(LC_ALL_MASK, locale_name, nullptr);
  if (locale == nullptr) return false;
  const bool is_ascii = std::string_view(nl_langinfo_l(CODESET, locale)) == "ANSI_X3.4-1968";
  freelocale(locale);
  return !is_ascii;
}

std::vector<std::string> WorkerEnvironment() {
  std::map<std::string, std::string> variables = EnvironmentWithoutSecrets();
  for (const char* name : kOptionVariables) {  // They are meant for Java, whatever they hold.
    if (!VariableOrEmpty(name).empty()) variables[name] = VariableOrEmpty(name);
  }
  // Java spells the names of files in its locale's encoding, and cron gives it ASCII.
  for (const char* locale_name : {"", "en_US.UTF-8", "C.UTF-8"}) {
    if (!GoesBeyondAscii(locale_name)) continue;
    if (*locale_name != '\0') variables["LC_ALL"] = locale_name;
    break;
  }
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

}  // namespace

std::filesystem::path FindJava(const Settings& settings) {
  const bool is_setting = !settings.java_home.empty();
  const std::filesystem::path home = is_setting ? settings.java_home : VariableOrEmpty("JAVA_HOME");
  if (!home.empty()) {
    if (IsProgram(home / "bin/java")) return absolute(home / "bin/java");
    throw Error({.place = is_setting ? "setting java_home" : "JAVA_HOME",
                 .cause = "there is no program " + Printable((home / "bin/java").string()),
                 .fix = "install Java 8 or later, and give the folder that holds its bin/java"});
  }
  for (const std::filesystem::path folder : Split(VariableOrEmpty("PATH"), ':')) {
    if (folder.is_absolute() && IsProgram(folder / "java")) return folder / "java";
  }
  throw Error(
      {.cause = "this needs Java, and there is none on the PATH",
       .fix = "install Java 8 or later, as with apt install default-jre-headless or yum install "
              "java-headless, or name its folder in JAVA_HOME or the setting java_home"});
}

SpawnRequest PrepareWorker(const WorkerLaunch& launch, std::size_t channel_count) {
  const std::filesystem::path jar = launch.scratch / "worker.jar";
  if (!(std::ofstream(jar, std::ios::binary) << WorkerJar() << std::flush))
    throw SystemError(jar.string(), "cannot write", errno);
  // The first option lets Java 8 pass over those of later versions.
  std::vector<std::string> arguments = {launch.java, "-XX:+IgnoreUnrecognizedVMOptions",
                                        "-XX:-OmitStackTraceInFastThrow", "-Dfile.encoding=UTF-8"};
  for (const std::vector<std::string>& options : {SpeedOptions(channel_count), launch.options})
    arguments.insert(arguments.end(), options.begin(), options.end());
  std::vector<std::string> class_path = launch.class_path;
  class_path.insert(class_path.begin(), jar);
  arguments.insert(arguments.end(), {"-classpath", Join(class_path, ":"), "forage.worker.Worker",
                                     launch.service, std::to_string(channel_count)});
  return {.program = launch.java,
          .arguments = std::move(arguments),
          .folder = launch.folder,
          .environment = WorkerEnvironment()};
}

}  // namespace forage::java
