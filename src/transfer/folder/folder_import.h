#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/mysql/read_request.h"
#include "transfer/folder/merge.h"
#include "transfer/folder/sqoop_values.h"
#include "transfer/sync/increment.h"

namespace forage {

// Which file each row goes to. The source is read once, whatever their number.
struct Splitting {
  std::int64_t count = 1;
  std::optional<std::size_t> column;  // With none, the files take rows in turn.
  bool hides_column = false;          // It is the source's last, and is not written.
  std::int64_t width_max = 0;         // In seconds for a date or a time. 0 for no limit.
  // The column's least and greatest value as MySQL spells them, if they are cheap to know.
  // Otherwise they come from the rows, unless those are too many to hold back.
  std::vector<std::string> bounds;
};

// MySQL's rows into a plain folder, as Sqoop lays it out.
struct FolderImport {
  mysql::ReadRequest source;
  SqoopTyping typing;
  Path folder;
  FolderMode mode = FolderMode::kCreate;
  // With kReplaceRows: the folder's rows stay, unless a new row has their value in this column.
  std::string merge_key;
  KeyComparison key_comparison;
  FolderFormat format;
  Splitting splitting;
  std::optional<Increment> increment;  // A saved job's.
  bool takes_changes = false;          // As in NewRows::Open().
};

struct FolderSummary {
  CommitSummary written;  // Its rows are those taken from the source.
  std::optional<std::string> bookmark;
};

// All or nothing, the job's bookmark included.
FolderSummary ImportToFolder(Warehouse& warehouse, const FolderImport& request);

}  // namespace forage
