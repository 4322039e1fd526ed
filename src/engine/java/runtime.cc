#include "engine/java/runtime.h"

#include <cerrno>
#include <utility>

#include "base/error.h"
#include "engine/java/hive_jars.h"
#include "java/worker.h"

namespace forage::engine {

JavaRuntime::JavaRuntime(Settings settings, std::filesystem::path folder)
    : settings_(std::move(settings)),
      folder_(std::move(folder)),
      scratch_(absolute(SpillParent(settings_))) {}

std::shared_ptr<java::Worker> JavaRuntime::RunningWorker() {
  const std::lock_guard lock(mutex_);
  if (worker_ && worker_->IsRunning()) return worker_;
  if (scratch_.path().empty())
    throw SystemError(SpillParent(settings_).string(), "cannot make a folder", EACCES);
  java::WorkerLaunch launch = {.java = java::FindJava(settings_),
                               .service = "forage.functions.FunctionService",
                               .class_path = HiveClassPath(settings_),
                               .scratch = scratch_.path(),
                               .folder = folder_};
  if (!settings_.timezone.empty())
    launch.options.push_back("-Duser.timezone=" + settings_.timezone);
  // Log4j's own start-up would double Java's. This logger prints only errors.
  launch.options.emplace_back(
      "-Dlog4j2.loggerContextFactory=org.apache.logging.log4j.simple.SimpleLoggerContextFactory");
  // Hive, and functions that were written for Java 8, look inside these packages.
  for (const char* package : {"lang", "lang.reflect", "io", "math", "net", "nio", "text", "time",
                              "util", "util.concurrent", "util.regex"}) {
    launch.options.push_back(std::string("--add-opens=java.base/java.") + package + "=ALL-UNNAMED");
  }
  worker_ = std::make_shared<java::Worker>(launch);
  return worker_;
}

}  // namespace forage::engine
