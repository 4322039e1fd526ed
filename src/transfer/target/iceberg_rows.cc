#include "transfer/target/iceberg_rows.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/cancellation.h"
#include "catalog/iceberg_table.h"
#include "hiveql/analysis/translator.h"
#include "hiveql/syntax/parser.h"
#include "iceberg/table/write/ambiguous_instants.h"
#include "iceberg/table/write/table_update.h"
#include "types/column_view.h"

namespace forage {
namespace {

class ShapingReader : public BatchReader {
 public:
  ShapingReader(std::unique_ptr<BatchReader> reader, const RowShaper& shaper)
      : reader_(std::move(reader)), shaper_(shaper) {}

  Batch Next() override {
    const Batch batch = reader_->Next();
    return batch ? shaper_.Shape(batch, 1) : nullptr;
  }

 private:
  std::unique_ptr<BatchReader> reader_;
  const RowShaper& shaper_;
};

// Those of the positions that the old files have.
std::vector<std::size_t> StoredPositions(const HeldTable& table, std::vector<std::size_t> columns) {
  std::erase_if(columns, [&](std::size_t column) { return table.IsAdded(column); });
  return columns;
}

// Turns those columns, as they are stored, into all that are wanted.
RowShaper ShaperOfStored(const HeldTable& table, const std::vector<std::size_t>& columns) {
  Schema stored;
  for (const std::size_t column : StoredPositions(table, columns))
    stored.push_back({table.after().columns[column].name, table.before().columns[column].type});
  Table wanted = table.after();
  wanted.columns = ColumnsAt(wanted.columns, columns);
  wanted.partitioning.clear();
  std::erase_if(wanted.properties,
                [](const auto& property) { return IsExpressionProperty(property.first); });
  return {stored, wanted, {.has_chosen_columns = true}, table.warehouse().settings()};
}

std::vector<int> FieldIdsAt(const iceberg::TableSchema& schema,
                            const std::vector<std::size_t>& columns) {
  std::vector<int> ids;
  ids.reserve(columns.size());
  for (const std::size_t column : columns) ids.push_back(schema.fields[column].id);
  return ids;
}

// Whether the condition means the same over the old columns as over the new.
bool UsesOnlyUnchangedColumns(const HeldTable& table, const hiveql::Expression& condition) {
  return std::ranges::all_of(
      hiveql::TranslateExpression(condition, table.after().columns).used_columns,
      [&](std::size_t i) {
        return !table.IsAdded(i) &&
               table.before().columns[i].name == table.after().columns[i].name &&
               table.before().columns[i].type == table.after().columns[i].type;
      });
}

}  // namespace

class IcebergRows::FileRows : public Source {
 public:
  FileRows(const IcebergRows& rows, HeldTable::Files files, const std::vector<std::size_t>& columns,
           const RowSet* only_positions)
      : rows_(rows),
        files_(std::move(files)),
        schema_(ColumnsAt(rows.table_.after().columns, columns)),
        shaper_(ShaperOfStored(rows.table_, columns)),
        read_{.field_ids =
                  FieldIdsAt(rows.metadata_->schema(), StoredPositions(rows.table_, columns)),
              .only_positions = only_positions} {}

  const Schema& schema() const override { return schema_; }
  std::size_t SplitCount() const override { return files_.size(); }
  std::unique_ptr<BatchReader> OpenSplit(std::size_t index) override {
    return std::make_unique<ShapingReader>(rows_.reader_.Open(rows_.task(files_[index]), read_),
                                           shaper_);
  }

 private:
  const IcebergRows& rows_;
  const HeldTable::Files files_;
  const Schema schema_;
  const RowShaper shaper_;
  const iceberg::RowRead read_;
};

IcebergRows::IcebergRows(const HeldTable& table)
    : table_(table),
      io_(iceberg::FileIoOf(table.warehouse().files(), table.warehouse().catalog())),
      metadata_(io_.ReadMetadata(MetadataLocationOf(table.before()))),
      reader_(io_, *metadata_, metadata_->schema(), table.warehouse().settings().timezone),
      utc_reader_(io_, *metadata_, metadata_->schema(), "UTC") {}

HeldTable::Files IcebergRows::ListFiles(const std::string& condition) {
  std::optional<iceberg::FileFilter> filter;
  if (!condition.empty()) {
    const hiveql::Expression parsed = hiveql::ParseExpressionText({.text = condition});
    if (UsesOnlyUnchangedColumns(table_, parsed))
      filter.emplace(table_.warehouse().settings(), *metadata_, metadata_->schema(), parsed);
  }
  iceberg::ScanPlan plan = iceberg::PlanScan(io_, *metadata_, metadata_->CurrentSnapshot(),
                                             {.filter = filter ? &*filter : nullptr});
  HeldTable::Files files;
  for (iceberg::FileTask& task : plan.tasks) {
    files.push_back(tasks_.size());
    tasks_.push_back(std::move(task));
  }
  return files;
}

std::unique_ptr<Source> IcebergRows::Open(HeldTable::Files files,
                                          const std::vector<std::size_t>& columns,
                                          const RowSet* only_positions) const {
  return std::make_unique<FileRows>(*this, std::move(files), columns, only_positions);
}

IcebergRows::Split IcebergRows::FindLostRows(std::size_t file, Replacement& replacement) const {
  const std::vector<std::size_t>& columns = replacement.deciding_columns();
  const RowShaper shaper = ShaperOfStored(table_, columns);
  const std::unique_ptr<BatchReader> reader = reader_.Open(
      task(file), {.field_ids = FieldIdsAt(metadata_->schema(), StoredPositions(table_, columns)),
                   .adds_positions = true});
  const HiveType position_type{TypeKind::kBigInt};
  Split split;
  while (const Batch batch = reader->Next()) {
    ThrowIfCancelled();
    const RowMask survivors = replacement.Survivors(shaper.Shape(batch, 1));
    const ColumnView positions(position_type, *batch->column_data().back());
    for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
      if (survivors[row] != 0) {
        split.has_survivors = true;
      } else {
        split.lost.add(positions.Value<std::uint64_t>(row));
      }
    }
  }
  return split;
}

void IcebergRows::CheckMayCopy(std::size_t file, const std::vector<std::size_t>& columns,
                               const RowSet* only_positions) const {
  const iceberg::TableSchema& schema = metadata_->schema();
  const std::string& timezone = table_.warehouse().settings().timezone;
  for (const std::size_t column : StoredPositions(table_, columns)) {
    const iceberg::Field& field = schema.fields[column];
    if (!HoldsAmbiguousInstant(utc_reader_, task(file), field, only_positions, timezone)) continue;
    throw Error({.place = fmt::format("{}, column {}", table_.after().name.ToString(), field.name),
                 .cause = "it holds an instant whose local time comes twice, as clocks go back, so "
                          "writing its row anew would shift it",
                 .fix = "reload the table with --mode overwrite"});
  }
}

void IcebergRows::CheckTextWasValid() const {
  if (!reader_.MetInvalidText()) return;
  throw Error(
      {.place = table_.after().name.ToString(),
       .cause = "it holds text that is not UTF-8, so writing its rows anew would change them",
       .fix = "mend those rows with the program that wrote them"});
}

}  // namespace forage
