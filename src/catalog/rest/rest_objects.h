#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/rest/rest_client.h"
#include "catalog/table.h"

namespace forage {

// Finds a REST catalog's namespaces and tables by forage's names, which are in lower case.
class RestObjects {
 public:
  explicit RestObjects(RestClient& client) : client_(client) {}

  struct Pointer {
    std::string metadata_location;
    bool is_managed = false;
    std::string failure;  // Why the server cannot load a table that it lists. The rest is empty.
  };

  // Only those at the top level, sorted.
  std::vector<std::string> Namespaces();
  std::optional<Properties> FindNamespace(const std::string& name);
  std::vector<std::string> TableNames(const std::string& database);
  std::optional<Pointer> FindTable(const TableName& name);

  // These give the server's own spelling, once the object has been found.
  std::string NamespacePath(const std::string& name) const;
  std::string TablePath(const TableName& name) const;
  nlohmann::json Identifier(const TableName& name) const;

 private:
  std::string SpelledNamespace(const std::string& name) const;
  std::string SpelledTable(const TableName& name) const;

  RestClient& client_;
  std::map<std::string, std::string> namespace_spellings_;
  std::map<std::string, std::map<std::string, std::string>> table_spellings_;
};

}  // namespace forage
