#pragma once

#include "catalog/table.h"
#include "storage/file_system.h"

// An Avro table whose properties hold a schema, or name its file, takes its columns from that.
// Each function leaves tables of other formats alone.
namespace forage {

inline constexpr const char* kAvroSchemaUrl = "avro.schema.url";

bool IsAvro(const StorageFormat& format);
bool StatesAvroSchema(const Table& table);

// Gives the table the columns that Hive's SerDe would report. Throws if its schema cannot be read,
// or if Avro cannot hold the columns that it declares.
void TakeAvroColumns(FileSystem& files, Table& table);

// The same for a table from the catalog, as its schema's file may have changed. If the schema
// cannot be read, the stored columns stay, so that the table can be mended or dropped.
void RefreshAvroColumns(FileSystem& files, Table& table);

// For CREATE TABLE LIKE. A table that states a schema of its own keeps that.
void CopyAvroSchema(const Table& model, Table& table);

// Refuses to change the columns of a table that states a schema.
void CheckOwnsColumns(const Table& table);

// The table's properties for a FileLayout, with the text of the schema that it states. As in Hive,
// that overrides a partition's own.
Properties PropertiesForReading(FileSystem& files, const Table& table);

// Puts the schema of the table's new files among a writer's properties.
void AddAvroSchemaForWriting(FileSystem& files, const Table& table, Properties& properties);

}  // namespace forage
