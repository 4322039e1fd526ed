#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "iceberg/format/file_io.h"
#include "iceberg/table/write/definition.h"
#include "iceberg/table/write/snapshot_change.h"
#include "warehouse/warehouse.h"

namespace forage::iceberg {

// Below `data` and `metadata`, for the first files of a table that was a Hive table.
inline constexpr const char* kConvertedFolder = "_converted";

// All that one transaction does to one Iceberg table: one swap of its metadata, with at most one
// new snapshot. If another program commits first, the update is made again on top of that commit
// where that is safe. Otherwise Transaction::Commit() throws CommitConflict, and nothing changes.
class TableUpdate : public PendingSwap {
 public:
  // The transaction's update of the table, which the first call begins from the metadata that
  // `table` names. A table that names none is created, with the definition that it has.
  static TableUpdate& Of(Warehouse& warehouse, Transaction& transaction, const Table& table);

  TableUpdate(Warehouse& warehouse, Transaction& transaction, const Table& table);

  // Forgets all changes so far, and begins again from this table.
  void Restart(const Table& table);

  const FileIo& io() const { return io_; }
  Transaction& transaction() const { return transaction_; }
  // With the changes of Define() and Edit() so far. Its current snapshot is the one to read.
  const Metadata& metadata() const { return metadata_; }

  // Gives the table these columns, this partitioning and these properties.
  void Define(const Table& table, const DefinitionChange& change = {});
  // Any other change of the metadata, such as a tag. It is called now, and again after a conflict,
  // when it may throw CommitConflict.
  void Edit(std::function<void(Metadata&)> edit);

  // A new name in a folder that goes away unless the transaction commits. The caller syncs the
  // file. Safe from any thread.
  Path NewFile(std::string_view suffix);
  void Sync(const std::vector<DataFile>& files) const;

  // These make the new snapshot. They refuse a table of another format than 2.

  // The caller may fill in more of it.
  SnapshotChange& change();
  void AddFiles(std::vector<DataFile> files);
  // Rows of a data file that is live in metadata(), by its path there. They must not be deleted
  // already. Safe from any thread.
  void DeleteRows(const std::string& data_file, const RowSet& positions);

  // Runs once the commit is durable. `committed` is the new metadata.
  void OnCommit(std::function<void(const Metadata& committed)> call);

  std::optional<PutTable> Plan() override;
  void Committed() override;
  void Discarded() override;

 private:
  Path Folder(const char* property, std::string_view name) const;
  void Rebase();
  void LogBaseMetadata(Metadata& next);

  Warehouse& warehouse_;
  Transaction& transaction_;
  const FileIo io_;
  Table table_;
  std::string base_location_;  // Empty for a new table.
  bool replaces_hive_table_ = false;
  std::shared_ptr<const Metadata> base_;
  Metadata metadata_;
  std::vector<std::function<void(Metadata&)>> edits_;
  std::optional<SnapshotChange> change_;
  std::vector<std::function<void(const Metadata&)>> on_commit_;
  bool has_planned_ = false;
  std::int64_t read_sequence_number_ = 0;
  std::optional<Metadata> planned_;
  std::vector<MetadataLogEntry> superseded_;  // To be removed after the commit.
  std::vector<Path> planned_files_;  // The metadata of the last plan, which a conflict makes void.

  std::mutex mutex_;  // Guards the three below.
  std::optional<Path> data_folder_;
  int file_count_ = 0;
  std::map<std::string, RowSet> deleted_rows_;
};

// The name of the metadata file that follows this one.
std::string NextMetadataName(const std::string& base_location);

// For the tables of this warehouse.
FileIo FileIoOf(FileSystem& files, Catalog& catalog);

}  // namespace forage::iceberg
