#pragma once

#include <functional>

#include "transfer/merge/replacement.h"
#include "warehouse/table_sink.h"

namespace forage {

struct Rewrite {
  Removal removal;
  Replacement* replacement = nullptr;  // Null if the removal has no files.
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

// The rows of the file that stay.
FileRows SurvivorsOf(const ChangingTable& table, const HeldFile& file, Replacement& replacement);

}  // namespace forage
