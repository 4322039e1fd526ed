#pragma once

#include <string>

#include "catalog/storage_handler.h"

// How the catalog shows an Iceberg table. Its metadata file is the truth, and the catalog only
// points to that.
namespace forage {

namespace iceberg {
struct Metadata;
}

inline constexpr const char* kMetadataLocationProperty = "metadata_location";
inline constexpr const char* kTableTypeProperty = "table_type";
inline constexpr const char* kFormatVersionProperty = "format-version";

const StorageHandler& IcebergHandler();
bool IsIceberg(const Table& table);
// Empty for a table that is not committed yet.
std::string MetadataLocationOf(const Table& table);

// Whether the property is the catalog's, and so is not among the metadata's own.
bool IsCatalogProperty(std::string_view name);

// Gives the table the format, columns, partitioning, properties and statistics of its metadata. Its
// name, kind, location and time of creation stay. All its columns are in `columns`.
void DescribeIcebergTable(const iceberg::Metadata& metadata, const std::string& metadata_location,
                          Table& table);

}  // namespace forage
