#pragma once

#include <optional>
#include <string>

#include "connectors/interface/bookmark.h"
#include "connectors/interface/seen_rows.h"
#include "transfer/merge/held_table.h"

// What an incremental import does about other writers of its table.
namespace forage {

// Refuses a table that its bookmark does not describe: it has rows and no bookmark, or another
// program has emptied it or made it anew.
void CheckTableFitsBookmark(Warehouse& warehouse, const Table& table, const std::string& column);

// Refuses a table that lacks the bookmark's newest rows. It reads the bookmark's column.
void CheckHoldsNewestRows(HeldTable& table, const Bookmark& bookmark);

// The table's rows that an import may meet again, because someone else has put them there.
class HeldRowSkipper {
 public:
  // Rows are compared in the columns that `compared` has. The import reads from `floor` on.
  HeldRowSkipper(HeldTable& table, const Schema& compared, const std::string& column,
                 CursorKind kind, Position floor);

  // Those of the rows that the table lacks. Each of its rows accounts for one. Safe from any
  // thread.
  Batch Skip(const Batch& batch);

 private:
  Schema columns_;
  std::vector<std::size_t> compared_;
  SeenRows held_;
};

}  // namespace forage
