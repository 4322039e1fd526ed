#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "transfer/resources.h"

namespace forage {

namespace engine {
class JavaRuntime;
}
namespace hiveql {
struct JavaFunction;
}

// The Java functions of one session, or of one query outside a session. Java starts at the first
// Load(), and ends with this object and the queries that use it.
class JavaFunctions {
 public:
  // All three must outlive it. `hive_settings` are those that SET has set.
  JavaFunctions(Warehouse& warehouse, AddedResources& resources, const Properties& hive_settings)
      : warehouse_(warehouse), resources_(resources), hive_settings_(hive_settings) {}

  // By name.
  std::map<std::string, FunctionDefinition>& temporary() { return temporary_; }

  // Fetches the function's resources, and throws if they hold no such function.
  std::shared_ptr<const hiveql::JavaFunction> Load(const FunctionDefinition& function);
  // The next Load() of each function fetches its resources again.
  void ForgetResources();

 private:
  std::vector<std::string> JarsOf(const FunctionDefinition& function);
  void AddAuxiliaryJars(std::vector<std::filesystem::path>& jars);
  // On this machine.
  const std::filesystem::path& Fetched(const std::string& uri);

  Warehouse& warehouse_;
  AddedResources& resources_;
  const Properties& hive_settings_;
  std::map<std::string, FunctionDefinition> temporary_;
  std::map<std::string, std::filesystem::path> fetched_;
  std::shared_ptr<engine::JavaRuntime> runtime_;
};

// For a query outside a session.
struct StandaloneJava {
  explicit StandaloneJava(Warehouse& warehouse)
      : resources(warehouse), functions(warehouse, resources, no_settings) {}

  AddedResources resources;
  Properties no_settings;
  JavaFunctions functions;
};

// The function that a call means, if it is in Java. `database` is empty where the call names none.
// A temporary function hides any other. A permanent one hides only the built-in functions that
// Hive 2 lacks. `functions` may be null.
std::optional<FunctionDefinition> FindJavaDefinition(JavaFunctions* functions, Catalog& catalog,
                                                     const std::string& current_database,
                                                     const std::string& database,
                                                     const std::string& name);

}  // namespace forage
