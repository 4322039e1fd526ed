#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "warehouse/acid/acid_files.h"

namespace forage {

class AcidRows;

// The part of a table's scan that reads the folders of Hive's transactional (ACID) tables.
class AcidScan {
 public:
  // `transactions` are the catalog's, and may be null. All three must outlive the scan.
  AcidScan(FileSystem& files, const Table& table, HiveTransactions* transactions);
  ~AcidScan();

  // The files with the committed rows of a table's or a partition's folder, whose entries are in
  // `listing`. Nothing if it is an ordinary folder.
  std::optional<std::vector<FileInfo>> AddFolder(const Path& location, FileFormat format,
                                                 const std::vector<FileInfo>& listing);
  bool HasFolders() const { return !locations_.empty(); }
  // Call it after the last AddFolder(). It throws if Hive may have removed files before they were
  // listed. From then on, a removal makes the reading of that file fail.
  void CheckListingsWereWhole();

  // Null if the file is to be read as it is. Safe from any thread.
  std::unique_ptr<BatchReader> Open(const FileRead& read);

  // Changes with the rows, even where the files that AddFolder() gave stay the same.
  std::string Version() const;

 private:
  struct Location {
    Path path;
    std::vector<AcidFolder> chosen;
    AcidFiles files;
    std::mutex mutex;
    std::weak_ptr<AcidRows> rows;  // While some reader needs its deletes.
  };

  void CheckIsCertain(const Path& location, const std::vector<FileInfo>& listing,
                      const std::vector<AcidFolder>& folders) const;
  void CheckListingWasWhole(const Location& location, const std::vector<FileInfo>& listing,
                            const std::vector<AcidFolder>& folders,
                            const CommittedWrites& present) const;

  FileSystem& files_;
  const Table& table_;
  HiveTransactions* transactions_;  // Null unless the table is a Metastore's transactional one.
  CommittedWrites committed_;
  std::deque<Location> locations_;
  std::map<Path, std::pair<Location*, std::size_t>> orc_files_;
  std::mutex mutex_;
  std::shared_ptr<AcidRows> last_rows_;  // The next split is likely to be of the same folder.
};

// Refuses such folders deeper below an ordinary one, where they cannot be told to be the table's.
void CheckIsOutsideAcidFolders(const Table& table, const Path& location, const FileInfo& file);

}  // namespace forage
