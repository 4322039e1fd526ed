#include "transfer/folder/hbase_import.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "formats/sqoop/sqoop_encoder.h"
#include "transfer/folder/value_steps.h"
#include "transfer/sync/new_rows.h"
#include "types/arrow_form.h"
#include "types/column_builder.h"

namespace forage {
namespace {

// Turns rows into their key and the texts of their cells.
class SqoopCells {
 public:
  SqoopCells(const HBaseImport& request, const Schema& source)
      : source_(source), key_columns_(request.key_columns) {
    const HiveType text = {TypeKind::kString};
    std::vector<std::string> key_names;
    key_names.reserve(key_columns_.size());
    for (const std::size_t column : key_columns_) key_names.push_back(source[column].name);
    schema_.push_back({Join(key_names, "_"), text});
    for (std::size_t i = 0; i < source.size(); ++i) {
      if (!request.stores_key_columns && std::ranges::count(key_columns_, i) > 0) continue;
      schema_.push_back({source[i].name, text});
      cells_.emplace_back(i, ConversionStep(source[i].type, schema_.back(), ""));
    }
    if (cells_.empty()) {
      throw Error({.cause = "every column is in the row key, and HBase keeps no row without a cell",
                   .fix = "add -Dsqoop.hbase.add.row.key=true"});
    }
    arrow_schema_ = ArrowSchemaOf(schema_);
  }

  const Schema& schema() const { return schema_; }

  Batch Of(const Batch& batch, std::int64_t first_row) const {
    const std::vector<ColumnView> columns = ViewColumns(source_, *batch);
    const std::int64_t rows = batch->num_rows();
    arrow::ArrayDataVector arrays = {Keys(columns, rows, first_row)};
    for (const auto& [column, step] : cells_) {
      arrays.push_back(source_[column].type == step.result
                           ? batch->column_data(static_cast<int>(column))
                           : step.apply(columns[column], rows, first_row));
    }
    return arrow::RecordBatch::Make(arrow_schema_, rows, std::move(arrays));
  }

 private:
  std::shared_ptr<arrow::ArrayData> Keys(const std::vector<ColumnView>& columns, std::int64_t rows,
                                         std::int64_t first_row) const {
    ColumnBuilder keys(schema_[0].type);
    for (std::int64_t row = 0; row < rows; ++row) {
      std::string_view separator;
      for (const std::size_t column : key_columns_) {
        if (columns[column].IsNull(row)) {
          throw Error({fmt::format("row {}, column {}", WithThousands(first_row + row),
                                   Printable(source_[column].name)),
                       "a row key cannot be NULL",
                       "leave such rows out with --where, or choose another --hbase-row-key"});
        }
        if (!separator.empty()) keys.bytes().Append(separator);
        AppendSqoopText(columns[column], row, keys.bytes());
        separator = "_";
      }
      keys.EndValue();
    }
    return keys.Finish();
  }

  Schema source_;
  std::vector<std::size_t> key_columns_;
  std::vector<std::pair<std::size_t, ValueStep>> cells_;
  Schema schema_;
  std::shared_ptr<arrow::Schema> arrow_schema_;
};

}  // namespace

FolderSummary ImportToHBase(Warehouse& warehouse, const HBaseImport& request) {
  std::optional<Transaction> transaction;
  std::unique_ptr<NewRows> opened;
  Path bookmark;
  if (request.increment) {
    transaction.emplace(warehouse.store(), std::vector<Resource>{"job " + request.increment->job},
                        Transaction::Options{.description = "forage sqoop job"});
    bookmark = JobBookmarkFile(warehouse.store(), request.increment->job);
    opened = NewRows::Open(warehouse, *transaction, request.source, *request.increment,
                           request.takes_changes, bookmark);
  }
  NewRows* const new_rows = opened.get();
  const std::unique_ptr<OutsideSource> source = WithSqoopValues(
      opened ? std::move(opened) : mysql::OpenSource(request.source), request.typing);
  source->Start({});

  const SqoopCells cells(request, source->schema());
  HBaseLoad load{.target = request.target,
                 .mapping = hbase::MappingByName(cells.schema(), request.family, false)};
  load.transform = [&](const Batch& batch, std::int64_t row) { return cells.Of(batch, row); };
  load.deletes_null_cells = request.deletes_null_cells;
  load.deletes_null_rows = request.takes_changes;
  load.empty_row_fix =
      "add -Dsqoop.hbase.add.row.key=true to store the key as a cell, or leave such rows out with "
      "--where";
  load.duplicates_fix = "name columns that are unique together in --hbase-row-key A,B";
  load.shows_progress = true;
  StagedHBaseLoad staged(warehouse, *source, load);
  FolderSummary summary;
  if (new_rows != nullptr) {
    new_rows->StageBookmark(bookmark);
    summary.bookmark = new_rows->value();
  }
  const HBaseSummary loaded = staged.Commit();
  summary.written = {.rows = loaded.rows + loaded.dropped_rows,
                     .files = loaded.files,
                     .bytes = loaded.bytes,
                     .notes = loaded.notes};
  try {
    if (transaction) transaction->Commit();
  } catch (const Error& error) {
    throw CommitUnknown(
        {.cause =
             fmt::format("the rows are in HBase, but the job may not know it: {}", error.what()),
         .fix = "run the job again, which writes the same cells"});
  }
  return summary;
}

}  // namespace forage
