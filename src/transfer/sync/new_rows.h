#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/mysql/read_request.h"
#include "transfer/sync/bookmark.h"
#include "transfer/sync/increment.h"
#include "warehouse/warehouse.h"

namespace forage {

// Where a saved job's bookmark lies, if it has one yet.
Path JobBookmarkFile(const Store& store, const std::string& job);
// The greatest value taken so far, as MySQL spells it.
std::optional<std::string> BookmarkValue(FileSystem& files, const Path& file);

// The source's rows that no earlier run has taken, whatever they are written to.
class NewRows : public mysql::DescribedSource {
 public:
  // `bookmark` need not exist. With `takes_changes`, a row that was edited comes again even if its
  // value in the increment's column is the same. The transaction must outlive the result, and hold
  // a resource that keeps out other users of the bookmark.
  static std::unique_ptr<NewRows> Open(Warehouse& warehouse, Transaction& transaction,
                                       const mysql::ReadRequest& request,
                                       const Increment& increment, bool takes_changes,
                                       const Path& bookmark);

  // Before the first row: `take` gets the rows that are passed over because an earlier run took
  // them, ahead of the new rows that were read with them.
  virtual void OnKnownRows(std::function<void(const Batch&)> take) = 0;
  // The lowest value that this run reads, but for NULL.
  virtual Position Floor() const = 0;

  // Once all rows are read: refuses a source that no longer matches the bookmark, and finds the
  // place to go on from. StageBookmark() does it if the caller has not.
  virtual void Finish() = 0;
  // Whether a row was new or changed, though not above the bookmark.
  virtual bool HasNewOldRows() const = 0;
  // Has the commit put the new bookmark at `to`, where the old one was. False, and nothing planned,
  // if the bookmark would be the same.
  bool StageBookmark(const Path& to) { return StageBookmark(to, kNotCounted); }
  virtual bool StageBookmark(const Path& to, std::int64_t table_bytes) = 0;
  // After StageBookmark(): as BookmarkValue().
  virtual std::optional<std::string> value() const = 0;

  // The columns that tell a row from all others. Empty if only all of its values do.
  virtual std::vector<std::string> UniqueColumns() const = 0;
};

}  // namespace forage
