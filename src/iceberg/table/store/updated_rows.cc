#include "iceberg/table/store/updated_rows.h"

#include <arrow/array/array_base.h>
#include <arrow/array/concatenate.h>
#include <arrow/compare.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "formats/read/text_repair.h"
#include "iceberg/table/write/stored_rows.h"
#include "types/arrow_form.h"
#include "types/projection.h"

namespace forage::iceberg {
namespace {

bool HoldsAnInstant(const Field& field) {
  return field.type.IsInstant() || std::ranges::any_of(field.type.fields, HoldsAnInstant);
}

// One column of some rows, as a query sees it and as a file holds it.
struct TwoForms {
  std::shared_ptr<arrow::Array> shown;
  std::shared_ptr<arrow::Array> stored;
};

// The new stored values, but for the old one in each row that shows the same as before.
std::shared_ptr<arrow::Array> WithUnchangedValues(const TwoForms& before, const TwoForms& after) {
  const arrow::EqualOptions exactly =
      arrow::EqualOptions().nans_equal(true).signed_zeros_equal(false);
  if (after.shown->Equals(*before.shown, exactly)) return before.stored;
  arrow::ArrayVector pieces;
  std::int64_t taken = 0;
  for (std::int64_t row = 0; row < after.shown->length(); ++row) {
    if (!after.shown->RangeEquals(row, row + 1, row, *before.shown, exactly) ||
        after.stored->RangeEquals(row, row + 1, row, *before.stored, exactly)) {
      continue;
    }
    pieces.push_back(after.stored->Slice(taken, row - taken));
    pieces.push_back(before.stored->Slice(row, 1));
    taken = row + 1;
  }
  pieces.push_back(after.stored->Slice(taken));
  return Unwrap(arrow::Concatenate(pieces));
}

}  // namespace

std::vector<std::size_t> LocalInstants(const TableSchema& schema, const std::string& timezone) {
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; timezone != "UTC" && i < schema.fields.size(); ++i) {
    if (HoldsAnInstant(schema.fields[i])) positions.push_back(i);
  }
  return positions;
}

UpdatedRows::UpdatedRows(const FileIo& io, const Metadata& metadata, std::string timezone,
                         DataWriter& output)
    : schema_(metadata.schema()),
      timezone_(std::move(timezone)),
      instants_(LocalInstants(schema_, timezone_)),
      reader_(io, metadata, schema_, timezone_),
      utc_reader_(io, metadata, schema_, "UTC"),
      output_(output) {
  for (FileTask& task : PlanScan(io, metadata, metadata.CurrentSnapshot()).tasks) {
    task.deletes.clear();  // The query has found the rows to be live.
    std::string path = task.file.path;
    tasks_.emplace(std::move(path), std::move(task));
  }
}

void UpdatedRows::Write(const std::string& file, const RowSet& positions,
                        const std::vector<std::size_t>& kept_columns,
                        const StoreWrite::CompleteRows& complete) {
  // The kept columns come first. Both readers take the same, so that their batches are alike.
  RowRead read = {.only_positions = &positions};
  for (const std::size_t column : kept_columns) read.field_ids.push_back(schema_.fields[column].id);
  TableSchema instants;
  std::vector<std::size_t> instants_in_batch;
  for (const std::size_t column : instants_) {
    const int id = instants.fields.emplace_back(schema_.fields[column]).id;
    instants_in_batch.push_back(std::ranges::find(read.field_ids, id) - read.field_ids.begin());
    if (instants_in_batch.back() == read.field_ids.size()) read.field_ids.push_back(id);
  }
  const FileTask& task = tasks_.at(file);
  const std::unique_ptr<BatchReader> shown = reader_.Open(task, read);
  const auto in_utc = instants_.empty() ? nullptr : utc_reader_.Open(task, read);
  RowStorer storer(schema_, timezone_);
  RowStorer utc_storer(instants, "UTC");

  while (const Batch old_rows = shown->Next()) {
    const Batch kept = ColumnsAt(old_rows, AllPositions(kept_columns.size()));
    if (reader_.MetInvalidText() && HoldsReplacementCharacter(*kept)) {
      throw Error({.place = file,
                   .cause = "an updated row holds text that is not UTF-8, which would change",
                   .fix = "set that column too"});
    }
    const Batch new_rows = complete(kept);
    const Batch stored = storer.Store(*new_rows, kUnnumberedRow);
    arrow::ArrayVector columns = stored->columns();
    if (in_utc) {
      const Batch old_shown = ColumnsAt(old_rows, instants_in_batch);
      const Batch old_stored =
          utc_storer.Store(*ColumnsAt(in_utc->Next(), instants_in_batch), kUnnumberedRow);
      for (std::size_t i = 0; i < instants_.size(); ++i) {
        std::shared_ptr<arrow::Array>& column = columns[instants_[i]];
        column = WithUnchangedValues({old_shown->columns()[i], old_stored->columns()[i]},
                                     {new_rows->columns()[instants_[i]], column});
      }
    }
    writers_.Write(arrow::RecordBatch::Make(stored->schema(), stored->num_rows(), columns));
  }
}

}  // namespace forage::iceberg
