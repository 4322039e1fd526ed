#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/format/file_io.h"
#include "warehouse/folder_guard.h"

namespace forage::iceberg {

// Finds and deletes the files that a table no longer needs. Nothing makes such a file needed again,
// so this takes no lock on the table.
class GarbageCollector {
 public:
  // `table` names the metadata whose files must stay.
  GarbageCollector(Warehouse& warehouse, const Table& table);

  const Metadata& metadata() const { return *metadata_; }

  // These three add candidates.

  // The files of the snapshots that `earlier` had, and the table has no longer.
  void AddExpired(const Metadata& earlier);
  // The files in the folders `data` and `metadata` that were last changed before the time. No
  // running writer of forage's may have begun before it.
  void AddOlderThan(std::int64_t seconds);
  void Add(const Path& file);

  // The candidates that the table does not reach, among which may be other tables' files.
  std::vector<Path> Unreached();
  // The metadata log then keeps no file from being deleted.
  void GiveUpOldMetadata() { keeps_old_metadata_ = false; }
  void Spare(const Path& file);

  struct Outcome {
    std::int64_t deleted = 0;
    // Unreached files that stay, since they lie outside the table's folder or inside another's.
    std::vector<Path> not_ours;
  };
  // Deletes those that are the table's own. A running query of forage's keeps what it needs.
  Outcome Collect();

  // Throws if the folder holds the metadata of another table, or of this one in another catalog.
  void CheckFolderIsNotShared() const;

 private:
  Path RealName(const Path& file);
  void AddFolder(const Path& folder, std::int64_t seconds);
  void DropReached();
  void Delete(const std::vector<Path>& files) const;

  Warehouse& warehouse_;
  const Table table_;
  const FileIo io_;
  const std::shared_ptr<const Metadata> metadata_;
  const Path location_;
  std::map<Path, Path> candidates_;  // By their real names, since a file may have several.
  std::map<Path, Path> real_folders_;
  bool keeps_old_metadata_ = true;
  bool are_all_unreached_ = true;
};

// The age at which a file that no snapshot names can no longer be an unfinished write's.
std::int64_t OrphanAgeMillis(const Metadata& metadata);

// Whether it is the folder of one of forage's commits.
bool IsCommitFolder(const Path& folder);

}  // namespace forage::iceberg
