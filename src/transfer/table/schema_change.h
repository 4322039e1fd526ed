#pragma once

#include <map>
#include <string>
#include <vector>

#include "catalog/table.h"
#include "connectors/interface/input.h"

namespace forage {

// The source's columns, as the table last followed them.
inline constexpr const char* kSourceColumnsProperty = "forage.source.columns";

// The user's word on changes at the source that could cost values.
struct SchemaConsent {
  std::map<std::string, std::string> renames;  // From the old name to the new, in lower case.
  bool keeps_columns = false;  // A dropped column stays, as NULL, and a narrowed one stays wide.
};

struct SchemaChange {
  bool has_new_columns = false;   // Added, widened or renamed.
  bool needs_rewrite = false;     // Readers could not read the old files with the new columns.
  bool may_lack_columns = false;  // The source is known to lack some of the table's.
  std::vector<std::string> gained_columns;     // Those that this source never gave before.
  std::map<std::string, std::string> renames;  // As SchemaConsent's: those that it makes.
  // Those that may now be NULL, or were part of a primary key that has changed.
  std::vector<std::string> unkeyed_columns;
  std::vector<std::string> notes;
};

// Gives the table what the source has gained since the table last recorded it, and records it anew.
// A table that was last filled from another source keeps its columns.
SchemaChange FollowSource(Table& table, const SourceDefinition& source,
                          const SchemaConsent& consent);

// Adds the columns that the table lacks, and gives its others these wider types.
SchemaChange GrowTable(Table& table, const Schema& columns);

// Whether FollowSource() has recorded one in the table.
bool HasRecordedSource(const Table& table);
// That source's own definition, which may be empty.
NativeTable RecordedNativeTable(const Table& table);

// Its columns. Empty if there is none.
std::vector<std::string> PrimaryKeyOf(const NativeTable& native);

}  // namespace forage
