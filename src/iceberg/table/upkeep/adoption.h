#pragma once

#include <optional>
#include <string>

#include "iceberg/format/file_io.h"
#include "warehouse/rewrite/held_rows.h"

// Listing a Hive table's Parquet files in an Iceberg table as they are.
namespace forage::iceberg {

struct Adoption {
  std::vector<DataFile> files;
  // Why some engine would read one of them wrongly. There are no files then.
  std::string obstacle;
};

// `metadata` has the table's columns, and identity partitions for its partition columns.
Adoption AdoptFiles(const FileIo& io, const Metadata& metadata, const ChangingTable& table,
                    const std::vector<HeldFile>& files);

// The value of schema.name-mapping.default, by which readers find columns that have no ids.
std::string NameMappingOf(const TableSchema& schema);

}  // namespace forage::iceberg
