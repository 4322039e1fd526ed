#include "iceberg/table/scan/table_reader.h"

#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include "base/cancellation.h"
#include "iceberg/table/scan/deletes.h"
#include "iceberg/table/scan/file_rows.h"
#include "types/arrow_form.h"
#include "types/row_filter.h"

namespace forage::iceberg {
namespace {

// A file's rows where the manifest holds all the wanted values, so that the file is not opened.
class PartitionRows : public PositionedReader {
 public:
  PartitionRows(const Schema& schema, std::vector<FieldById> fields, std::int64_t row_count)
      : builder_(schema), fields_(std::move(fields)), row_count_(row_count) {}

  Batch Next() override {
    constexpr std::int64_t kBatchRows = 8192;
    ThrowIfCancelled();
    first_row_ = next_row_;
    const std::int64_t rows = std::min(kBatchRows, row_count_ - next_row_);
    if (rows <= 0) return nullptr;
    next_row_ += rows;
    if (batch_) return batch_->Slice(0, rows);
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      for (std::int64_t row = 0; row < rows; ++row)
        fields_[i].append_missing(builder_.columns()[i]);
    }
    batch_ = builder_.Finish(rows);
    return batch_;
  }

  std::int64_t first_row() const override { return first_row_; }

 private:
  BatchBuilder builder_;
  std::vector<FieldById> fields_;
  Batch batch_;
  std::int64_t row_count_;
  std::int64_t first_row_ = 0;
  std::int64_t next_row_ = 0;
};

class LiveRows : public BatchReader {
 public:
  LiveRows(std::unique_ptr<PositionedReader> stored, RowSet deleted, const RowRead& read)
      : stored_(std::move(stored)),
        deleted_(std::move(deleted)),
        only_positions_(read.only_positions),
        adds_positions_(read.adds_positions) {}

  Batch Next() override {
    const bool keeps_all = deleted_.isEmpty() && only_positions_ == nullptr;
    while (Batch batch = stored_->Next()) {
      if (keeps_all && !adds_positions_) return batch;
      positions_.resize(batch->num_rows());
      std::iota(positions_.begin(), positions_.end(), stored_->first_row());
      mask_.assign(positions_.size(), only_positions_ == nullptr ? 1 : 0);
      if (only_positions_ != nullptr) MarkMembers(*only_positions_, positions_, 1, mask_.data());
      MarkMembers(deleted_, positions_, 0, mask_.data());
      const std::int64_t live = std::ranges::count(mask_, 1);
      if (live == 0) continue;
      if (adds_positions_) batch = WithPositions(*batch);
      return batch->num_columns() == 0 ? batch->Slice(0, live) : KeepRows(batch, mask_);
    }
    return nullptr;
  }

 private:
  Batch WithPositions(const arrow::RecordBatch& batch) const {
    ColumnBuilder column({TypeKind::kBigInt});
    for (const std::int64_t position : positions_) column.Append(position);
    return Unwrap(
        batch.AddColumn(batch.num_columns(), "row__position", arrow::MakeArray(column.Finish())));
  }

  std::unique_ptr<PositionedReader> stored_;
  RowSet deleted_;
  const RowSet* only_positions_;
  bool adds_positions_;
  std::vector<std::int64_t> positions_;
  RowMask mask_;
};

}  // namespace

std::vector<int> FieldIdsOf(const TableSchema& schema) {
  std::vector<int> ids;
  std::ranges::transform(schema.fields, std::back_inserter(ids), &Field::id);
  return ids;
}

class TableReader::State {
 public:
  State(FileIo io, const Metadata& metadata, TableSchema schema, std::string timezone)
      : io_(std::move(io)),
        schema_(std::move(schema)),
        columns_(ToHiveSchema(schema_)),
        timezone_(std::move(timezone)),
        binder_(metadata),
        deletes_(io_, metadata, binder_) {}

  DeleteCache& deletes() { return deletes_; }
  bool MetInvalidText() const { return met_invalid_text_; }

  RowSet DeletedIn(const FileTask& task, const RowRead& read) {
    RowSet rows = deletes_.ByPosition(task);
    rows |= deletes_.ByEquality(task, read);
    return rows;
  }

  std::unique_ptr<BatchReader> Open(const FileTask& task, RowRead read) {
    ReadById by_id{.may_lack_ids = binder_.HasNameMapping(), .rows = read.only_positions};
    Schema schema;
    bool needs_file = false;
    for (const int id : read.field_ids) {
      const std::optional<std::size_t> position = schema_.PositionOf(id);
      if (!position) throw Error({.cause = fmt::format("the schema has no field {}", id)});
      const Field& field = schema_.fields[*position];
      CheckReadable(field);
      schema.push_back(columns_[*position]);
      by_id.fields.push_back(binder_.Bind(field, task.file, timezone_));
      needs_file |= binder_.IdentityValue(field, task.file) == nullptr;
    }
    if (needs_file) {
      auto rows = OpenFileRows(io_, task.file, schema, std::move(by_id), timezone_,
                               {.begin_byte = read.begin_byte,
                                .end_byte = read.end_byte,
                                .met_invalid_text = &met_invalid_text_});
      return std::make_unique<LiveRows>(std::move(rows), DeletedIn(task, read), read);
    }
    // Only the footer knows the row groups, so the first range gets all the rows.
    const bool is_first = read.begin_byte == 0;
    read.end_byte = RowRead().end_byte;
    return std::make_unique<LiveRows>(
        std::make_unique<PartitionRows>(schema, std::move(by_id.fields),
                                        is_first ? task.file.rows : 0),
        is_first ? DeletedIn(task, read) : RowSet(), read);
  }

 private:
  FileIo io_;
  TableSchema schema_;
  Schema columns_;
  std::string timezone_;
  FieldBinder binder_;
  DeleteCache deletes_;
  std::atomic<bool> met_invalid_text_ = false;
};

TableReader::TableReader(FileIo io, const Metadata& metadata, TableSchema schema,
                         std::string timezone)
    : state_(std::make_unique<State>(std::move(io), metadata, std::move(schema),
                                     std::move(timezone))) {}

TableReader::~TableReader() = default;

RowSet TableReader::DeletedPositions(const FileTask& task) const {
  return state_->deletes().ByPosition(task);
}

RowSet TableReader::AllDeletedPositions(const FileTask& task) const {
  return state_->DeletedIn(task, {});
}

std::unique_ptr<BatchReader> TableReader::Open(const FileTask& task, RowRead read) const {
  return state_->Open(task, std::move(read));
}

bool TableReader::MetInvalidText() const { return state_->MetInvalidText(); }

}  // namespace forage::iceberg
