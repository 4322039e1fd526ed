#pragma once

#include <functional>
#include <set>

#include "formats/merge/file_merger.h"
#include "types/row_set.h"
#include "warehouse/rewrite/held_rows.h"
#include "warehouse/table_sink.h"

namespace forage {

// What a write takes out of a table.
struct Removal {
  std::set<std::size_t> partitions;  // Those that lose all their rows, by position.
  std::vector<HeldFile> files;       // Files of other partitions that lose some or all.
  std::int64_t replaced_rows = 0;
  std::int64_t deleted_rows = 0;
};

struct Rewrite {
  Removal removal;
  // The rows that stay, of one of the removal's files. It is called from several threads.
  std::function<FileRows(const HeldFile&)> survivors;
  // Files that lose all their rows and are not read, with the number of those rows.
  std::vector<std::pair<HeldFile, std::int64_t>> dropped_files;
  // Every file is written anew in the table's new columns.
  bool converts_all = false;
  // Changes the rows of those files. May be empty.
  std::function<Batch(const Batch&)> complete;
  std::string progress_label;
};

struct RewriteSummary {
  std::int64_t files = 0;        // Those that were replaced one by one.
  std::int64_t freed_bytes = 0;  // Their size, less that of their copies.
};

// Has the sink take out what the removal names. A file that loses rows is replaced by a copy of the
// stored values of its other rows. Where rows must be converted instead, it refuses to lose a value
// that the table does not show.
RewriteSummary RewriteFiles(const ChangingTable& table, const Rewrite& rewrite,
                            Transaction& transaction, TableSink& sink);

std::int64_t CountRows(const ChangingTable& table, const HeldFile& file);
// All of the file's rows but those at these positions.
FileRows SurvivorsWithout(const ChangingTable& table, const HeldFile& file, const RowSet& removed);
Error ChangedMeanwhile(const std::string& file);

}  // namespace forage
