#pragma once

#include <string>
#include <vector>

#include "commit/trash.h"
#include "warehouse/warehouse.h"

namespace forage {

// The end of the commit's id, by which users name an entry.
std::string ShortId(const TrashEntry& entry);
// What it is about: "dropped sales.orders", "removed /data/in".
std::string DescribeEntry(const Store& store, const TrashEntry& entry);

// The entries, newest first, that `subject` names: an id, a table, a database or else a path.
std::vector<TrashEntry> FindInTrash(const Store& store, const std::string& subject,
                                    bool wants_only_newest = false);
// The same, for a subject that is no path.
std::vector<TrashEntry> FindInTrashByName(const Store& store, const std::string& subject,
                                          bool wants_only_newest = false);

// Puts back what the entry's commit removed, in one commit, whose own removals go to the trash.
// Without `force` it refuses to displace what was written since.
void Restore(Warehouse& warehouse, const TrashEntry& entry, bool force);

// Labels of commits that replaced single files, and left the others of their folders. A merge only
// brought rows up to date.
inline constexpr const char* kMergeLabel = "merge";
inline constexpr const char* kRewriteLabel = "rewrite";

// Frequent merges would fill the disk with copies of files, so a table keeps only its last one,
// `id`. While it has a rewrite in the trash all stay, since they are the way back to that.
void PurgeEarlierMerges(const Store& store, const TableName& table, const std::string& id);

}  // namespace forage
