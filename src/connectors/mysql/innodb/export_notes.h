#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "connectors/mysql/innodb/table_files.h"
#include "types/stream.h"

// Checks of the .cfg files that FOR EXPORT writes. A .cfg records the table's columns, its indexes
// and its next AUTO_INCREMENT value, but neither a log position nor a time.
namespace forage::innodb {

// Throws unless each file has a .cfg that describes it.
void CheckExportNotes(const TableFiles& table);

// Throws if a file was modified later than its .cfg, by more than copying them takes.
void CheckExportNoteAges(const TableFiles& table);

// Finds rows that were added after the .cfg was written.
class AutoIncrementCheck {
 public:
  // `columns` are those of the batches. The table must have passed CheckExportNotes().
  AutoIncrementCheck(const TableFiles& table, const std::vector<StoredColumn>& columns);

  // Safe from any thread.
  void Check(const Batch& batch) const;

 private:
  std::filesystem::path note_;
  std::optional<std::size_t> index_;  // Empty if there is nothing to check.
  Column column_;
  std::uint64_t last_value_ = 0;
};

}  // namespace forage::innodb
