#include "warehouse/acid/acid_scan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/cancellation.h"
#include "warehouse/acid/acid_rows.h"

namespace forage {
namespace {

std::string AcidPlace(const Table& table, const Path& folder) {
  return fmt::format("table {}, {}", ShownName(table.name), folder.ToString());
}

}  // namespace

AcidScan::AcidScan(FileSystem& files, const Table& table, HiveTransactions* transactions)
    : files_(files),
      table_(table),
      transactions_(HasFlag(table, "transactional") ? transactions : nullptr) {
  if (transactions_ == nullptr) return;
  committed_.transactions = transactions_->VisibleTransactions();
  committed_.writes = transactions_->WritesOf(table.name, committed_.transactions);
}

AcidScan::~AcidScan() = default;

std::optional<std::vector<FileInfo>> AcidScan::AddFolder(const Path& location, FileFormat format,
                                                         const std::vector<FileInfo>& listing) {
  if (transactions_ == nullptr && !FindAcidFolder(files_, listing, ExpectsAcidFolders(table_)))
    return std::nullopt;
  std::vector<AcidFolder> folders = AcidFoldersIn(files_, listing);
  if (transactions_ == nullptr) CheckIsCertain(location, listing, folders);
  Location& added = locations_.emplace_back();
  added.path = location;
  added.chosen = ChooseAcidFolders(std::move(folders), committed_);
  added.files = ListAcidFiles(files_, listing, added.chosen);
  if (format != FileFormat::kOrc && !added.files.deletes.empty()) {
    throw Error({.place = AcidPlace(table_, added.files.deletes.front().folder.path),
                 .cause = "only an ORC table can have a transactional (ACID) table's deletes",
                 .fix = "declare the table STORED AS ORC"});
  }
  std::vector<FileInfo> found;
  for (const AcidFile& file : added.files.inserts) {
    if (file.folder.path.IsRoot()) CheckIsOutsideAcidFolders(table_, location, file.info);
    if (format == FileFormat::kOrc) orc_files_[file.info.path] = {&added, found.size()};
    found.push_back(file.info);
  }
  return found;
}

// Only a Metastore knows which writes have committed. But a compaction takes no others, and Hive
// removes its sources only once it has committed itself.
void AcidScan::CheckIsCertain(const Path& location, const std::vector<FileInfo>& listing,
                              const std::vector<AcidFolder>& folders) const {
  const auto is_visible = [](const FileInfo& entry) { return !IsHiddenName(entry.path.Name()); };
  if (HasFlag(table_, kAllCommittedProperty) ||
      (std::ranges::count_if(listing, is_visible) == 1 && folders.front().is_compacted)) {
    return;
  }
  throw Error({.place = AcidPlace(table_, location),
               .cause = "this is the folder of a transactional (ACID) table, and only that table's "
                        "Metastore knows which of its writes have committed",
               .fix = fmt::format("read that table through its Metastore; or, if it had no open or "
                                  "aborted writes, SET TBLPROPERTIES ('{}'='true')",
                                  kAllCommittedProperty)});
}

// The Metastore is asked after the second listing, so it knows every write that is in it.
void AcidScan::CheckListingsWereWhole() {
  if (transactions_ == nullptr) return;
  std::vector<std::pair<std::vector<FileInfo>, std::vector<AcidFolder>>> listings;
  for (const Location& location : locations_) {
    ThrowIfCancelled();
    auto& [listing, folders] = listings.emplace_back();
    listing = files_.List(location.path);
    folders = AcidFoldersIn(files_, listing);
  }
  CommittedWrites present = {.transactions = transactions_->PresentTransactions()};
  present.writes = transactions_->WritesOf(table_.name, present.transactions);
  for (std::size_t i = 0; i < listings.size(); ++i) {
    CheckListingWasWhole(locations_[i], listings[i].first, listings[i].second, present);
  }
}

// Hive's cleaner removes only what a committed folder has superseded. So it has not begun unless a
// reader of the present would take some write of ours from a folder that we did not choose.
void AcidScan::CheckListingWasWhole(const Location& location, const std::vector<FileInfo>& listing,
                                    const std::vector<AcidFolder>& folders,
                                    const CommittedWrites& present) const {
  std::set<Path> chosen;
  for (const AcidFolder& folder : location.chosen) chosen.insert(folder.path);
  for (const AcidFolder& folder : ChooseAcidFolders(folders, present)) {
    const bool holds_ours =
        folder.kind == AcidFolder::Kind::kBase ||
        committed_.writes.ContainsAny(std::max(folder.first_write, folder.superseded_up_to + 1),
                                      folder.last_write);
    if (holds_ours && !chosen.contains(folder.path)) throw RemovedByHive(location.path);
  }
  // DROP and TRUNCATE leave no such folder.
  for (const FileInfo& entry : listing) chosen.erase(entry.path);
  if (!chosen.empty()) throw RemovedByHive(*chosen.begin());
  for (const AcidFolder& folder : folders) {
    if (folder.is_compacted && folder.last_write > present.writes.highest) {
      throw Error({.place = AcidPlace(table_, folder.path),
                   .cause = "the Metastore knows nothing of the writes in this folder",
                   .fix = "if it was copied from another table, read it as an external table"});
    }
  }
}

std::unique_ptr<BatchReader> AcidScan::Open(const FileRead& read) {
  const auto found = orc_files_.find(read.path);
  if (found == orc_files_.end()) return nullptr;
  const auto [location, index] = found->second;
  std::shared_ptr<AcidRows> rows;
  {
    const std::lock_guard lock(location->mutex);
    rows = location->rows.lock();
    if (!rows) {
      rows = std::make_shared<AcidRows>(files_, location->files, committed_.writes);
      if (transactions_ == nullptr) rows->CheckDeltas();  // A copy may be of any version.
      location->rows = rows;
    }
  }
  {
    const std::lock_guard lock(mutex_);
    last_rows_ = rows;
  }
  return rows->Open(index, read);
}

std::string AcidScan::Version() const {
  if (locations_.empty()) return "";
  const auto& [highest, open, aborted] = committed_.writes;
  std::string version = fmt::format("{} {} {}", highest, open, aborted);
  for (const Location& location : locations_) {
    for (const AcidFile& file : location.files.deletes) version += file.info.path.ToString();
  }
  return version;
}

void CheckIsOutsideAcidFolders(const Table& table, const Path& location, const FileInfo& file) {
  for (Path folder = file.path.Parent(); folder != location && location.Contains(folder);
       folder = folder.Parent()) {
    if (!IsAcidFolderName(folder.Name())) continue;
    throw Error(
        {.place = AcidPlace(table, folder),
         .cause = "the folders of a transactional (ACID) table lie deeper than Hive has them",
         .fix = "declare the table's partitions, and add them with MSCK REPAIR TABLE"});
  }
}

}  // namespace forage
