#pragma once

#include "catalog/table.h"
#include "warehouse/warehouse.h"

// Chooses how new Parquet files hold timestamps: as Hive's instants where the catalog is a
// Metastore, and otherwise as INT64 wall-clock times. A table that has files keeps their encoding.
namespace forage {

// Records the choice in the properties of a table that is new or whose definition changes, unless
// its files already show it. Call it before the catalog has the new definition.
void RecordParquetTimes(Warehouse& warehouse, Table& table);

// RecordParquetTimes(), and then the table's EffectiveProperties() with the choice among them. In a
// Metastore they also name the release of Hive that will read the files.
Properties PropertiesForWriting(Warehouse& warehouse, Table& table);

// The value of kParquetTimesProperty for new files in a folder that belongs to no table.
std::string ParquetTimesInFolder(Warehouse& warehouse, const Path& folder);

// Hive 3 changed what LazyBinary's times mean. For a table in such a Metastore that does not say
// which kind it holds, this adds the property that does.
void AssumeBinaryTimes(Catalog& catalog, Properties& properties);

}  // namespace forage
