#include "transfer/java_functions.h"

#include <algorithm>

#include "base/environment.h"
#include "base/secret_mask.h"
#include "base/text.h"
#include "engine/java/hive_jars.h"
#include "engine/java/runtime.h"
#include "hiveql/functions/functions.h"

namespace forage {

std::shared_ptr<const hiveql::JavaFunction> JavaFunctions::Load(
    const FunctionDefinition& function) {
  std::vector<std::string> jars;
  try {
    jars = JarsOf(function);
    for (const auto& [kind, uri] : function.resources) {
      if (kind != ResourceKind::kJar && std::ranges::count(resources_.List(kind), uri) == 0)
        resources_.Add(kind, uri);
    }
  } catch (const Error& error) {
    throw Error(
        {.cause = "cannot load the function " + function.FullName() + ": " + error.text().cause,
         .fix = error.text().fix},
        error.kind());
  }
  const std::filesystem::path folder = resources_.WorkingFolder();
  if (!runtime_) runtime_ = std::make_shared<engine::JavaRuntime>(warehouse_.settings(), folder);
  std::vector<std::string> settings;
  // Hive too keeps the site's passwords from its tasks.
  for (const auto& [name, value] : warehouse_.settings().hadoop_properties) {
    if (!NamesCredential(name) && SecretMask().HideCredentials(value) == value)
      settings.insert(settings.end(), {name, value});
  }
  for (const auto& [name, value] : hive_settings_) settings.insert(settings.end(), {name, value});
  return LoadJavaFunction(runtime_, function, jars, std::move(settings));
}

void JavaFunctions::ForgetResources() { fetched_.clear(); }

// Its own come first, so that two functions may use two versions of one class.
std::vector<std::string> JavaFunctions::JarsOf(const FunctionDefinition& function) {
  std::vector<std::filesystem::path> jars;
  for (const auto& [kind, uri] : function.resources) {
    if (kind == ResourceKind::kJar) jars.push_back(Fetched(uri));
  }
  std::ranges::move(resources_.Jars(), std::back_inserter(jars));
  AddAuxiliaryJars(jars);
  return {jars.begin(), jars.end()};
}

void JavaFunctions::AddAuxiliaryJars(std::vector<std::filesystem::path>& jars) {
  std::string list = VariableOrEmpty("HIVE_AUX_JARS_PATH");
  if (list.find("://") == std::string::npos) list = ReplaceAll(list, ":", ",");
  const auto& site = warehouse_.settings().hadoop_properties;
  for (const std::string name : {"hive.aux.jars.path", "hive.reloadable.aux.jars.path"}) {
    list +=
        ',' + FindProperty(hive_settings_, name).value_or(site.contains(name) ? site.at(name) : "");
  }
  for (const std::filesystem::path& home : engine::HiveHomes(warehouse_.settings()))
    list += ',' + (home / "auxlib").string();
  for (const std::string& entry : Split(list, ',')) {
    if (Trim(entry).empty()) continue;
    try {
      const std::filesystem::path& path = Fetched(std::string(Trim(entry)));
      std::ranges::move(is_directory(path) ? engine::JarsIn(path) : std::vector{path},
                        std::back_inserter(jars));
    } catch (const Error& error) {
      // Such a list also names the jars of formats and hooks, which need not be on this machine.
      if (error.kind() != ErrorKind::kFailure) throw;
    }
  }
}

const std::filesystem::path& JavaFunctions::Fetched(const std::string& uri) {
  if (!fetched_.contains(uri)) fetched_.emplace(uri, resources_.Fetch(uri));
  return fetched_[uri];
}

std::optional<FunctionDefinition> FindJavaDefinition(JavaFunctions* functions, Catalog& catalog,
                                                     const std::string& current_database,
                                                     const std::string& database,
                                                     const std::string& name) {
  const std::string reflect = "org.apache.hadoop.hive.ql.udf.generic.GenericUDFReflect";
  if (database == hiveql::kHivesOwnDatabase)
    return FunctionDefinition{.name = name, .class_name = reflect};
  if (!database.empty()) return catalog.FindFunction(database, name);
  if (functions != nullptr && functions->temporary().contains(name))
    return functions->temporary().at(name);
  if (name == "reflect2") return FunctionDefinition{.name = name, .class_name = reflect + '2'};
  if (hiveql::FindFunction(name) && !hiveql::IsLaterFunction(name)) return std::nullopt;
  return catalog.FindFunction(current_database, name);
}

}  // namespace forage
