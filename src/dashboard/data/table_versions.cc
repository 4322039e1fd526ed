#include "dashboard/data/table_versions.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "catalog/documents.h"
#include "catalog/iceberg_table.h"
#include "commit/snapshot_files.h"
#include "dashboard/data/file_stamp.h"
#include "iceberg/table/write/table_update.h"
#include "warehouse/table_scan.h"

namespace forage::dashboard {
namespace {

// Unlike FileStamp(), this stays the same when a query makes a hard link to the file.
std::uint64_t DataFileStamp(FileSystem& files, const FileInfo& file) {
  struct stat status = {};
  if (files.IsOnMachine(file.path))
    WithMachinePath(files, file.path,
                    [&](const std::string& name) { stat(name.c_str(), &status); });
  return StableHash(
      fmt::format("{} {} {}", file.size_bytes, status.st_ino, status.st_mtim.tv_nsec));
}

}  // namespace

TableVersion VersionOf(Warehouse& warehouse, const Table& table) {
  std::string facts = DocumentText(table);
  if (IsIceberg(table)) {
    const std::string location = MetadataLocationOf(table);
    const auto metadata =
        iceberg::FileIoOf(warehouse.files(), warehouse.catalog()).ReadMetadata(location);
    return {.hash = StableHash(location), .changed_seconds = metadata->last_updated_ms / 1000};
  }
  if (!IsNativeTable(table)) return {.hash = StableHash(facts)};
  TableRead read{.table = table, .partitions = warehouse.catalog().ListPartitions(table.name)};
  for (const Partition& partition : read.partitions) {
    facts += DocumentText(partition);
    facts += DocumentText(*partition.columns.get());
  }
  read.transactions = warehouse.catalog().Transactions();
  TableVersion version;
  const TableScan scan(warehouse.files(), std::move(read));
  facts += scan.AcidVersion();
  for (const ScanFile& file : scan.files()) {
    facts += std::to_string(DataFileStamp(warehouse.files(), file.info));
    facts += fmt::format("{}{}", file.info.path.ToString(), file.info.modified_seconds);
    version.changed_seconds = std::max(version.changed_seconds, file.info.modified_seconds);
  }
  version.hash = StableHash(facts);
  return version;
}

TableWatch::TableWatch(const Settings& settings)
    : warehouse_(settings),
      journal_(warehouse_.files().MachinePath(JournalEntry::Folder(warehouse_.store()))) {}

std::uint64_t TableWatch::JournalStamp() const { return FileStamp(journal_); }

bool TableWatch::AreCurrent(const std::map<TableName, TableVersion>& tables) {
  if (tables.empty()) return true;
  const std::uint64_t journal_stamp = JournalStamp();
  return std::ranges::all_of(tables, [&](const auto& entry) {
    const TableName& name = entry.first;
    Look look;
    const auto is_confirmed = [&] {
      const std::lock_guard lock(looks_mutex_);
      look = looks_[name];
      return look.hash == entry.second.hash && look.journal_stamp == journal_stamp &&
             std::chrono::steady_clock::now() < look.good_until;
    };
    if (is_confirmed()) return true;
    const std::lock_guard looking(warehouse_mutex_);
    if (is_confirmed()) return true;
    look = LookAt(name, look, journal_stamp);
    const std::lock_guard lock(looks_mutex_);
    looks_[name] = look;
    return look.hash == entry.second.hash;
  });
}

// It takes no lock: a table in the middle of a commit just looks changed.
TableWatch::Look TableWatch::LookAt(const TableName& name, const Look& before,
                                    std::uint64_t journal_stamp) {
  using std::chrono::milliseconds;
  // A commit's next step may follow within the tick that gave a new stamp.
  const milliseconds trust(before.journal_stamp == journal_stamp ? 3000 : 20);
  Look look{.journal_stamp = journal_stamp, .good_until = std::chrono::steady_clock::now() + trust};
  try {
    if (const auto table = warehouse_.catalog().FindTable(name))
      look.hash = VersionOf(warehouse_, *table).hash;
  } catch (const Error&) {
    look.hash = 0;  // The query that follows will say what is wrong.
  }
  return look;
}

}  // namespace forage::dashboard
