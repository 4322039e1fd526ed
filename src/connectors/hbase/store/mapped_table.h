#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "catalog/table.h"
#include "connectors/hbase/load/hbase_load.h"

// What the definition of a Hive table says about the HBase table that holds its rows.
namespace forage::hbase {

inline constexpr const char* kHBaseNameProperty = "hbase.table.name";
inline constexpr const char* kSplitKeysProperty = "hbase.table.splitkey";
inline constexpr const char* kCompressionProperty = "COMPRESSION";
// forage gives a table that it creates the same random value in the catalog and in HBase.
inline constexpr const char* kHBaseOwnerProperty = "forage.hbase.owner";

// "[namespace:]name".
std::string HBaseNameOf(const Table& table);
inline TableName NameInHBase(const Table& table) { return TableName::Parse(HBaseNameOf(table)); }

// Throws for a definition that forage would read wrongly.
ColumnMapping MappingOf(const Table& table);
// Refuses a table whose own properties name another HBase than the one in use.
void CheckHBaseCluster(const Table& table, const Settings& settings);

std::optional<std::string> PropertyInAnyCase(const Table& table, std::string_view name);
Compression CompressionOf(const Table& table);
// Where the table's rows are loaded. With `is_new`, the load may create the table.
HBaseTarget HBaseTargetOf(const Table& table, bool is_new);

}  // namespace forage::hbase
