#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/table.h"
#include "iceberg/format/metadata.h"

// From a table's definition in Hive's terms to Iceberg's schemas and specs.
namespace forage::iceberg {

// What the new definition cannot say by itself.
struct DefinitionChange {
  // From a column's old name to its new one, in lower case. Other columns are matched by name.
  std::map<std::string, std::string> renames;
  // The columns that identify a row. They become required, so the table must be new or lose all of
  // its rows. Unset keeps those that it has.
  std::optional<std::vector<std::string>> identifier;
  // No old row stays, so a column whose type cannot be promoted is dropped and added again.
  bool replaces_rows = false;
};

// Moves the partition columns among the others, as identity partitions, gives each column its
// StoredType(), and makes it a table of Iceberg's handler. It refuses what Iceberg cannot hold.
void MakeIcebergTable(Table& table);

Metadata NewMetadata(std::string location_uri);

// Adds a schema and a spec where they differ from the current ones. Of the properties, it changes
// those in which `after` differs from `before`.
void ApplyDefinition(const Table& before, const Table& after, const DefinitionChange& change,
                     Metadata& metadata);

}  // namespace forage::iceberg
