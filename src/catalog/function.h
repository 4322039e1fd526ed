#pragma once

#include <string>
#include <vector>

namespace forage {

enum class ResourceKind { kFile, kArchive, kJar };

// What a function's USING clause names.
struct FunctionResource {
  ResourceKind kind = ResourceKind::kJar;
  std::string uri;

  bool operator==(const FunctionResource&) const = default;
};

// A name for a Java class, as CREATE FUNCTION gives it. Names are in lower case.
struct FunctionDefinition {
  std::string database;  // Empty for a temporary function.
  std::string name;
  std::string class_name;
  std::vector<FunctionResource> resources;

  std::string FullName() const { return database.empty() ? name : database + '.' + name; }
  bool operator==(const FunctionDefinition&) const = default;
};

}  // namespace forage
