#include "transfer/merge/partial_rows.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "base/cancellation.h"
#include "base/text.h"
#include "formats/write/packed_rows.h"
#include "transfer/merge/values_by_key.h"

namespace forage {

PartialRows::PartialRows(HeldTable& table, std::vector<std::size_t> lacking)
    : table_(table),
      columns_(AllColumns(table.after())),
      lacking_(std::move(lacking)),
      packed_(table.warehouse().settings().home) {}

void PartialRows::Add(const Batch& batch, std::int64_t first_row) {
  const std::vector<ColumnView> columns = ViewColumns(columns_, *batch);
  ByteBuffer rows;
  for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
    for (const ColumnView& column : columns) PackValue(column, row, rows);
  }
  const std::lock_guard lock(mutex_);
  batches_.push_back({packed_.size(), rows.size(), first_row});
  packed_.Append(rows.view());
}

void PartialRows::CompleteAndWrite(Replacement& by_key, const LostRows& lost,
                                   const KeyDigests& digests, Sink& sink) {
  const std::vector<std::size_t>& key = by_key.deciding_columns();
  ValuesByKey old_values(table_.warehouse().settings().home, ColumnsAt(columns_, lacking_));
  for (const std::size_t file : lost.files) {
    table_.ReadReplacedRows(file, by_key, lacking_, [&](const Batch& old) {
      old_values.Add(digests.Of(ColumnsAt(old, key)), ColumnsAt(old, lacking_));
    });
  }
  old_values.Seal();
  if (old_values.HasRepeatedKey()) {
    throw Error(
        {.place = table_.after().name.ToString(),
         .cause = fmt::format("several of its rows have one key, so it is not clear whose {} "
                              "the new row should keep",
                              Join(ColumnNames(ColumnsAt(columns_, lacking_)), ", ")),
         .fix = "import those columns too, or give --key columns that are unique"});
  }

  const std::unique_ptr<BatchWriter> writer = sink.NewWriter();
  ByteBuffer bytes;
  BatchBuilder builder(columns_);
  for (const auto& [offset, size, first_row] : batches_) {
    ThrowIfCancelled();
    char* room = bytes.Room(size);
    packed_.Read(offset, {room, size});
    const Batch batch = builder.Finish(UnpackRows({room, size}, builder));
    writer->Write(old_values.FillNulls(batch, lacking_, digests.Of(ColumnsAt(batch, key))),
                  first_row);
  }
}

}  // namespace forage
