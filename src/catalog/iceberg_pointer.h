#pragma once

#include <functional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "iceberg/format/file_io.h"

// What all catalogs do with an Iceberg table's pointer: show the table, and swap the pointer.
namespace forage {

// A table with no catalog names its newest metadata in a file of this name. Our pointer to such a
// table is that file's URI, which its description has in the property. It is never written.
inline constexpr const char* kVersionHintName = "version-hint.text";
inline constexpr const char* kVersionHintProperty = "forage.version-hint";

// What a catalog stores for the table.
std::string PointerTo(const Table& table);

// In a server's catalog, marks a table whose folder goes when it is dropped.
inline constexpr const char* kManagedProperty = "forage.managed";

// Describes the table from the metadata file. With `finds_location`, that gives its location too.
// If the file is unreadable, the table has no columns, and CheckMetadataWasRead() throws the cause.
void DescribeFromPointer(const iceberg::FileIo& io, const std::string& pointer, bool finds_location,
                         Table& table);
void DescribeAsUnread(const std::string& pointer, std::string_view cause, Table& table);
// The cause, or empty.
std::string WhyMetadataIsUnread(const Table& table);
void CheckMetadataWasRead(const Table& table);
// As HasFolder(), but false if only the unreadable metadata could name the folder.
bool HasKnownFolder(const Table& table);

// SurveyTables() for a catalog whose only obstacle is unreadable metadata.
std::vector<SurveyedTable> SurveyOneByOne(
    Catalog& catalog, std::string_view database,
    const std::function<std::optional<Table>(const TableName&)>& find);

// `location` serves if the namespace's properties have none.
Database DatabaseOfNamespace(const iceberg::FileIo& io, std::string name, Properties properties,
                             Path location);

// Whether any of the changes is a compare-and-swap.
bool InvolvesIceberg(const std::vector<CatalogChange>& changes);

enum class SwapFate { kPending, kMade, kLost, kUnknown };

// What the table's history says of the swap. `pointer` is the present one, or empty for no table.
SwapFate FateOfSwap(const iceberg::FileIo& io, const PutTable& swap, const std::string& pointer);

struct RemainingChanges {
  // Without those that are made already, and without the drop that a rename implies.
  std::vector<const CatalogChange*> changes;
  std::vector<TableName> swapped;
  std::vector<TableName> lost;

  // Throws CommitConflict, or PartialCommit if some are swapped.
  void ThrowIfAnyIsLost() const;
};

// The comparing half of Apply(). `pointer_of` gives nothing where there is no Iceberg table.
RemainingChanges CompareChanges(const iceberg::FileIo& io,
                                const std::vector<CatalogChange>& changes,
                                const std::function<std::string(const TableName&)>& pointer_of);

}  // namespace forage
