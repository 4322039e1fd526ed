#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "types/row_set.h"
#include "warehouse/acid/acid_files.h"

namespace forage {

// The rows of one folder's ORC files, less those that are deleted or not committed. It holds the
// ids of the deleted rows as compressed bitmaps. Safe from any thread.
class AcidRows : public std::enable_shared_from_this<AcidRows> {
 public:
  // Reads all the deletes. The arguments must outlive it.
  AcidRows(FileSystem& files, const AcidFiles& listed, const CommittedIds& writes);

  // Refuses Hive 2's updates and deletes, which would otherwise be met only after their old rows.
  void CheckDeltas() const;

  // `index` is a position in AcidFiles::inserts. The reader keeps this object alive.
  std::unique_ptr<BatchReader> Open(std::size_t index, FileRead read);

 private:
  // The write that inserted some rows, and their bucket together with their statement.
  using RowGroupId = std::pair<std::int64_t, std::int64_t>;
  using DeletedRows = std::map<RowGroupId, RowSet>;

  DeletedRows ReadDeletes(const AcidFile& file) const;
  void DropUncommitted(const AcidFile& file, const OrcEvents& events, RowMask& marks) const;
  void DropDeleted(const OrcEvents& events, RowMask& marks) const;
  void DropDeletedPlainRows(std::size_t index, std::int64_t first_position, RowMask& marks);
  std::int64_t FirstRowId(std::size_t index);

  FileSystem& files_;
  const AcidFiles& listed_;
  const CommittedIds& writes_;
  DeletedRows deleted_;
  std::mutex mutex_;
  std::map<std::size_t, std::int64_t> first_row_ids_;  // Of plain files, as far as they are known.
};

}  // namespace forage
