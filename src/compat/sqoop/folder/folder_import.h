#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "compat/sqoop/folder/merge.h"
#include "compat/sqoop/folder/sqoop_avro.h"
#include "compat/sqoop/folder/sqoop_values.h"
#include "connectors/interface/output.h"
#include "connectors/mysql/read_request.h"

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
  mysql::Selection selection;  // The source's, by which a rerun is known.
  Path folder;
  FolderMode mode = FolderMode::kCreate;
  // With kReplaceRows: the folder's rows stay, unless a new row has their value in this column.
  std::string merge_key;
  KeyComparison key_comparison;
  FolderFormat format;
  SqoopAvroRecord avro_record;
  std::filesystem::path schema_folder;  // Gets the .avsc file.
  Splitting splitting;
  bool takes_changes = false;  // As in ReadPlan.
};

// A job's bookmark commits with the files. `typing` is the input's, and gets the folder's types.
std::unique_ptr<Output> NewFolderOutput(FolderImport request, SqoopTyping& typing);

}  // namespace forage
