#include "compat/sqoop/folder/hbase_import.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "compat/sqoop/folder/value_steps.h"
#include "compat/sqoop/text/sqoop_encoder.h"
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
          throw Error({RowPlace(first_row + row, Printable(source_[column].name)),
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

class SqoopHBaseWrite : public Write {
 public:
  SqoopHBaseWrite(Warehouse& warehouse, const InputFacts& input, const HBaseImport& request)
      : warehouse_(warehouse), input_(input), request_(request) {}

  ReadPlan Plan() override {
    ReadPlan plan;
    plan.increment = input_.increment;
    plan.takes_changes = request_.takes_changes;
    return plan;
  }

  void Start(Read& read) override {
    cells_.emplace(request_, read.schema());
    hbase::HBaseLoad load;
    load.target = request_.target;
    load.mapping = hbase::MappingByName(cells_->schema(), request_.family, false);
    load.deletes_null_cells = request_.deletes_null_cells;
    load.deletes_null_rows = request_.takes_changes;
    load.empty_row_fix =
        "add -Dsqoop.hbase.add.row.key=true to store the key as a cell, or leave such rows out "
        "with --where";
    load.duplicates_fix = "name columns that are unique together in --hbase-row-key A,B";
    load.shows_progress = true;
    sink_.emplace(warehouse_, std::move(load));
  }

  Batch Shape(const Batch& batch, std::int64_t first_row) override {
    return cells_->Of(batch, first_row);
  }

  std::unique_ptr<BatchWriter> NewWriter() override { return sink_->NewWriter(); }
  std::string ProgressLabel() const override { return "sorting"; }

  void Prepare(const std::optional<Checkpoint>& /*checkpoint*/, Report& report) override {
    report.counters.push_back({"bytes", sink_->Prepare().bytes});
  }

  void Commit(Report& report) override { report.AddNotes(sink_->Commit().notes); }

 private:
  Warehouse& warehouse_;
  const InputFacts& input_;
  const HBaseImport& request_;
  std::optional<SqoopCells> cells_;
  std::optional<hbase::HBaseSink> sink_;
};

class SqoopHBaseOutput : public Output {
 public:
  explicit SqoopHBaseOutput(HBaseImport request) : request_(std::move(request)) {
    facts_.identity = facts_.name = request_.target.table;
    facts_.checkpoints = OutputFacts::Checkpoints::kInHome;
  }

  std::unique_ptr<Write> Begin(Warehouse& warehouse, Input& input,
                               const TransferOptions& /*options*/) override {
    return std::make_unique<SqoopHBaseWrite>(warehouse, input.facts(), request_);
  }

 private:
  const HBaseImport request_;
};

}  // namespace

std::unique_ptr<Output> NewSqoopHBaseOutput(HBaseImport request) {
  return std::make_unique<SqoopHBaseOutput>(std::move(request));
}

}  // namespace forage
