#pragma once

#include <functional>
#include <string>
#include <vector>

#include "compat/sqoop/folder/part_files.h"

// Sqoop's merge: of the rows that share a key, the new one stays. The result is in the keys' order.
// A NULL key is refused, and so is one that either side repeats in the same spelling.
namespace forage {

// Says when two spellings are one key. By default they never are.
struct KeyComparison {
  // Turns keys into bytes that are equal where the keys are.
  std::function<std::vector<std::string>(std::vector<std::string> keys)> weigh;
  // Whether an old row with this key is still a row of its own, though a new row's key is equal in
  // another spelling. May be empty.
  std::function<bool(const std::string& key)> is_separate_row;
};

struct MergeLayout {
  std::string key;
  KeyComparison comparison;
  std::vector<std::string> names;  // Of text's columns. Parquet and Avro have their own.
  FolderFormat format;
};

// Has the transaction put the result in `folder`, as `mode` says. Returns its rows.
std::int64_t StageMerge(Warehouse& warehouse, Transaction& transaction, MergeLayout layout,
                        const std::vector<FileInfo>& new_files,
                        const std::vector<FileInfo>& old_files, const Path& folder,
                        FolderMode mode);

struct MergeRequest {
  Path new_data;
  Path onto;
  Path target;         // Must not exist.
  MergeLayout layout;  // The files themselves say what their format is.
};

// Returns the rows of the result.
std::int64_t MergeFolders(Warehouse& warehouse, const MergeRequest& request);

}  // namespace forage
