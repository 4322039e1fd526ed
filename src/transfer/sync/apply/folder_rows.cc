#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <ctime>
#include <random>

#include "transfer/sync/apply/stored_rows.h"
#include "types/row_filter.h"
#include "warehouse/partition_rows.h"
#include "warehouse/rewrite/rewrite.h"

namespace forage {
namespace {

// A cluster gives times in seconds, and its clock may differ from ours.
constexpr std::int64_t kSettledSeconds = 60;

// Hive's layout reuses names, so a file is known by more than its path.
std::string StampOf(FileSystem& files, const FileInfo& file) {
  struct stat status = {};
  if (files.IsOnMachine(file.path) && stat(files.MachinePath(file.path).c_str(), &status) == 0) {
    return fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                       status.st_ctim.tv_nsec);
  }
  // A young file could be replaced by one of the same time and size, so it is always read again.
  const bool is_young = file.modified_seconds > std::time(nullptr) - kSettledSeconds;
  std::random_device random;
  return is_young ? fmt::format("{} {}", random(), random())
                  : fmt::format("{} {}", file.size_bytes, file.modified_seconds);
}

class FolderRows : public StoredRows {
 public:
  FolderRows(Warehouse& warehouse, const Table& before, const Table& after)
      : table_{warehouse, before, after, PartitionsOrWhole(warehouse, before)},
        files_(ListHeldFiles(table_)) {}

  std::size_t FileCount() const override { return files_.size(); }
  std::string FileIdentity(std::size_t file) const override {
    const Partition& partition = table_.partitions[files_[file].partition];
    return fmt::format("{} {} {} {}", files_[file].info.path.ToString(),
                       StampOf(table_.warehouse.files(), files_[file].info), partition.values,
                       EffectiveProperties(partition.format, {}));
  }
  std::string ColumnIdentity(std::size_t column) const override {
    const Column own = AllColumns(table_.after)[column];
    return fmt::format("{} {} {}", column, own.name, own.type.ToString());
  }

  void ReadFile(std::size_t file, const std::vector<std::size_t>& columns,
                const Take& take) const override {
    HeldRows(table_, {files_[file]}, columns).ReadInOrder(take);
  }

  void ReadRows(std::size_t file, const RowSet& positions, const std::vector<std::size_t>& columns,
                const Take& take) const override {
    std::uint64_t position = 0;
    ReadFile(file, columns, [&](const Batch& batch) {
      RowMask mask(batch->num_rows());
      for (std::uint8_t& mark : mask) mark = positions.contains(position++) ? 1 : 0;
      if (std::ranges::find(mask, 1) != mask.end()) take(KeepRows(batch, mask));
    });
  }

  Sink& OpenSink(Transaction& transaction, bool removes_all, OnWritten /*on_written*/) override {
    transaction_ = &transaction;
    removes_all_ = removes_all;
    return sink_.emplace(
        table_.warehouse, transaction,
        TableWrite{.table = table_.after,
                   .replace = removes_all ? Replace::kWholeTable : Replace::kListedPartitions,
                   .refuses_null_lookalikes = true,
                   .refuses_unlisted_files = true,
                   .keeps_bookmark = true});
  }

  void Stage(const RowsByFile& removed) override {
    std::map<Path, const RowSet*> positions;
    Rewrite rewrite{.converts_all = !removes_all_ && ChangesOldColumns()};
    for (const auto& [file, rows] : removed) {
      rewrite.removal.files.push_back(files_[file]);
      positions[files_[file].info.path] = &rows;
    }
    rewrite.survivors = [&](const HeldFile& file) {
      return SurvivorsWithout(table_, file, *positions.at(file.info.path));
    };
    RewriteFiles(table_, rewrite, *transaction_, sink_.value());
    sink_->Stage();
    sink_.reset();
  }

 private:
  bool ChangesOldColumns() const {
    const Schema& before = table_.before.columns;
    return !std::equal(before.begin(), before.end(), table_.after.columns.begin(),
                       [](const Column& old, const Column& now) {
                         return old.name == now.name && old.type == now.type;
                       });
  }

  const ChangingTable table_;
  const std::vector<HeldFile> files_;
  Transaction* transaction_ = nullptr;
  bool removes_all_ = false;
  std::optional<TableSink> sink_;
};

}  // namespace

std::unique_ptr<StoredRows> OpenFolderRows(Warehouse& warehouse, const Table& before,
                                           const Table& after) {
  return std::make_unique<FolderRows>(warehouse, before, after);
}

}  // namespace forage
