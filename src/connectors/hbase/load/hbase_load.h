#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/hbase/cells/mapping.h"
#include "connectors/hbase/client.h"
#include "connectors/hbase/hfile/hfile.h"
#include "types/stream.h"
#include "warehouse/warehouse.h"

namespace forage::hbase {

// Which of the rows that share a key is loaded. All but kRefuse read the source in its order.
enum class DuplicateRule {
  kRefuse,
  kFirst,
  kLast,
  // By HBaseLoad::rank_type's column. NULL loses, and of equal rows the last wins.
  kGreatest,
  kLeast,
};

struct HBaseTarget {
  std::string server;  // hbase://HOST[:PORT], or empty for the setting `hbase`.
  std::string table;   // [NAMESPACE:]NAME
  bool may_create = true;
  bool may_add_family = false;
  Attributes attributes;  // Of a table that has to be created.
  // For a table that has to be created: its split keys, or else how many equal regions it gets,
  // or else a number that suits the size of the rows.
  std::optional<std::vector<std::string>> split_keys;
  std::optional<int> regions;
  std::optional<Compression> compression;  // By default the family's, or NONE.

  std::optional<Path> only_files;  // Writes the files and split keys here, and calls no HBase.
  std::optional<Path> staging;     // Where the files wait, in place of the usual folder.
};

struct HBaseLoad {
  HBaseTarget target;
  ColumnMapping mapping;  // Its schema is that of the batches.
  DuplicateRule duplicates = DuplicateRule::kRefuse;
  // With kGreatest and kLeast, batches have one more column, the last, of this type.
  HiveType rank_type;
  // A NULL deletes the older value of its cell, where it would leave it.
  bool deletes_null_cells = false;
  // With that, a row of only NULLs deletes its cells too. Otherwise it is an empty row.
  bool deletes_null_rows = true;
  // A row whose values are all NULL has no cell, and HBase cannot hold it. This leaves it out, with
  // a note, where it would be an error.
  bool skips_empty_rows = false;
  // The fixes that these two errors name, in the words of the user's command.
  std::string duplicates_fix = "make the key unique, or keep one row of each key";
  std::string empty_row_fix = "leave such rows out, or give them a value with coalesce()";

  bool shows_progress = false;

  // Whether the rows must come in the source's order.
  bool NeedsOrder() const { return duplicates != DuplicateRule::kRefuse; }
};

struct HBaseSummary {
  std::string target;  // The table's URL, or the folder.
  std::int64_t rows = 0;
  std::int64_t dropped_rows = 0;  // Duplicates that lost, and empty rows.
  std::int64_t cells = 0;
  std::int64_t files = 0;
  std::int64_t bytes = 0;
  std::vector<std::string> split_keys;
  std::vector<std::int64_t> region_rows;
  bool created_table = false;
  std::vector<std::string> notes;
};

// Sorts rows, which may come in any order, into HFiles. Destroying it before Commit() discards
// them.
class HBaseSink : public Sink {
 public:
  HBaseSink(Warehouse& warehouse, HBaseLoad load);
  ~HBaseSink() override;

  std::unique_ptr<BatchWriter> NewWriter() override;
  // Writes the files, and changes nothing. The summary lacks only what Commit() finds out.
  const HBaseSummary& Prepare();
  // Creates what is missing, and has HBase adopt the files. Throws CommitUnknown if only some may
  // have been adopted, and keeps the rest; any other Error means no row changed.
  HBaseSummary Commit();

 private:
  class State;
  std::unique_ptr<State> state_;
};

// Hands over the files that a load has kept, or that it wrote for `only_files`.
HBaseSummary AdoptHFiles(Warehouse& warehouse, const Path& folder, const HBaseTarget& target);

}  // namespace forage::hbase
