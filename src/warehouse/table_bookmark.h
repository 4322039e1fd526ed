#pragma once

#include <functional>
#include <set>

#include "warehouse/warehouse.h"

// Where a table's bookmark, its Kafka offsets and its list of taken files lie. What they hold is
// the imports' business.
namespace forage {

Path BookmarksFolder(const Store& store);
Path BookmarkFile(const Store& store, const TableName& name);
Path OffsetsFile(const Store& store, const TableName& name);
Path TakenFilesFile(const Store& store, const TableName& name);
// A synced Hive table's position. ClearBookmark() and NoteEdit() remove it.
Path SyncedFile(const Store& store, const TableName& name);

// Has the commit put a new file, which `write` fills, in the place of any at `file`.
void StageMark(FileSystem& files, Transaction& transaction, const Path& file,
               const std::function<void(const Path& staged)>& write);

// For a commit that drops the table, or replaces all of its rows by other means than an incremental
// import.
void ClearBookmark(const Store& store, Transaction& transaction, const TableName& name);
// For a commit that drops the table or empties all of it. It clears the taken files too. Both say
// what has been read, which stays true when rows are rewritten.
void ClearOffsets(const Store& store, Transaction& transaction, const TableName& name);

// An import refuses to go on from its bookmark or offsets if another program has taken the table's
// rows away. These tell it what forage itself has done since the last import.

// For a commit that removes or replaces some of the table's rows.
void NoteEdit(const Store& store, Transaction& transaction, const TableName& name);
// For a commit that adds no rows, once its steps are planned. `dropped` are its lost partitions.
void NoteIfEmptied(Warehouse& warehouse, Transaction& transaction, const Table& table,
                   const std::set<std::vector<std::string>>& dropped = {});
bool WasEdited(const Store& store, const TableName& name);
bool WasEmptied(const Store& store, const TableName& name);
void ForgetEdit(const Store& store, Transaction& transaction, const TableName& name);
// For a commit that leaves the table with rows.
void ForgetEmptied(const Store& store, Transaction& transaction, const TableName& name);

// The offsets, the taken files and the notes move too.
void RenameBookmark(const Store& store, Transaction& transaction, const TableName& from,
                    const TableName& to);

}  // namespace forage
