#include "iceberg/table/upkeep/registration.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/iceberg_pointer.h"
#include "catalog/iceberg_table.h"
#include "hiveql/statements/statement.h"
#include "iceberg/table/write/table_update.h"

namespace forage::iceberg {
namespace {

// Whatever else the statement says must be true already, since registering changes nothing.
void CheckAgrees(const hiveql::CreateTable& create, const Table& asked, const Table& found) {
  const auto refuse = [&](const std::string& what) {
    throw ErrorAt(create.name.position, "the table that exists has other " + what,
                  "leave that out, and change the table afterwards if you need to");
  };
  const auto is_same = [](const Column& left, const Column& right) {
    return left.name == right.name && left.type == right.type;
  };
  if (!asked.columns.empty() && !std::ranges::equal(asked.columns, found.columns, is_same))
    refuse("columns");
  if (!asked.partitioning.empty() && asked.partitioning != found.partitioning) refuse("partitions");
  if (create.location && asked.location != found.location)
    refuse("files: they lie in " + found.location.ToString());
  for (const auto& [name, value] : create.properties) {
    if (!IsCatalogProperty(name) && name != "iceberg.catalog" &&
        FindProperty(found.properties, name) != value) {
      refuse("properties, such as " + Quoted(name));
    }
  }
}

}  // namespace

bool DescribeExistingTable(Warehouse& warehouse, const hiveql::CreateTable& create, Table& table) {
  const FileIo io = FileIoOf(warehouse.files(), warehouse.catalog());
  const hiveql::Position& position = create.name.position;
  std::string pointer = MetadataLocationOf(table);
  const Path hint = table.location / "metadata" / kVersionHintName;
  if (pointer.empty() && create.location && io.files().Exists(hint)) pointer = io.Uri(hint);
  if (pointer.empty() && table.columns.empty()) {
    throw ErrorAt(position, "the table has no columns, and names no table that exists",
                  "list its columns, or give TBLPROPERTIES ('metadata_location'='...')");
  }
  if (pointer.empty()) return false;
  if (table.kind != TableKind::kExternal || create.query || create.like) {
    throw ErrorAt(position, "this names an Iceberg table that exists, and so is not forage's own",
                  "write CREATE EXTERNAL TABLE, with no query");
  }
  // As elsewhere in a statement, a path with no scheme is on forage's file system.
  if (pointer.starts_with('/') && io.files().Exists(Path::Parse(pointer)))
    pointer = io.Uri(Path::Parse(pointer));
  Table found = table;
  DescribeFromPointer(io, io.Uri(io.Resolve(pointer)), /*finds_location=*/true, found);
  CheckMetadataWasRead(found);
  if (found.properties.contains(kVersionHintProperty) &&
      (warehouse.catalog().IsShared() || warehouse.catalog().HoldsOnlyIceberg())) {
    throw ErrorAt(position, "only forage's own catalog can follow a table's version-hint.text",
                  "give TBLPROPERTIES ('metadata_location'='...') in place of LOCATION");
  }
  CheckAgrees(create, table, found);
  table = std::move(found);
  return true;
}

}  // namespace forage::iceberg
