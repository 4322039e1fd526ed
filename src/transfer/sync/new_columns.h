#pragma once

#include <optional>
#include <string>

#include "transfer/sync/sync_state.h"

// How a copy follows an ALTER that leaves the source's rows as they were.
namespace forage {

// These take a LogEvent of the kind kAltered, and the table as it was before.

// Whether the copy is right as it is.
bool KeepsColumns(const LoggedTable& before, const LogEvent& altered);
// Nothing if the key has changed, or a name has passed from one column to another.
std::optional<ColumnRenames> RenamesOf(const LoggedTable& before, const LogEvent& altered);

// The copy with the columns that a new one would have. Nothing if its files cannot be read so.
std::optional<Table> WithNewColumns(const Table& copy, const Schema& source,
                                    const ColumnRenames& renames, const ImportShape& shape,
                                    const Settings& settings);

// "added a, renamed b to c".
std::string ColumnChangesText(const Table& before, const Table& after,
                              const ColumnRenames& renames);

}  // namespace forage
