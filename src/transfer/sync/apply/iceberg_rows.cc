#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <bitset>
#include <unordered_map>

#include "catalog/iceberg_table.h"
#include "iceberg/table/scan/table_reader.h"
#include "iceberg/table/write/data_writer.h"
#include "transfer/sync/apply/stored_rows.h"
#include "warehouse/key_index_folder.h"

namespace forage {
namespace {

// Which rows the position deletes name. They have an index of their own, so that a commit reads
// only the new delete files, and only those parts of the old ones that lie near its rows.
class DeletedRows {
 public:
  DeletedRows(const std::filesystem::path& folder, const SortSpace& space,
              const std::vector<iceberg::FileTask>& tasks, const iceberg::TableReader& reader)
      : tasks_(tasks) {
    std::vector<FileId> ids;
    for (std::size_t task = 0; task < tasks.size(); ++task) {
      for (const auto& deletes : tasks[task].deletes) {
        pairs_.push_back({task, deletes});
        ids.push_back(FileIdOf(fmt::format("{}\n{}", tasks[task].file.path, deletes->path)));
      }
    }
    index_.emplace(folder, space, std::move(ids), [&](std::size_t pair, EntrySorter& sorter) {
      iceberg::FileTask task = tasks[pairs_[pair].task];
      task.deletes = {pairs_[pair].deletes};
      const IndexKey base = BaseKey(pairs_[pair].task);
      std::vector<IndexEntry> entries;
      for (const std::uint64_t position : reader.DeletedPositions(task)) {
        entries.push_back({base + position, AddressOf(pair, 0)});
        if (entries.size() == kChunkRows) sorter.AddAll(std::exchange(entries, {}));
      }
      sorter.AddAll(entries);
    });
  }

  bool Contains(std::uint64_t address) {
    if (address / kChunkRows != last_chunk_number_) {
      last_chunk_number_ = address / kChunkRows;
      if (chunks_.size() == kChunksMax) chunks_.clear();
      const auto [chunk, is_new] = chunks_.try_emplace(last_chunk_number_);
      last_chunk_ = &chunk->second;
      if (is_new) Load(last_chunk_number_ * kChunkRows, *last_chunk_);
    }
    return (*last_chunk_)[address % kChunkRows];
  }

 private:
  static constexpr std::size_t kChunkRows = 4096;
  static constexpr std::size_t kChunksMax = 1 << 16;
  using Chunk = std::bitset<kChunkRows>;

  // What one delete file says of one data file.
  struct Pair {
    std::size_t task;
    std::shared_ptr<const iceberg::DeleteFile> deletes;
  };

  IndexKey BaseKey(std::size_t task) const { return FileIdOf(tasks_[task].file.path) << 64; }

  void Load(std::uint64_t first_address, Chunk& chunk) const {
    const std::size_t task = FileOf(first_address);
    const IndexKey first = BaseKey(task) + PositionOf(first_address);
    FileIndex::Cursor(*index_, first)
        .Find(first, first + kChunkRows - 1, [&](const IndexEntry& entry) {
          if (pairs_[FileOf(entry.value)].task == task)
            chunk.set(static_cast<std::size_t>(entry.key - first));
        });
  }

  const std::vector<iceberg::FileTask>& tasks_;
  std::vector<Pair> pairs_;
  std::optional<FileIndex> index_;
  std::unordered_map<std::uint64_t, Chunk> chunks_;
  std::uint64_t last_chunk_number_ = UINT64_MAX;
  Chunk* last_chunk_ = nullptr;
};

class IcebergRows : public StoredRows {
 public:
  IcebergRows(Warehouse& warehouse, const Table& table, Transaction* transaction, SortSpace space)
      : warehouse_(warehouse),
        table_(table),
        space_(std::move(space)),
        metadata_(transaction != nullptr
                      ? iceberg::TableUpdate::Of(warehouse, *transaction, table).metadata()
                      : *io_.ReadMetadata(MetadataLocationOf(table))) {}

  std::size_t FileCount() const override { return tasks_.size(); }
  std::string FileIdentity(std::size_t file) const override { return tasks_[file].file.path; }
  std::string ColumnIdentity(std::size_t column) const override {
    const iceberg::Field& field = metadata_.schema().fields[column];
    return fmt::format("{} {} {} {}", metadata_.uuid, field.id, field.type.ToString(),
                       field.type.IsInstant() ? timezone_ : "");
  }

  void ReadFile(std::size_t file, const std::vector<std::size_t>& columns,
                const Take& take) const override {
    Read(file, columns, nullptr, take);
  }
  void ReadRows(std::size_t file, const RowSet& positions, const std::vector<std::size_t>& columns,
                const Take& take) const override {
    Read(file, columns, &positions, take);
  }

  bool IsDeleted(std::uint64_t address) override {
    if (tasks_[FileOf(address)].deletes.empty()) return false;
    if (!deleted_) {
      RefuseEqualityDeletes();
      deleted_.emplace(KeyIndexFolder(warehouse_.settings(), table_) / "deletes", space_, tasks_,
                       reader_);
    }
    return deleted_->Contains(address);
  }
  void ForgetIndex() override { deleted_.reset(); }

  Sink& OpenSink(Transaction& transaction, bool removes_all, OnWritten on_written) override {
    update_ = &iceberg::TableUpdate::Of(warehouse_, transaction, table_);
    update_->change().basis = iceberg::SnapshotChange::Basis::kRows;
    update_->change().removes_all |= removes_all;
    // The writer reports such values in another form than they are read in.
    if (std::ranges::any_of(metadata_.schema().fields, [](const iceberg::Field& field) {
          return field.type.IsInstant() || field.type.kind == iceberg::Kind::kTime ||
                 field.type.kind == iceberg::Kind::kUuid;
        })) {
      on_written = nullptr;
    }
    return writer_.emplace(*update_, iceberg::DataWriterOptions{timezone_, std::move(on_written)});
  }

  void Stage(const RowsByFile& removed) override {
    update_->AddFiles(writer_.value().Finish());
    writer_.reset();
    for (const auto& [file, positions] : removed)
      update_->DeleteRows(tasks_[file].file.path, positions);
  }

 private:
  void Read(std::size_t file, const std::vector<std::size_t>& columns, const RowSet* positions,
            const Take& take) const {
    iceberg::RowRead read{.only_positions = positions};
    for (const std::size_t column : columns)
      read.field_ids.push_back(metadata_.schema().fields[column].id);
    iceberg::FileTask task = tasks_[file];
    task.deletes.clear();
    const std::unique_ptr<BatchReader> rows = reader_.Open(task, std::move(read));
    while (const Batch batch = rows->Next()) take(batch);
  }

  void RefuseEqualityDeletes() const {
    for (const iceberg::FileTask& task : tasks_) {
      for (const auto& deletes : task.deletes) {
        if (deletes->content == iceberg::Content::kEqualityDeletes)
          throw MustReload("another program has deleted rows of the copy by their values");
      }
    }
  }

  Warehouse& warehouse_;
  const Table table_;
  const SortSpace space_;
  const std::string timezone_ = warehouse_.settings().timezone;
  const iceberg::FileIo io_ = iceberg::FileIoOf(warehouse_.files(), warehouse_.catalog());
  const iceberg::Metadata metadata_;
  const std::vector<iceberg::FileTask> tasks_ =
      iceberg::PlanScan(io_, metadata_, metadata_.CurrentSnapshot()).tasks;
  const iceberg::TableReader reader_{io_, metadata_, metadata_.schema(), timezone_};
  std::optional<DeletedRows> deleted_;
  iceberg::TableUpdate* update_ = nullptr;
  std::optional<iceberg::DataWriter> writer_;
};

}  // namespace

std::unique_ptr<StoredRows> OpenIcebergRows(Warehouse& warehouse, const Table& table,
                                            Transaction* transaction, const SortSpace& space) {
  return std::make_unique<IcebergRows>(warehouse, table, transaction, space);
}

}  // namespace forage
