#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "commit/intent.h"

// What recovery and receipts need to know of a commit that swaps Iceberg tables' pointers.
namespace forage {

// Other programs have committed so often since that the table no longer tells what happened.
class SwapInDoubt : public Error {
 public:
  using Error::Error;
};

struct LostCommit {
  std::string reason;
  bool is_proven = false;  // No swap was ever made, and none can be, so their files can go.
};

// Applies a dead writer's changes, unless another program has committed first.
std::optional<LostCommit> ApplyUnlessLost(const Store& store, const Intent& intent);

// Has recovery remove this file, as it does a swap folder, if the transaction dies before its
// commit is on record. Call it before writing the file.
void ListSwapFile(const Store& store, const std::string& transaction_id, const Path& file);

// With the folders of a new table that this leaves empty.
void RemoveSwapFolders(FileSystem& files, const std::vector<Path>& folders);

// The error for a commit that only these tables have taken.
CommitUnknown CommittedInPart(const std::set<TableName>& swapped, std::string_view cause);

// The swaps of a commit that has written data files.
std::vector<const PutTable*> AppendingSwaps(const Intent& intent);
// Whether none of the tables has any of its swap's rows left, once the changes are made.
bool AreSwappedRowsGone(const Store& store, const std::vector<const PutTable*>& swaps,
                        const std::vector<CatalogChange>& changes);

}  // namespace forage
