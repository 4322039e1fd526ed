#pragma once

#include <deque>

#include "iceberg/table/scan/table_reader.h"
#include "transfer/merge/replacement.h"
#include "transfer/table/import_plan.h"

namespace forage {

// The rows that an Iceberg table held when an import began, in the table's new columns.
class IcebergRows {
 public:
  // The table must outlive it.
  explicit IcebergRows(const HeldTable& table);

  // As HeldTable::ListFiles().
  HeldTable::Files ListFiles(const std::string& condition);
  const iceberg::FileTask& task(std::size_t file) const { return tasks_[file]; }

  // One split for each file. The object must outlive it.
  std::unique_ptr<Source> Open(HeldTable::Files files, const std::vector<std::size_t>& columns,
                               const RowSet* only_positions = nullptr) const;

  struct Split {
    RowSet lost;
    bool has_survivors = false;
  };
  // Safe from any thread.
  Split FindLostRows(std::size_t file, Replacement& replacement) const;

  // Refuses a value of these columns that would change if it were read and written anew.
  void CheckMayCopy(std::size_t file, const std::vector<std::size_t>& columns,
                    const RowSet* only_positions) const;
  // Call it once the rows to copy have been read.
  void CheckTextWasValid() const;

 private:
  class FileRows;

  const HeldTable& table_;
  const iceberg::FileIo io_;
  const std::shared_ptr<const iceberg::Metadata> metadata_;
  const iceberg::TableReader reader_;
  const iceberg::TableReader utc_reader_;
  std::deque<iceberg::FileTask> tasks_;
};

}  // namespace forage
