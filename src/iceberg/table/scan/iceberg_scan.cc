#include "iceberg/table/scan/iceberg_scan.h"

#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <utility>

#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "engine/pinned_files.h"
#include "formats/read/text_repair.h"
#include "iceberg/table/scan/deletes.h"
#include "iceberg/table/scan/direct_select.h"
#include "iceberg/table/scan/file_rows.h"
#include "iceberg/table/scan/metadata_tables.h"
#include "iceberg/table/write/table_update.h"
#include "types/arrow_form.h"
#include "warehouse/direct_read.h"

namespace forage::iceberg {
namespace {

constexpr std::int64_t kScanSplitBytes = 16 << 20;

// Gives a split's columns in the wanted order, with the file's name among them.
class SplitReader : public BatchReader {
 public:
  // `sources` has each column's place in the rows, or nothing for the name.
  SplitReader(std::unique_ptr<BatchReader> rows, std::vector<std::optional<int>> sources,
              const Schema& schema, std::string_view file_name)
      : rows_(std::move(rows)),
        sources_(std::move(sources)),
        schema_(ArrowSchemaOf(schema)),
        file_name_(TextRepair(nullptr).AsUtf8(file_name)) {}

  Batch Next() override {
    const Batch batch = rows_->Next();
    if (!batch) return nullptr;
    arrow::ArrayDataVector columns;
    for (const std::optional<int>& source : sources_) {
      columns.push_back(source ? batch->column_data(*source) : Names(batch->num_rows()));
    }
    return arrow::RecordBatch::Make(schema_, batch->num_rows(), std::move(columns));
  }

 private:
  std::shared_ptr<arrow::ArrayData> Names(std::int64_t count) {
    if (!names_ || names_->length < count) {
      ColumnBuilder column({TypeKind::kString});
      for (std::int64_t row = 0; row < count; ++row) column.AppendBytes(file_name_);
      names_ = column.Finish();
    }
    return names_->Slice(0, count);
  }

  std::unique_ptr<BatchReader> rows_;
  std::vector<std::optional<int>> sources_;
  std::shared_ptr<arrow::Schema> schema_;
  std::string file_name_;
  std::shared_ptr<arrow::ArrayData> names_;
};

// The catalog remembers a metadata file's columns, and the engine trusts their types.
void CheckSameColumns(const Table& table, const TableSchema& schema) {
  if (std::ranges::equal(table.columns, ToHiveSchema(schema), {}, &Column::type, &Column::type))
    return;
  throw Error({.place = MetadataLocationOf(table),
               .cause = "the file's columns have changed since the catalog read it",
               .fix = "put it back as it was; a change needs a new metadata file"});
}

class IcebergScan : public StoreScan {
 public:
  IcebergScan(const Settings& settings, const FileIo& io, TableState state, hiveql::QueryScan scan)
      : io_(io),
        state_(std::move(state)),
        scan_(std::move(scan)),
        timezone_(settings.timezone),
        spill_parent_(engine::SpillParent(settings)),
        reader_(io, *state_.metadata, *state_.schema, timezone_) {
    for (const std::size_t column : scan_.used_columns)
      CheckReadable(state_.schema->fields.at(column));
    std::optional<FileFilter> filter;
    if (state_.snapshot != nullptr && !scan_.row_predicate.KnowsNothing()) {
      filter.emplace(settings, *state_.metadata, *state_.schema, scan_);
    }
    plan_ =
        PlanScan(io, *state_.metadata, state_.snapshot, {.filter = filter ? &*filter : nullptr});
    for (const FileTask& task : plan_.tasks) AddSplits(task);
  }

  std::size_t SplitCount() const override { return splits_.size(); }

  std::unique_ptr<BatchReader> OpenSplit(std::size_t index,
                                         const std::vector<std::size_t>& columns) override {
    const auto& [task, begin_byte, end_byte] = splits_[index];
    RowRead read{.begin_byte = begin_byte, .end_byte = end_byte};
    const std::size_t used = scan_.used_columns.size();
    const auto field_count =
        std::ranges::count_if(columns, [&](auto column) { return column < used; });
    std::vector<std::optional<int>> sources;
    Schema schema;
    for (const std::size_t column : columns) {
      if (column < used) {
        sources.emplace_back(read.field_ids.size());
        read.field_ids.push_back(state_.schema->fields[scan_.used_columns[column]].id);
        schema.push_back(scan_.table.columns[scan_.used_columns[column]]);
      } else if (column == used && scan_.uses_file_name) {
        sources.emplace_back();
        schema.push_back({"file", {TypeKind::kString}});
      } else {
        read.adds_positions = true;
        sources.emplace_back(field_count);
        schema.push_back({"position", {TypeKind::kBigInt}});
      }
    }
    return std::make_unique<SplitReader>(reader_.Open(*task, std::move(read)), std::move(sources),
                                         schema, task->file.path);
  }

  const DirectRead* PlanDirectRead() override {
    if (!std::exchange(has_planned_direct_read_, true)) direct_read_ = NewDirectRead();
    return direct_read_ ? &*direct_read_ : nullptr;
  }

  std::optional<std::int64_t> SizeBytes() const override { return size_bytes_; }
  std::optional<std::int64_t> EstimatedRows() const override { return row_count_; }

  std::string Description() const override {
    std::set<const DeleteFile*> deletes;
    for (const FileTask& task : plan_.tasks) {
      for (const auto& file : task.deletes) deletes.insert(file.get());
    }
    std::string text =
        fmt::format("{}, {}", Counted(std::ssize(plan_.tasks), "file"), HumanBytes(size_bytes_));
    if (!deletes.empty()) text += ", " + Counted(std::ssize(deletes), "delete file");
    return fmt::format("{}, {} skipped", text, Counted(plan_.skipped_files, "file"));
  }

  std::vector<std::string> Notes() const override {
    if (!reader_.MetInvalidText()) return {};
    return {fmt::format("{} holds text that is not UTF-8, which was read as {}",
                        ShownName(scan_.table.name), kReplacementCharacter)};
  }

 private:
  struct Split {
    const FileTask* task;
    std::int64_t begin_byte;
    std::int64_t end_byte;
  };

  struct DeletedRows {
    const FileTask* task = nullptr;
    std::mutex mutex;
    std::optional<RowSet> rows;
  };

  void AddSplits(const FileTask& task) {
    constexpr std::int64_t kFileSplitsMax = 4096;
    CheckIsParquet(task.file);
    const std::int64_t size =
        std::clamp<std::int64_t>(task.file.size_bytes, 0, std::int64_t{1} << 42);
    size_bytes_ += size;
    row_count_ += std::clamp<std::int64_t>(task.file.rows, 0, std::int64_t{1} << 42);
    const std::int64_t step = std::max(kScanSplitBytes, size / kFileSplitsMax);
    std::int64_t begin = 0;
    for (; begin + step < size; begin += step) splits_.push_back({&task, begin, begin + step});
    splits_.push_back({&task, begin, RowRead().end_byte});
  }

  std::optional<DirectRead> NewDirectRead() {
    const FieldBinder binder(*state_.metadata);
    const auto needs_file = [&](const FileTask& task) {
      return std::ranges::any_of(scan_.used_columns, [&](std::size_t column) {
        return binder.IdentityValue(state_.schema->fields[column], task.file) == nullptr;
      });
    };
    // Where the manifests hold all the values, the splits open no file.
    if (std::ranges::none_of(plan_.tasks, needs_file)) return std::nullopt;
    DirectRead read{.filter_name = scan_.relation + "_keeps"};
    DirectRequest request{scan_, *state_.schema,  binder, timezone_, plan_.tasks,
                          {},    read.filter_name};
    for (const FileTask& task : plan_.tasks) {
      const Path path = io_.Resolve(task.file.path);
      if (!io_.files().IsOnMachine(path)) return std::nullopt;
      read.files.push_back({{path, false, task.file.size_bytes}, FileFormat::kParquet, nullptr});
    }
    // DROP and the expiry of snapshots take files away from under a running query.
    auto pins =
        std::make_shared<engine::PinnedFiles>(io_.files(), read.files.size(), spill_parent_);
    for (const ScanFile& file : read.files) {
      std::optional<std::string> name = pins->Pin(file.info.path);
      if (!name) return std::nullopt;
      request.machine_paths.push_back(*std::move(name));
    }
    std::optional<DirectSelect> select = SelectDirectly(request);
    if (!select) return std::nullopt;
    read.with_own_name = [pins](std::string text) { return pins->WithOwnName(std::move(text)); };
    read.select = std::move(select->sql);
    read.stored_columns = std::move(select->stored_columns);
    deleted_ = std::vector<DeletedRows>(select->filtered_tasks.size());
    for (std::size_t i = 0; i < deleted_.size(); ++i)
      deleted_[i].task = &plan_.tasks[select->filtered_tasks[i]];
    read.filter = [this](std::size_t file, auto positions, std::uint8_t* marks) {
      MarkMembers(DeletedIn(deleted_.at(file)), positions, 0, marks);
    };
    return read;
  }

  const RowSet& DeletedIn(DeletedRows& file) const {
    const std::lock_guard lock(file.mutex);
    if (!file.rows) file.rows = reader_.AllDeletedPositions(*file.task);
    return *file.rows;
  }

  FileIo io_;
  TableState state_;
  hiveql::QueryScan scan_;
  std::string timezone_;
  std::filesystem::path spill_parent_;
  TableReader reader_;
  ScanPlan plan_;
  std::vector<Split> splits_;
  std::int64_t size_bytes_ = 0;
  std::int64_t row_count_ = 0;
  bool has_planned_direct_read_ = false;
  std::optional<DirectRead> direct_read_;
  std::vector<DeletedRows> deleted_;  // By the direct read's numbers.
};

}  // namespace

std::unique_ptr<StoreScan> OpenIcebergScan(const Settings& settings, FileSystem& files,
                                           Catalog& catalog, const hiveql::QueryScan& scan) {
  const FileIo io = FileIoOf(files, catalog);
  TableState state(io, scan.table);
  if (!state.metadata_table.empty()) return OpenMetadataTable(settings, io, state, scan);
  CheckSameColumns(scan.table, *state.schema);
  return std::make_unique<IcebergScan>(settings, io, std::move(state), scan);
}

}  // namespace forage::iceberg
