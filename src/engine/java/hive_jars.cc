#include "engine/java/hive_jars.h"

#include <algorithm>
#include <initializer_list>

#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"

namespace forage::engine {
namespace {

using Folders = std::vector<std::filesystem::path>;

void AddFolders(const std::string& list, Folders& folders) {
  for (const std::string& folder : Split(list, ':')) {
    if (!folder.empty()) folders.push_back(std::filesystem::absolute(folder));
  }
}

bool HasJar(const Folders& folders, std::string_view prefix) {
  return std::ranges::any_of(folders, [&](const std::filesystem::path& folder) {
    return std::ranges::any_of(JarsIn(folder), [&](const std::filesystem::path& jar) {
      return jar.filename().string().starts_with(prefix);
    });
  });
}

bool HasHadoop(const Folders& folders) {
  return HasJar(folders, "hadoop-client-api") ||
         (HasJar(folders, "hadoop-common") && HasJar(folders, "hadoop-mapreduce-client-core"));
}

// Where Apache's and the vendors' packages of Hive, Spark and Hadoop keep their jars.
Folders JarFoldersOf(const std::filesystem::path& home) {
  Folders folders;
  for (const char* part : {"", "lib", "jars", "client", "share/hadoop/common",
                           "share/hadoop/common/lib", "share/hadoop/mapreduce"}) {
    if (!JarsIn(home / part).empty()) folders.push_back(home / part);
  }
  return folders;
}

Folders FindHive(const Settings& settings) {
  Folders looked_in;
  for (const std::filesystem::path& home : HiveHomes(settings)) {
    std::ranges::move(JarFoldersOf(home), std::back_inserter(looked_in));
    // The setting's folders all count. Of the variables, only the first that has Hive does.
    if (settings.hive_home.empty() && HasJar(looked_in, "hive-exec")) return looked_in;
    if (settings.hive_home.empty()) looked_in.clear();
  }
  if (HasJar(looked_in, "hive-exec")) return looked_in;
  std::string cause = "Java functions need Hive's jars";
  for (const std::filesystem::path& home : HiveHomes(settings))
    cause += ", and " + Printable(home.string()) + " has no hive-exec jar";
  throw Error({.cause = std::move(cause),
               .fix = "name the folder of Hive or of Spark in HIVE_HOME or the setting hive_home; "
                      "pip install pyspark gives one"});
}

Folders FindHadoop(const Settings& settings) {
  Folders homes;
  for (const char* name : {"HADOOP_HOME", "HADOOP_PREFIX", "HADOOP_COMMON_HOME"})
    AddFolders(VariableOrEmpty(name), homes);
  for (const std::filesystem::path& hive : HiveHomes(settings)) homes.push_back(hive / "../hadoop");
  for (const std::filesystem::path& home : homes) {
    if (Folders folders = JarFoldersOf(home); HasHadoop(folders)) return folders;
  }
  throw Error(
      {.cause = "Java functions need Hadoop's jars beside Hive's",
       .fix = "name Hadoop's folder in HADOOP_HOME, or after a colon in the setting hive_home"});
}

}  // namespace

std::vector<std::filesystem::path> JarsIn(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> jars;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == ".jar") jars.push_back(entry.path());
  }
  std::ranges::sort(jars);
  return jars;
}

std::vector<std::filesystem::path> HiveHomes(const Settings& settings) {
  Folders homes;
  AddFolders(settings.hive_home.empty()
                 ? VariableOrEmpty("HIVE_HOME") + ':' + VariableOrEmpty("SPARK_HOME")
                 : settings.hive_home,
             homes);
  return homes;
}

std::vector<std::string> HiveClassPath(const Settings& settings) {
  Folders folders = FindHive(settings);
  if (!HasHadoop(folders)) std::ranges::move(FindHadoop(settings), std::back_inserter(folders));
  // Java opens the jars in turn until it finds a class, so those that it surely needs come first.
  std::vector<std::string> class_path;
  for (const char* prefix : {"hive-exec", "hive-serde", "hive-common", "hive-storage",
                             "hadoop-client", "hadoop-common"}) {
    for (const std::filesystem::path& folder : folders) {
      for (const std::filesystem::path& jar : JarsIn(folder)) {
        if (jar.filename().string().starts_with(prefix)) class_path.push_back(jar);
      }
    }
  }
  for (const std::filesystem::path& folder : folders) class_path.push_back(folder / "*");
  return class_path;
}

}  // namespace forage::engine
