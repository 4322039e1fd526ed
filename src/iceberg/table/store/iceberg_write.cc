#include "iceberg/table/store/iceberg_write.h"

#include <arrow/array/util.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "iceberg/table/checkpoints/checkpoints.h"
#include "iceberg/table/store/updated_rows.h"
#include "iceberg/table/write/data_writer.h"
#include "iceberg/table/write/stored_rows.h"
#include "types/arrow_form.h"
#include "types/column_lookup.h"
#include "types/projection.h"
#include "types/value_parse.h"

namespace forage::iceberg {
namespace {

using Partitions = std::set<PartitionTuple, TupleLess>;

std::shared_ptr<arrow::Array> RepeatedValue(const std::string& text, const HiveType& type,
                                            std::int64_t rows) {
  ColumnBuilder column(type);
  for (std::int64_t row = 0; row < rows; ++row) {
    if (text == kDefaultPartitionValue || !AppendParsed(text, column)) column.AppendNull();
  }
  return arrow::MakeArray(column.Finish());
}

bool NamesWholePartition(const TableWrite& write) {
  return write.static_partition.size() == write.table.partitioning.size();
}

class IcebergWrite : public StoreWrite {
 public:
  IcebergWrite(const StoreContext& context, Transaction& transaction, TableWrite write)
      : write_(std::move(write)),
        timezone_(context.settings.timezone),
        update_(TableUpdate::Of(context.warehouse, transaction, write_.table)),
        columns_(ToHiveSchema(update_.metadata().schema())),
        writer_(std::in_place, update_, DataWriterOptions{timezone_}) {}

  std::unique_ptr<BatchWriter> NewWriter() override {
    if (write_.table.partition_columns.empty()) return writer_->NewWriter();
    return std::make_unique<CallbackWriter>([this, rows = std::shared_ptr(writer_->NewWriter())](
                                                const Batch& batch, std::int64_t first_row) {
      rows->Write(InTableOrder(*batch), first_row);
    });
  }

  void RemoveRows(const std::string& file, const RowSet& positions) override {
    update_.DeleteRows(file, positions);
  }

  void UpdateRows(const std::string& file, const RowSet& positions,
                  const std::vector<std::size_t>& kept_columns,
                  const CompleteRows& complete) override {
    if (!complete) return;
    std::unique_lock lock(updated_rows_mutex_);
    if (!updated_rows_)
      updated_rows_.emplace(update_.io(), update_.metadata(), timezone_, *writer_);
    lock.unlock();
    updated_rows_->Write(file, positions, kept_columns, complete);
  }

  bool WritesAllUpdates() const override { return has_local_instants_; }

  void Stage() override {
    updated_rows_.reset();
    std::vector<DataFile> files = writer_->Finish();
    writer_.reset();
    summary_ = SummaryOf(files);
    SnapshotChange& change = update_.change();
    // An overwrite's query may have read the table.
    if (write_.changes_rows || write_.replace != Replace::kNothing)
      change.basis = SnapshotChange::Basis::kRows;
    if (write_.replace == Replace::kWholeTable ||
        (write_.replace != Replace::kNothing && write_.table.partitioning.empty())) {
      change.removes_all = true;
      ClearCheckpoint(update_, kBookmarkCheckpoint);
    } else if (write_.replace != Replace::kNothing) {
      ReplacePartitionsOf(files, change);
    }
    update_.AddFiles(std::move(files));
  }

  WriteSummary Summary() const override { return {.written = summary_}; }

 private:
  Batch InTableOrder(const arrow::RecordBatch& batch) const {
    const ColumnLookup given(AllColumns(write_.table));
    const std::size_t first_static = write_.table.columns.size();
    const std::size_t static_count = write_.static_partition.size();
    arrow::ArrayVector arrays;
    for (const Column& column : columns_) {
      const std::size_t index = given.Find(column.name).value_or(SIZE_MAX);
      if (index >= first_static && index < first_static + static_count) {
        arrays.push_back(RepeatedValue(write_.static_partition[index - first_static], column.type,
                                       batch.num_rows()));
      } else {
        arrays.push_back(
            batch.column(static_cast<int>(index < first_static ? index : index - static_count)));
      }
    }
    return arrow::RecordBatch::Make(ArrowSchemaOf(columns_), batch.num_rows(), std::move(arrays));
  }

  PartitionTuple NamedPartition() const {
    const Metadata& metadata = update_.metadata();
    PartitionTuple tuple;
    for (const PartitionField& field : metadata.spec().fields) {
      Value& value = tuple.emplace_back();
      if (field.transform.kind == Transform::Kind::kVoid) continue;
      TableSchema one = {.fields = {*metadata.FindField(field.source_id)}};
      const Schema given = ToHiveSchema(one);
      const std::string& text = write_.static_partition.at(
          FindColumn(write_.table.partition_columns, given[0].name).value_or(SIZE_MAX));
      const Batch stored =
          RowStorer(one, timezone_)
              .Store(*arrow::RecordBatch::Make(ArrowSchemaOf(given), 1,
                                               {RepeatedValue(text, given[0].type, 1)}),
                     kUnnumberedRow);
      const Schema stored_columns = StoredColumns(one);
      value = StoredValue(ViewColumns(stored_columns, *stored)[0], 0, one.fields[0].type);
    }
    return tuple;
  }

  void ReplacePartitionsOf(const std::vector<DataFile>& files, SnapshotChange& change) const {
    Partitions replaced;
    for (const DataFile& file : files) replaced.insert(file.partition);
    if (NamesWholePartition(write_)) replaced.insert(NamedPartition());
    if (replaced.empty()) return;
    change.removes_partition = [earlier = change.removes_partition, replaced = std::move(replaced),
                                spec_id = update_.metadata().default_spec_id](
                                   const PartitionSpec& spec, const PartitionTuple& partition) {
      if (spec.id != spec_id) {
        throw Error(
            {.cause = "some of the table's files have an earlier partitioning, so OVERWRITE "
                      "cannot tell which rows to replace",
             .fix = "run 'forage compact' on the table first, or use DELETE and INSERT INTO"});
      }
      return replaced.contains(partition) || (earlier && earlier(spec, partition));
    };
  }

  const TableWrite write_;
  const std::string timezone_;
  TableUpdate& update_;
  const Schema columns_;
  const bool has_local_instants_ = !LocalInstants(update_.metadata().schema(), timezone_).empty();
  std::optional<DataWriter> writer_;
  std::mutex updated_rows_mutex_;
  std::optional<UpdatedRows> updated_rows_;
  CommitSummary summary_;
};

}  // namespace

void CheckIcebergWrite(const StoreContext& /*context*/, const TableWrite& write) {
  const auto is_bucket = [](const PartitionTransform& field) {
    return field.transform.starts_with("bucket");
  };
  if (write.replace == Replace::kWrittenPartitions &&
      std::ranges::any_of(write.table.partitioning, is_bucket)) {
    throw Error(
        {.place = ShownName(write.table.name),
         .cause = "OVERWRITE would replace only the buckets that the new rows happen to fall in",
         .fix = "use MERGE, or TRUNCATE or DELETE and then INSERT INTO"});
  }
}

std::unique_ptr<StoreWrite> OpenIcebergWrite(const StoreContext& context, Transaction& transaction,
                                             TableWrite write) {
  return std::make_unique<IcebergWrite>(context, transaction, std::move(write));
}

}  // namespace forage::iceberg
