#include "transfer/sync/apply/change_table.h"

#include <arrow/record_batch.h>

#include "types/column_builder.h"

namespace forage {
namespace {

class ChangeTable {
 public:
  explicit ChangeTable(const StageContext& context)
      : context_(context), table_(context, ChangesTableOf(context.copy.name), OwnColumns()) {}

  const KeptTable& table() const { return table_; }

  void Begin(std::int64_t rows) {
    table_.SetCounter(last_number_ + rows);
    // Its rows are never looked for, so they are not indexed.
    stored_ = &table_.Open("").stored();
    writer_ = stored_->OpenSink(context_.transaction, false, {}).NewWriter();
  }

  // For each of the next batch's rows.
  void Describe(std::string_view kind, std::int64_t micros) {
    own_.columns()[0].Append(++last_number_);
    own_.columns()[1].AppendBytes(kind);
    own_.columns()[2].Append(TimestampOfMicros(micros));
  }

  void Write(const Batch& rows, const std::shared_ptr<arrow::ArrayData>& positions) {
    writer_->Write(table_.Join({own_.columns()[0].Finish(), own_.columns()[1].Finish(),
                                own_.columns()[2].Finish(), positions},
                               rows),
                   1);
  }

  void Stage() {
    writer_.reset();
    stored_->Stage({});
  }

 private:
  static Schema OwnColumns() {
    return {{"change_number", {TypeKind::kBigInt}, "The order of the rows"},
            {"change_kind", {TypeKind::kString}, "What the source did"},
            {"change_time", {TypeKind::kTimestamp}, "When it committed, in UTC"},
            {"change_position", {TypeKind::kString}, "Its transaction in the source's log"}};
  }

  const StageContext& context_;
  KeptTable table_;
  std::int64_t last_number_ = table_.counter();
  BatchBuilder own_{OwnColumns()};
  StoredRows* stored_ = nullptr;
  std::unique_ptr<BatchWriter> writer_;
};

}  // namespace

void StageChangeRows(const StageContext& context, const PendingChanges& changes) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"insert", "update_before", "update_after", "delete", "truncate"});
  ChangeTable table(context);
  if (changes.rows() == 0 && !table.table().HasNewDefinition()) return;
  table.Begin(changes.rows());
  for (std::size_t i = 0; i < changes.BatchCount(); ++i) {
    const PendingBatch batch = changes.At(i);
    std::int64_t row = batch.first_row;
    for (const ChangeKind kind : batch.Kinds()) {
      table.Describe(kWords.at(static_cast<std::size_t>(kind)),
                     changes.commit_micros().at(changes.TransactionOf(row++)));
    }
    table.Write(batch.rows, batch.positions);
  }
  table.Stage();
}

void StageCopyMark(const StageContext& context, std::int64_t copied_micros,
                   const std::string& position) {
  ChangeTable table(context);
  table.Begin(1);
  table.Describe(table.table().IsNew() ? "copy" : "reload", copied_micros);
  ColumnBuilder positions({TypeKind::kString});
  positions.AppendBytes(position);
  table.Write(NullRowOf(context.target.columns), positions.Finish());
  table.Stage();
}

}  // namespace forage
