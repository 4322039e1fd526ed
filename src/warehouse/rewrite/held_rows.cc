#include "warehouse/rewrite/held_rows.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <numeric>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/parallel.h"
#include "types/arrow_form.h"
#include "types/column_builder.h"
#include "types/column_view.h"
#include "types/nested_conversion.h"
#include "types/row_filter.h"
#include "warehouse/partition_rows.h"

namespace forage {

std::vector<HeldFile> ListHeldFiles(const ChangingTable& table,
                                    const std::vector<std::size_t>& partitions) {
  std::vector<HeldFile> files;
  for (const std::size_t partition : partitions) {
    const TableScan scan(table.warehouse.files(), PartitionRead(table.warehouse, table.before,
                                                                table.partitions[partition], {}));
    if (!scan.AcidVersion().empty()) {
      throw Error(
          {.place = table.partitions[partition].location.ToString(),
           .cause = "changing the rows in a transactional (ACID) table's folders is not supported",
           .fix = "copy them with CREATE TABLE ... AS SELECT, and change the copy"});
    }
    for (const ScanFile& file : scan.files()) files.push_back({file.info, partition});
  }
  return files;
}

std::vector<HeldFile> ListHeldFiles(const ChangingTable& table) {
  return ListHeldFiles(table, AllPositions(table.partitions.size()));
}

Partition PartitionOfFile(const ChangingTable& table, const HeldFile& file) {
  Partition partition = table.partitions[file.partition];
  partition.location = file.info.path;
  return partition;
}

class HeldRows::Reader : public BatchReader {
 public:
  Reader(HeldRows& rows, const Split& split)
      : rows_(rows), file_(split.file), reader_(rows.scans_[file_]->OpenSplit(split.index)) {}

  Batch Next() override {
    const Batch batch = reader_->Next();
    if (!batch) return nullptr;
    rows_.rows_read_[file_] += batch->num_rows();
    return WithNullPartitions(rows_.WithNewTypes(batch), rows_.schema_, rows_.partition_columns_);
  }

 private:
  HeldRows& rows_;
  std::size_t file_;
  std::unique_ptr<BatchReader> reader_;
};

HeldRows::HeldRows(const ChangingTable& table, const std::vector<HeldFile>& files,
                   const std::vector<std::size_t>& columns)
    : rows_read_(files.size()) {
  const Schema before = AllColumns(table.before);
  const Schema after = AllColumns(table.after);
  const std::size_t added = after.size() - before.size();
  std::vector<std::string> names;
  for (const std::size_t column : columns) {
    schema_.push_back(after[column]);
    const bool is_partition = column >= table.after.columns.size();
    if (is_partition) partition_columns_.push_back(schema_.size() - 1);
    stored_types_.emplace_back();
    if (table.IsAdded(column)) continue;
    const Column& old = before[is_partition ? column - added : column];
    names.push_back(old.name);
    stored_types_.back() = old.type;
  }
  for (const HeldFile& file : files) {
    const TableScan& scan = *scans_.emplace_back(std::make_unique<TableScan>(
        table.warehouse.files(),
        PartitionRead(table.warehouse, table.before, PartitionOfFile(table, file), names)));
    for (std::size_t i = 0; i < scan.SplitCount(); ++i) splits_.push_back({scans_.size() - 1, i});
  }
}

Batch HeldRows::WithNewTypes(const Batch& stored) const {
  const std::int64_t rows = stored->num_rows();
  arrow::ArrayDataVector columns;
  int next_stored = 0;
  for (std::size_t i = 0; i < schema_.size(); ++i) {
    const std::optional<HiveType>& type = stored_types_[i];
    if (!type) {
      ColumnBuilder nulls(schema_[i].type);
      while (nulls.size() < rows) nulls.AppendNull();
      columns.push_back(nulls.Finish());
      continue;
    }
    const auto& values = stored->column_data(next_stored++);
    columns.push_back(*type == schema_[i].type || type->IsNested()
                          ? ConvertNested(*type, values, schema_[i], 1)
                          : ConvertExactly(ColumnView(*type, *values), rows, schema_[i], 1));
  }
  return arrow::RecordBatch::Make(ArrowSchemaOf(schema_), rows, std::move(columns));
}

std::unique_ptr<BatchReader> HeldRows::OpenSplit(std::size_t index) {
  return std::make_unique<Reader>(*this, splits_[index]);
}

void HeldRows::ReadAll(const std::function<bool(const Batch&, std::size_t)>& take) {
  constexpr std::size_t kThreadsMax = 4;
  ParallelFor(splits_.size(), std::min(CoreCount(), kThreadsMax), [&](std::size_t index) {
    const std::unique_ptr<BatchReader> reader = OpenSplit(index);
    for (Batch batch = reader->Next(); batch && take(batch, splits_[index].file);
         batch = reader->Next()) {
      ThrowIfCancelled();
    }
  });
}

void HeldRows::ReadInOrder(const std::function<void(const Batch&)>& take) {
  for (std::size_t index = 0; index < splits_.size(); ++index) {
    const std::unique_ptr<BatchReader> reader = OpenSplit(index);
    while (const Batch batch = reader->Next()) take(batch);
  }
}

void HeldRows::ReadChosen(const std::vector<bool>& rows,
                          const std::function<void(const Batch&)>& take) {
  auto next = rows.begin();
  ReadInOrder([&](const Batch& batch) {
    RowMask mask(batch->num_rows());
    for (auto mark = mask.begin(); mark != mask.end() && next != rows.end(); ++mark)
      *mark = *next++ ? 1 : 0;
    if (std::ranges::count(mask, 1) > 0) take(KeepRows(batch, mask));
  });
}

void HeldRows::CheckTextWasValid() const {
  for (const auto& scan : scans_) {
    const std::vector<std::string> notes = scan->Notes();
    if (notes.empty()) continue;
    throw Error({.cause = "writing its rows anew would change them: " + notes.front(),
                 .fix = "save that file as UTF-8"});
  }
}

Batch WithNullPartitions(const Batch& batch, const Schema& schema,
                         const std::vector<std::size_t>& partition_columns) {
  arrow::ArrayDataVector columns = batch->column_data();
  for (const std::size_t index : partition_columns) {
    if (!schema[index].type.IsText()) continue;
    const ColumnView values(schema[index].type, *columns[index]);
    ColumnBuilder builder(schema[index].type);
    for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
      if (values.IsNull(row) || values.Bytes(row).empty() ||
          values.Bytes(row) == kDefaultPartitionValue) {
        builder.AppendNull();
      } else {
        builder.AppendBytes(values.Bytes(row));
      }
    }
    columns[index] = builder.Finish();
  }
  return arrow::RecordBatch::Make(batch->schema(), batch->num_rows(), std::move(columns));
}

}  // namespace forage
